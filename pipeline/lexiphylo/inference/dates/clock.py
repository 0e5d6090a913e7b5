"""A relaxed clock: from the distances between languages to samples of their tree's ages."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lexiphylo.inference.dates.bounds import Bounds
from lexiphylo.inference.dates.chain import Floats, Integers, Setting, State, ancestor_ages, run_chain
from lexiphylo.trees.lengths import Square, fit_lengths
from lexiphylo.trees.tree import Tree

#: How far saturation, the logarithm of noise, and tempo are taken to differ between families.
_DIFFERENCES = np.array([0.15, 0.6, 0.5])
#: The usual scatter of a length's logarithm, and the share of the tree's height that all lengths are given.
_SCATTER, _SLACK = 0.35, 0.1
#: As a logarithm, by how much the clock must prefer another root to the one that the words suggest.
_ROOT_COST = 2.0


@dataclass(frozen=True)
class Clock:
    """All that is learnt from published dated trees. `benchmarks/dates.py` refits it."""

    #: How fast distance falls behind time, as the words that change easily are used up.
    saturation: float = 0.3
    #: The length that transcription and the choice among synonyms add to each language's own branch.
    noise: float = 0.02
    #: How much splits crowd towards the present. At 1, two lineages became all the others at a steady rate.
    tempo: float = 1.0
    #: The usual length for a year. It counts for little unless only ancient languages are calibrated.
    rate: float = 3.4e-4
    #: Factors on the ends of an interval, for the errors that no replicate shows, such as those from loans.
    #: A language in the wrong place makes its common ancestors too old, so the young end needs more.
    younger: float = 0.4
    older: float = 1.05

    def varied(self, random: np.random.Generator) -> "Clock":
        """That of some other family. No list can tell these numbers, so the intervals must allow for them."""
        saturation, noise, tempo = (_DIFFERENCES * random.standard_normal(3)).tolist()
        saturation, noise = max(self.saturation + saturation, 1e-3), self.noise * math.exp(noise)
        return replace(self, saturation=saturation, noise=noise, tempo=self.tempo + tempo)

    def straightened(self, distances: Square) -> Square:
        """Distances that grow in step with time, if concepts differ in their rates by a gamma law."""
        return np.expm1(self.saturation * distances) / self.saturation


class Samples(NamedTuple):
    """Dated trees on the same leaves, one in each row. The root is last, but the order is otherwise free."""

    parents: Integers
    ages: Floats

    def ages_on(self, tree: Tree) -> Floats:
        """By sample and node of `tree`, the age of the common ancestor of that node's languages."""
        found = np.empty_like(self.ages)
        ancestor_ages(tree.parents, self.parents, self.ages, found)
        return found

    def central(self, leaves: tuple[str, ...]) -> Tree:
        """The sampled tree whose clades are the commonest."""
        trees = [Tree.from_parents(leaves, parents) for parents in self.parents]
        counts = Counter(clade for tree in trees for clade in tree.clades())
        return max(trees, key=lambda tree: sum(counts[clade] for clade in tree.clades()))


def sample_ages(
    bounds: Bounds, distances: Square, clock: Clock, *, count: int, sweeps: int, seed: int, rooted: bool
) -> Samples:
    """`count` dated versions of the bounds' tree. Unless it is `rooted` for certain, its root may move."""
    tree = fit_lengths(bounds.tree, clock.straightened(distances))
    heights = _heights(tree)
    left, right = tree.children[tree.root]
    lengths, branches = tree.lengths.copy(), np.arange(len(tree.parents))
    lengths[left], branches[right] = lengths[left] + lengths[right], left
    setting = Setting(
        lengths=lengths,
        bounds=bounds.years,
        noise=float(clock.noise),
        slack=_SLACK * heights[-1],
        tempo=clock.tempo * math.log(len(tree.leaves) / 2),
        usual_rate=clock.rate,
        usual_scatter=_SCATTER,
        root_cost=np.inf if rooted else _ROOT_COST,
        home=left,
    )
    ages = _first_ages(bounds, heights, clock.rate)
    children = np.array([below or [-1, -1] for below in tree.children])
    state = State(
        tree.parents.astype(np.int64), children, branches, bounds.held.copy(), ages, bounds.own.copy()
    )
    samples = Samples(np.empty((count, len(ages)), np.int64), np.empty((count, len(ages))))
    run_chain(setting, state, heights[-1] / ages[-1], seed, sweeps, *samples)
    return samples


def _heights(tree: Tree) -> Floats:
    """Each node's mean length down to the leaves, by halves. Even identical languages get a little."""
    heights, lengths = [0.0] * len(tree.parents), tree.lengths.tolist()
    for node, parent in enumerate(tree.parents[:-1].tolist()):
        heights[parent] += (heights[node] + lengths[node] + 1e-3) / 2
    return np.array(heights)


def _first_ages(bounds: Bounds, heights: Floats, rate: float) -> Floats:
    """Near a strict clock, but within the bounds, and with every node younger than its parent."""
    if (inner := heights[bounds.nodes] > 0).any():
        rate = heights[bounds.nodes][inner].sum() / bounds.years[inner].mean(axis=1).sum()
    ages, high = (heights / rate).clip(*bounds.implied.T).tolist(), bounds.implied[:, 1].tolist()
    # So small that all the nodes fit between any two bounds.
    step = np.diff(np.unique(np.append(bounds.years, 0))).min() / len(ages)
    parents = list(enumerate(bounds.tree.parents[:-1].tolist()))
    for node, parent in parents:
        ages[parent] = max(ages[parent], ages[node] + step)
    ages[-1] = min(ages[-1], high[-1])
    for node, parent in reversed(parents):
        ages[node] = max(min(ages[node], high[node], ages[parent] - step), bounds.implied[node, 0])
    return np.array(ages)
