import polars as pl
import pytest
from tests.simulated_words import compared, family, handful

from lexiphylo.alignment.cognates.compare import compare_words
from lexiphylo.analysis.branches import branch_evidence
from lexiphylo.errors import LexiphyloError
from lexiphylo.trees.newick import parse_newick


def members(tree):
    return [{name for leaf, name in enumerate(tree.leaves) if mask >> leaf & 1} for mask in tree.clades()]


def test_planted_words_come_back_as_their_branchs_evidence():
    tree, words = family()[0], compared()
    found = branch_evidence(tree, words).filter(verdict="for", kind="word")
    sets = words.group_by("cognate_set").agg(pl.col("origin").mode().min(), "language")
    clades, claimed = members(tree), set(found.select("cognate_set", "node").rows())
    # A word that lives on in only one of a branch's daughters cannot be told from one coined there.
    planted = {
        (number, node)
        for number, node, names in sets.iter_rows()
        if len(tree.leaves) <= node < tree.root
        and all(clades[child] & set(names) for child in tree.children[node])
    }
    assert len(planted & claimed) > 0.9 * len(planted) > 50
    coined = {
        (number, node)
        for number, node in claimed
        if sets.filter(cognate_set=number)["origin"].item() != tree.root
    }
    assert len(planted & coined) > 0.85 * len(coined)


def test_planted_sound_changes_come_back_as_their_branchs_evidence():
    tree, evolved, _ = family()
    found = branch_evidence(tree, compared()).filter(kind="sound", strength=1)
    planted = {
        (node, target or "-")
        for language in evolved.values()
        for node, source, target in language.changes
        if node >= len(tree.leaves) and source in "ptkbdgmnslraeiou"
    }
    counts = found.group_by("node", "sound").len().filter(pl.col("len") > 2)
    assert len(planted & set(counts.select("node", "sound").rows())) >= 0.8 * len(planted) > 3


def test_counts_and_conflicts_agree_with_plain_sets():
    tree = parse_newick("(((L00,L05),L02),((L03,L09,L01),(L06,L07)),(L08,(L04,L10)));")
    words = compared().filter(pl.col("language") != "L11", pl.int_range(pl.len()) % 7 > 0)
    words = words.unique(["language", "concept"], maintain_order=True)
    found, clades = branch_evidence(tree, words), members(tree)
    holders = {number: set(names) for number, names in words.group_by("cognate_set").agg("language").rows()}
    sets = dict(words.group_by("concept").agg(pl.col("cognate_set").unique()).rows())
    for row in found.filter(kind="word").iter_rows(named=True):
        clade, have = clades[row["node"]], holders[row["cognate_set"]]
        could = set().union(*(holders[number] for number in sets[row["concept"]]))
        counts = [row[name] for name in ("inside", "outside", "inside_of", "outside_of")]
        assert counts == list(map(len, (have & clade, have - clade, could & clade, could - clade)))
        assert {example["language"] for example in row["examples"]} <= have & clade
    conflicts = {
        (node, concept)
        for node, clade in enumerate(clades)
        for concept, numbers in sets.items()
        if sum(bool(holders[one] & clade and holders[one] - clade) for one in numbers) > 1
    }
    assert set(found.filter(verdict="against").select("node", "concept").rows()) == conflicts != set()
    assert tree.root not in found["node"] and found["strength"].is_between(0, 1).all()


def test_the_strongest_few_are_the_first_of_all():
    tree, keys = family()[0], ("node", "verdict", "kind")
    every, few = (branch_evidence(tree, compared(), limit).filter(verdict="for") for limit in (None, 2))
    assert few.equals(every.filter(pl.int_range(pl.len()).over(keys) < 2))


@pytest.mark.parametrize("newick", ["(L0,L1);", "(L0,L1,L2);", "((L0,L1),L2);"])
def test_words_that_all_share_speak_for_nothing(newick):
    assert branch_evidence(parse_newick(newick), compare_words(handful(*["m a"] * 3)).words).is_empty()


def test_a_tree_of_other_languages_is_refused():
    with pytest.raises(LexiphyloError, match="'X' have no words"):
        branch_evidence(parse_newick("(L00,L01,X);"), compared())
