"""A tree against Glottolog's classification, or against any other tree."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.evaluation.quartets import Quartets, count_quartets
from lexiphylo.trees.loading import as_tree
from lexiphylo.trees.tree import Tree

if TYPE_CHECKING:
    import polars as pl

    from lexiphylo.corpus.glottolog import Glottolog


@dataclass(frozen=True, eq=False)
class Comparison:
    """The result for the `leaves` that both trees have.

    `left_out` are the tree's other leaves, and `reference_only` the reference's. Against Glottolog,
    `families` is the table of `family_monophyly`, with each family's name.
    """

    quartets: Quartets
    leaves: tuple[str, ...]
    left_out: tuple[str, ...]
    reference_only: tuple[str, ...]
    families: "pl.DataFrame | None" = None

    @property
    def gqd(self) -> float | None:
        """The generalised quartet distance; None if no quartet is resolved in both trees."""
        return self.quartets.gqd


def compare(
    tree: Tree | str | Path,
    reference: Tree | str | Path | None = None,
    glottolog: "Glottolog | str | Path | None" = None,
) -> Comparison:
    """Measure the generalised quartet distance from `tree` to either a `reference` tree or `glottolog`.

    A tree may be given as the path of a Newick file, and Glottolog as the folder of its CLDF edition. For
    Glottolog the leaves must be glottocodes. At least four leaves must be shared; the others are left out.
    """
    tree, families = as_tree(tree), None
    if reference is None and glottolog is not None:
        reference, families = _classify(tree, glottolog)
    elif reference is None or glottolog is not None:
        raise LexiphyloError("give either a reference tree (--reference) or Glottolog's folder (--glottolog)")
    reference = as_tree(reference)
    shared = set(tree.leaves) & set(reference.leaves)
    left_out, reference_only = (
        tuple(leaf for leaf in leaves if leaf not in shared) for leaves in (tree.leaves, reference.leaves)
    )
    if len(shared) < 4:
        remedy = f"the reference lacks {some_of(left_out)}; use its names" if left_out else "add leaves"
        raise LexiphyloError(f"a quartet needs four leaves, but the trees share {len(shared)}: {remedy}")
    leaves = tuple(leaf for leaf in tree.leaves if leaf in shared)
    return Comparison(count_quartets(tree, reference), leaves, left_out, reference_only, families)


def _classify(tree: Tree, glottolog: "Glottolog | str | Path") -> "tuple[Tree, pl.DataFrame]":
    # Imported late, since comparing two trees takes less time than importing Polars.
    from lexiphylo.corpus.glottolog import read_glottolog
    from lexiphylo.evaluation.monophyly import family_monophyly

    if isinstance(glottolog, str | Path):
        glottolog = read_glottolog(glottolog)
    placed = glottolog.languoids.drop_nulls("family")
    families = family_monophyly(tree, dict(placed.select("glottocode", "family").iter_rows()))
    names = placed.select("family", "family_name").unique("family")
    return glottolog.reference_tree(tree.leaves), families.join(
        names, "family", "left", maintain_order="left"
    )
