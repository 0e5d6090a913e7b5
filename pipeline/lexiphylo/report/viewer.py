"""The pages' zoomable tree: this module packs the data, and `static/tree-*.js` draw it."""

import math
from collections.abc import Mapping, Sequence

from markupsafe import Markup

from lexiphylo.report.layout import CHANGES, NEUTRAL, family_colours, lay_out
from lexiphylo.report.page import pack, render
from lexiphylo.trees.tree import Tree


def describe_languages(
    languages: Sequence[str], names: Mapping[str, str] | None, families: Mapping[str, str] | None
) -> dict[str, object]:
    """What the scripts know of each language: its id, its name, and its place among the `families`."""
    names, families = names or {}, families or {}
    colours = family_colours(families[language] for language in languages if families.get(language))
    place = {family: index for index, family in enumerate(colours, 1)}
    return {
        "languages": [[code, names.get(code), place.get(families.get(code, ""), 0)] for code in languages],
        "families": [["", NEUTRAL], *colours.items()],
    }


def tree_viewer(
    trees: Mapping[tuple[str, str], Tree],
    names: Mapping[str, str] | None = None,
    families: Mapping[str, str] | None = None,
    menus: tuple[str, str] = ("Method", "Subset"),
    unit: str = CHANGES,
) -> Markup:
    """A viewer of these trees, rooted as given. The two parts of their keys fill the two `menus`."""
    languages = list(dict.fromkeys(leaf for tree in trees.values() for leaf in tree.leaves))
    number = {language: index for index, language in enumerate(languages)}
    data = describe_languages(languages, names, families) | {
        "trees": [[*key, _pack_tree(tree, number, unit)] for key, tree in trees.items()]
    }
    return render("tree-viewer.html", data=data, menus=menus)


def _pack_tree(tree: Tree, number: Mapping[str, int], unit: str) -> str:
    layout, support = lay_out(tree), tree.support.tolist()
    return pack(
        {
            "forks": [len(layout.children[node]) for node in layout.order],
            "depths": [round(layout.depths[node], 4) for node in layout.order],
            "support": [None if math.isnan(support[at]) else round(100 * support[at]) for at in layout.order],
            "leaves": [number[tree.leaves[leaf]] for leaf in layout.leaves],
            "bar": layout.scale_bar(unit),
        }
    )
