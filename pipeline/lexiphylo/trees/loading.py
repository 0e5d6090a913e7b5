"""Arguments that may be given either as a tree or as the path of its file."""

from pathlib import Path

from lexiphylo.trees.newick import read_tree
from lexiphylo.trees.tree import Tree


def as_tree(tree: Tree | str | Path) -> Tree:
    return tree if isinstance(tree, Tree) else read_tree(tree)
