"""Which families a run's trees keep together, and which languages they place elsewhere."""

from collections.abc import Mapping

import polars as pl

from lexiphylo.evaluation.monophyly import family_monophyly, family_placement
from lexiphylo.report.labels import Labels
from lexiphylo.report.page import Section, csv_file, render
from lexiphylo.trees.tree import Tree


def family_section(full_trees: Mapping[str, Tree], labels: Labels) -> Section | None:
    """From each method's tree of the full set. Languages that have no family are listed in any case."""
    findings, tables = {}, {"unplaced": labels.unplaced}
    for method, tree in full_trees.items():
        placed = family_placement(tree, labels.families)
        # A lone family is monophyletic in every tree.
        if placed["family"].n_unique() < 2:
            continue
        strays = placed.filter("outside").select(
            pl.col("language").replace(labels.names), "family", "placed_with", glottocode="language"
        )
        families = family_monophyly(tree, labels.families)
        strays = strays.sort("family", "language", "glottocode")
        findings[method] = {"strays": strays, "families": families}
        tables |= {f"outside-family-{method}": strays, f"monophyly-{method}": families}
    if not findings and labels.unplaced.is_empty():
        return None
    files = {f"tables/{name}.csv": csv_file(table) for name, table in tables.items() if table.height}
    html = render("families.html", findings=findings, unplaced=labels.unplaced, files=files)
    return Section("families", "Families", html, files)
