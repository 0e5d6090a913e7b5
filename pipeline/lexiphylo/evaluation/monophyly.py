"""Whether a tree keeps each family together, and which languages stray.

The tree is unrooted, so a clade is either side of any branch. A family's home is the clade most like it, by
Jaccard index. Leaves without a family are pruned first, so they count neither for nor against any.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.trees.loading import TreeLike, as_tree
from lexiphylo.trees.tree import Tree

PLACEMENT = pl.Schema(
    {"language": pl.String, "family": pl.String, "outside": pl.Boolean, "placed_with": pl.String}
)
MONOPHYLY = pl.Schema(
    {
        "family": pl.String,
        "languages": pl.Int64,
        "outside": pl.Int64,
        "intruders": pl.Int64,
        "monophyletic": pl.Boolean,
    }
)


class _Clades:
    """Clade number `node` is what lies below that node, and number `nodes + node` is all the rest."""

    def __init__(self, tree: Tree, family_of: Mapping[str, str]) -> None:
        self.tree = tree
        names, self.leaf_families = np.unique([family_of[leaf] for leaf in tree.leaves], return_inverse=True)
        self.families: list[str] = names.tolist()
        below = np.zeros((len(tree.parents), len(names)), dtype=np.int32)
        below[np.arange(len(tree.leaves)), self.leaf_families] = 1
        for node, parent in enumerate(tree.parents[:-1].tolist()):
            below[parent] += below[node]
        self.totals = below[-1]
        #: How many languages of each family each clade has.
        self.members = np.concatenate([below, self.totals - below])
        self.sizes = self.members.sum(axis=1)
        self.homes = np.array([self._home(family) for family in range(len(names))])

    def _home(self, family: int) -> int:
        members = self.members[:, family]
        likeness = members / (self.sizes + self.totals[family] - members)
        # Among equals, the one that leaves fewest languages outside.
        return int(np.where(likeness == likeness.max(), members, -1).argmax())

    def holding(self, leaf: int) -> NDArray[np.bool_]:
        """Which clades have this leaf."""
        above = np.zeros(len(self.tree.parents), dtype=bool)
        while leaf >= 0:
            above[leaf], leaf = True, self.tree.parents[leaf]
        return np.concatenate([above, ~above])

    def placed_with(self, leaf: int) -> int:
        """The leaf's own family if it is at home, else the one whose home it is in, else its neighbours'."""
        own, holding = self.leaf_families[leaf], self.holding(leaf)
        if holding[self.homes[own]]:
            return int(own)
        if len(hosts := np.flatnonzero(holding[self.homes])):
            return int(hosts[self.sizes[self.homes[hosts]].argmin()])
        mixed = np.flatnonzero(holding & (self.sizes > self.members[:, own]))
        neighbours = self.members[mixed[self.sizes[mixed].argmin()]].copy()
        neighbours[own] = 0
        return int(neighbours.argmax())


def _clades(tree: Tree, family_of: Mapping[str, str]) -> _Clades | None:
    classified = [leaf for leaf in tree.leaves if family_of.get(leaf) is not None]
    return _Clades(tree.select(classified), family_of) if classified else None


def family_placement(tree: TreeLike, family_of: Mapping[str, str]) -> pl.DataFrame:
    """A row for each leaf that has a family, in the tree's order.

    `outside` tells whether it lies outside its family's home. `placed_with` is the family it sits among,
    which is its own unless it is outside.
    """
    if not (clades := _clades(as_tree(tree), family_of)):
        return pl.DataFrame(schema=PLACEMENT)
    hosts = {name: clades.families[clades.placed_with(leaf)] for leaf, name in enumerate(clades.tree.leaves)}
    rows = [(name, family_of[name], host != family_of[name], host) for name, host in hosts.items()]
    return pl.DataFrame(rows, schema=PLACEMENT, orient="row")


def family_monophyly(tree: TreeLike, family_of: Mapping[str, str]) -> pl.DataFrame:
    """A row for each family with at least two `languages` in the tree, largest first.

    `outside` counts its languages that lie outside its home, and `intruders` the others that lie inside. It
    is `monophyletic` if there are neither.
    """
    if not (clades := _clades(as_tree(tree), family_of)):
        return pl.DataFrame(schema=MONOPHYLY)
    at_home = clades.members[clades.homes, np.arange(len(clades.families))]
    outside, intruders = clades.totals - at_home, clades.sizes[clades.homes] - at_home
    columns = [clades.families, clades.totals, outside, intruders, outside + intruders == 0]
    families = pl.DataFrame(columns, schema=MONOPHYLY, orient="col").filter(pl.col("languages") > 1)
    return families.sort("languages", "family", descending=[True, False])
