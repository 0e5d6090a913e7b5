"""Distances between languages, each a function of a pair's table of joint counts."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.markov.sites import SiteRule, choose_sites, require_languages
from lexiphylo.matrix import MISSING, CharacterMatrix

MOST_LANGUAGES = 10_000
#: From this many languages, the compiled logdet repays the time it takes to load.
_COMPILED_FROM = 1000
_BLOCK = 256

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Distances:
    """A square matrix in which an undefined distance is NaN."""

    languages: tuple[str, ...]
    values: Floats
    sites: int

    @property
    def undefined(self) -> list[tuple[str, str]]:
        pairs = np.argwhere(np.triu(np.isnan(self.values))).tolist()
        return [(self.languages[first], self.languages[second]) for first, second in pairs]

    def bridged(self) -> Floats:
        """The matrix with each undefined distance replaced by the shortest way through a third language."""
        values = bridge(self.values)
        if (stranded := np.isnan(values)).any():
            worst = int(stranded.sum(axis=1).argmax())
            others = [self.languages[other] for other in np.flatnonzero(stranded[worst])]
            raise LexiphyloError(
                f"the distance from {self.languages[worst]!r} to {some_of(others, 3)} is undefined, also "
                "through a third language: too few shared sites vary; leave it out or use another distance"
            )
        return values


def language_distances(
    matrix: CharacterMatrix, distance: str = "logdet", sites: SiteRule = "pairwise"
) -> Distances:
    """All pairs' `logdet`, modified `jaccard`, or l_p distance (`l1`, `l2`, `l1.5`...)."""
    require_languages(matrix, 2, MOST_LANGUAGES, "a distance matrix")
    cells = choose_sites(matrix, sites).cells
    if distance == "logdet" and sites != "ternary" and len(cells) >= _COMPILED_FROM:
        from lexiphylo.inference.packed_logdet import packed_logdet

        values = packed_logdet(cells)
    else:
        states, values = indicators(cells, sites), np.empty((len(cells), len(cells)))
        for start in range(0, len(cells), _BLOCK):
            counts = joint_counts(states[:, start : start + _BLOCK], states)
            values[start : start + _BLOCK] = from_counts(counts, distance, cells.shape[1])
    np.fill_diagonal(values, 0)
    return Distances(matrix.taxa, values, cells.shape[1])


def indicators(cells: NDArray[np.uint8], sites: SiteRule = "pairwise") -> NDArray[np.float32]:
    """[state, language, site]: 1 where the language has that state."""
    states = np.arange(3 if sites == "ternary" else MISSING, dtype=np.uint8)
    return (cells == states[:, None, None]).astype(np.float32)


def joint_counts(rows: NDArray[np.float32], columns: NDArray[np.float32]) -> Floats:
    """[a, b, i, j]: the number of sites where language i has state a and language j has state b."""
    return (rows[:, None] @ columns.transpose(0, 2, 1)).astype(np.float64)


def from_counts(counts: Floats, distance: str, columns: int) -> Floats:
    """The distances that `joint_counts` over so many columns imply, NaN where undefined."""
    with np.errstate(divide="ignore", invalid="ignore"):
        if distance == "logdet":
            return _logdet(counts)
        opposed, compared = counts[0, 1] + counts[1, 0], counts.sum(axis=(0, 1))
        half_set = compared - np.trace(counts) - opposed
        if distance == "jaccard":
            return (opposed + half_set) / (opposed + half_set + counts[1, 1])
        # Unset lies halfway between the two states. Sites that a pair lacks count as its average site.
        power = _power(distance)
        return ((opposed + half_set * 0.5**power) * columns / compared) ** (1 / power)


def correlations(counts: Floats) -> Floats:
    """det J / sqrt(product of J's margins). With two states, this is Pearson's correlation."""
    if len(counts) == 2:
        determinant = counts[0, 0] * counts[1, 1] - counts[0, 1] * counts[1, 0]
    else:
        # Where neither language has an unset site, the table is really 2 x 2.
        counts = counts.copy()
        counts[2, 2] += (counts[2].sum(axis=0) + counts[:, 2].sum(axis=0)) == 0
        determinant = (counts[0] * np.cross(counts[1], counts[2], axis=0)).sum(axis=0)
    with np.errstate(invalid="ignore"):
        return determinant / np.sqrt(counts.sum(axis=0).prod(axis=0) * counts.sum(axis=1).prod(axis=0))


def bridge(values: Floats) -> Floats:
    """Fill each NaN with the least d(i, k) + d(k, j), which no tree distance exceeds, if some k has both."""
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    filled = values.copy()
    for row in np.flatnonzero(gaps.any(axis=1)):
        others = row + np.flatnonzero(gaps[row, row:])
        filled[row, others] = filled[others, row] = np.fmin.reduce(values[others] + values[row], axis=1)
    return filled


def _logdet(counts: Floats) -> Floats:
    strength = np.abs(correlations(counts))
    return np.where(strength > 0, np.abs(np.log(strength)), np.nan)


def _power(distance: str) -> float:
    if not re.fullmatch(r"l_?[1-9]\d?(\.\d+)?", distance):
        raise LexiphyloError(
            f"unknown distance {distance!r}; use logdet, jaccard, or l1, l2, l1.5... for l_p"
        )
    return float(distance.lstrip("l_"))
