"""Starting trees by Fitch parsimony, 64 characters to a machine word."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexiphylo.inference.native.unrooted import Integers, as_int, regraft, slot_of, walk
from lexiphylo.kernels.compiling import inner_kernel, kernel
from lexiphylo.kernels.simd import count_bits, load, splat, store, total
from lexiphylo.matrix import CharacterMatrix

#: For each node and state, a bit for each character: may the node have this state?
StateSets = NDArray[np.uint64]
#: The bits of states 0 and 1, as two words or two vectors of words.
Sets = tuple[Any, Any]

WORDS = 4


def state_sets(matrix: CharacterMatrix) -> StateSets:
    """The tips' sets, over the characters that can tell trees apart."""
    cells = matrix.cells.compress(matrix.informative(), axis=1)
    cells = np.pad(cells, ((0, 0), (0, -cells.shape[1] % (64 * WORDS))))
    return np.stack([np.packbits(cells != other, axis=1) for other in (1, 0)], axis=1).view(np.uint64)


def add_stepwise(sets: StateSets, random: np.random.Generator) -> Integers:
    """The links of a stepwise addition tree."""
    taxa = len(sets)
    order = random.permutation(taxa)
    links = np.full((2 * taxa - 2, 3), -1, dtype=np.int64)
    links[taxa], links[order[:3], 0] = order[:3], taxa
    junctions = np.arange(taxa + 1, len(links))
    links[junctions, 0], links[order[3:], 0] = order[3:], junctions
    _place(links, sets, 3 * junctions)
    return links


def rearrange(links: Integers, sets: StateSets, random: np.random.Generator, rounds: int) -> None:
    """Move every subtree to its most parsimonious branch, for some rounds or until none moves."""
    for _ in range(rounds):
        if not _place(links, sets, random.permutation(np.arange(3 * len(sets), links.size))):
            break


@inner_kernel
def fitch(left: Sets, right: Sets) -> Sets:
    """The sets where two subtrees join. With two states, sets that do not meet have both as their union."""
    zero, one = left[0] & right[0], left[1] & right[1]
    return zero | ~one, one | ~zero


@inner_kernel
def conflicts(left: Sets, right: Sets) -> Any:
    """How many characters must change between two vectors of sets, for each word."""
    return count_bits(~((left[0] & right[0]) | (left[1] & right[1])))


@inner_kernel
def sets_at(node: StateSets, word: int) -> Sets:
    return load(node, word, WORDS), load(node, node.shape[1] + word, WORDS)


@inner_kernel
def _join(target: StateSets, left: StateSets, right: StateSets) -> None:
    words = target.shape[1]
    for word in range(0, words, WORDS):
        zero, one = fitch(sets_at(left, word), sets_at(right, word))
        store(target, word, zero)
        store(target, words + word, one)


@inner_kernel
def _added_changes(subtree: StateSets, left: StateSets, right: StateSets) -> int:
    changes = splat(0, subtree, WORDS)
    for word in range(0, subtree.shape[1], WORDS):
        changes += conflicts(sets_at(subtree, word), fitch(sets_at(left, word), sets_at(right, word)))
    return as_int(total(changes))


def _place(links: Integers, tips: StateSets, subtrees: Integers) -> int:
    """Move each subtree, given as 3 * junction + slot, to its best branch. Returns the changes saved."""
    below, above = np.empty((2, len(links), *tips.shape[1:]), np.uint64)
    order, parents = np.empty((2, len(links)), np.int64)
    below[: len(tips)] = tips
    return _place_subtrees(links, len(tips), subtrees, below, above, order, parents)


@kernel(_nrt=False)
def _place_subtrees(
    links: Integers,
    taxa: int,
    subtrees: Integers,
    below: StateSets,
    above: StateSets,
    order: Integers,
    parents: Integers,
) -> int:
    saved = 0
    for subtree in subtrees:
        junction, slot = subtree // 3, subtree % 3
        if links[junction, 1] < 0:
            # A new taxon enters on any branch, and moves on from there.
            other = links[taxa, 0]
            links[taxa, 0] = links[other, slot_of(links, other, taxa)] = junction
            links[junction, 1], links[junction, 2] = taxa, other
        count = walk(links, junction, as_int(-1), order, parents)
        for index in range(count - 1, 0, -1):
            node = order[index]
            if node >= taxa:
                up = slot_of(links, node, parents[node])
                _join(below[node], below[links[node, (up + 1) % 3]], below[links[node, (up + 2) % 3]])
        moved = below[links[junction, slot]]
        left, right = links[junction, (slot + 1) % 3], links[junction, (slot + 2) % 3]
        present = least = _added_changes(moved, below[left], below[right])
        best = -1
        for side, other in (left, right), (right, left):
            for index in range(1, walk(links, side, junction, order, parents)):
                node = order[index]
                parent = parents[node]
                sibling = links[parent, 0] + links[parent, 1] + links[parent, 2] - node - parents[parent]
                _join(above[node], below[other] if parent == side else above[parent], below[sibling])
                changes = _added_changes(moved, above[node], below[node])
                if changes < least:
                    least, best = changes, node
        if best >= 0:
            regraft(links, junction, slot, parents[best], best)
            saved += present - least
    return saved
