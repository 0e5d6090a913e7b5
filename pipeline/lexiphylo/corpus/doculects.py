"""What a source says of its doculects, and a user's corrections to it."""

import difflib
from collections.abc import Mapping

import polars as pl

from lexiphylo.errors import LexiphyloError

EXCLUDED = "doculect excluded"


def degrees() -> list[pl.Expr]:
    """`latitude` and `longitude`, from text to numbers. What is no place on earth is null."""
    limits = {"latitude": 90, "longitude": 360}
    values = (
        pl.col(name).str.replace(",", ".").str.replace("−", "-").cast(pl.Float64, strict=False)
        for name in limits
    )
    return [
        pl.when(value.abs() <= most).then(value) for value, most in zip(values, limits.values(), strict=True)
    ]


def distinct_names(name: str, key: str) -> pl.Expr:
    """Names, with their keys where several keys have one name."""
    is_shared = pl.col(key).n_unique().over(name) > 1
    return pl.coalesce(pl.when(is_shared).then(pl.format("{} [{}]", name, key)).otherwise(name), key)


def corrected(forms: pl.DataFrame, dataset: str, glottocodes: Mapping[str, str | None]) -> pl.DataFrame:
    """Give some doculects another glottocode as their `language`. Those given None are `excluded`.

    Each is named by its id, `doculect`, or else by its `doculect_name`.
    """
    known, codes = forms.select("doculect", "doculect_name").unique(), {}
    for name, code in glottocodes.items():
        found = by_id if len(by_id := known.filter(doculect=name)) else known.filter(doculect_name=name)
        if found.is_empty():
            near = difflib.get_close_matches(name, pl.concat(known.get_columns()).drop_nulls().to_list(), 1)
            remedy = f"did you mean {near[0]!r}?" if near else "give its id or its name"
            raise LexiphyloError(f"{dataset} has no doculect {name!r} to correct; {remedy}")
        if len(found) > 1:
            raise LexiphyloError(
                f"{dataset} has {len(found)} doculects named {name!r}; correct each by its id"
            )
        codes[found["doculect"].item()] = code
    is_named = pl.col("doculect").is_in(list(codes)).fill_null(False)
    right = pl.col("doculect").replace_strict(codes, default=None, return_dtype=pl.String)
    return forms.with_columns(
        language=pl.when(is_named).then(right).otherwise("language"), excluded=is_named & right.is_null()
    )
