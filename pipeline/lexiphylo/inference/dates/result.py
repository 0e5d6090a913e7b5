"""Dated trees, and the table of their ages."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.errors import some_of
from lexiphylo.tables.dates import AGES
from lexiphylo.trees.lengths import members
from lexiphylo.trees.nexus import Annotations
from lexiphylo.trees.tree import Tree


@dataclass(frozen=True, eq=False)
class DatedTree:
    """A rooted tree with lengths in years. The arrays follow its nodes, in years before the present.

    `youngest` and `oldest` end a 95% interval for the common ancestor of a node's languages, whether or not
    these are a true group.
    """

    tree: Tree
    ages: NDArray[np.float64]
    youngest: NDArray[np.float64]
    oldest: NDArray[np.float64]
    calibrated: NDArray[np.bool_]

    @staticmethod
    def of(tree: Tree, table: pl.DataFrame) -> "DatedTree":
        """From a tree in years and the rows that `table` gave for it."""
        rows = table.select("languages", "age", "youngest", "oldest", "calibrated").rows()
        known = {tuple(sorted(languages)): rest for languages, *rest in rows}
        *years, calibrated = np.array([known.get(tuple(each), [0.0] * 4) for each in _languages(tree)]).T
        return DatedTree(tree, years[0], years[1], years[2], calibrated > 0)

    @property
    def annotations(self) -> Annotations:
        """By the names that FigTree's users know. Its heights count from the youngest leaf."""
        interval, base = np.column_stack([self.youngest, self.oldest]), self.ages.min()
        interval[self.youngest == self.oldest] = np.nan
        return {"age": self.ages, "height": self.ages - base, "height_95%_HPD": interval - base}

    def table(self, group: int) -> pl.DataFrame:
        """The root, then every other ancestor and ancient language, each before its descendants."""
        columns = {
            "group": np.full(len(self.ages), group),
            "languages": _languages(self.tree),
            "age": self.ages,
            "youngest": self.youngest,
            "oldest": self.oldest,
            "support": (100 * self.tree.support).round(6),
            "calibrated": self.calibrated,
        }
        frame = pl.DataFrame(columns, AGES.file_schema, nan_to_null=True)[self.tree.preorder()]
        return frame.filter((pl.col("languages").list.len() > 1) | (pl.col("oldest") > 0))


@dataclass(frozen=True, eq=False)
class Dates:
    """The `trees` of the calibrated groups, by their numbers from 1, and `notes` for the reader."""

    trees: dict[int, DatedTree]
    notes: list[str]

    @property
    def largest(self) -> DatedTree:
        return self.trees[min(self.trees)]

    @property
    def newick(self) -> str:
        """That of the largest dated group. Unrelated groups share no dated tree."""
        return self.largest.tree.newick

    @cached_property
    def table(self) -> pl.DataFrame:
        return pl.concat(dated.table(group) for group, dated in sorted(self.trees.items()))

    def lines(self) -> list[str]:
        """The table, for a terminal."""
        rows = self.table.select("age", "youngest", "oldest", "languages").rows()
        return [f"{'Age':>8}  {'95% interval':18}Ancestor of, or ancient language"] + [
            f"{age:8g}  {f'{youngest:g} to {oldest:g}':18}{some_of(languages, 4)}"
            for age, youngest, oldest, languages in rows
        ]

    def _repr_svg_(self) -> str:
        from lexiphylo.report.timeline import timeline_svg

        return timeline_svg(self.table)


def _languages(tree: Tree) -> list[list[str]]:
    names = np.array(tree.leaves, dtype=object)
    return [sorted(names[inside > 0]) for inside in members(tree)]
