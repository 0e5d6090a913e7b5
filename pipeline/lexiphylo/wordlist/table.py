"""What every reader makes of its input, before any word is transcribed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

#: `notation` is `tokens` (one word's segments), `segmented` (the same, but perhaps with synonyms and
#: comments), `text` or `asjp`. `reason` says why a cell is left out. The source's own names stay in
#: `given_language` and `given_concept`, whatever is merged later.
CELLS = pl.Schema(
    dict.fromkeys(("source", "row", "column", "language", "concept", "text", "notation", "reason"), pl.String)
    | dict.fromkeys(("given_language", "given_concept", "glottocode", "concepticon_id"), pl.String)
    | dict.fromkeys(("latitude", "longitude", "given_alignment"), pl.String)
    | {"given_sets": pl.List(pl.String), "given_partial_sets": pl.List(pl.String), "loan": pl.Boolean}
)


class Line(NamedTuple):
    """A row or column that holds no words: it is `used`, as the headings are, or `left out`."""

    unit: str
    number: int
    text: str
    fate: str
    reason: str


@dataclass
class Table:
    """One input: a row of `cells` for each language and concept that it gives some text for.

    `headings` holds the names that the user's options may refer to. A `published` input is not the
    user's to mend, so what is wrong in it is left out, not refused.
    """

    name: str
    cells: pl.DataFrame
    lines: list[Line] = field(default_factory=list)
    headings: set[str] = field(default_factory=set)
    remarks: list[str] = field(default_factory=list)
    credit: Mapping[str, str] = field(default_factory=dict)
    published: bool = False


def as_cells(columns: Mapping[str, Any] | pl.DataFrame) -> pl.DataFrame:
    """A frame of `CELLS` from some of its columns."""
    if not isinstance(columns, pl.DataFrame):
        columns = pl.DataFrame(columns, schema={name: CELLS[name] for name in columns})
    absent = [pl.lit(None, dtype).alias(name) for name, dtype in CELLS.items() if name not in columns]
    return (
        columns.with_columns(absent)
        .select(CELLS.names())
        .cast(CELLS)
        .with_columns(
            pl.col("language", "concept", "text").fill_null(""),
            given_language=pl.coalesce("given_language", "language", pl.lit("")),
            given_concept=pl.coalesce("given_concept", "concept", pl.lit("")),
            loan=pl.col("loan").fill_null(False),
        )
    )


def leave_out(cells: pl.DataFrame, which: pl.Expr, reason: str) -> pl.DataFrame:
    """Give a reason to those of these cells that have none yet."""
    return cells.with_columns(reason=pl.coalesce("reason", pl.when(which).then(pl.lit(reason))))
