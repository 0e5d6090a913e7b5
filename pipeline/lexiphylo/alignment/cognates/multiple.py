"""Many small multiple alignments at once, of the words' own segments.

A set's words join its alignment from the longest to the shortest, and then each is taken out and put back.
Each goes where the other words most probably match it, and those most like it have the most say. No tree of
languages is used.
"""

import itertools

import numpy as np
from numpy.typing import NDArray

from lexiphylo.alignment.cognates.matching import ZERO, best_matching
from lexiphylo.alignment.cognates.posteriors import Described, match_probabilities, packaged_factors
from lexiphylo.alignment.cognates.segments import Indices, Segmented
from lexiphylo.kernels.compiling import inner_kernel, kernel

#: A word is compared with those this far before and after it: all of a small set, and some of a large one.
_REACH = np.append(np.arange(1, 48), np.geomspace(48, 2**14, 48).astype(np.int64))
#: Sets are aligned about this many words at a time.
_BATCH = 2**11
_ROUNDS = 3
#: A word votes for a match by the fourth root of its probability less this, times a power of its likeness.
_NEUTRAL, _LIKENESS_POWER = 0.58, 8


def align_sets(words: Segmented, sets: Indices, fixed: Indices) -> Indices:
    """The column of every segment, in its set's alignment.

    `sets` has each word's set, in rising order. Where `fixed` has columns for a word's segments, and not -1,
    they keep those among themselves, and the other words are fitted around them.
    """
    factors, owners, lengths = packaged_factors(), words.owners, np.diff(words.offsets)
    _, symbols, uses = np.unique(
        sets[owners] * len(words.inventory) + words.codes, return_inverse=True, return_counts=True
    )
    order = np.lexsort((-np.bincount(owners, uses[symbols]), -lengths, fixed[words.offsets[:-1]] < 0, sets))
    firsts, described, columns = np.searchsorted(sets, sets), Described.of(words, factors), fixed.copy()
    bounds = np.unique(np.append(firsts[::_BATCH], len(sets)))
    for start, stop in itertools.pairwise(bounds.tolist()):
        later, step = np.nonzero(np.arange(start, stop)[:, None] - _REACH >= firsts[start:stop, None])
        pairs = order[np.stack([start + later, start + later - _REACH[step]], axis=1)]
        votes = match_probabilities(factors, described, pairs)
        cells = np.append(0, np.cumsum(lengths[pairs].prod(axis=1)))
        # Each word's pairs, as twice the pair's number plus the word's side in it.
        links = np.argsort(pairs.ravel(), kind="stable")
        link_starts = np.searchsorted(pairs.ravel()[links], np.arange(start, stop + 1))
        set_starts = np.append(np.unique(firsts[start:stop]), stop)
        widest = np.diff(words.offsets[set_starts]).max() + fixed.max() + 2
        grid = np.empty((lengths[start:stop].max() + 1, widest), dtype=np.float32)
        places = np.empty((2, widest), dtype=np.int64)
        _align(described, pairs, cells, votes, links, link_starts, set_starts, order, columns, grid, places)
    return columns


@kernel(_nrt=False)
def _align(
    words: Described,
    pairs: Indices,
    cells: Indices,
    votes: NDArray[np.floating],
    links: Indices,
    link_starts: Indices,
    set_starts: Indices,
    order: Indices,
    columns: Indices,
    grid: NDArray[np.float32],
    places: Indices,
) -> None:
    """`votes` come as probabilities. `grid` and `places` are working space."""
    offsets, names, partners, moved = words.offsets, words.names, places[0], places[1]
    for pair in range(len(pairs)):
        one, other, cell, alike = pairs[pair, 0], pairs[pair, 1], cells[pair], 0.0
        for x in range(offsets[one], offsets[one + 1]):
            for y in range(offsets[other], offsets[other + 1]):
                alike, cell = alike + votes[cell] * (1 + (names[x, 0] == names[y, 0])), cell + 1
        length = offsets[one + 1] - offsets[one] + offsets[other + 1] - offsets[other]
        say = (alike / length + 0.05) ** _LIKENESS_POWER
        for cell in range(cells[pair], cells[pair + 1]):
            votes[cell] = (np.sqrt(np.sqrt(votes[cell])) - _NEUTRAL) * say

    for group in range(len(set_starts) - 1):
        begin, end = offsets[set_starts[group]], offsets[set_starts[group + 1]]
        free, own = set_starts[group], columns[begin:end]
        while free < set_starts[group + 1] and columns[offsets[order[free]]] >= 0:
            free += 1
        width = _insert(own, ZERO, ZERO, partners, moved)
        for _ in range(_ROUNDS):
            for turn in range(free, set_starts[group + 1]):
                word = order[turn]
                height, nth = offsets[word + 1] - offsets[word], word - set_starts[0]
                for i in range(height + 1):
                    for j in range(width + 1):
                        grid[i, j] = 0
                for link in range(link_starts[nth], link_starts[nth + 1]):
                    pair, side = links[link] >> 1, links[link] & 1
                    first, last = offsets[pairs[pair, 1 - side]], offsets[pairs[pair, 1 - side] + 1]
                    down, across = (1, height) if side else (last - first, 1)
                    for j in range(last - first if columns[first] >= 0 else 0):
                        for i in range(height):
                            grid[i + 1, columns[first + j] + 1] += votes[cells[pair] + i * down + j * across]
                best_matching(grid, height, width, partners)
                width = _insert(own, offsets[word] - begin, height, partners, moved)


@inner_kernel
def _insert(columns: Indices, first: int, height: int, partners: Indices, moved: Indices) -> int:
    """Put the segments from `first` in their partners' columns, close empty ones, and return the width.

    A segment without a partner gets a new column, just before the next that has one.
    """
    width = 0
    for at in range(height):
        columns[first + at] = -1
    for column in columns:
        width = max(width, column + 1)
    for j in range(width + 1):
        moved[j] = 0
    for column in columns:
        if column >= 0:
            moved[column] = 1
    i = ahead = place = 0
    for j in range(width + 1):
        while ahead < height and (ahead < i or partners[ahead] < 0):
            ahead += 1
        if j == (partners[ahead] if ahead < height else width):
            for _ in range(i, ahead):
                partners[i], i, place = place, i + 1, place + 1
            if i < height:
                partners[i], i = place, i + 1
        moved[j], place = place, place + moved[j]
    for at in range(len(columns)):
        if first <= at < first + height:
            columns[at] = partners[at - first]
        elif columns[at] >= 0:
            columns[at] = moved[columns[at]]
    return moved[width]
