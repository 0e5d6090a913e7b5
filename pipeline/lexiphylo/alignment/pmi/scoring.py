"""Global alignment of words under PMI scores, with affine gaps (Gotoh 1982).

Scores are whole numbers of 1/`UNIT` nats, so that sums are exact on any processor and 16 pairs fit in
one vector register.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lexiphylo.alignment.encoding import SOUNDS, EncodedWords
from lexiphylo.kernels.compiling import kernel
from lexiphylo.kernels.simd import load, maximum, splat, store
from lexiphylo.sounds.alphabet import MAX_WORD_LENGTH

UNIT = 32

#: Jäger's optimised scores for a gap's first sound, and for each further one.
GAP_OPEN, GAP_EXTEND = -2.493, -1.706

#: No word of `MAX_WORD_LENGTH` sounds can overflow 16 bits with scores up to this, nor can `_NEVER`.
_LARGEST_PMI = 15
_NEVER = -20_000
_LANES = 32


@dataclass(frozen=True, eq=False)
class Scoring:
    """The score of each pair of sounds, and of gaps, in 1/`UNIT` nats."""

    matches: NDArray[np.int16]
    gap_open: int
    gap_extend: int

    @classmethod
    def from_nats(
        cls, matches: NDArray[np.float64], gap_open: float = GAP_OPEN, gap_extend: float = GAP_EXTEND
    ) -> "Scoring":
        whole = np.rint(matches.clip(-_LARGEST_PMI, _LARGEST_PMI) * UNIT).astype(np.int16, order="C")
        return cls(whole, round(gap_open * UNIT), round(gap_extend * UNIT))


def score_all_pairs(rows: EncodedWords, columns: EncodedWords, scoring: Scoring) -> NDArray[np.int16]:
    """The best alignment's score for each word of `rows` with each word of `columns`."""
    scores = np.empty((len(rows), len(columns)), np.int16)
    by_length = np.argsort(columns.lengths, kind="stable")
    _score_in_lanes(
        rows.sounds, rows.offsets, columns.sounds, columns.offsets, by_length,
        scoring.matches, scoring.gap_open, scoring.gap_extend, scores,
    )  # fmt: skip
    return scores


def align_pairs(
    first: EncodedWords,
    second: EncodedWords,
    scoring: Scoring,
    threshold: float = -np.inf,
) -> tuple[NDArray[np.int16], NDArray[np.int64]]:
    """Align the words in turn; return the scores, and count matched sounds from `threshold` nats up."""
    scores = np.empty(len(first), np.int16)
    matched = np.zeros((SOUNDS, SOUNDS), np.int64)
    _align_and_count(
        first.sounds, first.offsets, second.sounds, second.offsets,
        scoring.matches, scoring.gap_open, scoring.gap_extend, float(threshold * UNIT), scores, matched,
    )  # fmt: skip
    return scores, matched


@kernel
def _score_in_lanes(
    row_sounds: NDArray[np.uint8],
    row_offsets: NDArray[np.int64],
    column_sounds: NDArray[np.uint8],
    column_offsets: NDArray[np.int64],
    by_length: NDArray[np.int64],
    matches: NDArray[np.int16],
    gap_open: int,
    gap_extend: int,
    scores: NDArray[np.int16],
) -> None:
    """Align each row word with `_LANES` column words of about one length at once."""
    # What each sound scores against each position of the batch: looked up once, it serves every row word.
    profile = np.zeros((SOUNDS, MAX_WORD_LENGTH, _LANES), np.int16)
    # For each position: the best score in the row above, and the best that would end in a gap from there.
    above = np.empty(MAX_WORD_LENGTH * _LANES, np.int16)
    gapped = np.empty(MAX_WORD_LENGTH * _LANES, np.int16)
    ends = np.empty(_LANES, np.uint64)
    for start in range(0, len(by_length), _LANES):
        batch, width = by_length[start : start + _LANES], 0
        for lane, word in enumerate(batch):
            width = column_offsets[word + 1] - column_offsets[word]
            ends[lane] = (width - 1) * _LANES + lane
            for j in range(width):
                for sound in range(SOUNDS):
                    profile[sound, j, lane] = matches[sound, column_sounds[column_offsets[word] + j]]
        for row in range(len(row_offsets) - 1):
            for j in range(width):
                store(above, j * _LANES, splat(gap_open + j * gap_extend, above, _LANES))
                store(gapped, j * _LANES, splat(2 * gap_open + j * gap_extend, above, _LANES))
            for i in range(row_offsets[row + 1] - row_offsets[row]):
                looked_up = row_sounds[row_offsets[row] + i] * MAX_WORD_LENGTH * _LANES
                diagonal = splat(gap_open + (i - 1) * gap_extend if i else 0, above, _LANES)
                across = splat(2 * gap_open + i * gap_extend, above, _LANES)
                for at in range(0, width * _LANES, _LANES):
                    down = load(gapped, at, _LANES)
                    best = maximum(maximum(diagonal + load(profile, looked_up + at, _LANES), down), across)
                    diagonal = load(above, at, _LANES)
                    across = maximum(best + gap_open, across + gap_extend)
                    store(above, at, best)
                    store(gapped, at, maximum(best + gap_open, down + gap_extend))
            for lane in range(len(batch)):
                scores[row, np.uint64(batch[lane])] = above[ends[lane]]


@kernel
def _align_and_count(
    first_sounds: NDArray[np.uint8],
    first_offsets: NDArray[np.int64],
    second_sounds: NDArray[np.uint8],
    second_offsets: NDArray[np.int64],
    matches: NDArray[np.int16],
    gap_open: int,
    gap_extend: int,
    threshold: float,
    scores: NDArray[np.int16],
    matched: NDArray[np.int64],
) -> None:
    size = MAX_WORD_LENGTH + 1
    best = np.zeros((size, size), np.int64)
    down, across = np.full((size, size), _NEVER), np.full((size, size), _NEVER)
    for i in range(1, size):
        best[i, 0] = best[0, i] = gap_open + (i - 1) * gap_extend
    for pair in range(len(scores)):
        x = first_sounds[first_offsets[pair] : first_offsets[pair + 1]]
        y = second_sounds[second_offsets[pair] : second_offsets[pair + 1]]
        n, m = len(x), len(y)
        for i in range(n):
            for j in range(m):
                down[i + 1, j + 1] = max(best[i, j + 1] + gap_open, down[i, j + 1] + gap_extend)
                across[i + 1, j + 1] = max(best[i + 1, j] + gap_open, across[i + 1, j] + gap_extend)
                gapped = max(down[i + 1, j + 1], across[i + 1, j + 1])
                best[i + 1, j + 1] = max(best[i, j] + matches[x[i], y[j]], gapped)
        scores[pair] = best[n, m]
        if best[n, m] < threshold:
            continue
        while n and m:
            if best[n, m] == best[n - 1, m - 1] + matches[x[n - 1], y[m - 1]]:
                n, m = n - 1, m - 1
                matched[x[n], y[m]] += 1
            elif best[n, m] == down[n, m]:
                while down[n, m] != best[n - 1, m] + gap_open:
                    n -= 1
                n -= 1
            else:
                while across[n, m] != best[n, m - 1] + gap_open:
                    m -= 1
                m -= 1
