"""The built-in engine."""

from dataclasses import replace

import numpy as np

from lexiphylo.errors import LexiphyloError
from lexiphylo.inference.engine import Checkpoint, Start
from lexiphylo.inference.fit import Fit
from lexiphylo.inference.inputs import check_matrix, matched_tree
from lexiphylo.inference.native.fence import Fence
from lexiphylo.inference.native.optimiser import Estimate, Optimiser
from lexiphylo.inference.native.patterns import Patterns
from lexiphylo.inference.native.progress import Journal
from lexiphylo.inference.native.search import begin, carry_on
from lexiphylo.inference.native.starts import starting_links
from lexiphylo.inference.native.unrooted import HELD, to_tree, unroot
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.tree import Tree


class NativeEngine:
    """Results are the same for any number of threads. A search saves at most once in `checkpoint_seconds`."""

    def __init__(self, checkpoint_seconds: float = 10.0) -> None:
        self.checkpoint_seconds = checkpoint_seconds

    def search(
        self,
        matrix: CharacterMatrix,
        start: Start,
        seed: int,
        threads: int = 1,
        checkpoint: Checkpoint | None = None,
        constraint: Tree | None = None,
    ) -> Fit:
        check_matrix(matrix)
        optimiser = Optimiser(Patterns.of(matrix), threads, Fence.of(constraint, matrix.taxa))
        journal = Journal(checkpoint, matrix, start, seed, constraint)
        progress = journal.load() or begin(optimiser, starting_links(matrix, start, seed, constraint))
        while carry_on(optimiser, progress, seed):
            journal.save(progress, self.checkpoint_seconds)
        # Among many searches that are each too short to save on the way, the finished ones still count.
        journal.save(progress, self.checkpoint_seconds / 10)
        return _fit(matrix, progress.best, constraint)

    def score(self, matrix: CharacterMatrix, tree: Tree, threads: int = 1) -> Fit:
        check_matrix(matrix)
        tree = matched_tree(matrix, tree)
        optimiser = Optimiser(Patterns.of(matrix), threads)
        links, lengths = unroot(tree)
        estimate = optimiser.start(links, np.where(lengths == HELD, HELD, np.nan))
        optimiser.converge(estimate, 1.0)
        # Saturated branches make local maxima. Then try again, also from the tree's own lengths.
        if thawed := optimiser.thawed(estimate):
            given = optimiser.start(links, lengths)
            optimiser.fit_model(given, 1.0)
            for trial in thawed, given:
                optimiser.converge(trial, 1.0)
            estimate = max(estimate, thawed, given, key=lambda trial: trial.log_likelihood)
        optimiser.converge(estimate, optimiser.least_gain / 10)
        return _fit(matrix, estimate)

    def scale(self, matrix: CharacterMatrix, tree: Tree, threads: int = 1) -> Fit:
        """Fit the model and one factor on all the tree's lengths."""
        check_matrix(matrix)
        tree = matched_tree(matrix, tree)
        if not 0 < (mean := tree.lengths[:-1].mean()) < np.inf or (tree.lengths < 0).any():
            raise LexiphyloError(
                "to keep its lengths, a tree needs one on each branch; add them, or refit them"
            )
        optimiser = Optimiser(Patterns.of(matrix), threads)
        # Started both short and long, as a tree that is too long has no slope to shorten it.
        trials = [
            optimiser.start(*unroot(replace(tree, lengths=tree.lengths * size / mean)))
            for size in (0.003, 0.1)
        ]
        for trial in trials:
            for _ in range(3):
                optimiser.fit_model(trial, optimiser.least_gain / 10)
        return replace(_fit(matrix, max(trials, key=lambda trial: trial.log_likelihood)), kept_lengths=True)


def _fit(matrix: CharacterMatrix, estimate: Estimate, constraint: Tree | None = None) -> Fit:
    tree = to_tree(matrix.taxa, estimate.links, estimate.lengths)
    return Fit(tree, estimate.log_likelihood, estimate.model, constraint=constraint)


def load_kernels() -> None:
    """Compile the engine, or load it from the cache, by the smallest piece of work that uses all of it."""
    matrix = CharacterMatrix(tuple("abcd"), np.eye(4, dtype=np.uint8))
    optimiser = Optimiser(Patterns.of(matrix))
    optimiser.fit_lengths(optimiser.start(starting_links(matrix, "parsimony", 1)), 1.0)
