"""The default method's trees, as stored."""

import polars as pl

from lexiphylo.inference.forest import Forest
from lexiphylo.trees.newick import parse_newick
from lexiphylo.trees.tree import Tree


def stored_forest(order: pl.DataFrame, trees: pl.DataFrame, replicates: pl.DataFrame) -> Forest:
    """From the rows of `group_order`, `group_trees` and `replicates`."""
    drawn = dict(replicates.sort("replicate").group_by("group").agg("newick").rows())
    groups, newicks = trees.sort("group").select("group", "newick")
    found, constraint = list(map(_sorted, newicks)), order["constraint"].item()
    return Forest(
        found,
        [list(map(_sorted, drawn.get(group, ()))) for group in groups],
        parse_newick(order["newick"].item()).select(tree.leaves[0] for tree in found),
        parse_newick(constraint) if constraint else None,
        tuple(order["outgroup"].item()),
    )


def _sorted(newick: str) -> Tree:
    tree = parse_newick(newick)
    return tree.select(sorted(tree.leaves))
