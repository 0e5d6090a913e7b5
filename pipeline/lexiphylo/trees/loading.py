"""Arguments that may be given as a tree of ours or of ete3, as Newick text, or as the path of a file."""

from pathlib import Path

from lexiphylo.errors import LexiphyloError
from lexiphylo.trees.newick import parse_newick, read_tree
from lexiphylo.trees.tree import Ete3Node, Tree

TreeLike = Tree | Ete3Node | str | Path


def as_tree(tree: TreeLike) -> Tree:
    if isinstance(tree, Tree):
        return tree
    if isinstance(tree, str) and tree.lstrip().startswith("(") and tree.rstrip().endswith((";", ")")):
        return parse_newick(tree)
    if isinstance(tree, str | Path):
        return read_tree(tree)
    if isinstance(tree, Ete3Node):
        return Tree.from_ete3(tree)
    raise LexiphyloError(
        f"a {type(tree).__name__} is not a tree; give a lexiphylo or ete3 tree, Newick text or a file's path"
    )
