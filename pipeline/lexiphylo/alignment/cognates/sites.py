"""Aligned words, cell by cell."""

import polars as pl

from lexiphylo.alignment.cognates.segments import numbered


def aligned_cells(words: pl.DataFrame) -> pl.DataFrame:
    """A row for each cell of `Comparison.words`, outside the columns of boundaries and unread symbols.

    Beside the word's `language`, `concept`, `cognate_set` and `tokens`, it has its `column` (from 1) and a
    number for that `site`, its `sound` (of `source/target`, the target; `-` for a gap), and its `class`.
    """
    cells = (
        words.select("language", "concept", "cognate_set", "tokens", "aligned_tokens", "alignment")
        .unique()
        .sort(pl.all())
        .with_columns(
            pl.col("alignment").str.extract_all(".").alias("class"),
            sound=pl.col("aligned_tokens").str.split(" "),
            column=pl.int_ranges(1, pl.col("alignment").str.len_bytes() + 1),
        )
        .drop("aligned_tokens", "alignment")
        .explode("class", "sound", "column")
        .filter(~pl.col("class").is_in(["+", "?"]))
        .with_columns(
            pl.col("sound").str.replace_all(r"[^./]*\.?/", ""), site=numbered("cognate_set", "column")
        )
    )
    return cells.filter((pl.col("class") != "-").any().over("site"))
