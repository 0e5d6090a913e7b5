"""Starting trees by Fitch parsimony, 64 characters to a machine word."""

import numpy as np
from numpy.typing import NDArray

from lexiphylo.inference.native.unrooted import Integers, as_int, inner_kernel, regraft, slot_of, walk
from lexiphylo.kernels.compiling import kernel
from lexiphylo.kernels.simd import count_bits, load, splat, store, total
from lexiphylo.matrix import CharacterMatrix

#: For each node and state, a bit for each character: may the node have this state?
StateSets = NDArray[np.uint64]

_WORDS = 4


def state_sets(matrix: CharacterMatrix) -> StateSets:
    """The tips' sets, over the characters that can tell trees apart."""
    cells = matrix.cells.compress(matrix.informative(), axis=1)
    cells = np.pad(cells, ((0, 0), (0, -cells.shape[1] % (64 * _WORDS))))
    return np.stack([np.packbits(cells != other, axis=1) for other in (1, 0)], axis=1).view(np.uint64)


def add_stepwise(sets: StateSets, random: np.random.Generator) -> Integers:
    """The links of a stepwise addition tree."""
    taxa = len(sets)
    order = random.permutation(taxa)
    links = np.full((2 * taxa - 2, 3), -1, dtype=np.int64)
    links[taxa], links[order[:3], 0] = order[:3], taxa
    junctions = np.arange(taxa + 1, len(links))
    links[junctions, 0], links[order[3:], 0] = order[3:], junctions
    _place_subtrees(links, sets, 3 * junctions)
    return links


def rearrange(links: Integers, sets: StateSets, random: np.random.Generator, rounds: int) -> None:
    """Move every subtree to its most parsimonious branch, for some rounds or until none moves."""
    for _ in range(rounds):
        if not _place_subtrees(links, sets, random.permutation(np.arange(3 * len(sets), links.size))):
            break


@inner_kernel
def _fitch(target: StateSets, left: StateSets, right: StateSets) -> None:
    words = target.shape[1]
    for word in range(0, words, _WORDS):
        zero = load(left, word, _WORDS) & load(right, word, _WORDS)
        one = load(left, words + word, _WORDS) & load(right, words + word, _WORDS)
        # With two states, sets that do not meet have both states as their union.
        store(target, word, zero | ~one)
        store(target, words + word, one | ~zero)


@inner_kernel
def _added_changes(subtree: StateSets, left: StateSets, right: StateSets) -> int:
    words, changes = subtree.shape[1], splat(0, subtree, _WORDS)
    for word in range(0, words, _WORDS):
        zero = load(left, word, _WORDS) & load(right, word, _WORDS)
        one = load(left, words + word, _WORDS) & load(right, words + word, _WORDS)
        agreed = (zero & load(subtree, word, _WORDS)) | (one & load(subtree, words + word, _WORDS))
        changes += count_bits((zero | one) & ~agreed)
    return as_int(total(changes))


@kernel
def _place_subtrees(links: Integers, tips: StateSets, subtrees: Integers) -> int:
    """Move each subtree, given as 3 * junction + slot, to its best branch. Returns the changes saved."""
    taxa, nodes, words = len(tips), len(links), tips.shape[2]
    below, above = np.empty((nodes, 2, words), np.uint64), np.empty((nodes, 2, words), np.uint64)
    for cell in range(tips.size):
        below.flat[cell] = tips.flat[cell]
    order, parents = np.empty(nodes, np.int64), np.empty(nodes, np.int64)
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
                _fitch(below[node], below[links[node, (up + 1) % 3]], below[links[node, (up + 2) % 3]])
        moved = below[links[junction, slot]]
        left, right = links[junction, (slot + 1) % 3], links[junction, (slot + 2) % 3]
        present = least = _added_changes(moved, below[left], below[right])
        best = -1
        for side, other in (left, right), (right, left):
            for index in range(1, walk(links, side, junction, order, parents)):
                node = order[index]
                parent = parents[node]
                sibling = links[parent, 0] + links[parent, 1] + links[parent, 2] - node - parents[parent]
                _fitch(above[node], below[other] if parent == side else above[parent], below[sibling])
                changes = _added_changes(moved, above[node], below[node])
                if changes < least:
                    least, best = changes, node
        if best >= 0:
            regraft(links, junction, slot, parents[best], best)
            saved += present - least
    return saved
