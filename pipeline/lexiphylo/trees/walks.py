"""Short random walks among languages' nearest neighbours.

A language that has changed fast is far from all others, so distances put it outside its group. Its nearest
neighbours are still its relatives. Ranks keep that and forget the rate, and walks pool the evidence of many
weak resemblances, which is all that holds an old family together.
"""

import numpy as np
from numpy.typing import NDArray

from lexiphylo.trees.clustering import upgma
from lexiphylo.trees.lengths import Square, members

#: The neighbour of rank r, counted from 1, has the weight 1 / (r + RANK_OFFSET)^2.
RANK_OFFSET = 3
#: Walks have 1, 2, 4... steps: this many lengths.
WALKS = 3
#: Walks get a say beyond so few languages, which equals that of distances with so many more.
_FEW, _MANY = 60, 150


def walk_overlaps(likeness: NDArray[np.floating]) -> Square:
    """How much the walks from every two languages overlap, from 0 to 1."""
    steps = _lazy_steps(likeness)
    overlap = np.zeros_like(steps)
    for _ in range(WALKS):
        # The matrix is symmetric, so one product gives both its rows' overlaps and the walks twice as long.
        steps = steps @ steps.T
        scales = np.diagonal(steps) ** -0.5
        overlap += steps * scales[:, None] * scales
    # Rounding keeps ties as ties, however the products were summed.
    return (overlap / WALKS).round(9)


def with_walks(distances: Square, likeness: Square) -> Square:
    """Distances drawn towards the walks and the large branches of their tree, as languages grow many.

    Among a few dozen languages distances do better alone. Among hundreds, slight differences in them decide
    where whole subgroups go, and walks are steadier.
    """
    if (count := len(distances)) <= _FEW:
        return distances
    overlaps = walk_overlaps(likeness)
    apart, tree = -np.log(overlaps + 1e-9), upgma(list(map(str, range(count))), 1 - overlaps)
    inside = members(tree)
    sizes = inside.sum(axis=1)
    # About a branch's smaller side, and at most a quarter of all languages.
    sides = sizes * (1 - sizes / count)
    lengths = distances.mean() * ((sides - _FEW / 4).clip(min=0) / _MANY) ** 2
    shared = (inside.T * lengths) @ inside
    paths = np.diagonal(shared)[:, None] + np.diagonal(shared) - 2 * shared
    weight = (count - _FEW) / _MANY * distances.std() / apart.std()
    return np.asarray(distances + paths + weight * apart).round(9)


def _lazy_steps(likeness: NDArray[np.floating]) -> Square:
    """One step of a walk that stays put half of the time, in symmetric form."""
    # A language that resembles all others is no nearer to any one of them for that.
    others = np.median(likeness, axis=1) - likeness
    np.fill_diagonal(others, np.inf)
    by_rank = (np.arange(1.0, len(others) + 1) + RANK_OFFSET) ** -2
    weights = np.empty(others.shape)
    np.put_along_axis(weights, np.argsort(others, axis=1, kind="stable"), by_rank[None], axis=1)
    weights = weights + weights.T
    np.fill_diagonal(weights, 0)
    scales = weights.sum(axis=1).clip(min=by_rank[-1]) ** -0.5
    weights *= scales[:, None] * scales / 2
    np.fill_diagonal(weights, 0.5)
    return weights
