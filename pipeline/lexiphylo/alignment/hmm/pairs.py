"""Labelled word pairs from probably related languages, to train on."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.errors import LexiphyloError, some_of

Indices = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Lexicon:
    """A corpus's entries as numbers, sorted by language, concept and word.

    A run is one language's entries for one concept. Word ids are positions in `vocabulary`.
    """

    vocabulary: pl.Series
    languages: pl.Series
    concept_count: int
    entry_words: NDArray[np.uint32]
    run_keys: Indices  # language * concept_count + concept
    run_starts: Indices  # each run's first entry
    first_runs: Indices  # each language's first run

    @staticmethod
    def from_frame(words: pl.DataFrame) -> "Lexicon":
        languages, language = _number(words["language"])
        concepts, concept = _number(words["concept"])
        vocabulary, word = _number(words["asjp"])
        entries = np.sort((language * len(concepts) + concept) * len(vocabulary) + word)
        keys, entry_words = np.divmod(entries, max(len(vocabulary), 1))
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        return Lexicon(
            vocabulary,
            languages,
            len(concepts),
            entry_words.astype(np.uint32),
            keys[starts],
            np.append(starts, len(keys)),
            np.searchsorted(keys[starts], np.arange(len(languages) + 1) * len(concepts)),
        )


def training_pairs(lexicon: Lexicon, language_pairs: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Every same-concept pair of entries of `language_a` and `language_b` (label 1), and as many others.

    A negative keeps a positive's first word, and takes its second from a positive of the same two languages
    and another concept. Both labels then have the same sounds, lengths and concepts, and the model can
    tell them apart only by correspondences. Rows are shuffled.
    """
    rng = np.random.default_rng(seed)
    ordered = language_pairs.sort("language_a", "language_b")
    one, other = (_find(lexicon.languages, ordered[side]) for side in ("language_a", "language_b"))
    pair, run, other_run = _shared_runs(lexicon, one, other)
    sizes = np.diff(lexicon.run_starts)
    products = sizes[run] * sizes[other_run]
    shared, within = _expand(products)
    first, second = np.divmod(within, sizes[other_run][shared])
    first += lexicon.run_starts[run][shared]
    second += lexicon.run_starts[other_run][shared]

    bounds = np.append(0, np.cumsum(products))
    pair_bounds = bounds[np.searchsorted(pair, np.arange(len(one) + 1))]
    outer, hole = (pair_bounds[pair], pair_bounds[pair + 1]), (bounds[:-1], bounds[1:])
    drawn = _draw_outside(rng, outer, hole, shared)
    negatives, lone = second[drawn], drawn < 0
    # With one shared concept, any other word of the second language serves. If it has none, nothing does.
    entry_bounds = lexicon.run_starts[lexicon.first_runs]
    outer = entry_bounds[other[pair]], entry_bounds[other[pair] + 1]
    hole = lexicon.run_starts[other_run], lexicon.run_starts[other_run + 1]
    negatives[lone] = _draw_outside(rng, outer, hole, shared[lone])

    found = negatives >= 0
    order = rng.permutation(len(first) + int(found.sum()))
    return pl.DataFrame(
        {
            "word_a": lexicon.entry_words[np.append(first, first[found])][order],
            "word_b": lexicon.entry_words[np.append(second, negatives[found])][order],
            "label": (order < len(first)).astype(np.uint8),
        }
    )


def _number(column: pl.Series) -> tuple[pl.Series, Indices]:
    """The sorted distinct values, and each value's position among them."""
    distinct = column.cast(pl.String).unique().sort()
    return distinct, _find(distinct, column)


def _find(distinct: pl.Series, values: pl.Series) -> Indices:
    numbered = distinct.to_frame("value").with_row_index()
    found = values.cast(pl.String).to_frame("value").join(numbered, "value", "left", maintain_order="left")
    if found["index"].has_nulls():
        unknown = found.filter(pl.col("index").is_null())["value"].unique(maintain_order=True)
        raise LexiphyloError(f"the corpus has no word for {some_of(unknown)}; check the spelling")
    return found["index"].to_numpy().astype(np.int64)


def _expand(counts: Indices) -> tuple[Indices, Indices]:
    """Every (i, k) with k below `counts[i]`, in order."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def _shared_runs(lexicon: Lexicon, one: Indices, other: Indices) -> tuple[Indices, Indices, Indices]:
    """For each concept that a pair of languages shares: the pair's number, and the two runs."""
    pair, within = _expand(np.diff(lexicon.first_runs)[one])
    run = lexicon.first_runs[one][pair] + within
    wanted = lexicon.run_keys[run] + (other - one)[pair] * lexicon.concept_count
    other_run = np.searchsorted(lexicon.run_keys[:-1], wanted)
    found = lexicon.run_keys[other_run] == wanted
    return pair[found], run[found], other_run[found]


def _draw_outside(
    rng: np.random.Generator, outer: tuple[Indices, Indices], hole: tuple[Indices, Indices], rows: Indices
) -> Indices:
    """For each of `rows`, a number in its `outer` range but not in its `hole`; -1 if there is none."""
    skipped = (hole[1] - hole[0])[rows]
    choices = (outer[1] - outer[0])[rows] - skipped
    drawn = outer[0][rows] + (rng.random(len(rows)) * choices).astype(np.int64)
    return np.where(choices > 0, drawn + skipped * (drawn >= hole[0][rows]), -1)
