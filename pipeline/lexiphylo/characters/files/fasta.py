"""FASTA matrices. A name is the whole of its line, since language names often have spaces."""

from itertools import groupby

from lexiphylo.characters.files.rows import Row, format_states, lines_in, matrix_from_rows, states_in
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.matrix import CharacterMatrix


def parse_fasta(text: str) -> CharacterMatrix:
    """Read text that starts with `>`."""
    rows: list[Row] = []
    lines = (line for line in map(str.strip, lines_in(text)) if line[0] != ";")
    for are_names, run in groupby(lines, lambda line: line[0] == ">"):
        if are_names:
            rows += [(line[1:].strip(), b"") for line in run]
        else:
            rows[-1] = rows[-1][0], states_in("".join(run))
    return matrix_from_rows(rows)


def format_fasta(matrix: CharacterMatrix) -> str:
    if unfit := [name for name in matrix.taxa if name.strip().splitlines() != [name]]:
        raise LexiphyloError(f"FASTA cannot hold the names {some_of(unfit)}; write NEXUS instead")
    return "".join(
        f">{name}\n{row}\n" for name, row in zip(matrix.taxa, format_states(matrix.cells), strict=True)
    )
