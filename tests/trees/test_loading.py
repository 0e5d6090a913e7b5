import ete3
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.markov.models import random_model
from tests.strategies import caterpillar, names, numbered, trees

import lexiphylo
from lexiphylo.errors import LexiphyloError
from lexiphylo.trees.loading import as_tree
from lexiphylo.trees.newick import parse_newick


@given(trees(st.lists(names, min_size=1, max_size=8, unique=True)))
def test_a_tree_comes_back_from_ete3_unchanged(tree):
    assert as_tree(tree.to_ete3()).select(tree.leaves).newick == tree.newick


@given(trees())
def test_ete3_gets_what_it_would_read_from_our_newick(tree):
    assert tree.to_ete3().write() == ete3.Tree(tree.newick).write()


@pytest.mark.parametrize(
    "newick",
    ["((a,b),(c,d),e);", "((a,b)0,(c,d),e);", "((a:1,b:2)95:1,(c:1,d:1):1,e:1);", "((a,b)0.5,(c,d)1,e);"],
)
def test_ete3_s_defaults_are_not_taken_for_lengths_or_support(newick):
    tree = parse_newick(newick)
    for other in (ete3.Tree(newick), tree.to_ete3()):
        assert as_tree(other).select(tree.leaves).newick == tree.newick


def test_a_branch_without_a_length_adds_nothing_to_a_path():
    assert parse_newick("((a:2,b:2),(c:3,d:3));").to_ete3().get_distance("a", "c") == 5


def test_depth_is_no_limit():
    tree = caterpillar(numbered(5000))
    assert as_tree(tree.to_ete3()).select(tree.leaves).newick == tree.newick


def test_other_things_are_refused():
    with pytest.raises(LexiphyloError, match="list is not a tree"):
        as_tree(["a", "b"])
    (nameless := ete3.Tree("(a,b);")).add_child()
    with pytest.raises(LexiphyloError, match="no name"):
        as_tree(nameless)


MODEL = random_model(5, 0)
MATRIX = MODEL.simulate(60)
USES = {
    "gqd": lambda tree: lexiphylo.gqd(tree, tree),
    "compare": lambda tree: lexiphylo.compare(tree, tree).quartets,
    "fit": lambda tree: round(lexiphylo.fit_markov_model(MATRIX, tree).log_likelihood, 1),
    "test": lambda tree: lexiphylo.check_markov_model(MATRIX, tree, 19).branches["side"].to_list(),
    "invariants": lambda tree: lexiphylo.rank_trees(MATRIX, [tree])[0].l1,
    "stability": lambda tree: lexiphylo.subsample_stability(MATRIX, tree, trials=5).recovered,
    "influence": lambda tree: lexiphylo.site_influence(MATRIX, tree, flips=1).rows(),
}


@pytest.mark.parametrize("use", USES)
def test_functions_take_ete3_trees_paths_and_text(use, tmp_path):
    (path := tmp_path / "tree.nwk").write_text(MODEL.tree.newick)
    for tree in (MODEL.tree.to_ete3(), path, MODEL.tree.newick):
        assert USES[use](tree) == USES[use](MODEL.tree)
