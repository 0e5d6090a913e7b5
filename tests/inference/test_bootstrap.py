from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from tests.inference import plain

from lexiphylo.inference.bootstrap import replicate_trees
from lexiphylo.inference.infer import infer, score
from lexiphylo.inference.support import with_support
from lexiphylo.matrix import MISSING
from lexiphylo.trees.newick import parse_newick


def support_by_split(tree):
    everything = (1 << len(tree.leaves)) - 1
    pairs = zip(tree.clades(), tree.support, strict=True)
    return {
        clade ^ everything if clade & 1 else clade: value for clade, value in pairs if not np.isnan(value)
    }


def test_clear_branches_have_full_support():
    matrix, truth = plain.simulate(10, 8000, 1)
    assert support_by_split(infer(matrix, searches=1, bootstrap=20).tree) == dict.fromkeys(
        truth.splits(), 1.0
    )


@pytest.mark.parametrize(("taxa", "columns", "ascertained"), [(12, 150, False), (7, 200, True)])
def test_support_is_near_that_of_whole_searches_on_resampled_matrices(taxa, columns, ascertained):
    matrix, _ = plain.simulate(taxa, columns, 2)
    matrix = replace(matrix.attested(), ascertained=True) if ascertained else matrix
    rapid, rng, found = (
        support_by_split(infer(matrix, bootstrap=400).tree),
        np.random.default_rng(1),
        Counter(),
    )
    for _ in range(100):
        found.update(
            infer(
                matrix.select_columns(rng.integers(matrix.columns, size=matrix.columns)), searches=1
            ).tree.splits()
        )
    errors = [value - found[split] / 100 for split, value in rapid.items()]
    assert min(rapid.values()) < 0.6
    assert np.abs(errors).mean() < 0.06


def test_copies_of_a_column_add_no_support_if_they_share_its_group():
    matrix, _ = plain.simulate(12, 100, 3)
    copies = replace(matrix, groups=np.arange(100, dtype=np.int32)).select_columns(np.arange(2000) % 100)
    once, grouped, loose = (
        np.nanmean(infer(given, bootstrap=100).tree.support)
        for given in (matrix, copies, replace(copies, groups=None))
    )
    assert abs(grouped - once) < 0.08
    assert loose > once + 0.15


@pytest.mark.parametrize("ascertained", [False, True])
def test_replicates_have_the_lengths_of_the_groups_drawn(ascertained):
    slow, fast = (plain.simulate(10, 3000, 1, longest=longest)[0] for longest in (0.09, 0.12))
    groups = np.repeat([0, 2], 3000)
    matrix = replace(slow, cells=np.hstack([slow.cells, fast.cells]), groups=groups, ascertained=ascertained)
    fit = infer(matrix, searches=1)
    draws = np.array([[2, 0, 0], [0, 0, 2], [0, 2, 0]])
    first, second, of_nothing = replicate_trees(matrix, fit, draws)
    assert np.nansum(first.lengths) < np.nansum(fit.tree.lengths) < np.nansum(second.lengths)
    for tree, group in (first, 0), (second, 2):
        own = score(matrix.select_columns(groups == group), tree).tree
        assert np.corrcoef(tree.lengths[:10], own.lengths[:10])[0, 1] > 0.98
    assert of_nothing.splits() == set()


def test_replicates_leave_out_the_taxa_that_the_fit_does():
    matrix, _ = plain.simulate(6, 100, 1)
    matrix.cells[0] = MISSING
    (tree,) = replicate_trees(matrix, infer(matrix, searches=1), [np.ones(100, dtype=int)])
    assert tree.leaves == matrix.taxa[1:]


def test_few_groups_or_characters_give_no_support():
    matrix, _ = plain.simulate(8, 2000, 1)
    grouped = [replace(matrix, groups=np.arange(2000) % count) for count in (1, 9, 10)]
    few = matrix.select_columns(np.flatnonzero(matrix.informative())[:9])
    claims = [(infer(given, searches=1, bootstrap=4).tree.support >= 0).sum() for given in (few, *grouped)]
    assert claims == [0, 0, 0, 5]


def test_support_ignores_roots_and_the_order_of_leaves():
    replicates = [
        parse_newick(text) for text in ("(e,(d,(c,(b,a))));", "((a,b),(c,e),(d,x));", "(a,b,c,d,e);")
    ]
    assert with_support(parse_newick("((a,b),c,(d,e));"), replicates).newick == "((a,b)67,c,(d,e)33);"
