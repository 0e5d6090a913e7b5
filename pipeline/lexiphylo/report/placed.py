"""The page that `lexiphylo place` writes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from markupsafe import Markup

from lexiphylo.report.drawing import tree_svg
from lexiphylo.report.explorer.section import explorer_section
from lexiphylo.report.explorer.trees import ShownTree
from lexiphylo.report.page import Section, render, render_page
from lexiphylo.report.rejections import rejection_section
from lexiphylo.report.sources import source_section
from lexiphylo.trees.tree import Tree

#: A language's words stand beside those of this many relatives.
_COMPARED = 3
_NOTE = (
    "This is the shape of the run’s tree, with each language that has a relative added. "
    "The run’s own page has its lengths, support and words."
)


def placement_report(
    *,
    title: str,
    tables: Mapping[str, pl.DataFrame],
    tree: Tree,
    excerpts: Mapping[str, Tree],
    known: pl.DataFrame,
    datasets: pl.DataFrame,
    rejected: pl.DataFrame,
    remarks: Sequence[str],
    settings: Mapping[str, object],
) -> str:
    """`tables` has the `languages`, `nearest`, `shared` and `places` of `Placements`.

    `known` has the run's languages, with the explorer's columns and their `group`. `settings` has the
    `version`, `run`, `method`, `threshold` and `replicates`.
    """
    own = {name: table.partition_by("language", as_dict=True) for name, table in tables.items()}
    added = sorted(set(tree.leaves).difference(known["language"]), key=len)
    cards = []
    for row in tables["languages"].to_dicts():
        name = row["language"]
        nearest, shared, places = (
            own[part].get((name,), tables[part].clear()) for part in ("nearest", "shared", "places")
        )
        picture = Markup(tree_svg(excerpts[name], families={name: "placed"})) if name in excerpts else ""
        # A name that the run has already is lengthened in the tree.
        leaf = picture and next(leaf for leaf in added if leaf == name or leaf.startswith(f"{name} ("))
        parts = {"nearest": nearest.to_dicts(), "places": places.to_dicts(), "picture": picture, "leaf": leaf}
        cards.append(row | parts | _compared_words(nearest, shared))
    new = pl.DataFrame(
        [(card["leaf"], "placed", card["verdict"]) for card in cards if card["leaf"]],
        dict.fromkeys(("language", "mark", "remark"), pl.String),
        orient="row",
    )
    bare = replace(tree, support=np.full(len(tree.support), np.nan))
    shown = ShownTree(bare, note=_NOTE, is_apart=known["group"].n_unique() > 1)
    context = {"cards": cards, "known": len(known), **settings}
    sections = [
        Section("placements", "Placements", render("placements.html", **context)),
        explorer_section([shown], pl.concat([known.drop("group"), new], how="diagonal")),
        Section("methods", "Methods", render("placement-methods.html", **context)),
        rejection_section(rejected, remarks=remarks),
        source_section(datasets, glottolog=known["family"].count() > 0),
    ]
    facts: dict[str, int | str] = {
        "language": len(cards),
        "known": f"compared with the {len(known):,} of the run {settings['run']}",
    }
    return render_page(title=title, facts=facts, sections=sections)


def _compared_words(nearest: pl.DataFrame, shared: pl.DataFrame) -> dict[str, Any]:
    """A row for each word that is like one of a near relative's, with those."""
    relatives = nearest.filter("related").head(_COMPARED)
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for row in shared.join(relatives, "glottocode", "semi").sort("concept", "word").to_dicts():
        rows.setdefault((row["concept"], row["word"]), {})[row["glottocode"]] = row["known_word"].replace(
            " ", ""
        )
    return {"relatives": relatives.select("glottocode", "name").rows(), "words": rows}
