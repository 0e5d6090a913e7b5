"""Automatic cognate clusters: what is learned across concepts, and how it clusters one concept's words."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit

from lexiphylo.alignment.encoding import encode_words
from lexiphylo.alignment.learning import Spread
from lexiphylo.alignment.pmi.calibration import Comparison, DistinctWords, compare_languages
from lexiphylo.alignment.pmi.scoring import UNIT, Scoring, align_pairs, score_all_pairs
from lexiphylo.characters.method import StudyData
from lexiphylo.characters.methods.pmi.classifier import (
    FEATURES,
    FOLDS,
    assign_folds,
    fit_machine,
    pair_features,
    sample_judgements,
)
from lexiphylo.characters.methods.pmi.label_propagation import propagate_labels
from lexiphylo.characters.parameter_rows import (
    parameter_rows,
    positions,
    read_triangle,
    rows_named,
    triangle_rows,
)

# The names under which things are stored.
_PAIR_STATISTICS = ("background_50", "background_90", "background_99", "similarity")
_CONCEPT_STATISTICS = ("word_length", "correlation")
_WEIGHTS = tuple(f"weight_{feature}" for feature in FEATURES)
_FOLD_NAMES = pl.Series([str(fold) for fold in range(FOLDS)])

#: Only languages at least this similar can share an edge. Chance gives 1, give or take 0.1 for 100 concepts.
#: The SVM knows only related languages, and among a thousand others any word has a few lookalikes.
RELATED_SIMILARITY = 1.5

#: About two seconds of work.
_PAIRS_PER_TASK = 300_000_000
_ROWS_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Clusterer:
    """Everything needed to cluster a concept. Each array's first axis runs over its statistics or weights."""

    scoring: Scoring
    languages: pl.Series
    folds: NDArray[np.int64]
    pair_statistics: NDArray[np.float32]
    concepts: pl.Series
    concept_statistics: NDArray[np.float32]
    weights: NDArray[np.float32]

    @classmethod
    def learn(cls, scoring: Scoring, data: StudyData, spread: Spread, seed: int) -> "Clusterer":
        words = data.words()
        lexicon = DistinctWords.of(words)
        parts = len(lexicon.words) ** 2 // (2 * _PAIRS_PER_TASK) + 1
        comparison = Comparison.join(list(spread(partial(_compare, data, scoring, parts), range(parts))))
        lengths = lexicon.words.group_by("concept").agg(pl.col("asjp").str.len_bytes().mean()).sort("concept")
        untrained = cls(
            scoring,
            lexicon.languages,
            assign_folds(words)[1]["fold"].to_numpy(),
            comparison.squares(len(lexicon.languages)),
            lexicon.concepts,
            np.array([lengths["asjp"], comparison.correlations()], np.float32),
            np.zeros((len(FEATURES), FOLDS, FOLDS), np.float32),
        )
        return replace(untrained, weights=untrained._fit(sample_judgements(words, seed)))

    def _fit(self, pairs: pl.DataFrame) -> NDArray[np.float32]:
        scores, _ = align_pairs(encode_words(pairs["asjp"]), encode_words(pairs["asjp_b"]), self.scoring)
        a, b = positions(pairs["language"], self.languages), positions(pairs["language_b"], self.languages)
        concepts = self.concept_statistics[:, positions(pairs["concept"], self.concepts)]
        features = pair_features(scores / UNIT, self.pair_statistics[:, a, b], concepts)
        folds, cognate = pairs["fold"].to_numpy(), pairs["cognate"].to_numpy()
        weights = np.empty_like(self.weights)
        for f, g in combinations_with_replacement(range(FOLDS), 2):
            others = (folds != f) & (folds != g)
            weights[:, f, g] = weights[:, g, f] = fit_machine(features[:, others], cognate[others])
        return weights

    def probabilities(self, words: pl.DataFrame) -> NDArray[np.float32]:
        """For each pair of a concept's words, the chance of cognacy; 0 unless from two related languages."""
        encoded, languages = encode_words(words["asjp"]), positions(words["language"], self.languages)
        scores = score_all_pairs(encoded, encoded, self.scoring)
        concept = self.concept_statistics[:, positions(words["concept"].head(1), self.concepts)]
        found = np.zeros(scores.shape, np.float32)
        for start in range(0, len(words), _ROWS_AT_ONCE):
            block = np.s_[start : start + _ROWS_AT_ONCE, start:]
            a, b = languages[block[0]], languages[block[1]]
            statistics = self.pair_statistics[:, a].take(b, axis=2)
            features = pair_features(scores[block] / np.float32(UNIT), statistics, concept)
            weights = self.weights[:, self.folds[a]].take(self.folds[b], axis=2)
            related = (statistics[-1] >= RELATED_SIMILARITY) & (a[:, None] != b)
            found[block] = expit(np.einsum("fab,fab->ab", features, weights)) * related
        return np.maximum(found, found.T)

    def clusters(self, words: pl.DataFrame, seed: int) -> NDArray[np.int64]:
        """A cluster number for each of one concept's words."""
        probabilities = self.probabilities(words)
        return propagate_labels(probabilities * (probabilities >= 0.5), seed)

    def to_parameters(self) -> pl.DataFrame:
        pairs = zip(_PAIR_STATISTICS, self.pair_statistics, strict=True)
        concepts = zip(_CONCEPT_STATISTICS, self.concept_statistics, strict=True)
        weights = zip(_WEIGHTS, self.weights, strict=True)
        return pl.concat(
            [
                parameter_rows("fold", self.folds, self.languages),
                *(triangle_rows(name, square, self.languages) for name, square in pairs),
                *(parameter_rows(name, values, self.concepts) for name, values in concepts),
                *(triangle_rows(name, square, _FOLD_NAMES) for name, square in weights),
            ]
        )

    @classmethod
    def from_parameters(cls, scoring: Scoring, parameters: pl.DataFrame) -> "Clusterer":
        folds = rows_named(parameters, "fold").sort("first")
        concepts = [rows_named(parameters, name).sort("first") for name in _CONCEPT_STATISTICS]
        return cls(
            scoring,
            folds["first"],
            folds["value"].cast(pl.Int64).to_numpy(),
            np.array(
                [read_triangle(parameters, name, folds["first"]) for name in _PAIR_STATISTICS], np.float32
            ),
            concepts[0]["first"],
            np.array([rows["value"] for rows in concepts], np.float32),
            np.array([read_triangle(parameters, name, _FOLD_NAMES) for name in _WEIGHTS], np.float32),
        )


def _compare(data: StudyData, scoring: Scoring, parts: int, part: int) -> Comparison:
    return compare_languages(DistinctWords.of(data.words()), scoring, part, parts)
