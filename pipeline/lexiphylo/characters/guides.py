"""The default recipe's guide trees, from all of a study's concepts."""

import itertools
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.distances import best_covered_concepts, chance_distance, language_distances
from lexiphylo.alignment.guide import Guide, distance_square
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.learning import Spread
from lexiphylo.alignment.likeness import Singles, summed_likeness
from lexiphylo.alignment.walks import standardised, walk_tree
from lexiphylo.characters.method import StudyData
from lexiphylo.characters.parameter_rows import positions
from lexiphylo.trees.clustering import neighbour_joining, upgma
from lexiphylo.trees.rooting import root_at_midpoint

#: Guides read at most this many concepts, since the cost of distances grows with the square of it.
GUIDE_CONCEPTS = 110

_BLOCK = 300
#: Each task returns a square of all languages, so there are few. The order of their sum is fixed.
_CONCEPT_GROUPS = 8


def distance_guides(data: StudyData, spread: Spread) -> dict[str, Guide]:
    """The guides `upgma` and, given four languages, `nj`."""
    names, concepts = _languages_and_concepts(data)
    languages, distances = names.to_list(), _distances(data, names.to_list(), concepts, spread)
    trees = {"upgma": upgma(languages, distances)}
    if len(languages) >= 4:
        trees["nj"] = root_at_midpoint(neighbour_joining(languages, distances))
    return {name: Guide.from_tree(tree) for name, tree in trees.items()}


def walk_guide(model: PairHMM, data: StudyData, spread: Spread) -> Guide:
    """From two measures of likeness, whose errors differ: edit distances, and the pair HMM's scores."""
    names, concepts = _languages_and_concepts(data)
    groups = [concepts[start::_CONCEPT_GROUPS] for start in range(_CONCEPT_GROUPS)]
    summed = sum(spread(partial(_likeness, model, data, names), groups))
    shared = _shared_concepts(data.words(), names, concepts)
    likeness = standardised(summed / np.sqrt(shared.clip(min=1)))
    likeness += standardised(-_distances(data, names.to_list(), concepts, spread))
    return Guide.from_tree(walk_tree(names.to_list(), likeness))


def _languages_and_concepts(data: StudyData) -> tuple[pl.Series, list[str]]:
    return data.words()["language"].unique().sort(), best_covered_concepts(data.words(), GUIDE_CONCEPTS)


def _likeness(model: PairHMM, data: StudyData, names: pl.Series, concepts: list[str]) -> Singles:
    return summed_likeness(model, data.words().filter(pl.col("concept").is_in(concepts)), names)


def _shared_concepts(words: pl.DataFrame, names: pl.Series, concepts: list[str]) -> NDArray[np.float32]:
    words = words.filter(pl.col("concept").is_in(concepts))
    has = np.zeros((len(names), len(concepts)), dtype=np.float32)
    has[positions(words["language"], names), positions(words["concept"], pl.Series(concepts))] = 1
    return has @ has.T


def _distances(
    data: StudyData, languages: list[str], concepts: list[str], spread: Spread
) -> NDArray[np.float64]:
    blocks = (languages[start : start + _BLOCK] for start in range(0, len(languages), _BLOCK))
    pairs = list(itertools.combinations_with_replacement(blocks, 2))
    distances = pl.concat(spread(partial(_block_distances, data, concepts), pairs))
    return distance_square(languages, distances, chance_distance(len(concepts)))


def _block_distances(data: StudyData, concepts: list[str], pair: tuple[list[str], list[str]]) -> pl.DataFrame:
    sides = [pair[0]] if pair[0] == pair[1] else pair
    words = data.words().select("language", "concept", "asjp")
    return language_distances(*(words.filter(pl.col("language").is_in(s)) for s in sides), concepts=concepts)
