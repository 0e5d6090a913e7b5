"""What training reads and gives, for the aligners and the character-coding methods alike."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import polars as pl

#: Learned numbers, a row each. `first` and `second` say which sounds, languages or folds one is about.
PARAMETERS = pl.Schema({"parameter": pl.String, "first": pl.String, "second": pl.String, "value": pl.Float64})

#: The methods that train the pair HMM and store alignments, best first. Each can use the other's model.
ALIGNING_METHODS = ("default", "msa")

#: Works like the built-in `map`, which is a valid value. On a cluster each call is a task, so the function
#: must pickle, and arguments and results should be small.
Spread = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


class TrainingData(Protocol):
    """The corpus's labelled word pairs, in `rounds` x `shards` shuffled parts. Cheap to pickle."""

    @property
    def rounds(self) -> int: ...
    @property
    def shards(self) -> int: ...

    def vocabulary(self) -> pl.Series:
        """Every distinct ASJP string; a word's id is its position. The same object on repeated calls."""

    def word_pairs(self, round_: int, shard: int) -> pl.DataFrame:
        """One part, with columns `word_a`, `word_b` and `label`."""
