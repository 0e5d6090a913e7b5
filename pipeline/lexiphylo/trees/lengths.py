"""Branch lengths from the distances between leaves."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lexiphylo.trees.tree import Tree

Square = NDArray[np.float64]


def sums_below(tree: Tree, rows: Square) -> Square:
    """For each node, the sum of its leaves' rows."""
    sums = np.zeros((len(tree.parents), rows.shape[1]))
    sums[: len(rows)] = rows
    for node, parent in enumerate(tree.parents[:-1].tolist()):
        sums[parent] += sums[node]
    return sums


def members(tree: Tree) -> Square:
    """For each node, 1 for the leaves below it and 0 for the others."""
    return sums_below(tree, np.eye(len(tree.leaves)))


def fit_lengths(tree: Tree, distances: Square) -> Tree:
    """A rooted binary tree with lengths from the mean distances between the subtrees around each branch.

    They are exact if the distances fit the tree, and never negative. The root lies where the leaves on
    its two sides are equally far away on average, as far as its branch allows.
    """
    count, root = len(tree.leaves), tree.root
    if count < 2:
        return tree
    inside, summed = members(tree), sums_below(tree, distances)
    # Subtree i is what lies below node i, and subtree ~i is all the rest.
    inside, summed = (np.vstack([each, (each[root] - each)[::-1]]) for each in (inside, summed))
    sizes = inside.sum(axis=1)

    def mean(one: int, other: int) -> float:
        return 0.0 if one == other else float(summed[one] @ inside[other] / (sizes[one] * sizes[other]))

    def ends(node: int) -> list[int]:
        return tree.children[node] or [node, node]

    lengths = np.full(len(tree.parents), np.nan)
    for node, parent in enumerate(tree.parents[:-1].tolist()):
        sister = sum(tree.children[parent]) - node
        near, far = ends(node), ends(sister) if parent == root else [sister, ~parent]
        across = sum(mean(one, other) for one in near for other in far) / 4
        lengths[node] = max(across - (mean(*near) + mean(*far)) / 2, 0)
    heights = np.zeros(len(lengths))
    for node, parent in enumerate(tree.parents[:-1].tolist()):
        heights[parent] += (heights[node] + lengths[node]) * sizes[node] / sizes[parent]
    left, right = tree.children[root]
    lengths[left] = np.clip((lengths[right] + heights[right] - heights[left]) / 2, 0, lengths[right])
    lengths[right] -= lengths[left]
    return replace(tree, lengths=lengths.round(9))
