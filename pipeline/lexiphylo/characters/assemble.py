"""From concepts' characters to one matrix, and from a word list to its matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lexiphylo.alignment.distances import best_covered_concepts
from lexiphylo.characters.method import CHARACTERS, Coding, get_method, search_guide
from lexiphylo.errors import LexiphyloError
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.tree import Tree

#: A word list's guide tree reads at most this many concepts, since its cost grows with their square.
GUIDE_CONCEPTS = 100


def join_codings(languages: Sequence[str], codings: Mapping[str, Coding]) -> CharacterMatrix:
    """Concepts side by side, in order of name.

    Labels read `concept:column` for presence, `concept:column:sound`, `concept:sound` or `concept:cluster`.
    """
    concepts = sorted(codings)
    groups = np.repeat(
        np.arange(len(concepts), dtype=np.int32), [len(codings[c].characters) for c in concepts]
    )
    characters = pl.concat([pl.DataFrame(schema=CHARACTERS), *(codings[c].characters for c in concepts)])
    owners = pl.Series(concepts, dtype=pl.String).gather(groups)
    label = pl.concat_str(pl.lit(owners), "column", "sound", "cluster", separator=":", ignore_nulls=True)
    cells = np.hstack([np.empty((len(languages), 0), dtype=np.uint8), *(codings[c].cells for c in concepts)])
    return CharacterMatrix(
        tuple(languages), cells, tuple(characters.select(label).to_series().to_list()), groups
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
    words: pl.DataFrame, model: pl.DataFrame, seed: int = 1, method: str = "msa"
) -> tuple[CharacterMatrix, pl.DataFrame]:
    """`msa` or `default` on one list, in this process: its matrix, with languages sorted, and alignments.

    `words` has `language`, `concept` and `asjp`; the alignments also have `alignment`.
    """
    return code_with_guide(words, model, seed, method)[:2]


def code_with_guide(
    words: pl.DataFrame, model: pl.DataFrame, seed: int, method: str
) -> tuple[CharacterMatrix, pl.DataFrame, Tree | None]:
    """As `code_wordlist`, with the tree that the method's searches lean towards, if there is one."""
    columns = ["language", "concept", "asjp"]
    if words.is_empty() or not set(columns) <= set(words.columns):
        raise LexiphyloError(f"there are no words to align; give rows with {', '.join(columns)}")
    words = words.select(pl.col(columns).cast(pl.String))
    if any(column.has_nulls() for column in words):
        raise LexiphyloError(f"some words lack one of {', '.join(columns)}; leave those rows out")
    languages = words["language"].unique().sort().to_list()
    core = words.filter(pl.col("concept").is_in(best_covered_concepts(words, GUIDE_CONCEPTS)))
    chosen = get_method(method)
    calibration = chosen.calibrate(model, _WordList(words, core), map, seed)
    code = chosen.coder(model, calibration, languages)
    codings = {
        str(key[0]): code(part, seed) for key, part in words.partition_by("concept", as_dict=True).items()
    }
    aligned = {concept: found for concept in sorted(codings) if (found := codings[concept].words) is not None}
    concepts = pl.Series(
        "concept", [concept for concept, found in aligned.items() for _ in range(len(found))]
    )
    alignments = pl.concat(aligned.values(), rechunk=True).insert_column(0, concepts)
    return join_codings(languages, codings), alignments, search_guide(calibration)
