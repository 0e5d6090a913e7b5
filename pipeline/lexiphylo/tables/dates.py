"""The tables of dated trees. They are empty unless the job has calibrations."""

from polars import Boolean, Float64, Int32, List, String

from lexiphylo.tables.table import Table

_GROUP = {
    "method": (String, "The character-coding method"),
    "group": (Int32, "The group of related languages, as in `groups`"),
}

AGES = Table(
    "ages",
    "ancestor or ancient language in a calibrated group",
    _GROUP
    | {
        "languages": (List(String), "The languages whose common ancestor it is, sorted"),
        "age": (Float64, "In years before the present"),
        "youngest": (Float64, "The lower end of its 95% interval"),
        "oldest": (Float64, "The upper end of its 95% interval"),
        "support": (Float64, "The percentage of replicates that have this clade; null at root and leaves"),
        "calibrated": (Boolean, "Whether a calibration bounds this very age"),
    },
    ("method",),
)
DATED_TREES = Table(
    "dated_trees",
    "calibrated group",
    _GROUP | {"newick": (String, "Its tree with lengths in years; the clock may have moved the root")},
    ("method",),
)
