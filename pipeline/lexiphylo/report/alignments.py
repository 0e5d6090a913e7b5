"""Alignments, as a table for notebooks."""

import polars as pl

from lexiphylo.report.page import render
from lexiphylo.report.sounds import SOUND_GROUPS

#: A notebook keeps every output in its file, so a longer alignment is cut short, with a note.
MOST_NOTEBOOK_ROWS = 500


def alignment_html(frame: pl.DataFrame) -> str:
    """A self-styled table per `concept`, if there is that column, of each `language` and `alignment`."""
    concepts: dict[str | None, list[tuple[str, str]]] = {}
    for row in frame.head(MOST_NOTEBOOK_ROWS).iter_rows(named=True):
        concepts.setdefault(row.get("concept"), []).append((row["language"], row["alignment"]))
    omitted = max(frame.height - MOST_NOTEBOOK_ROWS, 0)
    return str(render("alignment.html", concepts=concepts, groups=SOUND_GROUPS, omitted=omitted))
