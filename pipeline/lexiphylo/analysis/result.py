"""Everything found for one word list, and the files that hold it."""

import io
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path

import numpy as np
import polars as pl

from lexiphylo.analysis.comparison import Compared
from lexiphylo.analysis.date_files import FURTHER, date_files
from lexiphylo.analysis.edictor import format_cognates
from lexiphylo.analysis.evidence import EVIDENCE_FILES, Evidence
from lexiphylo.analysis.page import analysis_page
from lexiphylo.analysis.recipe import Group
from lexiphylo.analysis.steps import Alignments
from lexiphylo.characters.files.exchange import EXCHANGE_FILES, exchange_files
from lexiphylo.corpus.glottolog import Glottolog
from lexiphylo.folder import recorded_files, write_folder
from lexiphylo.inference.dates.result import Dates
from lexiphylo.inference.fit import Fit
from lexiphylo.inference.forest import Forest
from lexiphylo.inference.likeness_tree import FARTHEST
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.report.drawing import tree_svg, tree_text
from lexiphylo.report.layout import LEXICAL_DISTANCE
from lexiphylo.report.timeline import timeline_svg
from lexiphylo.spreadsheet import format_csv
from lexiphylo.trees.lengths import Square
from lexiphylo.trees.tree import Tree
from lexiphylo.wordlist.wordlist import Wordlist

FILES = (
    *EXCHANGE_FILES,
    *EVIDENCE_FILES,
    *("tree.svg", "groups.csv", "alignments.tsv", "alignments.parquet", "rejected.csv", "account.csv"),
    *("ages.csv", "dated.svg", "report.html"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """`gqd` is that of the resolved tree, and None unless Glottolog could be compared with.

    There are no `dates` without calibrations.
    """

    wordlist: Wordlist
    model: pl.DataFrame
    compared: Compared
    families: list[Group]
    forest: Forest
    gqd: float | None
    provenance: dict[str, str]
    loans_left_out: pl.DataFrame
    dates: Dates | None = None
    glottolog: Glottolog | None = None

    @property
    def groups(self) -> list[list[str]]:
        """The lists of related languages, largest first."""
        return self.forest.groups

    @property
    def tree(self) -> Tree:
        """Rooted, with support. Several groups meet at one unresolved root."""
        return self.forest.tree

    @property
    def resolved_tree(self) -> Tree:
        """Binary, with the groups joined by what slight resemblance they have. It is for scoring."""
        return self.forest.resolved

    @property
    def newick(self) -> str:
        return self.tree.newick

    @property
    def dated_newick(self) -> str | None:
        return self.dates.newick if self.dates else None

    @property
    def matrix(self) -> CharacterMatrix:
        return self.compared.matrix

    @cached_property
    def alignments(self) -> Alignments:
        return Alignments.of(self.compared.words)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.tree, self.compared.words)

    @cached_property
    def fit(self) -> Fit | None:
        """That of the largest group's characters on its tree, if it has three languages."""
        from lexiphylo.inference.infer import score

        largest = self.families[0]
        return score(largest.matrix, largest.tree) if len(largest.languages) >= 3 else None

    @cached_property
    def distances(self) -> Square:
        """Between every two languages, in the order of the tree's leaves."""
        square = np.full((len(self.tree.leaves),) * 2, FARTHEST)
        np.fill_diagonal(square, 0)
        for group in (each for each in self.families if len(each.languages) > 1):
            rows = [self.tree.leaves.index(name) for name in group.languages]
            square[np.ix_(rows, rows)] = group.likeness.distances(group.likeness.mean())
        return square

    def report(self) -> str:
        """The report, as one self-contained HTML page."""
        return analysis_page(
            self.wordlist,
            self.compared,
            self.evidence,
            self.families[0].recipe,
            model=self.model,
            provenance=self.provenance,
            gqd=self.gqd,
            dates=self.dates,
            glottolog=self.glottolog,
        )

    def save(self, out: str | Path) -> None:
        """Write `FILES` into a folder, replacing only the unedited files of an earlier call."""
        self.alignments.frame.write_parquet(parquet := io.BytesIO())
        groups = self.compared.words.select("language", "group").unique().sort("group", "language")
        dated = self.dates.largest if self.dates else None
        texts = exchange_files(
            self.tree,
            self.matrix,
            self.distances,
            self.forest.whole_replicates(),
            dated=dated.tree if dated else None,
            dated_annotations=dated.annotations if dated else None,
        )
        texts |= date_files(self.dates) if self.dates else {}
        texts |= {
            "tree.svg": self._picture(),
            "groups.csv": format_csv(
                groups.with_columns(thin=pl.col("language").is_in(self.compared.kinship.thin))
            ),
            "alignments.tsv": self._editable(),
            "rejected.csv": format_csv(self.wordlist.rejected),
            "account.csv": format_csv(self.wordlist.account),
            "report.html": self.report(),
        }
        files = {name: text.encode() for name, text in (texts | self.evidence.files()).items()}
        earlier = [name for name in recorded_files(Path(out), "tree") if name.startswith(FURTHER)]
        files["alignments.parquet"] = parquet.getvalue()
        write_folder(Path(out), dict.fromkeys([*FILES, *earlier]) | files, "tree")

    def _editable(self) -> str:
        """Loans that were left out stay in the file, unjudged, for the next round of editing."""
        loans = self.loans_left_out.with_columns(cognate_set=pl.lit(0, pl.Int64), aligned_tokens="tokens")
        words = pl.concat([self.alignments.frame, loans], how="diagonal")
        if codes := self.wordlist.glottocodes:
            words = words.with_columns(glottocode=pl.col("language").replace_strict(codes, default=None))
        return format_cognates(words)

    def __repr__(self) -> str:
        return "\n".join(
            [tree_text(self.tree), *self._verdict(), *(self.dates.lines() if self.dates else ())]
        )

    def _repr_html_(self) -> str:
        lines = [*self.wordlist.summary(), self.provenance["Cognates"], *self._verdict()]
        lines += self.dates.notes if self.dates else ()
        picture = timeline_svg(self.dates.table) if self.dates else ""
        return self._picture() + picture + "".join(f"<p>{escape(line)}</p>" for line in lines)

    def _picture(self) -> str:
        return tree_svg(self.tree, unit=LEXICAL_DISTANCE, apart=len(self.groups) > 1)

    def _verdict(self) -> list[str]:
        lines = [self.provenance["Relatedness"]] * (len(self.groups) > 1)
        return lines if self.gqd is None else [*lines, f"GQD to Glottolog: {self.gqd:.3f}"]
