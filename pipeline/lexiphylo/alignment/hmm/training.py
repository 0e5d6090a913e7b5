"""One epoch of Adam over the labelled word pairs, in shards that are averaged after each round."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.encoding import SOUNDS, encode_words
from lexiphylo.alignment.hmm.batches import (
    SLICE,
    Batches,
    Vocabulary,
    batch_pairs,
    pack_vocabulary,
    place_labels,
)
from lexiphylo.alignment.hmm.forward import loss_gradient
from lexiphylo.alignment.hmm.model import Floats, PairHMM
from lexiphylo.alignment.learning import Spread, TrainingData
from lexiphylo.seeds import derive_seed

#: About how many steps Adam takes on each part. A step grows with the part, so a small corpus trains as far.
STEPS = 256
#: The rate falls in a straight line from this to 0 over the epoch.
LEARNING_RATE = 0.03
_MOMENTUM, _MEMORY = 0.9, 0.99
#: Larger than usual, so that sound pairs too rare to judge stay near their start and do not follow noise.
_EPSILON = 1e-5


def train_pair_hmm(data: TrainingData, spread: Spread, seed: int) -> PairHMM:
    """The result depends on the data and the seed alone, not on who computes which shard."""
    (model,) = spread(_start, [data])
    for round_ in range(data.rounds):
        trained = list(spread(partial(_train_part, data, model, round_, seed), range(data.shards)))
        if pairs := sum(count for _, count in trained):
            model = PairHMM.from_logits(np.sum([count / pairs * values for values, count in trained], axis=0))
    return model


def _start(data: TrainingData) -> PairHMM:
    counts = np.bincount(encode_words(data.vocabulary()).sounds, minlength=SOUNDS)
    # Sounds that the corpus lacks must stay possible, since the model will meet other word lists.
    smoothed = counts + 1 + counts.sum() * 1e-4
    return PairHMM.untrained(smoothed / smoothed.sum())


def _train_part(data: TrainingData, model: PairHMM, round_: int, seed: int, shard: int) -> tuple[Floats, int]:
    pairs = data.word_pairs(round_, shard)
    rates = LEARNING_RATE * (1 - round_ / data.rounds), LEARNING_RATE * (1 - (round_ + 1) / data.rounds)
    words = pack_vocabulary(encode_words(data.vocabulary()))
    return descend(model, words, pairs, rates, derive_seed(seed, round_, shard)).values, len(pairs)


def minibatches(
    words: Vocabulary, pairs: pl.DataFrame, seed: int
) -> Iterator[tuple[Batches, NDArray[np.int8], NDArray[np.int64], float]]:
    """Each step's arguments to `loss_gradient`, and its share of the pairs."""
    rng = np.random.default_rng(seed)
    for part in pairs.iter_slices(SLICE):
        batches = batch_pairs(words, part["word_a"].to_numpy(), part["word_b"].to_numpy())
        labels, share = place_labels(batches, part["label"].to_numpy()), len(part) / len(pairs)
        # A batch has words of one length, so a step must mix batches.
        order = rng.permutation(len(batches.lengths))
        steps = np.array_split(order, min(max(round(STEPS * share), 1), len(order)))
        yield from ((batches, labels, step, share / len(steps)) for step in steps)


def descend(
    model: PairHMM, words: Vocabulary, pairs: pl.DataFrame, rates: tuple[float, float], seed: int
) -> PairHMM:
    """One pass of Adam over `pairs`, with the rate moving from the first of `rates` to the second."""
    (mean, square), done = np.zeros((2, len(model.values))), 0.0
    for step, (batches, labels, todo, share) in enumerate(minibatches(words, pairs, seed), start=1):
        gradient = loss_gradient(model, batches, labels, todo) / (share * len(pairs))
        mean += (1 - _MOMENTUM) * (gradient - mean)
        square += (1 - _MEMORY) * (gradient**2 - square)
        move = mean / (1 - _MOMENTUM**step) / (np.sqrt(square / (1 - _MEMORY**step)) + _EPSILON)
        model = PairHMM.from_logits(model.values - (rates[0] + done * (rates[1] - rates[0])) * move)
        done += share
    return model
