"""Viterbi alignments of one word with a whole library of words, vectorised across the library.

Scores are integers, so that ties are exact. They are broken alike whichever word is given first: the
alignment of x with y mirrors that of y with x.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexiphylo.alignment.encoding import GAP, SOUNDS, encode_words
from lexiphylo.alignment.hmm.model import Weights
from lexiphylo.kernels.compiling import kernel
from lexiphylo.kernels.simd import convert, load, maximum, select, splat, store
from lexiphylo.sounds.alphabet import MAX_WORD_LENGTH

LANES = 8
#: A library's number of residues is a multiple of this, so that loops over them need no remainder.
RESIDUE_STEP = 32
#: An alignment's weight is out of this. 1 to 8 divide it, so that most weights are whole and sum exactly.
FULL_WEIGHT = 840

_PER_NAT = 4096
_IMPOSSIBLE = -(2**30)


class Library(NamedTuple):
    """Distinct words, `LANES` to a block. A block's residues lie by place and then by word.

    Blocks are as long as their longest word, so words come in order of length.
    """

    block_starts: NDArray[np.int64]
    lengths: NDArray[np.int32]  # by word; 0 in spare lanes
    numbers: NDArray[np.int32]  # by word: 0, 1, 2...
    tokens: NDArray[np.float32]  # by word: how often it occurs
    residues: NDArray[np.int32]  # the sounds, with `GAP` as padding
    scores: NDArray[np.int32]  # by sound and residue
    gap: int
    last_gap: int
    lattice: NDArray[np.int32]  # working space


def build_library(weights: Weights, tokens: Sequence[str]) -> tuple[Library, NDArray[np.int64]]:
    """The library of these words, and each one's number in it. Their order does not matter."""
    counts = Counter(tokens)
    number = {word: index for index, word in enumerate(sorted(sorted(counts), key=len))}
    words, spare = encode_words(list(number)), np.zeros(-len(number) % LANES, dtype=np.int64)
    lengths = np.concatenate([words.lengths, spare]).astype(np.int32)
    block_starts = np.append(0, np.cumsum(lengths.reshape(-1, LANES).max(axis=1) * LANES))
    numbers = np.arange(len(lengths), dtype=np.int32)
    owners = np.repeat(numbers, lengths)
    places = np.arange(len(owners)) - words.offsets[owners]
    residues = np.full(block_starts[-1] + -block_starts[-1] % RESIDUE_STEP, GAP, dtype=np.int32)
    residues[block_starts[owners // LANES] + places * LANES + owners % LANES] = words.sounds
    scores = np.rint(weights.match * _PER_NAT).astype(np.int32).take(residues % SOUNDS, axis=1)
    library = Library(
        block_starts,
        lengths,
        numbers,
        np.concatenate([[counts[word] for word in number], spare]).astype(np.float32),
        residues,
        scores,
        round(weights.gap * _PER_NAT),
        round(weights.last_gap * _PER_NAT),
        np.empty(3 * (MAX_WORD_LENGTH + 1) ** 2 * LANES, dtype=np.int32),
    )
    return library, np.array([number[word] for word in tokens], dtype=np.int64)


def best_matches(weights: Weights, first: str, second: str) -> list[tuple[int, int]]:
    """The places that the likeliest alignment of two words matches."""
    library, (one, other) = build_library(weights, [first, second])
    vectors = np.empty((len(first), 2 * len(library.residues)), dtype=np.float32)
    align_with_library(library, one, vectors, np.arange(len(first)))
    return [(i, j) for i, j in np.argwhere(vectors[:, other : len(second) * LANES : LANES]).tolist()]


@kernel
def align_with_library(
    library: Library, word: int, vectors: NDArray[np.float32], rows: NDArray[np.int64]
) -> None:
    """Align one of the library's words with all of them, and give its place `i` the vector `rows[i]`.

    A vector's first half is 1 at the residues that the place is matched with, and 0 elsewhere. Its second
    half has, in place of each 1, that word's tokens times the share of identical sounds among the matches.
    """
    starts, lengths, numbers, tokens, residues, scores, gap, last_gap, lattice = library
    height, own, size = lengths[word], starts[word // LANES] + word % LANES, len(residues)
    zero, never = splat(0, lattice, LANES), splat(_IMPOSSIBLE, lattice, LANES)
    # The lattice begins with three running values for each column; after that, each cell has three states.
    cells = 3 * MAX_WORD_LENGTH * LANES
    for block in range(len(starts) - 1):
        start, width = starts[block], (starts[block + 1] - starts[block]) // LANES
        for column in range(width):
            store(lattice, 3 * column * LANES, zero + gap)
            store(lattice, (3 * column + 1) * LANES, never)
        diagonal = zero
        for row in range(height):
            across, profile = never, residues[own + row * LANES] * size + start
            for column in range(width):
                above, cell = 3 * column * LANES, cells + 3 * (row * width + column) * LANES
                match = diagonal + load(scores, profile + column * LANES, LANES)
                diagonal, down = load(lattice, above, LANES), load(lattice, above + LANES, LANES)
                store(lattice, above, maximum(match, maximum(down, across) + gap))
                store(lattice, above + LANES, maximum(match, down))
                store(lattice, cell, match)
                store(lattice, cell + LANES, down)
                store(lattice, cell + 2 * LANES, across)
                across = maximum(match, across)
            diagonal = zero + gap

        # Lanes follow different paths, so the traceback visits every cell, with masks of who is there.
        ends, later = load(lengths, block * LANES, LANES), load(numbers, block * LANES, LANES) > word
        tie_break, matches, identical = convert(later, np.int32), zero, zero
        for column in range(width):
            store(lattice, 3 * column * LANES, convert(ends == column + 1, np.int32))
            store(lattice, (3 * column + 1) * LANES, zero)
        for row in range(height - 1, -1, -1):
            closing, sound = last_gap if row == height - 1 else gap, residues[own + row * LANES]
            from_right, right_match, out = zero > zero, zero, rows[row] * 2 * size + start
            for column in range(width - 1, -1, -1):
                below, cell = 3 * column * LANES, cells + 3 * (row * width + column) * LANES
                match, down = load(lattice, cell, LANES), load(lattice, cell + LANES, LANES)
                across = load(lattice, cell + 2 * LANES, LANES)
                arrived, from_below = load(lattice, below, LANES) > 0, load(lattice, below + LANES, LANES) > 0
                in_gap = arrived & (maximum(down, across) + closing > match)
                downward = down + tie_break > across
                still_down, still_across = from_below & (down > match), from_right & (across > match)
                matched = (arrived ^ in_gap) | (from_below ^ still_down) | (from_right ^ still_across)
                from_right = (in_gap & ~downward) | still_across
                store(lattice, below, right_match)
                store(lattice, below + LANES, convert((in_gap & downward) | still_down, np.int32))
                store(vectors, out + column * LANES, select(matched, splat(1, vectors, LANES), 0))
                right_match = convert(matched, np.int32)
                matches += right_match
                identical += select(load(residues, start + column * LANES, LANES) == sound, right_match, 0)

        share = convert(identical * FULL_WEIGHT, np.float32) / convert(maximum(matches, 1), np.float32)
        weight = share * load(tokens, block * LANES, LANES)
        for row in range(height):
            for at in range(rows[row] * 2 * size + start, rows[row] * 2 * size + starts[block + 1], LANES):
                store(vectors, at + size, load(vectors, at, LANES) * weight)
    for row in range(height):
        for residue in range(starts[-1], size):
            vectors[rows[row], residue] = vectors[rows[row], size + residue] = 0
