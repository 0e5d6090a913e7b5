"""How alike languages' words are by the pair HMM, for one concept and by chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.encoding import encode_words
from lexiphylo.alignment.hmm.batches import SLICE, pack_vocabulary
from lexiphylo.alignment.hmm.forward import log_odds
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.kernels.compiling import kernel

Singles = NDArray[np.float32]
Indices = NDArray[np.int64]

#: Likeness is a logistic curve of the log-odds, so that a long word does not outweigh a short one.
_MIDDLE, _WIDTH = 2.5, 2.0


class Concept(NamedTuple):
    """One concept's distinct `forms` with their cognate `sets`, and its words in order of language.

    A word has a form, a language's row, and a share of that language's attestations.
    """

    name: str
    forms: list[str]
    sets: Indices
    form_of: Indices
    rows: Indices
    shares: Singles


def concepts_of(words: pl.DataFrame, languages: Sequence[str]) -> list[Concept]:
    """The concepts of these languages, best covered first. Without a `cognate_set`, all words have set 0."""
    keyed = words.select(
        "concept",
        "asjp",
        row=pl.col("language").cast(pl.Enum(languages), strict=False).to_physical().cast(pl.Int64),
        set="cognate_set" if "cognate_set" in words else pl.col("asjp").is_null().cast(pl.Int64),
    )
    found = list(map(_concept, keyed.drop_nulls("row").partition_by("concept")))
    return sorted(found, key=lambda concept: (-np.count_nonzero(np.diff(concept.rows)), concept.name))


def _concept(words: pl.DataFrame) -> Concept:
    spelling = words["asjp"].rank("dense").to_numpy().astype(np.int64)
    sets, row = words["set"].to_numpy().astype(np.int64), words["row"].to_numpy()
    set_of = np.unique(sets, return_inverse=True)[1]
    _, examples, form = np.unique(spelling * len(words) + set_of, return_index=True, return_inverse=True)
    cells, counts = np.unique(row * len(words) + form, return_counts=True)
    rows, form_of = np.divmod(cells, len(words))
    shares = (counts / np.bincount(row)[rows]).astype(np.float32)
    return Concept(
        words["concept"][0], words["asjp"][examples].to_list(), sets[examples], form_of, rows, shares
    )


def coverage(concepts: Sequence[Concept], languages: int) -> Singles:
    """1 where a concept has a word in a language, and 0 elsewhere."""
    has = np.zeros((len(concepts), languages), dtype=np.float32)
    for row, concept in zip(has, concepts, strict=True):
        row[concept.rows] = 1
    return has


def word_likeness(model: PairHMM, forms: list[str], others: list[str] | None = None) -> Singles:
    """From 0 to 1, for every one of the forms with every one of the others, or else with each other."""
    count, width = len(forms), len(others or forms)
    vocabulary, offset = pack_vocabulary(encode_words(forms + (others or []))), count if others else 0
    table, step = np.empty((count, width), dtype=np.float32), max(1, SLICE // width)
    for start in range(0, count, step):
        stop = min(start + step, count)
        reach = width if others else stop
        first, second = np.indices((stop - start, reach), dtype=np.uint32).reshape(2, -1)
        scores = log_odds(model, vocabulary, first + np.uint32(start), second + np.uint32(offset))
        block = (1 + np.tanh((scores.reshape(-1, reach) - _MIDDLE) / (2 * _WIDTH))) / 2
        table[start:stop, :reach] = block
        if not others:
            table[:stop, start:stop] = block.T
    return table


def language_likeness(
    table: Singles, one: Concept, other: Concept, languages: int, others: int | None = None
) -> Singles:
    """In row a and column b: the mean, over b's words for `other`, of a's best match among those for `one`.

    `table` compares the two concepts' forms. Where either language has no word, the result is 0.
    `others` counts the languages of `other`, if they are not the same.
    """
    square = np.zeros((languages, others or languages), dtype=np.float32)
    _mean_best(table, one.form_of, one.rows, other.form_of, other.rows, other.shares, square)
    return square


@kernel
def _mean_best(
    table: Singles,
    form_of: Indices,
    rows: Indices,
    other_form_of: Indices,
    columns: Indices,
    shares: Singles,
    square: Singles,
) -> None:
    best = np.empty(table.shape[1], dtype=np.float32)
    for word in range(len(rows)):
        is_first = word == 0 or rows[word] != rows[word - 1]
        for form in range(len(best)):
            score = table[form_of[word], form]
            best[form] = score if is_first or score > best[form] else best[form]
        if word + 1 == len(rows) or rows[word + 1] != rows[word]:
            for other in range(len(columns)):
                square[rows[word], columns[other]] += shares[other] * best[other_form_of[other]]


def mismatches(concepts: int, languages: int) -> list[tuple[int, int]]:
    """The pairs of different concepts that measure chance. Few languages can afford more of them."""
    steps = min(max(600 // languages, 1), 4, concepts // 2)
    return [(one, (one + step) % concepts) for step in range(1, steps + 1) for one in range(concepts)]


def chance_counts(has: Singles, pairs: Sequence[tuple[int, int]]) -> Singles:
    """For how many of these pairs of concepts each two languages have words."""
    first, second = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    return has[first].T @ has[second]


def mean_chance(summed: Singles, counts: Singles) -> Singles:
    """Each pair of languages' likeness by chance."""
    return steadied_mean(summed + summed.T, counts + counts.T)


def steadied_mean(summed: Singles, counts: Singles, prior: int = 1) -> Singles:
    """The mean in each cell. That of all cells counts as `prior` more values."""
    overall = summed.sum(dtype=np.float64) / max(counts.sum(dtype=np.float64), 1)
    return np.asarray((summed + np.float32(prior * overall)) / (counts + prior))
