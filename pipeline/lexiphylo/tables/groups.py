"""The tables of the default method, which works by groups of related languages."""

from polars import Boolean, Int32, String

from lexiphylo.tables.table import Table

_METHOD = {"method": (String, "The character-coding method")}
_GROUP = {"group": (Int32, "The group of related languages, counted from 1, largest first")}

GROUPS = Table(
    "groups",
    "language in a group of related ones",
    _METHOD
    | {"glottocode": (String, "The language, as a Glottolog code")}
    | _GROUP
    | {"thin": (Boolean, "Whether it stands alone because it has too few words")},
    ("method",),
)
GROUP_ORDER = Table(
    "group_order",
    "method",
    _METHOD
    | {"newick": (String, "How `trees` joins the groups, each named by its first language; no claim")},
    ("method",),
)
GROUP_TREES = Table(
    "group_trees",
    "group",
    _METHOD | _GROUP | {"newick": (String, "Its rooted tree with lengths; `trees` adds the support")},
    ("method",),
)
REPLICATES = Table(
    "replicates",
    "bootstrap replicate of a group",
    _METHOD
    | _GROUP
    | {"replicate": (Int32, "Its number, counted from 0"), "newick": (String, "The rooted topology")},
    ("method",),
)
