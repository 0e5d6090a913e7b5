"""The project's one tree type. It lives in arrays, so depth is no limit and it pickles cheaply."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.trees.names import quote_name

#: What ete3 gives a branch for which it is told no length, or no support.
_ETE3_DEFAULT = 1.0


@runtime_checkable
class Ete3Node(Protocol):
    """What is read of an ete3 tree, so that ete3 need not be imported to recognise one."""

    name: str
    dist: float
    support: float
    children: list[Any]


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """Nodes 0 to n-1 are the `leaves`; every node precedes its parent; the root is last, with parent -1.

    `lengths` and `support` (0 to 1) describe the branch above each node, and are NaN where unknown.
    Polytomies are allowed. An unrooted binary tree has three children at its root.
    """

    leaves: tuple[str, ...]
    parents: NDArray[np.int32]
    lengths: NDArray[np.float64]
    support: NDArray[np.float64]

    @staticmethod
    def from_parents(
        leaves: Sequence[str],
        parents: ArrayLike,
        lengths: ArrayLike | None = None,
        support: ArrayLike | None = None,
    ) -> "Tree":
        """Build a tree whose first nodes are the leaves and whose other nodes come in any order.

        Inner nodes with no leaf below are dropped, and those with one child are merged into it.
        """
        if repeated := [name for name, count in Counter(leaves).items() if count > 1]:
            raise LexiphyloError(f"leaf names must differ, but these are repeated: {some_of(repeated)}")
        above = np.asarray(parents).tolist()
        length, backing = (
            np.full(len(above), np.nan) if given is None else np.array(given, dtype=np.float64)
            for given in (lengths, support)
        )
        children = _children(above)
        kept = list(range(len(leaves)))
        stand_in = dict(zip(kept, kept, strict=True))
        new_parents = [-1] * len(leaves)
        for node in reversed(_preorder(children, above.index(-1))):
            below = [stand_in[child] for child in children[node] if child in stand_in]
            if len(below) == 1:
                stand_in[node], only = below[0], kept[below[0]]
                length[only] += length[node]
                backing[only] = np.fmax(backing[only], backing[node])
            elif below:
                stand_in[node] = len(kept)
                for child in below:
                    new_parents[child] = len(kept)
                kept.append(node)
                new_parents.append(-1)
        length[kept[-1]] = backing[kept[-1]] = backing[: len(leaves)] = np.nan
        return Tree(tuple(leaves), np.array(new_parents, dtype=np.int32), length[kept], backing[kept])

    @staticmethod
    def from_ete3(root: Ete3Node) -> "Tree":
        """An ete3 tree, or the part below one of its nodes.

        ete3 writes 1 for what it does not know. So lengths that are all 1 are unknown, and so is a support
        of 1, unless the others are shares of 1.
        """
        nodes, above = [root], [-1]
        for at, node in enumerate(nodes):
            nodes += node.children
            above += [at] * len(node.children)
        order = np.argsort([bool(node.children) for node in nodes], kind="stable")
        names = [str(node.name or "") for node in nodes if not node.children]
        if not all(names):
            raise LexiphyloError("a leaf of the ete3 tree has no name; name or remove it")
        lengths, support = np.array([(node.dist, node.support) for node in nodes], dtype=np.float64).T
        if (lengths[1:] == _ETE3_DEFAULT).all():
            lengths[:] = np.nan
        support[~((support >= 0) & (support <= 100))] = np.nan
        if (support > 1).any() or not ((support > 0) & (support < 1)).any():
            support = np.where(support == _ETE3_DEFAULT, np.nan, support / 100)
        parents = np.append(np.argsort(order), -1)[np.array(above)[order]]
        return Tree.from_parents(names, parents, lengths[order], support[order])

    def to_ete3(self) -> Any:
        """The same tree in ete3, with support in per cent, and with `filled_lengths`."""
        import ete3

        nodes = [ete3.Tree(name=name) for name in self.leaves]
        nodes += [ete3.Tree() for _ in self.parents[len(nodes) :]]
        lengths, support = self.filled_lengths().tolist(), (100 * self.support).round(10).tolist()
        for node, below, length, percent in zip(nodes, self.children, lengths, support, strict=True):
            for child in below:
                node.add_child(nodes[child])
            node.dist = _ETE3_DEFAULT if math.isnan(length) else length
            if not math.isnan(percent):
                # A support of just 1% must not pass for the default.
                node.support = math.nextafter(percent, 100) if percent == _ETE3_DEFAULT else percent
        nodes[-1].dist = 0.0
        return nodes[-1]

    def filled_lengths(self) -> NDArray[np.float64]:
        """The lengths with 0 for those unknown, unless all are. Other programs would take them for 1."""
        known = ~np.isnan(self.lengths)
        return np.append(np.where(known | ~known.any(), self.lengths, 0.0)[:-1], np.nan)

    @property
    def root(self) -> int:
        return len(self.parents) - 1

    @cached_property
    def children(self) -> list[list[int]]:
        """Each node's children, in the order of their first leaves."""
        children, first_leaf = _children(self.parents.tolist()), list(range(len(self.parents)))
        for node in range(len(self.leaves), len(children)):
            children[node].sort(key=first_leaf.__getitem__)
            first_leaf[node] = first_leaf[children[node][0]]
        return children

    def preorder(self) -> list[int]:
        """Every node before its descendants, which follow it without a gap."""
        return _preorder(self.children, self.root)

    def clades(self, among: Sequence[str] | None = None) -> list[int]:
        """For each node, the leaves below it, as a bit mask over `leaves`, or over those `among` these."""
        bits = {name: 1 << place for place, name in enumerate(self.leaves if among is None else among)}
        masks = [bits.get(name, 0) for name in self.leaves]
        masks += [0] * (len(self.parents) - len(masks))
        for node, parent in enumerate(self.parents[:-1].tolist()):
            masks[parent] |= masks[node]
        return masks

    def leaves_of(self, clade: int) -> list[str]:
        return [name for leaf, name in enumerate(self.leaves) if clade >> leaf & 1]

    def sides(self) -> list[int]:
        """For each node, the side of the branch above it that lacks the first leaf, as a mask."""
        everything = (1 << len(self.leaves)) - 1
        return [clade ^ everything if clade & 1 else clade for clade in self.clades()]

    def splits(self) -> set[int]:
        """The inner branches of the unrooted tree, each as the mask of its side without the first leaf.

        Masks follow the order of `leaves`: to compare two trees, `select` one by the other's leaves.
        """
        return {side for side in self.sides() if 1 < side.bit_count() < len(self.leaves) - 1}

    def select(self, leaves: Iterable[str]) -> "Tree":
        """The tree pruned to these leaves, numbered in this order."""
        names = list(leaves)
        node_of = {name: node for node, name in enumerate(self.leaves)}
        if unknown := [name for name in names if name not in node_of]:
            raise LexiphyloError(f"the tree has no leaf {some_of(unknown)}; check the spelling")
        if not names:
            raise LexiphyloError("a tree needs at least one leaf")
        chosen = [node_of[name] for name in names]
        if len(set(chosen)) == len(chosen) == len(self.leaves):
            # Nothing is pruned, so the inner nodes stay as they are.
            order = np.append(chosen, np.arange(len(chosen), len(self.parents)))
            return Tree(tuple(names), self.parents[order], self.lengths[order], self.support[order])
        order = np.concatenate([chosen, np.setdiff1d(np.arange(len(self.parents)), chosen)])
        renumbered = np.full(len(order) + 1, -1)
        renumbered[order] = np.arange(len(order))
        parents = renumbered[self.parents[order]]
        return Tree.from_parents(names, parents, self.lengths[order], self.support[order])

    @property
    def newick(self) -> str:
        """Support, where known, is each inner node's label, as a percentage."""
        return self.newick_with(list(map(quote_name, self.leaves)))

    def newick_with(self, leaves: Sequence[str]) -> str:
        """Newick in which the leaves are written just so."""
        support = self.support[len(leaves) :].tolist()
        return self.bracketed([*leaves, *("" if math.isnan(s) else f"{100 * s:.0f}" for s in support)]) + ";"

    def bracketed(self, labels: Sequence[str]) -> str:
        """Newick without its semicolon, given the text that stands before each node's length."""
        text: dict[int, str] = {}
        for node, (label, length) in enumerate(zip(labels, self.lengths.tolist(), strict=True)):
            if below := self.children[node]:
                label = f"({','.join(text.pop(child) for child in below)}){label}"
            text[node] = label if math.isnan(length) else f"{label}:{length:.9g}"
        return text[self.root]

    def __repr__(self) -> str:
        return f"Tree({len(self.leaves)} leaves)"

    def _repr_svg_(self) -> str:
        from lexiphylo.report.drawing import tree_svg

        return tree_svg(self)


def _children(parents: list[int]) -> list[list[int]]:
    children: list[list[int]] = [[] for _ in parents]
    for node, parent in enumerate(parents):
        if parent >= 0:
            children[parent].append(node)
    return children


def _preorder(children: list[list[int]], root: int) -> list[int]:
    order, stack = [], [root]
    while stack:
        order.append(stack.pop())
        stack.extend(reversed(children[order[-1]]))
    return order
