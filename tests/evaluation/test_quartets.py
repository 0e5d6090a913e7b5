from itertools import combinations
from math import comb

import pytest
from hypothesis import given, settings
from tests.strategies import caterpillar, numbered, random_tree, seeds, trees

from lexiphylo.errors import LexiphyloError
from lexiphylo.evaluation.quartets import MOST_LEAVES, Quartets, count_quartets, gqd
from lexiphylo.trees.newick import parse_newick
from lexiphylo.trees.tree import Tree


def resolved_quartets(tree):
    """Every quartet that some branch splits two and two, with that split."""
    resolved = {}
    for mask in tree.clades():
        side = {leaf for bit, leaf in enumerate(tree.leaves) if mask >> bit & 1}
        for near in map(frozenset, combinations(side, 2)):
            for far in map(frozenset, combinations(set(tree.leaves) - side, 2)):
                resolved[near | far] = {near, far}
    return resolved


def brute_force(tree, reference):
    first, second = resolved_quartets(tree), resolved_quartets(reference)
    agreements = [first[quartet] == second[quartet] for quartet in first.keys() & second.keys()]
    return Quartets(agreements.count(True), agreements.count(False))


@settings(max_examples=200)
@given(trees(), trees())
def test_counts_equal_brute_force(tree, reference):
    assert count_quartets(tree, reference) == count_quartets(reference, tree) == brute_force(tree, reference)


@settings(max_examples=5)
@given(seeds)
def test_large_polytomies_in_both_trees_with_leaves_in_another_order(seed):
    tree, reference = random_tree(numbered(26), seed, 9), random_tree(numbered(26)[::-1], seed + 1, 12)
    assert count_quartets(tree, reference) == brute_force(tree, reference)


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("(e,(d,(c,(b,a))));", 0),
        ("((a,c),b,(d,e));", 2 / 5),
        ("((a,b),c,d,e);", 0),
        ("((a,c),b,d,e);", 2 / 3),
        ("((a,d),(b,e),x);", 1),
        ("(a,b,c,d,e);", None),
        ("((a,b),(x,y));", None),
    ],
)
def test_worked_examples(reference, expected):
    assert gqd(parse_newick("((a,b),c,(d,e));"), parse_newick(reference)) == expected


def test_large_and_deep_trees_are_counted_exactly():
    balanced, deep = random_tree(numbered(2000), 1), caterpillar(numbered(2000))
    assert count_quartets(deep, deep) == Quartets(comb(2000, 4), 0)
    counted = count_quartets(balanced, deep)
    assert counted.same + counted.different == comb(2000, 4)
    assert counted.gqd == pytest.approx(2 / 3, abs=0.01)


def test_too_many_leaves_are_refused():
    count = MOST_LEAVES + 1
    star = Tree.from_parents(numbered(count), [count] * count + [-1])
    with pytest.raises(LexiphyloError, match="prune"):
        gqd(star, star)
