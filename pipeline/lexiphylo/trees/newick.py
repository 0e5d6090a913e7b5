"""Newick text, read without recursion. Names come back exactly as `Tree.newick` wrote them."""

import math
import re
from pathlib import Path

import numpy as np

from lexiphylo.errors import LexiphyloError
from lexiphylo.trees.tree import Tree

# An unquoted name may have inner spaces and apostrophes, since people and programs write them.
_TOKEN = re.compile(r"[(),:;]|[^\s'\[\]][^(),:;\[\]\r\n]*|'[^']*(?:''[^']*)*'|\[[^\]]*\]|\S")


def parse_newick(text: str) -> Tree:
    """Read one tree. Numeric inner labels become support: percentages, unless all are shares of 1."""
    if text.lstrip()[:6].upper() == "#NEXUS":
        raise LexiphyloError("this is NEXUS, not Newick; export the tree as Newick")
    parents, labels, lengths = [-1], [""], [math.nan]
    node, previous = 0, "("
    for match in _TOKEN.finditer(text):
        token = match[0]
        is_word = token not in {"(", ")", ",", ":", ";", "'", "[", "]"}
        if is_word and token[0] == "[":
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
    return _assemble(parents, labels, lengths)


def read_tree(path: str | Path) -> Tree:
    """Read a Newick file."""
    try:
        return parse_newick(Path(path).read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise LexiphyloError(f"{path} is not UTF-8 text; save the tree as UTF-8 Newick") from None
    except LexiphyloError as error:
        raise LexiphyloError(f"{path}: {error}") from None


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
