"""Calibrations, and the ages that they leave open to each node of a tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lexiphylo.errors import LexiphyloError
from lexiphylo.trees.lengths import sums_below
from lexiphylo.trees.tree import Tree
from lexiphylo.wordlist.calibrations import Calibration


@dataclass(frozen=True, eq=False)
class Bounds:
    """A rooted tree and calibrations on its languages. A language that has none is of the present."""

    tree: Tree
    calibrations: Sequence[Calibration]

    @cached_property
    def held(self) -> NDArray[np.int64]:
        """By node and calibration, how many of the calibration's languages lie below."""
        leaf_of = {name: leaf for leaf, name in enumerate(self.tree.leaves)}
        named = np.zeros((len(leaf_of), len(self.calibrations)))
        for column, calibration in enumerate(self.calibrations):
            named[[leaf_of[name] for name in calibration.languages], column] = 1
        return sums_below(self.tree, named).astype(np.int64)

    @cached_property
    def nodes(self) -> NDArray[np.int64]:
        """The node that each calibration bounds."""
        return np.asarray((self.held == self.held[-1]).argmax(axis=0))

    @cached_property
    def years(self) -> NDArray[np.float64]:
        return np.array([(each.youngest, each.oldest) for each in self.calibrations], dtype=np.float64)

    @cached_property
    def own(self) -> NDArray[np.float64]:
        """By node, the youngest and oldest age that its own calibrations allow."""
        limits = np.tile([0.0, np.inf], (len(self.tree.parents), 1))
        np.maximum.at(limits[:, 0], self.nodes, self.years[:, 0])
        np.minimum.at(limits[:, 1], self.nodes, self.years[:, 1])
        leaves = limits[: len(self.tree.leaves)]
        leaves[np.isinf(leaves)] = 0
        return limits

    @cached_property
    def implied(self) -> NDArray[np.float64]:
        """The same, given that an ancestor is older than its descendants."""
        (low, high), parents = self.own.T.tolist(), list(enumerate(self.tree.parents[:-1].tolist()))
        for node, parent in parents:
            low[parent] = max(low[parent], low[node])
        for node, parent in reversed(parents):
            high[node] = min(high[node], high[parent])
        return np.column_stack([low, high])

    @property
    def conflict(self) -> tuple[Calibration, Calibration] | None:
        """A calibration that needs a greater age than another, on the same node or above it, allows."""
        # Row i and column j: whether the node of i is that of j, or an ancestor of it.
        covers = self.held[self.nodes] == self.held[-1]
        oldest, youngest = self.years[:, 1:], self.years[:, 0]
        clashes = covers & np.where(covers.T, youngest > oldest, youngest >= oldest)
        return next(((self.calibrations[j], self.calibrations[i]) for i, j in np.argwhere(clashes)), None)

    def check(self) -> None:
        if conflict := self.conflict:
            lower, upper = conflict
            raise LexiphyloError(
                f"the calibrations {lower} and {upper} contradict the tree, where the second's ancestor is "
                "also an ancestor of the first; correct one, or give what you know as outgroup or constraint"
            )
