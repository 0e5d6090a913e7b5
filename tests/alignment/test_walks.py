import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.plain_alignment import word_frame
from tests.strategies import numbered, seeds

from lexiphylo.alignment import likeness, walks
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.pairwise import align_pair
from lexiphylo.alignment.pretrained import load_model
from lexiphylo.trees.clustering import upgma

MODEL = load_model()
words = st.text("ptkmai", min_size=1, max_size=5)


def plain_likeness(rows, languages):
    summed = np.zeros((len(languages), len(languages)))
    for concept in {concept for _, concept, _ in rows}:
        said = {name: [row[2] for row in rows if row[:2] == (name, concept)] for name in languages}
        present = [name for name in languages if said[name]]
        for one in present:
            pairs = (itertools.product(said[one], said[other]) for other in present)
            scores = np.array(
                [np.mean([align_pair(*pair, MODEL).log_odds for pair in each]) for each in pairs]
            )
            standard = (scores - scores.mean()) / (scores.std() + 0.1)
            summed[languages.index(one), [languages.index(name) for name in present]] += standard
    return (summed + summed.T) / 2


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from("ABCD"), st.sampled_from("xy"), words), min_size=1, max_size=12))
def test_likeness_equals_its_definition(rows):
    rows = [*rows, rows[0]]
    found = likeness.summed_likeness(PairHMM.from_frame(MODEL), word_frame(rows), pl.Series(list("ABCDE")))
    assert found == pytest.approx(plain_likeness(rows, list("ABCDE")), abs=1e-3)


def test_scores_do_not_depend_on_the_blocks(monkeypatch):
    model, forms = PairHMM.from_frame(MODEL), ["mata", "maka", "ai", "kuku", "t", "pitimi", "ma"]
    whole = likeness.score_square(model, forms)
    monkeypatch.setattr(likeness, "SLICE", 20)
    assert np.array_equal(likeness.score_square(model, forms), whole)


def plain_overlap(square):
    count, weights = len(square), np.zeros_like(square)
    for one in range(count):
        others = sorted(set(range(count)) - {one}, key=lambda other: -square[one, other])
        for rank, other in enumerate(others, 1):
            weights[[one, other], [other, one]] += 1 / (rank + walks.RANK_OFFSET) ** 2
    degrees = weights.sum(axis=1)
    step, overlap = (np.eye(count) + weights / degrees[:, None]) / 2, 0
    for length in 1, 2, 4:
        ends = np.linalg.matrix_power(step, length) / np.sqrt(degrees)
        ends /= np.linalg.norm(ends, axis=1, keepdims=True)
        overlap = overlap + ends @ ends.T
    return overlap


@given(st.integers(5, 25), seeds)
def test_the_tree_is_average_linkage_on_the_walks_overlap(count, seed):
    square, names = np.random.default_rng(seed).random((count, count)), numbered(count)
    expected = upgma(names, 3 - plain_overlap(square))
    assert set(walks.walk_tree(names, square).clades()) == set(expected.clades())


def test_a_language_that_changed_fast_stays_in_its_group():
    groups, rng = np.arange(40) // 10, np.random.default_rng(0)
    square = 1 + (groups[:, None] == groups) + rng.random((40, 40)) / 10
    square = square + square.T
    square[0] /= 4
    square[:, 0] /= 4
    group = 0b1111111111
    assert group not in upgma(numbered(40), square.max() - square).clades()
    assert group in walks.walk_tree(numbered(40), square).clades()


@pytest.mark.parametrize("count", [1, 2, 9])
def test_languages_that_are_all_alike_still_get_a_tree(count):
    tree = walks.walk_tree(numbered(count), walks.standardised(np.ones((count, count))))
    assert len(tree.parents) == 2 * count - 1
    assert np.isfinite(tree.lengths[:-1]).all()
