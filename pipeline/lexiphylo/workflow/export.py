"""A run's trees, matrices and evidence, as files for other programs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from lexiphylo.analysis.date_files import date_files
from lexiphylo.analysis.edictor import format_cognates
from lexiphylo.analysis.evidence import EVIDENCE_FILES, Evidence, format_table
from lexiphylo.characters.files.exchange import exchange_files
from lexiphylo.characters.method import DEFAULT
from lexiphylo.folder import write_folder
from lexiphylo.inference.dates.result import DatedTree, Dates
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.tables.dates import AGES, DATED_TREES
from lexiphylo.tables.groups import GROUPS
from lexiphylo.tables.lexical import CHARACTERS, LANGUAGES
from lexiphylo.trees.newick import parse_newick
from lexiphylo.trees.nexus import format_nexus_tree
from lexiphylo.trees.tree import Tree
from lexiphylo.workflow.results import Run, open_run

#: Unrelated groups share no characters, so a matrix of many is nearly all gaps, and of use to no program.
MOST_CELLS = 200_000_000
#: These come first, with the endings that they have after `METHOD-SUBSET`. The rest go in a folder.
_MAIN = {
    "tree.nwk": ".nwk",
    "tree.nex": ".tree.nex",
    "matrix.nex": ".nex",
    "matrix.phy": ".phy",
    "matrix.sets.nex": ".sets.nex",
    "matrix.names.csv": ".names.csv",
}
_IMPRINT = (
    "Release 0.1.0 aligned these words along guide trees, whose imprint the matrix bears: another program "
    "will tend to find them again, with too much support. Run the job again for a matrix without it."
)


def export(
    run: Run | str | Path,
    out: str | Path,
    method: str | None = None,
    subset: str = "full",
    *,
    names: bool = False,
    pair: tuple[str, str] | None = None,
    progress: Callable[[str], object] = lambda line: None,
) -> list[Path]:
    """Write the tree, matrix and evidence of a subset or a group, such as `group-1`, for one method or all.

    With `names`, languages go by their names, as those of a job's `wordlists` always do. A `pair` of
    languages gets its sound correspondences, however large their group is.
    """
    run = run if isinstance(run, Run) else open_run(run)
    methods = [DEFAULT] if subset.startswith("group-") else run.manifest["settings"]["methods"]
    files, chosen = {}, _Subset(run, subset, names)
    paired = run.correspondences(*pair) if pair else None
    for each in [method] if method else methods:
        found, notes = chosen.files(each)
        found |= chosen.dated_files(each)
        found |= {"languages.csv": format_table(chosen.languages)}
        found |= {"notes.txt": "".join(f"{note}\n" for note in notes)} if notes else {}
        for name in [*filter(found.__contains__, _MAIN), *(name for name in found if name not in _MAIN)]:
            files[f"{each}-{subset}{_MAIN.get(name, '-' + name)}"] = found.pop(name).encode()
        for note in notes:
            progress(note)
    if paired is not None:
        rows = paired.with_columns(pl.col("^language_[ab]$").replace(chosen.labels))
        files[f"{DEFAULT}-pair-correspondences.csv"] = format_table(rows).encode()
    write_folder(Path(out), files, "export")
    return [Path(out, name) for name in files]


@dataclass(frozen=True)
class _Subset:
    run: Run
    name: str
    by_name: bool

    @cached_property
    def languages(self) -> pl.DataFrame:
        return self.run.read(LANGUAGES).filter(pl.col("glottocode").is_in(self.run.languages(self.name)))

    @cached_property
    def labels(self) -> dict[str, str]:
        return dict(self.run.read(LANGUAGES, ["glottocode", "name"]).iter_rows()) if self.by_name else {}

    def _tree(self, tree: Tree) -> Tree:
        return replace(tree, leaves=tuple(self.labels.get(key, key) for key in tree.leaves))

    def _matrix(self, method: str) -> CharacterMatrix:
        matrix = self.run.matrix(method, self.name)
        return replace(matrix, taxa=tuple(self.labels.get(key, key) for key in matrix.taxa))

    def dated_files(self, method: str) -> dict[str, str]:
        """Those of the dated groups that lie wholly in the subset."""
        renamed = pl.col("languages").list.eval(pl.element().replace(self.labels))
        ages, trees = self.run.read(AGES, method=method).with_columns(renamed), {}
        for number, newick in self.run.read(DATED_TREES, ["group", "newick"], method=method).rows():
            if set((tree := parse_newick(newick)).leaves) <= set(self.languages["glottocode"]):
                trees[number] = DatedTree.of(
                    self._tree(tree.select(sorted(tree.leaves))), ages.filter(group=number)
                )
        return date_files(Dates(trees, [])) if trees else {}

    def files(self, method: str) -> tuple[dict[str, str], list[str]]:
        """Each file's text, and what their reader must know."""
        run, findings = self.run, self.run.manifest.get("findings", {})
        notes = [findings["Constraint"]] if "Constraint" in findings else []
        if (groups := run.read(GROUPS, method=method)).is_empty():
            files = exchange_files(self._tree(run.tree(method, self.name)), self._matrix(method))
            return files, notes + [_IMPRINT] * (method == DEFAULT)
        notes += [findings[topic] for topic in ("Root", "Cognates", "Dates") if topic in findings]
        forest = run.forest().select(set(self.languages["glottocode"]))
        tree, count = self._tree(forest.tree), len(forest.trees)
        if count > 1:
            notes.append(f"The tree's {count:,} groups meet at one unresolved root.")
            notes.append(f"In the whole study: {findings.get('Relatedness', '')}")
        groups = groups.join(self.languages, "glottocode", "semi")
        columns = len(run.read(CHARACTERS, ["group"], method=method).join(groups, "group", "semi"))
        if count > 1 and columns * len(self.languages) > MOST_CELLS:
            notes += ["Their matrices and words are written one by one: give --subset group-1, and so on."]
            return {"tree.nwk": f"{tree.newick}\n", "tree.nex": format_nexus_tree(tree)}, notes
        files = exchange_files(
            tree, self._matrix(method), replicates=map(self._tree, forest.whole_replicates())
        )
        words = run.words(self.name).with_columns(pl.col("language").replace(self.labels))
        files |= {"alignments.tsv": format_cognates(words)} | Evidence(tree, words).files()
        if not files.keys() >= set(EVIDENCE_FILES):
            notes += ["The languages are too many for all their sound correspondences: give --pair A B."]
        return files, notes
