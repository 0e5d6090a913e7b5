"""A tree and model being fitted to a matrix, with the patterns divided among threads."""

import itertools
import math
import os
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lexiphylo.inference.native.likelihood import (
    CATEGORIES,
    GREATEST_ALPHA,
    LEAST_ALPHA,
    LEAST_FREQUENCY,
    Patterns,
    decay_rates,
    pattern_likelihoods,
)
from lexiphylo.inference.native.moves import Effort, climb
from lexiphylo.inference.native.newton import maximise
from lexiphylo.inference.native.partials import TILE, Partials, Singles, new_values
from lexiphylo.inference.native.unrooted import Floats, Integers, bounded, preorder, scaled
from lexiphylo.kernels.instructions import LANES
from lexiphylo.kernels.simd import aligned_empty

Result = TypeVar("Result")

#: With fewer tiles than this each, threads would spend their time waiting for one another.
_TILES_PER_THREAD = 4

#: Of alpha, the frequency's odds and a factor on all lengths, whose logarithms are a model's coordinates.
_LIMITS = np.array([[LEAST_ALPHA, LEAST_FREQUENCY, 1e-3], [GREATEST_ALPHA, 1 / LEAST_FREQUENCY, 1e3]])
_FIRST_ALPHA = 10.0


@dataclass
class Estimate:
    """An unrooted tree with its model."""

    links: Integers
    lengths: Floats
    alpha: float
    frequency: float
    log_likelihood: float = -math.inf
    #: For the subtree in each slot of each junction: whether it waits to be tried elsewhere, and how much
    #: it lost at its best other place when it was last tried.
    due: NDArray[np.bool_] = field(default_factory=lambda: np.zeros((0, 3), dtype=np.bool_))
    margins: Floats = field(default_factory=lambda: np.zeros((0, 3)))

    def __post_init__(self) -> None:
        if not len(self.due):
            self.due, self.margins = np.zeros(self.links.shape, dtype=np.bool_), np.zeros(self.links.shape)


def _coordinates(estimate: Estimate) -> Floats:
    return np.log([estimate.alpha, estimate.frequency / (1 - estimate.frequency), 1])


def _at(links: Integers, lengths: Floats, point: Floats, clip: bool = False) -> Estimate:
    """The estimate at these coordinates. Derivatives need to look just beyond the bounds."""
    alpha, odds, factor = (np.exp(point).clip(*_LIMITS) if clip else np.exp(point)).tolist()
    lengths = scaled(lengths, factor)
    return Estimate(links, bounded(lengths) if clip else lengths, alpha, odds / (1 + odds))


class Optimiser:
    """Improves estimates in place. Its results depend on the estimate alone, not on threads or past calls."""

    def __init__(self, patterns: Patterns, threads: int = 1) -> None:
        self.patterns = patterns
        self.taxa, width = patterns.cells.shape
        #: float32 rounding adds up over columns.
        self.least_gain = max(0.01, 1e-6 * patterns.counts.sum())
        tiles = -(-width // TILE)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        threads = max(1, min(threads, cores, tiles // _TILES_PER_THREAD))
        bounds = [min(tiles * thread // threads * TILE, width) for thread in range(threads + 1)]
        self._spans = list(itertools.starmap(slice, itertools.pairwise(bounds)))
        # The search needs less padding than the float64 pass.
        used = -(-np.count_nonzero(patterns.counts) // LANES) * LANES
        self._widths = [min(span.stop, used) - span.start for span in self._spans]
        self._values = [new_values(self.taxa, width) for width in self._widths]
        self._tile_sums = np.zeros((2, tiles, 10), dtype=np.float32)
        self._evaluated: tuple[object, Floats, list[Singles]] | None = None

    def start(self, links: Integers, lengths: Floats | None = None) -> Estimate:
        """A first estimate on this topology. Lengths that are NaN or absent get a short default."""
        zeros, ones = self.patterns.states + 1
        # A branch so long that it forgets everything has no slope to shorten it again. An extreme frequency
        # or a small alpha makes many such branches, so both are approached from the mild side.
        frequency = float(1 / (1 + (zeros / ones) ** 0.5))
        default = float(0.3 * zeros * ones / (zeros + ones) ** 2)
        given = np.full(links.shape, default) if lengths is None else np.nan_to_num(lengths, nan=default)
        return Estimate(links, bounded(given), _FIRST_ALPHA, frequency)

    def evaluate(self, estimate: Estimate) -> float:
        """Set and return the estimate's log-likelihood."""
        logs, _ = self._likelihoods(estimate)
        tips = self.patterns.states @ np.log([1 - estimate.frequency, estimate.frequency])
        estimate.log_likelihood = float((logs * self.patterns.counts).sum() + tips)
        return estimate.log_likelihood

    def climb(
        self,
        estimate: Estimate,
        effort: Effort,
        *,
        everywhere: bool = False,
        rounds: int = 100,
        counts: Floats | None = None,
    ) -> int:
        """Move the subtrees that are due, and count the moves. `counts` reweighs the patterns."""
        shares = self._likelihoods(estimate)[1]
        effort = effort._replace(least_gain=max(effort.least_gain, self.least_gain))
        weights = (self.patterns.counts if counts is None else counts).astype(np.float32)
        rates = decay_rates(estimate.alpha, estimate.frequency)
        # Only the first column counts; the others keep the counters on separate cache lines.
        arrivals = np.zeros((len(self._spans) + 1, 16), dtype=np.int64)
        # Every thread makes the same decisions on its own copy of the tree.
        tree = estimate.links, estimate.lengths, estimate.margins, estimate.due
        trees: list[Any] = [tree] + [[array.copy() for array in tree] for _ in self._spans[1:]]

        def run(thread: int) -> int:
            span = self._spans[thread]
            running = aligned_empty(4 * TILE, np.float32)
            running[:] = 0
            partials = Partials(
                values=self._values[thread],
                counts=weights[span][: self._widths[thread]],
                taxa=self.taxa,
                rates=rates,
                frequency=estimate.frequency,
                lost=np.zeros((4, CATEGORIES)),
                running=running,
                sums=np.zeros(self._tile_sums.shape[2]),
                tile_sums=self._tile_sums,
                arrivals=arrivals,
                thread=thread,
                first_tile=span.start // TILE,
            )
            links, lengths, margins, due = trees[thread]
            cells = self.patterns.cells
            return climb(
                partials, cells, shares[thread], links, lengths, margins, due, effort, everywhere, rounds
            )

        return self._in_threads(run, abandon=lambda: arrivals[-1:].fill(1))[0]

    def fit_lengths(self, estimate: Estimate, tolerance: float) -> None:
        """One round over all branches, moving nothing."""
        due, estimate.due = estimate.due, np.zeros_like(estimate.due)
        self.climb(estimate, Effort(0.0, 0.0, tolerance, self.least_gain), everywhere=True)
        estimate.due = due

    def fit_model(self, estimate: Estimate, tolerance: float) -> None:
        """Fit alpha, the frequency and the tree's size together, as they depend strongly on one another."""
        tree, start = (estimate.links, estimate.lengths), self.evaluate(estimate)
        best = maximise(
            lambda point: self.evaluate(_at(*tree, point)),
            _coordinates(estimate),
            start,
            np.log(_LIMITS),
            tolerance,
        )
        self._adopt(estimate, _at(*tree, best, clip=True))

    def converge(self, estimate: Estimate, tolerance: float) -> None:
        """Fit lengths and model in turn, until a round gains less than `tolerance`."""
        earlier = None
        for _ in range(100):
            before = self.evaluate(estimate)
            self.fit_lengths(estimate, min(0.1, max(tolerance, self.least_gain)))
            self.fit_model(estimate, tolerance / 2)
            fitted = replace(estimate, lengths=estimate.lengths.copy())
            if earlier is not None:
                self._extrapolate(estimate, earlier)
            if estimate.log_likelihood < before + tolerance:
                break
            earlier = fitted

    def _extrapolate(self, estimate: Estimate, earlier: Estimate) -> None:
        """Fitting in turn creeps along a ridge, so go on the same way, with doubling steps."""
        growth = (estimate.lengths / earlier.lengths).clip(0.5, 2.0)
        point, step = _coordinates(estimate), _coordinates(estimate) - _coordinates(earlier)
        lengths = estimate.lengths
        for factor in 0.5, 1.5, 3.5, 7.5:
            trial = _at(estimate.links, scaled(lengths, growth**factor), point + factor * step, clip=True)
            if not self._adopt(estimate, trial):
                break

    def _adopt(self, estimate: Estimate, trial: Estimate) -> bool:
        """Take the trial's lengths and model, if they are better."""
        if better := self.evaluate(trial) > estimate.log_likelihood:
            estimate.lengths, estimate.log_likelihood = trial.lengths, trial.log_likelihood
            estimate.alpha, estimate.frequency = trial.alpha, trial.frequency
        return better

    def thawed(self, estimate: Estimate) -> Estimate | None:
        """If any branch is saturated, a copy refitted from short branches and a milder frequency."""
        memory = 2 * estimate.frequency * (1 - estimate.frequency)
        if estimate.lengths.max() < 3 * memory:
            return None
        point = _coordinates(estimate) * [0, 0.7, 0] + [math.log(_FIRST_ALPHA), 0, 0]
        trial = _at(estimate.links.copy(), np.minimum(estimate.lengths, memory / 2), point, clip=True)
        self.fit_lengths(trial, 0.3)
        self.fit_model(trial, 3.0)
        return trial

    def _likelihoods(self, estimate: Estimate) -> tuple[Floats, list[Singles]]:
        """Each pattern's log-likelihood, and each thread's shares by category. Remembers its last result."""
        links, lengths, frequency = estimate.links, estimate.lengths, estimate.frequency
        key = links.tobytes(), lengths.tobytes(), estimate.alpha, frequency
        if self._evaluated is None or self._evaluated[0] != key:
            tree, rates = (links, lengths, *preorder(links, 0)), decay_rates(estimate.alpha, frequency)
            logs = np.empty(len(self.patterns.counts))

            def run(thread: int) -> Singles:
                span = self._spans[thread]
                shares = np.empty((CATEGORIES, span.stop - span.start), dtype=np.float32)
                pattern_likelihoods(
                    self.patterns.cells, span.start, *tree, rates, frequency, logs[span], shares
                )
                return shares

            self._evaluated = key, logs, self._in_threads(run)
        return self._evaluated[1:]

    def _in_threads(
        self, run: Callable[[int], Result], abandon: Callable[[], None] = lambda: None
    ) -> list[Result]:
        """`abandon` releases the threads that wait for one which has failed, or never started."""
        if len(self._spans) == 1:
            return [run(0)]
        with ThreadPoolExecutor(len(self._spans)) as pool:
            try:
                futures = [pool.submit(run, thread) for thread in range(len(self._spans))]
                wait(futures, return_when=FIRST_EXCEPTION)
            finally:
                abandon()
        return [future.result() for future in futures]
