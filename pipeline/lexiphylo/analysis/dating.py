"""Dates for the groups that have calibrations, and for no others. `tree` and jobs both take these steps."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lexiphylo.analysis.recipe import Group
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.inference.dates.bounds import Bounds
from lexiphylo.inference.dates.clock import Clock
from lexiphylo.inference.dates.estimate import date_tree
from lexiphylo.inference.dates.result import DatedTree, Dates
from lexiphylo.inference.forest import Forest
from lexiphylo.inference.likeness_tree import FARTHEST
from lexiphylo.inference.support import LEAST_UNITS
from lexiphylo.seeds import derive_seed
from lexiphylo.trees.newick import parse_newick
from lexiphylo.trees.tree import Tree
from lexiphylo.wordlist.calibrations import Calibration

#: Intervals rest on this many replicates, whatever number gives the support.
REPLICATES = 50
_LEARNT = Clock()


def by_group(
    calibrations: Sequence[Calibration], groups: Sequence[Sequence[str]]
) -> dict[int, list[Calibration]]:
    """The calibrations of each group that they can date, by its number from 1."""
    group_of = {name: number for number, names in enumerate(groups, 1) for name in names}
    found: dict[int, list[Calibration]] = {}
    for each in sorted(calibrations):
        first = each.languages[0]
        if others := [name for name in each.languages if group_of[name] != group_of[first]]:
            raise LexiphyloError(
                f"the calibration {each} joins {first!r} with {some_of(others)}, but the words show no "
                "relation between them, or are too few; name only languages of one group"
            )
        found.setdefault(group_of[first], []).append(each)
    datable = {
        number: own
        for number, own in sorted(found.items())
        if len(groups[number - 1]) > 1 and any(each.youngest for each in own)
    }
    if not datable:
        lone = some_of(each.languages[0] for each in calibrations if each.youngest)
        raise LexiphyloError(f"nothing can be dated, as no relative of {lone} was found; calibrate a group")
    return datable


def date_groups(
    groups: Sequence[Group], forest: Forest, calibrations: Mapping[int, list[Calibration]]
) -> Dates:
    """`calibrations` are those of `by_group`."""
    trees = {
        number: date_group(groups[number - 1], forest.replicates[number - 1], own)
        for number, own in calibrations.items()
    }
    notes = describe_dates(calibrations, forest.groups)
    for number, dated in trees.items():
        notes += describe_root(number, dated.tree, forest.trees[number - 1])
    return Dates(trees, notes)


def describe_dates(
    calibrations: Mapping[int, list[Calibration]], groups: Sequence[Sequence[str]]
) -> list[str]:
    notes = [
        "Ages are in years before the present, from a relaxed clock, with 95% intervals. "
        "Languages without a calibration of their own count as spoken today."
    ]
    for number, own in calibrations.items():
        if not any(len(each.languages) > 1 and each.youngest for each in own):
            notes.append(
                f"No ancestor in group {number} has a least age, so its dates lean on the rate that is usual "
                "in other families."
            )
    if undated := [name for at, names in enumerate(groups, 1) if at not in calibrations for name in names]:
        notes.append(f"No dates for {some_of(undated)}: that takes a calibrated group of related languages.")
    return notes


def describe_root(number: int, dated: Tree, undated: Tree) -> list[str]:
    """A note, if the two trees of this group differ in their roots."""
    if set(dated.clades()) == set(undated.select(dated.leaves).clades()):
        return []
    return [
        f"The clock moves the root of group {number}: it parts {some_of(_smaller_side(dated))} from the rest."
    ]


def date_group(
    group: Group, replicates: Sequence[Tree], calibrations: Sequence[Calibration], clock: Clock = _LEARNT
) -> DatedTree:
    """`replicates` are those that gave the group its support, if any did."""
    likeness, recipe = group.likeness, group.recipe
    # The same draws from which the replicates were made.
    draws = [likeness.draw(recipe.random(number)) for number in range(REPLICATES)]
    _check_signal(group, draws)
    trees = [*replicates[:REPLICATES], *group.replicates(range(len(replicates), REPLICATES))]
    # Two languages have no replicate trees.
    trees = list(map(_in_order, trees or [group.tree] * REPLICATES))
    dated = date_tree(
        Bounds(group.tree, calibrations),
        likeness.distances(likeness.mean()),
        zip(trees, map(likeness.distances, map(likeness.mean, draws)), strict=True),
        clock,
        seed=derive_seed(recipe.seed, "dates"),
        rooted=recipe.constraint is not None or not set(recipe.outgroup).isdisjoint(group.languages),
    )
    return replace(
        dated,
        tree=Forest([dated.tree], [list(replicates)], group.tree, recipe.constraint, recipe.outgroup).tree,
    )


def _check_signal(group: Group, draws: Sequence[np.ndarray]) -> None:
    """Words that are no more alike than by chance fit any age. Declaring them related changes nothing."""
    likeness, side = group.likeness, _smaller_side(group.tree)
    if (likeness.has.sum(axis=1) >= min(3, len(group.languages))).sum() < LEAST_UNITS:
        raise LexiphyloError(
            f"{some_of(group.languages)} need {LEAST_UNITS} shared concepts to be dated; add more"
        )
    inside = np.isin(group.languages, side)
    across = np.ix_(inside, ~inside)
    left = [(likeness.mean(draw) - likeness.chance)[across].mean() for draw in draws]
    if np.mean(left) - 2 * np.std(left) < math.exp(-FARTHEST) / 2:
        raise LexiphyloError(
            f"the words of {some_of(side)} are no more like the others' than chance allows, so their split "
            "cannot be dated; drop those languages, or the calibrations"
        )


def _in_order(tree: Tree) -> Tree:
    """Numbered as after being stored, so that a job's chains take the same steps as those of `tree`."""
    return parse_newick(tree.newick).select(tree.leaves)


def _smaller_side(tree: Tree) -> list[str]:
    clades = tree.clades()
    return min((tree.leaves_of(clades[child]) for child in tree.children[tree.root]), key=len)
