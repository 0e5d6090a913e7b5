"""The page that `lexiphylo tree` writes for one word list."""

from collections.abc import Mapping, Sequence

import polars as pl

from lexiphylo.report.correspondences import correspondence_section
from lexiphylo.report.dates import date_section
from lexiphylo.report.drawing import tree_svg
from lexiphylo.report.explorer.section import explorer_section
from lexiphylo.report.explorer.trees import ShownTree
from lexiphylo.report.explorer.words import Words
from lexiphylo.report.layout import CHANGES, LEXICAL_DISTANCE
from lexiphylo.report.methods import Procedure, methods_section
from lexiphylo.report.page import Section, render, render_page
from lexiphylo.report.rejections import rejection_section
from lexiphylo.report.sources import source_section
from lexiphylo.trees.tree import Tree

_ADVICE = "For a test against chance, call analysis.evidence.correspondences(first, second) in Python."
_GQD = "The quartet distance to Glottolog is {:.3f}, where 0 is full agreement and 0.67 is chance."


def wordlist_report(
    *,
    title: str,
    tree: Tree,
    alignments: pl.DataFrame,
    model: pl.DataFrame,
    rejected: pl.DataFrame,
    provenance: Mapping[str, str],
    gqd: float | None = None,
    procedure: Procedure | None = None,
    languages: pl.DataFrame | None = None,
    datasets: pl.DataFrame | None = None,
    branch_words: pl.DataFrame | None = None,
    correspondences: pl.DataFrame | None = None,
    ages: pl.DataFrame | None = None,
    remarks: Sequence[str] = (),
) -> str:
    """One self-contained HTML page. The tree is drawn rooted as given.

    `alignments` is a frame for `Words`. `model` has the pair HMM's parameters. `rejected` has `reason`, and
    any other columns that help to find what was left out; `remarks` say more of the reading.
    """
    unit = LEXICAL_DISTANCE if procedure else CHANGES
    groups = len(procedure.groups) if procedure else 1
    shown = ShownTree(
        tree,
        unit=unit,
        note="" if gqd is None else _GQD.format(gqd),
        is_apart=groups > 1,
        words=Words(alignments, correspondences=correspondences, advice=_ADVICE) if len(alignments) else None,
        branch_words=branch_words,
        ages=ages,
    )
    picture = tree_svg(tree, unit=unit, apart=shown.is_apart)
    is_classified = languages is not None and "family" in languages and languages["family"].count() > 0
    sections = [
        explorer_section([shown], languages, datasets, picture=picture),
        date_section(ages, [provenance["Dates"]] if "Dates" in provenance else []),
        procedure and methods_section([procedure]),
        rejection_section(rejected, remarks=remarks),
        None if datasets is None else source_section(datasets, glottolog=is_classified),
        correspondence_section(model),
        Section("provenance", "Provenance", render("wordlist-provenance.html", provenance=provenance)),
    ]
    facts = {
        "language": len(tree.leaves),
        "separate group": groups * (groups > 1),
        "concept": alignments["concept"].n_unique(),
        "word": alignments.height,
    }
    return render_page(title=title, facts=facts, sections=[section for section in sections if section])
