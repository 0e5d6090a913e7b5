"""The plan of one search, as steps that each depend only on the progress so far and the seed."""

import copy

import numpy as np

from lexiphylo.inference.native.efforts import ASTRAY, BACK, QUICK, THOROUGH, WIDE, settle
from lexiphylo.inference.native.long_branches import remedies
from lexiphylo.inference.native.optimiser import Estimate, Optimiser
from lexiphylo.inference.native.progress import Progress
from lexiphylo.inference.native.unrooted import Integers

#: The variance of each column's weight in a shake. A bootstrap's is 1.
_NOISE = 0.4
#: Shaking ends after this many shakes in a row without a gain, or this many in all,
#: and one more for each hundred taxa up to twice as many.
_PATIENCE, _MOST_SHAKES = 4, 12
#: Of all the remedies for long branches.
_MOST_ROUNDS = 5


def begin(optimiser: Optimiser, links: Integers) -> Progress:
    estimate = optimiser.start(links)
    optimiser.fit_lengths(estimate, 1.0)
    optimiser.fit_model(estimate, 30.0)
    return Progress(estimate)


def carry_on(optimiser: Optimiser, progress: Progress, seed: int) -> bool:
    """Take the next step, or return False if none is left."""
    if progress.stage == len(_STAGES):
        return False
    random = np.random.default_rng([seed, progress.stage, progress.steps])
    if _STAGES[progress.stage](optimiser, progress, random):
        progress.steps += 1
    else:
        progress.stage, progress.steps, progress.failures = progress.stage + 1, 0, 0
    return True


# Each stage takes one step, and tells whether it wants another.


def _climb_quickly(optimiser: Optimiser, progress: Progress, random: np.random.Generator) -> bool:
    """The first round changes the tree so much that the model is refitted before the others."""
    first = progress.steps == 0
    progress.best.due |= first
    optimiser.climb(progress.best, QUICK, everywhere=True, rounds=1 if first else 100)
    optimiser.fit_model(progress.best, 3.0)
    return first


def _climb_thoroughly(optimiser: Optimiser, progress: Progress, random: np.random.Generator) -> bool:
    settle(optimiser, progress.best, THOROUGH, 1.0)
    return False


def _rehang(optimiser: Optimiser, progress: Progress, random: np.random.Generator) -> bool:
    """Give long branches other chances in turn, until none helps."""
    ways = remedies(progress.best)
    trial = ways[progress.steps % len(ways)](optimiser, progress.best)
    progress.failures = 0 if trial and _keep_better(progress, trial) > 1.0 else progress.failures + 1
    return progress.failures < len(ways) and progress.steps + 1 < _MOST_ROUNDS * len(ways)


def _shake(optimiser: Optimiser, progress: Progress, random: np.random.Generator) -> bool:
    """The ratchet: random column weights lead the shaky subtrees astray, and the true ones lead them back."""
    trial = copy.deepcopy(progress.best)
    trial.due = trial.margins < ASTRAY.secure
    optimiser.climb(trial, ASTRAY, rounds=1, counts=random.gamma(optimiser.patterns.counts / _NOISE, _NOISE))
    trial.due |= trial.margins < 0
    optimiser.fit_lengths(trial, 0.3)
    optimiser.climb(trial, BACK)
    optimiser.fit_lengths(trial, 0.1)
    optimiser.evaluate(trial)
    progress.failures = 0 if _keep_better(progress, trial) > 0.5 else progress.failures + 1
    return progress.failures < _PATIENCE and progress.steps + 1 < _MOST_SHAKES + min(
        optimiser.taxa // 100, _MOST_SHAKES
    )


def _finish(optimiser: Optimiser, progress: Progress, random: np.random.Generator) -> bool:
    settle(optimiser, progress.best, WIDE, optimiser.least_gain, shaky=30.0)
    return False


_STAGES = _climb_quickly, _climb_thoroughly, _rehang, _shake, _finish


def _keep_better(progress: Progress, trial: Estimate) -> float:
    gain = trial.log_likelihood - progress.best.log_likelihood
    if gain > 0:
        progress.best = trial
    return gain
