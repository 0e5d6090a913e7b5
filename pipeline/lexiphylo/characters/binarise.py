"""From words' properties, and from alignments, to binary characters."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.encoding import GAP, SOUNDS
from lexiphylo.characters.method import CHARACTERS
from lexiphylo.matrix import MISSING
from lexiphylo.sounds.alphabet import ASJP

#: What each of a column's characters asks for: any sound at all, and then each sound.
_ASKED: Sequence[str | None] = (None, *ASJP)


def binarise(
    rows: NDArray[np.integer], keys: NDArray[np.integer], languages: int
) -> tuple[NDArray[np.integer], NDArray[np.uint8]]:
    """One character per distinct key, given that the language in row `rows[i]` has `keys[i]`.

    Returns the sorted keys and their cells. A language that has no key at all is `MISSING`.
    """
    distinct, columns = np.unique(keys, return_inverse=True)
    cells = np.full((languages, len(distinct)), MISSING, dtype=np.uint8)
    cells[rows] = 0
    cells[rows, columns] = 1
    return distinct, cells


def binarise_alignment(
    alignment: NDArray[np.uint8], rows: NDArray[np.integer], languages: int
) -> tuple[pl.DataFrame, NDArray[np.uint8]]:
    """Each column's `presence` character and its `sound` characters, as `CHARACTERS` and cells.

    `rows` gives the language of each aligned word. Synonyms count by their maximum.
    """
    words, columns = np.nonzero(alignment != GAP)
    presence = columns * (SOUNDS + 1)
    sound = presence + 1 + alignment[words, columns]
    owners = rows[words]
    keys, cells = binarise(np.concatenate([owners, owners]), np.concatenate([presence, sound]), languages)
    asked = [_ASKED[index] for index in (keys % (SOUNDS + 1)).tolist()]
    characters = {
        "kind": ["sound" if letter else "presence" for letter in asked],
        "column": (keys // (SOUNDS + 1) + 1).tolist(),
        "sound": asked,
        "cluster": [None] * len(asked),
    }
    return pl.DataFrame(characters, schema=CHARACTERS), cells
