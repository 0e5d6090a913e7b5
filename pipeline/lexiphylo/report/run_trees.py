"""A run's lexical trees, each with its method's words and what they say of its branches."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from lexiphylo.alignment.learning import ALIGNING_METHODS
from lexiphylo.characters.method import DEFAULT
from lexiphylo.report.explorer.trees import ShownTree, nodes_with
from lexiphylo.report.explorer.words import Words
from lexiphylo.report.labels import Labels
from lexiphylo.report.layout import CHANGES, LEXICAL_DISTANCE
from lexiphylo.report.methods import Procedure
from lexiphylo.tables import lexical
from lexiphylo.tables.dates import AGES
from lexiphylo.tables.groups import BRANCH_WORDS, BRANCHES, GROUP_ORDER, GROUPS
from lexiphylo.tables.table import StoredRun
from lexiphylo.trees.newick import parse_newick
from lexiphylo.trees.rooting import root_at_midpoint
from lexiphylo.trees.tree import Tree

#: `analysis.branches.branch_evidence`, which lies in a higher layer. A run stores its results for `default`.
Weigh = Callable[[Tree, pl.DataFrame], pl.DataFrame]

_WORD = ["concept", "glottocode", "asjp"]
#: Aligning all of a concept's words together gives very many columns; beyond this they are not weighed.
_MOST_CELLS = 10**7
_MOST_FORMS = 10**5
_SEARCHED = (
    "The best tree that the searches found, rooted at its midpoint for display. It joins all languages, "
    "related or not: resemblance between families may be due to loans or chance."
)
_BY_SOURCE = (
    " Experts’ cognate sets are never shared between datasets, so this tree tends to group languages by "
    "their source, and can split a subgroup that several datasets cover."
)
_WORD_NOTES = {
    "cc": "These are the experts’ sets; those of different datasets are never merged. They are not aligned.",
    "pmi": "These are automatic clusters. They are not aligned.",
}
_ADVICE = {
    True: "For a test against chance, call open_run(RUN).correspondences(first, second) in Python.",
    False: "For a test against chance, run lexiphylo tree on these languages: see its correspondences.csv.",
}


@dataclass(frozen=True)
class RunMethod:
    run: StoredRun
    name: str

    @cached_property
    def groups(self) -> pl.DataFrame:
        """No rows for a searched method, nor for the default of release 0.1.0."""
        return self.run.read(GROUPS, method=self.name)

    @cached_property
    def ages(self) -> pl.DataFrame:
        return self.run.read(AGES, method=self.name)

    @cached_property
    def words(self) -> Words | None:
        frame = self._read_words().rename({"glottocode": "language"})
        # The written forms would double the size of the largest pages.
        frame = frame.drop("form") if "form" in frame and frame.height > _MOST_FORMS else frame
        is_aligned = self.name in ALIGNING_METHODS
        words = Words(
            frame, _WORD_NOTES.get(self.name, ""), is_aligned, advice=_ADVICE[self.groups.height > 0]
        )
        return words if frame.height else None

    def _read_words(self) -> pl.DataFrame:
        run = self.run
        if self.groups.height:
            return run.read(lexical.ALIGNMENTS, method=self.name).drop("method", "asjp", "group")
        evaluated = run.read(lexical.EVALUATED, [*_WORD, "dataset", "segments", "cognate_sets"])
        evaluated = evaluated.sort("dataset", "segments")
        if self.name == "cc":
            judged = evaluated.explode("cognate_sets").drop_nulls("cognate_sets")
            return judged.rename({"cognate_sets": "set", "asjp": "alignment"}).pipe(_numbered_sets)
        sources = evaluated.drop("cognate_sets").unique(_WORD, keep="first")
        if self.name == "pmi":
            clusters = run.read(lexical.CLUSTERS, method=self.name).join(sources, _WORD, "left")
            return clusters.rename({"cluster": "set", "asjp": "alignment"}).pipe(_numbered_sets)
        return run.read(lexical.ALIGNMENTS, [*_WORD, "alignment"], method=self.name).join(
            sources, _WORD, "left"
        )

    def trees(self, labels: Labels, weigh: Weigh | None) -> Iterator[ShownTree]:
        """The full set's first, then the families' and the samples'."""
        rows = self.run.read(lexical.TREES, ["subset", "newick", "grouped_newick"], method=self.name).rows()
        rows.sort(key=lambda row: (row[0] != "full", row[0].startswith("sample-"), labels.subset(row[0])))
        group_of = dict(self.groups.select("glottocode", "group").rows())
        if not rows and self.words:
            leaves = self.words.frame["language"].unique().sort().to_list()
            unjoined = Tree.from_parents(leaves, [len(leaves)] * len(leaves) + [-1])
            note = "No tree has been computed yet."
            yield ShownTree(unjoined, self.name, self.name, note=note, is_apart=True, words=self.words)
        for subset, newick, grouped in rows:
            tree = parse_newick(grouped) if grouped else root_at_midpoint(parse_newick(newick))
            yield ShownTree(
                tree,
                f"{self.name}/{subset}",
                self.name,
                labels.subset(subset),
                unit=LEXICAL_DISTANCE if grouped else CHANGES,
                note="" if grouped else _SEARCHED + _BY_SOURCE * (self.name == "cc"),
                is_apart=len(set(map(group_of.get, tree.leaves))) > 1,
                words=self.words,
                branch_words=self._weighed(tree, weigh) if subset == "full" else None,
                ages=self.ages if subset == "full" else None,
            )

    def _weighed(self, tree: Tree, weigh: Weigh | None) -> pl.DataFrame | None:
        if (branches := self.run.read(BRANCHES, method=self.name)).height:
            nodes = branches.select("group", "node", own=nodes_with(tree, branches["languages"]))
            stored = self.run.read(BRANCH_WORDS, method=self.name)
            stored = stored.join(nodes.drop_nulls(), ["group", "node"], maintain_order="left")
            return stored.with_columns(node="own")
        if not (weigh and self.words) or set(tree.leaves).difference(
            (frame := self.words.frame)["language"].unique()
        ):
            return None
        if "aligned_tokens" in frame:
            return weigh(tree, frame)
        if frame["alignment"].str.len_bytes().sum() > _MOST_CELLS:
            return None
        # An unread column stands for the alignment of words that have none.
        letters = pl.col("alignment") if self.words.is_aligned else pl.lit("?")
        frame = frame.with_columns(
            tokens="alignment", alignment=letters, aligned_tokens=letters.str.extract_all(".").list.join(" ")
        )
        whole = pl.col("concept").rank("dense").cast(pl.Int64)
        return weigh(tree, frame if self.words.has_sets else frame.with_columns(cognate_set=whole))

    def procedure(self, has_support: bool) -> Procedure | None:
        if not self.words:
            return None
        manifest: Mapping[str, Any] = self.run.manifest
        settings = manifest.get("settings", {})
        inference, pinned = settings.get("inference", {}), settings.get("training", {}).get("pinned")
        return Procedure(
            "guided" if self.name == DEFAULT and not self.groups.height else self.name,
            manifest.get("packages", {}).get("lexiphylo", ""),
            manifest.get("seed", "unknown"),
            self.words.frame,
            model="trained" if not pinned else "packaged" if pinned == "packaged" else "given",
            groups=self.groups.group_by("group").agg("glottocode")["glottocode"].to_list(),
            thin=self.groups.filter("thin")["glottocode"].to_list(),
            loans=settings.get("loans", True),
            is_dated=self.ages.height > 0,
            one_family=inference.get("one_family", False),
            likelihood=not inference.get("guided", True),
            engine="native" if self.groups.height else inference.get("engine", "native"),
            searches=inference.get("searches"),
            outgroup=self.run.read(GROUP_ORDER)["outgroup"].explode().drop_nulls().to_list(),
            constrained=bool(inference.get("constraint")),
            replicates=inference.get("bootstrap", 0) if has_support else 0,
        )


def run_methods(run: StoredRun) -> list[RunMethod]:
    """Those that have a tree or an alignment, the aligning ones first."""
    names = {
        name
        for table in (lexical.TREES, lexical.ALIGNMENTS)
        for name in run.read(table, ["method"])["method"].unique()
    }
    return [
        RunMethod(run, name) for name in sorted(names, key=lambda name: (name not in ALIGNING_METHODS, name))
    ]


def _numbered_sets(words: pl.DataFrame) -> pl.DataFrame:
    return words.with_columns(cognate_set=pl.struct("concept", "set").rank("dense").cast(pl.Int64))
