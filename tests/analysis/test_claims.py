"""A tree claims only what its words show."""

import numpy as np
import polars as pl
import pytest
from tests.analysis.lists import EXAMPLE, europe, family, shuffled, side_by_side

from lexiphylo import LexiphyloError, gqd, infer, parse_newick, tree_from_wordlist
from lexiphylo.inference.constraint import respects


def clades(tree):
    """Each inner node's support, by its set of leaves."""
    pairs = zip(tree.clades()[len(tree.leaves) : -1], tree.support[len(tree.leaves) : -1], strict=True)
    return {frozenset(n for leaf, n in enumerate(tree.leaves) if mask >> leaf & 1): s for mask, s in pairs}


@pytest.fixture(scope="module")
def two_families():
    return side_by_side(family("a", 6, 1), family("b", 4, 2), family("lone", 1, 3))


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_words_give_no_family_no_support_and_no_correspondence(seed):
    noise = shuffled(europe(), seed)
    assert len(tree_from_wordlist(noise, bootstrap=0).groups) >= 11
    forced = tree_from_wordlist(noise, one_family=True)
    assert len(forced.groups) == 1
    assert np.nanmax(forced.tree.support) < 0.9
    assert np.nanmax(infer(forced.matrix, searches=1, bootstrap=50).tree.support) < 0.9
    assert not forced.evidence.correspondences()["significant"].any()


def test_unrelated_groups_meet_at_one_unresolved_root(two_families):
    found = tree_from_wordlist(two_families)
    assert [len(group) for group in found.groups] == [6, 4, 1]
    assert len(found.tree.children[found.tree.root]) == 3
    assert {len(below) for below in found.resolved_tree.children} == {0, 2}
    for tree in found.tree, found.resolved_tree:
        assert all(np.isnan(clades(tree)[frozenset(group)]) for group in found.groups[:2])
    assert "no relation between 3 groups" in repr(found)
    assert "'lone0'" in repr(found)
    sets = found.matrix.select_columns(np.array([label.count(":") == 1 for label in found.matrix.labels]))
    assert sets.cells.max() == 1, "other programs must see that the groups share no set"


def test_a_family_among_others_gets_the_tree_that_it_gets_alone(two_families):
    alone, among = tree_from_wordlist(family("a", 6, 1)).tree, tree_from_wordlist(two_families).tree
    assert among.select(alone.leaves).newick == alone.newick
    assert gqd(alone, parse_newick("(((((a5,a4),a3),a2),a1),a0);")) == 0


def test_four_languages_get_the_evident_tree_with_sane_lengths():
    found = tree_from_wordlist(europe().select("Concept", "Icelandic", "Swedish", "Polish", "Spanish"))
    assert clades(found.tree)[frozenset(["Icelandic", "Swedish"])] > 0.9
    assert np.nanmax(found.tree.lengths) < 2


def test_a_doubtful_root_gives_no_firm_clade():
    """Germanic, Romance and Slavic are each certain, but no two of them are known to be sisters."""
    large = [support for names, support in clades(tree_from_wordlist(EXAMPLE).tree).items() if len(names) > 5]
    assert len(large) == 1
    assert large[0] < 0.95


def test_copies_of_a_language_are_coded_alike_and_not_told_apart():
    found = tree_from_wordlist(europe().with_columns(Twin="French", Triplet="French"))
    copies = ["French", "Triplet", "Twin"]
    assert len(np.unique(found.matrix.select_taxa(copies).cells, axis=0)) == 1
    assert np.nansum(found.tree.select(copies).lengths) == 0
    inside = [support for names, support in clades(found.tree).items() if names < set(copies)]
    assert max(inside) < 0.7


@pytest.mark.parametrize("one_family", [False, True])
def test_a_language_with_one_word_is_named_and_disturbs_nothing(one_family):
    thin = europe().with_columns(Scrap=pl.when(pl.int_range(pl.len()) == 3).then("Polish"))
    found, plain = (tree_from_wordlist(table, one_family=one_family) for table in (thin, europe()))
    assert found.tree.select(plain.tree.leaves).newick == plain.newick
    assert "Too few words to be placed: 'Scrap'" in repr(found)


@pytest.mark.parametrize("concepts", [1, 2, 9])
def test_too_few_concepts_give_no_support(concepts):
    found = tree_from_wordlist(europe().head(concepts), one_family=True)
    assert np.isnan(found.tree.support).all()
    assert np.isfinite(found.tree.lengths[:-1]).all()


def test_languages_that_share_no_concept_are_placed_through_others():
    table, row = family("a", 6, 4, concepts=120), pl.int_range(pl.len())
    table = table.with_columns(pl.when(row < 60).then("a4"), pl.when(row >= 60).then("a5"))
    assert gqd(tree_from_wordlist(table).tree, parse_newick("(((a5,a4,a3),a2),a1,a0);")) == 0


@pytest.mark.parametrize("likelihood", [False, True])
def test_a_constraint_holds_and_earns_no_support(likelihood):
    constraint = parse_newick("((English,French,Czech),Dutch,Polish,Italian);")
    found = tree_from_wordlist(EXAMPLE, constraint=constraint, likelihood=likelihood, bootstrap=10)
    assert all(respects(tree, constraint) for tree in [found.tree, *found.forest.whole_replicates()])
    assert np.isnan(found.tree.support[len(found.tree.leaves) : -1]).any()
    assert "constraint" in found.provenance["Tree"]
    with pytest.raises(LexiphyloError, match="'Frnch'"):
        tree_from_wordlist(EXAMPLE, constraint="((English,Frnch),Dutch,Polish);")


def test_a_constraint_across_groups_joins_only_what_it_groups(two_families):
    constraint = parse_newick("(((a0,a5),a1),(b0,lone0),b1);")
    found = tree_from_wordlist(two_families, constraint=constraint, bootstrap=5)
    assert [len(group) for group in found.groups] == [6, 5]
    assert "constraint tree joins languages" in found.provenance["Relatedness"]
    assert respects(found.tree, constraint)


def test_the_most_likely_tree_is_at_least_as_likely():
    joined, searched = (tree_from_wordlist(EXAMPLE, likelihood=each, bootstrap=0) for each in (False, True))
    assert searched.fit.log_likelihood >= joined.fit.log_likelihood - 0.05


def test_synonyms_move_no_language():
    junk = pl.lit(family("x", 1, 5, concepts=40)["x0"])
    found = tree_from_wordlist(europe().with_columns(pl.format("{}, {}", "Polish", junk).alias("Polish")))
    assert clades(found.tree)[frozenset(["Czech", "Polish"])] > 0.6


def test_an_outgroup_from_another_family_roots_nothing(two_families):
    found, plain = (tree_from_wordlist(two_families, outgroup=each, bootstrap=0) for each in ("b3", None))
    assert found.newick == plain.newick
    assert "roots nothing" in found.provenance["Root"]


def test_what_the_user_assumed_earns_no_support():
    rooted = tree_from_wordlist(EXAMPLE, outgroup="English", bootstrap=10).tree
    assert np.isnan(clades(rooted)[frozenset(rooted.leaves) - {"English"}])
    table = europe().with_columns(Lone=family("x", 1, 5, concepts=40)["x0"])
    found = tree_from_wordlist(table, constraint="(((Polish,Russian),Czech),Lone);", bootstrap=10)
    assert np.isnan(clades(found.tree)[frozenset(["Polish", "Russian"])])


def halves(shared_row):
    first, row = ["English", "German", "French", "Spanish", "Polish", "Icelandic"], pl.int_range(pl.len())
    return europe().with_columns(
        pl.when((row == shared_row) | ((row < 20) == (name in first))).then(name)
        for name in europe().columns[1:]
    )


@pytest.mark.parametrize("one_family", [False, True])
def test_sources_that_cannot_be_compared_are_neither_joined_nor_called_unrelated(one_family):
    found = tree_from_wordlist(halves(0), one_family=one_family)
    assert not any({"English", "Dutch"} <= set(group) for group in found.groups)
    assert "2 sets of languages that share too few concepts" in repr(found)
    with pytest.raises(LexiphyloError, match="too few concepts"):
        tree_from_wordlist(halves(0), constraint="((English,Dutch),French,Czech);")


def test_one_complete_language_links_two_sources():
    found = tree_from_wordlist(halves(0).with_columns(europe()["Dutch"]), bootstrap=0)
    assert any({"English", "German", "Dutch", "Swedish"} <= set(group) for group in found.groups)
