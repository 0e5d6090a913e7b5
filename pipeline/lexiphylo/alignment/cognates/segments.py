"""Words of the user's own segments, as arrays."""

import itertools
import unicodedata
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.encoding import SOUNDS
from lexiphylo.sounds.alphabet import ASJP, MAX_WORD_LENGTH
from lexiphylo.sounds.tokens import read_token

Indices = NDArray[np.int64]

#: A segment's class is its ASJP letter, or else it is unread, a tone or a boundary.
CLASSES = f"{ASJP}?^+"
CONSONANT, VOWEL, TONE, BOUNDARY = range(4)
#: The kind of each class.
KINDS = np.array([*(VOWEL if name in "ieEIauo" else CONSONANT for name in ASJP), CONSONANT, TONE, BOUNDARY])


@dataclass(frozen=True, eq=False)
class Segmented:
    """Word `i` is `codes[offsets[i] : offsets[i + 1]]`, and a code is a position in `inventory`."""

    codes: Indices
    offsets: Indices
    inventory: list[str]
    #: By code: positions in `CLASSES`, which differ for a diphthong, and a number for the letter under marks.
    classes: Indices
    last_classes: Indices
    bases: Indices

    @staticmethod
    def of(words: pl.Series) -> "Segmented":
        """From words with single spaces between their segments."""
        split = words.str.split(" ")
        segments = split.explode().drop_nulls()
        inventory = segments.unique().sort().to_list()
        described = np.array(list(map(_describe, inventory)), dtype=np.int64).reshape(-1, 3)
        return Segmented(
            segments.cast(pl.Enum(inventory)).to_physical().to_numpy().astype(np.int64),
            np.append(0, np.cumsum(split.list.len().to_numpy(), dtype=np.int64)),
            inventory,
            *np.ascontiguousarray(described.T),
        )

    @property
    def owners(self) -> Indices:
        """The word of each of `codes`."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def in_asjp(self) -> list[str]:
        """Each word for the pair HMM, to which a morpheme of a tone alone is a neutral vowel."""
        letters = np.array([read_token(name).classes for name in self.inventory], dtype=object)
        spelt, bounds = letters[self.codes].tolist(), itertools.pairwise(self.offsets.tolist())
        return ["".join(spelt[start:stop])[:MAX_WORD_LENGTH] or "I" for start, stop in bounds]


def _describe(segment: str) -> tuple[int, int, int]:
    token = read_token(segment)
    if not token.classes:
        other = SOUNDS + {"tone": 1, "boundary": 2}.get(token.kind, 0)
        return other, other, other
    letters = (
        one for one in unicodedata.normalize("NFD", token.sounds[0]) if unicodedata.category(one) != "Lm"
    )
    return ASJP.index(token.classes[0]), ASJP.index(token.classes[-1]), ord(next(letters, segment[0]))


def numbered(*columns: str | pl.Expr) -> pl.Expr:
    """Each row's position among the sorted, distinct values of these columns."""
    return (pl.struct(columns).rank("dense") - 1).cast(pl.Int64)


def split_morphemes(words: pl.Series) -> pl.Series:
    """The stretches between each word's boundaries, gaps included. An affix's open end gives an empty one."""
    segments = words.str.split(" ")
    marks = [
        one
        for one in segments.explode().drop_nulls().unique()
        if one != "-" and read_token(one).kind == "boundary"
    ]
    marked = segments.list.eval(pl.element().replace(marks, ["\n"] * len(marks)) if marks else pl.element())
    return marked.list.join(" ").str.split("\n").list.eval(pl.element().str.strip_chars(" "))
