"""Random trees, names and matrices for property tests and benchmarks."""

import numpy as np
from hypothesis import strategies as st

from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.tree import Tree

AWKWARD_NAMES = (
    *("Old Norse", "Old_Norse", "Ma'di", "ǃXóõ", "Ọ̀yọ́", "中文", "a,b;c:d", "(x)", "[y]", '"z"'),
    *("=1+1", "-e", "10", "end", "taxon", "'", "a-b", "{01}", "#NEXUS", ">x"),
)

seeds = st.integers(0, 2**32)
names = st.sampled_from(AWKWARD_NAMES) | st.text(st.characters(codec="utf-8"), min_size=1, max_size=12)


def random_tree(leaves, seed, most_children=2):
    """Join random groups of subtrees. Lengths and support are short decimals, which Newick keeps exactly."""
    rng = np.random.default_rng(seed)
    parents, loose = [-1] * len(leaves), list(range(len(leaves)))
    while len(loose) > 1:
        for _ in range(min(rng.integers(2, most_children + 1), len(loose))):
            parents[loose.pop(rng.integers(len(loose)))] = len(parents)
        loose.append(len(parents))
        parents.append(-1)
    lengths, support = rng.integers(1, 101, (2, len(parents))) / 100
    return Tree.from_parents(leaves, parents, lengths, support)


def caterpillar(leaves):
    """The deepest tree there is."""
    count = len(leaves)
    return Tree.from_parents(
        leaves, [count, *range(count, 2 * count - 1), *range(count + 1, 2 * count - 1), -1]
    )


def numbered(count):
    return [f"t{number}" for number in range(count)]


def trees(leaves=None):
    """Trees with and without polytomies."""
    leaves = st.integers(4, 14).map(numbered) if leaves is None else leaves
    return st.builds(random_tree, leaves, seeds, st.integers(2, 6))


@st.composite
def matrices(draw, names=names):
    taxa = draw(st.lists(names, min_size=1, max_size=6, unique=True))
    cells = np.random.default_rng(draw(seeds)).integers(0, 3, (len(taxa), draw(st.integers(1, 40))))
    return CharacterMatrix(tuple(taxa), cells)
