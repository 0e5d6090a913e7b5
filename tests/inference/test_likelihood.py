import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.inference import plain
from tests.strategies import caterpillar, numbered, random_tree, seeds, trees

from lexiphylo.characters.files import read_matrix
from lexiphylo.inference.model import Model
from lexiphylo.inference.native.likelihood import decay_rates
from lexiphylo.inference.native.moves import Effort
from lexiphylo.inference.native.newton import maximise
from lexiphylo.inference.native.optimiser import Estimate, Optimiser
from lexiphylo.inference.native.patterns import Patterns
from lexiphylo.inference.native.unrooted import to_tree, unroot
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.newick import read_tree

alphas, frequencies = st.floats(0.02, 100), st.floats(0.001, 0.999)


def evaluate(matrix, tree, alpha, frequency):
    estimate = Estimate(*unroot(tree.select(matrix.taxa)), Model(alpha, frequency, matrix.ascertained))
    return Optimiser(Patterns.of(matrix)).evaluate(estimate)


@given(alphas)
def test_rates_are_the_means_of_gamma_quartiles(alpha):
    assert decay_rates(Model(alpha, 0.5)) / 2 == pytest.approx(plain.gamma_rates(alpha), rel=1e-9, abs=2e-12)


@given(trees(), seeds, alphas, frequencies)
def test_likelihood_equals_plain_pruning(tree, seed, alpha, frequency):
    matrix = CharacterMatrix(tree.leaves, np.random.default_rng(seed).integers(0, 3, (len(tree.leaves), 150)))
    expected = plain.log_likelihood(matrix, tree, alpha, frequency)
    assert evaluate(matrix, tree, alpha, frequency) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("shape", [caterpillar, lambda leaves: random_tree(leaves, 1)])
def test_likelihood_survives_thousands_of_taxa(shape):
    tree, rng = shape(numbered(2000)), np.random.default_rng(0)
    tree = replace(tree, lengths=10 ** rng.uniform(-6, 0, len(tree.parents)))
    matrix = CharacterMatrix(tree.leaves, rng.random((2000, 20)) < np.linspace(0, 1, 20))
    assert evaluate(matrix, tree, 0.5, 0.02) == pytest.approx(
        plain.log_likelihood(matrix, tree, 0.5, 0.02), abs=1e-4
    )


def test_likelihoods_equal_raxml_ng(shared):
    rows = list(csv.DictReader((shared / "bench/reference.tsv").read_text().splitlines(), delimiter="\t"))
    assert rows
    for row in rows:
        matrix = read_matrix(shared / f"bench/{row['matrix']}.phy.gz")
        tree = read_tree(shared / f"bench/{row['matrix']}.raxml.nwk")
        found = evaluate(matrix, tree, float(row["alpha"]), float(row["frequency"]))
        assert found == pytest.approx(float(row["log_likelihood"]), abs=0.01)


def test_likelihood_of_the_world_tree(shared):
    matrix, tree = (
        read_matrix(shared / "bench/world-msa.phy.gz"),
        read_tree(shared / "bench/world-msa.nni.nwk"),
    )
    assert evaluate(matrix, tree, 0.98626, 0.027133) == pytest.approx(-1_754_402.3, abs=0.1)


@given(trees())
def test_unrooting_keeps_every_branch(tree):
    back = to_tree(tree.leaves, *unroot(tree))
    assert plain.split_lengths(back) == pytest.approx(plain.split_lengths(tree))


@given(seeds, st.sampled_from([0.3, 1.0, 20.0]), st.sampled_from([0.03, 0.5, 0.9]))
def test_climbing_in_float32_raises_the_float64_likelihood(seed, alpha, frequency):
    matrix, _ = plain.simulate(9, 300, seed, alpha, frequency)
    optimiser = Optimiser(Patterns.of(matrix))
    estimate = optimiser.start(unroot(random_tree(matrix.taxa, seed + 1))[0])
    for _ in range(3):
        before, estimate.due[:] = optimiser.evaluate(estimate), True
        moves = optimiser.climb(estimate, Effort(20.0, 3.0, 0.01, 0.5), rounds=1)
        assert optimiser.evaluate(estimate) > before + 0.5 * moves - 0.02


def test_margins_are_what_the_best_other_place_would_lose():
    matrix, tree = plain.simulate(4, 2000, 3, longest=0.05)
    optimiser = Optimiser(Patterns.of(matrix))
    fits = {}
    for seed in range(20):
        links = unroot(random_tree(matrix.taxa, seed))[0]
        fits[frozenset(to_tree(matrix.taxa, links).splits())] = Estimate(
            links, np.full(links.shape, 0.03), Model(1.0, 0.2)
        )
    for estimate in list(fits.values()) * 10:
        optimiser.fit_lengths(estimate, 1e-3)
    best = fits.pop(frozenset(tree.splits()))
    loss = optimiser.evaluate(best) - max(map(optimiser.evaluate, fits.values()))
    best.due[:] = True
    assert optimiser.climb(best, Effort(20.0, 1000.0, 1e-3, 0.01)) == 0
    # A margin refits three of the five branches, so it can only overstate the loss.
    assert loss - 0.01 < best.margins[4:].min() < 1.3 * loss


def test_newton_stops_at_a_bound():
    def function(point):
        return -np.cosh(point[0] - 1) - (point[1] - point[0] - 4) ** 2

    start, bounds = np.zeros(2), np.array([[-9.0, -9], [9, 3]])
    found = maximise(function, start, function(start), bounds, 1e-9)
    assert found[1] == 3
    assert np.sinh(found[0] - 1) == pytest.approx(2 * (-1 - found[0]), abs=1e-3)
