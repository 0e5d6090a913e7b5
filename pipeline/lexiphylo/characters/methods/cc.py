"""Expert cognate classes: a character for each cognate set.

A language has 1 if one of its words is in the set, 0 if it has a judged word for the concept but none in the
set, and is missing otherwise. Sets of different datasets are never merged, so 0 means that nobody put the
word in the set, not that somebody ruled it out.
"""

from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from lexiphylo.alignment.learning import PARAMETERS, Spread, TrainingData
from lexiphylo.characters.binarise import binarise
from lexiphylo.characters.method import CHARACTERS, Coding, StudyData
from lexiphylo.characters.parameter_rows import positions

NEEDS_WORD_PAIRS = False


def train(data: TrainingData, spread: Spread, seed: int) -> pl.DataFrame:
    return PARAMETERS.to_frame()


def calibrate(model: pl.DataFrame, data: StudyData, spread: Spread, seed: int) -> pl.DataFrame:
    return PARAMETERS.to_frame()


def coder(
    model: pl.DataFrame, calibration: pl.DataFrame, languages: Sequence[str]
) -> Callable[[pl.DataFrame, int], Coding]:
    return partial(_code, pl.Series(languages, dtype=pl.String))


def _code(languages: pl.Series, words: pl.DataFrame, seed: int) -> Coding:
    members = words.select("language", "cognate_sets").explode("cognate_sets").drop_nulls()
    sets = members["cognate_sets"].unique().sort()
    rows, keys = positions(members["language"], languages), positions(members["cognate_sets"], sets)
    _, cells = binarise(rows, keys, len(languages))
    characters = {"kind": ["cognate"] * len(sets), "column": None, "sound": None, "cluster": sets}
    return Coding(pl.DataFrame(characters, schema=CHARACTERS), cells)
