"""Cognate classes, one column for each concept, as binary characters."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lexiphylo.characters.files.rows import Row, check_rows
from lexiphylo.errors import LexiphyloError
from lexiphylo.matrix import MISSING, CharacterMatrix

_SEVERAL = re.compile(r"[({][^(){}]*[)}]")
_STAND_IN = "\0"


class Classes:
    """Cells with several classes are set aside, so that each cell of a row takes one byte."""

    def __init__(self, symbols: str) -> None:
        self._symbols = symbols
        self._several: dict[str, list[str]] = {}

    def states(self, name: str, text: str) -> bytes:
        self._several.setdefault(name, []).extend(_SEVERAL.findall(text))
        return "".join(_SEVERAL.sub(_STAND_IN, text.replace(_STAND_IN, "\ufffd")).split()).encode()

    def matrix(
        self, rows: Sequence[Row], taxa: int | None, labels: Sequence[str], ignore_case: bool
    ) -> CharacterMatrix:
        """A character for each class that occurs. `(AB)` has both classes, and `{AB}` one or the other.

        Its group is its column in the file.
        """
        symbols = self._symbols.lower() + self._symbols.upper() if ignore_case else self._symbols
        check_rows(
            rows, taxa, len(labels), f"{symbols}?-.{_STAND_IN}".encode(), "add it to SYMBOLS in FORMAT"
        )
        fold = bytes.upper if ignore_case else bytes
        codes = np.array([np.frombuffer(fold(states), dtype=np.uint8) for _, states in rows])
        classes = np.frombuffer(bytes(dict.fromkeys(fold(self._symbols.encode()))), dtype=np.uint8)
        cells: NDArray[np.uint8] = (codes[:, :, None] == classes).astype(np.uint8)
        cells[~np.isin(codes, classes)] = MISSING
        for row, (name, _) in enumerate(rows):
            for column, cell in zip(np.flatnonzero(codes[row] == 0), self._several[name], strict=False):
                listed = set(fold(re.sub(r"[\s,/]", "", cell[1:-1]).encode()))
                if not listed or not listed <= set(classes.tolist()):
                    raise LexiphyloError(
                        f"{name!r} has {cell[:20]!r} in column {column + 1}; use SYMBOLS only"
                    )
                is_sure = cell[0] == "(" or len(listed) == 1
                cells[row, column] = np.isin(classes, list(listed)) * (1 if is_sure else MISSING)
        columns, states = np.nonzero((cells == 1).any(axis=0))
        return CharacterMatrix(
            tuple(name for name, _ in rows),
            cells[:, columns, states],
            tuple(f"{labels[c]}:{chr(classes[s])}" for c, s in zip(columns.tolist(), states, strict=True)),
            columns.astype(np.int32),
            ascertained=True,
        )
