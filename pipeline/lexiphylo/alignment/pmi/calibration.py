"""What a PMI score is worth between two languages, judged by their words of different meanings.

A score's *surprise* is -ln of the share of those non-synonyms that score higher. It is about 1 by chance.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.distances import log_factorials, mean_log_rank
from lexiphylo.alignment.encoding import EncodedWords, encode_words
from lexiphylo.alignment.pmi.scoring import UNIT, Scoring, score_all_pairs
from lexiphylo.kernels.compiling import kernel

#: A background is kept as the three scores that these shares of the non-synonyms exceed.
TAIL_SHARES = (0.5, 0.1, 0.01)
#: Beyond one in 20,000, which is more non-synonyms than most pairs of lists have, all scores rank alike.
MOST_SURPRISE = 10.0

#: Histograms cover -64 to 64 nats.
_BINS, _BIN_SHIFT = 1024, 2
#: Short lists lean on priors worth this many non-synonyms of all languages, and this many chance concepts.
_PRIOR_PAIRS, _PRIOR_CONCEPTS = 20, 3
_BLOCK_WORDS = 2000
_NO_WORD = -(2**15)


@dataclass(frozen=True, eq=False)
class DistinctWords:
    """Distinct words, sorted by language, concept and sounds, with both names also as ranks."""

    words: pl.DataFrame
    languages: pl.Series
    concepts: pl.Series

    @classmethod
    def of(cls, words: pl.DataFrame) -> "DistinctWords":
        distinct = words.select("language", "concept", "asjp").unique().sort(pl.all())
        ranks = (pl.col("language", "concept").rank("dense") - 1).cast(pl.Int64).name.suffix("_id")
        names = (distinct[column].unique().sort() for column in ("language", "concept"))
        return cls(distinct.with_columns(ranks), *names)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Some pairs of languages, compared.

    `pairs` has two language ids a row, and `statistics` that pair's scores at `TAIL_SHARES`, in nats, then
    its similarity: the mean surprise of the best synonyms. `moments` has, for each concept, the sums of
    products of (1, surprise, similarity) over the pairs.
    """

    pairs: NDArray[np.int64]
    statistics: NDArray[np.float64]
    moments: NDArray[np.float64]

    @classmethod
    def join(cls, parts: list["Comparison"]) -> "Comparison":
        return cls(
            np.concatenate([part.pairs for part in parts]),
            np.concatenate([part.statistics for part in parts]),
            np.sum([part.moments for part in parts], axis=0),
        )

    def squares(self, languages: int) -> NDArray[np.float32]:
        """A symmetric matrix for each statistic. Nothing is measured on the diagonal, but it is valid."""
        squares = np.empty((4, languages, languages), np.float32)
        squares.T[:] = (0, 1, 2, 1)
        a, b = self.pairs.T
        squares[:, a, b] = squares[:, b, a] = self.statistics.T
        return squares

    def correlations(self) -> NDArray[np.float64]:
        """How closely each concept's word similarity follows language similarity; 0 if that is undefined."""
        means = self.moments / np.maximum(self.moments[:, :1, :1], 1)
        covariances = means - means[:, 0, :, None] * means[:, 0, None, :]
        spread = covariances[:, 1, 1] * covariances[:, 2, 2]
        return np.where(spread > 1e-9, covariances[:, 1, 2] / np.sqrt(np.maximum(spread, 1e-9)), 0)


def surprise(scores: NDArray[np.floating], background: NDArray[np.floating]) -> NDArray[np.floating]:
    """Interpolate between a background's three scores, and go on as an exponential tail would."""
    low, middle, high = background
    at_low, at_middle, at_high = (-float(np.log(share)) for share in TAIL_SHARES)
    slope = np.where(
        scores < middle, (at_middle - at_low) / (middle - low), (at_high - at_middle) / (high - middle)
    )
    return np.clip(at_middle + slope * (scores - middle), 0, MOST_SURPRISE)


def compare_languages(lexicon: DistinctWords, scoring: Scoring, part: int = 0, parts: int = 1) -> Comparison:
    """Align every word of each language with every word of each other, for one of `parts` shares."""
    frame = lexicon.words.with_row_index().with_columns(
        block=pl.col("index").min().over("language_id") // _BLOCK_WORDS
    )
    blocks = [_Block.of(words) for words in frame.partition_by("block")]
    prior = _pooled_background(lexicon, scoring)
    concepts = len(lexicon.concepts)
    factorials = log_factorials(concepts**2 + 1)
    found = [Comparison(np.empty((0, 2), np.int64), np.empty((0, 4)), np.zeros((concepts, 3, 3)))]
    block_pairs = [(rows, columns) for index, rows in enumerate(blocks) for columns in blocks[index:]]
    for rows, columns in block_pairs[part::parts]:
        local = np.argwhere(rows.languages[:, None] < columns.languages)
        statistics, moments = np.empty((len(local), 4)), np.zeros((concepts, 3, 3))
        _summarise(
            score_all_pairs(rows.words, columns.words, scoring), np.ascontiguousarray(local),
            rows.starts, rows.concepts, columns.starts, columns.concepts,
            prior, factorials, statistics, moments,
        )  # fmt: skip
        pairs = np.column_stack([rows.languages[local[:, 0]], columns.languages[local[:, 1]]])
        found.append(Comparison(pairs, statistics, moments))
    return Comparison.join(found)


@dataclass(frozen=True, eq=False)
class _Block:
    """The words of a few languages, so that one block's scores against another stay in the cache."""

    words: EncodedWords
    concepts: NDArray[np.int64]
    languages: NDArray[np.int64]
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, words: pl.DataFrame) -> "_Block":
        languages, starts = np.unique(words["language_id"].to_numpy(), return_index=True)
        concepts = words["concept_id"].to_numpy(writable=True)
        return cls(encode_words(words["asjp"]), concepts, languages, np.append(starts, len(words)))


def _pooled_background(lexicon: DistinctWords, scoring: Scoring) -> NDArray[np.float64]:
    sample = _Block.of(lexicon.words.gather_every(len(lexicon.words) // 300 + 1))
    scores = score_all_pairs(sample.words, sample.words, scoring)[sample.concepts[:, None] != sample.concepts]
    bins = np.clip((scores >> _BIN_SHIFT) + _BINS // 2, 0, _BINS - 1)
    counts = np.bincount(bins, minlength=_BINS) + 1 / _BINS
    return counts * (_PRIOR_PAIRS / counts.sum())


@kernel(inline="always")
def _bin(score: int) -> np.uint64:
    return np.uint64(min(max((score >> _BIN_SHIFT) + _BINS // 2, 0), _BINS - 1))


@kernel
def _summarise(
    scores: NDArray[np.int16],
    pairs: NDArray[np.int64],
    row_starts: NDArray[np.int64],
    row_concepts: NDArray[np.int64],
    column_starts: NDArray[np.int64],
    column_concepts: NDArray[np.int64],
    prior: NDArray[np.float64],
    factorials: NDArray[np.float64],
    statistics: NDArray[np.float64],
    moments: NDArray[np.float64],
) -> None:
    """Fill `statistics` and `moments` from the scores of two blocks."""
    # Single words are ranked among single words, and a concept's best synonyms among the best synonyms of
    # other concepts. Otherwise lists with many synonyms would seem related.
    by_word, by_concept = np.empty(_BINS, np.int64), np.empty(_BINS + 1, np.int64)
    best = np.empty(scores.shape[1], np.int16)
    shared, shared_bins = np.empty(len(moments), np.int64), np.empty(len(moments), np.int64)
    surprises = np.empty(len(moments))
    for pair in range(len(pairs)):
        top, bottom = row_starts[pairs[pair, 0]], row_starts[pairs[pair, 0] + 1]
        left, right = column_starts[pairs[pair, 1]], column_starts[pairs[pair, 1] + 1]
        concepts = column_concepts[left:right]
        by_word[:], by_concept[:], best[: right - left] = 0, 0, _NO_WORD
        count = 0
        for row in range(top, bottom):
            concept, line = row_concepts[row], scores[row, left:right]
            for column in range(len(line)):
                by_word[_bin(line[column])] += concepts[column] != concept
                best[column] = max(best[column], line[column])
            if row + 1 < bottom and row_concepts[row + 1] == concept:
                continue
            highest = _NO_WORD
            for column in range(len(line)):
                highest, best[column] = max(highest, best[column]), _NO_WORD
                if column + 1 < len(line) and concepts[column + 1] == concepts[column]:
                    continue
                if concepts[column] == concept:
                    shared[count], shared_bins[count] = concept, _bin(highest)
                    count += 1
                else:
                    by_concept[_bin(highest)] += 1
                highest = _NO_WORD

        total, above, knot = by_word.sum() + _PRIOR_PAIRS, 0.0, len(TAIL_SHARES) - 1
        for index in range(_BINS - 1, -1, -1):
            by_concept[index] += by_concept[index + 1]
            here = by_word[index] + prior[index]
            above += here
            while knot >= 0 and above >= TAIL_SHARES[knot] * total:
                position = index - _BINS // 2 + (above - TAIL_SHARES[knot] * total) / here
                statistics[pair, knot] = position * 2**_BIN_SHIFT / UNIT
                knot -= 1

        similarity = float(_PRIOR_CONCEPTS)
        for k in range(count):
            log_rank = mean_log_rank(factorials, by_concept[shared_bins[k] + 1], by_concept[shared_bins[k]])
            surprises[k] = np.log(by_concept[0] + 1) - log_rank
            similarity += surprises[k]
        similarity /= count + _PRIOR_CONCEPTS
        statistics[pair, -1] = similarity
        for k in range(count):
            terms = (1.0, surprises[k], similarity)
            for a in range(3):
                for b in range(3):
                    moments[shared[k], a, b] += terms[a] * terms[b]
