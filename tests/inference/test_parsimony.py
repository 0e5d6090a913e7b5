import numpy as np
from hypothesis import given
from tests.inference import plain
from tests.strategies import numbered, random_tree, seeds

from lexiphylo.inference.native.parsimony import add_stepwise, rearrange, state_sets
from lexiphylo.inference.native.unrooted import to_tree
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.tree import Tree


def stepwise_addition_tree(matrix, seed):
    return to_tree(matrix.taxa, add_stepwise(state_sets(matrix), np.random.default_rng(seed)))


def placements(tree, name):
    """The tree with a new leaf on each branch in turn."""
    old = np.where(tree.parents < 0, -1, tree.parents + 1)
    count = len(tree.leaves)
    parents = np.array([*old[:count], len(old) + 1, *old[count:], -1])
    for node in {*range(len(old))} - {count}:
        moved = parents.copy()
        moved[-1], moved[node] = moved[node], len(old) + 1
        yield Tree.from_parents([*tree.leaves, name], moved)


@given(seeds)
def test_each_taxon_joins_where_it_costs_least(seed):
    matrix = CharacterMatrix(tuple(numbered(7)), np.random.default_rng(seed).integers(0, 3, (7, 300)))
    tree = stepwise_addition_tree(matrix, seed)
    order = [matrix.taxa[row] for row in np.random.default_rng(seed).permutation(7)]
    for count in range(4, 8):
        choices = placements(tree.select(order[: count - 1]), order[count - 1])
        least = min(plain.parsimony_score(matrix, choice) for choice in choices)
        assert plain.parsimony_score(matrix, tree.select(order[:count])) == least


@given(seeds)
def test_rearranging_never_costs_changes(seed):
    matrix, _ = plain.simulate(15, 100, seed)
    sets, rng = state_sets(matrix), np.random.default_rng(seed)
    links = add_stepwise(sets, rng)
    before = plain.parsimony_score(matrix, to_tree(matrix.taxa, links))
    rearrange(links, sets, rng, 3)
    assert plain.parsimony_score(matrix, to_tree(matrix.taxa, links)) <= before


def test_characters_without_conflict_give_their_tree():
    tree = random_tree(numbered(30), 4)
    matrix = CharacterMatrix(
        tree.leaves, [[clade >> leaf & 1 for clade in tree.clades()] for leaf in range(30)]
    )
    assert [stepwise_addition_tree(matrix, seed).splits() for seed in range(5)] == [tree.splits()] * 5
