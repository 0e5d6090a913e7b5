import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from tests.strategies import numbered, seeds

from lexiphylo.trees.clustering import neighbour_joining, upgma
from lexiphylo.trees.lengths import fit_lengths, members
from lexiphylo.trees.tree import Tree


def paths(tree):
    inside = members(tree)[:-1]
    return np.einsum("b,bij->ij", tree.lengths[:-1], inside[:, :, None] != inside[:, None])


def uneven_tree(count, seed):
    random = np.random.default_rng(seed)
    shape = upgma(numbered(count), random.random((count, count)))
    return Tree.from_parents(shape.leaves, shape.parents, random.random(len(shape.parents)) + 0.01)


@given(st.integers(2, 20), seeds)
def test_lengths_are_exact_where_the_distances_fit(count, seed):
    tree = uneven_tree(count, seed)
    assert np.allclose(paths(fit_lengths(tree, paths(tree))), paths(tree))


@given(st.integers(2, 20), seeds)
def test_a_clock_gets_its_root_back(count, seed):
    tree = upgma(numbered(count), np.random.default_rng(seed).random((count, count)))
    assert np.allclose(fit_lengths(tree, paths(tree)).lengths[:-1], tree.lengths[:-1])


def plain_joining(distances):
    """The splits of neighbour joining in which a cluster's distances weigh its parts by their sizes."""
    count = len(distances)
    clusters, splits = [1 << leaf for leaf in range(count)], set()
    while len(clusters) > 3:
        offsets = distances.sum(axis=1) / (len(clusters) - 2)
        criteria = distances - offsets - offsets[:, None] + np.diag([np.inf] * len(clusters))
        one, other = sorted(np.unravel_index(criteria.argmin(), criteria.shape))
        length = (distances[one, other] + offsets[one] - offsets[other]) / 2
        ends = [distances[one] - length, distances[other] - distances[one, other] + length]
        merged = np.average(ends, axis=0, weights=[clusters[one].bit_count(), clusters[other].bit_count()])
        merged[one] = 0
        distances[one] = distances[:, one] = merged
        distances = np.delete(np.delete(distances, other, 0), other, 1)
        clusters[one] |= clusters.pop(other)
        splits.add(clusters[one] ^ (2**count - 1) if clusters[one] & 1 else clusters[one])
    return splits


@given(st.sampled_from([4, 7, 20, 110]), seeds)
def test_joining_by_size_equals_its_definition(count, seed):
    square = np.triu(np.random.default_rng(seed).random((count, count)) + 1, 1)
    found = neighbour_joining(numbered(count), square + square.T, by_size=True)
    assert found.splits() == plain_joining(square + square.T)
