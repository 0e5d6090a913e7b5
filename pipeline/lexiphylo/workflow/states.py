"""Matrix cells as stored: strings of `0`, `1` and `?`."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.characters.assemble import matrix_of
from lexiphylo.characters.files.rows import format_states
from lexiphylo.characters.method import CHARACTERS, Coding
from lexiphylo.matrix import MISSING, CharacterMatrix

_DECODE = bytes.maketrans(b"01?", b"\0\1\2")


def encode_states(rows: NDArray[np.uint8]) -> pl.Series:
    return pl.Series("states", format_states(rows), dtype=pl.String)


def decode_states(states: pl.Series) -> NDArray[np.uint8]:
    cells = bytearray("".join(states.to_list()), "ascii").translate(_DECODE)
    return np.frombuffer(cells, dtype=np.uint8).reshape(len(states), -1)


def matrix_to_rows(matrix: CharacterMatrix) -> pl.DataFrame:
    """The rows of the `matrices` table, for a matrix whose columns are in the order of their concepts."""
    sizes = None if matrix.groups is None else np.bincount(matrix.groups).tolist()
    return pl.DataFrame({"glottocode": matrix.taxa, "states": encode_states(matrix.cells)}).with_columns(
        concept_sizes=pl.lit(sizes, pl.List(pl.Int32)), ascertained=matrix.ascertained
    )


def rows_to_matrix(rows: pl.DataFrame) -> CharacterMatrix:
    sizes = rows["concept_sizes"][0]
    return CharacterMatrix(
        tuple(rows["glottocode"]),
        decode_states(rows["states"]),
        groups=None if sizes is None else np.repeat(np.arange(len(sizes), dtype=np.int32), sizes),
        ascertained=bool(rows["ascertained"][0]),
    )


def characters_to_matrix(characters: pl.DataFrame, languages: Sequence[str]) -> CharacterMatrix:
    """One method's rows of the `characters` table, as a matrix ordered by concept and character."""
    rows = characters.sort("concept", "group", "character")
    coding = Coding(rows.select("concept", *CHARACTERS), decode_states(rows["states"]).T)
    # Only `default` codes by group, and only its matrices declare that no character is 0 everywhere.
    return matrix_of(languages, [coding], ascertained=not rows["group"].has_nulls())


def subset_matrix(whole: CharacterMatrix, languages: Sequence[str]) -> CharacterMatrix:
    """These languages' characters. A language with no known cell would land anywhere, so it is left out."""
    matrix = whole.select_taxa(languages).attested()
    known = (matrix.cells != MISSING).any(axis=1)
    return matrix if known.all() else matrix.select_taxa(list(compress(matrix.taxa, known)))
