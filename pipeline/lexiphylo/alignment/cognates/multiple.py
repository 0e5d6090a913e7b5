"""Many small multiple alignments at once, of the words' own segments.

An alignment's score is the sum, over every two segments that share a column, of what their match gains over
two gaps. Words join the alignment one by one, and then each is taken out and put back until none moves. This
is done in several orders, which depend on the set's own words alone, and the best result is kept.
"""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexiphylo.alignment.cognates.matching import best_matching
from lexiphylo.alignment.cognates.segments import KINDS, TONE, Indices, Segmented
from lexiphylo.alignment.cognates.weights import read_tables
from lexiphylo.kernels.compiling import FAST_MATH, kernel

PACKAGED = Path(__file__).with_name("gains.tsv")
#: A consonant or vowel, after and before a consonant, a vowel or neither; and then tones and boundaries.
SETTINGS = 2 * 3 * 3 + 2

_MOST_ROUNDS = 4


class Gains(NamedTuple):
    """The terms of a match's gain."""

    classes: NDArray[np.float64]  # by two classes; diphthongs take the mean of their starts and their ends
    settings: NDArray[np.float64]  # by two settings
    equal: NDArray[np.float64]  # for the same segment, and for the same letter under any marks


@functools.cache
def packaged_gains() -> Gains:
    return Gains(**read_tables(PACKAGED))


def aspects(words: Segmented) -> Indices:
    """For each segment of each word: its first and last class, its setting, its code, and its letter."""
    kinds = KINDS[words.classes[words.codes]]
    before, after = (np.roll(np.minimum(kinds, TONE), shift) for shift in (1, -1))
    before[words.offsets[:-1]] = after[words.offsets[1:] - 1] = TONE
    settings = np.where(kinds < TONE, 9 * kinds + 3 * before + after, SETTINGS - 4 + kinds)
    codes = words.codes
    return np.stack([words.classes[codes], words.last_classes[codes], settings, codes, words.bases[codes]], 1)


def align_sets(words: Segmented, sets: Indices, fixed: Indices, gains: Gains | None = None) -> Indices:
    """The column of every segment, in its set's alignment.

    `sets` has each word's set, in rising order. Where `fixed` has columns for a word's segments, and not -1,
    they keep those among themselves, and the other words are fitted around them.
    """
    described, owners, lengths = aspects(words), words.owners, np.diff(words.offsets)
    # A set's segments are scored once for each symbol, which is a segment in a setting.
    keys = (sets[owners] * len(words.inventory) + words.codes) * SETTINGS + described[:, 2]
    _, examples, symbols = np.unique(keys, return_index=True, return_inverse=True)
    starts = np.flatnonzero(np.diff(sets, prepend=-1, append=-1))
    typical = (np.bincount(sets, lengths) / np.maximum(np.bincount(sets), 1))[sets]
    common = np.bincount(owners, np.bincount(symbols)[symbols]) / lengths
    ranks = (-lengths, np.abs(lengths - typical), -common, lengths)
    orders = np.stack([np.lexsort((-common, rank, sets)) for rank in ranks])
    columns = fixed.copy()
    _align(gains or packaged_gains(), described[examples], symbols, words.offsets, starts, orders, columns)
    return columns


@kernel(fastmath=FAST_MATH)
def _align(
    gains: Gains,
    described: Indices,
    symbols: Indices,
    offsets: Indices,
    starts: Indices,
    orders: Indices,
    columns: Indices,
) -> None:
    for group in range(len(starts) - 1):
        begin, end = offsets[starts[group]], offsets[starts[group + 1]]
        lowest, highest, most = symbols[begin], 0, end - begin
        for at in range(begin, end):
            lowest, highest, most = (
                min(lowest, symbols[at]),
                max(highest, symbols[at]),
                max(most, columns[at]),
            )
        table = np.empty((highest - lowest + 1, highest - lowest + 1), dtype=np.float32)
        for x in range(len(table)):
            for y in range(len(table)):
                one, other = described[lowest + x], described[lowest + y]
                table[x, y] = (
                    (gains.classes[one[0], other[0]] + gains.classes[one[1], other[1]]) / 2
                    + gains.settings[one[2], other[2]]
                    + gains.equal[0] * (one[3] == other[3])
                    + gains.equal[1] * (one[4] == other[4])
                )
        own, trial = np.empty(end - begin, dtype=np.int64), np.empty(end - begin, dtype=np.int64)
        fixed, moved, best = columns[begin:end].copy(), np.empty(most + 2, dtype=np.int64), -np.inf
        for order in orders[: 1 if starts[group + 1] - starts[group] < 3 else len(orders)]:
            for at in range(end - begin):
                own[at], trial[at] = symbols[begin + at] - lowest, fixed[at]
            total = 0.0
            for round_ in range(_MOST_ROUNDS + 1):
                previous, total = total, 0.0
                for word in order[starts[group] : starts[group + 1]]:
                    first, last = offsets[word] - begin, offsets[word + 1] - begin
                    if fixed[first] < 0:
                        total += _place(table, own, trial, first, last, moved)
                if round_ > 1 and abs(total - previous) <= 1e-5 * total:
                    break
            if total > best:
                best = total
                # Placing no word closes the columns that a given alignment leaves empty.
                _place(table, own, trial, end - begin, end - begin, moved)
                for at in range(end - begin):
                    columns[begin + at] = trial[at]


@kernel(fastmath=FAST_MATH)
def _place(
    table: NDArray[np.float32], symbols: Indices, columns: Indices, first: int, last: int, moved: Indices
) -> float:
    """Align the segments from `first` to before `last` with all others that have a column; give the gain."""
    height, width = last - first, 0
    for at in range(first, last):
        columns[at] = -1
    for column in columns:
        width = max(width, column + 1)
    counts, filled = np.zeros((width, len(table)), dtype=np.float32), np.zeros(width, dtype=np.int64)
    for at in range(len(columns)):
        if columns[at] >= 0:
            counts[columns[at], symbols[at]] += 1
            filled[columns[at]] = 1
    grid, partners = np.zeros((height + 1, width + 1), dtype=np.float32), np.empty(height, dtype=np.int64)
    for i in range(height):
        for j in range(width):
            summed, row = np.float32(0), symbols[first + i]
            for symbol in range(len(table)):
                summed += counts[j, symbol] * table[row, symbol]
            grid[i + 1, j + 1] = summed
    gain = best_matching(grid, height, width, partners)
    # Segments without a partner get new columns, just before the next that has one.
    i = place = 0
    for j in range(width + 1):
        ahead = i
        while ahead < height and partners[ahead] < 0:
            ahead += 1
        if j == (partners[ahead] if ahead < height else width):
            for _ in range(i, ahead):
                partners[i], i, place = place, i + 1, place + 1
            if i < height:
                partners[i], i = place, i + 1
        if j < width:
            moved[j], place = place, place + filled[j]
    for at in range(len(columns)):
        if first <= at < last:
            columns[at] = partners[at - first]
        elif columns[at] >= 0:
            columns[at] = moved[columns[at]]
    return gain
