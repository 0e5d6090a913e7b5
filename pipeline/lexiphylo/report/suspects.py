"""The doculects whose words resemble another family, and not the one that their code puts them in."""

import polars as pl

from lexiphylo.report.page import Section, csv_file, render

_REMARK = (
    "Its doculect {} in the dataset {} resembles {} ({}) and not its own family, so that source may have the "
    "wrong glottocode."
)


def marked(languages: pl.DataFrame, suspects: pl.DataFrame) -> pl.DataFrame:
    """The explorer's languages, with a mark and a remark for those that have a suspect's words."""
    told = pl.format(_REMARK, "doculect", "dataset", "resembles_name", "resembles_family_name")
    rows = suspects.sort("dataset", "doculect").group_by(language="glottocode").agg(told=told.str.join(" "))
    return (
        languages.join(rows, "language", "left")
        .with_columns(
            mark=pl.when(pl.col("told").is_not_null()).then(pl.lit("suspect")),
            remark=pl.coalesce("told", "remark"),
        )
        .drop("told")
    )


def suspect_section(suspects: pl.DataFrame) -> Section | None:
    if suspects.is_empty():
        return None
    suspects = suspects.sort("score", "dataset", "doculect", descending=[True, False, False])
    files = {"tables/suspects.csv": csv_file(suspects)}
    return Section(
        "suspects", "Suspects", render("suspects.html", rows=suspects.to_dicts(), files=files), files
    )
