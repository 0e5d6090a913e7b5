"""The probability that two segments are matched, over all alignments of their words.

An alignment's weight is a product of factors for its matches, for the steps between them, and for what it
leaves out at either end. The factors are fitted to experts' alignments.
"""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexiphylo.alignment.cognates.segments import KINDS, Indices, Segmented
from lexiphylo.alignment.cognates.weights import read_tables
from lexiphylo.kernels.compiling import FAST_MATH, kernel

Floats = NDArray[np.float64]

PACKAGED = Path(__file__).with_name("factors.tsv")


class Factors(NamedTuple):
    #: By two classes. A match has one for its segments' starts and one for their ends, as diphthongs differ.
    classes: Floats
    #: For a match of the same segment, and of the same letter under any marks.
    equal: Floats
    #: By the kinds of two neighbours. A step with no gap has one for each word, so gaps open where it is low.
    bonds: Floats
    #: For a step with gaps in both words, against one with a gap in one word.
    crossing: Floats
    #: By start or end, and kind: for each segment that is left out there.
    margins: Floats
    #: By start or end, and in how many of the two words something is left out there.
    corners: Floats


class Described(NamedTuple):
    """Words as in `Segmented`, with a row for each segment."""

    offsets: Indices
    names: Indices  # its first class, last class, code and letter
    margins: Floats  # the factors for leaving out all before it, and all after it
    bonds: Floats  # with the segment before it, and with the one after it

    @staticmethod
    def of(words: Segmented, factors: Factors) -> "Described":
        codes, owners = words.codes, words.owners
        names = np.stack([words.classes[codes], words.last_classes[codes], codes, words.bases[codes]], axis=1)
        kinds = KINDS[names[:, 0]]
        bonds = factors.bonds[np.roll(kinds, 1), kinds]
        # Whole counts, so that a word's factors do not depend on its neighbours by rounding.
        counts = np.cumsum(np.eye(KINDS.max() + 1)[np.append(0, kinds)], axis=0)
        before, after = (
            counts[:-1] - counts[words.offsets[owners]],
            counts[words.offsets[owners + 1]] - counts[1:],
        )
        start, end = np.log(factors.margins)
        margins = np.stack([before @ start, after @ end], axis=1).clip(-100, 100)
        return Described(words.offsets, names, np.exp(margins), np.stack([bonds, np.roll(bonds, -1)], axis=1))


@functools.cache
def packaged_factors() -> Factors:
    return Factors(**read_tables(PACKAGED))


def match_probabilities(
    factors: Factors, words: Described, pairs: Indices, odds: NDArray[np.floating] | None = None
) -> NDArray[np.floating]:
    """For each pair of words in turn, a cell for each segment of the first and each of the second.

    `odds` has a further factor for each of these matches, and is overwritten.
    """
    sizes = words.offsets[pairs + 1] - words.offsets[pairs]
    cells = np.ones(sizes[:, 0] @ sizes[:, 1], dtype=np.float32) if odds is None else odds
    _weigh(factors, words, pairs, np.zeros((5, *[sizes.max(initial=0) + 2] * 2)), cells)
    return cells


@kernel(_nrt=False, fastmath=FAST_MATH)
def _weigh(
    factors: Factors, words: Described, pairs: Indices, scratch: Floats, cells: NDArray[np.floating]
) -> None:
    offsets, names, margins, bonds = words
    # `scratch[0]` and `[1]` have, by direction, the weight of all that leads to a match. From 2, `ended` has
    # it with the match, and `reached` has that of any match up to there.
    matches, ended, reached = scratch[2], scratch[3], scratch[4]
    crossing, cell = factors.crossing[0] - 1, 0
    for pair in range(len(pairs)):
        top, left = offsets[pairs[pair, 0]], offsets[pairs[pair, 1]]
        height, width = offsets[pairs[pair, 0] + 1] - top, offsets[pairs[pair, 1] + 1] - left
        for i in range(height):
            for j in range(width):
                x, y = top + i, left + j
                matches[i, j] = (
                    cells[cell + i * width + j]
                    * factors.classes[names[x, 0], names[y, 0]]
                    * factors.classes[names[x, 1], names[y, 1]]
                    * (factors.equal[0] if names[x, 2] == names[y, 2] else 1.0)
                    * (factors.equal[1] if names[x, 3] == names[y, 3] else 1.0)
                )
        total = 1e-9
        for back in range(2):
            for i in range(height):
                row, run = height - 1 - i if back else i, 0.0
                for j in range(width):
                    column = width - 1 - j if back else j
                    opening = margins[top + row, back] * margins[left + column, back]
                    opening *= factors.corners[back, (i > 0) + (j > 0)]
                    straight = bonds[top + row, back] * bonds[left + column, back] - 1
                    earlier = (
                        reached[i + 1, j + 1] + straight * ended[i + 1, j + 1] + crossing * reached[i, j]
                    )
                    if back:
                        total += scratch[0, row, column] * matches[row, column] * opening
                    scratch[back, row, column] = opening + earlier
                    ended[i + 2, j + 2] = (opening + earlier) * matches[row, column]
                    run += ended[i + 2, j + 2]
                    reached[i + 2, j + 2] = reached[i + 1, j + 2] + run
        for i in range(height):
            for j in range(width):
                share = scratch[0, i, j] * matches[i, j] / total * scratch[1, i, j]
                # Hundreds of tones or boundaries would overflow.
                cells[cell], cell = min(share, 1.0) if share > 0 else 0.0, cell + 1
