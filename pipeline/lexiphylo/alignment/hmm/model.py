"""The pair HMM, its null model and its logistic layer, as numbers (Durbin et al. 1998, chapter 4).

The states are match, a gap in either word, and end. A pair starts as if after a match, and never moves
straight from one gap state to the other.
"""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.encoding import SOUNDS
from lexiphylo.alignment.learning import PARAMETERS
from lexiphylo.errors import LexiphyloError
from lexiphylo.sounds.alphabet import ASJP

Floats = NDArray[np.float64]

#: Each parameter's (`first`, `second`) keys in a stored model, in the order of `PairHMM.values`.
#: All but the last are distributions, kept as log-probabilities. A match goes to "gap" of either kind.
_KEYS: dict[str, list[tuple[str, str | None]]] = {
    "match": list(itertools.product(ASJP, ASJP)),
    "gap": [(sound, None) for sound in ASJP],
    "null": [(sound, None) for sound in ASJP],
    "after_match": [(state, None) for state in ("match", "gap", "end")],
    "after_gap": [(state, None) for state in ("match", "gap", "end")],
    "null_length": [(step, None) for step in ("sound", "end")],
    "logistic": [(term, None) for term in ("slope", "intercept")],
}
_ROWS = [(name, *key) for name, keys in _KEYS.items() for key in keys]
_SIZES = np.array([len(keys) for keys in _KEYS.values()])
_STARTS = np.cumsum(_SIZES) - _SIZES
_SLICES = {name: slice(start, start + size) for name, start, size in zip(_KEYS, _STARTS, _SIZES, strict=True)}
#: No trained model comes near this, and within it the kernels' fixed-point sums cannot overflow.
_LARGEST_VALUE = 200


class Weights(NamedTuple):
    """The model with everything that does not depend on the alignment factored out, as logarithms.

    An alignment's log-odds is `constant`, plus `sound` for each sound of both words, plus `match` for each
    matched pair, plus `gap` for each run of gaps that a match follows, plus `last_gap` for a final run.
    """

    match: Floats
    gap: float
    last_gap: float
    sound: Floats
    constant: float


class Counts(NamedTuple):
    """How often each of the `Weights` is used, in expectation over alignments and summed over pairs."""

    match: Floats
    gap: float
    last_gap: float
    sound: Floats
    pairs: float


@dataclass(frozen=True, eq=False)
class PairHMM:
    """All parameters in one vector, so that an optimiser can treat them alike; index by name to read one."""

    values: Floats

    def __getitem__(self, name: str) -> Floats:
        part = self.values[_SLICES[name]]
        return part.reshape(SOUNDS, SOUNDS) if name == "match" else part

    @staticmethod
    def from_logits(logits: Floats) -> "PairHMM":
        """Normalise each distribution."""
        shifts = np.log(np.add.reduceat(np.exp(logits), _STARTS))
        shifts[-1] = 0
        return PairHMM(logits - np.repeat(shifts, _SIZES))

    @staticmethod
    def untrained(frequencies: Floats) -> "PairHMM":
        """A start that knows only how common each sound is, and that sounds tend to stay as they are."""
        match = 0.5 * np.outer(frequencies, frequencies) + 0.5 * np.diag(frequencies)
        moves = [0.65, 0.15, 0.2, 0.4, 0.35, 0.25, 0.8, 0.2]
        distributions = np.concatenate([match.ravel(), frequencies, frequencies, moves])
        return PairHMM.from_logits(np.append(np.log(distributions), [0.5, 0.0]))

    @property
    def log_odds(self) -> Floats:
        """How much likelier each pair of sounds is as a match than under the null model."""
        return self["match"] - np.add.outer(self["null"], self["null"])

    @cached_property
    def weights(self) -> Weights:
        stay, leave, end = self["after_match"]
        close, extend, gap_end = self["after_gap"]
        go_on, stop = self["null_length"]
        gapped, opening = self["gap"] + extend, leave - math.log(2) - extend
        return Weights(
            match=self["match"] + stay - np.add.outer(gapped, gapped),
            gap=opening + close - stay,
            last_gap=opening + gap_end - end,
            sound=gapped - self["null"] - go_on,
            constant=end - 2 * stop,
        )

    def gradient(self, counts: Counts) -> Floats:
        """The gradient, in the logits, of the log-odds that these counts were taken from."""
        match = (counts.match + counts.match.T) / 2
        gaps, runs = counts.sound - 2 * match.sum(axis=0), counts.gap + counts.last_gap
        after_match = [match.sum() - counts.gap, runs, counts.pairs - counts.last_gap]
        after_gap = [counts.gap, gaps.sum() - runs, counts.last_gap]
        null_length = [-counts.sound.sum(), -2 * counts.pairs]
        uses = np.concatenate(
            [match.ravel(), gaps, -counts.sound, after_match, after_gap, null_length, [0, 0]]
        )
        return uses - np.exp(self.values) * np.repeat(np.add.reduceat(uses, _STARTS), _SIZES)

    def to_frame(self) -> pl.DataFrame:
        """As `PARAMETERS`. The `log_odds` rows are for readers, and follow from the others."""
        keys = _ROWS + [("log_odds", *pair) for pair in _KEYS["match"]]
        values = np.append(self.values, self.log_odds).tolist()
        return pl.DataFrame([*zip(*keys, strict=True), values], schema=PARAMETERS, orient="col")

    @staticmethod
    def from_frame(frame: pl.DataFrame) -> "PairHMM":
        """Read `PARAMETERS` in any row order, and check that they make a model."""
        rows = frame.select(PARAMETERS.names()).filter(pl.col("parameter").is_in(list(_KEYS))).rows()
        stored = {row[:3]: row[3] for row in rows}
        values = np.array([stored.get(key) for key in _ROWS], dtype=np.float64)
        if len(stored) < len(rows):
            raise _invalid("it gives some parameter twice")
        if len(bad := np.flatnonzero(~(np.abs(values) < _LARGEST_VALUE))):
            raise _invalid(f"it has no usable value for {' '.join(filter(None, _ROWS[bad[0]]))!r}")
        model = PairHMM(values)
        if np.abs(PairHMM.from_logits(values).values - values).max() > 1e-3:
            raise _invalid("its probabilities do not sum to 1")
        if not np.array_equal(model["match"], model["match"].T):
            raise _invalid("its match probabilities are not symmetric")
        return model


def _invalid(cause: str) -> LexiphyloError:
    return LexiphyloError(f"the model is not a pair HMM: {cause}; use one that the msa method trained")
