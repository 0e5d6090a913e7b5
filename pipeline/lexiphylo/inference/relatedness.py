"""Which languages resemble each other more than chance allows, and the groups that they fall into."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.learning import Spread
from lexiphylo.alignment.likeness import (
    Indices,
    Singles,
    chance_counts,
    concepts_of,
    coverage,
    language_likeness,
    mismatches,
    steadied_mean,
    word_likeness,
)
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.trees.clustering import upgma
from lexiphylo.trees.tree import Tree
from lexiphylo.trees.walks import Square, walk_overlaps

#: A language needs this many concepts, or half as many as most have, and two must share as many.
LEAST_CONCEPTS = 10
#: Groups merge from this score on, beyond the best that chance is expected to give among all the languages.
MARGIN = 0.9
#: However few the languages: words such as those for mother are alike in many families.
LEAST_SCORE = 3.2
#: Two single languages need this much more, since their score is no median of several.
_PAIR_MARGIN = 0.5
#: Added to each standard deviation, since all languages may have the same word.
_LEAST_SPREAD = 0.02
#: Each task returns squares of all languages, so there is only one for every so many.
_LANGUAGES_PER_TASK = 400


@dataclass(frozen=True)
class Kinship:
    """Groups of related languages, largest first. The `thin` ones have too few words, and stand alone.

    `order` joins the groups, each named by its first language, by what slight resemblance they have.
    """

    groups: list[list[str]]
    order: Tree
    thin: list[str]
    is_tested: bool
    #: How many groups fewer there are because the caller knew their languages to be related.
    declared_links: int
    #: The languages fall into this many sets that share too few concepts to be compared with each other.
    islands: int

    def describe(self, option: str) -> str:
        """What was found, for people. `option` is how they can declare one family."""
        count = len(self.groups) - len(self.thin)
        told = [] if self.is_tested else ["The languages were declared to be one family, and not tested."]
        if self.is_tested and count > self.islands:
            lone = [name for name, *others in self.groups[:count] if not others]
            told += [
                f"The words show no relation between {count:,} groups, which meet at one unresolved root."
            ]
            told += [f"No relative was found for {some_of(lone, 12)}."] if lone else []
            told += [f"If they are known to be one family, give {option}."]
        elif self.is_tested and count == 1 and not self.declared_links:
            told += ["The languages resemble each other beyond chance, as one group."]
        if self.islands > 1:
            told += [
                f"There are {self.islands} sets of languages that share too few concepts to be compared."
            ]
            told += ["They meet at an unresolved root."] if count == self.islands else []
        if self.is_tested and self.declared_links:
            told += ["The constraint tree joins languages whose words show no relation."]
        told += [f"Too few words to be placed: {some_of(self.thin, 50)}."] if self.thin else []
        return " ".join(told)


class _Sums(NamedTuple):
    likeness: Singles
    #: Of standard scores within each concept, by which a word that many families have counts for little.
    salience: Singles
    chance: Singles
    chance_squares: Singles


def find_groups(
    model: PairHMM,
    words: Callable[[], pl.DataFrame],
    *,
    one_family: bool = False,
    known: Iterable[Sequence[str]] = (),
    spread: Spread = map,
) -> Kinship:
    """Test the languages of `words()`, which must pickle. Each list of `known` relatives is not parted."""
    sizes = dict(words().group_by("language").agg(pl.col("concept").n_unique()).sort("language").rows())
    least = least_concepts(list(sizes.values()))
    tested, thin = ([name for name in sizes if (sizes[name] >= least) == wanted] for wanted in (True, False))
    has = coverage(concepts_of(words(), tested), len(tested))
    islands = _components(has.T @ has >= least)
    island_of = {tested[row]: island for island, rows in enumerate(islands) for row in rows}
    known = [names for names in known if len(names) > 1]
    for names in known:
        if apart_from := [name for name in names if island_of.get(name, -1) != island_of.get(names[0])]:
            raise LexiphyloError(
                f"the constraint tree groups {some_of(dict.fromkeys([names[0], *apart_from]))}, which share "
                "too few concepts to be compared; take those with few words out of it"
            )
    if one_family:
        groups, apart = islands, np.zeros((len(tested), len(tested)))
    else:
        scores, salience = resemblance(model, words, tested, least, spread)
        apart, bar = 1 - walk_overlaps(salience), MARGIN + math.sqrt(2 * math.log(len(tested)))
        groups = group_languages(upgma(tested, apart), scores, max(bar, LEAST_SCORE))
    found = len(groups)
    for names in known:
        is_named = np.isin(tested, names)
        joined = [group for group in groups if is_named[group].any()]
        groups = [group for group in groups if not is_named[group].any()] + [np.concatenate(joined)]
    groups = sorted(map(np.sort, groups), key=lambda group: (-len(group), group[0]))
    members = [[tested[row] for row in group] for group in groups] + [[name] for name in thin]
    between = np.pad(_group_means(apart, groups), (0, len(thin)), constant_values=apart.max() + 1)
    order = upgma([group[0] for group in members], between, [len(group) for group in members])
    return Kinship(members, order, thin, not one_family, found - len(groups), len(islands))


def _components(linked: NDArray[np.bool_]) -> list[Indices]:
    components, waiting = [], np.ones(len(linked), dtype=np.bool_)
    while waiting.any():
        reached = linked[waiting.argmax()]
        while (further := linked[reached].any(axis=0)).sum() > reached.sum():
            reached = further
        components.append(np.flatnonzero(reached))
        waiting &= ~reached
    return components


def least_concepts(sizes: Sequence[int] | Singles) -> int:
    """How many concepts make a comparison, given how many each language has."""
    return min(LEAST_CONCEPTS, math.ceil(np.median(sizes) / 2))


def resemblance(
    model: PairHMM, words: Callable[[], pl.DataFrame], languages: list[str], least: int, spread: Spread = map
) -> tuple[Singles, Singles]:
    """For every two languages, their score and their salience.

    The score is how many standard errors their synonyms are more alike than their other words, and minus
    infinity if they share too few concepts.
    """
    has = coverage(concepts_of(words(), languages), len(languages))
    tasks = 1 + len(languages) // _LANGUAGES_PER_TASK
    parts = spread(partial(_sums, model, words, languages, tasks), range(tasks))
    sums = _Sums(*(np.sum(terms, axis=0) for terms in zip(*parts, strict=True)))
    shared, counts = has.T @ has, chance_counts(has, mismatches(*has.shape))
    for square in (*sums, counts):
        square += square.T
    scores = standard_scores(sums.likeness / np.float32(2), shared, sums.chance, sums.chance_squares, counts)
    return np.where((shared >= least) & (counts > 0), scores, -np.inf), sums.salience / np.sqrt(
        shared.clip(min=1)
    )


def standard_scores(
    likeness: Singles, shared: Singles, chance: Singles, squares: Singles, counts: Singles, prior: int = 1
) -> Singles:
    """By how many standard errors the mean of `shared` synonyms exceeds that of `counts` other words.

    `likeness` sums the former; `chance` and `squares` sum the latter, and their squares.
    """
    expected = steadied_mean(chance, counts, prior)
    scatter = squares - 2 * expected * chance + counts * expected**2
    variance = steadied_mean(scatter, counts, prior) + _LEAST_SPREAD**2
    excess = likeness / shared.clip(min=1) - expected
    return np.asarray(excess / np.sqrt(variance * (1 / shared.clip(min=1) + 1 / (counts + prior))))


def _sums(
    model: PairHMM, words: Callable[[], pl.DataFrame], languages: list[str], tasks: int, task: int
) -> _Sums:
    concepts, count = concepts_of(words(), languages), len(languages)
    sums = _Sums(*np.zeros((4, count, count), dtype=np.float32))
    for concept, has in zip(concepts[task::tasks], coverage(concepts[task::tasks], count), strict=True):
        square = language_likeness(word_likeness(model, concept.forms), concept, concept, count)
        sums.likeness[:] += square
        square -= square.sum(axis=1, keepdims=True) / has.sum()
        square *= has
        square /= np.sqrt(np.einsum("ij,ij->i", square, square) / has.sum())[:, None] + _LEAST_SPREAD
        sums.salience[:] += square
    for first, second in mismatches(len(concepts), count)[task::tasks]:
        one, other = concepts[first], concepts[second]
        square = language_likeness(word_likeness(model, one.forms, other.forms), one, other, count)
        sums.chance[:] += square
        sums.chance_squares[:] += np.square(square, out=square)
    return sums


def group_languages(order: Tree, scores: Singles, threshold: float) -> list[Indices]:
    """Climb the tree, merging at each node the groups of its two sides, and go on until no two would merge.

    Two groups' score is that of a typical member's best partner on the other side. A median is not swayed
    by the few members that have borrowed from each other.
    """

    def merged(groups: list[Indices], others: list[Indices]) -> list[Indices]:
        for other in sorted(others, key=len, reverse=True):
            near = scores[other].max(axis=0) >= threshold
            found = [_linkage(scores[np.ix_(other, each)]) if near[each].any() else 0 for each in groups]
            if max(found, default=0) >= threshold:
                groups[np.argmax(found)] = np.append(groups[np.argmax(found)], other)
            else:
                groups.append(other)
        return groups

    below = {leaf: [np.array([leaf])] for leaf in range(len(order.leaves))}
    for node in range(len(order.leaves), len(order.parents)):
        below[node] = merged(*sorted(map(below.pop, order.children[node]), key=len, reverse=True))
    groups = below[order.root]
    while len(fewer := merged([], groups)) < len(groups):
        groups = fewer
    return groups


def _linkage(scores: Singles) -> float:
    """Members that could be compared with none of the other side have no say."""
    typical = [np.median(best[best > -np.inf]) for best in (scores.max(axis=0), scores.max(axis=1))]
    return float(sum(typical)) / 2 - _PAIR_MARGIN / scores.size


def _group_means(square: Square, groups: list[Indices]) -> Square:
    rows = np.array([square[group].mean(axis=0) for group in groups])
    return np.array([rows[:, group].mean(axis=1) for group in groups])
