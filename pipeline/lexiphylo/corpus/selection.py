"""Which of the corpus's entries are evaluated."""

from collections.abc import Iterable

import polars as pl


def unify_concepts(entries: pl.DataFrame) -> pl.DataFrame:
    """Give all entries of one `concepticon_id` one `concept`, its commonest gloss.

    Concepticon renames a concept now and then, and each dataset keeps the gloss of its own day.
    An entry without an id keeps its concept.
    """
    glosses = (
        entries.drop_nulls("concepticon_id")
        .group_by("concepticon_id", "concept")
        .len()
        .sort(
            pl.col("concept") == pl.col("concepticon_id"), "len", "concept", descending=[False, True, False]
        )
        .unique("concepticon_id", keep="first", maintain_order=True)
    )
    # A gloss may also have passed from one id to another.
    distinct = (
        pl.when(pl.col("concept").is_first_distinct())
        .then("concept")
        .otherwise(pl.format("{} [{}]", "concept", "concepticon_id"))
    )
    glosses = glosses.sort("concepticon_id").with_columns(concept=distinct)
    unified = pl.col("concepticon_id").replace_strict(
        glosses["concepticon_id"], glosses["concept"], default=pl.col("concept")
    )
    return entries.with_columns(concept=unified)


def evaluation_subset(entries: pl.DataFrame, languages: Iterable[str], concepts: int = 110) -> pl.DataFrame:
    """The entries of these languages that have an expert cognate set, for the best-covered concepts.

    Coverage is the number of those languages with such an entry. Ties go to the first concept by name.
    """
    judged = entries.filter(pl.col("cognate_sets").list.len() > 0, pl.col("language").is_in(list(languages)))
    coverage = judged.group_by("concept").agg(pl.col("language").n_unique())
    best = coverage.sort("language", "concept", descending=[True, False]).head(concepts)
    return judged.join(best.select("concept"), on="concept", how="semi", maintain_order="left")
