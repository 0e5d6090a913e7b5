"""From concepts' characters to one matrix, and from a word list to msa's matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lexiphylo.alignment.distances import best_covered_concepts
from lexiphylo.characters.method import Coding
from lexiphylo.characters.methods import msa
from lexiphylo.errors import LexiphyloError
from lexiphylo.matrix import CharacterMatrix

#: A word list's guide tree reads at most this many concepts, since its cost grows with their square.
GUIDE_CONCEPTS = 100


def matrix_of(
    languages: Sequence[str], codings: Sequence[Coding], ascertained: bool = False
) -> CharacterMatrix:
    """Codings whose characters have a `concept`, side by side and then in order of concept.

    Labels join the concept with whichever a character has of a column, a sound and a set.
    """
    characters = pl.concat(coding.characters for coding in codings).with_row_index("place")
    characters = characters.sort("concept", maintain_order=True)
    label = pl.concat_str("concept", "column", "sound", "cluster", separator=":", ignore_nulls=True)
    cells = np.hstack([coding.cells for coding in codings])
    return CharacterMatrix(
        tuple(languages),
        cells if characters["place"].is_sorted() else cells.take(characters["place"].to_numpy(), axis=1),
        tuple(characters.select(label).to_series().to_list()),
        characters["concept"].rle_id().to_numpy().astype(np.int32),
        ascertained,
    )


@dataclass(frozen=True)
class _WordList:
    """A lone word list as `StudyData`."""

    frame: pl.DataFrame
    core: pl.DataFrame

    def words(self) -> pl.DataFrame:
        return self.frame

    def core_words(self) -> pl.DataFrame:
        return self.core


def code_wordlist(
    words: pl.DataFrame, model: pl.DataFrame, seed: int = 1
) -> tuple[CharacterMatrix, pl.DataFrame]:
    """`msa` on one list, in this process: its matrix, with languages sorted, and its alignments.

    `words` has `language`, `concept` and `asjp`; the alignments also have `alignment`.
    """
    columns = ["language", "concept", "asjp"]
    if words.is_empty() or not set(columns) <= set(words.columns):
        raise LexiphyloError(f"there are no words to align; give rows with {', '.join(columns)}")
    words = words.select(pl.col(columns).cast(pl.String))
    if any(column.has_nulls() for column in words):
        raise LexiphyloError(f"some words lack one of {', '.join(columns)}; leave those rows out")
    languages = words["language"].unique().sort().to_list()
    core = words.filter(pl.col("concept").is_in(best_covered_concepts(words, GUIDE_CONCEPTS)))
    code = msa.coder(model, msa.calibrate(model, _WordList(words, core), map, seed), languages)
    codings, alignments = [], []
    for part in words.sort("concept").partition_by("concept"):
        coding, concept = code(part, seed), pl.lit(part["concept"][0]).alias("concept")
        assert coding.words is not None
        codings.append(Coding(coding.characters.with_columns(concept), coding.cells))
        alignments.append(coding.words.select(concept, pl.all()))
    return matrix_of(languages, codings), pl.concat(alignments, rechunk=True)
