"""Ways out of the local maxima that long branches make.

The cognate classes of different sources form blocks of taxa that share next to nothing. A block on a long
stem feels little of where it hangs, or by which of its own branches, and its best place can lie beyond many
bad ones. All lengths here are in the model's memories.
"""

import copy
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from lexiphylo.inference.native.efforts import ASTRAY, BACK, QUICK, settle
from lexiphylo.inference.native.optimiser import Estimate, Optimiser
from lexiphylo.inference.native.unrooted import Floats

Remedy = Callable[[Optimiser, Estimate], Estimate | None]

#: An inner branch this long is the sign of blocks. Those of sound characters stay under 0.8.
_LOOSE = 1.0
#: The lengths to which all branches are held, in turn.
_TETHERS = 0.1, 1.5, 0.5
#: The shortest stem that roams, and the most that do in one climb.
_LONG, _ROAMING_SUBTREES, _ROAMING_CLADES = 0.25, 100, 24


def remedies(estimate: Estimate) -> list[Remedy]:
    """Each gives a new estimate, which may be worse, or None if it does not apply."""
    if _stems(estimate, tips=False).max() < _LOOSE:
        return [_thawed]
    return [_thawed, _roamed, *(partial(_tethered, tether=tether) for tether in _TETHERS)]


def _thawed(optimiser: Optimiser, estimate: Estimate) -> Estimate | None:
    if trial := optimiser.thawed(estimate):
        settle(optimiser, trial, QUICK, 0.3)
    return trial


def _roamed(optimiser: Optimiser, estimate: Estimate) -> Estimate:
    """The subtrees on the longest stems try every place. From a saturated stem all would look alike."""
    trial = _shortened(estimate, max(_TETHERS))
    optimiser.climb(trial, BACK, everywhere=True, roaming=_longest_stems(trial, _ROAMING_SUBTREES, tips=True))
    optimiser.converge(trial, 1.0)
    return trial


def _tethered(optimiser: Optimiser, estimate: Estimate, tether: float) -> Estimate:
    """All branches are held short for a while, so that the blocks must find the places that suit them."""
    trial, roaming = _shortened(estimate, tether), _longest_stems(estimate, _ROAMING_CLADES)
    trial.due = trial.margins < ASTRAY.secure
    optimiser.climb(
        trial, ASTRAY, everywhere=True, rounds=3, longest=tether * trial.model.memory, roaming=roaming
    )
    for _ in range(2):
        optimiser.fit_lengths(trial, 0.3)
    trial.due |= trial.margins < ASTRAY.secure
    optimiser.climb(trial, BACK, everywhere=True, roaming=_longest_stems(trial, _ROAMING_CLADES))
    optimiser.converge(trial, 1.0)
    return trial


def _shortened(estimate: Estimate, longest: float) -> Estimate:
    trial = copy.deepcopy(estimate)
    trial.lengths = np.minimum(trial.lengths, longest * trial.model.memory)
    return trial


def _longest_stems(estimate: Estimate, count: int, tips: bool = False) -> NDArray[np.bool_]:
    stems = _stems(estimate, tips)
    return np.asarray(stems >= max(np.sort(stems, axis=None)[-count:][0], _LONG))


def _stems(estimate: Estimate, tips: bool) -> Floats:
    """The branch to the subtree in each slot of each junction; 0 for any other slot."""
    is_junction = estimate.links[:, 1] >= 0
    counted = is_junction[:, None] & (is_junction[estimate.links] | tips)
    return np.where(counted, estimate.lengths / estimate.model.memory, 0.0)
