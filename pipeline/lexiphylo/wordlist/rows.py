"""The rows of a table, and the headings that its columns are read under."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from lexiphylo.errors import LexiphyloError
from lexiphylo.wordlist.headings import ROLES, heading_key
from lexiphylo.wordlist.options import Options
from lexiphylo.wordlist.table import Line

MAX_CELLS = 50_000_000

NAME_THE_COLUMNS = (
    "with a row per word, head the columns DOCULECT, CONCEPT and IPA (or TOKENS), "
    "or give --column language=HEADING, concept=HEADING or word=HEADING"
)


class Row(NamedTuple):
    number: int
    cells: list[str]

    def at(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    def line(self, fate: str, reason: str) -> Line:
        return Line("row", self.number, " ".join(filter(None, self.cells))[:200], fate, reason)


def is_named(name: str, names: Iterable[str]) -> bool:
    return any(name.casefold() == other.casefold() for other in names)


def is_skipped(header: Row, column: int, options: Options) -> bool:
    """A column is skipped by its heading or, unless that is some heading, by its number."""
    number = str(column + 1)
    return is_named(header.at(column), options.skip) or (
        number in options.skip and number not in header.cells
    )


def heading_keys(header: Row, options: Options) -> list[str]:
    """The headings as they would be had the user renamed the columns instead of giving options."""
    keys = list(map(heading_key, header.cells))
    if options.skip:
        keys = ["" if is_skipped(header, column, options) else key for column, key in enumerate(keys)]
    given = {
        column: role
        for role, name in options.columns.items()
        for column, heading in enumerate(header.cells)
        if is_named(heading, [name])
    }
    rivals = {key for role in given.values() for key in ROLES[role]}
    rivals.update(ROLES["tokens"] if "word" in given.values() else ())
    return [
        ROLES[given[at]][0] if at in given else "" if key in rivals else key for at, key in enumerate(keys)
    ]


def split_rows(rows: list[Row], start: int, first_is_data: bool) -> tuple[list[Row], list[Line]]:
    """The rows of data below the header `rows[start]`, and an account of all the others."""
    header, body = rows[start], []
    if len(header.cells) * rows[-1].number > MAX_CELLS:
        raise LexiphyloError(f"the table has more than {MAX_CELLS:,} cells; delete unused rows and columns")
    lines = [
        *(row.line("left out", "above the headings") for row in rows[:start]),
        header.line("used", "headings"),
    ]
    for row in rows[start + 1 :]:
        # Where the first cell is a name or a word, it may begin with a comment's mark, as #Hoan does.
        if row.cells[0].startswith(("#", "@")) and (
            not first_is_data or row.filled == 1 or row.cells[0].startswith("# ")
        ):
            lines.append(row.line("left out", "comment"))
        elif row.cells == header.cells:
            lines.append(row.line("left out", "the headings again"))
        elif any(row.cells[len(header.cells) :]):
            raise LexiphyloError(
                f"row {row.number} has more cells than the header in row {header.number}; "
                "put quotation marks around a cell that holds the separator"
            )
        else:
            body.append(row)
    if not body:
        raise LexiphyloError(f"there are no words below the header in row {header.number}; check the file")
    return body, lines


def repeats(values: Iterable[str]) -> bool:
    """Whether each value comes twice, on average."""
    counts = Counter(filter(None, values))
    return 0 < 2 * len(counts) <= counts.total()
