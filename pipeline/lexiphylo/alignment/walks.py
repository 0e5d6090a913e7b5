"""A tree of languages from short random walks among their nearest neighbours.

A language that has changed fast is far from all others, so distances put it outside its group. Its nearest
neighbours are still its relatives. Ranks keep that and forget the rate, and walks pool the evidence of many
weak resemblances, which is all that holds an old family together.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lexiphylo.trees.clustering import upgma
from lexiphylo.trees.tree import Tree

Square = NDArray[np.float64]

#: The neighbour of rank r, counted from 1, has the weight 1 / (r + RANK_OFFSET)^2.
RANK_OFFSET = 4
#: Walks have 1, 2, 4... steps: this many lengths.
WALKS = 3


def standardised(likeness: NDArray[np.floating]) -> Square:
    """Without each language's median likeness, in units of the spread below it, where few are related."""
    medians = np.median(likeness, axis=1).astype(np.float64)
    centred = likeness - medians[:, None] - medians
    low, middle = np.quantile(centred, [0.16, 0.5])
    return np.asarray((centred - middle) / (middle - low or 1.0))


def walk_tree(names: Sequence[str], likeness: Square) -> Tree:
    """Average linkage on how much the walks from two languages overlap."""
    steps, overlap = _lazy_steps(likeness), np.zeros_like(likeness)
    for _ in range(WALKS):
        # The matrix is symmetric, so one product gives both its rows' overlaps and the walks twice as long.
        steps = steps @ steps.T
        scales = np.diagonal(steps) ** -0.5
        overlap += steps * scales[:, None] * scales
    # Rounding keeps ties as ties, however the products were summed.
    return upgma(names, (WALKS - overlap).round(9))


def _lazy_steps(likeness: Square) -> Square:
    """One step of a walk that stays put half of the time, in symmetric form."""
    others = np.where(np.eye(len(likeness), dtype=np.bool_), np.inf, -likeness.round(9))
    by_rank = (np.arange(1.0, len(others) + 1) + RANK_OFFSET) ** -2
    weights = np.empty_like(others)
    np.put_along_axis(weights, np.argsort(others, axis=1, kind="stable"), by_rank[None], axis=1)
    weights = weights + weights.T
    np.fill_diagonal(weights, 0)
    scales = weights.sum(axis=1).clip(min=by_rank[-1]) ** -0.5
    weights *= scales[:, None] * scales / 2
    np.fill_diagonal(weights, 0.5)
    return weights
