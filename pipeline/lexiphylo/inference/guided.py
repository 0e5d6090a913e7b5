"""Searches that lean towards a guide tree: its groups count as characters, until the topology is chosen."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.inference.engine import Checkpoint, Engine, Start
from lexiphylo.inference.fit import Fit
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.tree import Tree

#: A group of two weighs as much as this share of the 1s in an average row; each doubling adds as much.
GUIDE_SHARE = 1 / 1000


@dataclass(frozen=True)
class GuidedEngine:
    """Lengths, model and log-likelihood are those of the matrix alone, so the guide inflates none of them."""

    engine: Engine
    #: Rooted, with every taxon and perhaps others.
    guide: Tree

    def search(
        self,
        matrix: CharacterMatrix,
        start: Start,
        seed: int,
        threads: int = 1,
        checkpoint: Checkpoint | None = None,
        constraint: Tree | None = None,
    ) -> Fit:
        weight = GUIDE_SHARE * np.count_nonzero(matrix.cells == 1) / len(matrix.taxa)
        cells = np.hstack([matrix.cells, group_cells(self.guide, matrix.taxa, weight)])
        leaning = CharacterMatrix(matrix.taxa, cells, ascertained=matrix.ascertained)
        found = self.engine.search(leaning, start, seed, threads, checkpoint, constraint)
        return replace(self.score(matrix, found.tree, threads), constraint=constraint)

    def score(self, matrix: CharacterMatrix, tree: Tree, threads: int = 1) -> Fit:
        return self.engine.score(matrix, tree, threads)


def group_cells(guide: Tree, taxa: tuple[str, ...], weight: float) -> NDArray[np.uint8]:
    """Columns for each node with several of these taxa below it, but not all.

    A guide's large groups are its surest, so a node has `weight` columns for each doubling of its leaves.
    """
    leaf_of = {name: leaf for leaf, name in enumerate(guide.leaves)}
    if absent := [name for name in taxa if name not in leaf_of]:
        raise LexiphyloError(f"the guide tree has no leaf {some_of(absent)}; it needs every taxon")
    below = np.zeros((len(guide.parents), len(taxa)), dtype=np.uint8)
    below[[leaf_of[name] for name in taxa], np.arange(len(taxa))] = 1
    for node, parent in enumerate(guide.parents[:-1].tolist()):
        below[parent] |= below[node]
    members, leaves = below.sum(axis=1), [clade.bit_count() for clade in guide.clades()]
    copies = np.rint(weight * np.log2(leaves)).clip(min=1).astype(np.int64)
    return below.repeat(copies * ((members > 1) & (members < len(taxa))), axis=0).T
