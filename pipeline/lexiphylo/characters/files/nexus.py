"""NEXUS matrices, with their column labels and with concepts as charsets."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lexiphylo.characters.files.rows import Row, format_states, lines_in, matrix_from_rows, states_in
from lexiphylo.errors import LexiphyloError
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.names import quote_name

#: Fewer charsets than this are kinds of data rather than concepts, and far too few to resample.
FEWEST_CONCEPTS = 20
_CONCEPT_PREFIX = "concept_"

_COMMENT_OR_QUOTE = re.compile(r"[\[']")
_BRACKET = re.compile(r"[\[\]]")
_QUOTED = re.compile(r"'((?:[^']+|'')*+)'")
_SETTING = re.compile(r'(\w+)(?:\s*=\s*("[^"]*"|\S+))?')
_STATE_SET = re.compile(r"[({]([01,/ ]+)[)}]")
_WORD = re.compile(r"(?:[({][01,/ ]+[)}]|\S)+")
_RANGE = re.compile(r"([0-9]{1,12})(?:\s*-\s*([0-9]{1,12}|\.)(?:\s*\\\s*([1-9][0-9]{0,11}))?)?")


class _Commands:
    """A file's commands without comments. Quoted words are set aside, so the rest can be split freely."""

    def __init__(self, text: str) -> None:
        self._quoted: dict[str, str] = {}
        self._bodies: dict[tuple[str, str], list[str]] = {}
        commands: list[list[str]] = [[]]
        start = 0
        while start < len(text):
            found = _COMMENT_OR_QUOTE.search(text, start)
            stop = found.start() if found else len(text)
            first, *others = text[start:stop].split(";")
            commands[-1].append(first)
            commands += [[other] for other in others]
            piece, start = self._skip(text, stop) if found else ("", stop)
            commands[-1].append(piece)
        block = ""
        for pieces in commands:
            name, body, *_ = [*"".join(pieces).split(maxsplit=1), "", ""]
            if name.lower() == "begin":
                block = body.strip().lower().replace("characters", "data")
            self._bodies.setdefault((block, name.lower()), []).append(body)

    def _skip(self, text: str, start: int) -> tuple[str, int]:
        """What replaces the comment or quoted word at `start`, and where it ends."""
        if text[start] == "[":
            depth = 0
            for bracket in _BRACKET.finditer(text, start):
                depth += 1 if bracket[0] == "[" else -1
                if not depth:
                    return "", bracket.end()
        elif text[start - 1 : start].isalnum():
            return "'", start + 1  # Some writers leave names such as Ma'di unquoted.
        elif quoted := _QUOTED.match(text, start):
            stand_in = f"'{len(self._quoted)}'"
            self._quoted[stand_in] = quoted[1].replace("''", "'")
            return f" {stand_in} ", quoted.end()
        line = text.count("\n", 0, start) + 1
        raise LexiphyloError(f"the {text[start]} on line {line} is never closed; close or remove it")

    def word(self, token: str) -> str:
        """A token's text, be it quoted or not."""
        return self._quoted.get(token, token)

    def bodies(self, block: str, name: str) -> list[str]:
        return self._bodies.get((block, name), [])

    def settings(self, block: str, name: str) -> dict[str, str]:
        pairs = _SETTING.findall(" ".join(self.bodies(block, name)))
        return {key.lower(): self.word(value).strip('"') for key, value in pairs}


def parse_nexus(text: str) -> CharacterMatrix:
    """Read the DATA or CHARACTERS block of text that starts with `#NEXUS`."""
    commands = _Commands(re.sub(r"(?i)\A\s*#NEXUS", lambda start: "\n" * start[0].count("\n"), text, count=1))
    if len(bodies := commands.bodies("data", "matrix")) != 1:
        raise LexiphyloError(f"there are {len(bodies)} MATRIX commands; give one DATA or CHARACTERS block")
    sizes = commands.settings("taxa", "dimensions") | commands.settings("data", "dimensions")
    if not all(
        re.fullmatch("[0-9]{1,12}", size) for size in (sizes.get("nchar", ""), sizes.get("ntax", "0"))
    ):
        raise LexiphyloError("the matrix has no valid size; add DIMENSIONS NTAX=... NCHAR=...;")
    taxa, columns = int(sizes["ntax"]) if "ntax" in sizes else None, int(sizes["nchar"])
    form = commands.settings("data", "format")
    if "nolabels" in form or form.get("labels", "").lower() == "no" or _is_on(form, "transpose"):
        raise LexiphyloError("the matrix is transposed or has no names; save it with a named row per taxon")
    if _is_on(form, "interleave"):
        rows = _interleaved(bodies[0], columns, commands)
    else:
        own = "".join(form.get(symbol, "") for symbol in ("missing", "gap", "matchchar"))
        rows = _sequential(bodies[0], columns, commands, "0123456789?-.({" + own.lower() + own.upper())
    matrix = matrix_from_rows(_standard_states(rows, form), taxa, columns)
    return replace(matrix, labels=_labels(commands, columns), groups=_groups(commands, columns))


def _is_on(form: dict[str, str], option: str) -> bool:
    return form.get(option, "no").lower() != "no"


def _single_states(text: str) -> bytes:
    """A cell such as {01}, which allows both states, has the likelihood of an unknown one."""

    def state(cell: re.Match[str]) -> str:
        return "0" if "1" not in cell[1] else "1" if "0" not in cell[1] else "?"

    return states_in(_STATE_SET.sub(state, text) if "(" in text or "{" in text else text)


def _sequential(body: str, columns: int, commands: _Commands, symbols: str) -> list[Row]:
    """Line ends mean nothing here: a row goes on until it is full, or the next word must be a name."""
    rows: list[tuple[str, bytearray]] = []
    for word in _WORD.findall(body) if "(" in body or "{" in body else body.split():
        if rows and len(states := rows[-1][1]) < columns and (not states or word[0] in symbols):
            states.extend(_single_states(word))
        else:
            rows.append((commands.word(word), bytearray()))
    if len(rows) > len(dict(rows)) and len(rows[0][1]) < columns:
        raise LexiphyloError("names recur and rows are short; if they are blocks, add INTERLEAVE to FORMAT")
    return [(name, bytes(states)) for name, states in rows]


def _interleaved(body: str, columns: int, commands: _Commands) -> list[Row]:
    rows: list[tuple[str, bytearray]] = []
    latest: dict[str, bytearray] = {}
    for line in lines_in(body):
        word, *states = line.split(maxsplit=1)
        if (name := commands.word(word)) not in latest or len(latest[name]) == columns:
            latest[name] = bytearray()
            rows.append((name, latest[name]))
        latest[name].extend(_single_states("".join(states)))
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


def _labels(commands: _Commands, columns: int) -> tuple[str, ...] | None:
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


def _groups(commands: _Commands, columns: int) -> NDArray[np.int32] | None:
    """The charsets, if they look like concepts: ours or many, with every column in exactly one."""
    for block in ("sets", "assumptions", "mrbayes"):
        charsets = [body.partition("=") for body in commands.bodies(block, "charset")]
        if len(charsets) < FEWEST_CONCEPTS and not all(c[0].startswith(_CONCEPT_PREFIX) for c in charsets):
            continue
        groups, listed = np.full(columns, -1, dtype=np.int32), 0
        for group, (_, _, ranges) in enumerate(charsets):
            for first, last, step in _RANGE.findall(ranges):
                members = groups[
                    int(first) - 1 : columns if last == "." else int(last or first) : int(step or 1)
                ]
                if (listed := listed + len(members)) <= columns:
                    members[:] = group
        if listed == columns and groups.min() >= 0:
            return groups
    return None


def format_nexus(matrix: CharacterMatrix) -> str:
    """A DATA block with the names unchanged and any column labels, and a charset for each concept."""
    names = list(map(_quote, matrix.taxa))
    width = max(map(len, names), default=0)
    lines = [
        "#NEXUS\n\nBEGIN DATA;",
        f"  DIMENSIONS NTAX={len(names)} NCHAR={matrix.columns};",
        '  FORMAT DATATYPE=STANDARD SYMBOLS="01" MISSING=? GAP=-;',
    ]
    if matrix.labels:
        labels = (f"    {number} {_quote(label)}" for number, label in enumerate(matrix.labels, 1))
        lines += ["  CHARSTATELABELS", ",\n".join(labels), "  ;"]
    rows = (
        f"    {name:<{width}} {row}" for name, row in zip(names, format_states(matrix.cells), strict=True)
    )
    lines += ["  MATRIX", *rows, "  ;", "END;"]
    if matrix.groups is not None and matrix.columns:
        lines += ["\nBEGIN SETS;", *_charsets(matrix.groups), "END;"]
    return "\n".join([*lines, ""])


def _quote(name: str) -> str:
    # A hyphen is punctuation in NEXUS, though not in Newick.
    quoted = quote_name(name)
    return f"'{name}'" if "-" in name and quoted == name else quoted


def _charsets(groups: NDArray[np.int32]) -> list[str]:
    starts = [0, *(np.flatnonzero(np.diff(groups)) + 1).tolist()]
    ranges: dict[int, list[str]] = {}
    for start, stop in zip(starts, [*starts[1:], len(groups)], strict=True):
        ranges.setdefault(int(groups[start]), []).append(
            f"{start + 1}-{stop}" if stop > start + 1 else str(stop)
        )
    return [
        f"  CHARSET {_CONCEPT_PREFIX}{number} = {' '.join(ranges[group])};"
        for number, group in enumerate(sorted(ranges), 1)
    ]
