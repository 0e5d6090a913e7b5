from dataclasses import replace

import numpy as np
import pytest

from lexiphylo import LexiphyloError, parse_newick, score
from lexiphylo.matrix import CharacterMatrix

TREE = parse_newick("(((a:.05,b:.4):.1,c:.2):.1,((d:.3,e:.05):.2,f:.1):.1);")


@pytest.fixture(scope="module")
def matrix():
    random = np.random.default_rng(1)
    states = {TREE.root: random.random(3000) < 0.5}
    for node in TREE.preorder()[1:]:
        states[node] = states[TREE.parents[node]] ^ (
            random.random(3000) < -np.expm1(-2 * TREE.lengths[node]) / 2
        )
    return CharacterMatrix(TREE.leaves, np.array([states[leaf] for leaf in range(6)], dtype=np.uint8))


@pytest.mark.parametrize("unit", [1e-4, 1, 5000])
def test_true_lengths_in_any_unit_fit_as_well_as_refitted_ones(matrix, unit):
    free = score(matrix, TREE)
    kept = score(matrix, replace(TREE, lengths=TREE.lengths * unit), keep_lengths=True)
    assert (kept.parameters, free.parameters) == (3, 11)
    assert 0 < free.log_likelihood - kept.log_likelihood < 10
    factors = kept.tree.lengths[:6] / TREE.lengths[:6]
    assert factors == pytest.approx(factors[0]) and factors[0] == pytest.approx(1, abs=0.1)


def test_a_fitted_tree_keeps_its_likelihood_and_wrong_lengths_lose(matrix):
    free = score(matrix, TREE)
    again = score(matrix, free.tree, keep_lengths=True)
    assert again.log_likelihood == pytest.approx(free.log_likelihood, abs=0.05)
    assert score(matrix, replace(TREE, lengths=TREE.lengths**0), keep_lengths=True).aic > free.aic + 100
    with pytest.raises(LexiphyloError, match="one on each branch"):
        score(matrix, parse_newick("(((a,b),c),((d,e),f));"), keep_lengths=True)
