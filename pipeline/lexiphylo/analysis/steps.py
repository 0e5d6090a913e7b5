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
from lexiphylo.analysis.comparison import Compared, compare_list
from lexiphylo.analysis.judgements import Judge, chosen_words
from lexiphylo.analysis.recipe import compare_group
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.sounds.alphabet import MAX_WORD_LENGTH
from lexiphylo.sounds.transcription import (
    are_spaced,
    may_be_segment,
    split_cell,
    tokenise,
    tokenise_asjp,
    transcribe,
)
from lexiphylo.wordlist import requirements
from lexiphylo.wordlist.reading import Wordlist, read_wordlist

#: A model's parameters, a run directory, a model file, or None for the packaged model.
Model = pl.DataFrame | str | Path | None


@dataclass(frozen=True, eq=False, repr=False)
class Alignments:
    """Aligned words, a row each in `frame`.

    Beside the columns of `Wordlist.words`, it has those of `Comparison.words`, among them `cognate_set`,
    `alignment` (a sound class or `-` for each column of the set) and `aligned_segments` (the word's own).
    """

    frame: pl.DataFrame

    @staticmethod
    def of(words: pl.DataFrame) -> "Alignments":
        ordered = words.sort("concept", "cognate_set", maintain_order=True)
        return Alignments(ordered.with_columns(aligned_segments="aligned_tokens"))

    def __getitem__(self, concept: str) -> "Alignments":
        if concept not in self.frame["concept"]:
            concepts = self.frame["concept"].unique(maintain_order=True)
            raise LexiphyloError(f"there is no concept {concept!r}; choose from {some_of(concepts)}")
        return Alignments(self.frame.filter(concept=concept))

    def __repr__(self) -> str:
        if self.frame["concept"].n_unique() > 1:
            return f"Alignments({len(self.frame)} words for {self.frame['concept'].n_unique()} concepts)"
        sets = self.frame.select("cognate_set", pl.format("{}  {}", "aligned_segments", "language"))
        return "\n\n".join("\n".join(rows.to_series(1)) for rows in sets.partition_by("cognate_set"))

    def _repr_html_(self) -> str:
        from lexiphylo.report.alignments import alignment_html

        return alignment_html(self.frame)


def align_words(first: str, second: str, *, model: Model = None, asjp: bool = False) -> WordAlignment:
    """Align two words, and score how much they resemble each other. The result is in sound classes."""
    return align_pair(_classes(first, asjp)[-1], _classes(second, asjp)[-1], as_model(model))


def align_concept(
    words: Mapping[str, str | None] | Wordlist | Any,
    concept: str | None = None,
    *,
    model: Model = None,
    asjp: bool = False,
) -> Alignments:
    """Align the words of one concept: those of `{language: word}`, or a word list's for `concept`.

    The first are aligned as one set. A word list's have the sets and alignments behind its tree.
    """
    if not isinstance(words, Mapping):
        if concept is None:
            raise LexiphyloError("say which concept of the word list to align")
        return find_cognates(words, model=model, asjp=asjp)[concept]
    # `t ɪə` alone may be two words, but not among words that are all in segments.
    cells = [cell for cell in words.values() if isinstance(cell, str)]
    segmented = all(map(may_be_segment, " ".join(cells).split())) and any(map(_is_spaced, cells))
    rows = [
        (language, concept or "", form, *_classes(form, asjp, segmented))
        for language, cell in words.items()
        for form in _forms(cell, asjp, segmented)
    ]
    schema = ["language", "concept", "form", "tokens", "segments", "asjp"]
    frame = pl.DataFrame(rows, schema=dict.fromkeys(schema, pl.String), orient="row")
    requirements.check_size(len(words), "languages")
    requirements.check_crowding(frame)
    return Alignments.of(compare_group(frame, PairHMM.from_frame(as_model(model)), clusters=False))


def find_cognates(wordlist: Wordlist | Any, *, model: Model = None, **options: Any) -> Alignments:
    """A word list's cognate sets, aligned. The options are as for `tree_from_wordlist`."""
    return Alignments.of(_compared(wordlist, model, **options).words)


def build_matrix(wordlist: Wordlist | Any, *, model: Model = None, **options: Any) -> CharacterMatrix:
    """The characters of a word list's cognate sets and their sounds. Options are as for `find_cognates`."""
    return _compared(wordlist, model, **options).matrix


def _compared(
    wordlist: Wordlist | Any,
    model: Model,
    *,
    clusters: bool = True,
    one_family: bool = False,
    cognates: Judge | None = None,
    loans: bool = True,
    **reading: Any,
) -> Compared:
    words = chosen_words(read_wordlist(wordlist, **reading), cognates, loans)
    return compare_list(words, PairHMM.from_frame(as_model(model)), clusters=clusters, one_family=one_family)


def as_model(model: Model) -> pl.DataFrame:
    return model if isinstance(model, pl.DataFrame) else load_model(model)


def _forms(cell: object, asjp: bool, segmented: bool) -> list[str]:
    """The words in a cell. Where there is none, pandas has NaN."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return []
    if not isinstance(cell, str):
        raise LexiphyloError(f"{cell!r:.40} is not text; give a word, or synonyms with commas between them")
    return split_cell(cell, segmented=segmented or _is_spaced(cell), asjp=asjp)


def _is_spaced(cell: str) -> bool:
    return bool(pl.select(are_spaced(pl.lit(cell))).item())


def _classes(word: str, asjp: bool, segmented: bool = False) -> tuple[str, str, str]:
    """One word's tokens, sounds and classes. With no table to list it in, an unknown symbol is an error."""
    forms = _forms(word, asjp, segmented)
    if len(forms) != 1:
        raise LexiphyloError(f"{word!r:.40} is not one word; give a single transcription")
    sounds, classes, unknown = transcribe(forms[0], asjp)
    if unknown:
        raise LexiphyloError(
            f"{word!r:.40} has the unknown symbols {some_of(unknown)}; transcribe or remove them"
        )
    if not 0 < len(classes) <= MAX_WORD_LENGTH:
        raise LexiphyloError(f"{word!r:.40} has {len(classes)} sounds; give a word of 1 to {MAX_WORD_LENGTH}")
    tokens = tokenise_asjp(forms[0]) if asjp else tokenise(forms[0], segmented or _is_spaced(word))
    return " ".join(tokens), " ".join(sounds), classes
