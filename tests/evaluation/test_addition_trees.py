from itertools import islice

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from tests.strategies import numbered, seeds

from lexiphylo.evaluation.addition_trees import _c_random, _shuffled, addition_trees
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.tree import Tree


def changes(branches, cells, start):
    """Fitch's count on the whole tree, rooted at the tip `start`."""

    def below(node, parent):
        neighbours = [b if a == node else a for a, b in branches if node in (a, b)]
        parts = [below(other, node) for other in neighbours if other != parent]
        if node < len(cells):
            parts.append((np.array([1, 2, 3])[cells[node]], 0))
        if len(parts) == 1:
            return parts[0]
        (left, left_count), (right, right_count) = parts
        meet = left & right
        return np.where(meet, meet, left | right), left_count + right_count + (meet == 0).sum()

    return below(start, None)[1]


def plain_addition(cells, order):
    """Try each taxon on each branch, counting afresh; the first of the best wins."""
    taxa = len(cells)
    branches = [(taxa, tip) for tip in order[:3]]
    for junction, tip in enumerate(order[3:], taxa + 1):
        options = [
            [*branches[:at], (near, junction), *branches[at + 1 :], (junction, tip), (junction, far)]
            for at, (near, far) in enumerate(branches)
        ]
        branches = min(options, key=lambda option: changes(option, cells, order[0]))
    # Every branch points away from the first junction.
    parents = {far: near for near, far in branches}
    return Tree.from_parents(numbered(taxa), [parents.get(node, -1) for node in range(2 * taxa - 2)])


@given(st.integers(4, 10), st.sampled_from([1, 8, 300]), seeds)
def test_trees_equal_plain_stepwise_addition(taxa, columns, seed):
    cells = np.random.default_rng(seed).integers(0, 3, (taxa, columns))
    trees = addition_trees(CharacterMatrix(tuple(numbered(taxa)), cells), seed, 2)
    for tree, tree_seed in zip(trees, islice(_c_random(seed), 2), strict=True):
        assert tree.splits() == plain_addition(cells, _shuffled(taxa, tree_seed).tolist()).splits()


def test_the_generator_is_the_c_librarys():
    for seed in (0, 1):
        assert list(islice(_c_random(seed), 3)) == [1804289383, 846930886, 1681692777]
