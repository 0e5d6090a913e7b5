"""The words behind a tree: each branch's concepts, and the sound correspondences, as tables."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from lexiphylo.alignment.cognates.correspondences import sound_correspondences
from lexiphylo.alignment.cognates.patterns import correspondence_patterns
from lexiphylo.analysis.branches import branch_evidence
from lexiphylo.spreadsheet import format_csv
from lexiphylo.trees.tree import Tree

EVIDENCE_FILES = ("branches.csv", "branch-words.csv", "correspondences.csv", "patterns.csv")
#: Correspondences grow with the square of the languages, so beyond this they are given only on request.
MOST_LANGUAGES = 60


@dataclass(frozen=True, eq=False)
class Evidence:
    """For a rooted tree and its compared words. Each table is computed when it is first asked for."""

    tree: Tree
    words: pl.DataFrame

    @cached_property
    def branches(self) -> pl.DataFrame:
        """A row for each inner branch: the `node` below it, its `support`, `length` and `languages`."""
        tree, inner = self.tree, slice(len(self.tree.leaves), self.tree.root)
        below = list(map(tree.leaves_of, tree.clades()[inner]))
        columns = {
            "node": pl.Series(range(inner.start, inner.stop), dtype=pl.Int64),
            "support": 100 * tree.support[inner],
            "length": tree.lengths[inner],
            "languages": pl.Series(below, dtype=pl.List(pl.String)),
        }
        return pl.DataFrame(columns).with_columns(pl.col("support").round(6).fill_nan(None))

    @cached_property
    def branch_words(self) -> pl.DataFrame:
        """The concepts that speak for and against each `node`'s branch."""
        return branch_evidence(self.tree, self.words)

    def correspondences(self, first: str | None = None, second: str | None = None) -> pl.DataFrame:
        """The sound correspondences of all pairs of languages, of one language's, or of one pair."""
        return (
            self._all_pairs if first is second is None else sound_correspondences(self.words, first, second)
        )

    @cached_property
    def patterns(self) -> pl.DataFrame:
        """The correspondences that recur across the languages."""
        return correspondence_patterns(self.words, self._all_pairs)

    @cached_property
    def _all_pairs(self) -> pl.DataFrame:
        return sound_correspondences(self.words)

    @property
    def lists_all_pairs(self) -> bool:
        return len(self.tree.leaves) <= MOST_LANGUAGES

    def files(self) -> dict[str, str]:
        tables = [self.branches, self.branch_words]
        if self.lists_all_pairs:
            tables += [self._all_pairs, self.patterns]
        return {name: format_table(table) for name, table in zip(EVIDENCE_FILES, tables, strict=False)}


def format_table(table: pl.DataFrame) -> str:
    """As CSV, with semicolons between the items of a list, and colons between the parts of an example."""
    flat = []
    for name, kind in table.schema.items():
        if isinstance(kind, pl.List):
            parts = pl.element().struct.unnest() if isinstance(kind.inner, pl.Struct) else pl.element()
            flat.append(pl.col(name).list.eval(pl.concat_str(parts, separator=": ")).list.join("; "))
    return format_csv(table.with_columns(flat))
