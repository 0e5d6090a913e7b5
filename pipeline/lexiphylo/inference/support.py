"""Support from replicate trees, however they were made. Importing this compiles nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lexiphylo.inference.constraint import imposed
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.tree import Tree

#: Drawing shows only the disagreement that a sample has, and fewer units than this may have none by luck.
LEAST_UNITS = 10


def can_give_support(matrix: CharacterMatrix) -> bool:
    """Whether enough groups, or columns where there are no groups, set two taxa against two others."""
    informative = matrix.informative()
    units = informative.sum() if matrix.groups is None else len(np.unique(matrix.groups[informative]))
    return bool(units >= LEAST_UNITS)


def with_support(tree: Tree, replicates: Sequence[Tree], constraint: Tree | None = None) -> Tree:
    """The tree with the share of replicates that have each inner branch. Roots do not matter.

    The replicates have the tree's leaves, in any order, and perhaps others. With none, there is no support.
    Nor has a branch that a `constraint` imposed, since the data had no say in it.
    """
    counts = Counter[int]()
    for replicate in replicates:
        counts.update(
            (replicate if replicate.leaves == tree.leaves else replicate.select(tree.leaves)).splits()
        )
    inner = tree.splits() if replicates else set()
    shares = [counts[side] / len(replicates) if side in inner else np.nan for side in tree.sides()]
    return replace(tree, support=np.where(imposed(tree, constraint), np.nan, shares))
