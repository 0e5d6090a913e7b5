"""NEXUS matrices, with their column labels and with concepts as charsets."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lexiphylo.characters.files.multistate import Classes
from lexiphylo.characters.files.rows import Row, format_states, lines_in, matrix_from_rows, states_in
from lexiphylo.characters.files.sets import ColumnSets, format_sets, without_columns
from lexiphylo.errors import LexiphyloError
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.commands import Commands, format_block, format_list
from lexiphylo.trees.names import quote_nexus_name

_STATE_SET = re.compile(r"[({]([01,/ ]+)[)}]")
_WORD = re.compile(r"(?:[({][\w,/ ]+[)}]|\S)+")
_SYMBOL_RANGE = re.compile(r"(\w)~(\w)")
_STANDARD = 'DATATYPE=STANDARD SYMBOLS="01"'

#: From a taxon's name and a stretch of its row, a byte for each cell.
States = Callable[[str, str], bytes]


def parse_nexus(text: str, notes: list[str]) -> CharacterMatrix:
    """Read the DATA or CHARACTERS block. Other SYMBOLS than 0 and 1 are cognate classes."""
    commands = Commands(text)
    body, form = _matrix_body(commands), commands.settings("data", "format")
    sizes = commands.settings("taxa", "dimensions") | commands.settings("data", "dimensions")
    if not all(
        re.fullmatch("[0-9]{1,12}", size) for size in (sizes.get("nchar", ""), sizes.get("ntax", "0"))
    ):
        raise LexiphyloError("the matrix has no valid size; add DIMENSIONS NTAX=... NCHAR=...;")
    taxa, columns = int(sizes["ntax"]) if "ntax" in sizes else None, int(sizes["nchar"])
    if "nolabels" in form or form.get("labels", "").lower() == "no" or _is_on(form, "transpose"):
        raise LexiphyloError("the matrix is transposed or has no names; save it with a named row per taxon")
    own = "".join(form.get(symbol, "") for symbol in ("missing", "gap", "matchchar"))
    symbols = _symbols(form, own)

    def rows(states: States) -> list[Row]:
        if _is_on(form, "interleave"):
            return _standard_states(_interleaved(body, columns, commands, states), form)
        starts = f"0123456789?-.({{{(own + symbols).lower()}{(own + symbols).upper()}"
        return _standard_states(_sequential(body, columns, commands, states, starts), form)

    sets = ColumnSets(commands, columns, notes)
    try:
        binary = matrix_from_rows(rows(_single_states), taxa, columns)
    except LexiphyloError:
        if not symbols.strip("01") or columns > len(body):
            raise
    else:
        return sets.applied(replace(binary, labels=_labels(commands, columns)))
    classes, labels = Classes(symbols), _labels(commands, columns) or list(map(str, range(1, columns + 1)))
    ignore_case = "respectcase" not in form and len(set(symbols.upper())) == len(set(symbols))
    matrix = classes.matrix(rows(classes.states), taxa, labels, ignore_case)
    notes.append(f"{columns:,} columns of cognate classes are read as {matrix.columns:,} binary characters")
    return without_columns(matrix, sets.excluded()[matrix.groups])


def _matrix_body(commands: Commands) -> str:
    found = [at for at, command in enumerate(commands.all) if command[:2] == ("data", "matrix")]
    if len(found) != 1:
        raise LexiphyloError(f"there are {len(found)} MATRIX commands; give one DATA or CHARACTERS block")
    matrix, *later = commands.all[found[0] : found[0] + 2]
    body = commands.plain(matrix.text)
    # Without its own semicolon, the matrix runs on into the end of the block.
    if (not later or later[0].name == "begin") and (last := body.rsplit(maxsplit=1))[1:]:
        return last[0] if last[1].lower() in ("end", "endblock") else body
    return body


def _symbols(form: dict[str, str], own: str) -> str:
    """The states that FORMAT lists, with ranges such as A~F spelt out. Molecules have no cognate classes."""
    if form.get("datatype", "").lower() in ("dna", "rna", "nucleotide", "protein"):
        return ""
    listed = _SYMBOL_RANGE.sub(
        lambda ends: "".join(map(chr, range(ord(ends[1]), min(ord(ends[2]), 127) + 1))),
        "".join(form.get("symbols", "").split()),
    )
    return "".join(symbol for symbol in listed if symbol.isascii() and symbol not in f"?-.(){{}}{own}")


def _is_on(form: dict[str, str], option: str) -> bool:
    return form.get(option, "no").lower() != "no"


def _single_states(_name: str, text: str) -> bytes:
    """A cell such as {01}, which allows both states, has the likelihood of an unknown one."""

    def state(cell: re.Match[str]) -> str:
        return "0" if "1" not in cell[1] else "1" if "0" not in cell[1] else "?"

    return states_in(_STATE_SET.sub(state, text) if "(" in text or "{" in text else text)


def _sequential(body: str, columns: int, commands: Commands, states_of: States, symbols: str) -> list[Row]:
    """Line ends mean nothing here: a row goes on until it is full, or the next word must be a name."""
    rows: list[tuple[str, bytearray]] = []
    for word in _WORD.findall(body) if "(" in body or "{" in body else body.split():
        if rows and len(states := rows[-1][1]) < columns and (not states or word[0] in symbols):
            states.extend(states_of(rows[-1][0], word))
        else:
            rows.append((commands.word(word), bytearray()))
    if len(rows) > len(dict(rows)) and len(rows[0][1]) < columns:
        raise LexiphyloError("names recur and rows are short; if they are blocks, add INTERLEAVE to FORMAT")
    return [(name, bytes(states)) for name, states in rows]


def _interleaved(body: str, columns: int, commands: Commands, states_of: States) -> list[Row]:
    rows: list[tuple[str, bytearray]] = []
    latest: dict[str, bytearray] = {}
    for line in lines_in(body):
        word, *states = line.split(maxsplit=1)
        if (name := commands.word(word)) not in latest or len(latest[name]) == columns:
            latest[name] = bytearray()
            rows.append((name, latest[name]))
        latest[name].extend(states_of(name, "".join(states)))
    return [(name, bytes(states)) for name, states in rows]


def _standard_states(rows: list[Row], form: dict[str, str]) -> list[Row]:
    """Spell out the file's own symbols for unknown, and for "as in the first row"."""
    unknown = (form.get("missing", "") + form.get("gap", "")).encode()
    unknown = unknown.lower() + unknown.upper()
    if unknown.strip(b"?-."):
        rows = [
            (name, states.translate(bytes.maketrans(unknown, b"?" * len(unknown)))) for name, states in rows
        ]
    if len(match := form.get("matchchar", "").encode()) == 1 and len({len(row[1]) for row in rows}) == 1:
        cells = np.array([np.frombuffer(states, dtype=np.uint8) for _, states in rows])
        cells = np.where(cells == ord(match), cells[0], cells)
        rows = [(name, states.tobytes()) for (name, _), states in zip(rows, cells, strict=True)]
    return rows


def _labels(commands: Commands, columns: int) -> tuple[str, ...] | None:
    listed = " ".join(commands.bodies("data", "charlabels"))
    numbered = ",".join(commands.bodies("data", "charstatelabels"))
    if "," in listed:  # Biopython numbers these too.
        listed, numbered = "", listed
    label_of = {str(number): label for number, label in enumerate(listed.split(), 1)}
    for entry in numbered.split(","):
        if len(words := entry.partition("/")[0].split()) >= 2:
            label_of[words[0]] = words[1]
    numbers = map(str, range(1, columns + 1))
    return tuple(commands.word(label_of.get(number, number)) for number in numbers) if label_of else None


def format_nexus(matrix: CharacterMatrix) -> str:
    """A DATA block with the names unchanged and any column labels; the concepts; and the ascertainment."""
    names = list(map(quote_nexus_name, matrix.taxa))
    return format_data(names, matrix.cells, labels=matrix.labels or ()) + format_sets(matrix)


def format_data(
    names: Sequence[str], cells: NDArray[np.uint8], datatype: str = _STANDARD, labels: Sequence[str] = ()
) -> str:
    """The header and the DATA block, for names that are quoted already if they need it."""
    width = max(map(len, names), default=0)
    rows = [f"{name:<{width}} {row}" for name, row in zip(names, format_states(cells), strict=True)]
    commands = [f"DIMENSIONS NTAX={len(names)} NCHAR={cells.shape[1]}", f"FORMAT {datatype} MISSING=? GAP=-"]
    if labels:
        numbered = [f"{number} {quote_nexus_name(label)}" for number, label in enumerate(labels, 1)]
        commands.append(format_list("CHARSTATELABELS", numbered, ","))
    return "#NEXUS\n" + format_block("DATA", *commands, format_list("MATRIX", rows))
