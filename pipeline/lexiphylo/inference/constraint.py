"""Constraint trees: what is already known, as branches that a tree must have.

A constraint may have polytomies. Its root and lengths do not count, nor the leaves that only one tree has.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.trees.rooting import root_on_outgroup
from lexiphylo.trees.tree import Tree


def check_constraint(constraint: Tree, taxa: Sequence[str]) -> None:
    """Fail unless it names only these taxa, and rules out some tree."""
    known = set(taxa)
    if unknown := [name for name in constraint.leaves if name not in known]:
        raise LexiphyloError(
            f"the constraint tree names {some_of(unknown)}, but the data do not; "
            f"remove them from it, or spell them as in {some_of(list(taxa))}"
        )
    if not constraint.splits():
        raise LexiphyloError(
            "the constraint tree rules out nothing; put two or more names inside a group and two outside, "
            "as in ((A,B),C,D);"
        )


def required_splits(constraint: Tree, taxa: Sequence[str]) -> tuple[int, set[int]]:
    """As masks over `taxa`: those that the constraint names, and both sides of each of its inner branches."""
    masks = constraint.clades(taxa)
    named = masks[-1]
    sides = [mask for mask in masks if 1 < mask.bit_count() < named.bit_count() - 1]
    return named, {*sides, *(side ^ named for side in sides)}


def respects(tree: Tree, constraint: Tree) -> bool:
    """Whether the tree has every branch of the constraint."""
    named, sides = required_splits(constraint, tree.leaves)
    clades = {clade & named for clade in tree.clades()}
    return all(side in clades or side ^ named in clades for side in sides)


def imposed(tree: Tree, constraint: Tree | None) -> NDArray[np.bool_]:
    """For each node, whether the branch above it parts the constraint's leaves as the constraint does."""
    if constraint is None:
        return np.zeros(len(tree.parents), dtype=np.bool_)
    named, sides = required_splits(constraint, tree.leaves)
    return np.array([clade & named in sides for clade in tree.clades()])


def conformed(tree: Tree, constraint: Tree) -> Tree:
    """A topology that respects the constraint, and follows the tree in what that leaves open."""
    if respects(tree, constraint):
        return tree
    frame, leaves = _with_free_leaves(constraint, tree), tree.leaves
    parents, clades = frame.parents.tolist(), frame.clades()
    for node, children in enumerate(frame.children):
        if len(children) > 2:
            # One leaf stands for each child, and one more for all that lies outside.
            stand_ins = [leaves[clades[child].bit_length() - 1] for child in children]
            if outside := clades[-1] ^ clades[node]:
                stand_in = leaves[outside.bit_length() - 1]
                shape = root_on_outgroup(tree.select([*stand_ins, stand_in]), stand_in).select(stand_ins)
            else:
                shape = tree.select(stand_ins)
            added = range(len(parents), len(parents) + shape.root - len(children))
            nodes = [*children, *added, node]
            parents += [node] * len(added)
            for below, above in enumerate(shape.parents[:-1].tolist()):
                parents[nodes[below]] = nodes[above]
    return Tree.from_parents(leaves, parents)


def _with_free_leaves(constraint: Tree, tree: Tree) -> Tree:
    """The constraint on all the tree's leaves: each one that it lacks joins one that is near in the tree."""
    leaf_of = {name: leaf for leaf, name in enumerate(constraint.leaves)}
    near = [leaf_of.get(name, -1) for name in tree.leaves] + [-1] * (len(tree.parents) - len(tree.leaves))
    branches = list(enumerate(tree.parents[:-1].tolist()))
    for node, parent in branches:
        near[parent] = max(near[parent], near[node])
    for node, parent in reversed(branches):
        near[node] = near[parent] if near[node] < 0 else near[node]
    shifted = np.where(constraint.parents < 0, -1, constraint.parents + len(tree.leaves))
    return Tree.from_parents(tree.leaves, np.concatenate([shifted[near[: len(tree.leaves)]], shifted]))
