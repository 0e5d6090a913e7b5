"""A whole list's words, compared in this process: its groups, and each group's cognate sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.analysis.recipe import compare_group
from lexiphylo.characters.assemble import matrix_of
from lexiphylo.characters.cognate_sets import code_sets
from lexiphylo.inference.relatedness import Kinship, find_groups
from lexiphylo.matrix import CharacterMatrix


@dataclass(frozen=True, eq=False)
class Compared:
    """`parts` are the words that were compared together, with ids that differ between parts."""

    kinship: Kinship
    parts: list[pl.DataFrame]

    @cached_property
    def words(self) -> pl.DataFrame:
        """Where only some parts mark morphemes, the others' words are partial sets of their own."""
        words = pl.concat(self.parts, how="diagonal")
        if "partial_sets" not in words:
            return words
        whole = pl.concat_list(pl.col("cognate_set") + pl.col("partial_sets").list.max().max())
        return words.with_columns(
            pl.coalesce("partial_sets", whole),
            pl.coalesce("partial_alignment", "aligned_tokens"),
            pl.coalesce("partial_sets_by", "set_by"),
        )

    @cached_property
    def matrix(self) -> CharacterMatrix:
        languages = sorted(name for group in self.kinship.groups for name in group)
        codings = [code_sets(part, languages, number) for number, part in enumerate(self.parts, 1)]
        return matrix_of(languages, codings, ascertained=True)


def compare_list(
    words: pl.DataFrame,
    model: PairHMM,
    *,
    clusters: bool = True,
    one_family: bool = False,
    known: Sequence[Sequence[str]] = (),
) -> Compared:
    """Words of different groups are never cognate, unless the list's own judgements say so."""
    languages = words["language"].unique().to_list()
    kinship = find_groups(model, lambda: words, known=[languages] if one_family else known)
    group = pl.col("language").replace_strict(
        {name: number for number, names in enumerate(kinship.groups, 1) for name in names}
    )
    words = words.with_columns(group=group).sort("group", maintain_order=True)
    judged = words.select("source", "concept", "group", id="given_sets").explode("id")
    is_linked = not judged.drop_nulls("id").unique().drop("group").is_unique().all()
    parts, sets, morphemes = [], 0, 0
    for own in [words] if is_linked else words.partition_by("group"):
        part = compare_group(own, model, clusters=clusters).with_columns(pl.col("cognate_set") + sets)
        sets = part.select(pl.max("cognate_set")).item()
        if "partial_sets" in part:
            shifted = pl.when(pl.element() > 0).then(pl.element() + morphemes).otherwise(0)
            part = part.with_columns(pl.col("partial_sets").list.eval(shifted))
            morphemes = part.select(pl.col("partial_sets").list.max().max()).item()
        parts.append(part)
    return Compared(kinship, parts)
