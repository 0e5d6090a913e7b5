"""The tables of the default method, which works by groups of related languages."""

from polars import Boolean, Float64, Int32, Int64, List, String, Struct

from lexiphylo.tables.lexical import LANGUAGE
from lexiphylo.tables.table import Table

_METHOD = {"method": (String, "The character-coding method")}
_GROUP = {"group": (Int32, "The group of related languages, counted from 1, largest first")}

GROUPS = Table(
    "groups",
    "language in a group of related ones",
    _METHOD
    | LANGUAGE
    | _GROUP
    | {
        "thin": (Boolean, "Whether it stands alone because it has too few words"),
        "compared_in": (Int32, "Its group, or the first of those that given cognate sets link with it"),
    },
    ("method",),
)
GROUP_ORDER = Table(
    "group_order",
    "method",
    _METHOD
    | {
        "newick": (String, "How `trees` joins the groups, each named by its first language; no claim"),
        "constraint": (String, "The job's constraint tree, if any, whose branches have no support"),
        "outgroup": (List(String), "The languages that the largest group is rooted on, if any"),
        "finding": (String, "What the test of relatedness found, in words"),
    },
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
_NODE = {"node": (Int64, "The node below the branch; numbers are unique within a group")}
BRANCHES = Table(
    "branches",
    "inner branch of a group's tree",
    _METHOD
    | _GROUP
    | _NODE
    | {
        "support": (Float64, "In per cent; null without replicates, or if a constraint imposes the branch"),
        "length": (Float64, "In lexical distance"),
        "languages": (List(String), "Those below it, by `glottocode`"),
    },
    ("method",),
)
BRANCH_WORDS = Table(
    "branch_words",
    "trait that speaks for or against a branch; beyond 300 languages, only a branch's strongest",
    _METHOD
    | _GROUP
    | _NODE
    | {
        "verdict": (String, "`for` or `against`"),
        "kind": (String, "`word`, which is a cognate set, or `sound`, in one column of a set's alignment"),
        "concept": (String, "The set's concept"),
        "cognate_set": (Int64, "As in `alignments`"),
        "column": (Int64, "A sound's column"),
        "sound": (String, "The segment, or `-` for a gap"),
        "strength": (Float64, "From 0 to 1"),
        "inside": (Int64, "Languages below the branch that have the trait"),
        "inside_of": (Int64, "Those that could have it"),
        "outside": (Int64, "The group's other languages that have it"),
        "outside_of": (Int64, "Those that could have it"),
        "examples": (List(Struct({"language": String, "word": String})), "Some words below the branch"),
    },
    ("method",),
)
