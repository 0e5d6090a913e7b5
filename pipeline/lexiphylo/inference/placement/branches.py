"""The branch of a fixed tree on which a new language lies, and how often redrawn concepts agree.

The branch is the one that lengthens the tree least by balanced minimum evolution (Desper & Gascuel 2002),
which is what neighbour joining aims at. Only the tree's shape is used, so any method's tree will do.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexiphylo.alignment.likeness import Indices
from lexiphylo.inference.placement.matches import Known, Match
from lexiphylo.trees.tree import Tree

REPLICATES = 100
#: The tree is cut down to this many of the most similar languages. Farther ones would hardly count.
_NEIGHBOURS = 40
_LEAST_LIKENESS = 0.02

Floats = NDArray[np.float64]


class Place(NamedTuple):
    """The branch above `node`, and the share of the replicates that chose it."""

    node: int
    support: float


def find_places(
    known: Known, match: Match, tree: Tree, kin: NDArray[np.bool_], random: np.random.Generator
) -> list[Place]:
    """The place that all concepts give, and then the others, likeliest first.

    The tree is rooted, and its leaves are the known languages in their order. Only those of `kin` count.
    """
    candidates = np.flatnonzero(kin & np.isfinite(match.scores))
    near = np.sort(candidates[np.argsort(-match.similarity[candidates], kind="stable")[:_NEIGHBOURS]])
    if len(near) == 1:
        return [Place(int(near[0]), 1.0)]
    count = len(match.concepts)
    draws = np.vstack([np.ones(count), random.multinomial(count, np.full(count, 1 / count), REPLICATES)])
    found, *redrawn = best_branches(tree, near, *_distances(known, match, near, draws)).tolist()
    counts = Counter(redrawn)
    others = sorted(counts.keys() - {found}, key=lambda node: (-counts[node], node))
    return [Place(node, counts[node] / REPLICATES) for node in (found, *others)]


def _distances(known: Known, match: Match, near: Indices, draws: Floats) -> tuple[Floats, Floats]:
    """For each draw: from the new language to its neighbours, and among them, over the same concepts."""
    has = match.has[:, near].astype(np.float64)
    new = draws @ match.likeness(near) / (draws @ has).clip(min=1)
    # Two neighbours may share no concept, so what the new language says of them counts as one more.
    guess = np.minimum(new[:, :, None], new[:, None])
    summed = np.tensordot(draws, known.among(near, match.concepts), 1)
    among = (summed + guess) / (np.tensordot(draws, has[:, :, None] * has[:, None], 1) + 1)
    return -np.log(new.clip(min=_LEAST_LIKENESS)), -np.log(among.clip(min=_LEAST_LIKENESS))


def best_branches(tree: Tree, leaves: Indices, new: Floats, among: Floats) -> Indices:
    """A node for each draw, given its distances from the `new` language to the leaves, and `among` them."""
    nodes, inside = _pruned(tree, leaves)
    top, nodes, inside = nodes[-1], nodes[:-1], inside[:-1]
    lies_under = inside @ inside.T == inside.sum(axis=1)[:, None]
    # The two branches at the root are one, as far as distances can tell.
    halves = np.flatnonzero(lies_under.sum(axis=1) == 1)
    counted = np.arange(len(nodes)) != halves[0]
    weights = 0.5 ** ((lies_under & counted) @ (1 - inside) + (~lies_under & counted) @ inside)
    below, above = (weights * side / (weights * side).sum(axis=1)[:, None] for side in (inside, 1 - inside))
    down, up, across = new @ below.T, new @ above.T, ((below @ among) * above).sum(axis=2)
    best = (down + up - across).round(9).argmin(axis=1)
    # There the language joins the nearer side, unless the sides are nearer to each other than to it.
    sides, draw = down[:, halves], np.arange(len(new))
    at_root = np.where(sides.min(axis=1) > across[draw, best], top, nodes[halves[sides.argmin(axis=1)]])
    return np.where(np.isin(best, halves), at_root, nodes[best])


def _pruned(tree: Tree, leaves: Indices) -> tuple[Indices, Floats]:
    """The nodes that remain with only these leaves, the top one last, and 1 for the leaves below each."""
    below = defaultdict[int, list[int]](list)
    for position, node in enumerate(leaves.tolist()):
        while node >= 0:
            below[node].append(position)
            node = int(tree.parents[node])
    lowest = {tuple(below[node]): node for node in sorted(below, reverse=True)}
    nodes = sorted(lowest.values())
    inside = np.zeros((len(nodes), len(leaves)))
    for row, node in zip(inside, nodes, strict=True):
        row[below[node]] = 1
    return np.array(nodes), inside


def attached(tree: Tree, places: Mapping[str, Place]) -> Tree:
    """The tree's shape, with each of these new leaves on its branch. Only their joints have support.

    Languages on one branch share a joint, since they were not compared with each other.
    """
    count, added = len(tree.leaves), len(places)
    # The new leaves follow the old ones, so each inner node moves up.
    parents = [parent if parent < 0 else parent + added for parent in tree.parents.tolist()]
    parents[count:count] = [0] * added
    support, joints = [np.nan] * len(parents), dict[int, int]()
    for leaf, place in enumerate(places.values(), count):
        node = place.node + added * (place.node >= count)
        if node not in joints:
            joints[node] = len(parents)
            parents.append(parents[node])
            support.append(place.support)
        parents[leaf] = parents[node] = joints[node]
        support[joints[node]] = min(support[joints[node]], place.support)
    return Tree.from_parents([*tree.leaves, *places], parents, support=support)
