"""A matrix as the engine reads it: each distinct column once."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lexiphylo.inference.native.likelihood import BATCH
from lexiphylo.inference.native.unrooted import Floats, Integers
from lexiphylo.matrix import MISSING, CharacterMatrix


@dataclass(frozen=True)
class Patterns:
    """`size` distinct columns and how often each occurs, padded to a multiple of BATCH.

    Those of an ascertained matrix end with `blanks`, which cannot occur: one for each way that cells are
    missing, with 0 in all the others.
    """

    cells: NDArray[np.uint8]
    counts: Floats
    size: int
    #: The pattern of each of the matrix's columns, or -1 for a column that is no data.
    of_column: Integers
    #: For each pattern before the blanks, its own blank, counted from the first. Empty if there are none.
    blank_of: Integers

    @staticmethod
    def of(matrix: CharacterMatrix) -> "Patterns":
        cells = matrix.cells
        first = _first_alike(np.vstack([_pack_rows(cells == state) for state in (0, 1)]))
        blank_of = np.zeros(0, dtype=np.int64)
        if matrix.ascertained:
            first[~(cells == 1).any(axis=0)] = -1
            gaps, blank_of = np.unique(_first_alike(_pack_rows(cells == MISSING)), return_inverse=True)
            cells = np.hstack([cells, np.where(cells[:, gaps] == MISSING, np.uint8(MISSING), np.uint8(0))])
        return _counted(cells, first, blank_of, np.ones(matrix.columns))

    def resampled(self, times: Integers) -> "Patterns":
        """With each of the matrix's columns so many times."""
        return _counted(self.cells, self.of_column, self.blank_of, times)

    @property
    def ascertained(self) -> bool:
        return len(self.blank_of) > 0

    @property
    def blanks(self) -> slice:
        return slice(len(self.blank_of) or self.size, self.size)

    def by_blank(self, counts: Floats) -> Floats:
        """For each blank, the sum of its patterns' counts."""
        return np.bincount(self.blank_of, counts[: len(self.blank_of)]).astype(np.float64)

    @functools.cached_property
    def blank_zeros(self) -> Integers:
        """How many cells of each blank are known."""
        return np.asarray((self.cells[:, self.blanks] == 0).sum(axis=0))

    @functools.cached_property
    def states(self) -> Floats:
        """How many cells of the matrix are 0, and how many 1."""
        return np.array(
            [((self.cells == state).sum(axis=0, dtype=np.int32) * self.counts).sum() for state in (0, 1)]
        )


def _counted(
    cells: NDArray[np.uint8], of_column: Integers, blank_of: Integers, times: Integers | Floats
) -> Patterns:
    """Only the patterns that occur, and their blanks."""
    counts = np.bincount(of_column + 1, times)[1:]
    kept = used = np.flatnonzero(counts)
    if len(blank_of):
        needed = np.bincount(blank_of[used]) > 0
        kept = np.concatenate([used, len(blank_of) + np.flatnonzero(needed)])
        blank_of = np.cumsum(needed)[blank_of[used]] - 1
    width = len(kept) + -len(kept) % BATCH
    padded, padded_counts = np.full((len(cells), width), MISSING, dtype=np.uint8), np.zeros(width)
    padded[:, : len(kept)], padded_counts[: len(used)] = cells.take(kept, axis=1), counts[used]
    renumbered = np.full(len(counts) + 1, -1)
    renumbered[used] = np.arange(len(used))
    return Patterns(padded, padded_counts, len(kept), renumbered[of_column], blank_of)


def _first_alike(rows: NDArray[np.uint8]) -> Integers:
    """For each column, the first that equals it."""
    keys = np.ascontiguousarray(rows.T).view(f"V{len(rows)}").ravel()
    _, first, kind = np.unique(keys, return_index=True, return_inverse=True)
    return first[kind]


def _pack_rows(mask: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Eight rows to a byte; np.packbits is ten times slower along this axis."""
    packed = np.zeros((-(-len(mask) // 8), mask.shape[1]), dtype=np.uint8)
    for bit in range(8):
        rows = mask[bit::8].view(np.uint8)
        packed[: len(rows)] += rows * np.uint8(1 << bit)
    return packed
