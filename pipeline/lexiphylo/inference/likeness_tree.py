"""The tree of related languages, from how alike their words are. A replicate redraws the concepts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.likeness import (
    Concept,
    Singles,
    chance_counts,
    concepts_of,
    coverage,
    language_likeness,
    mean_chance,
    mismatches,
    word_likeness,
)
from lexiphylo.inference.relatedness import least_concepts
from lexiphylo.inference.support import LEAST_UNITS
from lexiphylo.trees.clustering import neighbour_joining
from lexiphylo.trees.lengths import Square, members, sums_below
from lexiphylo.trees.rooting import root_above
from lexiphylo.trees.tree import Tree
from lexiphylo.trees.walks import walk_overlaps, with_walks

#: The share of two words' likeness that they get for being in one cognate set.
SET_SHARE = 0.25
#: Languages that sound alike get most of that taken off. The rest may be inherited too.
CHANCE_SHARE = 0.75
#: In choosing a root: the power of likeness, the weight of even sides, and the size from which walks lead.
_POWER, _EVENNESS, _WALK_SIZE = 4, 0.3, 40
#: No distance is longer: less than 2% of the likeness is left there, which chance can hide.
FARTHEST = 4.0
#: Likeness is kept in bytes. Its sums are then exact, and so the same on any processor.
_LEVELS = 255
_PAIRS_AT_ONCE = 2**14


@dataclass(frozen=True, eq=False)
class Likeness:
    """How alike the words are, by concept and by pair of `languages` in the order of `np.triu_indices`."""

    languages: tuple[str, ...]
    levels: NDArray[np.uint8]
    has: Singles
    chance: Square

    @staticmethod
    def of(model: PairHMM, words: pl.DataFrame, languages: Sequence[str]) -> "Likeness":
        """`words` has `language`, `concept`, `asjp` and `cognate_set`."""
        concepts, count = concepts_of(words, languages), len(languages)
        upper = np.triu_indices(count)
        levels = np.empty((len(concepts), len(upper[0])), dtype=np.uint8)
        for row, concept in zip(levels, concepts, strict=True):
            table = word_likeness(model, concept.forms) * np.float32(1 - SET_SHARE)
            table[concept.sets[:, None] == concept.sets] += SET_SHARE
            row[:] = np.rint(_better_way(table, concept, concept, count)[upper] * _LEVELS)
        has, pairs = coverage(concepts, count), mismatches(len(concepts), count)
        summed = np.zeros((count, count), np.float32)
        for one, other in ((concepts[first], concepts[second]) for first, second in pairs):
            summed += _better_way(word_likeness(model, one.forms, other.forms), one, other, count)
        chance = mean_chance(summed, chance_counts(has, pairs)).astype(np.float64) * (1 - SET_SHARE)
        return Likeness(tuple(languages), levels, has, chance.round(4))

    @property
    def can_give_support(self) -> bool:
        """Whether enough concepts have words in three languages, the fewest that can speak for a branch."""
        return bool((self.has.sum(axis=1) >= 3).sum() >= LEAST_UNITS)

    def draw(self, random: np.random.Generator) -> NDArray[np.int64]:
        """How often a bootstrap replicate has each concept."""
        return np.bincount(random.integers(len(self.has), size=len(self.has)), minlength=len(self.has))

    def mean(self, draw: NDArray[np.int64] | None = None) -> Square:
        """Over the concepts that two languages share. With too few, it is that of their best go-between."""
        weights = np.ones(len(self.has), np.float32) if draw is None else draw.astype(np.float32)
        blocks = range(0, self.levels.shape[1], _PAIRS_AT_ONCE)
        sums = np.concatenate([weights @ self.levels[:, at : at + _PAIRS_AT_ONCE] for at in blocks])
        square, upper = np.empty_like(self.chance), np.triu_indices(len(self.languages))
        square[upper] = square[upper[::-1]] = sums
        shared = (self.has.T * weights) @ self.has
        known = shared >= np.minimum(least_concepts(np.diagonal(shared)), np.diagonal(shared)).clip(min=1)
        known |= known.T
        means = np.where(known, square / (_LEVELS * shared.clip(min=1)), 0)
        # A chain of sources may need several go-betweens.
        for _ in range(len(means).bit_length()):
            if means.all():
                break
            reached = means.copy()
            for row in np.flatnonzero(~reached.all(axis=1)):
                lacking = reached[row] == 0
                means[row, lacking] = np.minimum(reached[lacking], reached[row]).max(axis=1)
        return np.where(means > 0, means, self.chance)

    def distances(self, mean: Square) -> Square:
        """Minus the logarithm of the share that is left of the likeness of identical words."""
        own = np.diagonal(mean)
        left = (mean - self.chance) / ((own[:, None] + own) / 2 - self.chance).clip(min=1e-9)
        distances = -np.log(left.clip(math.exp(-FARTHEST), 1))
        np.fill_diagonal(distances, 0)
        return distances

    def topology(self, mean: Square, random: np.random.Generator | None = None) -> Tree:
        """Unrooted. `random` shuffles the languages, so that their order cannot pass for support."""
        order = np.arange(len(mean)) if random is None else random.permutation(len(mean))
        names, likeness = [self.languages[row] for row in order], self._corrected(mean)[np.ix_(order, order)]
        distances = with_walks(-np.log(likeness.clip(1 / _LEVELS, 1)), likeness)
        return neighbour_joining(names, distances, by_size=True).select(self.languages)

    def rooted(self, tree: Tree, mean: Square) -> Tree:
        """Root on the branch that the fewest close resemblances and the fewest walks cross.

        The midpoint would follow the two farthest leaves, which are often just those that changed fastest.
        """
        count, distances = len(self.languages), self.distances(mean)
        inside = members(tree)[:-1]
        sizes = inside.sum(axis=1)

        def rarity(square: Square) -> NDArray[np.float64]:
            crossing = (sums_below(tree, square)[:-1] * (1 - inside)).sum(axis=1)
            return np.asarray(-np.log(crossing / (sizes * (count - sizes))))

        spread = distances[np.triu_indices(count, 1)].std() + 1e-9
        scores = rarity(np.exp(-_POWER * distances)) / (_POWER * spread)
        scores += count / _WALK_SIZE * rarity(walk_overlaps(self._corrected(mean)) + 1e-9)
        scores += _EVENNESS * np.log(np.minimum(sizes, count - sizes))
        return root_above(tree, int(scores.round(6).argmax()), None)

    def _corrected(self, mean: Square) -> Square:
        return np.asarray(mean - CHANCE_SHARE * (self.chance - self.chance.mean()))


def _better_way(table: Singles, one: Concept, other: Concept, languages: int) -> Singles:
    """Whichever language's words find the better matches, so that further synonyms push no language away."""
    forth = language_likeness(table, one, other, languages)
    back = forth if one is other else language_likeness(np.ascontiguousarray(table.T), other, one, languages)
    return np.maximum(forth, back.T)
