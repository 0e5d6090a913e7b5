import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.strategies import numbered, seeds

from lexiphylo.trees import walks
from lexiphylo.trees.clustering import upgma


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
def test_overlaps_equal_their_definition(count, seed):
    square = np.random.default_rng(seed).random((count, count))
    assert np.allclose(walks.walk_overlaps(square), plain_overlap(square - np.median(square, axis=1)) / 3)


def test_a_language_that_changed_fast_stays_in_its_group():
    groups, rng = np.arange(40) // 10, np.random.default_rng(0)
    square = 1 + (groups[:, None] == groups) + rng.random((40, 40)) / 10
    square = square + square.T
    square[0] /= 4
    square[:, 0] /= 4
    group = 0b1111111111
    assert group not in upgma(numbered(40), square.max() - square).clades()
    assert group in upgma(numbered(40), 1 - walks.walk_overlaps(square)).clades()


@pytest.mark.parametrize("count", [1, 2, 9])
def test_languages_that_are_all_alike_still_get_a_tree(count):
    tree = upgma(numbered(count), 1 - walks.walk_overlaps(np.ones((count, count))))
    assert len(tree.parents) == 2 * count - 1
    assert np.isfinite(tree.lengths[:-1]).all()


def test_walks_have_no_say_among_few_and_hold_subgroups_together_among_many():
    random, groups = np.random.default_rng(0), np.arange(160) // 40
    likeness = 0.3 + 0.02 * (groups[:, None] == groups) + random.normal(0, 0.015, (160, 160))
    likeness = (likeness + likeness.T) / 2
    distances = -np.log(likeness)
    assert np.array_equal(walks.with_walks(distances[:60, :60], likeness[:60, :60]), distances[:60, :60])

    def contrast(square):
        within = square[(groups[:, None] == groups) & ~np.eye(160, dtype=bool)]
        return (square[groups[:, None] != groups].mean() - within.mean()) / within.std()

    assert contrast(walks.with_walks(distances, likeness)) > 1.5 * contrast(distances)
