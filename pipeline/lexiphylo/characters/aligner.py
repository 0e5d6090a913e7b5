"""One concept's words aligned along each of several guide trees, as arrays."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.encoding import decode_rows
from lexiphylo.alignment.guide import Guide
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.tcoffee import tcoffee
from lexiphylo.errors import LexiphyloError, some_of


class Aligned(NamedTuple):
    """Distinct (language, word) pairs in a guide's order, with their languages' rows in the matrix."""

    words: list[tuple[str, str]]
    codes: NDArray[np.uint8]
    rows: NDArray[np.int64]
    attestations: NDArray[np.int64]

    def to_frame(self) -> pl.DataFrame:
        spelt = [(*word, row) for word, row in zip(self.words, decode_rows(self.codes), strict=True)]
        return pl.DataFrame(spelt, dict.fromkeys(("language", "asjp", "alignment"), pl.String), orient="row")


@dataclass(frozen=True)
class Aligner:
    model: PairHMM
    row_of: dict[str, int]
    #: Each with its languages' positions in it.
    guides: list[tuple[Guide, dict[str, int]]]

    @staticmethod
    def of(model: pl.DataFrame, calibration: pl.DataFrame, languages: Sequence[str]) -> "Aligner":
        """`calibration` names its guides in `second`. Of two, UPGMA's comes first."""
        frames = calibration.sort("second", descending=True).partition_by("second")
        guides = [Guide.from_frame(frame).including(languages) for frame in frames]
        placed = [(guide, _numbered(guide.languages)) for guide in guides]
        return Aligner(PairHMM.from_frame(model), _numbered(languages), placed)

    def align(self, entries: pl.DataFrame) -> list[Aligned]:
        counts = Counter(zip(entries["language"].to_list(), entries["asjp"].to_list(), strict=True))
        if strangers := sorted({name for name, _ in counts if name not in self.row_of}):
            raise LexiphyloError(f"{some_of(strangers)} have words but no row; list them among the languages")
        alignments = []
        for guide, position in self.guides:
            words = sorted(counts, key=lambda word: (position[word[0]], word[1]))
            facts = [(position[word[0]], self.row_of[word[0]], counts[word]) for word in words]
            places, rows, attestations = np.array(facts, dtype=np.int64).reshape(-1, 3).T
            codes = tcoffee(self.model, [form for _, form in words], guide.depths_between(places))
            alignments.append(Aligned(words, codes, rows, attestations))
        return alignments


def _numbered(names: Sequence[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}
