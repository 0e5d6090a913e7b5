"""Still pictures of a tree, for files and for the terminal."""

import math
import unicodedata
from collections.abc import Mapping

from lexiphylo.report.layout import CHANGES, NEUTRAL, WEAK, family_colours, lay_out
from lexiphylo.report.page import printable, render
from lexiphylo.trees.loading import TreeLike, as_tree
from lexiphylo.trees.tree import Tree

_ROW, _MARGIN, _TREE_WIDTH = 22, 28, 520
_TEXT_WIDTH = 44


def tree_svg(
    tree: TreeLike,
    names: Mapping[str, str] | None = None,
    families: Mapping[str, str] | None = None,
    *,
    unit: str = CHANGES,
    apart: bool = False,
) -> str:
    """A standalone SVG picture, with branch support in percent and a scale bar.

    `names` gives leaves other labels, and `families` colours them; either may leave some out.
    With `apart`, the root's children are unrelated groups, and are not joined.
    """
    tree = as_tree(tree)
    layout, names, families = lay_out(tree, apart), names or {}, families or {}
    colours = family_colours([families.get(tree.leaves[leaf], "") for leaf in layout.leaves])
    labels = [printable(names.get(leaf) or leaf) for leaf in tree.leaves]
    x = [round(_MARGIN + depth * _TREE_WIDTH, 1) for depth in layout.depths]
    y = {leaf: _MARGIN + row * float(_ROW) for row, leaf in enumerate(layout.leaves)}
    colour = [colours.get(families.get(leaf, ""), NEUTRAL) for leaf in tree.leaves]
    branches: dict[str, list[str]] = {}
    for node in range(len(tree.leaves), len(x) - apart):
        below = layout.children[node]
        y[node] = round((y[below[0]] + y[below[-1]]) / 2, 1)
        colour.append(colour[below[0]] if len({colour[child] for child in below}) == 1 else NEUTRAL)
        branches.setdefault(colour[node], []).append(f"M{x[node]} {y[below[0]]}V{y[below[-1]]}")
        for child in below:
            branches.setdefault(colour[child], []).append(f"M{x[node]} {y[child]}H{x[child]}")
    support = [(x[node], y[node], text) for node, text in enumerate(_percentages(tree)) if text]
    bottom = _MARGIN + len(labels) * _ROW
    right = round(max(x[leaf] + _text_width(label) for leaf, label in enumerate(labels))) + _MARGIN
    legend = {printable(family): shade for family, shade in colours.items()}
    bar = layout.scale_bar(unit)
    picture = render(
        "tree.svg",
        width=right + max((_text_width(family) + 2 * _MARGIN for family in legend), default=0),
        height=max(bottom + 2 * _MARGIN, 2 * _MARGIN + len(legend) * _ROW),
        margin=_MARGIN,
        row=_ROW,
        right=right,
        bottom=bottom,
        branches=branches,
        leaves=[(x[leaf], y[leaf], colour[leaf], labels[leaf]) for leaf in layout.leaves],
        neutral=NEUTRAL,
        support=support,
        weak=WEAK,
        legend=legend,
        bar=bar and (bar[0], round(bar[1] * _TREE_WIDTH, 1)),
    )
    return str(picture)


def tree_text(tree: TreeLike) -> str:
    """The tree in box-drawing characters, roughly to scale, with support in percent beside each fork."""
    layout = lay_out(tree := as_tree(tree))
    labels = [*map(printable, tree.leaves), *_percentages(tree)[len(tree.leaves) :]]
    lines = []
    # Each entry has a node, then how its lines begin: above its own line, on it, and below it.
    stack: list[str | tuple[int, str, str, str]] = [(tree.root, "", "", "")]
    while stack:
        if isinstance(entry := stack.pop(), str):
            lines.append(entry)
            continue
        node, above, own, under = entry
        reach = max(round(layout.depths[node] * _TEXT_WIDTH) - len(own), 1)
        above, own, under = above + " " * reach, own + "─" * reach, under + " " * reach
        if not (below := layout.children[node]):
            lines.append(f"{own} {labels[node]}")
            continue
        half, parts = len(below) // 2, list[str | tuple[int, str, str, str]]()
        for place, child in enumerate(below):
            start = above if place < half else under
            edges = " ┌│" if place == 0 else "│└ " if place == len(below) - 1 else "│├│"
            parts.append((child, start + edges[0], start + edges[1], start + edges[2]))
        parts.insert(half, f"{own}┤ {labels[node]}".rstrip())
        stack.extend(reversed(parts))
    return "\n".join(lines)


def _percentages(tree: Tree) -> list[str]:
    return ["" if math.isnan(share) else f"{100 * share:.0f}" for share in tree.support.tolist()]


def _text_width(text: str) -> int:
    """A generous guess in pixels, as the reader's font is unknown."""
    return sum(
        14 if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF" else 8 + 2 * letter.isupper()
        for letter in text
    )
