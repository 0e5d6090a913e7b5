"""The very parsimony trees that RAxML-NG 1.2 gives Pythia on Linux, seed for seed.

Pythia's model is steep: a change of 0.005 in the trees' mean distance can move it by 0.1, so merely similar
trees would not reproduce its predictions. Hence taxa are added in RAxML-NG's order, and ties are broken as
it breaks them.

A branch has two ends. Of n taxa, ends 0 to n-1 are at the tips, and each junction has the next three. A set
of states is two words for 64 characters: where it allows 0, and where it allows 1.
"""

from collections import deque
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from lexiphylo.inference.native.parsimony import WORDS, conflicts, fitch, sets_at, state_sets
from lexiphylo.inference.native.unrooted import Integers, to_tree
from lexiphylo.kernels.compiling import inner_kernel, kernel
from lexiphylo.kernels.simd import splat, total
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.tree import Tree

Words = NDArray[np.uint64]

_RAND_MAX = 2**31 - 1


def addition_trees(matrix: CharacterMatrix, seed: int, count: int) -> list[Tree]:
    """What `raxml-ng --start --tree pars{COUNT} --seed SEED` writes, for four or more taxa."""
    tips = state_sets(matrix)
    taxa, _, words = tips.shape
    views = np.empty((words, 4 * taxa - 6, 2), dtype=np.uint64)
    branches = np.empty((2 * taxa - 3, 2, words), dtype=np.uint64)
    trees = []
    for tree_seed in islice(_c_random(seed), count):
        far, branch_of, ends, stack = np.zeros((4, 4 * taxa - 6), dtype=np.int64)
        views[:] = ~np.uint64(0)
        _add_taxa(tips, _shuffled(taxa, tree_seed), far, branch_of, ends, stack, views, branches)
        neighbours = np.where(far < taxa, far, taxa + (far - taxa) // 3)
        links = np.full((2 * taxa - 2, 3), -1, dtype=np.int64)
        links[:taxa, 0], links[taxa:] = neighbours[:taxa], neighbours[taxa:].reshape(-1, 3)
        trees.append(to_tree(matrix.taxa, links))
    return trees


def _c_random(seed: int) -> Iterator[int]:
    """The GNU C library's `rand` after `srand(seed)`: an additive generator with lags 3 and 31."""
    state = deque([seed % 2**31 or 1])
    while len(state) < 31:
        state.append(state[-1] * 16807 % _RAND_MAX)
    state.rotate(-3)

    def numbers() -> Iterator[int]:
        while True:
            state.append((state[-3] + state.popleft()) % 2**32)
            yield state[-1] >> 1

    return islice(numbers(), 310, None)


def _shuffled(count: int, seed: int) -> Integers:
    order = list(range(count))
    for last, number in zip(reversed(range(count)), _c_random(seed), strict=False):
        other = min(int(number / _RAND_MAX * (last + 1)), last)
        order[last], order[other] = order[other], order[last]
    return np.array(order, dtype=np.int64)


@kernel(_nrt=False)
def _add_taxa(
    tips: Words,
    order: Integers,
    far: Integers,
    branch_of: Integers,
    ends: Integers,
    stack: Integers,
    views: Words,
    branches: Words,
) -> None:
    """Fill `far`, each end's other end. `ends[branch]` is the end that keeps the number when it is split.

    `views[word, end]` is the Fitch set of all that lies behind an end, and `branches` has the set of the
    whole tree when rooted on each branch, against which a new taxon's cost is counted.
    """
    taxa, words = len(tips), tips.shape[2]
    for step in range(taxa):
        tip = order[step]
        stem, branch = (taxa + step, step) if step < 3 else (taxa + 3 * (step - 2), 2 * step - 3)
        if step < 3:
            for first in range(3):
                far[order[first]], far[taxa + first] = taxa + first, order[first]
                branch_of[order[first]] = branch_of[taxa + first] = first
        else:
            best = _cheapest(tips[tip], branches, branch)
            near, other = ends[best], far[ends[best]]
            far[near], far[stem + 1], far[other], far[stem + 2] = stem + 1, near, stem + 2, other
            branch_of[stem + 1], ends[branch + 1] = best, stem + 2
            branch_of[other] = branch_of[stem + 2] = branch + 1
            # So far the new taxon is wholly unknown, and changes nothing.
            for word in range(words):
                for state in range(2):
                    views[word, stem + 1, state] = views[word, other, state]
                    views[word, stem + 2, state] = views[word, near, state]
                    views[word, stem, state] = branches[best, state, word]
                    branches[branch + 1, state, word] = branches[best, state, word]
        far[tip], far[stem], ends[branch] = stem, tip, stem
        branch_of[tip] = branch_of[stem] = branch
        for word in range(words):
            view = views[word]
            view[tip, 0], view[tip, 1] = tips[tip, 0, word], tips[tip, 1, word]
            # Within one word, the change seldom reaches more than a few branches.
            stack[0], waiting = tip, 1
            while waiting:
                waiting -= 1
                end = stack[waiting]
                changed = branch_of[end]
                branches[changed, 0, word], branches[changed, 1, word] = _joined(view, end, far[end])
                if far[end] < taxa:
                    continue
                slot = (far[end] - taxa) % 3
                for turn in range(1, 3):
                    onward, aside = (
                        far[end] - slot + (slot + turn) % 3,
                        far[end] - slot + (slot + 2 * turn) % 3,
                    )
                    zero, one = _joined(view, end, far[aside])
                    if zero != view[onward, 0] or one != view[onward, 1]:
                        view[onward, 0], view[onward, 1] = zero, one
                        stack[waiting] = onward
                        waiting += 1


@inner_kernel
def _joined(view: Words, left: int, right: int) -> tuple[np.uint64, np.uint64]:
    return fitch((view[left, 0], view[left, 1]), (view[right, 0], view[right, 1]))


@inner_kernel
def _cheapest(tip: Words, branches: Words, count: int) -> int:
    """The first of the branches on which this taxon adds the fewest changes."""
    words, best, least = tip.shape[1], 0, 2**62
    for branch in range(count):
        changes = splat(0, tip, WORDS)
        for word in range(0, words, WORDS):
            changes += conflicts(sets_at(tip, word), sets_at(branches[branch], word))
        if np.int64(total(changes)) < least:
            best, least = branch, int(np.int64(total(changes)))
    return best
