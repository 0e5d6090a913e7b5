import numpy as np
import pytest

from lexiphylo.errors import LexiphyloError
from lexiphylo.inference.dates import chain, clock
from lexiphylo.inference.dates.bounds import Bounds
from lexiphylo.inference.dates.clock import Clock, sample_ages
from lexiphylo.inference.dates.estimate import date_tree
from lexiphylo.trees.clustering import neighbour_joining
from lexiphylo.trees.lengths import fit_lengths, members
from lexiphylo.trees.newick import parse_newick
from lexiphylo.trees.rooting import root_above
from lexiphylo.wordlist.calibrations import Calibration

PLAIN = Clock(saturation=1e-9, noise=0.0, younger=1, older=1)


def paths(tree):
    inside = members(tree)[:-1]
    return np.einsum("b,bij->ij", tree.lengths[:-1], inside[:, :, None] != inside[:, None])


def plain_posterior(tree, learnt, random, count=200_000):
    """Draws from the prior under each root, weighted by the likelihood. a and b part at 1000 to 2000."""
    slack, rows = clock._SLACK * clock._heights(tree)[-1], []
    for branch in set(range(tree.root)) - {tree.children[tree.root][1]}:
        rooted = root_above(tree, branch, 0.5)
        root = np.exp(random.uniform(np.log(1000), np.log(40_000), count))
        shares = random.random((2, count))
        ages = np.vstack([np.zeros((3, count)), random.uniform(100, 900, count), shares * root, root])
        rate = learnt.rate * random.lognormal(0, chain.RATE_SPREAD, count)
        years = ages[rooted.parents[:-1]] - ages[:-1]
        expected, seen = rate * years.clip(0), rooted.lengths[:-1].copy()
        expected[:4] += learnt.noise
        left, right = rooted.children[rooted.root]
        expected[left] += expected[right]
        seen[left] += seen[right]
        misfit = np.delete(np.log((seen[:, None] + slack) / (expected + slack)) ** 2, right, 0).sum(axis=0)
        weight = (misfit + chain.SCATTER_WEIGHT * clock._SCATTER**2) ** (-(chain.SCATTER_WEIGHT + 5) / 2)
        is_home = set(rooted.clades()) == set(tree.clades())
        weight *= np.exp(-learnt.tempo * np.log(2) * shares.sum(axis=0) - clock._ROOT_COST * (not is_home))
        ancestors = [next(n for n, own in enumerate(rooted.clades()) if own & c == c) for c in tree.clades()]
        pair = ages[ancestors[tree.clades().index(0b11)]]
        weight *= (years > 0).all(axis=0) & (pair > 1000) & (pair < 2000)
        rows.append(np.vstack([weight, np.full(count, is_home), np.log(ages[ancestors[3:]])]))
    weight, *values = np.hstack(rows)
    return np.average(values, axis=1, weights=weight)


def test_the_chain_draws_from_the_model_that_it_describes():
    tree = parse_newick("((a:0.2,b:0.3):0.1,(c:1.1,d:0.3):0.1);")
    learnt, distances = Clock(saturation=1e-9), paths(tree)
    bounds = Bounds(tree, [Calibration(("a", "b"), 1000, 2000), Calibration(("d",), 100, 900)])
    samples = sample_ages(bounds, distances, learnt, count=20_000, sweeps=150_000, seed=1, rooted=False)
    is_home = (samples.parents[:, :4] != tree.root).all(axis=1)
    found = [is_home.mean(), *np.log(samples.ages_on(tree)[:, 3:]).mean(axis=0)]
    expected = plain_posterior(fit_lengths(tree, distances), learnt, np.random.default_rng(1))
    assert 0.1 < expected[0] < 0.9
    assert found == pytest.approx(expected, abs=0.03)


def ladder(count):
    newick = "L0:0.1"
    for step in range(1, count):
        newick = f"({newick},L{step}:{0.1 * step}):0.1"
    return parse_newick(newick + ";")


def test_lengths_that_keep_time_give_back_their_ages():
    tree = ladder(12)
    bounds = Bounds(tree, [Calibration(tree.leaves, 5500, 5500)])
    found = date_tree(bounds, paths(tree), (), PLAIN, seed=1, rooted=True)
    ages = 500 * np.arange(1, 12)
    assert found.ages[12:] == pytest.approx(ages, rel=0.2)
    assert (found.youngest[12:] <= ages).all() and (ages <= found.oldest[12:]).all()


@pytest.mark.parametrize("rooted", [False, True])
def test_the_clock_moves_a_wrong_root_unless_that_is_given(rooted):
    true = ladder(10)
    wrong = root_above(true, true.root - 3, None)
    bounds = Bounds(wrong, [Calibration(true.leaves, 4000, 5000)])
    found = date_tree(bounds, paths(true), (), Clock(tempo=0), seed=1, rooted=rooted).tree
    assert found.splits() == true.splits()
    assert (set(found.clades()) == set(wrong.clades())) == rooted


@pytest.mark.parametrize("seed", range(25))
def test_any_calibrations_are_either_kept_or_refused(seed):
    random = np.random.default_rng(seed)
    count = int(random.integers(3, 12))
    points = random.random((count, 3)) * (seed % 5)
    distances = np.linalg.norm(points[:, None] - points, axis=2).clip(max=4)
    tree = root_above(neighbour_joining([f"L{leaf}" for leaf in range(count)], distances), 0, None)
    calibrations = [
        Calibration(
            tuple(random.choice(tree.leaves, size, replace=False)),
            *sorted(100.0 * random.integers(size, 3 * size + 1, 2)),
        )
        for size in random.integers(1, 4, random.integers(1, 6))
    ]
    bounds = Bounds(tree, calibrations)
    if bounds.conflict:
        with pytest.raises(LexiphyloError, match="contradict the tree"):
            date_tree(bounds, distances, (), Clock(), seed=1, rooted=False)
        return
    samples = sample_ages(bounds, distances, Clock(), count=5, sweeps=30, seed=1, rooted=False)
    assert (np.take_along_axis(samples.ages, samples.parents, 1) > samples.ages)[:, :-1].all()
    found = date_tree(bounds, distances, [(tree, distances)], Clock(), seed=1, rooted=False)
    assert (found.tree.lengths[:-1] >= 0).all()
    assert (found.youngest <= found.ages).all() and (found.ages <= found.oldest).all()
    for each, node in zip(calibrations, Bounds(found.tree, calibrations).nodes, strict=True):
        assert each.youngest <= found.youngest[node] and found.oldest[node] <= each.oldest
