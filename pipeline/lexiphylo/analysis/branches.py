"""The words behind each branch of a tree."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lexiphylo.alignment.cognates.segments import Indices, numbered
from lexiphylo.alignment.cognates.sites import aligned_cells
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.trees.tree import Tree

EXAMPLES = 3

#: A trait speaks for a branch that has at least this share of its languages, and this `strength`.
_LEAST_SHARE, _LEAST_STRENGTH = 0.8, 0.5


@dataclass(frozen=True, eq=False)
class _Spans:
    """With leaves placed from left to right, each node has those from its `start` to before its `stop`."""

    starts: Indices
    stops: Indices
    #: By k and place: the highest node at which any of the next 2**k leaves meets the one after it.
    meetings: Indices

    @staticmethod
    def of(tree: Tree) -> "_Spans":
        count, sizes = len(tree.leaves), np.array([clade.bit_count() for clade in tree.clades()])
        starts, meetings = np.zeros_like(sizes), np.zeros((count.bit_length(), count), dtype=np.int64)
        for node in range(tree.root, count - 1, -1):
            below = tree.children[node]
            ends = starts[node] + np.cumsum(sizes[below])
            starts[below], meetings[0, ends[:-1] - 1] = ends - sizes[below], node
        # A parent's number is higher than its children's.
        for level in range(1, len(meetings)):
            meetings[level] = np.maximum(
                meetings[level - 1], np.roll(meetings[level - 1], -(2 ** (level - 1)))
            )
        return _Spans(starts, starts + sizes, meetings)

    def ancestors(self, left: Indices, right: Indices) -> Indices:
        level = np.log2(right - left).astype(np.int64)
        return np.maximum(self.meetings[level, left], self.meetings[level, right - 2**level])


def branch_evidence(tree: Tree, words: pl.DataFrame, strongest: int | None = None) -> pl.DataFrame:
    """The concepts of `Comparison.words` that speak for and against each inner branch of a rooted tree.

    `node` is the tree's node below the branch. `verdict` and `kind` are:

    - `for`, `word`: a cognate set that is nearly confined to the branch, and has it as its best fit.
    - `for`, `sound`: the same of one `sound` in a `column`, among the languages that have that set.
    - `against`, `word`: one of two or more sets of a concept that each occur both inside and outside, which
      takes a loan, a parallel change or a mistake if the branch is right. Synonyms are not counted here.

    `inside` of the `inside_of` languages that could have the trait do, and likewise `outside`. `strength` is
    from 0 to 1: for a branch, the languages that are inside and have the trait, over those that are inside or
    have it; against one, the weaker side of the second crossing set, over the branch's smaller side.
    `examples` are some `language`s with their `word`s. `strongest` keeps that many concepts for each node,
    verdict and kind; by default all, or 5 in a tree of more than 300 leaves.
    """
    if unknown := sorted(set(tree.leaves) - set(words["language"].unique())):
        raise LexiphyloError(f"the tree's leaves {some_of(unknown)} have no words; use the tree of this list")
    spans, count = _Spans.of(tree), len(tree.leaves)
    places = pl.DataFrame({"language": tree.leaves, "place": spans.starts[:count]})
    words = words.select("language", "concept", "cognate_set", "tokens", "aligned_tokens", "alignment")
    words = words.join(places, "language").with_columns(trait="cognate_set", group=numbered("concept"))
    # A sound needs two languages that have it, and one that does not.
    cells = aligned_cells(words.filter(pl.len().over("cognate_set") > 2)).join(places, "language")
    cells = cells.with_columns(trait=numbered("site", "sound"), group="site")

    found, strongest = [], strongest or (5 if count > 300 else None)
    for verdict, kind, holders, search in (
        ("for", "word", words, _supported),
        ("for", "sound", cells, _supported),
        ("against", "word", words.filter(pl.col("trait").n_unique().over("group", "place") == 1), _crossed),
    ):
        holders = holders.sort("trait", "place", "tokens").unique(
            ["trait", "place"], keep="first", maintain_order=True
        )
        rows = search(_Traits.of(holders, spans), strongest)
        found.append(_describe(rows, holders).with_columns(verdict=pl.lit(verdict), kind=pl.lit(kind)))
    table = pl.concat(found, how="diagonal").select(
        *("node", "verdict", "kind", "concept", "cognate_set", "column", "sound"),
        *("strength", "inside", "inside_of", "outside", "outside_of", "examples"),
    )
    return table.sort("node", "verdict", "kind", maintain_order=True, descending=[False, True, True])


@dataclass(frozen=True, eq=False)
class _Traits:
    """Who has each trait, and who any of its group, as sorted keys: a number times `size` plus a place."""

    spans: _Spans
    size: int
    holders: Indices
    groups: Indices  # by holder
    attested: Indices

    @staticmethod
    def of(holders: pl.DataFrame, spans: _Spans) -> "_Traits":
        size, (trait, group, place) = spans.stops[-1], holders.select("trait", "group", "place").to_numpy().T
        attested = pl.Series(group * size + place).sort().unique(maintain_order=True).to_numpy()
        return _Traits(spans, size, trait * size + place, group, attested)

    def count(self, examples: Indices, nodes: Indices) -> pl.DataFrame:
        """For the trait of each of these holders and a node, the languages inside and outside."""
        columns = {
            "node": nodes,
            "trait": self.holders[examples] // self.size,
            "group": self.groups[examples],
        }
        for suffix, keys, name in (("_of", self.attested, "group"), ("", self.holders, "trait")):
            limits = (0, self.spans.starts[nodes], self.spans.stops[nodes], self.size)
            low, start, stop, high = (np.searchsorted(keys, columns[name] * self.size + at) for at in limits)
            columns |= {f"inside{suffix}": stop - start, f"outside{suffix}": high - low - (stop - start)}
        return pl.DataFrame(columns).with_columns(holder=start)


def _supported(traits: _Traits, strongest: int | None) -> pl.DataFrame:
    """Only a node at which two neighbouring holders meet can be a trait's best."""
    trait, place = np.divmod(traits.holders, traits.size)
    left = np.flatnonzero(trait[1:] == trait[:-1])
    rows = traits.count(left, traits.spans.ancestors(place[left], place[left + 1]))
    inside, outside = pl.col("inside"), pl.col("outside")
    rows = rows.filter(inside >= _LEAST_SHARE * (inside + outside))
    rows = rows.with_columns(strength=inside / (pl.col("inside_of") + outside))
    rows = rows.sort("strength", "node", descending=[True, False]).unique("trait", keep="first")
    contrast = 2 * outside < pl.col("outside_of")
    return _strongest(rows.filter(contrast, pl.col("strength") >= _LEAST_STRENGTH), strongest)


def _crossed(traits: _Traits, strongest: int | None) -> pl.DataFrame:
    _, firsts, totals = np.unique(traits.holders // traits.size, return_index=True, return_counts=True)
    inner = np.arange(traits.size, len(traits.spans.starts) - 1)
    starts, stops = traits.spans.starts[inner], traits.spans.stops[inner]
    found = [traits.count(inner[:0], inner[:0])]
    for group in np.unique(traits.groups[firsts]):
        sets = np.flatnonzero((traits.groups[firsts] == group) & (totals > 1))
        before = np.zeros((traits.size + 1, len(sets)), dtype=np.int32)
        for column, (first, total) in enumerate(zip(firsts[sets], totals[sets], strict=True)):
            before[traits.holders[first : first + total] % traits.size + 1, column] = 1
        np.cumsum(before, axis=0, out=before)
        inside = before[stops] - before[starts]
        crossing = (inside > 0) & (inside < totals[sets])
        nodes, columns = np.nonzero(crossing & (crossing.sum(axis=1, keepdims=True) > 1))
        found.append(traits.count(firsts[sets[columns]], inner[nodes]))
    second = pl.min_horizontal("inside", "outside").top_k(2).min().over("node", "group")
    rows = pl.concat(found).with_columns(strength=second / pl.min_horizontal("inside_of", "outside_of"))
    return _strongest(rows, strongest)


def _strongest(rows: pl.DataFrame, strongest: int | None) -> pl.DataFrame:
    """Of equally strong traits, those that more languages could have contradicted come first."""
    order = ("strength", "inside_of", "outside_of", "group", "trait")
    rows = rows.sort(order, descending=[True, True, True, False, False])
    return rows.filter(pl.col("group").rle_id().over("node") < strongest) if strongest else rows


def _describe(rows: pl.DataFrame, holders: pl.DataFrame) -> pl.DataFrame:
    shown = pl.int_ranges("holder", pl.col("holder") + pl.col("inside").clip(0, EXAMPLES))
    listed = rows.select(shown).with_row_index().explode("holder")
    listed = listed.with_columns(
        holders.select(examples=pl.struct("language", word="tokens"))[listed["holder"]]
    )
    examples = listed.group_by("index", maintain_order=True).agg("examples")["examples"]
    names = holders.select(pl.col("^(concept|cognate_set|column|sound)$"))[rows["holder"]]
    return rows.hstack(names).with_columns(examples)
