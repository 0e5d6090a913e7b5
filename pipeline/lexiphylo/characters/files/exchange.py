"""The files in which a tree and its matrix go on to other programs."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from lexiphylo.characters.files import format_name_table
from lexiphylo.characters.files.bayesian import concept_names, format_beast, format_mrbayes, format_start_tree
from lexiphylo.characters.files.names import safe_names
from lexiphylo.characters.files.nexus import format_data, format_nexus
from lexiphylo.characters.files.phylip import format_phylip
from lexiphylo.characters.files.sets import format_sets
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.commands import format_block, format_list
from lexiphylo.trees.loading import TreeLike, as_tree
from lexiphylo.trees.nexus import Annotations, format_nexus_tree, format_taxa
from lexiphylo.trees.tree import Tree

#: Every path that `exchange_files` may return.
EXCHANGE_FILES = (
    *("tree.nwk", "tree.nex", "dated.nwk", "dated.nex"),
    *("matrix.nex", "matrix.phy", "matrix.names.csv", "matrix.sets.nex"),
    *("safe/names.csv", "safe/tree.nwk", "safe/tree.nex", "safe/dated.nwk", "safe/dated.nex"),
    *("safe/matrix.nex", "safe/matrix.phy", "safe/matrix.sets.nex", "safe/mrbayes.nex", "safe/beast.nex"),
    *("safe/start.nex", "safe/distances.nex", "safe/replicates.nwk"),
)


def exchange_files(
    tree: TreeLike,
    matrix: CharacterMatrix,
    distances: ArrayLike | None = None,
    replicates: Iterable[TreeLike] = (),
    *,
    dated: TreeLike | None = None,
    dated_annotations: Annotations | None = None,
) -> dict[str, str]:
    """The text of each file, by its relative path. Those under `safe/` share names that any program takes.

    `distances` is a square in the order of the matrix's taxa, NaN where unknown. A taxon that the tree lacks
    is left out of the safe files, so that they agree. `dated_annotations` follow the nodes of `dated`.
    """
    tree, safe = as_tree(tree), safe_names(matrix.taxa)
    phylip, names = format_phylip(matrix)
    placed = set(tree.leaves)
    rows = [row for row, name in enumerate(matrix.taxa) if name in placed]
    renamed = replace(matrix, taxa=tuple(safe[matrix.taxa[row]] for row in rows), cells=matrix.cells[rows])
    sets = format_sets(renamed, concepts := concept_names(matrix))
    files = _tree_files("tree", tree, None, safe) | {
        "matrix.nex": format_nexus(matrix),
        "matrix.phy": phylip,
        "matrix.names.csv": format_name_table(names),
        "matrix.sets.nex": "#NEXUS\n" + format_sets(matrix),
        "safe/names.csv": format_name_table({new: name for name, new in safe.items()}, "safe_name"),
        "safe/matrix.nex": format_data(renamed.taxa, renamed.cells) + sets,
        "safe/matrix.phy": format_phylip(renamed)[0],
        "safe/matrix.sets.nex": "#NEXUS\n" + sets,
        "safe/mrbayes.nex": format_mrbayes(renamed, concepts),
        "safe/beast.nex": format_beast(renamed, concepts),
        "safe/start.nex": format_start_tree(_renamed(tree, safe)),
    }
    if dated is not None:
        files |= _tree_files("dated", as_tree(dated), dated_annotations, safe)
    if others := [_renamed(as_tree(other), safe) for other in replicates]:
        files["safe/replicates.nwk"] = "".join(f"{other.newick_with(other.leaves)}\n" for other in others)
    if distances is not None:
        square = np.asarray(distances, dtype=np.float64)
        if square.shape != (len(matrix.taxa),) * 2:
            raise LexiphyloError(f"{len(matrix.taxa)} taxa need a square of distances, not {square.shape}")
        files["safe/distances.nex"] = _format_distances(renamed.taxa, square[np.ix_(rows, rows)])
    return files


def _tree_files(stem: str, tree: Tree, notes: Annotations | None, safe: Mapping[str, str]) -> dict[str, str]:
    renamed = _renamed(tree, safe)
    return {
        f"{stem}.nwk": tree.newick + "\n",
        f"{stem}.nex": format_nexus_tree(replace(renamed, leaves=tree.leaves), notes),
        f"safe/{stem}.nwk": renamed.newick_with(renamed.leaves) + "\n",
        f"safe/{stem}.nex": format_nexus_tree(renamed, notes, label=str),
    }


def _renamed(tree: Tree, safe: Mapping[str, str]) -> Tree:
    if unknown := [name for name in tree.leaves if name not in safe]:
        raise LexiphyloError(f"the matrix has no row for the leaf {some_of(unknown)}; give the tree's matrix")
    return replace(tree, leaves=tuple(safe[name] for name in tree.leaves), lengths=tree.filled_lengths())


def _format_distances(taxa: tuple[str, ...], square: np.ndarray) -> str:
    """A NeighborNet needs every distance, so the largest stands in for those that are unknown."""
    square = np.where(np.eye(len(taxa), dtype=bool), 0.0, square)
    known = np.isfinite(square)
    gaps = int((~known).sum()) // 2
    remark = f"[Pairs without a distance, which are given the largest: {gaps}]\n" if gaps else ""
    square[~known] = square[known].max()
    numbers = " %.6f" * len(taxa)
    rows = [name + numbers % tuple(row.tolist()) for name, row in zip(taxa, square, strict=True)]
    commands = (
        f"DIMENSIONS NTAX={len(taxa)}",
        "FORMAT TRIANGLE=BOTH DIAGONAL LABELS",
        format_list("MATRIX", rows),
    )
    return f"#NEXUS\n{remark}{format_taxa(taxa)}{format_block('DISTANCES', *commands)}"
