"""The engine's form of a tree: unrooted, binary, and cheap to rearrange in place.

Of n taxa, nodes 0 to n-1 are the tips and the other n-2 are junctions. `links[node, slot]` is a node's
neighbour and `lengths[node, slot]` the branch to it. A junction has three slots; a tip uses only the first.
"""

from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from lexiphylo.inference.model import LONGEST, SHORTEST
from lexiphylo.kernels.compiling import inner_kernel, kernel
from lexiphylo.trees.tree import Tree

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

#: The length of a branch that only resolves a polytomy. It is never fitted, and never reported.
HELD = 1e-12

#: numba compiles a kernel anew for each constant that it is passed, unless the constant goes through these.
as_int = cast(Callable[[Any], int], np.int64)
as_bool = cast(Callable[[bool], bool], np.bool_)


def unroot(tree: Tree) -> tuple[Integers, Floats]:
    """Links and lengths for three or more leaves. Unknown lengths stay NaN."""
    taxa = len(tree.leaves)
    links = np.full((2 * taxa - 2, 3), -1, dtype=np.int64)
    lengths = np.zeros(links.shape)
    degrees, junctions = [0] * len(links), iter(range(taxa, len(links)))

    def connect(one: int, other: int, length: float) -> None:
        for node, neighbour in (one, other), (other, one):
            links[node, degrees[node]], lengths[node, degrees[node]] = neighbour, length
            degrees[node] += 1

    given = tree.lengths.clip(SHORTEST, LONGEST).tolist()
    stems = list(enumerate(given[:taxa]))
    for node in range(taxa, len(tree.parents)):
        below = [stems[child] for child in tree.children[node]]
        while len(below) > (2 if node == tree.root else 1):
            junction = next(junctions)
            connect(junction, *below.pop())
            connect(junction, *below.pop())
            below.insert(0, (junction, HELD))
        stems.append((below[0][0], given[node]))
    connect(below[0][0], below[1][0], min(_rejoined(below[0][1], below[1][1]), LONGEST))
    return links, lengths


def _rejoined(one: float, other: float) -> float:
    return other if one == HELD else one if other == HELD else one + other


def scaled(lengths: Floats, factor: float | Floats) -> Floats:
    """The lengths that are fitted, times a factor."""
    return np.where(lengths == HELD, HELD, lengths * factor)


def bounded(lengths: Floats, longest: float) -> Floats:
    return np.where(lengths == HELD, HELD, lengths.clip(SHORTEST, longest))


def to_tree(taxa: Sequence[str], links: Integers, lengths: Floats | None = None) -> Tree:
    """Rooted at the junction next to the first taxon."""
    order, parents = preorder(links, links[0, 0])
    if lengths is None:
        return Tree.from_parents(taxa, parents)
    slots = (links == parents[:, None]).argmax(axis=1)
    above = lengths[np.arange(len(links)), slots]
    for node in order[1:][above[order[1:]] == HELD]:
        parents[parents == node] = parents[node]
    return Tree.from_parents(taxa, parents, above)


def preorder(links: Integers, root: int) -> tuple[Integers, Integers]:
    """All nodes, each followed by its descendants, and each node's parent."""
    order, parents = np.empty((2, len(links)), dtype=np.int64)
    walk(links, root, -1, order, parents)
    return order, parents


@kernel(_nrt=False)
def walk(links: Integers, root: int, parent: int, order: Integers, parents: Integers) -> int:
    """List in preorder the nodes on `root`'s side of `parent`, and count them."""
    # The nodes that wait their turn are stacked at the far end of `order`.
    count, top = 0, len(order) - 1
    order[top], parents[root] = root, parent
    while top < len(order):
        node = order[top]
        order[count] = node
        count, top = count + 1, top + 1
        for neighbour in links[node]:
            if neighbour >= 0 and neighbour != parents[node]:
                top -= 1
                order[top], parents[neighbour] = neighbour, node
    return count


@inner_kernel
def slot_of(links: Integers, node: int, neighbour: int) -> int:
    return 0 if links[node, 0] == neighbour else 1 if links[node, 1] == neighbour else 2


@inner_kernel
def regraft(links: Integers, junction: int, slot: int, near: int, far: int) -> None:
    """Move a junction, with the subtree in its `slot`, onto the branch between `near` and `far`.

    They take the junction's next two slots, in that order. Every other node keeps its slots.
    """
    left, right = links[junction, (slot + 1) % 3], links[junction, (slot + 2) % 3]
    links[left, slot_of(links, left, junction)] = right
    links[right, slot_of(links, right, junction)] = left
    links[near, slot_of(links, near, far)] = links[far, slot_of(links, far, near)] = junction
    links[junction, (slot + 1) % 3], links[junction, (slot + 2) % 3] = near, far
