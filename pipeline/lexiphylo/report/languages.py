"""What the explorer is told of each language: its classification, its place, and whose words it has."""

from collections.abc import Sequence

import polars as pl

from lexiphylo.report.explorer.section import LANGUAGE
from lexiphylo.tables import lexical
from lexiphylo.tables.groups import GROUPS
from lexiphylo.tables.table import StoredRun

_THIN = "It has too few words to be placed, and so stands alone."


def describe_languages(
    languages: pl.DataFrame,
    languoids: pl.DataFrame | None = None,
    doculects: pl.DataFrame | None = None,
    thin: Sequence[str] = (),
) -> pl.DataFrame:
    """Fill in the columns of `LANGUAGE`, from Glottolog's `languoids` where a language has a `code`.

    `doculects` counts the `words` that each `doculect` of each `dataset` gives to a `language`.
    """
    rows = pl.concat([LANGUAGE.to_frame(), languages], how="diagonal_relaxed")
    if languoids is not None:
        languoids = pl.concat([lexical.LANGUOIDS.schema.to_frame(), languoids], how="diagonal_relaxed")
        names = dict(languoids.select("glottocode", "name").drop_nulls().rows())
        step = pl.struct(code=pl.element(), name=pl.element().replace(names))
        known = languoids.filter(pl.col("glottocode").is_in(rows["code"].implode())).select(
            *("level", "latitude", "longitude"),
            code="glottocode",
            family=pl.when(pl.col("family").is_not_null()).then(pl.coalesce("family_name", "family")),
            lineage=pl.col("classification").list.eval(step),
        )
        filled = [pl.coalesce(name, f"{name}_right") for name in known.columns if name != "code"]
        rows = rows.join(known, "code", "left").with_columns(filled).select(LANGUAGE.names())
    if doculects is not None:
        own = doculects.sort(pl.all()).group_by("language")
        sources = own.agg(doculects=pl.struct("dataset", "doculect", pl.col("words").cast(pl.Int64)))
        rows = rows.drop("doculects").join(sources, "language", "left")
    return rows.with_columns(
        pl.coalesce("remark", pl.when(pl.col("language").is_in(thin)).then(pl.lit(_THIN)))
    )


def used_doculects(run: StoredRun) -> pl.DataFrame:
    """The `doculects` whose words are in a run's trees. Each goes by its name, and any other id."""
    keys = ["dataset", "glottocode", "concept", "asjp"]
    entries = run.read(lexical.ENTRIES, [*keys, "doculect"]).join(
        run.read(lexical.EVALUATED, keys), keys, "semi"
    )
    counts = entries.group_by("dataset", "doculect", language="glottocode").len("words")
    named = counts.join(
        run.read(lexical.DOCULECTS, ["dataset", "doculect", "name"]), ["dataset", "doculect"], "left"
    )
    both = pl.when(pl.col("name") != pl.col("doculect")).then(pl.format("{} [{}]", "name", "doculect"))
    return named.select("language", "dataset", "words", doculect=both.otherwise("doculect"))


def run_languages(run: StoredRun, doculects: pl.DataFrame) -> pl.DataFrame:
    """Those of the run's lexical trees, and any other languoid, since a syntactic tree may have it."""
    languoids = run.read(lexical.LANGUOIDS)
    own = run.read(lexical.LANGUAGES).select(
        "name", "latitude", "longitude", language="glottocode", code="languoid"
    )
    others = languoids.select("name", language="glottocode", code="glottocode").join(own, "language", "anti")
    thin = run.read(GROUPS).filter("thin")["glottocode"].to_list()
    return describe_languages(pl.concat([own, others], how="diagonal"), languoids, doculects, thin)
