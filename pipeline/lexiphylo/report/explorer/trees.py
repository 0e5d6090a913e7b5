"""A tree as the explorer shows it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from lexiphylo.report.explorer.packing import pack
from lexiphylo.report.explorer.words import Words
from lexiphylo.report.layout import CHANGES, PALETTE, family_colours, lay_out
from lexiphylo.trees.tree import Tree


@dataclass(frozen=True, eq=False)
class ShownTree:
    """A rooted tree. `key` names it in the address, and `method` and `subset` in the two menus.

    `is_apart` means that the root only holds unrelated groups together. `branch_words` is the frame of
    `branch_evidence`. `ages` has a clade's `languages`, `age`, `youngest`, `oldest` and `calibrated`.
    """

    tree: Tree
    key: str = "tree"
    method: str = ""
    subset: str = ""
    unit: str = CHANGES
    note: str = ""
    is_apart: bool = False
    words: Words | None = None
    branch_words: pl.DataFrame | None = None
    ages: pl.DataFrame | None = None

    def packed(self, numbers: Mapping[str, int], families: Mapping[str, str]) -> str:
        """The nodes from the top down, each before its descendants."""
        tree, layout = self.tree, lay_out(self.tree, self.is_apart)
        places = np.argsort(layout.order).tolist()
        leaves = [tree.leaves[leaf] for leaf in layout.leaves]
        kinds = [families.get(leaf, "") for leaf in leaves]
        if self.is_apart and not any(kinds):
            clades = tree.clades()
            sizes = [clades[group].bit_count() for group in layout.children[tree.root]]
            kinds = [str(group) if size > 1 else "" for group, size in enumerate(sizes) for _ in range(size)]
        shades = family_colours(kinds) if len(set(kinds)) > 1 else {}
        lengths, support = tree.lengths[layout.order].tolist(), (100 * tree.support[layout.order]).tolist()
        traits = None
        if self.words and self.branch_words is not None:
            traits = self.words.traits(self.branch_words, places)
        return pack(
            {
                "forks": [len(layout.children[node]) for node in layout.order],
                "lengths": [float(f"{length:.6g}") if math.isfinite(length) else None for length in lengths],
                "support": [None if math.isnan(percent) else round(percent) for percent in support],
                "leaves": [numbers[leaf] for leaf in leaves],
                "shades": [PALETTE.index(shades[kind]) if kind in shades else -1 for kind in kinds],
                "traits": traits,
                "ages": self._ages(places),
            }
        )

    def _ages(self, places: list[int]) -> dict[int, tuple[object, ...]]:
        if self.ages is None:
            return {}
        rows = self.ages.with_columns(node=nodes_with(self.tree, self.ages["languages"])).drop_nulls("node")
        ages = rows.select("node", pl.col("age", "youngest", "oldest").round(), "calibrated")
        return {places[row[0]]: row[1:] for row in ages.rows()}


def nodes_with(tree: Tree, clades: pl.Series) -> pl.Series:
    """For each list of languages, the node that has just those, or null."""
    bits = {name: 1 << leaf for leaf, name in enumerate(tree.leaves)}
    nodes = {clade: node for node, clade in enumerate(tree.clades())}
    found = (nodes.get(sum(bits.get(name, 2 ** len(bits)) for name in names)) for names in clades.to_list())
    return pl.Series(found, dtype=pl.Int64)
