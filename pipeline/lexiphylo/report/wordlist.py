"""The page that `lexiphylo tree` writes for one word list."""

from collections.abc import Mapping

import polars as pl
from markupsafe import Markup

from lexiphylo.report.alignments import alignment_browser
from lexiphylo.report.correspondences import correspondence_section
from lexiphylo.report.drawing import tree_svg
from lexiphylo.report.layout import lay_out
from lexiphylo.report.page import Section, render, render_page
from lexiphylo.report.rejections import rejection_section
from lexiphylo.report.viewer import tree_viewer
from lexiphylo.trees.tree import Tree


def wordlist_report(
    *,
    title: str,
    tree: Tree,
    alignments: pl.DataFrame,
    model: pl.DataFrame,
    rejected: pl.DataFrame,
    provenance: Mapping[str, str],
    gqd: float | None = None,
) -> str:
    """One self-contained HTML page. The tree is drawn rooted as given.

    `alignments` has `concept`, `language`, `alignment` and perhaps `form`. `model` has the pair HMM's
    parameters. `rejected` has `reason`, and any other columns that help to find a row.
    """
    picture = render(
        "wordlist-tree.html",
        viewer=tree_viewer({("", ""): tree}),
        picture=Markup(tree_svg(tree)),
        has_support=bool((tree.support >= 0).any()),
        gqd=gqd,
    )
    order = [tree.leaves[leaf] for leaf in lay_out(tree).leaves]
    sections = [
        Section("tree", "Tree", picture),
        alignments.height and Section("alignments", "Alignments", alignment_browser(alignments, order)),
        correspondence_section(model),
        rejection_section(rejected),
        Section("provenance", "Provenance", render("wordlist-provenance.html", provenance=provenance)),
    ]
    facts = {
        "languages": len(tree.leaves),
        "concepts": alignments["concept"].n_unique(),
        "aligned words": alignments.height,
        "rejected rows": rejected.height,
    }
    return render_page(
        title=title,
        summary="A maximum-likelihood tree from automatically aligned words, with no cognate coding.",
        facts=facts if gqd is None else facts | {"quartet distance to Glottolog": gqd},
        sections=[section for section in sections if section],
    )
