"""A tree and model being fitted to a matrix, with the patterns divided among threads."""

import functools
import itertools
import math
import os
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lexiphylo.inference.model import Model
from lexiphylo.inference.native.fence import Fence
from lexiphylo.inference.native.likelihood import (
    CATEGORIES,
    GREATEST_ALPHA,
    LEAST_ALPHA,
    LEAST_FREQUENCY,
    decay_rates,
    pattern_likelihoods,
)
from lexiphylo.inference.native.moves import Effort, climb, workspace
from lexiphylo.inference.native.newton import maximise
from lexiphylo.inference.native.partials import SUMS, TILE, Partials, Singles, new_running, new_values
from lexiphylo.inference.native.patterns import Patterns
from lexiphylo.inference.native.unrooted import Floats, Integers, bounded, preorder, scaled
from lexiphylo.kernels.instructions import LANES

Result = TypeVar("Result")

#: With fewer tiles than this each, threads would spend their time waiting for one another.
_TILES_PER_THREAD = 4
#: The error in float32 log-likelihoods, for each column.
_ROUNDING = 1e-6

#: Of alpha, the frequency's odds and a factor on all lengths, whose logarithms are a model's coordinates.
_LIMITS = np.array([[LEAST_ALPHA, LEAST_FREQUENCY, 1e-3], [GREATEST_ALPHA, 1 / LEAST_FREQUENCY, 1e3]])
_FIRST_ALPHA = 10.0
#: The least and the first share of all characters that an ascertained matrix is taken to show.
_LEAST_SEEN, _FIRST_SEEN = 0.05, 0.5


@dataclass
class Estimate:
    """An unrooted tree with its model."""

    links: Integers
    lengths: Floats
    model: Model
    log_likelihood: float = -math.inf
    #: For the subtree in each slot of each junction: whether it waits to be tried elsewhere, and how much
    #: it lost at its best other place when it was last tried.
    due: NDArray[np.bool_] = field(default_factory=lambda: np.zeros((0, 3), dtype=np.bool_))
    margins: Floats = field(default_factory=lambda: np.zeros((0, 3)))

    def __post_init__(self) -> None:
        if not len(self.due):
            self.due, self.margins = np.zeros(self.links.shape, dtype=np.bool_), np.zeros(self.links.shape)


def _coordinates(model: Model) -> Floats:
    return np.log([model.alpha, model.frequency / (1 - model.frequency), 1])


class Optimiser:
    """Improves estimates in place. Its results depend on the estimate alone, not on threads or past calls."""

    def __init__(self, patterns: Patterns, threads: int = 1, fence: Fence | None = None) -> None:
        self.patterns = patterns
        self.taxa, width = patterns.cells.shape
        self._sides = np.zeros((2 * self.taxa - 2, 2, 0), np.uint64) if fence is None else fence.sides
        self.least_gain = max(0.01, _ROUNDING * patterns.counts.sum())
        tiles = -(-width // TILE)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        threads = max(1, min(threads, cores, tiles // _TILES_PER_THREAD))
        bounds = [min(tiles * thread // threads * TILE, width) for thread in range(threads + 1)]
        self._spans = list(itertools.starmap(slice, itertools.pairwise(bounds)))
        # The search needs less padding than the float64 pass.
        used = -(-patterns.size // LANES) * LANES
        self._widths = [min(span.stop, used) - span.start for span in self._spans]
        self._values = [new_values(self.taxa, width) for width in self._widths]
        self._tile_sums = np.zeros((2, tiles, SUMS), dtype=np.float32)
        self._evaluated: tuple[object, Floats, list[Singles]] | None = None

    def start(self, links: Integers, lengths: Floats | None = None) -> Estimate:
        """A first estimate on this topology. Lengths that are NaN or absent get a short default."""
        zeros, ones = self.patterns.states + 1
        # A branch so long that it forgets everything has no slope to shorten it again. An extreme frequency
        # or a small alpha makes many such branches, so both are approached from the mild side.
        frequency = float(1 / (1 + (zeros / ones) ** 0.5))
        default = float(0.3 * zeros * ones / (zeros + ones) ** 2)
        if self.patterns.ascertained:
            frequency, default = float(_FIRST_SEEN * ones / (zeros + ones)), _FIRST_SEEN * default
        given = np.full(links.shape, default) if lengths is None else np.nan_to_num(lengths, nan=default)
        model = Model(_FIRST_ALPHA, frequency, self.patterns.ascertained)
        return Estimate(links, bounded(given, model.longest), model)

    def evaluate(self, estimate: Estimate) -> float:
        """Set and return the estimate's log-likelihood, corrected if the matrix is ascertained."""
        patterns, frequency = self.patterns, estimate.model.frequency
        logs, _ = self._likelihoods(estimate)
        total = (logs * patterns.counts).sum() + patterns.states @ np.log([1 - frequency, frequency])
        if patterns.ascertained:
            total -= patterns.by_blank(patterns.counts) @ np.log(self._chances_to_show(estimate))
        estimate.log_likelihood = float(total)
        return estimate.log_likelihood

    def completed(self, estimate: Estimate, counts: Floats) -> Floats:
        """The patterns' counts, with each blank as often as it is expected to have gone unseen.

        This is the EM algorithm: what a change gains on these counts, it gains at least in the corrected
        likelihood, so the search needs no correction of its own. The two differ most along the tree's size,
        which `fit_model` fits exactly.
        """
        if self.patterns.ascertained:
            counts, unseen = counts.copy(), 1 / self._chances_to_show(estimate) - 1
            counts[self.patterns.blanks] = self.patterns.by_blank(counts) * unseen
        return counts

    def _chances_to_show(self, estimate: Estimate) -> Floats:
        """For each blank, the chance that a character has a 1 among its known cells."""
        logs = self._likelihoods(estimate)[0][self.patterns.blanks]
        return -np.expm1(logs + self.patterns.blank_zeros * math.log1p(-estimate.model.frequency))

    def climb(
        self,
        estimate: Estimate,
        effort: Effort,
        *,
        everywhere: bool = False,
        rounds: int = 100,
        counts: Floats | None = None,
        longest: float = math.inf,
        roaming: NDArray[np.bool_] | None = None,
    ) -> int:
        """Move the subtrees that are due, and count the moves.

        `counts` reweighs the patterns, and no branch grows beyond `longest`. The `roaming` subtrees are due
        too, and look beyond the effort's reach.
        """
        roaming = np.zeros_like(estimate.due) if roaming is None else roaming
        estimate.due |= roaming
        shares = self._likelihoods(estimate)[1]
        weights = self.completed(estimate, self.patterns.counts if counts is None else counts)
        rounding = self.least_gain + _ROUNDING * weights[self.patterns.blanks].sum()
        effort = effort._replace(least_gain=max(effort.least_gain, rounding))
        rates = decay_rates(estimate.model)
        # Only the first column counts; the others keep the counters on separate cache lines.
        arrivals = np.zeros((len(self._spans) + 1, 16), dtype=np.int64)
        # Every thread makes the same decisions on its own copy of the tree.
        tree = estimate.links, estimate.lengths, estimate.margins, estimate.due
        trees: list[Any] = [tree] + [[array.copy() for array in tree] for _ in self._spans[1:]]

        def run(thread: int) -> int:
            span = self._spans[thread]
            partials = Partials(
                values=self._values[thread],
                counts=weights[span][: self._widths[thread]].astype(np.float32),
                taxa=self.taxa,
                rates=rates,
                frequency=estimate.model.frequency,
                lost=np.zeros((4, CATEGORIES)),
                running=new_running(),
                sums=np.zeros(SUMS),
                tile_sums=self._tile_sums,
                arrivals=arrivals,
                thread=thread,
                first_tile=span.start // TILE,
                longest=min(longest, estimate.model.longest),
            )
            links, lengths, margins, due = trees[thread]
            layout, scratch = workspace(links, lengths, roaming)
            cells, fence = self.patterns.cells, Fence.around(self._sides)
            return climb(
                partials,
                cells,
                shares[thread],
                layout,
                scratch,
                fence,
                margins,
                due,
                effort,
                everywhere,
                rounds,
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
            lambda point: self.evaluate(self._at(*tree, point)),
            _coordinates(estimate.model),
            start,
            np.log(self._limits),
            tolerance,
        )
        self._adopt(estimate, self._at(*tree, best, clip=True))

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
        point, step = _coordinates(estimate.model), _coordinates(estimate.model) - _coordinates(earlier.model)
        lengths = estimate.lengths
        for factor in 0.5, 1.5, 3.5, 7.5:
            trial = self._at(
                estimate.links, scaled(lengths, growth**factor), point + factor * step, clip=True
            )
            if not self._adopt(estimate, trial):
                break

    @functools.cached_property
    def _limits(self) -> Floats:
        """With few taxa, ever more unseen characters and an ever lower frequency can fit about as well."""
        limits = _LIMITS.copy()
        if self.patterns.ascertained:
            least = _LEAST_SEEN * self.patterns.states[1] / self.patterns.states.sum()
            limits[0, 1] = least / (1 - least)
        return limits

    def _at(self, links: Integers, lengths: Floats, point: Floats, clip: bool = False) -> Estimate:
        """The estimate at these coordinates. Derivatives need to look just beyond the bounds."""
        alpha, odds, factor = (np.exp(point).clip(*self._limits) if clip else np.exp(point)).tolist()
        lengths, model = scaled(lengths, factor), Model(alpha, odds / (1 + odds), self.patterns.ascertained)
        # An ascertained model's bound moves with its frequency, so the derivatives must feel it too.
        return Estimate(
            links, bounded(lengths, model.longest) if clip or model.ascertained else lengths, model
        )

    def _adopt(self, estimate: Estimate, trial: Estimate) -> bool:
        """Take the trial's lengths and model, if they are better."""
        if better := self.evaluate(trial) > estimate.log_likelihood:
            estimate.lengths, estimate.log_likelihood = trial.lengths, trial.log_likelihood
            estimate.model = trial.model
        return better

    def thawed(self, estimate: Estimate) -> Estimate | None:
        """If any branch is saturated, a copy refitted from short branches and a milder frequency."""
        memory = estimate.model.memory
        if estimate.lengths.max() < 3 * memory:
            return None
        point = _coordinates(estimate.model) * [0, 0.7, 0] + [math.log(_FIRST_ALPHA), 0, 0]
        trial = self._at(estimate.links.copy(), np.minimum(estimate.lengths, memory / 2), point, clip=True)
        self.fit_lengths(trial, 0.3)
        self.fit_model(trial, 3.0)
        return trial

    def _likelihoods(self, estimate: Estimate) -> tuple[Floats, list[Singles]]:
        """Each pattern's log-likelihood, and each thread's shares by category. Remembers its last result."""
        links, lengths, model = estimate.links, estimate.lengths, estimate.model
        key = links.tobytes(), lengths.tobytes(), model
        if self._evaluated is None or self._evaluated[0] != key:
            tree, rates = (links, lengths, *preorder(links, 0)), decay_rates(model)
            logs = np.empty(len(self.patterns.counts))

            def run(thread: int) -> Singles:
                span = self._spans[thread]
                shares = np.empty((CATEGORIES, span.stop - span.start), dtype=np.float32)
                pattern_likelihoods(
                    self.patterns.cells, span.start, *tree, rates, model.frequency, logs[span], shares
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
