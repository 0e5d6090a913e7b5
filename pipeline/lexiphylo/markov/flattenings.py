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

    def flatten(self, split: int) -> Floats:
        """Rows for the patterns inside the mask, columns for those outside, without the empty ones."""
        inside = self.codes & np.uint64(split)
        rows, columns = _ranks(inside), _ranks(self.codes ^ inside)
        shape = int(rows.max()) + 1, int(columns.max()) + 1
        if shape[0] * shape[1] > MOST_CELLS:
            raise LexiphyloError(
                f"a flattening has {shape[0]:,} x {shape[1]:,} cells and the limit is {MOST_CELLS:,}; "
                "choose fewer languages"
            )
        flat = np.zeros(shape)
        flat[rows, columns] = self.frequencies
        return flat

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


def _ranks(codes: NDArray[np.uint64]) -> NDArray[np.intp]:
    return np.unique(codes, return_inverse=True)[1]
