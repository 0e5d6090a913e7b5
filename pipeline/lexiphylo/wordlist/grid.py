"""A table that someone saved from a spreadsheet or typed, as rows of text cells."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TypeVar

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.wordlist.asjp_text import asjp_rows, is_asjp_text

#: Rows may differ in length. Blank rows are kept, so that a row's number is its index plus one.
Grid = list[list[str]]

#: The largest table, after unpacking.
MAX_BYTES = 100_000_000
MAX_LINES = 1_100_000

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

#: LingPy saves scorers, trees and settings between tags, each on a line of its own.
_BLOCK = re.compile(r"^<(\w+)[^>\n]*>[^\S\n]*\n(?:[^<\n].*\n|\n)*</\1>", re.MULTILINE)

Parsed = TypeVar("Parsed")


def read_grid(path: str | Path) -> Grid:
    """Read TSV, CSV with commas or semicolons, or a workbook's only sheet. Cells are stripped."""
    sheets = _read_sheets(path, None)
    if len(sheets) > 1:
        raise LexiphyloError(f"{path} has the sheets {some_of(sheets)}; save the one you mean by itself")
    return next(iter(sheets.values()))


def parse_sheet(
    path: str | Path, sheet: str | None, parse: Callable[[Grid], Parsed]
) -> tuple[Parsed, list[str]]:
    """What `parse` makes of a file, or of the one sheet that suits it; and a remark on any others."""
    sheets = _read_sheets(path, sheet)
    largest = max(sheets, key=lambda name: sum(len(row) - row.count("") for row in sheets[name]))
    parsed = {}
    for name, grid in sheets.items():
        try:
            parsed[name] = parse(grid)
        except LexiphyloError as error:
            # A small sheet that does not suit holds notes; the largest is the data, with a fault.
            if name == largest:
                place = f"{path}, sheet {name!r}" if name else path
                others = " (one sheet must hold all the data; --sheet chooses it)" if len(sheets) > 1 else ""
                raise LexiphyloError(f"{place}: {error}{others}") from None
    if len(parsed) > 1:
        raise LexiphyloError(f"{path} has data on the sheets {some_of(parsed)}; choose one with --sheet")
    skipped = some_of(name for name in sheets if name != largest)
    return parsed[largest], [f"Read the sheet {largest!r}, and not {skipped}."] if skipped else []


def _read_sheets(path: str | Path, sheet: str | None = None) -> dict[str, Grid]:
    """The named sheet, or every visible one that is not empty. A text file is one sheet with no name."""
    path = Path(path)
    if not path.exists() or path.is_dir():
        raise LexiphyloError(f"there is no file {path}; check the path")
    sheets = _workbook(path, sheet) if path.suffix.lower() in WORKBOOK_SUFFIXES else {"": _delimited(path)}
    if filled := {name: grid for name, grid in sheets.items() if any(map(any, grid))}:
        return filled
    raise LexiphyloError(f"{path} is empty; check that the table was saved")


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise LexiphyloError(f"{path} holds more than {MAX_BYTES // 10**6} MB; split the table")


def _workbook(path: Path, sheet: str | None) -> dict[str, Grid]:
    import fastexcel

    try:
        _check_size(path, path.stat().st_size)
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                _check_size(path, sum(member.file_size for member in archive.infolist()))
        book = fastexcel.read_excel(path)
        if sheet is not None and sheet not in book.sheet_names:
            raise LexiphyloError(f"{path} has no sheet {sheet!r}; choose from {some_of(book.sheet_names)}")
        names = book.sheet_names if sheet is None else [sheet]
        loaded = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names]
        return {
            one.name: [[(cell or "").strip() for cell in row] for row in one.to_polars().iter_rows()]
            for one in loaded
            if one.name == sheet or one.visible == "visible"
        }
    except (fastexcel.FastExcelError, zipfile.BadZipFile):
        raise LexiphyloError(f"{path} is not a readable workbook; save it again, or as CSV") from None


def _delimited(path: Path) -> Grid:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    _check_size(path, len(content))
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_LINES:
        raise LexiphyloError(f"{path} has more than {MAX_LINES:,} lines; split the table")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise LexiphyloError(f'{path} is not UTF-8 text; save it as "CSV UTF-8" or as xlsx') from None
    if is_asjp_text(text):
        return asjp_rows(text)
    text = _BLOCK.sub(lambda block: re.sub(".+", f"# <{block[1]}>", block[0]), text)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    try:
        delimiter = _delimiter(text)
        if delimiter != "\t":
            return _split(text, delimiter)
        # Spreadsheets quote TSV cells, but for LingPy and EDICTOR a quotation mark is only a character.
        try:
            return _split(text, delimiter)
        except csv.Error:
            return _split(text, delimiter, quote=None)
    except csv.Error as error:
        raise LexiphyloError(f"{path} is not a valid table ({error}); check its quotation marks") from None


def _delimiter(text: str) -> str:
    """Tabs if most lines have one; else the mark that cuts the most rows to one width."""
    uncommented = (line for line in io.StringIO(text) if line.strip() and line[0] not in "#@")
    lines = list(islice(uncommented, 500)) or list(islice(io.StringIO(text), 500))
    if 2 * sum("\t" in line for line in lines) >= len(lines):
        return "\t"

    def regularity(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        return max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))

    return max(",;\t", key=regularity)


def _split(text: str, delimiter: str, quote: str | None = '"') -> Grid:
    source = io.StringIO(text)
    reader = csv.reader(source, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True)
    grid: Grid = []
    try:
        for row in reader:
            if any(cell.count("\n") and cell.count(delimiter) >= max(2, len(row) - 1) for cell in row):
                raise csv.Error("a quoted cell runs on into later rows")
            grid.append([cell.strip() for cell in row])
    except csv.Error as error:
        raise csv.Error(f"row {len(grid) + 1}: {error}") from None
    return grid
