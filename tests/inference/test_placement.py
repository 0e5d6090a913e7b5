from dataclasses import replace
from random import Random

import numpy as np
import polars as pl
import pytest
from tests.simulated_words import compared

from lexiphylo import load_model, parse_newick
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.likeness import word_likeness
from lexiphylo.corpus.simulation.evolution import random_tree
from lexiphylo.inference.placement import matches
from lexiphylo.inference.placement.branches import Place, attached, best_branches
from lexiphylo.inference.placement.matches import THRESHOLD, Known
from lexiphylo.trees.lengths import members
from lexiphylo.trees.tree import Tree

MODEL = PairHMM.from_frame(load_model())


@pytest.fixture(scope="module")
def words():
    """With gaps, and with synonyms."""
    whole = compared().select("language", "concept", asjp=pl.col("alignment").str.replace_all("-", ""))
    return pl.concat([whole.sample(fraction=0.8, seed=1), whole.with_columns(pl.col("asjp").shuffle(1))[::9]])


@pytest.fixture(scope="module")
def known(words):
    return Known.of(MODEL, words.filter(pl.col("language") > "L02"))


def plain_likeness(words, concept, one, other):
    forms = [words.filter(language=name, concept=concept)["asjp"].to_list() for name in (one, other)]
    if not all(forms):
        return 0
    table = word_likeness(MODEL, *forms)
    return (table.max(axis=0).mean() + table.max(axis=1).mean()) / 2


def test_likeness_is_the_mean_best_match_of_both_languages_words(words, known):
    (match,) = known.matches(words.filter(language="L00"))
    rows, concepts = np.array([1, 4]), match.concepts[::3]
    names, (one, other) = [known.concepts[each].name for each in concepts], (known.languages[i] for i in rows)
    expected = [plain_likeness(words, name, "L00", other) for name in names]
    assert match.likeness(rows)[::3, 1] == pytest.approx(expected, abs=1 / 255)
    expected = [plain_likeness(words, name, one, other) for name in names]
    assert known.among(rows, concepts)[:, 0, 1] == pytest.approx(expected, abs=1e-5)


def test_a_language_s_scores_depend_on_neither_its_companions_nor_the_batches(words, known, monkeypatch):
    (alone,) = known.matches(words.filter(language="L01"))
    together = list(known.matches(words))
    monkeypatch.setattr(matches, "_CELLS_AT_ONCE", 3 * known.has.size)
    for found in (together, list(known.matches(words))):
        assert [match.language for match in found] == sorted(set(words["language"]))
        assert found[1].scores == pytest.approx(alone.scores, abs=1e-4)


def test_relatives_are_found_but_not_for_shuffled_or_repeated_words(words, known):
    assert all(match.related.any() for match in known.matches(words))
    shuffled = words.with_columns(pl.col("asjp").shuffle(2).over("language"))
    for senseless in (shuffled, words.with_columns(asjp=pl.lit("ma"))):
        assert max(match.scores.max() for match in known.matches(senseless)) < THRESHOLD / 2


def test_languages_that_share_too_few_concepts_are_not_compared(words, known):
    (match,) = known.matches(words.filter(pl.col("concept") < "c009", language="L05"))
    assert (len(match.nearest), match.related.any()) == (0, False)


@pytest.mark.parametrize(
    ("scores", "labels", "winner"),
    [
        ([31, 30, 29], "abb", "b"),
        ([31, 12, 11], "abb", "a"),
        ([31, 9, 8], [None, "a", "b"], "a"),
        ([8] * 3, "abb", None),
    ],
)
def test_a_vote_follows_the_weight_of_the_evidence(words, known, scores, labels, winner):
    match = replace(next(known.matches(words.filter(language="L00"))), scores=np.array(scores, np.float32))
    assert match.vote(labels, match.related) == winner


def path_lengths(tree, lengths):
    inside = members(tree)[:-1]
    one_way = (inside.T * lengths[:-1]) @ (1 - inside)
    return one_way + one_way.T


@pytest.mark.parametrize("seed", range(5))
def test_distances_that_fit_a_tree_put_each_leaf_back_on_its_branch(seed):
    tree = random_tree([[f"L{number}" for number in range(14)]], Random(seed))
    uneven = np.random.default_rng(seed).uniform(0.05, 1, len(tree.parents))
    heights = np.log(members(tree).sum(axis=1))
    even, clades = heights[tree.parents] - heights, tree.clades()
    for leaf in range(14):
        rest, kept = np.delete(np.arange(14), leaf), clades[-1] - (1 << leaf)
        sisters = clades[tree.parents[leaf]] & kept
        squares = np.array([path_lengths(tree, lengths) for lengths in (even, uneven)])
        clock, no_clock = (
            clades[node] & kept
            for node in best_branches(tree, rest, squares[:, leaf, rest], squares[:, rest][:, :, rest])
        )
        assert clock == sisters
        # Without a clock, distances cannot tell the branches at the root apart.
        top = next(node for node, clade in enumerate(clades) if clade & kept == kept)
        at_root = {kept, *(clades[child] & kept for child in tree.children[top])}
        assert no_clock == sisters or {no_clock, sisters} <= at_root


def test_new_leaves_join_their_branches_and_only_those_joints_have_support():
    tree = parse_newick("((A:1,B:1)90:1,C:2);")
    places = {"w": Place(3, 0.5), "x": Place(2, 0.75), "y": Place(2, 0.25), "z": Place(4, 1)}
    assert attached(tree, places).newick == "((((A,B),w)50,(C,x,y)25),z);"
    assert attached(Tree.from_parents(["A"], [-1]), {"x": Place(0, 1)}).newick == "(A,x);"
