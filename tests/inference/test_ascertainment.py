from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from tests.inference import plain
from tests.inference.test_likelihood import alphas, evaluate, frequencies
from tests.strategies import numbered, seeds, trees

from lexiphylo import build_matrix
from lexiphylo.characters.files import write_matrix
from lexiphylo.errors import LexiphyloError
from lexiphylo.inference.infer import infer, score
from lexiphylo.matrix import MISSING, CharacterMatrix
from lexiphylo.trees.rooting import root_at_midpoint


def observed(taxa, columns, seed, **model):
    matrix, tree = plain.simulate(taxa, columns, seed, **model)
    return replace(matrix.attested(), ascertained=True), tree


@given(trees(), seeds, alphas, frequencies)
def test_corrected_likelihood_equals_plain_conditioning(tree, seed, alpha, frequency):
    cells = np.random.default_rng(seed).integers(0, 3, (len(tree.leaves), 150))
    matrix = CharacterMatrix(tree.leaves, cells, ascertained=True)
    expected = plain.log_likelihood(matrix, tree, alpha, frequency)
    assert evaluate(matrix, tree, alpha, frequency) == pytest.approx(expected, rel=1e-6, abs=1e-3)


def test_the_true_model_comes_back_only_with_the_correction():
    matrix, truth = observed(8, 60_000, 1, frequency=0.1, missing=0.2)
    fit = infer(matrix, searches=1)
    assert fit.model.ascertained
    assert plain.split_lengths(fit.tree) == pytest.approx(plain.split_lengths(truth), rel=0.25)
    assert (fit.alpha, fit.frequency) == pytest.approx((1.0, 0.1), rel=0.15)
    assert infer(matrix, searches=1, ascertained=False).frequency > 0.2


@pytest.mark.parametrize("taxa", [4, 6])
def test_score_reaches_the_maximum_of_the_corrected_likelihood(taxa):
    matrix, tree = observed(taxa, 2000, 2)
    fit = score(matrix, tree)
    assert fit.log_likelihood == pytest.approx(plain.fit_log_likelihood(matrix, fit), abs=1e-4)

    def loss(logs):
        alpha, frequency, *lengths = np.exp(logs)
        return -plain.log_likelihood(matrix, replace(fit.tree, lengths=lengths), alpha, frequency)

    start = np.log([fit.alpha, fit.frequency, *fit.tree.lengths[:-1]])
    best = minimize(loss, start, bounds=[(at - 1, at + 0.5) for at in start], options={"maxiter": 10})
    assert fit.log_likelihood > -best.fun - 0.05


def test_characters_that_no_taxon_has_are_no_data():
    matrix = replace(plain.simulate(7, 600, 3)[0], ascertained=True)
    whole, seen = (infer(given, bootstrap=8) for given in (matrix, matrix.attested()))
    assert matrix.attested().columns < matrix.columns
    assert whole.log_likelihood == pytest.approx(seen.log_likelihood, abs=1e-4)
    assert plain.split_lengths(whole.tree) == pytest.approx(plain.split_lengths(seen.tree), rel=1e-3)
    np.testing.assert_array_equal(whole.tree.support, seen.tree.support)
    with pytest.raises(LexiphyloError, match="has no 1"):
        infer(replace(matrix, cells=np.zeros((7, 600), dtype=int)))


@settings(max_examples=30)
@given(st.integers(3, 9), st.integers(1, 30), seeds)
def test_degenerate_matrices_give_a_true_likelihood_and_bounded_lengths(taxa, columns, seed):
    rng = np.random.default_rng(seed)
    cells = rng.choice(3, (taxa, columns), p=rng.dirichlet([0.4] * 3))
    cells[:3, 0] = 1, seed % 2, 1
    matrix = CharacterMatrix(tuple(numbered(taxa)), cells, ascertained=True)
    fit = infer(matrix, searches=1, bootstrap=2)
    assert fit.tree.lengths[:-1].max() <= fit.model.longest <= 5
    assert fit.log_likelihood == pytest.approx(plain.fit_log_likelihood(matrix, fit), abs=1e-3)


def test_taxa_that_share_nothing_are_saturated_but_not_endless():
    matrix = CharacterMatrix(tuple("abcde"), np.tile(np.eye(5, dtype=int), 200), ascertained=True)
    fit = infer(matrix)
    assert fit.saturated
    assert replace(fit, tree=root_at_midpoint(fit.tree)).saturated
    assert fit.tree.lengths[:-1].max() < 1
    assert fit.frequency > 0.005


def test_four_languages_get_their_tree(shared):
    fit = infer(build_matrix(shared / "cases/30-four-languages.csv"), ascertained=True, bootstrap=20)
    assert fit.tree.select(["Polish", "Spanish", "Swedish", "Icelandic"]).splits() == {0b1100}
    assert fit.tree.lengths[:-1].max() < 1
    assert not fit.saturated


@pytest.mark.parametrize("count", [4, 6, 9])
def test_few_real_languages_neither_saturate_nor_lose_their_frequency(shared, count):
    words = pl.read_csv(shared / "wordlists/dravlex.tsv", separator="\t", quote_char=None)
    drawn = np.random.default_rng(count).choice(sorted(set(words["DOCULECT"])), count, replace=False)
    fit = infer(build_matrix(words.filter(pl.col("DOCULECT").is_in(drawn.tolist()))), ascertained=True)
    assert not fit.saturated
    assert 0.01 < fit.frequency < 0.3


def test_the_commands_correct_on_request_and_tell_of_saturation(command, tmp_path):
    matrix, path = CharacterMatrix(tuple("abcd"), np.tile(np.eye(4, dtype=int), 50)), tmp_path / "matrix.phy"
    write_matrix(matrix, path)
    assert "use --ascertained" in command("infer", path).stderr
    found = command("infer", path, "--ascertained", "--out", tmp_path / "out", "--json")
    scored = command("score", path, tmp_path / "out/tree.nwk", "--ascertained", "--json")
    assert (found["ascertained"], found["saturated"], scored["ascertained"]) == (True, True, True)
    assert scored["log_likelihood"] == pytest.approx(200 * np.log(1 / 4), rel=0.05)


def test_a_taxon_with_no_data_is_named_and_gets_no_place(command, tmp_path):
    matrix = plain.simulate(6, 300, 1)[0]
    matrix.cells[2] = MISSING
    write_matrix(matrix, path := tmp_path / "matrix.phy")
    assert "want of data: 't2'" in command("infer", path, "--out", tmp_path / "out", "--bootstrap", 4).stderr
    scored = command("score", path, tmp_path / "out/tree.nwk", "--json")
    assert scored["unplaced"] == ["t2"]
    assert "t2" not in scored["newick"]
    with pytest.raises(LexiphyloError, match="3 taxa with data"):
        infer(matrix.select_taxa(["t0", "t1", "t2"]))
