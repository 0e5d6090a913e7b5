"""What any engine needs of a matrix, and of a tree to score on it."""

from dataclasses import replace

from lexiphylo.characters.files.phylip import format_phylip
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.matrix import MISSING, CharacterMatrix
from lexiphylo.trees.tree import Tree


def check_matrix(matrix: CharacterMatrix) -> None:
    if len(matrix.taxa) < 3:
        raise LexiphyloError(f"a tree needs at least 3 taxa, but the matrix has {len(matrix.taxa)}; add more")
    if not matrix.columns or matrix.cells.min() == MISSING:
        raise LexiphyloError("the matrix has no known cell; give it characters with the states 0 and 1")
    if matrix.ascertained and not (matrix.cells == 1).any():
        raise LexiphyloError("the matrix is ascertained but has no 1; give it characters that some taxon has")


def without_data(matrix: CharacterMatrix) -> tuple[str, ...]:
    """The taxa for which no character is known. In an ascertained matrix, one that no taxon has is none."""
    known = (matrix.attested() if matrix.ascertained else matrix).cells.min(axis=1) != MISSING
    return tuple(name for name, has_data in zip(matrix.taxa, known, strict=True) if not has_data)


def matched_tree(matrix: CharacterMatrix, tree: Tree) -> Tree:
    """The tree with its leaves in the matrix's order."""
    leaves, taxa = set(tree.leaves), set(matrix.taxa)
    faults = []
    if absent := [name for name in matrix.taxa if name not in leaves]:
        faults.append(f"the tree has no leaf {some_of(absent)}")
    if extra := [name for name in tree.leaves if name not in taxa]:
        faults.append(f"the matrix has no row {some_of(extra)}")
    if faults and len(leaves) == len(taxa):
        _, phylip_names = format_phylip(replace(matrix, taxa=tree.leaves))
        if phylip_names.keys() == taxa:
            raise LexiphyloError(
                f"the matrix has PHYLIP's simplified names for the tree's {some_of(extra)}; "
                "give the NEXUS file (matrix.nex from `lexiphylo tree`), which keeps every name"
            )
    if faults:
        raise LexiphyloError(f"{' and '.join(faults)}; the tree's leaves must be exactly the matrix's taxa")
    return tree.select(matrix.taxa)
