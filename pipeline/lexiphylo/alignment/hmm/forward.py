"""Forward and forward-backward, vectorised across word pairs of equal lengths.

With the model's `Weights` a gap costs nothing to extend, and a cell takes one table look-up, two products
and four sums. Work is in single precision and unscaled. The rare batch whose total leaves that range is
done again in double precision.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexiphylo.alignment.encoding import SOUNDS
from lexiphylo.alignment.hmm.batches import (
    INLINE,
    LANES,
    SLICE,
    Batches,
    Vocabulary,
    batch_pairs,
    fetch_batch,
)
from lexiphylo.alignment.hmm.model import Counts, Floats, PairHMM
from lexiphylo.kernels.compiling import kernel
from lexiphylo.kernels.simd import (
    aligned_empty,
    convert,
    gather,
    load,
    maximum,
    minimum,
    scatter_add,
    select,
    splat,
    split_exponent,
    store,
    total,
)
from lexiphylo.sounds.alphabet import MAX_WORD_LENGTH, SOUND_BITS

_SIDE = MAX_WORD_LENGTH + 1
#: A `sound` weight is looked up for two sounds at a time. This code pads an odd number of them.
_BLANK = SOUNDS
_SOUND_MASK = (1 << SOUND_BITS) - 1
#: Each precision, with the log-weight that paths start from, and the largest total that is safe in it.
_PRECISIONS = ((np.float32, 0.0, 1e30), (np.float64, -480.0, 1e290))

Reals = NDArray[np.floating[Any]]


class _Tables(NamedTuple):
    match: Reals
    couple: Reals  # by two sounds: the sum of their `sound` weights
    gap: float
    last_gap: float
    origin: float
    constant: float
    limit: float


class _Scratch(NamedTuple):
    """A batch's lattice. Every entry is a vector of `LANES` pairs."""

    sounds: NDArray[np.uint16]  # the first word, and then the second
    couples: NDArray[np.uint16]  # the same, two at a time
    pairs: NDArray[np.uint16]  # by cell: the index of its two sounds in the match table
    emitted: Reals  # by cell
    before: Reals  # by cell: the weight of the paths that lead up to its match
    after: Reals  # by cell: the weight of the paths that go on from its match
    above: Reals  # by column: the weight of the paths that end in a match higher up
    ends: Reals  # the log-odds, the total, and the part of the total that ends in a gap


def log_odds(model: PairHMM, words: Vocabulary, first: ArrayLike, second: ArrayLike) -> NDArray[np.float32]:
    """The log-odds against the null model of each pair of word ids, summed over all its alignments."""
    one, other = np.broadcast_arrays(first, second)
    result = np.empty(len(one), dtype=np.float32)
    for start in range(0, len(one), SLICE):
        batches = batch_pairs(words, one[start : start + SLICE], other[start : start + SLICE])
        scores, todo = (
            np.empty(len(batches.lengths) * LANES, dtype=np.float32),
            np.arange(len(batches.lengths)),
        )
        for precision in _PRECISIONS:
            if len(todo):
                todo = todo[
                    : _score(batches, todo, _tables(model, *precision), _scratch(precision[0]), scores)
                ]
        scores.take(batches.slots, out=result[start : start + SLICE], mode="clip")
    return result


def loss_gradient(
    model: PairHMM, batches: Batches, labels: NDArray[np.int8], todo: NDArray[np.int64]
) -> Floats:
    """The gradient, in the model's logits, of the cross-entropy summed over the batches `todo`."""
    slope, intercept = model["logistic"]
    match, sound, sums, todo = np.zeros(SOUNDS * SOUNDS), np.zeros(SOUNDS), np.zeros(4), todo.copy()
    for precision in _PRECISIONS:
        if len(todo):
            tables, scratch = _tables(model, *precision), _scratch(precision[0])
            matches, couples = np.zeros_like(tables.match), np.zeros_like(tables.couple)
            left = _count(batches, todo, tables, scratch, labels, slope, intercept, matches, couples, sums)
            todo, square = todo[:left], couples.reshape(_BLANK + 1, _BLANK + 1)
            match += matches
            sound += (square.sum(axis=0) + square.sum(axis=1))[:SOUNDS]
    stays, last_gaps, residuals, by_score = sums
    counts = Counts(match.reshape(SOUNDS, SOUNDS), match.sum() - stays, last_gaps, sound, residuals)
    gradient = slope * model.gradient(counts)
    gradient[-2:] = by_score, residuals
    return gradient


def _tables(model: PairHMM, dtype: Any, origin: float, limit: float) -> _Tables:
    weights = model.weights
    with np.errstate(over="ignore"):
        match = np.exp(weights.match.ravel().astype(dtype))
    gap, last_gap, start = map(math.exp, (weights.gap, weights.last_gap, origin))
    sound = np.append(weights.sound, 0).astype(dtype)
    couple = np.add.outer(sound, sound).ravel()
    return _Tables(match, couple, gap, last_gap, start, weights.constant - origin, limit)


def _scratch(dtype: Any) -> _Scratch:
    codes = (aligned_empty(size * LANES, np.uint16) for size in (2 * _SIDE, _SIDE, _SIDE**2))
    reals = (aligned_empty(size * LANES, dtype) for size in (_SIDE**2, _SIDE**2, _SIDE**2, _SIDE, 3))
    return _Scratch(*codes, *reals)


# The kernels below allocate nothing. Without reference counts, passing them so many arrays is cheap.
@kernel(_nrt=False, forceinline=True)
def _sweep(
    height: int, width: int, first: int, step: int, gap: float, emitted: Reals, paths: Reals, above: Reals
) -> None:
    """Fill `paths` inwards from the row and the column of its `first` cell, in either direction.

    It carries only one vector from cell to cell, since more would not fit the registers.
    """
    zero, weight, diagonal = splat(0, paths, LANES), splat(gap, paths, LANES), (width + 1) * step
    for column in range(width - 1):
        store(above, column * LANES, zero)
    for row in range(height - 1):
        cell, across = first + row * width * step, zero
        for column in range(width - 1):
            match = load(paths, cell, LANES) * load(emitted, cell, LANES)
            down = load(above, column * LANES, LANES)
            store(paths, cell + diagonal, match + (down + across) * weight)
            store(above, column * LANES, down + match)
            cell, across = cell + step, across + match


@kernel(_nrt=False, forceinline=True)
def _forward(batches: Batches, batch: int, tables: _Tables, scratch: _Scratch) -> bool:
    """Fill the lattice, and say whether every total is in the safe range."""
    sounds, couples, pairs, emitted, before, _, above, ends = scratch
    height, width = batches.lengths[batch, 0], batches.lengths[batch, 1]
    for side in range(2):
        at, length = side * batches.keys.shape[1] + batch * LANES, batches.lengths[batch, side]
        to = side * height * LANES
        if length <= INLINE:
            # Narrowing the keys is the slow part, so it is done for two sounds at once.
            for place in range(0, length, 2):
                keys = convert(load(batches.keys, at, LANES), np.uint64)
                found = convert(keys >> SOUND_BITS * place, np.uint16)
                store(sounds, to + place * LANES, found & _SOUND_MASK)
                store(sounds, to + (place + 1) * LANES, found >> SOUND_BITS & _SOUND_MASK)
        else:
            for place in range(length):
                found = convert(gather(batches.sounds[place:], batches.keys, at, LANES), np.uint16)
                store(sounds, to + place * LANES, found)
    store(sounds, (height + width) * LANES, splat(_BLANK, sounds, LANES))
    for at in range(0, (height + width + 1) // 2 * LANES, LANES):
        store(couples, at, load(sounds, 2 * at, LANES) * (_BLANK + 1) + load(sounds, 2 * at + LANES, LANES))
    for row in range(height):
        start = load(sounds, row * LANES, LANES) * SOUNDS
        for column in range(width):
            store(
                pairs, (row * width + column) * LANES, start + load(sounds, (height + column) * LANES, LANES)
            )
    edge, last = splat(tables.origin * tables.gap, ends, LANES), (height * width - 1) * LANES
    for column in range(width):
        store(before, column * LANES, edge)
    for row in range(height):
        store(before, row * width * LANES, edge)
    store(before, 0, splat(tables.origin, ends, LANES))
    for cell in range(height * width):
        store(emitted, cell * LANES, gather(tables.match, pairs, cell * LANES, LANES))
    _sweep(height, width, 0, LANES, tables.gap, emitted, before, above)
    gaps = splat(0, ends, LANES)
    for column in range(1, width):
        gaps += load(before, last - column * LANES, LANES) * load(emitted, last - column * LANES, LANES)
    for row in range(1, height):
        cell = last - row * width * LANES
        gaps += load(before, cell, LANES) * load(emitted, cell, LANES)
    gaps *= tables.last_gap
    score = splat(tables.constant, ends, LANES)
    for at in range(0, (height + width + 1) // 2 * LANES, LANES):
        score += gather(tables.couple, couples, at, LANES)
    match = load(before, last, LANES) * load(emitted, last, LANES)
    paths = match + gaps
    # The compiler would take logarithms lane by lane. This series is exact to single precision.
    mantissa, exponent = split_exponent(paths)
    t = (mantissa - math.sqrt(2)) / (mantissa + math.sqrt(2))
    series = t * (2 + t * t * (2 / 3 + t * t * (2 / 5 + t * t * (2 / 7))))
    store(ends, 0, score + (exponent + 0.5) * math.log(2) + series)
    store(ends, LANES, paths)
    store(ends, 2 * LANES, gaps)
    return total(convert((paths < tables.limit) & (paths > 1 / tables.limit), np.uint8)) == LANES


@kernel(_nrt=False, forceinline=True)
def _backward(height: int, width: int, tables: _Tables, scratch: _Scratch, counts: Reals) -> float:
    """Add the expected matches to `counts`, and return how many of them follow a match or the start.

    Each lane counts in proportion to the second vector of `ends`: its weight over its total.
    """
    _, _, pairs, emitted, before, after, above, ends = scratch
    weight, last = load(ends, LANES, LANES), (height * width - 1) * LANES
    edge = weight * tables.last_gap
    for column in range(width):
        store(after, last - column * LANES, edge)
    for row in range(height):
        store(after, last - row * width * LANES, edge)
    store(after, last, weight)
    _sweep(height, width, last, -LANES, tables.gap, emitted, after, above)
    stays = load(emitted, 0, LANES) * load(after, 0, LANES) * tables.origin
    for row in range(height):
        for column in range(width):
            cell = (row * width + column) * LANES
            match = load(before, cell, LANES) * load(emitted, cell, LANES)
            if row < height - 1 and column < width - 1:
                onward = cell + (width + 1) * LANES
                stays += match * (load(emitted, onward, LANES) * load(after, onward, LANES))
            scatter_add(counts, pairs, cell, match * load(after, cell, LANES))
    return total(stays)


@kernel(_nrt=False, forceinline=True)
def _take(batches: Batches, todo: NDArray[np.int64], turn: int) -> int:
    """This turn's batch. The keys of the next are fetched meanwhile."""
    fetch_batch(batches.keys, todo[min(turn + 1, len(todo) - 1)])
    return todo[turn]


@kernel(_nrt=False)
def _score(
    batches: Batches, todo: NDArray[np.int64], tables: _Tables, scratch: _Scratch, scores: NDArray[np.float32]
) -> int:
    """Move the batches that were out of range to the front of `todo`, and return their number."""
    left = 0
    for turn in range(len(todo)):
        batch = _take(batches, todo, turn)
        if not _forward(batches, batch, tables, scratch):
            todo[left] = batch
            left += 1
        out = scores[batch * LANES :]
        for lane in range(LANES):
            out[lane] = scratch.ends[lane]
    return left


@kernel(_nrt=False)
def _count(
    batches: Batches,
    todo: NDArray[np.int64],
    tables: _Tables,
    scratch: _Scratch,
    labels: NDArray[np.int8],
    slope: float,
    intercept: float,
    matches: Reals,
    couples: Reals,
    sums: Floats,
) -> int:
    """As `_score`, but add up expected counts, each pair's times its prediction less its label."""
    ends, left = scratch.ends, 0
    for turn in range(len(todo)):
        batch = _take(batches, todo, turn)
        if not _forward(batches, batch, tables, scratch):
            todo[left] = batch
            left += 1
            continue
        height, width = batches.lengths[batch, 0], batches.lengths[batch, 1]
        score, label = load(ends, 0, LANES), load(labels, batch * LANES, LANES)
        # exp(x) as the 64th power of a series in x / 64, which again keeps to whole vectors.
        x = minimum(maximum(score * slope + intercept, -20), 20) * (-1 / 64)
        against = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
        for _ in range(6):
            against *= against
        predicted = 1 / (1 + against)
        residual = select(label >= 0, select(label == 1, predicted - 1, predicted), 0)
        weight = residual / load(ends, LANES, LANES)
        store(ends, LANES, weight)
        for at in range(0, (height + width + 1) // 2 * LANES, LANES):
            scatter_add(couples, scratch.couples, at, residual)
        sums[0] += _backward(height, width, tables, scratch, matches)
        sums[1] += total(weight * load(ends, 2 * LANES, LANES))
        sums[2] += total(residual)
        sums[3] += total(residual * score)
    return left
