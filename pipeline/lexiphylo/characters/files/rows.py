"""Rows of states as text: what PHYLIP, FASTA and NEXUS have in common."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from lexiphylo.errors import LexiphyloError
from lexiphylo.matrix import MISSING, CharacterMatrix

#: A taxon's name and its states, one byte each.
Row = tuple[str, bytes]

STATES = b"01?-."
_STATE_OF_CELL = bytes.maketrans(bytes([0, 1, MISSING]), b"01?")


def lines_in(text: str) -> Iterator[str]:
    """The lines that are not blank, whichever way they end. One at a time, as fresh memory is slow."""
    start, text = 0, text.replace("\r", "\n") if "\r" in text else text
    while start < len(text):
        stop = text.find("\n", start) % (len(text) + 1)
        if (line := text[start:stop]) and not line.isspace():
            yield line
        start = stop + 1


def states_in(text: str) -> bytes:
    """The text without the spaces that writers put between states, or between blocks of them."""
    unspaced = text.isascii() and " " not in text and "\t" not in text
    return (text if unspaced else "".join(text.split())).encode()


def format_states(cells: NDArray[np.uint8]) -> list[str]:
    """Each row as text, with `?` for an unknown cell."""
    return [row.tobytes().translate(_STATE_OF_CELL).decode() for row in cells]


def check_rows(
    rows: Sequence[Row], taxa: int | None, columns: int | None, symbols: bytes, remedy: str
) -> None:
    """Check the rows' states, and their sizes against the file's own counts if it gives them."""
    if not any(states for _, states in rows):
        raise LexiphyloError("there are no states; give each taxon a name and a row of 0, 1 and ?")
    expected = Counter(len(states) for _, states in rows).most_common(1)[0][0] if columns is None else columns
    for number, (name, states) in enumerate(rows, 1):
        if not name:
            raise LexiphyloError(f"row {number} has no name; give every taxon one")
        if others := states.translate(None, symbols):
            column = states.index(others[0])
            state = states[column : column + 4].decode(errors="ignore")[:1]
            raise LexiphyloError(f"{name[:60]!r} has the state {state!r} in column {column + 1}; {remedy}")
        if len(states) != expected:
            source = "other rows have" if columns is None else "the header says"
            raise LexiphyloError(
                f"{name[:60]!r} has {len(states)} characters, but {source} {expected}; "
                "give all rows the same length, with ? for unknown"
            )
    if taxa not in (None, len(rows)):
        raise LexiphyloError(f"the header says {taxa} taxa, but there are {len(rows)}; correct one of them")


def matrix_from_rows(
    rows: Sequence[Row], taxa: int | None = None, columns: int | None = None
) -> CharacterMatrix:
    remedy = "use 0, 1 and ? for unknown, or list cognate classes in the SYMBOLS of a NEXUS file"
    check_rows(rows, taxa, columns, STATES, remedy)
    expected = len(rows[0][1])
    cells = np.empty((len(rows), expected), dtype=np.uint8)
    unknown = np.full(expected, MISSING, dtype=np.uint8)
    for row, (_, states) in zip(cells, rows, strict=True):
        # The symbols that come before "0" wrap round, so all that mean unknown end up above 1.
        np.minimum(np.frombuffer(states, dtype=np.uint8) - np.uint8(ord("0")), unknown, out=row)
    return CharacterMatrix(tuple(name for name, _ in rows), cells)
