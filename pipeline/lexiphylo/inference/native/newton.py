"""Newton's method for a few bounded parameters. SciPy would take longer to import than a small search."""

import itertools
from collections.abc import Callable

import numpy as np

from lexiphylo.inference.native.unrooted import Floats

_NUDGE = 1e-3
_LONGEST_STEP = 1.5


def maximise(
    function: Callable[[Floats], float], point: Floats, value: float, bounds: Floats, tolerance: float
) -> Floats:
    """A better point than this one, where the function has this value, between the rows of `bounds`."""
    for _ in range(10):
        slope, curvature = _derivatives(function, point, value)
        free = ~((point <= bounds[0] + 1e-9) & (slope <= 0) | (point >= bounds[1] - 1e-9) & (slope >= 0))
        sizes, axes = np.linalg.eigh(curvature[np.ix_(free, free)])
        step = np.zeros(len(point))
        # Absolute sizes keep the step uphill where the function is not concave.
        step[free] = axes @ np.clip(
            slope[free] @ axes / (np.abs(sizes) + 1e-4), -_LONGEST_STEP, _LONGEST_STEP
        )
        for _ in range(6):
            trial = np.clip(point + step, *bounds)
            if (gain := function(trial) - value) > -1e-6:
                break
            step /= 3
        if not gain > 0:
            break
        step, point, value = trial - point, trial, value + gain
        # If the quadratic foretold the gain, its top is the function's top too.
        surprise = abs(gain - slope @ step - step @ curvature @ step / 2)
        if gain < tolerance or (surprise < tolerance and np.abs(step).max() < 0.5):
            break
    return point


def _derivatives(function: Callable[[Floats], float], point: Floats, value: float) -> tuple[Floats, Floats]:
    nudges = _NUDGE * np.eye(len(point))
    up, down = (np.array([function(point + sign * nudge) - value for nudge in nudges]) for sign in (1, -1))
    curvature = np.diag(up + down)
    for i, j in itertools.combinations(range(len(point)), 2):
        curvature[i, j] = curvature[j, i] = function(point + nudges[i] + nudges[j]) - value - up[i] - up[j]
    return (up - down) / (2 * _NUDGE), curvature / _NUDGE**2
