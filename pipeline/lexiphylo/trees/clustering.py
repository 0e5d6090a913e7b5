"""Trees from a matrix of distances. NumPy alone, so that a small tree costs no compilation."""

import copy
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexiphylo.errors import LexiphyloError
from lexiphylo.trees.tree import Tree

#: Joins whose criteria differ by less than this share of the largest distance are tied.
TIE_TOLERANCE = 1e-10
#: With no more clusters than this, scanning every pair is quicker than keeping bounds.
_SCAN_ALL = 96


def upgma(names: Sequence[str], distances: ArrayLike, sizes: Sequence[int] | None = None) -> Tree:
    """The rooted average-linkage tree; each node lies at half the distance between its two groups.

    A leaf may stand for several: `sizes` says for how many.
    """
    return _linkage(names, distances, complete=False, leaf_sizes=sizes)


def complete_linkage(names: Sequence[str], distances: ArrayLike) -> Tree:
    """As `upgma`, but two groups are as far apart as their farthest members."""
    return _linkage(names, distances, complete=True)


def neighbour_joining(
    names: Sequence[str], distances: ArrayLike, rng: np.random.Generator | None = None, by_size: bool = False
) -> Tree:
    """The unrooted neighbour-joining tree. Negative branch lengths become 0.

    Ties are broken by position in the matrix, or at random if `rng` is given. `by_size` gives every leaf
    the same say in its cluster's distances, which averages out more noise (Gascuel's unweighted form).
    """
    joining = Joining(names, distances, by_size)
    while joining.clusters > 3:
        pairs = joining.best_pairs()
        joining.join(*pairs[0 if rng is None or len(pairs) == 1 else rng.integers(len(pairs))])
    return joining.tree()


class Joining:
    """Neighbour joining, one step at a time, so that a caller can follow each of several tied steps.

    The pair to join minimises d[i, j] - u[i] - u[j], where u is a row's sum over (clusters - 2).
    A join barely moves u, so a lower bound on each row's least d[i, j] - u[j] rules out most rows
    unread. The result is exact, and the usual cost is far below cubic.
    """

    def __init__(self, names: Sequence[str], distances: ArrayLike, by_size: bool = False) -> None:
        self.names, self.clusters = names, len(names)
        self._distances = _checked(names, distances)
        self._tolerance = TIE_TOLERANCE * max(self._distances.max(), -self._distances.min())
        self._sums = self._distances.sum(axis=1)
        np.fill_diagonal(self._distances, np.inf)
        self._bounds = np.full(len(names), -np.inf)
        #: The tree node that each row of the shrinking matrix stands for.
        self.nodes = list(range(len(names)))
        self.parents = [-1] * len(names)
        self._lengths = [0.0] * len(names)
        self._sizes, self._by_size = [1] * len(names), by_size

    def copy(self) -> "Joining":
        twin = copy.copy(self)
        vars(twin).update({name: copy.copy(value) for name, value in vars(self).items()})
        twin._distances = self._distances[: self.clusters, : self.clusters].copy()
        return twin

    def best_pairs(self) -> NDArray[np.intp]:
        """Every pair of rows (i < j) that ties for the next join, in order. Needs four clusters."""
        count = self.clusters
        distances, offsets = self._distances[:count, :count], self._sums[:count] / (count - 2)
        if count <= _SCAN_ALL:
            rows = np.arange(count)
        else:
            bounds = self._bounds[:count]
            rows = np.argpartition(bounds - offsets, 4)[:4]
            bounds[rows] = (distances[rows] - offsets).min(axis=1)
            reached = (bounds[rows] - offsets[rows]).min()
            rows = np.flatnonzero(bounds - offsets <= reached + 2 * self._tolerance)
        criteria = distances[rows]
        criteria -= offsets
        if count > _SCAN_ALL:
            bounds[rows] = criteria.min(axis=1)
            row_best = bounds[rows] - offsets[rows]
            near = row_best <= row_best.min() + 2 * self._tolerance
            rows, criteria = rows[near], criteria[near]
        criteria -= offsets[rows, None]
        first, second = np.divmod(np.flatnonzero(criteria <= criteria.min() + self._tolerance), count)
        first = rows[first]
        return np.array([first, second]).T[first < second]

    def join(self, first: int, second: int) -> None:
        """Join rows `first` < `second`. The new cluster takes row `first`; the last row moves to `second`."""
        count, last = self.clusters, self.clusters - 1
        distances, sums = self._distances[:count, :count], self._sums[:count]
        apart = distances[first, second]
        lean = (sums[first] - sums[second]) / (count - 2)
        one, other = (self._sizes[self.nodes[row]] for row in (first, second))
        self._sizes.append(one + other)
        self._add_node([first, second], [(apart + lean) / 2, (apart - lean) / 2])
        offsets = sums / (count - 2)

        merged = (distances[first] + distances[second] - apart) / 2
        merged[first] = merged[second] = 0
        sums -= merged + apart
        if self._by_size and one != other:
            shift = (distances[first] - distances[second] - lean) * ((one - other) / (one + other) / 2)
            shift[first] = shift[second] = 0
            merged += shift
            sums += shift
        sums[first] = merged.sum()
        merged[first] = np.inf
        distances[first] = distances[:, first] = merged
        if count > _SCAN_ALL:
            bounds, rises = self._bounds[:count], sums / (count - 3) - offsets
            rises[first] = rises[second] = -np.inf
            np.minimum(bounds - rises.max(), merged - sums[first] / (count - 3), out=bounds)
            bounds[first] = -np.inf
            bounds[second] = bounds[last]

        distances[second] = distances[:, second] = distances[last].copy()
        distances[second, second] = np.inf
        sums[second] = sums[last]
        self.nodes[first] = len(self.parents) - 1
        self.nodes[second] = self.nodes[last]
        self.nodes.pop()
        self.clusters = last

    def tree(self) -> Tree:
        """Join the last clusters, three or fewer, at the root."""
        count = self.clusters
        if count > 1:
            sums = self._sums[:count]
            self._add_node(range(count), sums - sums.sum() / 4 if count == 3 else sums / 2)
        return Tree.from_parents(self.names, self.parents, np.maximum(self._lengths, 0))

    def _add_node(self, rows: Sequence[int], lengths: Sequence[float] | NDArray[np.float64]) -> None:
        for row, length in zip(rows, lengths, strict=True):
            self.parents[self.nodes[row]], self._lengths[self.nodes[row]] = len(self.parents), length
        self.parents.append(-1)
        self._lengths.append(0.0)


def _linkage(
    names: Sequence[str], given: ArrayLike, complete: bool, leaf_sizes: Sequence[int] | None = None
) -> Tree:
    """Follow nearest neighbours until two are each other's nearest, and merge those: quadratic time."""
    distances, count = _checked(names, given), len(names)
    np.fill_diagonal(distances, np.inf)
    nodes, sizes = list(range(count)), list(leaf_sizes or [1] * count)
    parents, heights = np.full(2 * count - 1, -1), np.zeros(2 * count - 1)
    chain: list[int] = []
    for node in range(count, 2 * count - 1):
        # A merged group keeps the lower row, so row 0 is always in use.
        chain = chain or [0]
        while True:
            row = distances[chain[-1]]
            nearest = int(row.argmin())
            if len(chain) > 1 and row[chain[-2]] <= row[nearest]:
                break
            chain.append(nearest)
        kept, gone = sorted((chain.pop(), chain.pop()))
        parents[[nodes[kept], nodes[gone]]], heights[node] = node, distances[kept, gone] / 2
        merged = np.maximum(distances[kept], distances[gone])
        if not complete:
            mean = (sizes[kept] * distances[kept] + sizes[gone] * distances[gone]) / (
                sizes[kept] + sizes[gone]
            )
            # Rounding must not bring the group nearer than both its parts, or the chain could loop.
            merged = np.maximum(mean, np.minimum(distances[kept], distances[gone]))
        distances[kept] = distances[:, kept] = merged
        distances[:, gone] = np.inf
        nodes[kept], sizes[kept] = node, sizes[kept] + sizes[gone]
    return Tree.from_parents(names, parents, np.maximum(heights[parents] - heights, 0))


def _checked(names: Sequence[str], given: ArrayLike) -> NDArray[np.float64]:
    """A symmetric copy with a zero diagonal."""
    square = np.asarray(given)
    if not len(names) or square.shape != (len(names), len(names)):
        raise LexiphyloError(f"{len(names)} names need a square matrix of that size, not {square.shape}")
    distances = np.add(square, square.T, dtype=np.float64, order="C")
    distances /= 2
    np.fill_diagonal(distances, 0)
    if not np.isfinite(distances).all():
        first, second = (names[index] for index in np.argwhere(~np.isfinite(distances))[0])
        raise LexiphyloError(f"the distance from {first!r} to {second!r} is not a number; leave one out")
    return distances
