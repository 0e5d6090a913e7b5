import pickle
from itertools import combinations

import ete3
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.strategies import caterpillar, numbered, random_tree, seeds, trees

from lexiphylo.errors import LexiphyloError
from lexiphylo.trees.tree import Tree


def named_clades(tree):
    return {frozenset(n for bit, n in enumerate(tree.leaves) if mask >> bit & 1) for mask in tree.clades()}


@given(trees())
def test_nodes_precede_their_parents_and_preorder_keeps_clades_together(tree):
    assert tree.parents[tree.root] == -1
    assert (tree.parents[:-1] > np.arange(tree.root)).all()
    order, clades = tree.preorder(), tree.clades()
    assert sorted(order) == list(range(tree.root + 1))
    for place, node in enumerate(order):
        descendants = {other for other in order if clades[other] | clades[node] == clades[node]}
        assert set(order[place : place + len(descendants)]) == descendants


@given(trees(), st.data())
def test_pruning_agrees_with_ete3(tree, data):
    kept = data.draw(st.lists(st.sampled_from(tree.leaves), min_size=2, unique=True))
    whole, pruned = ete3.Tree(tree.newick), tree.select(kept)
    assert pruned.leaves == tuple(kept)
    peer = whole.copy()
    peer.prune(kept)
    assert named_clades(pruned) == {frozenset(node.get_leaf_names()) for node in peer.traverse()}
    ours = ete3.Tree(pruned.newick)
    for pair in combinations(kept, 2):
        assert ours.get_distance(*pair) == pytest.approx(whole.get_distance(*pair))


@given(seeds, seeds)
def test_splits_give_ete3s_robinson_foulds_distance(first_seed, second_seed):
    first, second = random_tree(numbered(8), first_seed, 3), random_tree(numbered(8)[::-1], second_seed)
    expected, *_ = ete3.Tree(first.newick).robinson_foulds(ete3.Tree(second.newick), unrooted_trees=True)
    assert len(first.splits() ^ second.select(first.leaves).splits()) == expected


def test_empty_and_single_child_nodes_disappear():
    tree = Tree.from_parents("abc", [5, 3, 3, 4, 7, 7, 7, 8, -1], np.arange(1, 10), np.arange(1, 10) / 10)
    assert tree.newick == "(a:7,(b:2,c:3)50:9);"


def test_depth_is_no_limit():
    tree = pickle.loads(pickle.dumps(caterpillar(numbered(5000))))
    assert len(tree.select(tree.leaves[::2]).splits()) == 2500 - 3


@pytest.mark.parametrize(
    ("leaves", "message"),
    [(["t0", "x"], "no leaf 'x'"), (["t0", "t0"], "repeated: 't0'"), ([], "at least one")],
)
def test_bad_selections_are_refused(leaves, message):
    with pytest.raises(LexiphyloError, match=message):
        caterpillar(numbered(4)).select(leaves)
