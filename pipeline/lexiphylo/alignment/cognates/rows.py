"""Each set's alignment as text, around the rows that were given."""

import numpy as np
import polars as pl

from lexiphylo.alignment.cognates.multiple import align_sets
from lexiphylo.alignment.cognates.segments import CLASSES, Segmented, numbered


def align_rows(words: pl.DataFrame) -> pl.DataFrame:
    """For rows of `set`, `tokens`, `source` and `given_row`: `aligned_tokens`, `alignment`, and `kept`.

    Given rows that differ in width or source cannot be one alignment, as when a word has been moved to
    another set. Those that most words agree with are `kept`, and the others are aligned anew.
    """
    width, given = pl.col("given_row").str.count_matches(" ", literal=True), pl.col("given_row")
    words = words.with_columns(version=numbered("source", width.alias("width")))
    backing = given.count().over("set", "version")
    chosen = pl.col("version").filter(pl.col("backing") == pl.col("backing").max()).max().over("set")
    words = words.with_columns(backing=backing).with_columns(
        given_row=pl.when(pl.col("version") == chosen).then(given)
    )
    words = words.with_columns(
        kept=given.is_not_null(), given_row=given.fill_null(given.min().over("set", "tokens"))
    )
    words = words.with_columns(unit=numbered("set", "tokens", "given_row"))
    units = words.unique("unit").sort("unit")
    segmented, sets = Segmented.of(units["tokens"]), units["set"].to_numpy()
    owners = segmented.owners
    fixed = np.full(len(owners), -1)
    places = units["given_row"].drop_nulls().str.split(" ").list.eval((pl.element() != "-").arg_true())
    fixed[units["given_row"].is_not_null().to_numpy()[owners]] = places.explode().drop_nulls().to_numpy()
    columns = align_sets(segmented, sets, fixed)

    widths = np.zeros(sets[-1] + 1, dtype=np.int64)
    np.maximum.at(widths, sets[owners], columns + 1)
    ends = np.cumsum(widths[sets])
    cells = np.full(ends[-1], len(segmented.inventory))
    cells[(ends - widths[sets])[owners] + columns] = segmented.codes
    spelt = pl.DataFrame(
        {
            "unit": np.repeat(np.arange(len(sets)), widths[sets]),
            "aligned_tokens": pl.Series([*segmented.inventory, "-"]).gather(cells),
            "alignment": pl.Series([*(CLASSES[name] for name in segmented.classes), "-"]).gather(cells),
        }
    )
    rows = spelt.group_by("unit", maintain_order=True).agg("aligned_tokens", "alignment")
    rows = rows.select(pl.col("aligned_tokens").list.join(" "), pl.col("alignment").list.join(""))
    return rows[words["unit"]].with_columns(words["kept"])
