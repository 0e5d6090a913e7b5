from dataclasses import replace

import numpy as np
import pytest
from benchmarks.cognate_blocks import TUNING, cognate_matrix
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from tests.inference import plain
from tests.strategies import numbered, random_tree, seeds

from lexiphylo.characters.files import read_matrix, write_matrix
from lexiphylo.errors import LexiphyloError
from lexiphylo.inference.engine import start_of
from lexiphylo.inference.engines import get_engine
from lexiphylo.inference.infer import MOST_SEARCHES, infer, score, searches_due
from lexiphylo.inference.native import optimiser
from lexiphylo.inference.native.engine import NativeEngine
from lexiphylo.matrix import MISSING, CharacterMatrix
from lexiphylo.trees.newick import parse_newick, read_tree

STARTS = "parsimony", "random", "distance"


def summary(fit):
    return (
        fit.tree.parents.tolist(),
        fit.tree.lengths[:-1].tolist(),
        fit.log_likelihood,
        fit.alpha,
        fit.frequency,
    )


class Memory:
    def __init__(self, text=None):
        self.text, self.saved = text, []

    def load(self):
        return self.text

    def save(self, text):
        self.saved.append(text)


@pytest.mark.parametrize("start", STARTS)
def test_simulated_topology_lengths_and_model_come_back(start):
    matrix, truth = plain.simulate(24, 20_000, seed=1, alpha=0.8, frequency=0.15)
    fit = NativeEngine().search(matrix, start, 1)
    assert fit.tree.splits() == truth.splits()
    assert plain.split_lengths(fit.tree) == pytest.approx(plain.split_lengths(truth), rel=0.2, abs=0.01)
    assert (fit.alpha, fit.frequency) == pytest.approx((0.8, 0.15), rel=0.06)
    assert fit.log_likelihood == pytest.approx(plain.fit_log_likelihood(matrix, fit), abs=1e-4)


@pytest.mark.parametrize("alpha", [0.03, 0.05, 0.15])
def test_categories_that_barely_change_do_not_mislead_the_search(alpha):
    matrix, truth = plain.simulate(40, 3000, 1, alpha)
    assert infer(matrix, searches=1).log_likelihood > score(matrix, truth).log_likelihood - 5


def test_a_search_of_five_taxa_finds_the_best_of_all_trees():
    every = {
        frozenset(tree.splits()): tree for tree in (random_tree(numbered(5), seed) for seed in range(200))
    }
    assert len(every) == 15
    for seed in range(4):
        matrix, _ = plain.simulate(5, 200, seed)
        best = max(score(matrix, tree).log_likelihood for tree in every.values())
        assert infer(matrix, searches=1).log_likelihood > best - 0.05


@settings(max_examples=40)
@given(st.integers(3, 9), st.integers(1, 30), seeds, st.sampled_from(STARTS))
def test_degenerate_matrices_give_a_true_likelihood(taxa, columns, seed, start):
    rng = np.random.default_rng(seed)
    cells = rng.choice(3, (taxa, columns), p=rng.dirichlet([0.4] * 3))
    cells[1], cells[2], cells[0, 0] = cells[0], MISSING, seed % 2
    matrix = CharacterMatrix(tuple(numbered(taxa)), cells)
    fit = NativeEngine().search(matrix, start, seed)
    assert fit.tree.leaves == matrix.taxa
    assert len(fit.tree.splits()) == taxa - 3
    assert np.all((fit.tree.lengths[:-1] >= 1e-6) & (fit.tree.lengths[:-1] <= 100))
    assert 0.02 <= fit.alpha <= 100
    assert fit.log_likelihood == pytest.approx(plain.fit_log_likelihood(matrix, fit), abs=1e-4)


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(optimiser, "_TILES_PER_THREAD", 1)
    matrix, _ = plain.simulate(12, 3000, 2, longest=0.3)
    alone, together = (infer(matrix, searches=1, threads=threads, bootstrap=4) for threads in (1, 2))
    assert summary(alone) == summary(together)
    np.testing.assert_array_equal(alone.tree.support, together.tree.support)


def test_a_resumed_search_ends_as_an_undisturbed_one():
    matrix, _ = plain.simulate(30, 150, 3)
    engine, whole = NativeEngine(checkpoint_seconds=0), Memory()
    expected = summary(engine.search(matrix, "random", 5, checkpoint=whole))
    assert expected == summary(engine.search(matrix, "random", 5))
    assert len(whole.saved) > 5
    for done, text in enumerate(whole.saved[:-1], 1):
        resumed = Memory(text)
        assert summary(engine.search(matrix, "random", 5, checkpoint=resumed)) == expected
        assert resumed.saved == whole.saved[done:]


def test_a_foreign_or_damaged_checkpoint_is_not_used():
    matrix, other = (plain.simulate(10, 100, seed)[0] for seed in (1, 2))
    engine = NativeEngine(checkpoint_seconds=0)

    def saved(matrix, start, seed, text=None):
        checkpoint = Memory(text)
        engine.search(matrix, start, seed, checkpoint=checkpoint)
        return checkpoint.saved

    own = saved(matrix, "random", 1)
    foreign = saved(other, "random", 1), saved(matrix, "random", 2), saved(matrix, "parsimony", 1)
    for text in *(texts[-1] for texts in foreign), own[-1][:-9], "", "{}":
        assert saved(matrix, "random", 1, text) == own


def test_several_searches_keep_the_best():
    matrix, heard = plain.simulate(40, 40, 1)[0], []
    fit = infer(matrix, searches=4, on_search=lambda _, fit: heard.append(fit.log_likelihood))
    assert len(set(heard)) == 4
    assert fit.log_likelihood == max(heard)
    assert [start_of(index) for index in range(20)] == ["parsimony", "random"] * 10


def test_searches_stop_once_they_agree():
    matrix, _ = plain.simulate(8, 2000, 1)
    heard = []
    infer(matrix, on_search=lambda index, _: heard.append(index))
    assert len(heard) == 2 < MOST_SEARCHES
    found = [-900, -900, -890, -890.1]
    assert [list(searches_due(found[:count], None)) for count in range(5)] == [[0, 1], [1], [], [3], []]
    assert not searches_due([-10 * number for number in range(MOST_SEARCHES)], None)
    assert searches_due(found[:2], 5) == range(2, 5)


@pytest.mark.parametrize(
    "newick", ["((t0,t1),((t2,t3),(t4,t5)));", "(t5:9,t1:0,t2:1,(t3,t0,t4):2);", "(t0,t1,t2,t3,t4,t5);"]
)
def test_score_keeps_the_topology_and_reaches_the_maximum(newick):
    matrix, tree = plain.simulate(6, 600, 8)[0], parse_newick(newick)
    fit = score(matrix, tree)
    assert fit.tree.splits() == tree.select(matrix.taxa).splits()
    assert fit.log_likelihood == pytest.approx(plain.fit_log_likelihood(matrix, fit), abs=1e-4)
    assert fit.aic == 2 * (len(fit.tree.parents) - 1 + 2) - 2 * fit.log_likelihood

    def loss(point):
        return -plain.log_likelihood(matrix, replace(fit.tree, lengths=point[2:]), *point[:2])

    start = [fit.alpha, fit.frequency, *fit.tree.lengths[:-1]]
    bounds = [(0.02, 100), (0.01, 0.99)] + [(1e-6, 100)] * (len(start) - 2)
    assert fit.log_likelihood > -minimize(loss, start, bounds=bounds, options={"maxiter": 15}).fun - 0.02


def test_score_gives_raxml_ngs_aic_on_grambank(shared):
    matrix = read_matrix(shared / "bench/sample100-grambank.phy.gz")
    assert score(matrix, read_tree(shared / "bench/sample100-msa.raxml.nwk")).aic == pytest.approx(
        13_520.13, abs=0.2
    )


def test_cognate_classes_do_not_trap_score_or_search_in_saturated_branches(shared):
    matrix, raxml = read_matrix(shared / "bench/sample100-cc.phy.gz"), -47_741.704
    assert score(matrix, read_tree(shared / "bench/sample100-cc.raxml.nwk")).log_likelihood > raxml - 1
    assert infer(matrix, searches=1).log_likelihood > raxml - 3


def test_searches_agree_on_the_cognate_classes_of_several_datasets(shared):
    matrix = cognate_matrix(shared, TUNING["Uto-Aztecan"])
    found = [NativeEngine().search(matrix, start_of(seed), seed).log_likelihood for seed in range(4)]
    assert max(found) - min(found) < 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda matrix: score(matrix, parse_newick("(t0,t1,(t2,x));")), "no leaf 't3' and .* no row 'x'"),
        (lambda matrix: infer(matrix.select_taxa(["t0", "t1"])), "at least 3 taxa"),
        (lambda matrix: infer(replace(matrix, cells=np.full((4, 5), MISSING))), "no known cell"),
        (lambda matrix: infer(matrix, searches=0), "searches must be at least 1"),
        (lambda matrix: infer(matrix, start="best"), "no start 'best'"),
        (lambda matrix: get_engine("paup"), "no engine 'paup'"),
    ],
)
def test_bad_requests_name_their_cause(call, message):
    with pytest.raises(LexiphyloError, match=message):
        call(plain.simulate(4, 20, 1)[0])


def test_paths_serve_as_matrix_and_tree(tmp_path):
    matrix = replace(plain.simulate(4, 50, 1)[0], taxa=("Old Norse", "Føroyskt", "Danish", "Swedish"))
    nexus, phylip, newick = (tmp_path / name for name in ("matrix.nex", "matrix.phy", "tree.nwk"))
    write_matrix(matrix, nexus)
    fit = infer(str(nexus), searches=1)
    assert summary(fit) == summary(infer(matrix, searches=1))
    newick.write_text(fit.tree.newick, encoding="utf-8")
    assert summary(score(nexus, str(newick))) == summary(score(matrix, read_tree(newick)))
    write_matrix(matrix, phylip)
    with pytest.raises(LexiphyloError, match=r"'Old Norse'.*matrix\.nex"):
        score(phylip, newick)
