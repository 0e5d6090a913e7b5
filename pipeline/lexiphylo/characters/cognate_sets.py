"""Characters for cognate sets, and for the sounds in which the words of a set differ.

No tree of languages has shaped them, and none repeats another of its set, so other programs may take them as
evidence.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lexiphylo.characters.method import CHARACTERS, Coding
from lexiphylo.matrix import MISSING


def code_sets(
    words: pl.DataFrame, languages: Sequence[str], group: int = 1, everyone: pl.DataFrame | None = None
) -> Coding:
    """The characters of words that were compared together, with a `concept` column, in order of concept.

    `words` has `language`, `concept`, `cognate_set` and `alignment`. A set is 0 for the other languages
    that have its concept, among these words or those of `everyone`, and `MISSING` for the rest.
    """
    row = pl.col("language").cast(pl.Enum(languages)).to_physical()
    attested = (words if everyone is None else everyone).select("concept", row=row).unique()
    words = words.select("concept", "alignment", row=row, set="cognate_set").unique()
    # Numbered by their members, so that a set's name does not depend on the ids that it came with.
    sets = words.group_by("concept", "set").agg(pl.col("row").sort(), pl.col("alignment").sort())
    sets = sets.sort("concept", "row", "alignment", "set").select(
        "concept",
        "set",
        ones=pl.col("row").list.unique(maintain_order=True),
        number=pl.int_range(1, pl.len() + 1).over("concept"),
    )
    rows = pl.concat(
        [
            sets.with_columns(kind=pl.lit("cognate")),
            _variants(words).join(sets.rename({"ones": "known"}), "set").with_columns(kind=pl.lit("sound")),
        ],
        how="diagonal",
    ).sort("concept", "number", "column", "sound")
    cells = np.full((len(languages), len(rows)), MISSING, dtype=np.uint8)
    places = dict(rows.with_row_index().filter(kind="cognate").group_by("concept").agg("index").rows())
    for concept, speakers in attested.group_by("concept").agg("row").rows():
        cells[np.ix_(speakers, places.get(concept, []))] = 0
    for state, name in enumerate(("known", "ones")):
        listed = rows.select(name).with_row_index().explode(name).drop_nulls()
        cells[listed[name].to_numpy(), listed["index"].to_numpy()] = state
    cluster = pl.format(("" if group == 1 else f"g{group}") + "c{}", "number")
    return Coding(rows.with_columns(cluster=cluster).select("concept", *CHARACTERS).cast(CHARACTERS), cells)


def _variants(words: pl.DataFrame) -> pl.DataFrame:
    """In each column of a set's alignment where the words differ, who has each sound or gap."""
    cells = words.select(
        "set",
        "row",
        sound=pl.col("alignment").str.replace_all(r"[\^+?]", "-").str.extract_all("."),
        column=pl.int_ranges(1, pl.col("alignment").str.len_bytes() + 1),
    ).explode("sound", "column")
    found = cells.group_by("set", "column", "sound").agg(ones=pl.col("row").unique().sort())
    found = found.filter(pl.len().over("set", "column") > 1).sort("set", "column", "sound")
    # An affix or a cluster that came or went fills several columns, but is one change.
    return found.unique(["set", "ones"], keep="first")
