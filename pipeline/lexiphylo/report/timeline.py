"""The picture of dated trees, with a time axis and an interval at each node."""

import math
from typing import Any

import polars as pl

from lexiphylo.report.page import printable, render

_ROW, _MARGIN, _WIDTH, _AXIS = 22, 36, 640, 44
#: A generous guess in pixels, as the reader's font is unknown.
_LETTER = 10
#: Below this support, a branch is dashed.
_DOUBTFUL = 70


def timeline_svg(ages: pl.DataFrame) -> str:
    """A standalone SVG picture of a table of `ages`. Each group has an axis of its own."""
    panels, top = [], _MARGIN
    for rows in ages.sort("group", maintain_order=True).partition_by("group"):
        panels.append(_panel(rows, top))
        top = panels[-1]["bottom"] + _AXIS + _MARGIN
    longest = max(len(leaf["name"]) for panel in panels for leaf in panel["leaves"])
    width = 2 * _MARGIN + _WIDTH + _LETTER * longest
    return str(render("timeline.svg", panels=panels, width=width, height=top + _ROW, margin=_MARGIN))


def _panel(rows: pl.DataFrame, top: int) -> dict[str, Any]:
    span = max(rows["oldest"])
    nodes = {tuple(row["languages"]): row for row in rows.iter_rows(named=True)}
    root = max(nodes, key=len)
    modern = {"age": 0.0, "youngest": 0.0, "oldest": 0.0, "support": None, "calibrated": False}
    nodes = {(name,): modern.copy() for name in root} | nodes
    # From the smallest node up, each adopts the largest ones so far that hold its languages.
    highest: dict[str, tuple[str, ...]] = {}
    for key in (upwards := sorted(nodes, key=len)):
        below = {highest[name] for name in key if name in highest}
        nodes[key]["children"] = sorted(below, key=lambda child: (len(child), child))
        highest |= dict.fromkeys(key, key)
    leaves, waiting = list[dict[str, Any]](), [root]
    while waiting:
        node = nodes[key := waiting.pop()]
        waiting += reversed(node["children"])
        if not node["children"]:
            node.update(name=printable(key[0]), y=top + _ROW * len(leaves))
            leaves.append(node)

    def place(years: float) -> float:
        return round(_MARGIN + _WIDTH * (1 - years / span), 1)

    for node in map(nodes.__getitem__, upwards):
        node.update(x=place(node["age"]), left=place(node["oldest"]), right=place(node["youngest"]))
        node["is_doubtful"] = node["support"] is not None and node["support"] < _DOUBTFUL
        node["children"] = children = [nodes[child] for child in node["children"]]
        if children:
            node["y"] = round((children[0]["y"] + children[-1]["y"]) / 2, 1)
    power = 10 ** math.floor(math.log10(span / 8))
    step = next(power * factor for factor in (1, 2, 5, 10) if span / (power * factor) <= 8)
    return {
        "top": top - _ROW // 2,
        "bottom": top + _ROW * len(leaves),
        "nodes": list(nodes.values()),
        "leaves": leaves,
        "ticks": [(place(step * count), f"{step * count:,.12g}") for count in range(int(span / step) + 1)],
        "middle": place(span / 2),
    }
