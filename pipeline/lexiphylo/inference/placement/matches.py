"""How a new language's words resemble those of each known language, and whether that is more than chance."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.likeness import (
    Concept,
    Indices,
    Singles,
    concepts_of,
    coverage,
    language_likeness,
    steadied_mean,
    word_likeness,
)
from lexiphylo.inference.relatedness import LEAST_CONCEPTS, standard_scores

#: The score that shows a relative. Chance stays well below it; loans between neighbours set it this high.
THRESHOLD = 8.4
#: A short list tells little of its likeness by chance to any one language, so that to all counts this often.
_PRIOR = 50
_VOTERS = 4
_LEVELS = 255
#: New languages are compared in batches, with this many cells of language, known language and concept.
_CELLS_AT_ONCE = 2**26

Label = TypeVar("Label")


@dataclass(frozen=True, eq=False)
class Match:
    """One new language against all known ones. The rows are the concepts that it has."""

    language: str
    concepts: Indices
    levels: NDArray[np.uint8]
    has: Singles
    chance: Singles
    #: Standard errors above chance; minus infinity where the two share too few concepts.
    scores: Singles

    @property
    def related(self) -> NDArray[np.bool_]:
        return self.scores >= THRESHOLD

    @cached_property
    def similarity(self) -> Singles:
        """The mean likeness, from 0 for chance to 1. Unlike the score, it does not grow with the list."""
        mean = self.levels.sum(axis=0, dtype=np.float32) / (_LEVELS * self.has.sum(axis=0).clip(min=1))
        return np.asarray((mean - self.chance) / (1 - self.chance).clip(min=1e-6))

    @cached_property
    def nearest(self) -> Indices:
        """The known languages that could be compared: relatives by similarity, and then the rest by score."""
        order = np.lexsort((-np.where(self.related, self.similarity, self.scores), ~self.related))
        return order[np.isfinite(self.scores[order])]

    def likeness(self, known: Indices) -> Singles:
        """From 0 to 1, by concept and for each of these known languages."""
        return np.asarray(self.levels[:, known] / np.float32(_LEVELS))

    def vote(self, labels: Sequence[Label | None], relatives: NDArray[np.bool_]) -> Label | None:
        """The label that the surest of these bear out. One wrongly labelled source does not decide it."""
        rows = np.flatnonzero(relatives)[np.argsort(-self.scores[relatives], kind="stable")]
        voters = ((label, row) for row in rows if (label := labels[row]) is not None)
        votes = defaultdict[Label, float](float)
        for label, row in islice(voters, _VOTERS):
            votes[label] += self.scores[row] - THRESHOLD
        return max(votes, key=votes.__getitem__, default=None)


@dataclass(frozen=True, eq=False)
class Known:
    """The sorted `languages` that new ones are compared with, and their `concepts`."""

    model: PairHMM
    languages: list[str]
    concepts: list[Concept]

    @staticmethod
    def of(model: PairHMM, words: pl.DataFrame) -> "Known":
        """`words` has `language`, `concept` and `asjp`."""
        languages = words["language"].unique().sort().to_list()
        return Known(model, languages, concepts_of(words.select("language", "concept", "asjp"), languages))

    @cached_property
    def has(self) -> Singles:
        return coverage(self.concepts, len(self.languages))

    def matches(self, words: pl.DataFrame) -> Iterator[Match]:
        """Each language of `words` that has a known concept, in order. None depends on the others."""
        words = words.filter(pl.col("concept").is_in([concept.name for concept in self.concepts]))
        languages, step = words["language"].unique().sort().to_list(), _CELLS_AT_ONCE // self.has.size + 1
        for start in range(0, len(languages), step):
            yield from self._matches(
                words.select("language", "concept", "asjp"), languages[start : start + step]
            )

    def among(self, rows: Indices, concepts: Indices) -> Singles:
        """How alike some known languages are to each other, for each of these concepts. `rows` is sorted."""
        position = np.full(len(self.languages), -1)
        position[rows] = range(len(rows))
        squares = np.zeros((len(concepts), len(rows), len(rows)), np.float32)
        for square, number in zip(squares, concepts, strict=True):
            whole = self.concepts[number]
            if len(kept := np.flatnonzero(position[whole.rows] >= 0)):
                forms, form_of = np.unique(whole.form_of[kept], return_inverse=True)
                spelt = [whole.forms[form] for form in forms]
                part = Concept(
                    whole.name,
                    spelt,
                    whole.sets[forms],
                    form_of,
                    position[whole.rows[kept]],
                    whole.shares[kept],
                )
                square[:] = language_likeness(word_likeness(self.model, spelt), part, part, len(rows))
        return np.asarray((squares + squares.transpose(0, 2, 1)) / 2)

    def _matches(self, words: pl.DataFrame, languages: list[str]) -> Iterator[Match]:
        number_of = {concept.name: number for number, concept in enumerate(self.concepts)}
        has, shape = (
            np.zeros((len(languages), len(self.concepts)), np.float32),
            (len(languages), len(self.languages)),
        )
        levels = np.zeros((len(self.concepts), *shape), np.uint8)
        likeness, chance, squares = np.zeros((3, *shape), np.float32)
        for new in sorted(concepts_of(words, languages), key=lambda concept: concept.name):
            number = number_of[new.name]
            has[new.rows, number] = 1
            alike = self._likeness(new, number, len(languages))
            likeness += alike
            levels[number] = np.rint(alike * _LEVELS)
            for other in (number - 1, (number + 1) % len(self.concepts)):
                alike = self._likeness(new, other, len(languages))
                chance += alike
                squares += np.square(alike, out=alike)
        shared, counts = has @ self.has, (np.roll(has, 1, axis=1) + np.roll(has, -1, axis=1)) @ self.has
        for row, language in enumerate(languages):
            own = np.flatnonzero(has[row])
            scores = standard_scores(
                likeness[row], shared[row], chance[row], squares[row], counts[row], _PRIOR
            )
            scores[shared[row] < LEAST_CONCEPTS] = -np.inf
            expected = steadied_mean(chance[row], counts[row], _PRIOR)
            yield Match(language, own, levels[own, row], self.has[own], expected, scores)

    def _likeness(self, new: Concept, number: int, languages: int) -> Singles:
        """The mean of both directions, as among the known languages."""
        known, count = self.concepts[number], len(self.languages)
        table = word_likeness(self.model, new.forms, known.forms)
        forth = language_likeness(table, new, known, languages, count)
        back = language_likeness(np.ascontiguousarray(table.T), known, new, count, languages)
        return (forth + back.T) / 2
