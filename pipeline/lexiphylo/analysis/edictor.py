"""Alignments as the table that EDICTOR and LingPy open."""

import polars as pl

from lexiphylo.spreadsheet import escape_formulas


def format_cognates(words: pl.DataFrame) -> str:
    """`Comparison.words`, with any `form` and `loan`, so that reading it back honours all of it.

    ALIGNMENT follows COGID. One column cannot follow COGIDS as well, so those have PARTIAL_ALIGNMENT.
    INFERRED_AS repeats our own set and row, by which a word that was moved but not realigned is known.
    """
    columns = {
        "DOCULECT": _text("language"),
        "GLOTTOCODE": _text("glottocode"),
        "CONCEPT": _text("concept"),
        "FORM": _text("form"),
        "IPA": escape_formulas(pl.col("tokens").str.replace_all(" ", "")),
        "TOKENS": _cells("tokens"),
        "COGID": pl.col("cognate_set"),
        "COGIDS": pl.col("partial_sets").cast(pl.List(pl.String)).list.join(" "),
        "ALIGNMENT": _cells("aligned_tokens"),
        "PARTIAL_ALIGNMENT": _cells("partial_alignment"),
        "LOAN": pl.col("loan").cast(pl.Int8),
        "COGID_BY": pl.col("set_by"),
        "COGIDS_BY": pl.col("partial_sets_by"),
        "INFERRED_AS": pl.when(pl.col("alignment_by") == "inferred").then(
            pl.format("{}: {}", "cognate_set", "aligned_tokens")
        ),
        "ALIGNMENT_BY": pl.col("alignment_by"),
    }
    present = {
        name: cells for name, cells in columns.items() if {*cells.meta.root_names()} <= {*words.columns}
    }
    table = words.select(ID=pl.int_range(1, pl.len() + 1), **present).fill_null("")
    return table.write_csv(separator="\t", quote_style="never")


def _cells(column: str) -> pl.Expr:
    # A leading gap must stay as it is for both programs. A formula needs one of these marks to do any harm.
    return pl.when(pl.col(column).str.contains(r'[(|]|^"')).then(_text(column)).otherwise(column)


def _text(column: str) -> pl.Expr:
    # Neither program knows quoting, but a spreadsheet would strip a leading quotation mark.
    cells = pl.col(column).str.replace_all(r"[\p{Cc}\u2028\u2029]+", " ")
    return escape_formulas(cells).str.replace('^"', "'\"")
