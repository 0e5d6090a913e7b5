"""A run's report, from its tables and manifest alone.

A module of this package adds to the page by defining `study_sections(run) -> list[Section]`.
"""

import importlib
import pkgutil
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from lexiphylo import report
from lexiphylo.alignment.learning import ALIGNING_METHODS
from lexiphylo.report.alignments import alignment_browser
from lexiphylo.report.correspondences import correspondence_section
from lexiphylo.report.drawing import tree_svg
from lexiphylo.report.labels import Labels, read_labels
from lexiphylo.report.layout import lay_out
from lexiphylo.report.page import Section, csv_file, render, render_page
from lexiphylo.report.placement import placement_section
from lexiphylo.report.provenance import is_simulated, provenance_section, source_section
from lexiphylo.report.rejections import rejection_section
from lexiphylo.report.scores import score_section
from lexiphylo.report.viewer import tree_viewer
from lexiphylo.tables import lexical
from lexiphylo.tables.table import StoredRun
from lexiphylo.trees.newick import parse_newick
from lexiphylo.trees.rooting import root_at_midpoint
from lexiphylo.trees.tree import Tree

_SEGMENTS_SHOWN = 100
_SUMMARY = "Trees inferred from word lists, and scored against an expert classification and typology."
_SIMULATED = (
    "These languages are simulated. Their true tree stands in for Glottolog, and simulated features for "
    "Grambank, so the published figures below are not comparable."
)


def render_report(run: StoredRun) -> dict[str, bytes]:
    """`index.html`, `figures/*.svg` and `tables/*.csv`, with whatever the run has computed so far."""
    labels, datasets = read_labels(run), run.read(lexical.DATASETS)
    trees = _read_trees(run, labels)
    sections = [section for section in _lexical_sections(run, labels, trees, datasets) if section]
    has_words = bool(sections)
    for module in pkgutil.iter_modules(report.__path__, f"{report.__name__}."):
        if extension := getattr(importlib.import_module(module.name), "study_sections", None):
            sections += extension(run)
    facts = {
        "languages": len(labels.languages),
        "families and isolates": len(set(map(labels.families.get, labels.languages)) - {None}),
        "tree" if len(trees) == 1 else "trees": len(trees),
        "dataset" if datasets.height == 1 else "datasets": datasets.height,
        "entries read": datasets["entries"].sum(),
    }
    page = render_page(
        title="Language trees from word lists" if has_words else "Language trees",
        summary=_SIMULATED if is_simulated(datasets) else _SUMMARY if has_words else "",
        facts={name: count for name, count in facts.items() if count},
        sections=[*sections, provenance_section(run.manifest)],
        notice=_notice(run.manifest),
    )
    files = {path: content for section in sections for path, content in section.files.items()}
    return {"index.html": page.encode(), **files}


def _read_trees(run: StoredRun, labels: Labels) -> dict[tuple[str, str], Tree]:
    """Rooted trees by method and subset, in the order of the viewer's menus."""

    def place(row: tuple[str, ...]) -> tuple[object, ...]:
        method, subset, *_ = row
        return (
            method not in ALIGNING_METHODS,
            method,
            subset != "full",
            subset.startswith("sample-"),
            labels.subset(subset),
        )

    rows = sorted(run.read(lexical.TREES, ["method", "subset", "newick", "grouped_newick"]).rows(), key=place)
    return {
        (method, subset): parse_newick(grouped) if grouped else root_at_midpoint(parse_newick(newick))
        for method, subset, newick, grouped in rows
    }


def _lexical_sections(
    run: StoredRun, labels: Labels, trees: Mapping[tuple[str, str], Tree], datasets: pl.DataFrame
) -> Iterator[Section | None]:
    full_trees = {method: tree for (method, subset), tree in trees.items() if subset == "full"}
    if (evaluations := run.read(lexical.EVALUATIONS)).height:
        yield score_section(evaluations, run.manifest.get("settings", {}).get("methods", []), labels)
    if trees:
        yield _tree_section(trees, full_trees, labels)
    yield placement_section(full_trees, labels)
    trained = run.read(lexical.MODELS, ["method"])["method"]
    main = next((method for method in ALIGNING_METHODS if method in trained), ALIGNING_METHODS[-1])
    yield _alignment_section(run, main, labels, full_trees.get(main))
    yield correspondence_section(run.read(lexical.MODELS, method=main), with_files=True)
    if datasets.height:
        yield _rejection_section(run)
        yield source_section(datasets, bool(labels.names), run.read(lexical.TYPOLOGY, ["value"]).height > 0)


def _tree_section(
    trees: Mapping[tuple[str, str], Tree], full_trees: Mapping[str, Tree], labels: Labels
) -> Section:
    labelled = {(method, labels.subset(subset)): tree for (method, subset), tree in trees.items()}
    files = {
        f"figures/tree-{method}.svg": tree_svg(tree, labels.names, labels.families).encode()
        for method, tree in full_trees.items()
    }
    viewer = tree_viewer(labelled, labels.names, labels.families)
    return Section("trees", "Trees", render("study-tree.html", viewer=viewer, files=files), files)


def _alignment_section(run: StoredRun, method: str, labels: Labels, tree: Tree | None) -> Section | None:
    words = run.read(lexical.ALIGNMENTS, ["concept", "glottocode", "alignment"], method=method)
    if words.is_empty():
        return None
    if tree:
        order = [tree.leaves[leaf] for leaf in lay_out(tree).leaves]
    else:
        order = sorted(labels.languages, key=lambda code: (labels.families.get(code, ""), labels.name(code)))
    browser = alignment_browser(
        words.rename({"glottocode": "language"}), order, labels.names, labels.families
    )
    return Section("alignments", "Alignments", browser)


def _rejection_section(run: StoredRun) -> Section:
    rejected = run.read(lexical.REJECTED)
    counts = rejected.group_by("reason", "dataset").len("rows").sort("reason", "dataset")
    segments = run.read(lexical.UNKNOWN_SEGMENTS).group_by("segment").agg(pl.col("count").sum())
    commonest = segments.sort("count", "segment", descending=[True, False]).head(_SEGMENTS_SHOWN)
    return rejection_section(rejected, commonest, {"tables/rejected.csv": csv_file(counts)})


def _notice(manifest: Mapping[str, Any]) -> str:
    failures, status = manifest.get("failures", []), manifest.get("status", "complete")
    if status == "complete" and not failures:
        return ""
    table = pl.DataFrame(failures, schema=dict.fromkeys(("stage", "task", "message"), pl.String))
    return render("notice.html", failures=table, status=status)
