"""Correspondences across a whole family: columns of alignments that could all go back to one sound."""

import itertools

import numpy as np
import polars as pl

from lexiphylo.alignment.cognates.correspondences import EXAMPLES, sound_correspondences
from lexiphylo.alignment.cognates.segments import Indices, numbered
from lexiphylo.alignment.cognates.sites import aligned_cells

#: In so many of the languages that a column shares with a pattern, one may differ.
_LANGUAGES_PER_EXCEPTION = 10


def correspondence_patterns(words: pl.DataFrame, correspondences: pl.DataFrame | None = None) -> pl.DataFrame:
    """The patterns that recur in `Comparison.words`, commonest first, with a row for each recurring sound.

    A row has the `pattern` (from 1), its `count` of concepts, if it is `significant`, the `language`, its
    `sound`, in how many of those concepts that is `attested`, and `examples`, each a `concept` and a `word`.
    A pattern is significant if more than half of its languages have a significant correspondence with
    another of them. Give all `sound_correspondences`, if they are at hand, to save computing them.
    """
    cells = aligned_cells(words).unique(["site", "language"], keep="first", maintain_order=True)
    cells = cells.filter(((pl.col("sound") != "-").sum() > 1).over("site"))
    cells = cells.with_columns(
        speaker=numbered("language"),
        code=pl.col("sound").rank("dense").cast(pl.Int64) * (pl.col("sound") != "-"),
    )
    cells = cells.sort(-pl.len().over("site").cast(pl.Int64), "site", "speaker")
    cells = cells.with_columns(pattern=_gather(*cells.select("site", "speaker", "code").to_numpy().T))
    cells = cells.with_columns(count=pl.col("concept").n_unique().over("pattern").cast(pl.Int64))
    cells = cells.filter(
        pl.col("count") > 1, pl.col("sound") == pl.col("sound").first().over("pattern", "language")
    )
    reflexes = (
        cells.unique(["pattern", "language", "concept"], keep="first", maintain_order=True)
        .group_by("pattern", "count", "language", "sound")
        .agg(attested=pl.len().cast(pl.Int64), examples=pl.struct("concept", word="tokens").head(EXAMPLES))
        .filter(pl.col("attested") > 1)
        .filter(pl.len().over("pattern") > 1)
    )

    pairs = (sound_correspondences(words) if correspondences is None else correspondences).filter(
        "significant"
    )
    recurring = reflexes.select("pattern", "language", "sound")
    linked = recurring.join(recurring, "pattern", suffix="_b").join(
        pairs,
        left_on=["language", "sound", "language_b", "sound_b"],
        right_on=["language_a", "sound_a", "language_b", "sound_b"],
        how="semi",
    )
    backed = linked.group_by("pattern").agg(backed=pl.col("language").append(pl.col("language_b")).n_unique())
    return (
        reflexes.join(backed, "pattern", "left")
        .with_columns(significant=2 * pl.col("backed").fill_null(0) > pl.len().over("pattern"))
        .with_columns(pattern=numbered(-pl.col("count"), "pattern") + 1)
        .select("pattern", "count", "significant", "language", "sound", "attested", "examples")
        .sort("pattern", "language")
    )


def _gather(sites: Indices, speakers: Indices, codes: Indices) -> Indices:
    """Each cell's pattern. Sites come fullest first, and join the pattern that they agree with most.

    It must agree on most of the site's sounds, not counting gaps, whose code is 0. Ties go to the commonest.
    """
    starts = np.flatnonzero(np.diff(sites, prepend=-1, append=-1))
    known = np.full((speakers.max(initial=0) + 1, len(starts)), -1, dtype=np.int32)
    found, sizes, count = np.empty_like(sites), np.zeros(len(starts)), 0
    for start, stop in itertools.pairwise(starts):
        present, own = speakers[start:stop], codes[start:stop, None]
        theirs = known[present, : count + 1]
        candidates = np.flatnonzero(2 * (theirs == np.where(own > 0, own, -2)).sum(axis=0) > (own > 0).sum())
        theirs = theirs[:, candidates]
        shared, agreed = (theirs >= 0).sum(axis=0), (theirs == own).sum(axis=0)
        fit = np.where(
            (shared - agreed) * _LANGUAGES_PER_EXCEPTION <= shared,
            agreed + sizes[candidates] / len(starts),
            0,
        )
        pattern = candidates[fit.argmax()] if fit.any() else count
        known[present, pattern] = np.where(known[present, pattern] < 0, own[:, 0], known[present, pattern])
        found[start:stop], count = pattern, max(count, pattern + 1)
        sizes[pattern] += 1
    return found
