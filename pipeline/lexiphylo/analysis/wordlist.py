"""From a word list to a rooted tree with support, and to the files that go with it."""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from lexiphylo.analysis.edictor import format_edictor
from lexiphylo.analysis.steps import Alignments, Model, as_model, as_wordlist, code_words
from lexiphylo.characters.files import format_name_table, format_nexus, format_phylip
from lexiphylo.corpus.glottolog import Glottolog, read_glottolog
from lexiphylo.errors import some_of
from lexiphylo.folder import check_folder, write_folder
from lexiphylo.inference.fit import Fit
from lexiphylo.inference.infer import infer
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.report.drawing import tree_svg, tree_text
from lexiphylo.spreadsheet import format_csv
from lexiphylo.trees.rooting import check_outgroup, root_at_midpoint, root_on_outgroup
from lexiphylo.trees.tree import Tree
from lexiphylo.wordlist.reading import Wordlist

FILES = (
    *("tree.nwk", "tree.svg", "alignments.tsv", "alignments.parquet", "matrix.nex", "matrix.phy"),
    *("matrix.names.csv", "rejected.csv", "report.html"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """Everything found for one word list. `gqd` is None unless Glottolog could be compared with."""

    wordlist: Wordlist
    model: pl.DataFrame
    alignments: Alignments
    matrix: CharacterMatrix
    fit: Fit
    gqd: float | None
    provenance: dict[str, str]

    @property
    def tree(self) -> Tree:
        return self.fit.tree

    @property
    def newick(self) -> str:
        return self.tree.newick

    def report(self) -> str:
        """The report, as one self-contained HTML page."""
        from lexiphylo.report.wordlist import wordlist_report

        return wordlist_report(
            title=self.wordlist.name,
            tree=self.tree,
            alignments=self.alignments.frame,
            model=self.model,
            rejected=self.wordlist.rejected,
            provenance=self.provenance,
            gqd=self.gqd,
        )

    def save(self, out: str | Path) -> None:
        """Write `FILES` into a folder, replacing only the unedited files of an earlier call."""
        phylip, names = format_phylip(self.matrix)
        self.alignments.frame.write_parquet(parquet := io.BytesIO())
        texts = {
            "tree.nwk": self.newick + "\n",
            "tree.svg": tree_svg(self.tree),
            "alignments.tsv": format_edictor(self.alignments.frame),
            "matrix.nex": format_nexus(self.matrix),
            "matrix.phy": phylip,
            "matrix.names.csv": format_name_table(names),
            "rejected.csv": format_csv(self.wordlist.rejected),
            "report.html": self.report(),
        }
        files = {name: text.encode() for name, text in texts.items()}
        write_folder(Path(out), files | {"alignments.parquet": parquet.getvalue()}, "tree")

    def __repr__(self) -> str:
        return "\n".join([tree_text(self.tree), *self._verdict()])

    def _repr_html_(self) -> str:
        lines = [*self.wordlist.summary(), *self._verdict()]
        return tree_svg(self.tree) + "".join(f"<p>{escape(line)}</p>" for line in lines)

    def _verdict(self) -> list[str]:
        return [] if self.gqd is None else [f"GQD to Glottolog: {self.gqd:.3f}"]


def tree_from_wordlist(
    wordlist: Wordlist | str | Path | Any,
    out: str | Path | None = None,
    *,
    outgroup: str | Iterable[str] | None = None,
    glottolog: Glottolog | str | Path | None = None,
    model: Model = None,
    clusters: bool = True,
    bootstrap: int = 100,
    searches: int | None = None,
    seed: int = 1,
    threads: int = 1,
    progress: Callable[[str], object] = lambda line: None,
    **reading: Any,
) -> Analysis:
    """Align a word list, infer its tree and, given `out`, write the results there.

    The tree is rooted on the `outgroup`, or else at its midpoint. Support comes from `bootstrap`
    replicates that draw whole concepts. `reading` holds the options of `read_wordlist`.
    """
    if out is not None:
        check_folder(Path(out), FILES, "tree")
    words = as_wordlist(wordlist, **reading)
    outgroup = [outgroup] if isinstance(outgroup, str) else list(outgroup or ())
    if outgroup:
        check_outgroup(words.languages, outgroup)
    parameters = as_model(model)
    if isinstance(glottolog, str | Path):
        glottolog = read_glottolog(glottolog)
    for line in words.summary():
        progress(line)

    matrix, alignments, guide = code_words(words.words, parameters, clusters)
    progress(f"Searching for the tree of {matrix.columns:,} characters.")
    fit = infer(matrix, searches=searches, seed=seed, threads=threads, guide=guide, bootstrap=bootstrap)
    fit = replace(fit, tree=root_on_outgroup(fit.tree, outgroup) if outgroup else root_at_midpoint(fit.tree))
    gqd = None if glottolog is None else _distance(fit.tree, words.glottocodes, glottolog, progress)

    provenance = {
        "Program": f"lexiphylo {version('lexiphylo')}",
        "Word list": " ".join(words.summary()),
        "Pair HMM": "packaged"
        if model is None
        else Path(model).name
        if isinstance(model, str | Path)
        else "given",
        "Characters": f"{matrix.columns:,}, from alignments" + (" and word clusters" if clusters else ""),
        "Search": "maximum likelihood" + (", leaning towards the guide tree" if guide else ""),
        "Log-likelihood": f"{fit.log_likelihood:.2f}",
        "Support": f"{bootstrap} bootstrap replicates of whole concepts" if bootstrap else "none",
        "Root": "on the outgroup " + ", ".join(outgroup) if outgroup else "at the midpoint",
        "Seed": str(seed),
    }
    analysis = Analysis(words, parameters, alignments, matrix, fit, gqd, provenance)
    if out is not None:
        analysis.save(out)
    return analysis


def _distance(
    tree: Tree, glottocodes: dict[str, str], glottolog: Glottolog, progress: Callable[[str], object]
) -> float | None:
    """The GQD over the languages that Glottolog places."""
    from lexiphylo.evaluation.quartets import count_quartets

    unplaced = set(glottolog.unplaced(glottocodes.values()))
    placed = {name: code for name, code in glottocodes.items() if code not in unplaced}
    if len(placed) < 4:
        progress("No GQD: fewer than four languages have a glottocode that Glottolog places.")
        return None
    if others := [name for name in tree.leaves if name not in placed]:
        progress(f"Left out of the GQD, having no place in Glottolog: {some_of(others)}.")
    gqd = count_quartets(tree, glottolog.reference_tree(placed)).gqd
    if gqd is None:
        progress("No GQD: Glottolog has no subgroup among these languages.")
    return gqd
