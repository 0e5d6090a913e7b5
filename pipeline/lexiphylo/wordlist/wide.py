"""A table with concepts down and languages across, or the reverse."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.wordlist.headings import CONCEPT, LANGUAGE, ROLES, heading_key
from lexiphylo.wordlist.options import Options
from lexiphylo.wordlist.rows import (
    NAME_THE_COLUMNS,
    Row,
    heading_keys,
    is_named,
    is_skipped,
    repeats,
    split_rows,
)
from lexiphylo.wordlist.table import Line, Table, as_cells
from lexiphylo.wordlist.word_lines import never_words, not_concepts, not_languages, unlike_the_rest


@dataclass(eq=False)
class _Line:
    """A row or a column. `reason` says why it is not read as words."""

    unit: str
    number: int
    name: str
    key: str
    cells: list[str]
    reason: str | None = None

    def at(self, other: "_Line") -> str:
        """The cell where a line of the other direction crosses this one."""
        return self.cells[other.number - 1] if other.number <= len(self.cells) else ""


def read_wide(name: str, rows: list[Row], early: range, options: Options) -> Table:
    start = _find_header(rows, early, options)
    header, keys = rows[start], heading_keys(rows[start], options)
    label = _label_column(header, options)
    if label is None:
        unskipped = [at for at in range(len(keys)) if not is_skipped(header, at, options)][:4]
        label = next((at for at in unskipped if any(_has_letter(row.at(at)) for row in rows[start + 1 :])), 0)
    body, account = split_rows(rows, start, first_is_data=label == 0)
    corner = keys[label] if keys[label] in LANGUAGE + CONCEPT else ""
    if not corner and repeats(row.at(label) for row in body):
        raise LexiphyloError(
            f"the headings {some_of(filter(None, header.cells))} are unknown; {NAME_THE_COLUMNS}"
        )

    down = [_Line("row", one.number, one.at(label), heading_key(one.at(label)), one.cells) for one in body]
    across = _columns(header, keys, body, label, options)
    for line in down:
        line.reason = "skipped as asked" if is_named(line.name, options.skip) else None
    for lines, others in ((across, down), (down, across)):
        strips = _strips(lines, others)
        _set_aside(lines, {at: never_words(*strip) for at, strip in enumerate(strips)}, options)
    remarks = []
    layout = options.layout or _orientation(header.at(label), corner, _strips(down, across), options)
    if not options.layout and not corner:
        remarks.append(
            f"Read as --layout {layout}, going by which words resemble each other, "
            f"with names such as {body[0].at(label)!r} in column {label + 1}."
        )
    languages, concepts = (across, down) if layout == "languages-across" else (down, across)
    _set_aside(languages, not_languages(_strips(languages, concepts), _names(concepts)), options)
    _set_aside(concepts, not_concepts(_strips(concepts, languages), options.asjp), options)
    remarks += _check(languages, concepts, options)

    account.append(Line("column", label + 1, header.at(label), "used", "labels"))
    account += [
        Line(one.unit, one.number, one.name, "left out", one.reason) for one in across + down if one.reason
    ]
    headings = {*header.cells, *(line.name for line in down), *(str(at + 1) for at in range(len(keys)))}
    return Table(name, _cells(languages, concepts, options), account, headings, remarks)


def _kept(lines: list[_Line]) -> list[_Line]:
    return [line for line in lines if not line.reason]


def _names(lines: list[_Line]) -> list[str]:
    return [line.name for line in _kept(lines) if line.name]


def _strips(lines: list[_Line], others: list[_Line]) -> list[tuple[str, Sequence[str]]]:
    """Each line that is still kept, with its cells in those of the other direction that are."""
    others = _kept(others)
    return [(line.name, list(map(line.at, others))) for line in _kept(lines)]


def _set_aside(lines: list[_Line], reasons: dict[int, str] | dict[int, str | None], options: Options) -> None:
    for at, line in enumerate(_kept(lines)):
        line.reason = None if is_named(line.name, options.include) else reasons.get(at)


def _columns(header: Row, keys: list[str], body: list[Row], label: int, options: Options) -> list[_Line]:
    columns = []
    for at, heading in enumerate(header.cells):
        cells = [""] * body[-1].number
        for row in body:
            cells[row.number - 1] = row.at(at)
        if at == label or not (heading or any(cells)):
            continue
        columns.append(line := _Line("column", at + 1, heading, keys[at], cells))
        if is_skipped(header, at, options):
            line.reason = "skipped as asked"
        elif is_named(heading, options.columns.values()):
            line.reason = "codes or facts"
        elif at < label and not is_named(heading, options.include) and (not heading or repeats(cells)):
            line.reason = "categories"
        elif not heading:
            line.reason = never_words("", cells)
            if not line.reason:
                raise LexiphyloError(
                    f"column {at + 1} has no heading in row {header.number}; name it, or give --skip {at + 1}"
                )
    return columns


def _check(languages: list[_Line], concepts: list[_Line], options: Options) -> list[str]:
    if not _kept(languages) or not _kept(concepts):
        raise LexiphyloError("no row or column holds words; check the file, and any --skip")
    if twice := [name for name, count in Counter(_names(languages)).items() if count > 1]:
        raise LexiphyloError(
            f"the languages {some_of(twice)} appear twice; rename them, or put synonyms in one cell"
        )
    remarks = []
    if aside := [one.name or f"{one.unit} {one.number}" for one in languages + concepts if one.reason]:
        remarks.append(f"Not read as words: {some_of(aside, 20)}; --include NAME reads one.")
    if twice := [name for name, count in Counter(_names(concepts)).items() if count > 1]:
        remarks.append(f"Concepts that appear twice had their words taken as synonyms: {some_of(twice)}.")
    strips = _strips(languages, concepts)
    if odd := [
        strips[at][0] for at in unlike_the_rest(strips) if not is_named(strips[at][0], options.include)
    ]:
        remarks.append(
            f"Read as languages, though they may be glosses: {some_of(odd)}; if so, give --skip NAME."
        )
    return remarks


def _cells(languages: list[_Line], concepts: list[_Line], options: Options) -> pl.DataFrame:
    """The filled cells, and the first of any line that has none, so that its name is accounted for."""
    kept = _kept(languages), _kept(concepts)
    pairs = [(language, concept) for language in kept[0] for concept in kept[1] if language.at(concept)]
    filled = {line for pair in pairs for line in pair}
    pairs += [(line, kept[1][0]) for line in kept[0] if line not in filled]
    pairs += [(kept[0][0], line) for line in kept[1] if line not in filled]
    pairs = list(dict.fromkeys(pairs))

    def fact(role: str, lines: list[_Line], side: int) -> list[str | None]:
        line = next((one for one in lines if one.reason and one.key in ROLES[role]), None)
        return [line.at(pair[side]) or None for pair in pairs] if line else [None] * len(pairs)

    return as_cells(
        {
            kept[0][0].unit: [str(language.number) for language, _ in pairs],
            kept[1][0].unit: [str(concept.number) for _, concept in pairs],
            "language": [language.name for language, _ in pairs],
            "concept": [concept.name for _, concept in pairs],
            "text": [language.at(concept) for language, concept in pairs],
            "notation": ["asjp" if options.asjp else "text"] * len(pairs),
            "concepticon_id": fact("concepticon", languages, 1),
        }
        | {role: fact(role, concepts, 0) for role in ("glottocode", "latitude", "longitude")}
    )


def _find_header(rows: list[Row], early: range, options: Options) -> int:
    """The first row that is about as full as the table, and so is no title."""
    fullest = max(rows[at].filled for at in early)
    full = [
        at
        for at in early
        if 2 * rows[at].filled > fullest
        and (_label_column(rows[at], options) == 0 or not re.match(r"# |@\w+:", rows[at].cells[0]))
    ]
    if fullest < 2 or not full:
        raise LexiphyloError(
            "the table has only one column; separate its cells with tabs, commas or semicolons"
        )
    # A row of group names, such as subfamilies, may stand above the header.
    labelled = [at for at in full[:2] if _label_column(rows[at], options) is not None]
    if labelled and rows[labelled[0]].filled >= rows[full[0]].filled:
        return labelled[0]
    first, second = rows[full[0]], rows[full[:2][-1]]
    is_above = repeats(first.cells) or not any(map(_has_letter, first.cells))
    return full[:2][-1] if is_above and not second.cells[0] and second.filled == first.filled else full[0]


def _label_column(header: Row, options: Options) -> int | None:
    """The column that is headed as one of concepts or of languages.

    After a blank corner, a later heading such as "language" is a concept like any other.
    """
    keys = heading_keys(header, options)[: None if header.cells[0] or options.columns else 4]
    return next((at for at, key in enumerate(keys) if key in LANGUAGE + CONCEPT), None)


def _has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))


def _orientation(heading: str, corner: str, rows: list[tuple[str, Sequence[str]]], options: Options) -> str:
    """Which way a wide table runs, by its corner and by its words: those of one concept begin alike."""
    verdicts = {"languages-across" if corner in CONCEPT else "languages-down"} if corner else set()
    if not is_named(heading, options.columns.values()):
        starts = [[heading_key(word[:8])[:2] for word in cells] for _, cells in rows]
        (along, alike_along), (down, alike_down) = _agreement(starts), _agreement(zip(*starts, strict=True))
        if alike_along >= 10 and along > 3 * down:
            verdicts.add("languages-across")
        elif alike_down >= 10 and down > 3 * along:
            verdicts.add("languages-down")
    if len(verdicts) == 1:
        return verdicts.pop()
    cause = (
        f"its first column is headed {heading!r}, but its words suggest the reverse"
        if verdicts
        else "head its first column Concept or Language"
    )
    raise LexiphyloError(
        f"it is unclear whether the table's languages run across or down: {cause}; "
        "or give --layout languages-across or languages-down"
    )


def _agreement(groups: Iterable[Sequence[str]]) -> tuple[float, int]:
    """The share and the number of pairs within a group that are equal."""
    counts = [Counter(filter(None, group)) for group in groups]
    equal = sum(count * (count - 1) // 2 for group in counts for count in group.values())
    pairs = sum(group.total() * (group.total() - 1) // 2 for group in counts)
    return equal / max(pairs, 1), equal
