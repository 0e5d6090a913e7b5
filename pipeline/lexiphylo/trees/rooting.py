"""Rooting. Lengths and support belong to branches, so they stay with their splits when the root moves."""

from collections.abc import Iterable

import numpy as np

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.trees.loading import TreeLike, as_tree
from lexiphylo.trees.tree import Tree


def root_at_midpoint(tree: TreeLike) -> Tree:
    """Root halfway along the longest path between two leaves. A branch of unknown length counts as 1."""
    tree = as_tree(tree)
    if len(tree.leaves) < 2:
        return tree
    parents, lengths = tree.parents.tolist(), np.nan_to_num(tree.lengths, nan=1.0).clip(min=0).tolist()
    # For each node, its farthest leaf so far and the distance to it.
    farthest = {leaf: (0.0, leaf) for leaf in range(len(tree.leaves))}
    longest, node = -1.0, 0
    for child, parent in enumerate(parents[:-1]):
        arm = (farthest[child][0] + lengths[child], farthest[child][1])
        other = farthest.get(parent)
        farthest[parent] = max(arm, other or arm)
        if other and arm[0] + other[0] > longest:
            longest, node = arm[0] + other[0], farthest[parent][1]
    # The midpoint lies on the path's longer arm, so it is reached by climbing from that arm's leaf.
    remaining = longest / 2
    while remaining > lengths[node] and parents[node] != tree.root:
        remaining -= lengths[node]
        node = parents[node]
    return root_above(tree, node, min(1.0, remaining / lengths[node]) if lengths[node] else 0.5)


def root_on_outgroup(tree: TreeLike, names: str | Iterable[str]) -> Tree:
    """Root in the middle of the branch that separates these leaves from all others."""
    tree = as_tree(tree)
    outgroup = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    check_outgroup(tree.leaves, outgroup)
    mask = sum(1 << tree.leaves.index(name) for name in outgroup)
    sides = (mask, mask ^ ((1 << len(tree.leaves)) - 1))
    for node, clade in enumerate(tree.clades()):
        if clade in sides:
            return root_above(tree, node, None)
    raise LexiphyloError(f"no branch separates {some_of(outgroup)} from the rest; root on just one of them")


def check_outgroup(languages: Iterable[str], outgroup: list[str]) -> None:
    """Fail unless the outgroup is some, but not all, of the languages."""
    known = list(languages)
    if unknown := [name for name in outgroup if name not in known]:
        raise LexiphyloError(f"the outgroup {some_of(unknown)} is unknown; choose from {some_of(known, 12)}")
    if not 0 < len(set(outgroup)) < len(known):
        raise LexiphyloError("an outgroup needs at least one language, and must leave one over")


def root_above(tree: Tree, node: int, share: float | None) -> Tree:
    """Root on the branch above `node`, at this share of the way up, or else in its middle."""
    parents = [*tree.parents.tolist(), -1]
    lengths, support = np.append(tree.lengths, np.nan), np.append(tree.support, np.nan)
    root, above = len(parents) - 1, parents[node]
    if share is not None:
        lower = lengths[node] * share
    elif above == tree.root and len(tree.children[above]) == 2:
        # The old root splits this branch in two, so its middle may lie on the other piece.
        lower = lengths[tree.children[above]].mean()
    else:
        lower = lengths[node] / 2
    below, length, backing = root, lengths[node] - lower, support[node]
    parents[node], lengths[node] = root, lower
    # Reverse the path to the old root: each node on it takes over the branch that hung below it.
    while above >= 0:
        following = parents[above], lengths[above], support[above]
        parents[above], lengths[above], support[above] = below, length, backing
        below, (above, length, backing) = above, following
    return Tree.from_parents(tree.leaves, parents, lengths, support)
