"""Logdet between thousands of languages, counting 64 sites to a machine word."""

import numpy as np
from numpy.typing import NDArray

from lexiphylo.kernels.compiling import kernel
from lexiphylo.kernels.simd import convert, count_bits, load, splat, store
from lexiphylo.matrix import MISSING

_LANES, _TILE = 4, 64


def packed_logdet(cells: NDArray[np.uint8]) -> NDArray[np.float64]:
    """All pairs' logdet over the sites set in both, NaN where it is undefined."""
    distances = np.empty((len(cells), len(cells)))
    present, known = _pack(cells == 1), _pack(cells != MISSING)
    _fill(present, known, np.empty(present.shape[0] * _LANES), distances)
    return distances


def _pack(bits: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """[block of languages, word, language in the block], so that one load serves a block."""
    padded = np.pad(bits, ((0, -len(bits) % _LANES), (0, -bits.shape[1] % 64)))
    words = np.packbits(padded, axis=1).view(np.uint64)
    return np.ascontiguousarray(words.reshape(-1, _LANES, words.shape[1]).transpose(0, 2, 1))


@kernel
def _fill(
    present: NDArray[np.uint64],
    known: NDArray[np.uint64],
    ratios: NDArray[np.float64],
    distances: NDArray[np.float64],
) -> None:
    words, count = present.shape[1], len(distances)
    for i in range(count):
        for block in range(i // _LANES + 1):
            both = mine = theirs = shared = splat(0, present, _LANES)
            for word in range(words):
                has, knows = present[i // _LANES, word, i % _LANES], known[i // _LANES, word, i % _LANES]
                at = (block * words + word) * _LANES
                others_have, others_know = load(present, at, _LANES), load(known, at, _LANES)
                both += count_bits(others_have & has)
                mine += count_bits(others_know & has)
                theirs += count_bits(others_have & knows)
                shared += count_bits(others_know & knows)
            total = convert(convert(shared, np.int32), np.float64)
            first = convert(convert(mine, np.int32), np.float64)
            second = convert(convert(theirs, np.int32), np.float64)
            determinant = total * convert(convert(both, np.int32), np.float64) - first * second
            margins = first * (total - first) * (second * (total - second))
            store(ratios, block * _LANES, margins / (determinant * determinant))
        row = distances[i]
        for j in range(i + 1):
            row[j] = 0.5 * np.log(ratios[j]) if ratios[j] < np.inf else np.nan
    for start in range(0, count, _TILE):
        for j in range(min(start + _TILE, count)):
            for i in range(max(start, j), min(start + _TILE, count)):
                distances[j, i] = distances[i, j]
