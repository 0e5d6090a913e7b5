"""Finding the header of a table, and whether it is long or wide."""

from lexiphylo.errors import LexiphyloError
from lexiphylo.wordlist.grid import Grid
from lexiphylo.wordlist.headings import CONCEPT, FORM, LANGUAGE, ROLES, SEGMENTS, find_heading
from lexiphylo.wordlist.long import read_long
from lexiphylo.wordlist.options import Options
from lexiphylo.wordlist.rows import NAME_THE_COLUMNS, Row, heading_keys, repeats
from lexiphylo.wordlist.table import Table
from lexiphylo.wordlist.wide import read_wide
from lexiphylo.wordlist.word_lines import is_aside

_HEADER_WITHIN = 200
_KNOWN = {"", *(key for keys in ROLES.values() for key in keys)}


def find_words(name: str, grid: Grid, options: Options) -> Table:
    """Read a grid in the layout that its headings and content show, unless the options give one."""
    rows = [Row(number, cells) for number, cells in enumerate(grid, start=1) if any(cells)]
    if not rows:
        raise LexiphyloError("the table is empty; give it headings and words")
    # Any number of comments may stand above the header.
    first = next((index for index, row in enumerate(rows) if row.filled > 1), 0)
    early = range(first, min(first + _HEADER_WITHIN, len(rows)))
    if options.layout in (None, "long"):
        for index in early:
            if _is_long(rows, index, options):
                return read_long(name, rows, index, options)
    if options.layout == "long":
        raise LexiphyloError(f"no row holds the headings; {NAME_THE_COLUMNS}")
    return read_wide(name, rows, early, options)


def _is_long(rows: list[Row], index: int, options: Options) -> bool:
    """Headings alone cannot tell: a wide table may have the concepts "word" and "meaning"."""
    keys = heading_keys(rows[index], options)
    roles = [find_heading(keys, names) for names in (LANGUAGE, CONCEPT, SEGMENTS + FORM)]
    if roles.count(None) > 1:
        return False
    is_one_language = roles[0] is None and all(key in _KNOWN or is_aside(key) for key in keys)
    if options.layout or is_one_language or (None not in roles and rows[index].filled <= 8):
        return True
    if None not in roles and set(keys) & {*SEGMENTS, "ipa"}:
        return True
    return any(at is not None and repeats(row.at(at) for row in rows[index + 1 :]) for at in roles[:2])
