"""The languages and concepts that the user keeps or drops."""

import difflib
from collections.abc import Sequence

import polars as pl

from lexiphylo.errors import LexiphyloError
from lexiphylo.sounds.transcription import is_gap
from lexiphylo.wordlist.options import Options
from lexiphylo.wordlist.requirements import spelling_key
from lexiphylo.wordlist.table import leave_out

_CODE = {"language": "glottocode", "concept": "concepticon_id"}


def choose(cells: pl.DataFrame, options: Options) -> pl.DataFrame:
    """Leave out by name, then the concepts that few languages have, then the languages with few concepts."""
    for what, keep, drop in (
        ("language", options.languages, options.drop_languages),
        ("concept", options.concepts, options.drop_concepts),
    ):
        if keep:
            cells = leave_out(cells, ~_is_among(cells, what, keep), f"{what} not chosen")
        if drop:
            cells = leave_out(cells, _is_among(cells, what, drop), f"{what} not chosen")
    for what, other, least in (
        ("concept", "language", options.min_concept_coverage),
        ("language", "concept", options.min_coverage),
    ):
        if least:
            read = cells.filter(pl.col("reason").is_null())
            gaps = [text for text in read["text"].unique() if is_gap(text)]
            pairs = read.filter(~pl.col("text").is_in(gaps)).select(what, other).unique()
            shares = pairs.group_by(what).agg(share=pl.len() / max(pairs[other].n_unique(), 1))
            enough = shares.filter(pl.col("share") >= least - 1e-9)[what]
            if len(shares) and not len(enough):
                raise LexiphyloError(
                    f"no {what} has {least:.0%} of the {other}s; the best has {shares['share'].max():.0%}, "  # type: ignore[str-bytes-safe]
                    f"so ask for less, or choose the {other}s"
                )
            reason = f"{what} not chosen: under {least * 100:g}% of the {other}s"
            cells = leave_out(cells, ~pl.col(what).is_in(enough.implode()), reason)
    return cells


def _is_among(cells: pl.DataFrame, what: str, names: Sequence[str]) -> pl.Expr:
    """Whether a cell's language or concept is one of these: by its name, its name in the source, or its code.

    A name that is exactly right stands for nothing else; otherwise case makes no difference, and commas
    separate names.
    """
    columns = [what, f"given_{what}", _CODE[what]]
    known = cells.select(columns).unique()
    spellings = pl.concat([known[column] for column in columns]).drop_nulls().unique().sort()
    keys = pl.select(spelling_key(pl.lit(spellings))).to_series()
    wanted, exact = list[str](), set(spellings)
    for name in (part.strip() for one in names for part in ([one] if one in exact else one.split(","))):
        key = None if name in exact else pl.select(spelling_key(pl.lit(name))).item()
        found = [name] if key is None else spellings.filter(keys == key).to_list()
        if not found:
            near = difflib.get_close_matches(name, spellings.to_list(), n=1)
            remedy = f"did you mean {near[0]!r}?" if near else "`lexiphylo read` lists them"
            raise LexiphyloError(f"there is no {what} {name!r}; {remedy}")
        wanted += found
    # A concept is kept or dropped whole, under whichever source's name it was asked for.
    chosen = known.filter(pl.any_horizontal(pl.all().is_in(wanted)))[what]
    return pl.col(what).is_in(chosen.implode())
