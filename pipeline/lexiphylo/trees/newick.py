"""Newick text, alone or in NEXUS, read without recursion. Names come back exactly as they were written."""

import math
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.trees.commands import COMMENT, is_nexus, statements
from lexiphylo.trees.nexus import WrittenTree, trees_in_nexus
from lexiphylo.trees.text import parse_file
from lexiphylo.trees.tree import Tree

# An unquoted name may have inner spaces and apostrophes, since people and programs write them.
_TOKEN = re.compile(rf"[(),:;]|[^\s'\[\]][^(),:;\[\]\r\n]*|'[^']*(?:''[^']*)*'|{COMMENT}|\S")
#: Support in a node's annotation: from BEAST, MrBayes, ourselves, FigTree and NHX.
_ANNOTATED = re.compile(r'[&,:]\s*(?:(posterior|prob)|support|label|B)\s*=\s*"?([0-9.eE+-]+)"?\s*[,:\]]')


def read_tree(path: str | Path) -> Tree:
    """Read a Newick or NEXUS file, gzipped or not.

    Of several trees, `FILE#2`, `FILE#last` or `FILE#NAME` picks one.
    """
    file, _, pick = str(path).rpartition("#")
    if Path(path).exists() or not Path(file).is_file():
        file, pick = str(path), ""

    def parse(text: str) -> Tree:
        trees = trees_in_nexus(text) if is_nexus(text) else [WrittenTree("", s, {}) for s in statements(text)]
        _, newick, translation = _picked(trees, pick, Path(file).name)
        return parse_newick(newick, translation)

    return parse_file(Path(file), parse)


def _picked(trees: list[WrittenTree], pick: str, file: str) -> WrittenTree:
    if not any("(" in tree.newick for tree in trees):
        raise LexiphyloError("it holds no tree; give Newick, or NEXUS with a TREES block")
    numbered = {str(number): tree for number, tree in enumerate(trees, 1)} | {"last": trees[-1]}
    found = [tree for tree in trees if not pick or tree.name == pick]
    if len(found) == 1:
        return found[0]
    if pick in numbered:
        return numbered[pick]
    names = [tree.name for tree in trees if tree.name]
    by_name = f", or by its name ({some_of(names, 3)})" if names else ""
    cause = f"{pick!r} is not one of its" if pick else "it holds"
    raise LexiphyloError(f"{cause} {len(trees):,} trees; pick one as {file}#1 or {file}#last{by_name}")


def parse_newick(text: str, translation: Mapping[str, str] | None = None) -> Tree:
    """Read one tree, whose leaves may stand for the names in `translation`.

    Numeric inner labels become support: percentages, unless all are shares of 1. So do annotations such as
    `[&posterior=0.9]`.
    """
    if text.lstrip()[:6].upper() == "#NEXUS":
        raise LexiphyloError("this is NEXUS, not Newick; read its file with read_tree")
    annotated: dict[int, str] = {}
    parents, labels, lengths = [-1], [""], [math.nan]
    node, previous = 0, "("
    for match in _TOKEN.finditer(text):
        token = match[0]
        is_word = token not in {"(", ")", ",", ":", ";", "'", "[", "]"}
        if is_word and token[0] == "[":
            if previous not in "(," and (note := _ANNOTATED.search(token)):
                annotated[node] = f"{_number(note[2]):f}" if note[1] else note[2].removesuffix(".0")
            continue
        if previous == ":":
            valid = math.isfinite(length := _number(token.strip())) and math.isnan(lengths[node])
            lengths[node] = length
        elif previous == ";":
            raise LexiphyloError("the Newick text goes on after its ';'; give one tree")
        elif is_word:
            valid = previous in "(,)"
            labels[node] = token[1:-1].replace("''", "'") if token[0] == "'" else token.strip()
        elif token == ":":
            valid = True
        elif valid := (token == "," and node > 0) or (token == "(" and previous in "(,"):
            parents.append(node if token == "(" else parents[node])
            labels.append("")
            lengths.append(math.nan)
            node = len(parents) - 1
        elif valid := token == ")" and node > 0:
            node = parents[node]
        if not valid and (token != ";" or node or previous == ":"):
            found = f"{token.strip()[:30]!r} at character {match.start() + 1}"
            raise LexiphyloError(f"not valid Newick: unexpected {found}")
        previous = token
    if node or previous == ":" or (len(parents) == 1 and not labels[0]):
        raise LexiphyloError("not valid Newick: the text ends before the tree does")
    inner = set(parents) if annotated or translation else set()
    for node in inner.intersection(annotated):
        labels[node] = annotated[node]
    if translation:
        leaves = [node for node in range(len(labels)) if node not in inner]
        if lost := [
            labels[leaf] for leaf in leaves if labels[leaf].isdigit() and labels[leaf] not in translation
        ]:
            raise LexiphyloError(f"no taxon has the number {some_of(lost)}; add it to TRANSLATE")
        for leaf in leaves:
            labels[leaf] = translation.get(labels[leaf], labels[leaf])
    return _assemble(parents, labels, lengths)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _assemble(parents: list[int], labels: list[str], lengths: list[float]) -> Tree:
    above = np.array(parents)
    counts = np.bincount(above[1:], minlength=len(above))
    leaves, inner = np.flatnonzero(counts == 0), np.flatnonzero(counts)[::-1]
    names = tuple([labels[leaf] for leaf in leaves.tolist()])
    if not all(names):
        raise LexiphyloError("a leaf of the Newick tree has no name")
    # Other labels are the names of clades, or numbers such as dates.
    numbers = {n: value for n in inner.tolist() if labels[n] and 0 <= (value := _number(labels[n])) <= 100}
    are_shares = any("." in labels[node] for node in numbers) and max(numbers.values()) <= 1
    length, support = np.array(lengths), np.full(len(above), np.nan)
    support[list(numbers)] = np.array(list(numbers.values())) / (1 if are_shares else 100)
    length[0] = support[0] = np.nan
    # Most texts need neither the merging nor the checks of `from_parents`, which take as long as parsing.
    is_tidy = 1 not in counts and len(set(names)) == len(names)
    order = np.concatenate([leaves, inner if is_tidy else inner[::-1]])
    renumbered = np.append(np.argsort(order), -1).astype(np.int32)
    build = Tree if is_tidy else Tree.from_parents
    return build(names, renumbered[above[order]], length[order], support[order])
