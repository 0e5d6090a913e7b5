import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.markov.models import random_model
from tests.strategies import numbered, seeds

from lexiphylo.errors import LexiphyloError
from lexiphylo.inference.packed_logdet import packed_logdet
from lexiphylo.markov.distance_trees import distance_tree, heterotachy, tied_trees
from lexiphylo.markov.distances import Distances, language_distances
from lexiphylo.markov.model import MarkovModel
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.newick import parse_newick


def plain_logdet(first, second, states):
    table = np.array([[np.sum((first == a) & (second == b)) for b in states] for a in states])
    determinant = abs(round(np.linalg.det(table)))
    return (
        -np.log(determinant / np.sqrt(table.sum(0).prod() * table.sum(1).prod())) if determinant else np.nan
    )


@given(seeds, st.integers(2, 9), st.sampled_from([12, 64, 65, 200]))
def test_logdet_equals_its_definition(seed, languages, sites):
    cells = np.random.default_rng(seed).integers(3, size=(languages, sites), dtype=np.uint8)
    cells[:, 0] = 0
    matrix = CharacterMatrix(tuple(numbered(languages)), cells)
    for values, states in (
        (language_distances(matrix).values, (0, 1)),
        (packed_logdet(cells), (0, 1)),
        (language_distances(matrix, sites="ternary").values, (0, 1, 2)),
    ):
        for i, j in itertools.permutations(range(languages), 2):
            three = states if (cells[[i, j]] == 2).any() else (0, 1)
            assert values[i, j] == pytest.approx(plain_logdet(cells[i], cells[j], three), nan_ok=True)


def test_both_ways_to_logdet_agree_across_blocks():
    cells = np.random.default_rng(0).integers(3, size=(301, 90), dtype=np.uint8)
    values = language_distances(CharacterMatrix(tuple(numbered(301)), cells)).values
    assert np.allclose(values, packed_logdet(cells), equal_nan=True)


@pytest.mark.parametrize(
    ("distance", "sites", "expected"),
    [
        ("jaccard", "pairwise", 2 / 3),
        ("jaccard", "ternary", 3 / 4),
        ("l1", "shared", 2),
        ("l2", "shared", 2**0.5),
        ("l1", "pairwise", 2 * 5 / 4),
        ("l2", "ternary", 2.25**0.5),
    ],
)
def test_other_distances(distance, sites, expected):
    matrix = CharacterMatrix(("a", "b", "c"), np.array([[1, 1, 0, 0, 2], [1, 0, 1, 0, 1], [1, 1, 1, 0, 0]]))
    assert language_distances(matrix, distance, sites).values[0, 1] == pytest.approx(expected)


def test_an_undefined_distance_is_named_and_bridged():
    values = np.array([[0, np.nan, 1, 2], [np.nan, 0, 4, 2], [1, 4, 0, 1], [2, 2, 1, 0]])
    distances = Distances(tuple("abcd"), values, 9)
    assert distances.undefined == [("a", "b")]
    assert distances.bridged()[0, 1] == distances.bridged()[1, 0] == 4


def test_a_constant_language_is_named():
    matrix = CharacterMatrix(("a", "flat", "c"), np.array([[1, 1, 0, 0], [1, 1, 1, 1], [1, 0, 0, 0]]))
    with pytest.raises(LexiphyloError, match="from 'flat'"):
        distance_tree(matrix)


@pytest.mark.parametrize("seed", range(5))
def test_logdet_recovers_the_tree(seed):
    model = random_model(12, seed)
    built = distance_tree(model.simulate(5000, seed))
    assert built.tree.splits() == model.tree.splits() == built.firm_splits()


@pytest.mark.parametrize(("languages", "trees"), [(3, 1), (4, 3), (5, 15), (6, 105)])
def test_equal_distances_tie_every_tree(languages, trees):
    found, complete = tied_trees(tuple(numbered(languages)), 1 - np.eye(languages))
    assert (len(found), complete) == (trees, True)


@pytest.mark.parametrize("languages", [12, 110])
def test_too_many_ties_are_cut_short_and_say_so(languages):
    found, complete = tied_trees(tuple(numbered(languages)), 1 - np.eye(languages))
    assert len(found) > 1 and not complete


@pytest.mark.parametrize(("fast", "disagreement"), [(0.05, 0), (0.35, 1)])
def test_unequal_rates_mislead_covariance_but_not_logdet(fast, disagreement):
    tree = parse_newick("((a,b),(c,d))")
    changes = np.array([0.05, fast, 0.05, fast, 0.05, 0.05, 0.5])[:, None]
    found = heterotachy(MarkovModel(tree, np.abs([0, 1] - changes)).simulate(50_000))
    assert found.logdet_tree.splits() == tree.splits()
    assert found.disagreement == disagreement
