"""The table that leads from a language's key to what is known of it."""

import polars as pl

from lexiphylo.corpus.doculects import distinct_names
from lexiphylo.tables.lexical import LANGUAGES


def language_table(languages: list[str], doculects: pl.DataFrame, languoids: pl.DataFrame) -> pl.DataFrame:
    """A pooled language has Glottolog's name and place, and a doculect its own, where these are known."""
    place = pl.when(pl.col("latitude", "longitude").is_not_null().pipe(pl.all_horizontal)).then(
        pl.struct("latitude", "longitude")
    )
    own = (
        doculects.filter(pl.col("glottocode").is_in(languages))
        .sort("dataset", "doculect")
        .group_by("glottocode")
        .agg(
            pl.col("name").first(),
            pl.col("languoid").drop_nulls().first(),
            place=place.drop_nulls().first(),
            doculects=pl.col("name").unique().sort(),
            datasets=pl.col("dataset").unique().sort(),
        )
    )
    known = languoids.select(languoid="glottocode", known_name="name", known_place=place)
    is_pooled = pl.col("glottocode") == pl.col("languoid")
    return (
        own.join(known, "languoid", "left")
        .with_columns(
            name=pl.coalesce(pl.when(is_pooled).then("known_name"), "name"),
            place=pl.coalesce(pl.when(is_pooled).then("known_place"), "place", "known_place"),
        )
        .with_columns(name=distinct_names("name", "glottocode"))
        .unnest("place")
        .select(list(LANGUAGES.columns))
        .sort("glottocode")
    )
