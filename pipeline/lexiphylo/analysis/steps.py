"""The steps from words to a matrix, one at a time. Each takes IPA, and defaults to the packaged model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.pairwise import WordAlignment, align_pair
from lexiphylo.alignment.pretrained import load_model
from lexiphylo.characters.assemble import code_with_guide
from lexiphylo.characters.word_clusters import with_clusters
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.sounds.alphabet import MAX_WORD_LENGTH
from lexiphylo.sounds.transcription import are_spaced, split_cell, transcribe
from lexiphylo.trees.tree import Tree
from lexiphylo.wordlist import requirements
from lexiphylo.wordlist.reading import Wordlist, read_wordlist

#: A model's parameters, a run directory, a model file, or None for the packaged model.
Model = pl.DataFrame | str | Path | None


@dataclass(frozen=True, eq=False, repr=False)
class Alignments:
    """Aligned words, a row each in `frame`.

    Beside the columns of `Wordlist.words`, it has `alignment` (a sound class or `-` per column) and
    `aligned_segments` (the same in the words' own symbols, separated by spaces).
    """

    frame: pl.DataFrame

    def __getitem__(self, concept: str) -> "Alignments":
        if concept not in self.frame["concept"]:
            concepts = self.frame["concept"].unique(maintain_order=True)
            raise LexiphyloError(f"there is no concept {concept!r}; choose from {some_of(concepts)}")
        return Alignments(self.frame.filter(concept=concept))

    def __repr__(self) -> str:
        if self.frame["concept"].n_unique() > 1:
            return f"Alignments({len(self.frame)} words for {self.frame['concept'].n_unique()} concepts)"
        rows = self.frame.select("alignment", "language").iter_rows()
        return "\n".join(f"{' '.join(alignment)}  {language}" for alignment, language in rows)

    def _repr_html_(self) -> str:
        from lexiphylo.report.alignments import alignment_html

        return alignment_html(self.frame)


def align_words(first: str, second: str, *, model: Model = None, asjp: bool = False) -> WordAlignment:
    """Align two words, and score how much they resemble each other. The result is in sound classes."""
    return align_pair(_classes(first, asjp)[1], _classes(second, asjp)[1], as_model(model))


def align_concept(
    words: Mapping[str, str | None] | Wordlist | Any,
    concept: str | None = None,
    *,
    model: Model = None,
    asjp: bool = False,
) -> Alignments:
    """Align the words of one concept: those of `{language: word}`, or a word list's for `concept`.

    A word list's alignment is the one behind its tree, guided by all its concepts.
    """
    if not isinstance(words, Mapping):
        if concept is None:
            raise LexiphyloError("say which concept of the word list to align")
        return code_words(as_wordlist(words, asjp=asjp).words, as_model(model))[1][concept]
    rows = [
        (language, concept or "", form, *_classes(form, asjp))
        for language, cell in words.items()
        for form in _forms(cell, asjp)
    ]
    frame = pl.DataFrame(rows, schema=["language", "concept", "form", "segments", "asjp"], orient="row")
    requirements.check_size(len(words), "languages")
    requirements.check_crowding(frame)
    return code_words(frame, as_model(model))[1]


def build_matrix(wordlist: Wordlist | Any, *, model: Model = None, clusters: bool = True) -> CharacterMatrix:
    """Align every concept of a word list, or of anything `read_wordlist` takes, and code it as characters.

    Without `clusters` of similar words, the characters are just those of a job's default method.
    """
    return code_words(as_wordlist(wordlist).words, as_model(model), clusters)[0]


def code_words(
    words: pl.DataFrame, model: pl.DataFrame, clusters: bool = False
) -> tuple[CharacterMatrix, Alignments, Tree | None]:
    """The matrix, the alignments and any guide for the search, of words that have their segments."""
    matrix, aligned, guide = code_with_guide(words, model, 1, "default")
    if clusters:
        matrix = with_clusters(matrix, words, PairHMM.from_frame(model))
    frame = words.join(aligned, on=["language", "concept", "asjp"], maintain_order="left")
    frame = frame.sort("concept", maintain_order=True)
    spelt = [_spell(*row) for row in frame.select("alignment", "segments").iter_rows()]
    return matrix, Alignments(frame.with_columns(aligned_segments=pl.Series(spelt))), guide


def as_model(model: Model) -> pl.DataFrame:
    return model if isinstance(model, pl.DataFrame) else load_model(model)


def as_wordlist(source: Wordlist | Any, **options: Any) -> Wordlist:
    return source if isinstance(source, Wordlist) else read_wordlist(source, **options)


def _spell(alignment: str, segments: str) -> str:
    sounds = iter(segments.split(" "))
    return " ".join(["-" if name == "-" else next(sounds) for name in alignment])


def _forms(cell: object, asjp: bool) -> list[str]:
    """The words in a cell. Where there is none, pandas has NaN."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return []
    if not isinstance(cell, str):
        raise LexiphyloError(f"{cell!r:.40} is not text; give a word, or synonyms with commas between them")
    return split_cell(cell, segmented=pl.select(are_spaced(pl.lit(cell))).item(), asjp=asjp)


def _classes(word: str, asjp: bool) -> tuple[str, str]:
    """One word's segments and sound classes. With no table to list it in, an unknown symbol is an error."""
    forms = _forms(word, asjp)
    if len(forms) != 1:
        raise LexiphyloError(f"{word!r:.40} is not one word; give a single transcription")
    sounds, classes, unknown = transcribe(forms[0], asjp)
    if unknown:
        raise LexiphyloError(
            f"{word!r:.40} has the unknown symbols {some_of(unknown)}; transcribe or remove them"
        )
    if not 0 < len(classes) <= MAX_WORD_LENGTH:
        raise LexiphyloError(f"{word!r:.40} has {len(classes)} sounds; give a word of 1 to {MAX_WORD_LENGTH}")
    return " ".join(sounds), classes
