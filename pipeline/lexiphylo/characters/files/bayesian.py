"""Matrices for MrBayes and BEAST 2, whose corrections for ascertainment need different files."""

from collections.abc import Sequence

import numpy as np

from lexiphylo.characters.files.names import ascii_stem, safe_names
from lexiphylo.characters.files.nexus import format_data
from lexiphylo.characters.files.sets import CONCEPT_PREFIX, charsets, format_declaration
from lexiphylo.matrix import MISSING, CharacterMatrix
from lexiphylo.trees.commands import format_block, format_list
from lexiphylo.trees.nexus import format_nexus_tree
from lexiphylo.trees.tree import Tree

_CAUTION = "[The columns of a concept are not independent, so posterior probabilities will be too high.]\n"
_PLACEHOLDERS = """[Each charset starts with a column that no language has. It is not data: import this file
with a template of the Babel package, or give each partition ascertained=true excludefrom=0 excludeto=1.]
"""


def concept_names(matrix: CharacterMatrix) -> list[str]:
    """A safe name for each concept, in the order of their numbers, from labels that read `concept:...`."""
    if matrix.groups is None:
        return []
    names: dict[str, None] = {}
    for number, first in enumerate(np.unique(matrix.groups, return_index=True)[1].tolist(), 1):
        concept, colon, _ = matrix.labels[first].partition(":") if matrix.labels else ("", "", "")
        name = f"{CONCEPT_PREFIX}{(colon and ascii_stem(concept)) or number}"
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(safe_names(list(names)).values())


def format_mrbayes(matrix: CharacterMatrix, concepts: Sequence[str]) -> str:
    """The data and the model. It starts no chain: `mcmc` does."""
    matrix, concepts = _observable(matrix, concepts)
    commands = charsets(matrix.groups, concepts)
    if commands:
        commands.append(format_list(f"PARTITION concepts = {len(concepts)}:", list(concepts), ","))
        commands.append("SET PARTITION=concepts")
    commands.append(
        f"LSET APPLYTO=(all) CODING={'noabsencesites' if matrix.ascertained else 'all'} RATES=gamma"
    )
    data = format_data(matrix.taxa, matrix.cells, "DATATYPE=RESTRICTION")
    return data + (f"\n{_CAUTION}" if concepts else "") + format_block("MRBAYES", *commands)


def format_beast(matrix: CharacterMatrix, concepts: Sequence[str]) -> str:
    """For BEAUti. BEAST corrects by a column of zeros in each partition, unknown where the concept is."""
    matrix, concepts = _observable(matrix, concepts)
    groups = np.zeros(matrix.columns, dtype=np.int32) if matrix.groups is None else matrix.groups
    order = np.argsort(groups, kind="stable")
    cells, groups = matrix.cells[:, order], groups[order]
    if matrix.ascertained and matrix.columns:
        starts = np.unique(groups, return_index=True)[1]
        unknown = np.logical_and.reduceat(cells == MISSING, starts, axis=1)
        cells = np.insert(cells, starts, MISSING * unknown, axis=1)
        groups = np.insert(groups, starts, groups[starts])
    remarks = (_CAUTION if concepts else "") + (_PLACEHOLDERS if matrix.ascertained else "")
    return (
        format_data(matrix.taxa, cells, 'DATATYPE=BINARY SYMBOLS="01"')
        + f"\n{remarks}"
        + format_block("ASSUMPTIONS", *charsets(groups, concepts or ["characters"]))
        + format_declaration(len(groups), "placeholders" if matrix.ascertained else "none")
    )


def format_start_tree(tree: Tree) -> str:
    """MrBayes reads only binary trees without support, so polytomies are split by branches of length 0."""
    parents, lengths = tree.parents.tolist(), tree.filled_lengths().tolist()
    for node, children in enumerate(tree.children):
        for child in children[1:-1]:
            parents[child] = parents[children[-1]] = len(parents)
            parents.append(node)
            lengths.append(np.nan if np.isnan(lengths[child]) else 0.0)
            node = parents[child]
    text = format_nexus_tree(Tree.from_parents(tree.leaves, parents, lengths), label=str)
    return text + "\n[Only for starting a chain: branches of length 0 may be arbitrary.]\n"


def _observable(matrix: CharacterMatrix, concepts: Sequence[str]) -> tuple[CharacterMatrix, Sequence[str]]:
    """Without the columns that ascertainment rules out, and the concepts that are then empty."""
    kept = matrix.attested() if matrix.ascertained else matrix
    if matrix.groups is None or kept.groups is None:
        return kept, concepts
    remain = np.isin(np.unique(matrix.groups), kept.groups)
    return kept, [name for name, remains in zip(concepts, remain, strict=True) if remains]
