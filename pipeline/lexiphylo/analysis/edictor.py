"""Alignments as the table that EDICTOR and LingPy open."""

import polars as pl

from lexiphylo.spreadsheet import escape_formulas


def format_edictor(alignments: pl.DataFrame) -> str:
    """Both programs show words aligned by COGID, so all words of a concept share one, cognate or not."""

    def text(column: str) -> pl.Expr:
        # Neither program knows quoting, but a spreadsheet would strip a leading quotation mark.
        cells = pl.col(column).str.replace_all(r"[\p{Cc}\u2028\u2029]+", " ")
        return escape_formulas(cells).str.replace('^"', "'\"")

    table = alignments.select(
        ID=pl.int_range(1, pl.len() + 1),
        DOCULECT=text("language"),
        CONCEPT=text("concept"),
        FORM=text("form"),
        IPA=pl.col("segments").str.replace_all(" ", ""),
        TOKENS="segments",
        COGID=pl.col("concept").rank("dense"),
        ALIGNMENT="aligned_segments",
    )
    return table.write_csv(separator="\t", quote_style="never")
