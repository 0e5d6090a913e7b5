"""Characters from one multiple alignment per concept, of all its words whether cognate or not."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import polars as pl

from lexiphylo.alignment.distances import chance_distance, language_distances
from lexiphylo.alignment.encoding import decode_rows
from lexiphylo.alignment.guide import Guide
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.hmm.training import train_pair_hmm
from lexiphylo.alignment.learning import Spread, TrainingData
from lexiphylo.alignment.tcoffee import tcoffee
from lexiphylo.characters.binarise import binarise_alignment
from lexiphylo.characters.method import Coding, StudyData
from lexiphylo.errors import LexiphyloError, some_of

NEEDS_WORD_PAIRS = True

#: Languages on each side of one task's block of distances.
_BLOCK = 600
_ALIGNED = pl.Schema({"language": pl.String, "asjp": pl.String, "alignment": pl.String})


def train(data: TrainingData, spread: Spread, seed: int) -> pl.DataFrame:
    return train_pair_hmm(data, spread, seed).to_frame()


def calibrate(model: pl.DataFrame, data: StudyData, spread: Spread, seed: int) -> pl.DataFrame:
    """The guide tree. It is kept in place of the distances, which number millions for a world tree."""
    core = data.core_words()
    languages, concepts = (core[column].unique().sort().to_list() for column in ("language", "concept"))
    if not languages:
        return Guide((), np.zeros(0, dtype=np.int64)).to_frame()
    blocks = [languages[start : start + _BLOCK] for start in range(0, len(languages), _BLOCK)]
    tasks = list(itertools.combinations_with_replacement(blocks, 2))
    distances = pl.concat(spread(partial(_block_distances, data, concepts), tasks))
    return Guide.from_distances(languages, distances, chance_distance(len(concepts))).to_frame()


def _block_distances(
    data: StudyData, concepts: list[str], blocks: tuple[list[str], list[str]]
) -> pl.DataFrame:
    core = data.core_words()
    one, other = (core.filter(pl.col("language").is_in(block)) for block in blocks)
    return language_distances(one, None if blocks[0] == blocks[1] else other, concepts=concepts)


def coder(
    model: pl.DataFrame, calibration: pl.DataFrame, languages: Sequence[str]
) -> Callable[[pl.DataFrame, int], Coding]:
    guide = Guide.from_frame(calibration).including(languages)
    position = {name: index for index, name in enumerate(guide.languages)}
    places = {name: (position[name], row) for row, name in enumerate(languages)}
    return partial(_code_concept, PairHMM.from_frame(model), guide, places)


def _code_concept(
    model: PairHMM, guide: Guide, places: dict[str, tuple[int, int]], words: pl.DataFrame, seed: int
) -> Coding:
    """`places` gives each language's position in the guide tree and its row in the matrix."""
    distinct = set(zip(words["language"].to_list(), words["asjp"].to_list(), strict=True))
    if unknown := {language for language, _ in distinct} - places.keys():
        raise LexiphyloError(
            f"{some_of(sorted(unknown))} have words but no row; list them among the languages"
        )
    tokens = sorted(distinct, key=lambda token: (places[token[0]], token[1]))
    names, forms = [name for name, _ in tokens], [form for _, form in tokens]
    positions, rows = np.array([places[name] for name in names], dtype=np.int64).reshape(-1, 2).T
    alignment = tcoffee(model, forms, guide.depths_between(positions))
    characters, cells = binarise_alignment(alignment, rows, len(places))
    aligned = pl.DataFrame([names, forms, decode_rows(alignment)], schema=_ALIGNED, orient="col")
    return Coding(characters, cells, aligned)
