"""The trees of groups that are not known to be related, as one tree."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lexiphylo.inference.constraint import required_splits
from lexiphylo.inference.likeness_tree import FARTHEST
from lexiphylo.trees.lengths import members
from lexiphylo.trees.tree import Tree


@dataclass(frozen=True, eq=False)
class Forest:
    """Each group's rooted tree and replicates. `order` is a binary tree whose leaf i is group i."""

    trees: list[Tree]
    replicates: list[list[Tree]]
    order: Tree
    constraint: Tree | None = None
    outgroup: tuple[str, ...] = ()

    @property
    def groups(self) -> list[list[str]]:
        return [list(tree.leaves) for tree in self.trees]

    @cached_property
    def tree(self) -> Tree:
        """With support. Several groups meet at one unresolved root, as far apart as chance makes them."""
        return _grafted(self._supported, _star(len(self.trees)))

    @cached_property
    def resolved(self) -> Tree:
        """Binary, for scoring. The branches between groups have neither length nor support."""
        return _grafted(self._supported, self.order)

    def whole_replicates(self) -> list[Tree]:
        """Each replicate of all groups together. A group that has none stays unresolved."""
        stars = [_star(len(tree.leaves), tree.leaves) for tree in self.trees]
        pruned = [
            [each.select(star.leaves) for each in own]
            for own, star in zip(self.replicates, stars, strict=True)
        ]
        return [
            _grafted(
                [own[number] if own else star for own, star in zip(pruned, stars, strict=True)],
                _star(len(stars)),
            )
            for number in range(max(map(len, self.replicates)))
        ]

    def select(self, languages: Collection[str]) -> "Forest":
        """Pruned to these languages, with the largest group that is left first."""
        kept = [[name for name in tree.leaves if name in languages] for tree in self.trees]
        groups = sorted((group for group in range(len(kept)) if kept[group]), key=lambda g: -len(kept[g]))
        return Forest(
            [self.trees[group].select(kept[group]) for group in groups],
            [self.replicates[group] if len(kept[group]) >= 3 else [] for group in groups],
            self.order.select(self.order.leaves[group] for group in groups),
            self.constraint,
            self.outgroup,
        )

    @cached_property
    def _supported(self) -> list[Tree]:
        supported = []
        for tree, replicates in zip(self.trees, self.replicates, strict=True):
            if replicates:
                is_assumed = self._assumed(tree, set(replicates[0].leaves))
                tree = replace(tree, support=np.where(is_assumed, np.nan, _clade_support(tree, replicates)))
            supported.append(tree)
        return supported

    def _assumed(self, tree: Tree, group: set[str]) -> NDArray[np.bool_]:
        """The clades that the words had no say in: a constraint's, and that of all but a lone outgroup."""
        named, sides, clades = 0, set[int](), tree.clades()
        if self.constraint is not None:
            outsiders = [name for name in self.constraint.leaves if name not in group][:1]
            named, sides = required_splits(self.constraint, [*tree.leaves, *outsiders])
        ingroup = sum(1 << leaf for leaf, name in enumerate(tree.leaves) if (name,) != self.outgroup)
        return np.array([clade & named in sides or clade == ingroup for clade in clades])


def _clade_support(tree: Tree, replicates: list[Tree]) -> NDArray[np.float64]:
    """The share of rooted replicates that have each clade. A doubtful root weakens the clades next to it.

    The replicates have the same leaves in the same order, and perhaps more than the tree.
    """
    masks = tree.clades(replicates[0].leaves)
    counts = Counter[int]()
    for replicate in replicates:
        counts.update({clade & masks[-1] for clade in replicate.clades()})
    support = np.array([counts[mask] / len(replicates) for mask in masks])
    support[: len(tree.leaves)] = support[-1] = np.nan
    return support


def _star(count: int, names: Sequence[str] | None = None) -> Tree:
    return Tree.from_parents(names or [str(leaf) for leaf in range(count)], [count] * count + [-1])


def _grafted(trees: Sequence[Tree], stock: Tree) -> Tree:
    """The stock with each of its leaves replaced by a tree, and all leaves sorted."""
    if len(trees) == 1:
        return trees[0]
    leaves = sorted(name for tree in trees for name in tree.leaves)
    leaf_of, shift = {name: leaf for leaf, name in enumerate(leaves)}, len(leaves) - len(trees)
    joints = np.where(stock.parents < 0, -1, stock.parents + shift)
    size = len(stock.parents) + shift + sum(len(tree.parents) - len(tree.leaves) for tree in trees)
    parents, lengths, support = np.full(size, -1), np.zeros(size), np.full(size, np.nan)
    free = len(stock.parents) + shift
    parents[len(leaves) : free] = joints[len(trees) :]
    for tree, joint in zip(trees, joints, strict=False):
        inner = len(tree.parents) - len(tree.leaves)
        nodes = np.array([*map(leaf_of.__getitem__, tree.leaves), *range(free, free + inner)])
        parents[nodes], lengths[nodes], support[nodes] = nodes[tree.parents], tree.lengths, tree.support
        height = tree.lengths[:-1] @ members(tree)[:-1].mean(axis=1)
        parents[nodes[-1]], lengths[nodes[-1]] = joint, round(max(FARTHEST / 2 - height, 0), 9)
        free += inner
    return Tree.from_parents(leaves, parents, lengths, support)
