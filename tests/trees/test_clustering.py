import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import pdist, squareform

from lexiphylo.errors import LexiphyloError
from lexiphylo.trees.clustering import Joining, complete_linkage, neighbour_joining, upgma
from lexiphylo.trees.newick import parse_newick


def names(count):
    return [f"L{index}" for index in range(count)]


def path_lengths(tree):
    count = len(tree.leaves)
    below = np.array([[mask >> leaf & 1 for leaf in range(count)] for mask in tree.clades()[:-1]])
    one_way = (below.T * tree.lengths[:-1]) @ (1 - below)
    return one_way + one_way.T


def plain_splits(distances):
    count = len(distances)
    masks, splits = [1 << leaf for leaf in range(count)], set()
    while len(masks) > 3:
        sums = distances.sum(axis=1)
        criteria = (len(masks) - 2) * distances - sums - sums[:, None]
        np.fill_diagonal(criteria, np.inf)
        a, b = sorted(np.unravel_index(criteria.argmin(), criteria.shape))
        distances[a] = distances[:, a] = (distances[a] + distances[b] - distances[a, b]) / 2
        distances = np.delete(np.delete(distances, b, 0), b, 1)
        masks[a] |= masks.pop(b)
        splits.add(masks[a] ^ ((1 << count) - 1) if masks[a] & 1 else masks[a])
    return splits


@pytest.mark.parametrize("count", [4, 5, 30, 250])
def test_neighbour_joining_equals_the_plain_algorithm(count):
    distances = squareform(pdist(np.random.default_rng(count).random((count, 6))))
    tree = neighbour_joining(names(count), distances)
    assert len(tree.children[tree.root]) == 3
    assert tree.splits() == plain_splits(distances)


def test_bounds_hide_no_tied_pair():
    distances = squareform(pdist(np.random.default_rng(0).integers(2, size=(200, 7)), "hamming"))
    joining = Joining(names(200), distances)
    while joining.clusters > 3:
        unbounded = joining.copy()
        unbounded._bounds[:] = -np.inf
        pairs = joining.best_pairs()
        assert pairs.tolist() == unbounded.best_pairs().tolist()
        joining.join(*pairs[-1])


def test_additive_distances_give_back_the_tree_and_its_lengths():
    distances = path_lengths(parse_newick("((L0:1,L1:7):2,(L2:3,(L3:1,L4:9):0.5):1,L5:2);"))
    assert path_lengths(neighbour_joining(names(6), distances)) == pytest.approx(distances)


@given(st.integers(2, 40), st.integers(0, 1000))
def test_linkage_equals_scipy(count, seed):
    distances = pdist(np.random.default_rng(seed).random((count, 4)))
    for build, method in ((upgma, "average"), (complete_linkage, "complete")):
        expected = squareform(cophenet(linkage(distances, method)))
        assert np.allclose(path_lengths(build(names(count), squareform(distances))), expected)


@pytest.mark.parametrize(
    ("build", "count"), list(itertools.product([upgma, neighbour_joining], [1, 2, 3, 120]))
)
@pytest.mark.parametrize("distance", [0, 0.1])
def test_equal_distances_give_a_star(build, count, distance):
    distances = distance * (1 - np.eye(count))
    tree = build(names(count), distances)
    assert tree.leaves == tuple(names(count))
    assert count == 1 or np.allclose(path_lengths(tree), distances)


def test_a_distance_that_is_no_number_is_named():
    with pytest.raises(LexiphyloError, match="'a' to 'b'"):
        upgma(["a", "b"], [[0, np.nan], [np.nan, 0]])
