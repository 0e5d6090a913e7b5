"""Rapid bootstrap: each replicate reweighs the columns and climbs from the last one's tree, model fixed.

Climbing from the best tree every time would favour its branches, by about ten points of support.
"""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lexiphylo.inference.constraint import imposed
from lexiphylo.inference.fit import Fit
from lexiphylo.inference.native.fence import Fence
from lexiphylo.inference.native.moves import Effort
from lexiphylo.inference.native.optimiser import Estimate, Optimiser
from lexiphylo.inference.native.patterns import Patterns
from lexiphylo.inference.native.unrooted import Integers, to_tree, unroot
from lexiphylo.inference.support import can_give_support, with_support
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


def replicate_trees(
    matrix: CharacterMatrix, fit: Fit, draws: Iterable[Integers], threads: int = 1
) -> Iterator[Tree]:
    """One chain of replicates: for each of the `draws`, an unrooted tree with that replicate's own lengths.

    A draw tells how often each group is taken, by its number in `matrix.groups`; or each column, if there
    are no groups. The leaves are the fit's, in the matrix's order. A branch too short for a single change
    is collapsed, unless the fit's constraint imposes it.
    """
    matrix = matrix.without_taxa(fit.unplaced)
    patterns = Patterns.of(replace(matrix, ascertained=fit.model.ascertained))
    estimate = Estimate(*unroot(fit.tree.select(matrix.taxa)), fit.model)
    estimate.due[:], fence = True, Fence.of(fit.constraint, matrix.taxa)
    Optimiser(patterns, threads, fence).climb(estimate, _EFFORT._replace(least_gain=np.inf))
    first_margins = estimate.margins.copy()
    for drawn in draws:
        resampled = patterns.resampled(drawn if matrix.groups is None else drawn[matrix.groups])
        optimiser = Optimiser(resampled, threads, fence)
        characters = optimiser.completed(estimate, resampled.counts).sum()
        estimate.due = np.minimum(estimate.margins, first_margins) < _SECURE
        optimiser.climb(estimate, _EFFORT, everywhere=True)
        tree = to_tree(matrix.taxa, estimate.links, estimate.lengths)
        yield _collapsed(tree, (tree.lengths * characters < 0.2) & ~imposed(tree, fit.constraint))


def _collapsed(tree: Tree, branches: NDArray[np.bool_]) -> Tree:
    """Without those of these branches that lead to inner nodes."""
    parents, taxa = tree.parents.copy(), len(tree.leaves)
    for node in taxa + np.flatnonzero(branches[taxa:]):
        parents[parents == node] = parents[node]
    return Tree.from_parents(tree.leaves, parents, tree.lengths) if branches[taxa:].any() else tree


def bootstrap_support(
    matrix: CharacterMatrix, fit: Fit, replicates: int, seed: int, threads: int = 1
) -> Tree:
    """The fit's tree, with the share of replicates that have each inner branch, if the matrix can tell."""
    matrix = matrix.without_taxa(fit.unplaced)
    tree = fit.tree.select(matrix.taxa)
    if not can_give_support(matrix):
        return with_support(tree, [])
    is_data = (matrix.cells == 1 if fit.model.ascertained else matrix.cells != MISSING).any(axis=0)
    matrix = matrix.select_columns(is_data)
    units = matrix.columns
    if matrix.groups is not None:
        names, groups = np.unique(matrix.groups, return_inverse=True)
        matrix, units = replace(matrix, groups=groups.astype(np.int32)), len(names)
    workers, stopped = threads if matrix.cells.size <= _SMALL else 1, threading.Event()

    def draws(chain: int) -> Iterator[Integers]:
        for replicate in range(chain, replicates, _CHAINS):
            if not stopped.is_set():
                random = np.random.default_rng(derive_seed(seed, "bootstrap", replicate))
                yield np.bincount(random.integers(units, size=units), minlength=units)

    def run(chain: int) -> list[Tree]:
        return list(replicate_trees(matrix, fit, draws(chain), threads // workers))

    with ThreadPoolExecutor(workers) as pool:
        try:
            chains = list(pool.map(run, range(min(_CHAINS, replicates))))
        finally:
            # After an interruption, the threads finish only the replicates that they have begun.
            stopped.set()
    return with_support(tree, [replicate for chain in chains for replicate in chain], fit.constraint)
