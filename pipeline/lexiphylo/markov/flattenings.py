"""Flattenings of the pattern frequencies. Across a true branch, the general Markov model's have rank 2."""

import functools
import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lexiphylo.errors import LexiphyloError
from lexiphylo.markov.distances import Floats
from lexiphylo.markov.sites import choose_sites, require_languages
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.tree import Tree

#: A site's pattern is one machine word.
MOST_LANGUAGES = 64
MOST_CELLS = 4_000_000
#: An eigenvalue below this share of the largest is 0 but for rounding.
_ROUNDING = 1e-14


@dataclass(frozen=True, eq=False)
class Patterns:
    """The distinct site patterns, bit i for language i, and their relative frequencies."""

    codes: NDArray[np.uint64]
    frequencies: Floats

    @staticmethod
    def of(matrix: CharacterMatrix) -> "Patterns":
        """Of the sites set in all languages."""
        require_languages(matrix, 4, MOST_LANGUAGES, "the algebra of flattenings")
        return Patterns.of_cells(choose_sites(matrix, "shared").cells)

    @staticmethod
    def of_cells(cells: NDArray[np.uint8]) -> "Patterns":
        bits = cells.astype(np.uint64) << np.arange(len(cells), dtype=np.uint64)[:, None]
        codes, counts = np.unique(bits.sum(axis=0), return_counts=True)
        return Patterns(codes, counts / cells.shape[1])

    def places(self, split: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Each pattern's row and column in the flattening."""
        inside = self.codes & np.uint64(split)
        return _ranks(inside), _ranks(self.codes ^ inside)

    def checked_shape(self, split: int) -> tuple[int, int]:
        rows, columns = self.places(split)
        shape = int(rows.max()) + 1, int(columns.max()) + 1
        if shape[0] * shape[1] > MOST_CELLS:
            raise LexiphyloError(
                f"a flattening has {shape[0]:,} x {shape[1]:,} cells and the limit is {MOST_CELLS:,}; "
                "choose fewer languages"
            )
        return shape

    def flatten(self, split: int) -> Floats:
        """Rows for the patterns inside the mask, columns for those outside, without the empty ones."""
        flat = np.zeros(self.checked_shape(split))
        flat[self.places(split)] = self.frequencies
        return flat

    def rank_excess(self, split: int) -> tuple[float, float]:
        """A flattening's squared distance to rank 2, and what sampling one site would make it at rank 2.

        With many languages a flattening is nearly empty. A row that shares no column is a singular vector
        already, so only the others are decomposed, and of rows and columns the side with fewer such.
        """
        rows, columns = self.places(split)
        if min(rows.max(initial=0), columns.max(initial=0)) < 2:
            return 0.0, 0.0
        ways = [(a, b, np.bincount(b)[b] > 1) for a, b in ((rows, columns), (columns, rows))]
        rows, columns, shared = min(ways, key=lambda way: np.count_nonzero(np.bincount(way[0][way[2]])))
        linked, places = np.unique_inverse(rows[shared])
        meeting = _ranks(columns[shared])
        core = np.zeros((len(linked), meeting.max(initial=0) + 1))
        core[places, meeting] = self.frequencies[shared]
        squares, gram = np.bincount(rows, self.frequencies**2), core @ core.T
        np.fill_diagonal(gram, squares[linked])
        squares[linked], vectors = np.linalg.eigh(gram)
        order = np.argsort(-squares, kind="stable")
        floor = _ROUNDING * squares.max()
        row_rest, column_rest = np.ones(len(squares)), np.ones(columns.max() + 1)
        for leading in order[:2]:
            left = (np.arange(len(squares)) == leading).astype(np.float64)
            left[linked] = vectors @ left[linked]
            row_rest -= left**2
            column_rest -= np.bincount(columns, self.frequencies * left[rows]) ** 2 / max(
                squares[leading], floor
            )
        beyond = squares[order[2:]]
        return (
            float(beyond[beyond > floor].sum()),
            float(self.frequencies @ (row_rest[rows] * column_rest[columns])),
        )

    def rank_distance(self, split: int) -> float:
        return distance_to_rank_two(self.flatten(split))


def flattening(matrix: CharacterMatrix, side: Iterable[str]) -> Floats:
    """Pattern frequencies of these languages (rows) by the rest (columns), empty rows and columns omitted."""
    chosen = matrix.select_taxa(list(side)).taxa
    return Patterns.of(matrix).flatten(sum(1 << matrix.taxa.index(name) for name in chosen))


def distance_to_rank_two(flat: Floats) -> float:
    """The Frobenius distance to the nearest matrix of rank 2."""
    beyond = np.linalg.svd(flat, compute_uv=False)[2:]
    return float(np.sqrt(beyond @ beyond))


def eriksson_tree(matrix: CharacterMatrix) -> Tree:
    """Join, again and again, the two groups whose flattening against the rest is nearest to rank 2."""
    distance = functools.cache(Patterns.of(matrix).rank_distance)
    node_of = {1 << leaf: leaf for leaf in range(len(matrix.taxa))}
    parents = [-1] * len(node_of)
    while len(node_of) > 1:
        joined: Iterable[int] = list(node_of)
        if len(node_of) > 3:
            # Rounding lets order, and not the linear algebra library's noise, break ties.
            joined = min(itertools.combinations(node_of, 2), key=lambda pair: round(distance(sum(pair)), 12))
        for clade in joined:
            parents[node_of.pop(clade)] = len(parents)
        node_of[sum(joined)] = len(parents)
        parents.append(-1)
    return Tree.from_parents(matrix.taxa, parents)


def _ranks(codes: NDArray[np.integer]) -> NDArray[np.intp]:
    return np.unique(codes, return_inverse=True)[1]
