"""The ages of one group's nodes, and intervals that allow for its words, tree, rates and calibrations."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lexiphylo.inference.dates.bounds import Bounds
from lexiphylo.inference.dates.chain import Floats
from lexiphylo.inference.dates.clock import Clock, sample_ages
from lexiphylo.inference.dates.result import DatedTree
from lexiphylo.seeds import derive_seed
from lexiphylo.trees.lengths import Square
from lexiphylo.trees.tree import Tree

_ENDS = (0.025, 0.975)
#: Ages keep as many decimals as give the root's this many digits.
_DIGITS = 4


def date_tree(
    bounds: Bounds,
    distances: Square,
    replicates: Iterable[tuple[Tree, Square]],
    clock: Clock,
    *,
    seed: int,
    rooted: bool,
) -> DatedTree:
    """Ages come from the tree itself, whose root the clock may move unless it is `rooted` for certain.

    The intervals also span those of the `replicates`: trees and distances from redrawn concepts, each of
    which is dated by a clock of its own. One that the calibrations contradict is left out.
    """
    bounds.check()
    if not rooted:
        roots = sample_ages(bounds, distances, clock, count=40, sweeps=1500, seed=seed, rooted=False)
        bounds = replace(bounds, tree=roots.central(bounds.tree.leaves))
    own = sample_ages(bounds, distances, clock, count=500, sweeps=1500, seed=seed, rooted=True).ages
    ends, redrawn = np.quantile(own, _ENDS, axis=0), list[Floats]()
    for number, (tree, square) in enumerate(replicates):
        if not (other := replace(bounds, tree=tree)).conflict:
            own_seed = derive_seed(seed, number)
            varied = clock.varied(np.random.default_rng(own_seed))
            samples = sample_ages(other, square, varied, count=20, sweeps=120, seed=own_seed, rooted=rooted)
            redrawn.append(samples.ages_on(bounds.tree))
    if redrawn:
        ends = np.vstack([ends, np.quantile(np.vstack(redrawn), _ENDS, axis=0)])
    return _summary(bounds, np.median(own, axis=0), clock.younger * ends.min(0), clock.older * ends.max(0))


def _summary(bounds: Bounds, *by_node: Floats) -> DatedTree:
    tree, decimals = bounds.tree, max(0, _DIGITS - 1 - math.floor(math.log10(by_node[0][-1])))
    ages, youngest, oldest = (years.round(decimals).clip(*bounds.implied.T) for years in by_node)
    lengths = np.append(ages[tree.parents[:-1]] - ages[:-1], np.nan)
    calibrated = np.isin(np.arange(len(ages)), bounds.nodes)
    return DatedTree(replace(tree, lengths=lengths), ages, youngest, oldest, calibrated)
