"""The files that hold dated trees."""

import polars as pl

from lexiphylo.inference.dates.result import Dates
from lexiphylo.report.timeline import timeline_svg
from lexiphylo.spreadsheet import format_csv
from lexiphylo.trees.nexus import format_nexus_tree

#: `dated.nwk` and `dated.nex` are of the largest dated group. Any other has this and its number for a name.
FURTHER = "dated-group-"


def date_files(dates: Dates) -> dict[str, str]:
    """The text of each file, by its name."""
    table = dates.table.with_columns(pl.col("languages").list.join(";"))
    files = {"ages.csv": format_csv(table), "dated.svg": timeline_svg(dates.table)}
    for number, dated in dates.trees.items():
        stem = "dated" if dated is dates.largest else f"{FURTHER}{number}"
        files[f"{stem}.nwk"] = dated.tree.newick + "\n"
        files[f"{stem}.nex"] = format_nexus_tree(dated.tree, dated.annotations)
    return files
