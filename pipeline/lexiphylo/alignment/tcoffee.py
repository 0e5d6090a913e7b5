"""T-Coffee (Notredame et al. 2000) in a factorised form that is exact and only quadratic in the words.

With A the pairwise alignments as 0/1 matrices and w their weights, the extended library is
E(x, y) = sum over tokens z of (w(x, z) + w(z, y)) A(x, z) A(z, y). Give a column two vectors over all
residues: V counts its own residues that are matched with each, and U sums their weights. Two columns'
summed E is then U1 . V2 + V1 . U2, and a merged column's vectors are the sums.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lexiphylo.alignment.encoding import GAP, encode_words
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.hmm.viterbi import RESIDUE_STEP, Library, align_with_library, build_library
from lexiphylo.kernels.compiling import kernel
from lexiphylo.kernels.simd import load, splat, store, total

Indices = NDArray[np.int64]

#: Residues per pass over two profiles, so that the smaller stays in the processor's cache.
_CHUNK = 512


def tcoffee(model: PairHMM, words: Sequence[str], depths: Indices) -> NDArray[np.uint8]:
    """Align the words; return a row of sound codes and `GAP` for each.

    The words are the guide tree's leaves from left to right, and `depths[i]` (0 or more) is the depth of
    the node where words `i` and `i + 1` meet. Memory is least if each node's larger child comes first.
    """
    if not words:
        return np.empty((0, 0), dtype=np.uint8)
    library, numbers = build_library(model.weights, words)
    encoded = encode_words(words)
    columns = _align(library, numbers, np.append(depths, -1), len(encoded.sounds))
    rows = np.full((len(words), columns.max() + 1), GAP, dtype=np.uint8)
    rows[np.repeat(np.arange(len(words)), encoded.lengths), columns] = encoded.sounds
    return rows


@kernel
def _align(library: Library, words: Indices, depths: Indices, residues: int) -> Indices:
    """Each residue's column. Profiles wait on a stack, and a column is named by its first residue."""
    vectors, free = np.empty((64, 2 * len(library.residues)), dtype=np.float32), 0
    # `rows` lists the vectors of the stacked columns, and after them the ones that are free again.
    rows, names = np.empty(residues, dtype=np.int64), np.empty(residues, dtype=np.int64)
    merged_into = np.empty(residues, dtype=np.int64)
    starts, waiting = np.empty(len(words), dtype=np.int64), np.empty(len(words), dtype=np.int64)
    profiles, top, residue = 0, 0, 0
    for index in range(len(words)):
        starts[profiles] = top
        for _ in range(library.lengths[words[index]]):
            if top == free:
                rows[top] = free
                free += 1
            names[top] = merged_into[residue] = residue
            top, residue = top + 1, residue + 1
        if free > len(vectors):
            old, vectors = vectors, np.empty((2 * len(vectors), vectors.shape[1]), dtype=np.float32)
            for at in range(0, old.size, RESIDUE_STEP):
                store(vectors, at, load(old, at, RESIDUE_STEP))
        align_with_library(library, words[index], vectors, rows[starts[profiles] :])
        while profiles and waiting[profiles - 1] >= depths[index]:
            first, split = starts[profiles - 1], starts[profiles] - starts[profiles - 1]
            top = first + _merge(vectors, rows[first:top], names[first:top], split, merged_into)
            profiles -= 1
        waiting[profiles] = depths[index]
        profiles += 1
    columns = np.empty(residues, dtype=np.int64)
    for column in range(top):
        columns[names[column]] = column
    for residue in range(residues):
        columns[residue] = columns[merged_into[residue]]
    return columns


@kernel
def _merge(
    vectors: NDArray[np.float32], rows: Indices, names: Indices, split: int, merged_into: Indices
) -> int:
    """Align the columns before `split` with those after it, in place, and return how many remain."""
    height, width, half = split, len(rows) - split, vectors.shape[1] // 2
    scores = np.zeros((height + 1, width + 1), dtype=np.float64)
    for chunk in range(0, half, _CHUNK):
        for i in range(height):
            for j in range(width):
                one, other, summed = (
                    rows[i] * 2 * half,
                    rows[split + j] * 2 * half,
                    splat(0, vectors, RESIDUE_STEP),
                )
                for at in range(chunk, min(chunk + _CHUNK, half), RESIDUE_STEP):
                    summed += load(vectors, one + at, RESIDUE_STEP) * load(
                        vectors, other + half + at, RESIDUE_STEP
                    )
                    summed += load(vectors, one + half + at, RESIDUE_STEP) * load(
                        vectors, other + at, RESIDUE_STEP
                    )
                scores[i + 1, j + 1] += total(summed)
    best = np.zeros((height + 1, width + 1), dtype=np.float64)
    for i in range(1, height + 1):
        for j in range(1, width + 1):
            best[i, j] = max(best[i - 1, j - 1] + scores[i, j], max(best[i - 1, j], best[i, j - 1]))

    # The traceback fills `order` from its end with the columns that remain, and from its start with the rest.
    order, kept, dropped, i, j = np.empty((len(rows), 2), dtype=np.int64), len(rows), 0, height, width
    while i or j:
        if i and j and best[i, j] == best[i - 1, j - 1] + scores[i, j]:
            i, j = i - 1, j - 1
            column, one, other = i, rows[i] * 2 * half, rows[split + j] * 2 * half
            for at in range(0, 2 * half, RESIDUE_STEP):
                store(
                    vectors,
                    one + at,
                    load(vectors, one + at, RESIDUE_STEP) + load(vectors, other + at, RESIDUE_STEP),
                )
            merged_into[names[split + j]], order[dropped, 0] = names[i], rows[split + j]
            dropped += 1
        elif j and (i == 0 or best[i, j] == best[i, j - 1]):
            j -= 1
            column = split + j
        else:
            i -= 1
            column = i
        kept -= 1
        order[kept, 0], order[kept, 1] = rows[column], names[column]
    for index in range(len(rows)):
        source = (index + dropped) % len(rows)
        rows[index], names[index] = order[source, 0], order[source, 1]
    return len(rows) - dropped
