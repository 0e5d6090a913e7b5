"""A run's report, from its tables and manifest alone.

A module of this package adds to the page by defining `study_sections(run) -> list[Section]`.
"""

import importlib
import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from lexiphylo import report
from lexiphylo.alignment.learning import ALIGNING_METHODS
from lexiphylo.report.correspondences import correspondence_section
from lexiphylo.report.dates import date_section
from lexiphylo.report.drawing import tree_svg
from lexiphylo.report.explorer.section import explorer_section
from lexiphylo.report.explorer.trees import ShownTree
from lexiphylo.report.families import family_section
from lexiphylo.report.labels import Labels, read_labels
from lexiphylo.report.languages import run_languages, used_doculects
from lexiphylo.report.methods import methods_section
from lexiphylo.report.page import Section, csv_file, render, render_page
from lexiphylo.report.provenance import provenance_section
from lexiphylo.report.rejections import rejection_section
from lexiphylo.report.run_trees import RunMethod, Weigh, run_methods
from lexiphylo.report.scores import own_score_section, score_section
from lexiphylo.report.sources import is_simulated, source_section
from lexiphylo.report.suspects import marked, suspect_section
from lexiphylo.report.syntax import syntax_trees
from lexiphylo.tables import lexical
from lexiphylo.tables.suspects import SUSPECTS
from lexiphylo.tables.table import StoredRun

_SEGMENTS_SHOWN = 100


def render_report(run: StoredRun, weigh: Weigh | None = None) -> dict[str, bytes]:
    """`index.html`, `figures/*.svg` and `tables/*.csv`, with whatever the run has computed so far.

    `weigh` finds the words for and against each branch, where the run has not stored them;
    """
    labels, doculects, methods = read_labels(run), used_doculects(run), run_methods(run)
    used = doculects.group_by("dataset").agg(pl.sum("words"))
    datasets = (
        run.read(lexical.DATASETS).join(used, "dataset", "left").with_columns(pl.col("words").fill_null(0))
    )
    languages = marked(run_languages(run, doculects), run.read(SUSPECTS))
    trees = [shown for method in methods for shown in method.trees(labels, weigh)]
    found: list[Section | None] = []
    if all_trees := [*trees, *syntax_trees(run, labels)]:
        found.append(explorer_section(all_trees, languages, datasets, files=_figures(trees, labels)))
    found += _findings(run, labels, methods, trees)
    for module in pkgutil.iter_modules(report.__path__, f"{report.__name__}."):
        if extension := getattr(importlib.import_module(module.name), "study_sections", None):
            found += extension(run)
    found += _inputs(run, labels, datasets)
    sections = [section for section in (*found, provenance_section(run.manifest)) if section]
    page = render_page(
        title="Language trees from word lists" if datasets.height else "Language trees",
        facts=_facts(languages.filter(pl.col("language").is_in(labels.languages)), labels, datasets, trees),
        sections=sections,
        notice=_notice(run.manifest, datasets),
    )
    files = {path: content for section in sections for path, content in section.files.items()}
    return {"index.html": page.encode(), **files}


def _full(trees: Sequence[ShownTree]) -> dict[str, ShownTree]:
    return {shown.method: shown for shown in trees if shown.key.endswith("/full")}


def _figures(trees: Sequence[ShownTree], labels: Labels) -> dict[str, bytes]:
    return {
        f"figures/tree-{method}.svg": tree_svg(
            shown.tree, labels.names, labels.families, unit=shown.unit, apart=shown.is_apart
        ).encode()
        for method, shown in _full(trees).items()
    }


def _findings(
    run: StoredRun, labels: Labels, methods: Sequence[RunMethod], trees: Sequence[ShownTree]
) -> Iterator[Section | None]:
    notes = [text for topic, text in run.manifest.get("findings", {}).items() if topic == "Dates"]
    yield from (date_section(method.ages, notes, labels.names) for method in methods)
    supported = {shown.method for shown in trees if (shown.tree.support >= 0).any()}
    finished = {shown.method for shown in trees if shown.subset}
    procedures = [method.procedure(method.name in supported) for method in methods if method.name in finished]
    if any(procedures):
        yield methods_section([procedure for procedure in procedures if procedure])
    evaluations, settings = run.read(lexical.EVALUATIONS), run.manifest.get("settings", {})
    if evaluations.height and settings.get("wordlists"):
        yield own_score_section(evaluations)
    elif evaluations.height:
        is_grouped = any(method.groups.height for method in methods)
        yield score_section(evaluations, settings.get("methods", []), labels, is_grouped)
    yield family_section({method: shown.tree for method, shown in _full(trees).items()}, labels)


def _inputs(run: StoredRun, labels: Labels, datasets: pl.DataFrame) -> Iterator[Section | None]:
    yield suspect_section(run.read(SUSPECTS))
    if datasets.height:
        yield _rejection_section(run)
        has_grambank = run.read(lexical.TYPOLOGY, ["value"]).height > 0
        yield source_section(
            datasets, glottolog=bool(labels.families), grambank=has_grambank, with_files=True
        )
    trained = run.read(lexical.MODELS, ["method"])["method"]
    main = next((method for method in ALIGNING_METHODS if method in trained), ALIGNING_METHODS[-1])
    yield correspondence_section(run.read(lexical.MODELS, method=main), with_files=True)


def _facts(
    languages: pl.DataFrame, labels: Labels, datasets: pl.DataFrame, trees: Sequence[ShownTree]
) -> dict[str, int | str]:
    # A doculect that only has a dialect's code is still one of its list's languages.
    dialects = len(languages.filter(level="dialect", language=pl.col("code")))
    families = languages["family"].drop_nulls().n_unique()
    return {
        "language": len(labels.languages) - dialects,
        "dialect": dialects,
        "families": f"{families:,} Glottolog families and isolates" * (families > 1),
        "concept": max((len(shown.words.concepts) for shown in trees if shown.words), default=0),
        "dataset": len(datasets.filter(pl.col("words") > 0)),
    }


def _rejection_section(run: StoredRun) -> Section:
    rejected = run.read(lexical.REJECTED)
    counts = rejected.group_by("reason", "dataset").len("rows").sort("reason", "dataset")
    segments = run.read(lexical.UNKNOWN_SEGMENTS).group_by("segment").agg(pl.col("count").sum())
    commonest = segments.sort("count", "segment", descending=[True, False]).head(_SEGMENTS_SHOWN)
    remarks = [text for topic, text in run.manifest.get("findings", {}).items() if topic == "Word list"]
    return rejection_section(rejected, commonest, {"tables/rejected.csv": csv_file(counts)}, remarks)


def _notice(manifest: Mapping[str, Any], datasets: pl.DataFrame) -> str:
    schema = dict.fromkeys(("stage", "task", "message"), pl.String)
    return render(
        "notice.html",
        failures=pl.DataFrame(manifest.get("failures", []), schema=schema),
        status=manifest.get("status", "complete"),
        is_simulated=is_simulated(datasets),
    )
