"""A tree against Glottolog's classification, or against any other tree."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.evaluation.quartets import Quartets, count_quartets, resolved_quartets
from lexiphylo.trees.glottocodes import glottocodes_of
from lexiphylo.trees.loading import TreeLike, as_tree
from lexiphylo.trees.names import loose_name
from lexiphylo.trees.tree import Tree

if TYPE_CHECKING:
    import polars as pl

    from lexiphylo.corpus.glottolog import Glottolog


@dataclass(frozen=True, eq=False)
class Comparison:
    """The result for the `leaves` that both trees have.

    `left_out` are the tree's other leaves, and `reference_only` the reference's. `matched` gives the
    reference's name, or the glottocode, of each leaf that goes by another. Against Glottolog, `families` is
    the table of `family_monophyly`, with each family's name.
    """

    quartets: Quartets
    reference_quartets: int
    leaves: tuple[str, ...]
    left_out: tuple[str, ...]
    reference_only: tuple[str, ...]
    matched: dict[str, str] = field(default_factory=dict)
    families: "pl.DataFrame | None" = None

    @property
    def gqd(self) -> float | None:
        """The generalised quartet distance; None if no quartet is resolved in both trees."""
        return self.quartets.gqd

    @property
    def unresolved_quartets(self) -> int:
        """Those that the reference resolves and the tree does not. The GQD does not count them."""
        return self.reference_quartets - self.quartets.same - self.quartets.different

    @property
    def gqd_if_resolved(self) -> float | None:
        """The mean GQD if the tree's polytomies were resolved at random: fair beside a binary tree's."""
        wrong = self.quartets.different + 2 * self.unresolved_quartets / 3
        return wrong / self.reference_quartets if self.reference_quartets else None


def compare(
    tree: TreeLike,
    reference: TreeLike | None = None,
    glottolog: "Glottolog | str | Path | None" = None,
    *,
    names: Mapping[str, str] | str | Path | None = None,
) -> Comparison:
    """Measure the generalised quartet distance from `tree` to a `reference` tree, or else to `glottolog`.

    Glottolog may be given as the folder of its CLDF edition. It also matches names with glottocodes, in both
    trees. `names`, a mapping or a table, gives other names or glottocodes for leaves. At least four leaves
    must be shared; the others are left out.
    """
    tree, families = as_tree(tree), None
    other = None if reference is None else as_tree(reference)
    # Imported late, since comparing two trees takes less time than importing Polars.
    if isinstance(names, str | Path):
        from lexiphylo.markov.readers.table import read_names

        names = read_names(names)
    if isinstance(glottolog, str | Path):
        from lexiphylo.corpus.glottolog import read_glottolog

        glottolog = read_glottolog(glottolog)
    called = {
        leaf: (names or {}).get(leaf, leaf) for leaf in (*tree.leaves, *(other.leaves if other else ()))
    }
    codes = {} if glottolog is None else _codes(called, glottolog)
    if other is not None:
        loose = {leaf: loose_name(name) for leaf, name in called.items()}
        by_language = {} if glottolog is None else _language_codes(codes, glottolog)
        matched = _pairs(tree.leaves, other.leaves, [called, loose, codes, by_language])
        own_name = {theirs: leaf for leaf, theirs in matched.items()}
        reference_only = tuple(leaf for leaf in other.leaves if leaf not in own_name)
    elif glottolog is not None:
        other, families = _classify(tree, codes, glottolog)
        matched, reference_only = {leaf: codes[leaf] for leaf in other.leaves}, ()
        own_name = {leaf: leaf for leaf in other.leaves}
    else:
        raise LexiphyloError("give either a reference tree (--reference) or Glottolog's folder (--glottolog)")
    left_out = tuple(leaf for leaf in tree.leaves if leaf not in matched)
    if len(matched) < 4:
        how = "--names" if glottolog else "--names or --glottolog"
        remedy = (
            f"the reference lacks {some_of(left_out)}; match them with {how}" if left_out else "add leaves"
        )
        raise LexiphyloError(f"a quartet needs four leaves, but the trees share {len(matched)}: {remedy}")
    other = replace(other.select(own_name), leaves=tuple(own_name.values()))
    return Comparison(
        count_quartets(tree, other),
        resolved_quartets(other),
        tuple(leaf for leaf in tree.leaves if leaf in matched),
        left_out,
        reference_only,
        {leaf: name for leaf, name in matched.items() if leaf != name},
        families,
    )


def _codes(called: Mapping[str, str], glottolog: "Glottolog") -> dict[str, str]:
    found = glottocodes_of(called.values(), glottolog.languoids["glottocode", "name", "level"].iter_rows())
    return {leaf: found[name] for leaf, name in called.items() if name in found}


def _language_codes(codes: Mapping[str, str], glottolog: "Glottolog") -> dict[str, str]:
    """The same leaves, with each dialect's language in its place."""
    languages = set(glottolog.languoids.filter(level="language")["glottocode"])
    ancestors = dict(glottolog.languoids.filter(level="dialect")["glottocode", "classification"].iter_rows())
    return {
        leaf: next((above for above in ancestors.get(code, ()) if above in languages), code)
        for leaf, code in codes.items()
    }


def _pairs(ours: tuple[str, ...], theirs: tuple[str, ...], keys: list[dict[str, str]]) -> dict[str, str]:
    """Pair leaves one to one: by name, then by each key in turn. Of several alike, the first by name."""
    pairs = {leaf: leaf for leaf in sorted(set(ours) & set(theirs))}
    for key in keys:
        unpaired = sorted(set(theirs).difference(pairs.values()), reverse=True)
        free = {key[leaf]: leaf for leaf in unpaired if leaf in key}
        for leaf in sorted(set(ours).difference(pairs)):
            if leaf in key and key[leaf] in free:
                pairs[leaf] = free.pop(key[leaf])
    return pairs


def _classify(tree: Tree, codes: Mapping[str, str], glottolog: "Glottolog") -> "tuple[Tree, pl.DataFrame]":
    from lexiphylo.evaluation.monophyly import family_monophyly

    placed = glottolog.languoids.drop_nulls("family")
    family_of = dict(placed.select("glottocode", "family").iter_rows())
    families = family_monophyly(tree, {leaf: family_of[c] for leaf, c in codes.items() if c in family_of})
    names = placed.select("family", "family_name").unique("family")
    return glottolog.reference_tree(codes), families.join(names, "family", "left", maintain_order="left")
