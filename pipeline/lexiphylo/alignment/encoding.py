"""The one way ASJP strings become arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.sounds.alphabet import ASJP, MAX_WORD_LENGTH

#: A sound's code is its position in `ASJP`, so codes lie below this.
SOUNDS = len(ASJP)
#: The code of a gap in an alignment.
GAP = SOUNDS

_LETTERS = np.frombuffer(f"{ASJP}-".encode(), dtype=np.uint8)
_CODES = bytes(ASJP.index(chr(byte)) if chr(byte) in ASJP else GAP for byte in range(256))


@dataclass(frozen=True, eq=False)
class EncodedWords:
    """Word `i` is `sounds[offsets[i] : offsets[i + 1]]`."""

    sounds: NDArray[np.uint8]
    offsets: NDArray[np.int64]

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.offsets[1:] - self.offsets[:-1]

    def __len__(self) -> int:
        return len(self.offsets) - 1


def encode_words(words: pl.Series | Sequence[str]) -> EncodedWords:
    """Encode ASJP strings, in their order. Kernels rely on the checks made here."""
    if isinstance(words, pl.Series):
        column = words.cast(pl.String)
        lengths, text = column.str.len_bytes().fill_null(0).to_numpy(), column.str.join("").item()
    else:
        lengths, text = np.fromiter(map(len, words), dtype=np.int64, count=len(words)), "".join(words)
    codes = bytearray(text, "utf-8").translate(_CODES)
    if GAP in codes or (len(lengths) and not 1 <= lengths.min() <= lengths.max() <= MAX_WORD_LENGTH):
        bad = (word for word in words if not word or len(word) > MAX_WORD_LENGTH or set(word) - set(ASJP))
        raise LexiphyloError(
            f"not ASJP words: {some_of(bad)}; write each as 1 to {MAX_WORD_LENGTH} of the letters {ASJP}"
        )
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return EncodedWords(np.frombuffer(codes, dtype=np.uint8), offsets)


def decode_rows(rows: NDArray[np.uint8]) -> list[str]:
    """Spell each row of an alignment, with `-` for `GAP`."""
    text, width = _LETTERS[rows].tobytes().decode(), rows.shape[1]
    return [text[row * width : (row + 1) * width] for row in range(len(rows))]
