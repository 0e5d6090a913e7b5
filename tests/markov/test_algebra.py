import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.markov.models import plain_minors, random_model
from tests.strategies import numbered, random_tree, seeds

from lexiphylo.errors import LexiphyloError
from lexiphylo.markov.flattenings import Patterns, eriksson_tree, flattening
from lexiphylo.markov.invariants import all_trees, rank_trees, tree_invariants
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.newick import parse_newick


def noise(languages, sites, seed=0):
    cells = np.random.default_rng(seed).integers(2, size=(languages, sites))
    return CharacterMatrix(tuple(numbered(languages)), cells)


@given(seeds, st.integers(4, 6), st.integers(1, 80))
def test_invariants_equal_plain_determinants(seed, languages, sites):
    matrix, tree = noise(languages, sites, seed), random_tree(numbered(languages), seed)
    (found,) = tree_invariants(matrix, [tree])
    assert (found.l1, found.linf) == pytest.approx(plain_minors(matrix, tree), abs=1e-14)


def test_a_flattening_holds_the_frequencies_of_complete_sites():
    cells = np.array([[0, 0, 1, 1, 2], [0, 0, 1, 1, 0], [0, 0, 0, 1, 0], [0, 0, 0, 1, 0]])
    assert flattening(CharacterMatrix(tuple("abcd"), cells), "ab").tolist() == [[0.5, 0], [0.25, 0.25]]


def test_only_true_branches_have_rank_two():
    model = random_model(6, 1)
    exact = Patterns(np.arange(64, dtype=np.uint64), model.leaf_distribution())
    splits = [split for split in range(0, 64, 2) if 1 < split.bit_count() < 5]
    assert {split for split in splits if exact.rank_distance(split) < 1e-12} == model.tree.splits()


def test_invariants_go_to_zero_and_choose_the_true_tree():
    model = random_model(6, 2)
    few, many = model.simulate(2000), model.simulate(500_000)
    ranked = rank_trees(many, all_trees(many))
    assert len(ranked) == 105
    assert ranked[0].tree.splits() == model.tree.splits() == eriksson_tree(many).splits()
    (rough,) = tree_invariants(few, [model.tree])
    assert ranked[0].l1 < rough.l1 / 8 and ranked[0].linf < rough.linf / 8
    assert ranked[0].l1 < ranked[1].l1 / 4


@pytest.mark.parametrize(("languages", "limit"), [(16, "10,000,000,000"), (65, "limit of 64")])
def test_a_request_too_large_is_refused_with_the_limit(languages, limit):
    with pytest.raises(LexiphyloError, match=limit):
        rank_trees(noise(languages, 3000))


def test_candidates_must_be_resolved_and_hold_every_language():
    with pytest.raises(LexiphyloError, match="polytomy"):
        tree_invariants(noise(4, 9), [parse_newick("(t0,t1,t2,t3)")])
    with pytest.raises(LexiphyloError, match="'t3'"):
        tree_invariants(noise(4, 9), [parse_newick("(t0,t1,(t2,x))")])
