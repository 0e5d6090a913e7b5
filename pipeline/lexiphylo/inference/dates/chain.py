"""A Markov chain over the ages of one tree's nodes, and over the place of its root.

A branch's length is its years times a rate, plus noise if it ends in a leaf, and it scatters around that
lognormally. Before the lengths are seen, inner nodes lie anywhere below the root, but e^`tempo` times
as densely at the present as at the root, as when lineages multiply. Calibrations are hard bounds.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexiphylo.kernels.compiling import inner_kernel, kernel

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

#: The spread of the rate's logarithm: several times that between families, so that calibrations rule.
RATE_SPREAD = 1.0
#: The usual scatter counts for as much as this many of the tree's own branches.
SCATTER_WEIGHT = 10.0
#: The moves that judge the whole tree. Where all ages or all uncalibrated ones grow, the rate shrinks.
_RATE, _ROOT_AGE, _ALL_AGES, _FREE_AGES, _ROOT_PLACE = range(5)


class Setting(NamedTuple):
    """What stays fixed. `lengths` are by branch; `bounds` has each calibration's youngest and oldest age."""

    lengths: Floats
    bounds: Floats
    noise: float
    #: Added to observed and expected lengths alike, since short ones are known only so well.
    slack: float
    tempo: float
    usual_rate: float
    usual_scatter: float
    #: What the log-probability loses when the root leaves the branch on which it starts, `home`.
    root_cost: float
    home: int


class State(NamedTuple):
    """A rooted binary tree with its leaves first and its root last. The chain changes it in place."""

    parents: Integers
    children: Integers
    #: Which of the unrooted tree's branches lies above each node. The root's children share one.
    branches: Integers
    #: By node and calibration, how many of the calibration's languages lie below.
    held: Integers
    ages: Floats
    #: By node, the youngest and oldest age that its own calibrations allow.
    limits: Floats


@inner_kernel
def _misfit(setting: Setting, state: State, rate: float, node: int) -> float:
    """The squared error of the logarithm of a branch's length. The root's children take half each."""
    ages, root = state.ages, len(state.ages) - 1
    parent = state.parents[node]
    expected = rate * (ages[parent] - ages[node]) + setting.noise * (2 * node <= root)
    if parent == root:
        sister = state.children[root, 0] + state.children[root, 1] - node
        expected += rate * (ages[root] - ages[sister]) + setting.noise * (2 * sister <= root)
    error = math.log((setting.lengths[state.branches[node]] + setting.slack) / (expected + setting.slack))
    return error * error * (0.5 if parent == root else 1.0)


@inner_kernel
def _judge(setting: Setting, state: State, rate: float) -> tuple[float, float]:
    """The summed misfit, and the log prior density of the ages and the rate's logarithm."""
    ages, root = state.ages, len(state.ages) - 1
    for node in range(root + 1):
        is_allowed = state.limits[node, 0] <= ages[node] <= state.limits[node, 1]
        if not is_allowed or (node < root and ages[node] >= ages[state.parents[node]]):
            return 0.0, -math.inf
    misfit, prior = 0.0, -0.5 * (math.log(rate / setting.usual_rate) / RATE_SPREAD) ** 2
    for node in range(root):
        misfit += _misfit(setting, state, rate, node)
        if 2 * node > root:
            prior -= setting.tempo * ages[node] / ages[root]
    if state.branches[state.children[root, 0]] != setting.home:
        prior -= setting.root_cost
    return misfit, prior - root // 2 * math.log(ages[root])


@inner_kernel
def _slide(setting: Setting, state: State, rate: float, precision: float, node: int) -> None:
    """Try another age for a node below the root, anywhere between its neighbours."""
    ages, root, before = state.ages, len(state.ages) - 1, state.ages[node]
    left, right, is_inner = state.children[node, 0], state.children[node, 1], 2 * node > root
    low = max(state.limits[node, 0], ages[left], ages[right]) if is_inner else state.limits[node, 0]
    high = min(state.limits[node, 1], ages[state.parents[node]])
    if low >= high:
        return
    gain, own = 0.0, 2.0 if state.parents[node] == root else 1.0
    for sign in (1.0, -1.0):
        if sign < 0:
            ages[node] = low + (high - low) * np.random.random()
        gain += sign * precision / 2 * own * _misfit(setting, state, rate, node)
        if is_inner:
            below = _misfit(setting, state, rate, left) + _misfit(setting, state, rate, right)
            gain += sign * (precision / 2 * below + setting.tempo * ages[node] / ages[root])
    if np.random.random() >= math.exp(gain):
        ages[node] = before


@inner_kernel
def _turn(setting: Setting, state: State, node: int, side: int) -> None:
    """Move the root to the branch above a child of its own child `node`. Doing so again moves it back."""
    root, children = len(state.ages) - 1, state.children
    slot = 1 if children[root, 0] == node else 0
    rising, sinking = children[node, side], children[root, slot]
    children[node, side], children[root, slot] = sinking, rising
    state.parents[rising], state.parents[sinking] = root, node
    state.branches[node] = state.branches[rising]
    for calibration in range(len(setting.bounds)):
        state.held[node, calibration] += state.held[sinking, calibration] - state.held[rising, calibration]
    for changed in (node, root):
        low, high = 0.0, math.inf
        for calibration in range(len(setting.bounds)):
            held = state.held[:, calibration]
            if held[root] == held[changed] > max(held[children[changed, 0]], held[children[changed, 1]]):
                low, high = (
                    max(low, setting.bounds[calibration, 0]),
                    min(high, setting.bounds[calibration, 1]),
                )
        state.limits[changed, 0], state.limits[changed, 1] = low, high


@kernel
def run_chain(
    setting: Setting, state: State, rate: float, seed: int, sweeps: int, parents: Integers, ages: Floats
) -> None:
    """Fill the rows of `parents` and `ages` with states from the last two thirds of the sweeps."""
    np.random.seed(seed)
    root, saved = len(state.ages) - 1, state.ages.copy()
    for sweep in range(sweeps):
        misfit = _judge(setting, state, rate)[0] + SCATTER_WEIGHT * setting.usual_scatter**2
        precision = np.random.gamma((SCATTER_WEIGHT + root - 1) / 2, 2 / misfit)
        for node in range(root):
            _slide(setting, state, rate, precision, node)
        misfit, prior = _judge(setting, state, rate)
        for move in range(_RATE, _ROOT_PLACE + 1):
            step = np.random.standard_normal() * 0.5 * 0.1 ** np.random.random()
            factor, stretched = math.exp(step), 0
            node, side = state.children[root, np.random.randint(0, 2)], np.random.randint(0, 2)
            for inner in range(root // 2 + 1, root + 1):
                saved[inner], low, high = state.ages[inner], state.limits[inner, 0], state.limits[inner, 1]
                is_chosen = move == _ALL_AGES or (move == _ROOT_AGE and inner == root)
                if low < high and (is_chosen or (move == _FREE_AGES and high == math.inf)):
                    state.ages[inner] *= factor
                    stretched += 1
            if move == _ROOT_PLACE:
                if 2 * node <= root:
                    continue
                _turn(setting, state, node, side)
            new_rate = rate if move in (_ROOT_AGE, _ROOT_PLACE) else rate / factor
            new_misfit, new_prior = _judge(setting, state, new_rate)
            gain = new_prior - prior - precision / 2 * (new_misfit - misfit) + stretched * step
            if np.random.random() < math.exp(gain):
                rate, misfit, prior = new_rate, new_misfit, new_prior
            elif move == _ROOT_PLACE:
                _turn(setting, state, node, side)
            else:
                for inner in range(root // 2 + 1, root + 1):
                    state.ages[inner] = saved[inner]
        row = (3 * sweep - sweeps) * len(ages) // (2 * sweeps)
        if row >= 0:
            for node in range(root + 1):
                parents[row, node], ages[row, node] = state.parents[node], state.ages[node]


@kernel
def ancestor_ages(above: NDArray[np.int32], parents: Integers, ages: Floats, found: Floats) -> None:
    """In each sampled tree, the age of the common ancestor of each clade of the tree with parents `above`."""
    for row in range(len(ages)):
        ancestors = np.full(len(above), -1)
        for node in range(len(above)):
            own = ancestors[node] if 2 * node >= len(above) else node
            found[row, node] = ages[row, own]
            other = own if ancestors[above[node]] < 0 else ancestors[above[node]]
            while own != other:
                if ages[row, own] < ages[row, other]:
                    own = parents[row, own]
                else:
                    other = parents[row, other]
            ancestors[above[node]] = own
