"""A constraint as the search meets it: the junctions that a pruned subtree may not pass."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexiphylo.inference.constraint import required_splits
from lexiphylo.inference.native.unrooted import Integers, as_int, slot_of, walk
from lexiphylo.kernels.compiling import inner_kernel
from lexiphylo.trees.tree import Tree


class Fence(NamedTuple):
    """`sides[node, side]` has a bit for each required branch: does the node lead to a taxon on that side?"""

    sides: NDArray[np.uint64]
    closed: NDArray[np.bool_]
    order: Integers
    parents: Integers

    @staticmethod
    def of(constraint: Tree | None, taxa: Sequence[str]) -> "Fence":
        named, required = (0, set[int]()) if constraint is None else required_splits(constraint, taxa)
        splits = [(side, side ^ named) for side in required if side < side ^ named]
        sides = np.zeros((2 * len(taxa) - 2, 2, -(-len(splits) // 64)), dtype=np.uint64)
        for index, split in enumerate(splits):
            for side, mask in enumerate(split):
                members = [row for row in range(len(taxa)) if mask >> row & 1]
                sides[members, side, index // 64] |= np.uint64(1 << index % 64)
        return Fence.around(sides)

    @staticmethod
    def around(sides: NDArray[np.uint64]) -> "Fence":
        """With room of its own to work in."""
        return Fence(sides.copy(), np.zeros(len(sides), np.bool_), *np.empty((2, len(sides)), np.int64))


@inner_kernel
def close_junctions(fence: Fence, links: Integers, junction: int, slot: int) -> None:
    """For the subtree in this slot of a tree that respects the constraint.

    A subtree that shares a side of a required branch with taxa outside itself must not come between those of
    the other side. So it may not pass a junction where both ways onward lead to the other side.
    """
    sides, order, words = fence.sides, fence.order, fence.sides.shape[2]
    if not words:
        return
    count = walk(links, junction, as_int(-1), order, fence.parents)
    moved, left, right = (
        links[junction, slot],
        links[junction, (slot + 1) % 3],
        links[junction, (slot + 2) % 3],
    )
    # The first pass gathers the sides, which the second needs for the whole tree.
    for settled in False, True:
        for index in range(count - 1, 0, -1):
            node, crossed = order[index], np.uint64(0)
            if links[node, 1] < 0:
                continue
            up = slot_of(links, node, fence.parents[node])
            one, other = links[node, (up + 1) % 3], links[node, (up + 2) % 3]
            for side in range(2):
                for word in range(words):
                    if settled:
                        tied = sides[moved, side, word] & (sides[left, side, word] | sides[right, side, word])
                        crossed |= tied & sides[one, 1 - side, word] & sides[other, 1 - side, word]
                    else:
                        sides[node, side, word] = sides[one, side, word] | sides[other, side, word]
            fence.closed[node] = crossed != 0
