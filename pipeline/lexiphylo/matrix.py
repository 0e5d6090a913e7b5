"""The project's one matrix type: languages by binary characters."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from html import escape

import numpy as np
from numpy.typing import NDArray

from lexiphylo.errors import LexiphyloError, some_of

#: The value of an unknown cell; the others are 0 and 1.
MISSING = 2

_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class CharacterMatrix:
    """One row of `cells` per taxon, one column per character.

    `labels` names the columns. `groups` gives each column's concept as an integer: columns of one
    concept are not independent, so the bootstrap draws them together. An `ascertained` matrix declares that a
    character exists only if some taxon has a 1 for it, which the model must then correct for.
    """

    taxa: tuple[str, ...]
    cells: NDArray[np.uint8]
    labels: tuple[str, ...] | None = None
    groups: NDArray[np.int32] | None = None
    ascertained: bool = False

    def __post_init__(self) -> None:
        cells = np.asarray(self.cells)
        if cells.ndim != 2 or len(cells) != len(self.taxa):
            raise LexiphyloError(f"{len(self.taxa)} taxa need one row each, but the cells are {cells.shape}")
        if cells.size and (cells.dtype.kind not in "biu" or cells.min() < 0 or cells.max() > MISSING):
            raise LexiphyloError(f"cells must be the integers 0, 1 or {MISSING} (unknown)")
        if repeated := [name for name, count in Counter(self.taxa).items() if count > 1]:
            raise LexiphyloError(f"taxon names must differ, but these are repeated: {some_of(repeated)}")
        if any(given is not None and len(given) != cells.shape[1] for given in (self.labels, self.groups)):
            raise LexiphyloError(f"labels and groups need one value for each of {cells.shape[1]} columns")
        object.__setattr__(self, "taxa", tuple(self.taxa))
        object.__setattr__(self, "cells", np.ascontiguousarray(cells, dtype=np.uint8))

    @property
    def columns(self) -> int:
        return int(self.cells.shape[1])

    def select_taxa(self, taxa: Sequence[str]) -> "CharacterMatrix":
        """These rows, in this order."""
        row_of = {name: row for row, name in enumerate(self.taxa)}
        if unknown := [name for name in taxa if name not in row_of]:
            raise LexiphyloError(f"the matrix has no row for {some_of(unknown)}; check the spelling")
        return replace(self, taxa=tuple(taxa), cells=self.cells[[row_of[name] for name in taxa]])

    def without_taxa(self, taxa: Sequence[str]) -> "CharacterMatrix":
        return self.select_taxa([name for name in self.taxa if name not in taxa]) if taxa else self

    def select_columns(self, columns: NDArray[np.integer] | NDArray[np.bool_]) -> "CharacterMatrix":
        """These columns, by index (repeats allowed) or by mask."""
        index = np.arange(self.columns)[columns]
        return CharacterMatrix(
            self.taxa,
            self.cells.take(index, axis=1),
            None if self.labels is None else tuple(self.labels[column] for column in index),
            None if self.groups is None else self.groups[index],
            self.ascertained,
        )

    def attested(self) -> "CharacterMatrix":
        """Without the characters that none of these taxa has."""
        return self.select_columns((self.cells == 1).any(axis=0))

    def informative(self) -> NDArray[np.bool_]:
        """For each character, whether at least two taxa have it and two lack it."""
        zeros, ones = ((self.cells == state).sum(axis=0, dtype=np.int32) for state in (0, 1))
        return np.asarray((zeros > 1) & (ones > 1))

    def __repr__(self) -> str:
        return f"CharacterMatrix({len(self.taxa)} taxa x {self.columns} characters)"

    def _repr_html_(self) -> str:
        """The top left corner, for notebooks."""
        labels = (self.labels or range(1, self.columns + 1))[:_SHOWN]
        rows = ["<th></th>" + "".join(f"<th>{escape(str(label))}</th>" for label in labels)]
        for name, cells in zip(self.taxa[:_SHOWN], self.cells[:_SHOWN, :_SHOWN].tolist(), strict=True):
            rows.append(f"<th>{escape(name)}</th>" + "".join(f"<td>{'01?'[cell]}</td>" for cell in cells))
        return f"<p>{self!r}</p><table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
