"""A whole list's words, compared in this process: its groups, and each group's cognate sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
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
        return with_partial_sets_throughout(pl.concat(self.parts, how="diagonal"))

    @cached_property
    def matrix(self) -> CharacterMatrix:
        languages = sorted(name for group in self.kinship.groups for name in group)
        codings = [code_sets(part, languages, part["group"][0], self.words) for part in self.parts]
        return matrix_of(languages, codings, ascertained=True)


def compare_list(
    words: pl.DataFrame,
    model: PairHMM,
    *,
    clusters: bool = True,
    one_family: bool = False,
    known: Sequence[Sequence[str]] = (),
) -> Compared:
    kinship = find_groups(model, lambda: words, one_family=one_family, known=known)
    words = words.join(memberships(kinship, words), "language", maintain_order="left")
    parts, sets, morphemes = [], 0, 0
    for own in words.sort("group", maintain_order=True).partition_by("compared_in", include_key=False):
        parts.append(part := renumbered(compare_group(own, model, clusters=clusters), sets, morphemes))
        sets = part.select(pl.max("cognate_set")).item()
        if "partial_sets" in part:
            morphemes = part.select(pl.col("partial_sets").list.max().max()).item()
    return Compared(kinship, parts)


def memberships(kinship: Kinship, words: pl.DataFrame) -> pl.DataFrame:
    """Each `language`'s `group`, and the first of the groups that its words are `compared_in`.

    Words of different groups are never cognate, unless the list's own judgements say so.
    """
    rows = [(name, number) for number, names in enumerate(kinship.groups, 1) for name in names]
    members = pl.DataFrame(rows, ["language", "group"], orient="row")
    judged = words.select("language", "source", "concept", id="given_sets").explode("id").drop_nulls("id")
    spans = judged.join(members, "language").group_by("source", "concept", "id").agg(pl.col("group").unique())
    first = np.arange(len(kinship.groups) + 1)
    for linked in spans.filter(pl.col("group").list.len() > 1)["group"].to_list():
        first[np.isin(first, first[linked])] = first[linked].min()
    return members.with_columns(compared_in=first[members["group"].to_numpy()])


def renumbered(words: pl.DataFrame, sets: int, morphemes: int) -> pl.DataFrame:
    """With these numbers added to the ids of whole and of partial sets."""
    shifted = pl.when(pl.element() > 0).then(pl.element() + morphemes).otherwise(0)
    return words.with_columns(pl.col("cognate_set") + sets, pl.col("^partial_sets$").list.eval(shifted))


def with_partial_sets_throughout(words: pl.DataFrame) -> pl.DataFrame:
    """Where only some groups mark morphemes, the others' words are partial sets of their own."""
    if "partial_sets" not in words:
        return words
    whole = pl.concat_list(pl.col("cognate_set") + pl.col("partial_sets").list.max().max())
    return words.with_columns(
        pl.coalesce("partial_sets", whole),
        pl.coalesce("partial_alignment", "aligned_tokens"),
        pl.coalesce("partial_sets_by", "set_by"),
    )
