"""The generalised quartet distance, exact, with polytomies in both trees.

A node splits the leaves into directions. It anchors the quartet ab|cd if a and b lie in two of them, and c
and d together in a third, so a resolved quartet has two anchors. For one node of each tree, the quartets
that both anchor follow from the table that counts leaves by their direction in each. Most pairs of nodes
anchor nothing together, and are never visited.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lexiphylo.errors import LexiphyloError
from lexiphylo.kernels.compiling import kernel
from lexiphylo.trees.loading import TreeLike, as_tree
from lexiphylo.trees.tree import Tree

#: More than Glottolog has languoids, and few enough that every count fits 64 bits.
MOST_LEAVES = 30_000

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Quartets:
    """The quartets that both trees resolve: in the `same` way, or in `different` ways."""

    same: int
    different: int

    @property
    def gqd(self) -> float | None:
        return self.different / (self.same + self.different) if self.same or self.different else None


def gqd(tree: TreeLike, reference: TreeLike) -> float | None:
    """Among the quartets resolved in both trees, the share resolved differently; None if there are none.

    Leaves that only one tree has are left out. Roots and branch lengths play no part.
    """
    return count_quartets(as_tree(tree), as_tree(reference)).gqd


def count_quartets(tree: Tree, reference: Tree) -> Quartets:
    """Count on the leaves that the trees share."""
    known = set(reference.leaves)
    shared = [leaf for leaf in tree.leaves if leaf in known]
    if len(shared) > MOST_LEAVES:
        raise LexiphyloError(f"the trees share more than {MOST_LEAVES:,} leaves; prune one of them")
    if len(shared) < 4:
        return Quartets(0, 0)
    pruned = (
        whole if len(whole.leaves) == len(shared) else whole.select(shared) for whole in (tree, reference)
    )
    # Memory grows with the first tree's largest polytomy.
    first, second = sorted(pruned, key=_most_children)
    leaf_of = {name: leaf for leaf, name in enumerate(second.leaves)}
    counterparts = np.array([leaf_of[name] for name in first.leaves], dtype=np.int64)
    rows, columns = _most_children(first) + 1, _most_children(second) + 1
    same, different = _count(
        *_links(first),
        *_links(second),
        counterparts,
        np.zeros((len(second.parents), rows), dtype=np.int32),
        np.zeros(rows * columns, dtype=np.int64),
        np.zeros((max(rows, columns), 9), dtype=np.int64),
    )
    return Quartets(same // 8, different // 4)


def resolved_quartets(tree: Tree) -> int:
    """How many quartets the tree resolves, counted by their two anchors."""
    leaves, anchors = len(tree.leaves), 0
    sizes = [1] * leaves
    for children in tree.children[leaves:]:
        below = [sizes[child] for child in children]
        sizes.append(sum(below))
        directions = [*below, leaves - sizes[-1]]
        squares = sum(size**2 for size in directions)
        for size in directions:
            anchors += math.comb(size, 2) * ((leaves - size) ** 2 - squares + size**2) // 2
    return anchors // 2


def _most_children(tree: Tree) -> int:
    return int(np.bincount(tree.parents[:-1]).max())


def _links(tree: Tree) -> tuple[Integers, Integers, Integers]:
    """Each node's parent; the nodes sorted by parent; and where each node's children start among those."""
    parents = tree.parents.astype(np.int64)
    children = np.argsort(parents[:-1], kind="stable")
    return parents, children, np.searchsorted(parents[children], np.arange(len(parents) + 1))


@kernel
def _count(
    parents: Integers,
    children: Integers,
    starts: Integers,
    other_parents: Integers,
    other_children: Integers,
    other_starts: Integers,
    counterparts: Integers,
    below: NDArray[np.int32],
    table: Integers,
    sums: Integers,
) -> tuple[int, int]:
    """8 times the same quartets, and 4 times the different ones. The last three arrays are work space."""
    leaves, root = len(counterparts), len(other_parents) - 1
    sizes, other_sizes = _sizes(parents, leaves), _sizes(other_parents, leaves)
    # With the leaves lined up in depth-first order, each node's are one stretch.
    offsets, lined_up = np.zeros(len(parents), np.int64), np.zeros(leaves, np.int64)
    for node in range(len(parents) - 1, leaves - 1, -1):
        offset = offsets[node]
        for child in children[starts[node] : starts[node + 1]]:
            offsets[child] = offset
            offset += sizes[child]
    for leaf in range(leaves):
        lined_up[offsets[leaf]] = counterparts[leaf]

    same = different = 0
    reached_from, reached = np.zeros(root + 1, np.int64), np.zeros(root + 1, np.int64)
    for node in range(leaves, len(parents)):
        # `below[other, row]` counts the leaves under both `other` and this node's child number `row`.
        last_row, first = starts[node + 1] - starts[node], root + 1
        for row in range(last_row):
            child = children[starts[node] + row]
            for leaf in lined_up[offsets[child] : offsets[child] + sizes[child]]:
                below[leaf, row] = 1
                # Each new path goes in front of the earlier ones, so that children precede their parents.
                other, steps = leaf, 0
                while other >= 0 and reached_from[other] != node:
                    reached_from[other] = node
                    other, steps = other_parents[other], steps + 1
                other, first = leaf, first - steps
                for place in range(first, first + steps):
                    reached[place], other = other, other_parents[other]
        for other in reached[first:]:
            if other < leaves:
                continue
            # The last row and the last column are the directions of the two roots.
            last_column = other_starts[other + 1] - other_starts[other]
            width, inside, most = last_column + 1, 0, 0
            for column in range(last_column):
                child, shared = other_children[other_starts[other] + column], 0
                for row in range(last_row):
                    table[row * width + column] = below[child, row]
                    below[other, row] += below[child, row]
                    shared += below[child, row]
                    below[child, row] = 0
                table[last_row * width + column] = other_sizes[child] - shared
                inside, most = inside + shared, max(most, shared)
            if most == sizes[node]:
                continue  # All of the node's leaves lie in one direction, so no quartet has both anchors.
            for row in range(last_row):
                table[row * width + last_column] = sizes[children[starts[node] + row]] - below[other, row]
            table[last_row * width + last_column] = leaves - other_sizes[other] - sizes[node] + inside
            if last_row == last_column == 2:
                agreeing, conflicting = _anchored_by_forks(table)
            else:
                agreeing, conflicting = _anchored(table, last_row + 1, width, leaves, sums)
            same, different = same + agreeing, different + conflicting
        for row in range(last_row):
            below[root, row] = 0
    return same, different


@kernel
def _sizes(parents: Integers, leaves: int) -> Integers:
    sizes = np.zeros(len(parents), np.int64)
    for node in range(len(parents) - 1):
        sizes[node] += node < leaves
        sizes[parents[node]] += sizes[node]
    return sizes


# The sums kept for each row, and each column, of a table whose cell is x. `y` is the rest of the cell's
# column (for a row's sums) or of its row (for a column's).
_ROW_X, _ROW_XX, _ROW_XY, _ROW_YY, _COLUMN_X, _COLUMN_XX, _COLUMN_XY, _COLUMN_YY, _OVERLAP = range(9)


@kernel(_nrt=False)
def _anchored_by_forks(table: Integers) -> tuple[int, int]:
    """As `_anchored`, for the commonest case: three rows and columns have few enough terms to list."""
    same = different = 0
    for i, k, m in (0, 3, 6), (3, 6, 0), (6, 0, 3):
        for j, p, q in (0, 1, 2), (1, 2, 0), (2, 0, 1):
            x = table[i + j]
            same += 2 * x * (x - 1) * (table[k + p] * table[m + q] + table[k + q] * table[m + p])
            with_row_k = table[k + j] * (table[i + p] * table[m + q] + table[i + q] * table[m + p])
            with_row_m = table[m + j] * (table[i + p] * table[k + q] + table[i + q] * table[k + p])
            different += x * (with_row_k + with_row_m)
    return same, different


@kernel(_nrt=False)
def _anchored(table: Integers, height: int, width: int, leaves: int, sums: Integers) -> tuple[int, int]:
    """Count the quartets that two nodes both anchor, by inclusion and exclusion over their flat table.

    Same: c and d share a cell; a and b each have a row and a column to themselves.
    Different: d shares its row with c and its column with b; a has a row and a column to itself.
    """
    # The counts are symmetric, and the last step is cheaper with the shorter side as rows.
    rows, columns, down, across = (height, width, width, 1) if height <= width else (width, height, 1, width)
    for line in range(columns):
        for kind in range(_OVERLAP + 1):
            sums[line, kind] = 0
    squares = same = different = 0
    for i in range(rows):
        for j in range(columns):
            x = table[i * down + j * across]
            sums[i, _ROW_X] += x
            sums[j, _COLUMN_X] += x
            sums[i, _ROW_XX] += x * x
            sums[j, _COLUMN_XX] += x * x
            squares += x * x
    for i in range(rows):
        for j in range(columns):
            x = table[i * down + j * across]
            in_row, in_column = sums[i, _ROW_X] - x, sums[j, _COLUMN_X] - x
            sums[i, _ROW_XY] += x * in_column
            sums[i, _ROW_YY] += in_column * in_column
            sums[j, _COLUMN_XY] += x * in_row
            sums[j, _COLUMN_YY] += in_row * in_row
    for i in range(rows):
        for j in range(columns):
            x = table[i * down + j * across]
            if x == 0:
                continue
            in_row, in_column = sums[i, _ROW_X] - x, sums[j, _COLUMN_X] - x
            elsewhere = leaves - in_row - in_column - x
            one_row = sums[j, _COLUMN_YY] - in_row * in_row
            one_column = sums[i, _ROW_YY] - in_column * in_column
            one_cell = squares - sums[i, _ROW_XX] - sums[j, _COLUMN_XX] + x * x
            same += x * (x - 1) * (elsewhere * elsewhere - one_row - one_column + one_cell)
            in_row_of_b = in_row * (sums[j, _COLUMN_XY] - x * in_row)
            in_column_of_c = in_column * (sums[i, _ROW_XY] - x * in_column)
            different += x * (elsewhere * in_row * in_column - in_row_of_b - in_column_of_c)
            # An `a` in b's row and c's column was just taken away twice. Such quartets are the corners of
            # rectangles: pairs of cells from two rows' overlap, less those in one column.
            for k in range(i):
                product = x * table[k * down + j * across]
                sums[k, _OVERLAP] += product
                different -= 2 * product * product
        for k in range(i):
            different += 2 * sums[k, _OVERLAP] * sums[k, _OVERLAP]
            sums[k, _OVERLAP] = 0
    return same, different
