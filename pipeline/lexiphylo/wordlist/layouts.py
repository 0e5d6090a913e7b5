"""Finding the languages, concepts and words in a table, long or wide."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.wordlist.grid import Grid
from lexiphylo.wordlist.headings import CONCEPT, FORM, IPA, LANGUAGE, SEGMENTS, find_heading, heading_key

LAYOUTS = ("long", "languages-across", "languages-down")

#: Headings in a wide table that name neither a language nor a concept.
ASIDES = (
    *("id", "glottocode", "iso", "isocode", "iso6393", "iso639p3code", "code", "languagecode"),
    *("concepticon", "concepticonid"),
    *("notes", "note", "comment", "comments", "remarks", "source", "sources", "pos", "partofspeech"),
    *("semanticfield", "subgroup", "latitude", "longitude"),
)
#: Headings that may be concepts, but describe the languages if they stand over capitalised names.
_DESCRIPTIONS = (
    *LANGUAGE,
    *("name", "family", "subfamily", "branch", "subbranch", "group", "clade", "genus", "classification"),
    *("region", "area", "macroarea", "country", "location", "place", "village", "speaker", "consultant"),
)
#: What no language is called, as in "Welsh notes".
_ANNOTATION = re.compile(
    r"(?<![a-z])(notes?|comments?|gloss(es)?|sources?|cog(id|nates?|nacy)?|orthography|spelling)(?![a-z])",
    re.I,
)
_NUMBER = re.compile(r"-?\d[\d\W]*[a-z]?")

_HEADER_WITHIN = 200


class Cell(NamedTuple):
    """The text given for one language and concept. `fault` says why it is of no use, if that is known."""

    row: str
    language: str
    concept: str
    text: str
    segmented: bool = False
    fault: str = ""


@dataclass
class Table:
    """A table's cells, with all the languages that it names and what a reader should be told."""

    cells: list[Cell]
    languages: list[str]
    glottocodes: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    asjp: bool = False


class _Row(NamedTuple):
    number: int
    cells: list[str]

    def at(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def find_words(grid: Grid, layout: str | None = None, asjp: bool = False) -> Table:
    """Read a grid in one of the `LAYOUTS`, which its headings and content decide unless it is given."""
    if layout not in (None, *LAYOUTS):
        raise LexiphyloError(f"unknown layout {layout!r}; choose from {', '.join(LAYOUTS)}")
    rows = [_Row(number, cells) for number, cells in enumerate(grid, start=1) if any(cells)]
    if not rows:
        raise LexiphyloError("the table is empty; give it headings and words")
    if layout in (None, "long"):
        for index, row in enumerate(rows[:_HEADER_WITHIN]):
            roles = [find_heading(row.cells, names) for names in (LANGUAGE, CONCEPT, SEGMENTS + FORM)]
            if roles.count(None) < 2 and (layout or _is_long(row, rows[index + 1 :], roles)):
                return _long(row, rows[index + 1 :], asjp)
    if layout == "long":
        raise LexiphyloError(f"no row holds the headings; {_NAME_THE_COLUMNS}")
    return _wide(rows, layout, asjp)


_NAME_THE_COLUMNS = "with a row per word, head the columns DOCULECT, CONCEPT and IPA (or TOKENS)"


def _repeats(values: Iterable[str]) -> bool:
    counts = Counter(filter(None, values))
    return 0 < 2 * len(counts) <= counts.total()


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _is_long(header: _Row, below: list[_Row], roles: list[int | None]) -> bool:
    """Headings alone cannot tell: a wide table may have the concepts "word" and "meaning"."""
    if None not in roles and header.filled <= 8:
        return True
    return any(column is not None and _repeats(row.at(column) for row in below) for column in roles[:2])


def _body(header: _Row, below: list[_Row], first_is_data: bool) -> list[_Row]:
    """The rows that hold data: neither comments nor the header again."""
    rows = []
    for row in below:
        # Where the first cell is a name or a word, it may begin with a comment's mark, as #Hoan does.
        is_comment = row.cells[0].startswith(("#", "@")) and (
            not first_is_data or row.filled == 1 or row.cells[0].startswith("# ")
        )
        if is_comment or row.cells == header.cells:
            continue
        if any(row.cells[len(header.cells) :]):
            raise LexiphyloError(
                f"row {row.number} has more cells than the header in row {header.number}; "
                "put quotation marks around a cell that holds the separator"
            )
        rows.append(row)
    return rows


def _long(header: _Row, below: list[_Row], asjp: bool) -> Table:
    keys = list(map(heading_key, header.cells))
    # An empty IPA column must not hide the forms beside it.
    used = [cell if any(row.at(at) for row in below) else "" for at, cell in enumerate(header.cells)]
    form = find_heading(used if find_heading(used, FORM) is not None else keys, FORM)
    language, segments = find_heading(keys, (*LANGUAGE, "glottocode")), find_heading(keys, SEGMENTS)
    # Beside a transcription, and with no other column of concepts, "Word" says which word it is.
    concept = find_heading(
        [key if at != form else "" for at, key in enumerate(keys)], (*CONCEPT, "english", "word")
    )
    glottocode = find_heading(keys, ["glottocode"])
    for role, column in {
        "language": language,
        "concept": concept,
        "word": form if segments is None else segments,
    }.items():
        if column is None:
            raise LexiphyloError(f"row {header.number} has no heading for the {role}; {_NAME_THE_COLUMNS}")
        if keys.count(keys[column]) > 1:
            raise LexiphyloError(f"several columns are headed {header.cells[column]!r}; keep one of them")
    rows = _body(header, below, first_is_data=0 in (language, concept, segments, form))
    _check_one_variety(header, rows, language)
    if asjp and "asjp" in keys:
        segments, form = None, keys.index("asjp")
    if not any(row.at(segments) for row in rows):
        segments = None
    # Beside segments, a FORM or VALUE is often in orthography; only IPA may stand in for them.
    may_stand_in = form is not None and (segments is None or keys[form] in IPA)
    cells = []
    for row in rows:
        tokens = row.at(segments)
        fault = "no segments" if row.at(form) and not (tokens or may_stand_in) else ""
        text = tokens or row.at(form)
        cells.append(Cell(str(row.number), row.at(language), row.at(concept), text, bool(tokens), fault))
    codes = {(row.at(language), row.at(glottocode)) for row in rows if row.at(glottocode)}
    return Table(
        cells,
        languages=sorted({cell.language for cell in cells if cell.language and cell.concept}),
        glottocodes=dict(sorted(codes)),
        asjp=asjp or (segments is None and form is not None and keys[form] == "asjp"),
    )


def _check_one_variety(header: _Row, rows: list[_Row], language: int | None) -> None:
    """Dialects in a column of their own would otherwise be pooled as one language's synonyms."""
    variety = find_heading(header.cells, ("variety", "lect", "dialect"))
    if variety is None or heading_key(header.at(language)) == "doculect":
        return
    pairs = {(row.at(language), row.at(variety)) for row in rows if row.at(language) and row.at(variety)}
    if several := sorted(name for name, count in Counter(name for name, _ in pairs).items() if count > 1):
        raise LexiphyloError(
            f"the column {header.at(variety)!r} divides {some_of(several)}; "
            "head the column whose names the tree should have DOCULECT"
        )


def _wide_header(rows: list[_Row]) -> int:
    """The first row that is about as full as the table, and so is no title."""
    early = rows[:_HEADER_WITHIN]
    fullest = max(row.filled for row in early)
    full = [
        index
        for index, row in enumerate(early)
        if 2 * row.filled > fullest and (_label_column(row) == 0 or not re.match(r"# |@\w+:", row.cells[0]))
    ]
    if fullest < 2 or not full:
        raise LexiphyloError(
            "the table has only one column; separate its cells with tabs, commas or semicolons"
        )
    # A row of group names, such as subfamilies, may stand above the header.
    labelled = [index for index in full[:2] if _label_column(early[index]) is not None]
    if labelled and early[labelled[0]].filled >= early[full[0]].filled:
        return labelled[0]
    first, second = early[full[0]], early[full[:2][-1]]
    is_above = _repeats(first.cells) or not any(map(_has_letter, first.cells))
    return full[:2][-1] if is_above and not second.cells[0] and second.filled == first.filled else full[0]


def _label_column(header: _Row) -> int | None:
    """The column that is headed as one of concepts or of languages.

    After a blank corner, a later heading such as "language" is a concept like any other.
    """
    cells = header.cells if header.cells[0] else header.cells[:4]
    return next(
        (column for column, cell in enumerate(cells) if heading_key(cell) in LANGUAGE + CONCEPT), None
    )


def _wide(rows: list[_Row], layout: str | None, asjp: bool) -> Table:
    start = _wide_header(rows)
    header, below = rows[start], rows[start + 1 :]
    label = _label_column(header)
    if label is None:
        lettered = (column for column in range(4) if any(_has_letter(row.at(column)) for row in below))
        label = next(lettered, 0)
    body = _body(header, below, first_is_data=label == 0)
    if not body:
        raise LexiphyloError(f"there are no words below the header in row {header.number}; check the file")
    is_labelled = heading_key(header.at(label)) in LANGUAGE + CONCEPT
    if not is_labelled and _repeats(row.at(label) for row in body):
        headings = some_of(filter(None, header.cells))
        raise LexiphyloError(f"the headings {headings} are unknown; {_NAME_THE_COLUMNS}")
    columns, asides = _word_columns(header, body, label)
    # Whichever way the table runs, these are the lines that hold no words, each with its cells by name.
    lines = {header.at(column): {row.at(label): row.at(column) for row in body} for column in asides}
    for row in [row for row in body if heading_key(row.at(label)) in ASIDES]:
        lines[row.at(label)] = {header.at(column): row.at(column) for column in columns}
    body = [row for row in body if heading_key(row.at(label)) not in ASIDES]
    codes = next((cells for heading, cells in lines.items() if heading_key(heading) == "glottocode"), {})
    remarks = []
    if layout is None:
        layout = _orientation(header.at(label), [list(map(row.at, columns)) for row in body])
        if not is_labelled:
            remarks.append(f"Read as --layout {layout}, going by which words resemble each other.")
    across = layout == "languages-across"
    cells = []
    for row in body:
        for column in filter(row.at, columns):
            names = (header.at(column), row.at(label))
            language, concept = names if across else names[::-1]
            cells.append(Cell(str(row.number), language, concept, row.at(column)))
    top, side = [*map(header.at, columns)], [*filter(None, (row.at(label) for row in body))]
    languages, concepts = (top, side) if across else (side, top)
    no_languages, no_concepts = _not_languages(languages, cells), _not_concepts(cells)
    cells = [cell for cell in cells if cell.language not in no_languages and cell.concept not in no_concepts]
    languages = [name for name in languages if name not in no_languages]
    if repeated := _repeated(languages):
        raise LexiphyloError(
            f"the languages {some_of(repeated)} appear twice; rename them, or put synonyms in one cell"
        )
    if skipped := [*lines, *sorted(no_languages | no_concepts)]:
        remarks.append(f"Not read as words: {some_of(skipped, 10)}.")
    if repeated := _repeated(concepts):
        remarks.append(f"Concepts that appear twice had their words taken as synonyms: {some_of(repeated)}.")
    return Table(cells, languages, {name: code for name, code in codes.items() if code}, remarks, asjp)


def _not_languages(languages: list[str], cells: list[Cell]) -> set[str]:
    """Those of a wide table's would-be languages that hold annotations, numbers or categories."""
    texts = defaultdict[str, list[str]](list)
    for cell in cells:
        if any(map(str.isalnum, cell.text)):
            texts[cell.language].append(cell.text)
    coded = {
        name
        for name, own in texts.items()
        if 2 * sum(map(bool, map(_NUMBER.fullmatch, own))) > len(own) or len(own) >= 4 * len(set(own))
    }
    annotations = set(filter(_ANNOTATION.search, languages))
    # What goes for nearly all the lines is just the way this table is written.
    return set[str]().union(*(found for found in (coded, annotations) if len(set(languages) - found) >= 4))


def _not_concepts(cells: list[Cell]) -> set[str]:
    """Those of a wide table's would-be concepts that classify the languages, and would bias their tree."""
    texts = defaultdict[str, list[str]](list)
    for cell in cells:
        if heading_key(cell.concept) in _DESCRIPTIONS:
            texts[cell.concept].append(cell.text)
    # Where every word has a capital, only repetition tells a family from the word for "name".
    is_telling = not _capitalised([cell.text for cell in cells])
    return {name for name, own in texts.items() if _capitalised(own) and (is_telling or _repeats(own))}


def _capitalised(texts: list[str]) -> bool:
    return 2 * sum(text[0].isupper() for text in texts) > len(texts)


def _word_columns(header: _Row, body: list[_Row], label: int) -> tuple[list[int], list[int]]:
    """The columns of words, and the other headed ones: numbers, categories, notes and further glosses."""
    columns, asides = list[int](), list[int]()
    for column, heading in enumerate(header.cells):
        cells = [row.at(column) for row in body if row.at(column)]
        if column == label or not (heading or (cells and column > label)):
            continue
        if not heading:
            raise LexiphyloError(
                f"column {column + 1} has no heading in row {header.number}; name or delete it"
            )
        is_gloss = heading_key(heading) in CONCEPT and heading_key(header.at(label)) in CONCEPT
        is_index = column < label and (_repeats(cells) or not any(map(_has_letter, cells)))
        (asides if heading_key(heading) in ASIDES or is_gloss or is_index else columns).append(column)
    return columns, asides


def _has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))


def _orientation(corner: str, words: list[list[str]]) -> str:
    """Which way a wide table runs, by its corner and by its words: those of one concept begin alike."""
    starts = [[heading_key(word[:8])[:2] for word in row] for row in words]
    (along, alike_along), (down, alike_down) = _agreement(starts), _agreement(zip(*starts, strict=True))
    by_words = None
    if alike_along >= 10 and along > 3 * down:
        by_words = "languages-across"
    elif alike_down >= 10 and down > 3 * along:
        by_words = "languages-down"
    by_corner = (
        "languages-across"
        if heading_key(corner) in CONCEPT
        else "languages-down"
        if heading_key(corner) in LANGUAGE
        else None
    )
    if len(verdicts := {layout for layout in (by_corner, by_words) if layout}) == 1:
        return verdicts.pop()
    cause = (
        f"its first column is headed {corner!r}, but its words suggest the reverse"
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
