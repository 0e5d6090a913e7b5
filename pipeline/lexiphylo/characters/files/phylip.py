"""PHYLIP matrices: relaxed or strict names, in sequential or interleaved layout."""

import itertools
import re
from collections.abc import Callable, Iterator

from lexiphylo.characters.files.names import phylip_names
from lexiphylo.characters.files.rows import STATES, Row, format_states, lines_in, matrix_from_rows, states_in
from lexiphylo.errors import LexiphyloError
from lexiphylo.matrix import CharacterMatrix

#: The counts of taxa and columns, and then any of the option letters that old programs add.
HEADER = re.compile(r"\s*([0-9]{1,12})[ \t]+([0-9]{1,12})(?:[ \t]+[A-Za-z]+)*[ \t]*(?:[\r\n]|\Z)")

_STRICT_WIDTH = 10
_ENDS_IN_STATES = re.compile(r"\s[01?\-.]+$")


def parse_phylip(text: str) -> CharacterMatrix:
    """Nothing in a file says which form it has, so the one that agrees with its header is taken."""
    if not (header := HEADER.match(text)):
        raise LexiphyloError("a PHYLIP file starts with its numbers of taxa and columns; add that line")
    taxa, columns = int(header[1]), int(header[2])

    def sound_rows(rows: list[Row]) -> int:
        return sum(len(states) == columns and not states.translate(None, STATES) for _, states in rows)

    plain = [_relaxed(line) for line in itertools.islice(lines_in(text), 1, taxa + 2)]
    if 0 < len(plain) == taxa and all(len(states) == columns for _, states in plain):
        return matrix_from_rows(plain, taxa, columns)
    _, *lines = lines_in(text)
    readings = [(sound_rows(rows), rows) for rows in _readings(lines, taxa, columns)]
    fitting = [rows for sound, rows in readings if sound == len(rows) == taxa]
    if any([row[1] for row in rows] != [row[1] for row in fitting[0]] for rows in fitting):
        raise LexiphyloError("the rows could be interleaved or sequential; put each taxon on one line")
    # If none fits, the closest reading gives the most telling message.
    closest = fitting[0] if fitting else max(readings, key=lambda reading: reading[0])[1]
    return matrix_from_rows(closest, taxa, columns)


def _relaxed(line: str) -> Row:
    name, *rest = line.split(maxsplit=1)
    return name, states_in("".join(rest))


def _strict(line: str) -> Row:
    return line[:_STRICT_WIDTH].strip(), states_in(line[_STRICT_WIDTH:])


def _set_apart(line: str) -> Row:
    """A name that may have single spaces, and ends at a tab or two spaces, as in PAML and spreadsheets."""
    name, *rest = re.split(r"\t|  ", line.strip(), maxsplit=1)
    return name.strip(), states_in("".join(rest))


def _readings(lines: list[str], taxa: int, columns: int) -> Iterator[list[Row]]:
    # With short relaxed names, a header that is too small would otherwise move states into the names.
    cuts_states = all(_ENDS_IN_STATES.search(line[:_STRICT_WIDTH]) for line in lines[:taxa])
    for split in (_relaxed, _set_apart) if cuts_states else (_relaxed, _strict, _set_apart):
        if 0 < taxa < len(lines) and len(lines) % taxa == 0:
            yield _interleaved(lines, split, taxa)
        yield _sequential(lines, split, columns)


def _sequential(lines: list[str], split: Callable[[str], Row], columns: int) -> list[Row]:
    rows: list[tuple[str, bytearray]] = []
    for line in lines:
        if rows and len(rows[-1][1]) < columns and line.lstrip()[0].encode() in STATES:
            rows[-1][1].extend(states_in(line))
        else:
            name, states = split(line)
            rows.append((name, bytearray(states)))
    return [(name, bytes(states)) for name, states in rows]


def _interleaved(lines: list[str], split: Callable[[str], Row], taxa: int) -> list[Row]:
    first = [split(line) for line in lines[:taxa]]
    again = [split(line) for line in lines[taxa : 2 * taxa]]
    names_recur = [name for name, _ in first] == [name for name, _ in again]
    later = [split(line)[1] if names_recur else states_in(line) for line in lines[taxa:]]
    return [(name, states + b"".join(later[row::taxa])) for row, (name, states) in enumerate(first)]


def format_phylip(matrix: CharacterMatrix) -> tuple[str, dict[str, str]]:
    """Relaxed sequential PHYLIP, and for every row in turn its safe name mapped to its original one."""
    names = phylip_names(matrix.taxa)
    width = max([_STRICT_WIDTH - 1, *map(len, names)])
    rows = (f"{name:<{width}} {row}\n" for name, row in zip(names, format_states(matrix.cells), strict=True))
    return "".join([f"{len(names)} {matrix.columns}\n", *rows]), dict(zip(names, matrix.taxa, strict=True))
