"""The recommended recipe: msa's alignments along better guide trees, coded from one word per language."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from lexiphylo.alignment.encoding import GAP, SOUNDS
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.learning import Spread, TrainingData
from lexiphylo.characters.aligner import Aligned, Aligner
from lexiphylo.characters.binarise import binarise
from lexiphylo.characters.guides import distance_guides, walk_guide
from lexiphylo.characters.method import CHARACTERS, SEARCH_GUIDE, Coding, StudyData
from lexiphylo.characters.methods import msa
from lexiphylo.characters.synonyms import typical_words
from lexiphylo.sounds.alphabet import ASJP

NEEDS_WORD_PAIRS = True

#: A study is small below this many languages.
_SMALL = 130


@dataclass(frozen=True)
class Recipe:
    """The parts of the coding, each of which can be left out to measure what it contributes."""

    one_word: bool = True
    sounds_anywhere: bool = True
    #: Characters that fewer languages have are dropped, which shortens the search.
    least_languages: int = 1

    @staticmethod
    def for_size(languages: int) -> "Recipe":
        """Few languages are mostly one family. There, rare characters matter and unaligned sounds mislead."""
        size = languages // _SMALL
        return Recipe(sounds_anywhere=size > 0, least_languages=min(4, 1 + size))


def train(data: TrainingData, spread: Spread, seed: int) -> pl.DataFrame:
    return msa.train(data, spread, seed)


def calibrate(model: pl.DataFrame, data: StudyData, spread: Spread, seed: int) -> pl.DataFrame:
    """The guide trees as msa stores its one, with each tree's name in `second`.

    Walks need many languages. Among few, they find no better tree than the characters do.
    """
    if data.words()["language"].n_unique() < _SMALL:
        guides = distance_guides(data, spread)
    else:
        guides = {SEARCH_GUIDE: walk_guide(PairHMM.from_frame(model), data, spread)}
    return pl.concat(guide.to_frame().with_columns(second=pl.lit(name)) for name, guide in guides.items())


def coder(
    model: pl.DataFrame, calibration: pl.DataFrame, languages: Sequence[str]
) -> Callable[[pl.DataFrame, int], Coding]:
    return partial(_code_concept, Aligner.of(model, calibration, languages))


def _code_concept(aligner: Aligner, entries: pl.DataFrame, seed: int) -> Coding:
    languages = len(aligner.row_of)
    return code_alignments(aligner.align(entries), languages, Recipe.for_size(languages))


def code_alignments(alignments: Sequence[Aligned], languages: int, recipe: Recipe) -> Coding:
    """One concept's characters. Columns are numbered straight through; readers get the first alignment."""
    characters, blocks, width = list[tuple[str, int | None, str | None, str | None]](), [], 0
    for _, codes, rows, attestations in alignments:
        if recipe.one_word and len(rows):
            kept = typical_words(codes, rows, attestations)
            codes, rows = codes[kept], rows[kept]
        words, columns = np.nonzero(codes != GAP)
        owners, sounds, presence = rows[words], codes[words, columns], (width + columns) * (SOUNDS + 1)
        keys, cells = binarise(np.tile(owners, 2), np.append(presence, presence + 1 + sounds), languages)
        for column, key in (divmod(key, SOUNDS + 1) for key in keys.tolist()):
            characters.append(
                ("sound" if key else "presence", column + 1, ASJP[key - 1] if key else None, None)
            )
        blocks.append(cells)
        if recipe.sounds_anywhere and not width:
            keys, cells = binarise(owners, sounds, languages)
            characters += [("sound", None, ASJP[key], None) for key in keys.tolist()]
            blocks.append(cells)
        width += codes.shape[1]
    cells = np.hstack(blocks)
    # A concept that next to no language has keeps what little it says.
    if (common := (cells == 1).sum(axis=0) >= recipe.least_languages).any():
        characters, cells = list(itertools.compress(characters, common)), cells[:, common]
    return Coding(pl.DataFrame(characters, schema=CHARACTERS, orient="row"), cells, alignments[0].to_frame())
