"""The interface that every character-coding method implements.

A method is a module in `lexiphylo.characters.methods`, named as in job files, that has the members of
`Method`. Its three steps run in turn, and each is redone only when what it reads has changed. `default` only
trains: its other steps go by groups of languages and not by concepts.

Frames of words have the columns `language`, `concept` and `asjp`, a row per attested entry. Evaluated
words also have `dataset` and `cognate_sets` (a list of ids, unique across datasets and concepts).
"""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.learning import Spread, TrainingData
from lexiphylo.characters import methods
from lexiphylo.errors import LexiphyloError

#: What a character stands for. `column` counts an alignment's columns from 1; unused fields are null.
CHARACTERS = pl.Schema({"kind": pl.String, "column": pl.Int32, "sound": pl.String, "cluster": pl.String})

#: The method that `lexiphylo.analysis` carries out.
DEFAULT = "default"


class StudyData(Protocol):
    """The words of the languages whose tree is wanted. Cheap to pickle."""

    def words(self) -> pl.DataFrame:
        """The evaluated words."""

    def core_words(self) -> pl.DataFrame:
        """Everything the corpus has in these languages for the concepts that measure language distance."""


@dataclass(frozen=True)
class Coding:
    """One concept's characters: a row of `characters` for each column of `cells`.

    `cells` has a row for each language the coder was given. `words` has a row per distinct `language` and
    `asjp`, with the `alignment` (a character per column, `-` for a gap) or the `cluster`, if there is one.
    """

    characters: pl.DataFrame
    cells: NDArray[np.uint8]
    words: pl.DataFrame | None = None


class Method(Protocol):
    #: Whether `train` reads word pairs. If no method of a job does, they are not computed.
    NEEDS_WORD_PAIRS: bool

    def train(self, data: TrainingData, spread: Spread, seed: int) -> pl.DataFrame:
        """Learn `PARAMETERS` from the whole corpus. This is the model that an update can pin."""

    def calibrate(self, model: pl.DataFrame, data: StudyData, spread: Spread, seed: int) -> pl.DataFrame:
        """Learn the `PARAMETERS` that depend on the evaluated languages, across concepts."""

    def coder(
        self, model: pl.DataFrame, calibration: pl.DataFrame, languages: Sequence[str]
    ) -> Callable[[pl.DataFrame, int], Coding]:
        """Return a function from one concept's evaluated words, and a seed, to its characters."""


def method_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(methods.__path__))


def get_method(name: str) -> Method:
    if name not in method_names():
        raise LexiphyloError(f"unknown method {name!r}; choose from {', '.join(method_names())}")
    return cast(Method, importlib.import_module(f"{methods.__name__}.{name}"))
