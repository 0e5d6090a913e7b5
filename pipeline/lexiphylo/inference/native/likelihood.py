"""The two-state model with gamma rates, and its likelihood in float64. Every reported figure comes from here.

A partial likelihood is kept as one number for each rate category: the probability of state 1 at a node,
given the tips on one side of it. The factors that normalise these multiply to the category's likelihood.
"""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexiphylo.inference.model import Model
from lexiphylo.inference.native.unrooted import Floats, Integers, slot_of
from lexiphylo.kernels.compiling import inner_kernel, kernel
from lexiphylo.kernels.simd import convert, load, select, store
from lexiphylo.matrix import MISSING

CATEGORIES = 4
LEAST_ALPHA, GREATEST_ALPHA = 0.02, 100.0
LEAST_FREQUENCY = 1e-4

#: Patterns go through the whole tree this many at a time, so that their partials stay in the cache.
BATCH = 128
#: Eight merges move a scale by less than this factor.
_RESCALE = 1e140
_LANES = 4


@functools.lru_cache(maxsize=8)
def decay_rates(model: Model) -> Floats:
    """For each category, the r for which a branch of length t keeps a share exp(-r t) of what it is given."""
    bounds = [0.0, *(_mean_below(model.alpha, step / CATEGORIES) for step in range(1, CATEGORIES)), 1.0]
    return np.maximum(CATEGORIES * np.diff(bounds), 1e-12) / model.memory


@kernel
def _mean_below(alpha: float, share: float) -> float:
    """The part of a unit-mean gamma distribution's mean that lies below its quantile at `share`."""
    low, high, first_term = -100.0, math.log(2 * alpha + 2), 0.0
    for _ in range(56):
        middle = (low + high) / 2
        point = math.exp(middle)
        first_term = math.exp(alpha * middle - point - math.lgamma(alpha + 1))
        below, term, divisor = 0.0, first_term, alpha
        while term > 1e-17 * below:
            below, divisor = below + term, divisor + 1
            term *= point / divisor
        low, high = (middle, high) if below < share else (low, middle)
    return share - first_term


@inner_kernel
def across(
    partial: Any, lost: float, frequency: float, weight_of_0: float, weight_of_1: float
) -> tuple[Any, Any]:
    """The weighted likelihoods of states 0 and 1 across a branch that loses this share of a partial."""
    zero = (1 - partial) * (weight_of_0 * (1 - lost) / (1 - frequency)) + weight_of_0 * lost
    return zero, partial * (weight_of_1 * (1 - lost) / frequency) + weight_of_1 * lost


@inner_kernel
def _merge(left: Floats, right: Floats, scales: Floats, lost: Floats, frequency: float) -> None:
    """Send two partials along their branches, and leave their product in `left`."""
    for category in range(CATEGORIES):
        left_lost, right_lost = lost[0, category], lost[1, category]
        for at in range(category * BATCH, (category + 1) * BATCH, _LANES):
            x0, x1 = across(load(left, at, _LANES), left_lost, frequency, 1 - frequency, frequency)
            y0, y1 = across(load(right, at, _LANES), right_lost, frequency, 1.0, 1.0)
            one = x1 * y1
            scale = x0 * y0 + one
            store(left, at, one / scale)
            store(scales, at, load(scales, at, _LANES) * scale)


@inner_kernel
def _rescale(scales: Floats, powers: Floats) -> None:
    for at in range(0, len(scales), _LANES):
        scale, power = load(scales, at, _LANES), load(powers, at, _LANES)
        small, large = scale < 1 / _RESCALE, scale > _RESCALE
        store(scales, at, select(small, scale * _RESCALE, select(large, scale * (1 / _RESCALE), scale)))
        store(powers, at, select(small, power - 1, select(large, power + 1, power)))


@kernel
def pattern_likelihoods(
    cells: NDArray[np.uint8],
    first: int,
    links: Integers,
    lengths: Floats,
    order: Integers,
    parents: Integers,
    rates: Floats,
    frequency: float,
    logs: Floats,
    shares: NDArray[np.float32],
) -> None:
    """For the patterns from `first` on, fill in the log-likelihoods and each category's share of them.

    They leave out each tip's own factor, the frequency of its state. `order` and `parents` are a preorder
    from tip 0.
    """
    taxa, nodes = len(cells), len(links)
    # Step i merges the two partials on top of the stack. The last one merges tip 0, over no distance.
    lost = np.zeros((nodes, 2, CATEGORIES))
    waiting, top = np.empty(nodes, np.int64), 0
    for step in range(nodes - 1, -1, -1):
        node = order[step]
        if node < taxa:
            waiting[top], top = node, top + 1
        if node >= taxa or step == 0:
            for side in range(2):
                child = waiting[top - 2 + side]
                length = lengths[child, slot_of(links, child, parents[child])] if child else 0.0
                for category in range(CATEGORIES):
                    lost[step, side, category] = -math.expm1(-rates[category] * length)
            top -= 1
            waiting[top - 1] = node
    stack = np.empty((taxa, CATEGORIES * BATCH))
    scales, powers = np.empty(CATEGORIES * BATCH), np.empty(CATEGORIES * BATCH)
    for start in range(0, len(logs), BATCH):
        scales[:], powers[:], top, merges = 1.0, 0.0, 0, 0
        for step in range(nodes - 1, -1, -1):
            node = order[step]
            if node < taxa:
                for site in range(0, BATCH, _LANES):
                    states = convert(load(cells[node], first + start + site, _LANES), np.float64)
                    partial = select(states < MISSING, states, frequency)
                    for category in range(CATEGORIES):
                        store(stack[top], category * BATCH + site, partial)
                top += 1
            if node >= taxa or step == 0:
                top, merges = top - 1, merges + 1
                _merge(stack[top - 1], stack[top], scales, lost[step], frequency)
                if merges % 8 == 0:
                    _rescale(scales, powers)
        for site in range(BATCH):
            power, likelihood = -np.inf, 0.0
            for index in range(site, CATEGORIES * BATCH, BATCH):
                power = max(power, powers[index])
            for index in range(site, CATEGORIES * BATCH, BATCH):
                if powers[index] < power:
                    scales[index] *= _RESCALE ** (powers[index] - power)
                likelihood += scales[index]
            for category in range(CATEGORIES):
                shares[category, start + site] = scales[category * BATCH + site] / likelihood
            logs[start + site] = math.log(likelihood / CATEGORIES) + power * math.log(_RESCALE)
