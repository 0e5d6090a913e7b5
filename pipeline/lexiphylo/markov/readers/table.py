"""A table of syntactic parameters: SSWL, LanGeLin, Ceolin et al., or a linguist's own."""

import functools
import json
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.markov.sites import SiteRule
from lexiphylo.matrix import MISSING, CharacterMatrix
from lexiphylo.trees.names import loose_name
from lexiphylo.wordlist.grid import Grid, parse_sheet, read_grid
from lexiphylo.wordlist.headings import LANGUAGE, SITE, find_heading, heading_key

#: Each spelling of a value, and the mark it stands for. What `0` and `-` mean depends on the others.
_MARKS = {
    spelling: mark
    for mark, spellings in {
        "+": ("+", "'+", "＋"),
        "yes": ("yes", "y", "true", "present"),
        "no": ("no", "n", "false", "absent"),
        "-": ("-", "'-", "−", "–", "—"),
        "?": ("", "?", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "unset"),
    }.items()
    for spelling in spellings
}
_NUMBERS = {1.0: "1", 0.0: "0", -1.0: "no"}
_VALUE = ("value", "state")
#: Headings of columns that describe a row, and may hold numbers.
_ASIDES = (
    *("id", "no", "nr", "row", "index", "unnamed0", "name", "label", "glottocode", "family"),
    *("latitude", "longitude", "comment", "comments", "note", "notes", "total"),
)
#: LanGeLin's table and its list of names disagree on these codes.
_LANGELIN_NAMES = {"Fin": "Finnish", "MsS": "Mussomeli"}
_CEOLIN_PARAMETERS = 94
MOST_CELLS = 50_000_000


@dataclass(frozen=True, eq=False)
class Source:
    """One file's matrix, its customary site rule, other names of its rows, and remarks on reading it."""

    path: Path
    matrix: CharacterMatrix
    sites: SiteRule
    aliases: dict[str, list[str]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def read_parameter_table(
    path: Path, zero: str | None = None, transpose: bool = False, sheet: str | None = None
) -> Source:
    """Read a row per language, a row per parameter, or a row per value."""
    source, remarks = parse_sheet(path, sheet, lambda grid: _parse(path, grid, zero, transpose))
    return replace(source, notes=(*remarks, *source.notes))


def _parse(path: Path, grid: Grid, zero: str | None, transpose: bool) -> Source:
    grid = [row for row in grid if any(row) and not row[0].startswith("# ")]
    if len(grid) * max(map(len, grid), default=0) > MOST_CELLS:
        raise LexiphyloError(f"more than {MOST_CELLS:,} cells; split the table")
    header, rows = _header_and_rows(grid)
    headings, notes = list(map(heading_key, header)), list[str]()
    if None not in (find_heading(header, names) for names in (LANGUAGE, SITE, _VALUE)):
        languages, sites, cells = _long(header, rows)
    else:
        row_heading = next((key for key in headings if key in (*LANGUAGE, *SITE)), None)
        transpose = transpose or row_heading in SITE
        languages, sites, cells = _wide(header, rows, SITE if transpose else LANGUAGE, notes)
        if transpose:
            languages, sites, cells = sites, languages, list(map(list, zip(*cells, strict=True)))
        elif row_heading is None and len(languages) > len(sites):
            notes.append(
                f"{some_of(languages, 3)} are read as languages; if they are parameters, give --transpose"
            )
    matrix = CharacterMatrix(tuple(languages), _decode(languages, sites, cells, zero, notes), tuple(sites))
    is_ceolin = matrix.columns == _CEOLIN_PARAMETERS and (not header or "implications" in headings)
    aliases = {}
    if sites[:3] == ["FGM", "FGP", "FGN"]:
        beside = path.with_name("translate.json")
        names = _LANGELIN_NAMES | (read_names(beside) if beside.is_file() else {})
        aliases = {code: [name] for code, name in names.items()}
    return Source(path, matrix, "pairwise" if is_ceolin else "shared", aliases, tuple(notes))


def read_names(path: str | Path) -> dict[str, str]:
    """A map from names in tables to the names to use: a JSON object, or a table of two columns.

    A wider table, such as CLDF's of languages, maps its names and ids to its glottocodes.
    """
    if Path(path).suffix.lower() != ".json":
        header, *rows = grid = [row for row in read_grid(path) if any(row)]
        pairs = [[cell for cell in row if cell] for row in grid]
        if len(header) > 2 and (code := find_heading(header, ("glottocode",))) is not None:
            named = [at for at, cell in enumerate(header) if heading_key(cell) in (*LANGUAGE, "id", "name")]
            coded = [row for row in rows if len(row) > max([code, *named]) and row[code]]
            pairs = [[row[at], row[code]] for at in named if at != code for row in coded if row[at]]
            # Names that two languages share tell neither's code.
            meanings = Counter(name for name, _ in set(map(tuple, pairs)))
            pairs = [pair for pair in pairs if meanings[pair[0]] == 1]
    else:
        try:
            pairs = [list(pair) for pair in json.loads(Path(path).read_bytes()).items()]
        except (ValueError, AttributeError):
            raise LexiphyloError(
                f'{path} is not a JSON object; write it as {{"Ptg": "Portuguese"}}'
            ) from None
    names: dict[str, str] = {}
    for pair in pairs:
        if len(pair) != 2 or not isinstance(pair[1], str) or names.setdefault(*pair) != pair[1]:
            raise LexiphyloError(f"{path}: {pair[0]!r} needs exactly one name to stand for; mend that entry")
    return names


@functools.lru_cache(1024)
def mark_of(cell: str) -> str | None:
    """The mark that a cell spells, or None if it is no value."""
    try:
        return _MARKS.get(cell.lower()) or _NUMBERS.get(float(cell.replace(",", ".").replace("−", "-")))
    except ValueError:
        return None


def state_of_marks(marks: set[str], zero: str | None, notes: list[str]) -> dict[str, int]:
    """What each mark means in a table that uses these. Where `0` could be either, the user must say."""
    if zero not in (None, "absent", "unset"):
        raise LexiphyloError(f"0 can mean absent or unset, not {zero!r}")
    used = marks - {"?"}
    if "0" in used and zero is None:
        if used <= {"1", "0"}:
            zero = "absent"
        elif used in ({"+", "-", "0"}, {"1", "no", "0"}):
            zero = "unset"
            notes.append("0 is read as unset, since absent has a mark of its own")
        else:
            raise LexiphyloError(
                f"beside {some_of(sorted(used - {'0'}))}, 0 could mean absent or unset; "
                "say which with --zero absent or --zero unset"
            )
    # Without a plus sign, and with another way to write absent, a dash is a blank.
    dash_is_blank = "+" not in used and ("no" in used or ("0" in used and zero == "absent"))
    states = {"1": 1, "+": 1, "yes": 1, "no": 0, "?": MISSING}
    return states | {"0": 0 if zero == "absent" else MISSING, "-": MISSING if dash_is_blank else 0}


def _holds_values(row: list[str]) -> bool:
    """A header may hold a mark or two, such as the site numbers 0 and 1, but it does not repeat them."""
    filled = [cell for cell in row[1:] if cell]
    marks = [cell for cell in filled if mark_of(cell)]
    numbered = len(filled) > 1 and all(map(str.isdigit, filled)) and len(set(filled)) == len(filled)
    return len(set(marks)) < len(marks) or (2 * len(marks) > len(filled) and not numbered)


def _header_and_rows(grid: Grid) -> tuple[list[str], Grid]:
    """The header, empty if there is none, and the rows below it, without titles and repeated headers."""

    def filled(row: list[str]) -> int:
        return len(row) - row.count("")

    first = next((at for at, row in enumerate(grid) if _holds_values(row)), len(grid))
    named = (at for at, row in enumerate(grid[:first]) if find_heading(row, LANGUAGE + SITE) is not None)
    at = next((at for at in named if filled(grid[at]) > 2), None)
    if at is None and first == len(grid):
        raise LexiphyloError(
            "no row holds parameter values; write them as 1 and 0 (or + and -), with ? for unset"
        )
    if at is None:
        at = max(range(first), key=lambda at: (filled(grid[at]), at), default=None)
        if at is None or 2 * filled(grid[at]) < filled(grid[first]):
            return [], grid[first:]
    return grid[at], [row for row in grid[at + 1 :] if row != grid[at]]


def _long(header: list[str], rows: Grid) -> tuple[list[str], list[str], Grid]:
    columns = [find_heading(header, names) or 0 for names in (LANGUAGE, SITE, _VALUE)]
    values: dict[tuple[str, str], str] = {}
    for row in rows:
        language, site, value = (row[column] if column < len(row) else "" for column in columns)
        if not (language and site):
            if mark_of(value) not in (None, "?"):
                raise LexiphyloError(
                    f"a value of {language or site!r} lacks its language or parameter; fill it in"
                )
        elif values.setdefault((language, site), value) != value:
            raise LexiphyloError(f"{language!r} has two values for {site!r}; keep one")
    languages, sites = (list(dict.fromkeys(key[part] for key in values)) for part in (0, 1))
    for names in (languages, sites):
        spellings = Counter(map(loose_name, names))
        if alike := [name for name in names if spellings[loose_name(name)] > 1]:
            raise LexiphyloError(
                f"the names {some_of(alike)} differ only in case or spacing; write each one way"
            )
    if len(languages) * len(sites) > MOST_CELLS:
        raise LexiphyloError(f"more than {MOST_CELLS:,} cells; split the table")
    return languages, sites, [[values.get((language, site), "") for site in sites] for language in languages]


def _wide(
    header: list[str], rows: Grid, row_headings: tuple[str, ...], notes: list[str]
) -> tuple[list[str], list[str], Grid]:
    """The names of the rows, the names of the columns that hold values, and those values."""
    width = max(map(len, [header, *rows]))
    usual = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    if not header:
        header = ["", *map(str, range(1, width))]
    elif (
        len(header) == usual - 1 and header[0] and heading_key(header[0]) not in (*LANGUAGE, *SITE, *_ASIDES)
    ):
        # As LanGeLin and R write it: no heading over the names.
        header = ["", *header]
    header = header + [""] * (width - len(header))
    headings, padded = list(map(heading_key, header)), [row + [""] * (width - len(row)) for row in rows]
    name_at = find_heading(headings, row_headings)
    if name_at is None:
        name_at = find_heading(headings, ("name",)) or next(
            (at for at in range(width) if any(r[at] for r in padded)), 0
        )
        # Row numbers are names only if no names follow them.
        following = [row[name_at + 1] for row in padded if row[name_at].isdigit() and name_at + 1 < width]
        if 2 * sum(mark_of(cell) is None for cell in following) > len(padded):
            name_at += 1

    if (
        len(padded) > 2
        and all(mark_of(row[name_at]) for row in padded)
        and any(row[name_at] for row in padded)
    ):
        raise LexiphyloError("the first column holds values; put the names there")

    def is_set(cell: str) -> bool:
        return mark_of(cell) not in (None, "?")

    candidates = [at for at in range(width) if at != name_at and headings[at] not in _ASIDES]
    body: Grid = []
    skipped: list[str] = []
    for row, full in zip(rows, padded, strict=True):
        cells = [full[at] for at in candidates]
        all_unset = full[name_at] and any(cells) and all(map(mark_of, cells))
        if not (all_unset or any(map(is_set, cells))) or heading_key(full[name_at]) in ("total", "sum"):
            skipped += filter(None, [full[name_at]])
        elif not full[name_at]:
            above = repr(body[-1][name_at]) if body else "the header"
            raise LexiphyloError(f"the row after {above} has no name; name it or delete it")
        elif len(row) < usual and row[-1] and 2 * sum(len(other) == usual for other in rows) > len(rows) + 1:
            raise LexiphyloError(
                f"{full[name_at]!r} has {len(row)} cells and the others {usual}; fill it up with ?"
            )
        else:
            body.append(full)
    kept, others = list[int](), list[int]()
    for at in (at for at in range(width) if at != name_at):
        column = [row[at] for row in body]
        set_cells = sum(map(is_set, column))
        counts_rows = len(column) > 2 and all(map(str.isdigit, column)) and len(set(column)) == len(column)
        is_data = at in candidates and not counts_rows and (set_cells or all(map(mark_of, column)))
        if is_data and set_cells and not header[at]:
            name = next(row[name_at] for row in body if is_set(row[at]))
            raise LexiphyloError(
                f"{name!r} has a value in column {at + 1}, which has no heading; mend that row"
            )
        if header[at]:
            (kept if is_data else others).append(at)
    if not body or not kept:
        raise LexiphyloError("no parameter values; write them as 1 and 0 (or + and -), with ? for unset")
    if skipped:
        notes.append(f"rows left out as holding no parameter values: {some_of(skipped)}")
    if others:
        notes.append(f"columns left out as not parameters: {some_of(header[at] for at in others)}")
    return (
        [row[name_at] for row in body],
        [header[at] for at in kept],
        [[row[at] for at in kept] for row in body],
    )


def _decode(
    languages: list[str], sites: list[str], cells: Grid, zero: str | None, notes: list[str]
) -> np.ndarray:
    marks = {cell: mark_of(cell) for cell in set().union(*cells)}
    for language, row in zip(languages, cells, strict=True) if None in marks.values() else ():
        for site, cell in zip(sites, row, strict=True):
            if marks[cell] is None:
                raise LexiphyloError(
                    f"{language!r} has {cell[:40]!r} for {site!r}; parameters take 1 and 0 (or + and -), "
                    "with ? for unset"
                )
    states = state_of_marks({mark for mark in marks.values() if mark}, zero, notes)
    state_of = {cell: states[mark] for cell, mark in marks.items() if mark}
    if not {0, 1} <= set(state_of.values()):
        raise LexiphyloError("the table needs both present and absent values; write 1 and 0, or + and -")
    return np.array([[state_of[cell] for cell in row] for row in cells], dtype=np.uint8)
