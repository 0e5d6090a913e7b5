"""The default recipe's steps for one group of related languages. `tree` and jobs both take them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from lexiphylo.alignment.cognates.compare import align_together, compare_words
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.characters.assemble import matrix_of
from lexiphylo.characters.cognate_sets import code_sets
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.inference.constraint import conformed
from lexiphylo.inference.fit import Fit
from lexiphylo.inference.likeness_tree import Likeness
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.seeds import derive_seed
from lexiphylo.trees.lengths import Square, fit_lengths
from lexiphylo.trees.rooting import root_on_outgroup
from lexiphylo.trees.tree import Tree

#: Replicates come in blocks of this many, which do not depend on each other, and so can be tasks.
REPLICATES_PER_BLOCK = 25
_MAIN_SHARE = 0.75


@dataclass(frozen=True)
class Recipe:
    """How each group's tree is found. Only with `likelihood` is it searched for, `searches` times."""

    seed: int = 1
    bootstrap: int = 100
    likelihood: bool = False
    searches: int | None = None
    threads: int = 1
    #: As `usable_outgroup` returns it.
    outgroup: tuple[str, ...] = ()
    constraint: Tree | None = None

    def random(self, replicate: int) -> np.random.Generator:
        """A replicate's own random numbers, of which the first draw its concepts."""
        return np.random.default_rng(derive_seed(self.seed, "replicate", replicate))

    @property
    def blocks(self) -> list[range]:
        starts = range(0, self.bootstrap, REPLICATES_PER_BLOCK)
        return [range(start, min(start + REPLICATES_PER_BLOCK, self.bootstrap)) for start in starts]


def compare_group(
    words: pl.DataFrame, model: PairHMM, *, clusters: bool = True, partial: bool = True
) -> pl.DataFrame:
    """The words with their sets and alignments. Without `clusters`, each concept is one set."""
    if clusters:
        return compare_words(words, model, partial=partial).words.drop("score_row")
    whole = pl.col("concept").rank("dense").cast(pl.Int64)
    return align_together(words).with_columns(cognate_set=whole, set_by=pl.lit("concept"))


@dataclass(frozen=True, eq=False)
class Group:
    """Related `languages`, sorted, and their `words` as `compare_group` returns them."""

    languages: list[str]
    words: pl.DataFrame
    model: PairHMM
    recipe: Recipe

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness.of(self.model, self.words, self.languages)

    @cached_property
    def matrix(self) -> CharacterMatrix:
        return matrix_of(self.languages, [code_sets(self.words, self.languages)], ascertained=True)

    @cached_property
    def tree(self) -> Tree:
        """Rooted and binary, with lengths."""
        if len(self.languages) == 1:
            return Tree.from_parents(self.languages, [-1])
        mean = self.likeness.mean()
        found = self._fit.tree if self._is_searched else self.likeness.topology(mean)
        rooted = self._rooted(found, mean)
        if self._outgroup:
            rooted = root_on_outgroup(rooted, self._outgroup)
        return fit_lengths(rooted, self.likeness.distances(mean))

    def replicates(self, block: range) -> list[Tree]:
        """Trees from redrawn concepts, each with its own root; none if the words are too few for support."""
        if not self.likeness.can_give_support:
            return []
        randoms = list(map(self.recipe.random, block))
        draws, trees = [self.likeness.draw(random) for random in randoms], []
        if self._is_searched:
            from lexiphylo.inference.bootstrap import replicate_trees

            searched = replicate_trees(self.matrix, self._fit, draws, self.recipe.threads)
        for mean, random in zip(map(self.likeness.mean, draws), randoms, strict=True):
            found = next(searched) if self._is_searched else self.likeness.topology(mean, random)
            tree = self._rooted(found, mean)
            if self._outgroup:
                try:
                    tree = root_on_outgroup(tree, self._outgroup)
                except LexiphyloError:
                    tree = root_on_outgroup(tree, self._outgroup[0])
            trees.append(replace(tree, lengths=np.full(len(tree.lengths), np.nan)))
        return trees

    @cached_property
    def _outgroup(self) -> list[str]:
        return [name for name in self.recipe.outgroup if name in self.languages]

    @property
    def _is_searched(self) -> bool:
        return self.recipe.likelihood and len(self.languages) >= 4

    @cached_property
    def _fit(self) -> Fit:
        from lexiphylo.inference.infer import infer

        recipe, known = self.recipe, self._constraint
        known = known and known.select(name for name in known.leaves if name in self.languages)
        constraint = known if known and known.splits() else None
        return infer(
            self.matrix,
            searches=recipe.searches,
            seed=recipe.seed,
            threads=recipe.threads,
            constraint=constraint,
        )

    @cached_property
    def _constraint(self) -> Tree | None:
        """On this group's languages, and on one from outside if it names any, which fixes the root."""
        if (whole := self.recipe.constraint) is None:
            return None
        inside = [name for name in whole.leaves if name in self.languages]
        outside = [name for name in whole.leaves if name not in self.languages]
        return whole.select(inside + outside[:1]) if len(inside) > 2 else None

    def _rooted(self, tree: Tree, mean: Square) -> Tree:
        """With the branches of any constraint, too."""
        if (constraint := self._constraint) is None:
            return self.likeness.rooted(tree, mean)
        if (outsider := constraint.leaves[-1]) in self.languages:
            return self.likeness.rooted(conformed(tree, constraint), mean)
        tree = self.likeness.rooted(tree, mean)
        count = len(tree.leaves)
        parents = np.where(tree.parents < 0, len(tree.parents), tree.parents) + 1
        above = Tree.from_parents([*tree.leaves, outsider], [*np.insert(parents, count, parents[-1]), -1])
        return root_on_outgroup(conformed(above, constraint), outsider).select(tree.leaves)


def usable_outgroup(outgroup: Sequence[str], groups: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Those that can root the first and largest group, which must hold most of the languages.

    An outgroup from another family is meant for the rest, but would only turn its own family upside down.
    """
    inside = tuple(name for name in outgroup if name in groups[0])
    is_main = len(groups[0]) >= _MAIN_SHARE * sum(map(len, groups))
    return inside if is_main and len(inside) < len(groups[0]) else ()


def describe_root(outgroup: Sequence[str], usable: Sequence[str], option: str) -> str:
    if usable:
        return f"Rooted on {some_of(usable)}."
    told = "The root is estimated, and support allows for its doubt."
    unused = f"The outgroup roots nothing, as the words do not relate it to the rest; see {option}."
    return f"{told} {unused}" if outgroup else told


def known_relatives(constraint: Tree | None) -> list[list[str]]:
    """The languages that a constraint tree puts in one group below its root."""
    if constraint is None:
        return []
    clades = constraint.clades()
    return [constraint.leaves_of(clades[child]) for child in constraint.children[constraint.root]]
