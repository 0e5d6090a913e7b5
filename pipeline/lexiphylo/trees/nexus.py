"""The TREES block of NEXUS: finding the trees in it, and writing trees with notes on their nodes."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lexiphylo.trees.commands import COMMENT, QUOTED, Commands, format_block, format_list
from lexiphylo.trees.names import quote_nexus_name
from lexiphylo.trees.tree import Tree

#: By name, a number for each node of a tree, or a row of numbers such as an interval. NaN is left out.
Annotations = Mapping[str, ArrayLike]

_TITLE = re.compile(rf"((?:{COMMENT}|{QUOTED}|[^=(])*+)=")


class WrittenTree(NamedTuple):
    """A tree that is not yet parsed, and the names for which its labels stand."""

    name: str
    newick: str
    translation: Mapping[str, str]


def trees_in_nexus(text: str) -> list[WrittenTree]:
    commands, trees = Commands(text), []
    numbered: dict[str, str] = {}
    translation = numbered
    for block, name, body in commands.all:
        if name == "taxlabels":
            taxa = list(map(commands.word, commands.plain(body).split()))
            # A label is a taxon's name before it is a taxon's number.
            numbered = {str(at): taxon for at, taxon in enumerate(taxa, 1)} | {taxon: taxon for taxon in taxa}
        elif block != "trees":
            continue
        elif name == "begin":
            translation = numbered
        elif name == "translate":
            entries = (entry.split(maxsplit=1) for entry in commands.plain(body).split(","))
            translation = {
                commands.word(entry[0]): commands.word(entry[1].strip().strip('"'))
                for entry in entries
                if len(entry) == 2
            }
        elif name in ("tree", "utree"):
            title = _TITLE.match(body)
            called = commands.word(commands.plain(title[1]).strip("* \t\r\n")) if title else ""
            trees.append(WrittenTree(called, body[title.end() :] if title else body, translation))
    return trees


def format_taxa(labels: Sequence[str]) -> str:
    """The TAXA block, for names that are quoted already if they need it."""
    return format_block("TAXA", f"DIMENSIONS NTAX={len(labels)}", format_list("TAXLABELS", list(labels)))


def format_nexus_tree(
    tree: Tree, annotations: Annotations | None = None, label: Callable[[str], str] = quote_nexus_name
) -> str:
    """A NEXUS file as FigTree reads it, with `support` in per cent and the annotations on each node.

    FigTree draws an interval such as `height_95%_HPD` as a node bar. `label` gives a leaf's text.
    """
    notes: list[list[str]] = [[] for _ in tree.parents]
    for key, values in {"support": np.round(100 * tree.support), **(annotations or {})}.items():
        rows = np.asarray(values, dtype=np.float64).reshape(len(notes), -1).tolist()
        for note, row in zip(notes, rows, strict=True):
            if all(map(math.isfinite, row)):
                # FigTree takes numbers without a point for categories, and then offers no scale for them.
                numbers = ",".join(repr(float(f"{value:.9g}")) for value in row)
                note.append(f"{key}={numbers}" if len(row) == 1 else f"{key}={{{numbers}}}")
    texts = [f"[&{','.join(note)}]" if note else "" for note in notes]
    labels = list(map(label, tree.leaves))
    for leaf in range(len(labels)):
        texts[leaf] = f"{leaf + 1}{texts[leaf]}"
    translation = format_list("TRANSLATE", [f"{at} {text}" for at, text in enumerate(labels, 1)], ",")
    rooting = "R" if len(tree.children[tree.root]) == 2 or annotations else "U"
    command = f"TREE tree1 = [&{rooting}] {tree.bracketed(texts)}"
    return "#NEXUS\n" + format_taxa(labels) + format_block("TREES", translation, command)
