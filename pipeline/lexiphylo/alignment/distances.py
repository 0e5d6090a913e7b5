"""Language distances: how much more alike two languages' synonyms are than their other words (Jäger 2018)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.encoding import EncodedWords, encode_words
from lexiphylo.alignment.levenshtein import NO_LEVEL, Targets, least_levels, pack_targets
from lexiphylo.errors import LexiphyloError
from lexiphylo.kernels.compiling import kernel
from lexiphylo.kernels.simd import convert, load, minimum, select, splat, store, total

#: About this many words are compared with at a time, so that their tables stay in the processor's cache.
_TILE_WORDS = 4096
_LANES = 64


class _Lists(NamedTuple):
    """Languages' words, laid out so that the least over synonyms is a minimum of whole vectors.

    A language's concepts take slots in falling order of their number of synonyms. Its words come in
    layers: every slot's first word, then the second words, and so on. Each layer is a prefix of the slots.
    """

    sounds: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    word_slots: NDArray[np.int64]
    concept_slots: NDArray[np.int64]  # by language and concept; -1 where it is lacking
    layer_starts: NDArray[np.int64]  # each layer's first word
    first_layers: NDArray[np.int64]  # each language's first layer


def best_covered_concepts(words: pl.DataFrame, count: int = 40) -> list[str]:
    """The concepts that the most languages have a word for, best first, and ties by name."""
    coverage = words.group_by("concept").agg(languages=pl.col("language").n_unique())
    return coverage.sort("languages", "concept", descending=[True, False])["concept"].head(count).to_list()


def language_distances(
    words: pl.DataFrame, others: pl.DataFrame | None = None, *, concepts: Sequence[str]
) -> pl.DataFrame:
    """The `distance` of all pairs within `words`, or of all pairs between `words` and `others`.

    Rows are sorted, with `language_a` < `language_b`. Pairs that share none of the concepts are left out.
    """
    concepts = sorted(set(concepts))
    if len(concepts) == 0:
        raise LexiphyloError("language distances need at least one concept")
    names, lists = _arrange(words, concepts)
    other_names, other_lists = (names, lists) if others is None else _arrange(others, concepts)
    similarities = _similarities(lists, other_lists)
    first, second = np.nonzero(~np.isnan(similarities))
    # Names stay numbers until the end, since millions of strings are slow to compare and sort.
    everyone = pl.concat([names, other_names]).unique().sort()
    one, other = (everyone.search_sorted(some).to_numpy().astype(np.int64) for some in (names, other_names))
    lower, upper = np.minimum(one[first], other[second]), np.maximum(one[first], other[second])
    kept = np.unique(lower * len(everyone) + upper, return_index=True)[1]
    kept = kept[lower[kept] != upper[kept]]
    return pl.DataFrame(
        {
            "language_a": everyone.gather(lower[kept]),
            "language_b": everyone.gather(upper[kept]),
            "distance": _as_distance(similarities[first[kept], second[kept]], len(concepts)),
        }
    )


def chance_distance(concepts: int) -> float:
    """The distance at which synonyms are no more alike than other words: 0.86 for 40 concepts."""
    return float(_as_distance(np.zeros(1), concepts)[0])


def _as_distance(similarity: NDArray[np.float64], concepts: int) -> NDArray[np.float64]:
    # One concept has no background to rank against; its only possible similarity is the least.
    concepts = max(concepts, 2)
    least, most = -math.sqrt(concepts), (math.log(concepts * (concepts - 1) + 1) - 1) * math.sqrt(concepts)
    return (most - similarity) / (most - least)


def log_factorials(most: int) -> NDArray[np.float64]:
    return np.concatenate([[0.0], np.cumsum(np.log(np.arange(1, most + 1)))])


@kernel
def mean_log_rank(factorials: NDArray[np.float64], below: int, not_above: int) -> float:
    """The log of the geometric mean of the tied ranks `below` + 1 to `not_above` + 1."""
    return (factorials[not_above + 1] - factorials[below]) / (not_above - below + 1)


def _arrange(words: pl.DataFrame, concepts: Sequence[str]) -> tuple[pl.Series, _Lists]:
    number = pl.col("concept").cast(pl.String).cast(pl.Enum(concepts), strict=False).to_physical()
    kept = words.select(pl.col("language").cast(pl.String), number, "asjp").drop_nulls("concept").unique()
    names = kept["language"].unique().sort()
    language = names.search_sorted(kept["language"]).to_numpy().astype(np.int64)
    cell = language * len(concepts) + kept["concept"].to_numpy()
    synonyms = np.bincount(cell, minlength=len(names) * len(concepts))
    by_cell, layer = np.argsort(cell), np.empty_like(cell)
    layer[by_cell] = np.arange(len(cell)) - (np.cumsum(synonyms) - synonyms)[cell[by_cell]]
    synonyms = synonyms.reshape(len(names), len(concepts))
    slots = np.where(synonyms > 0, np.argsort(np.argsort(-synonyms, axis=1), axis=1), -1)
    order = np.lexsort((slots.ravel()[cell], layer, language))
    encoded, word_slots = encode_words(kept["asjp"].gather(order)), slots.ravel()[cell[order]]
    layer_starts = np.append(np.flatnonzero(word_slots == 0), len(order))
    first_layers = np.append(0, np.cumsum(synonyms.max(axis=1)))
    return names, _Lists(encoded.sounds, encoded.offsets, word_slots, slots, layer_starts, first_layers)


def _similarities(lists: _Lists, others: _Lists) -> NDArray[np.float64]:
    """NaN where no concept is shared, and from the diagonal down if the two are the same object."""
    (count, concepts), other_count = lists.concept_slots.shape, len(others.concept_slots)
    result, factorials = np.full((count, other_count), np.nan), log_factorials(concepts**2 + 1)
    starts = others.layer_starts[others.first_layers]
    begin = 0
    while begin < other_count:
        end = max(begin + 1, int(np.searchsorted(starts, starts[begin] + _TILE_WORDS, side="right")) - 1)
        offsets = others.offsets[starts[begin] : starts[end] + 1]
        targets = pack_targets(EncodedWords(others.sounds[offsets[0] : offsets[-1]], offsets - offsets[0]))
        _compare_tile(lists, others, begin, end, lists is others, targets, factorials, result)
        begin = end
    return result


@kernel
def _compare_tile(
    lists: _Lists,
    others: _Lists,
    begin: int,
    end: int,
    upper_only: bool,
    targets: Targets,
    factorials: NDArray[np.float64],
    result: NDArray[np.float64],
) -> None:
    concepts = lists.concept_slots.shape[1]
    levels = np.empty((concepts, targets.columns + _LANES), dtype=np.uint8)
    table = np.empty(concepts * concepts + _LANES, dtype=np.uint8)
    shared, log_ranks = np.empty(concepts, dtype=np.uint8), np.empty(NO_LEVEL, dtype=np.float64)
    ramp = np.empty(_LANES, dtype=np.uint8)
    for lane in range(_LANES):
        ramp[lane] = lane
    origin = others.layer_starts[others.first_layers[begin]]
    for one in range(end - 1 if upper_only else len(result)):
        layer = lists.first_layers[one]
        start, stop = lists.layer_starts[layer], lists.layer_starts[lists.first_layers[one + 1]]
        rows = levels[: lists.layer_starts[layer + 1] - start]
        least_levels(lists.sounds, lists.offsets[start:], lists.word_slots[start:stop], targets, rows)
        for other in range(one + 1 if upper_only and one >= begin else begin, end):
            layers = others.layer_starts[others.first_layers[other] : others.first_layers[other + 1] + 1]
            width, count = _fill_table(rows, layers, origin, ramp, table), 0
            for concept in range(concepts):
                row, column = lists.concept_slots[one, concept], others.concept_slots[other, concept]
                if row >= 0 and column >= 0:
                    shared[count], table[row * width + column] = table[row * width + column], NO_LEVEL
                    count += 1
            if count:
                result[one, other] = _rank(shared[:count], table, len(rows) * width, factorials, log_ranks)


@kernel
def _fill_table(
    rows: NDArray[np.uint8],
    layers: NDArray[np.int64],
    origin: int,
    ramp: NDArray[np.uint8],
    table: NDArray[np.uint8],
) -> int:
    """Write one language pair's concept by concept levels, without padding; return the table's width."""
    width, lane = layers[1] - layers[0], load(ramp, 0, _LANES)
    for row in range(len(rows)):
        for column in range(0, width, _LANES):
            at = row * rows.shape[1] + column - origin
            least = load(rows, at + layers[0], _LANES)
            for layer in range(1, len(layers) - 1):
                left = layers[layer + 1] - layers[layer] - column
                if left <= 0:
                    break
                synonyms = load(rows, at + layers[layer], _LANES)
                least = minimum(least, select(lane < (left if left < _LANES else _LANES), synonyms, NO_LEVEL))
            store(table, row * width + column, least)
    store(table, len(rows) * width, splat(NO_LEVEL, table, _LANES))
    return width


@kernel
def _rank(
    shared: NDArray[np.uint8],
    background: NDArray[np.uint8],
    size: int,
    factorials: NDArray[np.float64],
    log_ranks: NDArray[np.float64],
) -> float:
    """The similarity, from the shared concepts' levels. Each distinct level is ranked once."""
    for level in shared:
        log_ranks[level] = -1.0
    summed = 0.0
    for level in shared:
        if log_ranks[level] < 0:
            equal, not_above = 0, 0
            # A byte counts only to 255.
            for start in range(0, size, 255 * _LANES):
                equals = at_most = splat(0, background, _LANES)
                for at in range(start, size if size < start + 255 * _LANES else start + 255 * _LANES, _LANES):
                    values = load(background, at, _LANES)
                    equals += convert(values == level, np.uint8)
                    at_most += convert(values <= level, np.uint8)
                equal += total(convert(equals, np.uint16))
                not_above += total(convert(at_most, np.uint16))
            log_ranks[level] = mean_log_rank(factorials, not_above - equal, not_above)
        summed += log_ranks[level]
    return (math.log(size - len(shared) + 1) - summed / len(shared) - 1) * math.sqrt(len(shared))
