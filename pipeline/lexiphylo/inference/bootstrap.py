"""Rapid bootstrap: each replicate reweighs the columns and climbs from the last one's tree, model fixed.

Climbing from the best tree every time would favour its branches, by about ten points of support.
"""

import copy
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from lexiphylo.inference.fit import Fit
from lexiphylo.inference.native.likelihood import Patterns
from lexiphylo.inference.native.moves import Effort
from lexiphylo.inference.native.optimiser import Estimate, Optimiser
from lexiphylo.inference.native.unrooted import HELD, to_tree, unroot
from lexiphylo.matrix import MISSING, CharacterMatrix
from lexiphylo.seeds import derive_seed
from lexiphylo.trees.tree import Tree

#: The replicates form this many independent chains, however many threads there are.
_CHAINS = 4
#: Up to this many cells, threads take a chain each. Above it they share each replicate, to save memory.
_SMALL = 5_000_000
#: A subtree that loses this much log-likelihood anywhere else stays, until a move beside it.
_SECURE = 25.0
_EFFORT = Effort(reach=8.0, doubt=0.0, tolerance=1.0, least_gain=0.05, secure=0.0)


def bootstrap_support(
    matrix: CharacterMatrix, fit: Fit, replicates: int, seed: int, threads: int = 1
) -> Tree:
    """The fit's tree, with the share of replicates that have each inner branch as its support."""
    tree, patterns = fit.tree.select(matrix.taxa), Patterns.of(matrix)
    best = Estimate(*unroot(tree), fit.alpha, fit.frequency)
    best.due[:] = True
    Optimiser(patterns, threads).climb(best, _EFFORT._replace(least_gain=np.inf))
    known = matrix.cells.min(axis=0) != MISSING
    units = np.arange(matrix.columns) if matrix.groups is None else matrix.groups
    names, unit_of = np.unique(units[known], return_inverse=True)
    workers = threads if matrix.cells.size <= _SMALL else 1
    found: list[set[int]] = []
    waiting = [iter(range(chain, replicates, _CHAINS)) for chain in range(_CHAINS)]

    def run(chain: int) -> None:
        estimate = copy.deepcopy(best)
        for replicate in waiting[chain]:
            random = np.random.default_rng(derive_seed(seed, "bootstrap", replicate))
            drawn = np.bincount(random.integers(len(names), size=len(names)), minlength=len(names))
            resampled = patterns.resampled(np.flatnonzero(known), drawn[unit_of])
            estimate.due = np.minimum(estimate.margins, best.margins) < _SECURE
            Optimiser(resampled, threads // workers).climb(estimate, _EFFORT)
            # A branch that is too short for a single change is only one way to write a polytomy.
            lengths = np.where(estimate.lengths * resampled.counts.sum() < 0.2, HELD, estimate.lengths)
            found.append(to_tree(matrix.taxa, estimate.links, lengths).splits())

    with ThreadPoolExecutor(workers) as pool:
        try:
            list(pool.map(run, range(_CHAINS)))
        finally:
            # After an interruption, the threads finish only the replicates that they have begun.
            for chain in waiting:
                list(chain)
    counts, inner = Counter(split for splits in found for split in splits), tree.splits()
    everything = (1 << len(matrix.taxa)) - 1
    sides = [clade ^ everything if clade & 1 else clade for clade in tree.clades()]
    return replace(
        tree, support=np.array([counts[side] / replicates if side in inner else np.nan for side in sides])
    )
