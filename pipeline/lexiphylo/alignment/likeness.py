"""How alike languages are by the pair HMM: how far their words for a concept stand out among all others."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.encoding import encode_words
from lexiphylo.alignment.hmm.batches import SLICE, pack_vocabulary
from lexiphylo.alignment.hmm.forward import log_odds
from lexiphylo.alignment.hmm.model import PairHMM

Singles = NDArray[np.float32]

#: Added to each standard deviation, since all languages may have the same word.
_LEAST_SPREAD = 0.1


def score_square(model: PairHMM, words: list[str]) -> Singles:
    """The log-odds of every two words."""
    count, vocabulary = len(words), pack_vocabulary(encode_words(words))
    square, step = np.empty((count, count), dtype=np.float32), max(1, SLICE // count)
    for start in range(0, count, step):
        stop = min(start + step, count)
        first, second = np.indices((stop - start, stop), dtype=np.uint32).reshape(2, -1)
        block = log_odds(model, vocabulary, first + np.uint32(start), second).reshape(-1, stop)
        square[start:stop, :stop], square[:stop, start:stop] = block, block.T
    return square


def summed_likeness(model: PairHMM, words: pl.DataFrame, languages: pl.Series) -> Singles:
    """For every two of the sorted `languages`, the sum of their standard scores over shared concepts.

    Two languages' score is the mean log-odds of their attested words. It is standardised by the first
    language's scores with all languages, so that a word which is common, or short, counts for little.
    """
    summed = np.zeros((len(languages), len(languages)), dtype=np.float32)
    tokens = words.group_by("concept", "language", "asjp").len().sort(pl.all())
    shares = tokens.with_columns(share=pl.col("len") / pl.col("len").sum().over("concept", "language"))
    for concept in shares.partition_by("concept"):
        forms = concept["asjp"].unique().sort()
        form_of, weights = forms.search_sorted(concept["asjp"]).to_numpy(), concept["share"].to_numpy()
        rows, starts = np.unique(languages.search_sorted(concept["language"]).to_numpy(), return_index=True)
        by_word = _weighted_means(score_square(model, forms.to_list()), form_of, weights, starts)
        scores = _weighted_means(np.ascontiguousarray(by_word.T), form_of, weights, starts)
        scores -= scores.mean(axis=1, keepdims=True)
        scores /= scores.std(axis=1, keepdims=True) + _LEAST_SPREAD
        summed[np.ix_(rows, rows)] += scores
    return (summed + summed.T) / np.float32(2)


def _weighted_means(
    table: Singles, rows: NDArray[np.integer], weights: NDArray[np.float64], starts: NDArray[np.intp]
) -> Singles:
    """The weighted sum of the table's `rows`, for each run of them that begins at one of `starts`."""
    singles = weights.astype(np.float32)[:, None]
    means, sizes = table[rows[starts]] * singles[starts], np.diff(starts, append=len(rows))
    # Layer by layer, since `np.add.reduceat` is slow along the first axis.
    for layer in range(1, sizes.max()):
        more = np.flatnonzero(sizes > layer)
        means[more] += table[rows[starts[more] + layer]] * singles[starts[more] + layer]
    return means
