"""Calibrations: what is known of the ages of ancestors and of ancient languages."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.wordlist.grid import Grid, parse_sheet
from lexiphylo.wordlist.headings import find_heading
from lexiphylo.wordlist.requirements import spelling_key

COLUMNS = ("languages", "youngest", "oldest")
MOST_CALIBRATIONS, MOST_YEARS = 1_000, 1_000_000

_YEARS = re.compile(r"\d+(\.\d*)?(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
#: Some write two and a half thousand so.
_AMBIGUOUS = re.compile(r"[1-9]\d?\.\d{3}")


class Calibration(NamedTuple):
    """Bounds, in years before the present, on the age of one language or of several languages' ancestor."""

    languages: tuple[str, ...]
    youngest: float
    oldest: float

    def __str__(self) -> str:
        return f"{some_of(self.languages)} ({self.youngest:g} to {self.oldest:g})"


def read_calibrations(source: str | Path | Any) -> list[Calibration]:
    """From a table file or data frame with the `COLUMNS`, or from such triples. `;` separates languages."""
    if isinstance(source, str | Path):
        return parse_sheet(source, None, _parse)[0]
    header = list(map(str, getattr(source, "columns", COLUMNS)))
    rows = source.rows() if isinstance(source, pl.DataFrame) else getattr(source, "values", source)
    try:
        grid = [header, *([_text(cell) for cell in row] for row in rows)]
    except TypeError:
        raise LexiphyloError(
            "calibrations are a file, a frame, or (languages, youngest, oldest) rows"
        ) from None
    return _parse(grid)


def matched(
    calibrations: Sequence[Calibration], languages: Iterable[str], glottocodes: Mapping[str, str]
) -> list[Calibration]:
    """With the languages' own names, for which another case or a glottocode of just one of them may stand."""
    known = sorted(languages)
    aliases = [*zip(known, known, strict=True), *(pair for pair in glottocodes.items() if pair[0] in known)]
    meant: dict[str, set[str]] = {}
    for (name, _), key in zip(aliases, _keys([alias for _, alias in aliases]), strict=True):
        meant.setdefault(key, set()).add(name)
    given = list(dict.fromkeys(name for each in calibrations for name in each.languages))
    found = {
        name: {name} if name in known else meant.get(key, set())
        for name, key in zip(given, _keys(given), strict=True)
    }
    if unknown := [name for name in given if not found[name]]:
        near = difflib.get_close_matches(unknown[0], known, n=1)
        remedy = f"did you mean {near[0]!r}?" if near else f"choose from {some_of(known)}, with ';' between"
        raise LexiphyloError(
            f"the calibrations name {some_of(unknown, 20)}, not among the languages; {remedy}"
        )
    if shared := [name for name in given if len(found[name]) > 1]:
        meanings = some_of(sorted(found[shared[0]]))
        raise LexiphyloError(f"in the calibrations, {shared[0]!r} may stand for {meanings}; name one")
    renamed = [
        each._replace(languages=tuple(sorted(min(found[name]) for name in each.languages)))
        for each in calibrations
    ]
    _check(renamed)
    return renamed


def _keys(names: list[str]) -> list[str]:
    return pl.select(spelling_key(pl.lit(pl.Series(names, dtype=pl.String)))).to_series().to_list()


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.16e}" if cell >= 0 else str(cell)
    return ";".join(cell) if isinstance(cell, Iterable) and not isinstance(cell, str) else str(cell).strip()


def _is_remark(row: list[str]) -> bool:
    """A row with years is none, since a language's name may begin with `#`."""
    return not any(row) or (row[0].startswith("#") and not any(map(_YEARS.fullmatch, row)))


def _parse(grid: Grid) -> list[Calibration]:
    rows = [(number, row) for number, row in enumerate(grid, 1) if not _is_remark(row)]
    for start, (_, header) in enumerate(rows):
        columns = [find_heading(header, [name, name.removesuffix("s")]) for name in COLUMNS]
        if None not in columns:
            rows = [(number, row) for number, row in rows[start + 1 :] if row != header]
            break
    else:
        raise LexiphyloError(f"calibrations need a row with the headings {some_of(COLUMNS)}; add it")
    if not 0 < len(rows) <= MOST_CALIBRATIONS:
        raise LexiphyloError(f"there are {len(rows):,} calibrations; give from 1 to {MOST_CALIBRATIONS:,}")
    calibrations = []
    for number, row in rows:
        cells = dict(enumerate(row))
        names, *years = (cells.get(column or 0, "") for column in columns)
        languages = tuple(filter(None, map(str.strip, names.split(";"))))
        if any(row[len(header) :]) or not languages:
            raise LexiphyloError(
                f"row {number} of the calibrations is {some_of(row)}; give languages with ';' between them, "
                "and two numbers without commas"
            )
        calibrations.append(Calibration(languages, *(_years(text, number, languages) for text in years)))
    _check(calibrations)
    return calibrations


def _years(text: str, row: int, languages: Sequence[str]) -> float:
    if not _YEARS.fullmatch(text) or _AMBIGUOUS.fullmatch(text) or float(text) > MOST_YEARS:
        raise LexiphyloError(
            f"row {row} gives {some_of(languages)} the age {text[:40]!r}; write both bounds in years before "
            f"the present, as 2500, from 0 to {MOST_YEARS}"
        )
    return float(text)


def _check(calibrations: Sequence[Calibration]) -> None:
    """Refuse what no tree could satisfy."""
    for each in calibrations:
        if len(set(each.languages)) < len(each.languages):
            raise LexiphyloError(f"the calibration {each} names a language twice; name each once")
        if each.youngest > each.oldest:
            raise LexiphyloError(f"in the calibration {each}, the youngest age exceeds the oldest; swap them")
        if len(each.languages) > 1 and each.oldest < 1:
            raise LexiphyloError(f"the calibration {each} leaves the ancestor no age; raise the oldest")
    for (lower, few), (upper, many) in permutations(
        [(each, set(each.languages)) for each in calibrations], 2
    ):
        if few <= many and (lower.youngest > upper.oldest or (lower.youngest == upper.oldest and few < many)):
            reason = "they bound the same age" if few == many else "an ancestor must be the older"
            raise LexiphyloError(
                f"the calibrations {lower} and {upper} contradict each other, since {reason}; correct one"
            )
    if not any(each.youngest for each in calibrations):
        named = ", ".join(map(str, calibrations[:3]))
        raise LexiphyloError(f"the calibrations {named} all allow an age of 0; give one a youngest age")
