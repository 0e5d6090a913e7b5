"""Trees from distances: neighbour joining with its ties, UPGMA, and the covariance tree."""

from dataclasses import dataclass

import numpy as np

from lexiphylo.errors import LexiphyloError
from lexiphylo.markov.distances import (
    MOST_LANGUAGES,
    Distances,
    Floats,
    bridge,
    from_counts,
    indicators,
    joint_counts,
    language_distances,
)
from lexiphylo.markov.sites import SiteRule, choose_sites, require_languages, side_of
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.clustering import Joining, complete_linkage, neighbour_joining, upgma
from lexiphylo.trees.loading import TreeLike, as_tree
from lexiphylo.trees.tree import Tree

#: Every tie is followed up to this many languages, trees and joins; beyond, a few tie-breaks are drawn.
_FOLLOWED_LANGUAGES, _FOLLOWED_TREES, _FOLLOWED_JOINS = 100, 200, 5000
_DRAWN_TIE_BREAKS = 4


@dataclass(frozen=True, eq=False)
class DistanceTree:
    """`tied` holds the topologies that other tie-breaks give: all of them if `all_ties_found`."""

    tree: Tree
    tied: tuple[Tree, ...]
    all_ties_found: bool
    distances: Distances

    def firm_splits(self) -> set[int]:
        """The branches that no tie-break loses."""
        return self.tree.splits().intersection(*(other.splits() for other in self.tied))


@dataclass(frozen=True, eq=False)
class Heterotachy:
    """Where the covariance tree and the logdet tree differ. Each branch is named by its smaller side."""

    covariance_tree: Tree
    logdet_tree: Tree
    only_covariance: list[list[str]]
    only_logdet: list[list[str]]

    @property
    def disagreement(self) -> float:
        """The share of inner branches that differ."""
        return len(self.only_logdet) / max(len(self.logdet_tree.leaves) - 3, 1)


def distance_tree(
    matrix: CharacterMatrix, distance: str = "logdet", sites: SiteRule = "pairwise", method: str = "nj"
) -> DistanceTree:
    """The `nj` or `upgma` tree. Undefined distances are bridged, and named in `distances.undefined`."""
    if method not in ("nj", "upgma"):
        raise LexiphyloError(f"unknown tree method {method!r}; use nj or upgma")
    distances = language_distances(matrix, distance, sites)
    if method == "upgma":
        return DistanceTree(upgma(matrix.taxa, distances.bridged()), (), False, distances)
    trees, complete = tied_trees(matrix.taxa, distances.bridged())
    return DistanceTree(trees[0], tuple(trees[1:]), complete, distances)


def tree_from_counts(
    names: tuple[str, ...],
    counts: Floats,
    distance: str,
    columns: int,
    rng: np.random.Generator | None = None,
) -> Tree | None:
    """The neighbour-joining tree for `joint_counts`, or None if a distance is undefined even when bridged."""
    values = from_counts(counts, distance, columns)
    np.fill_diagonal(values, 0)
    values = bridge(values)
    return None if np.isnan(values).any() else neighbour_joining(names, values, rng)


def tied_trees(names: tuple[str, ...], distances: Floats) -> tuple[list[Tree], bool]:
    """Neighbour joining's topologies under all tie-breaks, the default first, and whether that is all."""
    trees: dict[frozenset[int], Tree] = {}
    pending = [(Joining(names, distances), [1 << leaf for leaf in range(len(names))])]
    seen: set[frozenset[int]] = set()
    joins, complete = 0, True
    while pending and len(trees) < _FOLLOWED_TREES and joins < _FOLLOWED_JOINS:
        joining, clades = pending.pop()
        while joining.clusters > 3:
            pairs = joining.best_pairs()
            # Of four clusters, joining two is the same as joining the other two.
            pairs = pairs[pairs[:, 0] == 0] if joining.clusters == 4 and not pairs[0, 0] else pairs
            if len(pairs) > 1 and (len(names) > _FOLLOWED_LANGUAGES or joins >= _FOLLOWED_JOINS):
                pairs, complete = pairs[:1], False
            for pair in pairs[:0:-1].tolist():
                twin, twin_clades = joining.copy(), clades.copy()
                if _join_anew(twin, twin_clades, pair, seen):
                    pending.append((twin, twin_clades))
            joins += len(pairs)
            if not _join_anew(joining, clades, pairs[0].tolist(), seen if pending else None):
                break
        else:
            tree = joining.tree()
            trees.setdefault(frozenset(tree.splits()), tree)
    if pending or not complete:
        rng, complete = np.random.default_rng(0), False
        for _ in range(_DRAWN_TIE_BREAKS):
            tree = neighbour_joining(names, distances, rng)
            trees.setdefault(frozenset(tree.splits()), tree)
    return list(trees.values()), complete


def _join_anew(
    joining: Joining, clades: list[int], pair: list[int], seen: set[frozenset[int]] | None
) -> bool:
    """Make a join; say whether it leads anywhere that the same joins in another order have not."""
    clades.append(clades[joining.nodes[pair[0]]] | clades[joining.nodes[pair[1]]])
    joining.join(*pair)
    if seen is None:
        return True
    before = len(seen)
    seen.add(frozenset(clades))
    return len(seen) > before


def covariance_tree(matrix: CharacterMatrix, sites: SiteRule = "pairwise") -> Tree:
    """Join the groups of largest covariance; a group's is the least of its members'. Rooted, no lengths."""
    require_languages(matrix, 2, MOST_LANGUAGES // 2, "the covariance tree")
    states = indicators(choose_sites(matrix, sites).cells)
    counts = joint_counts(states, states)
    compared = counts.sum(axis=(0, 1))
    with np.errstate(invalid="ignore"):
        covariances = (counts[0, 0] * counts[1, 1] - counts[0, 1] * counts[1, 0]) / (
            compared * (compared - 1)
        )
    # No covariance of 0/1 values exceeds 1/2, so this is a distance in the reverse order.
    apart = 0.5 - covariances
    np.fill_diagonal(apart, 0)
    tree = complete_linkage(matrix.taxa, Distances(matrix.taxa, apart, states.shape[2]).bridged())
    return Tree.from_parents(tree.leaves, tree.parents)


def heterotachy(matrix: CharacterMatrix, sites: SiteRule = "pairwise") -> Heterotachy:
    """Compare the covariance tree with the nearest tied logdet tree. Under one steady process they agree."""
    by_covariance, by_logdet = covariance_tree(matrix, sites), distance_tree(matrix, "logdet", sites)
    splits = by_covariance.splits()
    nearest = min((by_logdet.tree, *by_logdet.tied), key=lambda tree: len(tree.splits() - splits))
    only_covariance, only_logdet = (
        [side_of(matrix.taxa, split) for split in sorted(differing)]
        for differing in (splits - nearest.splits(), nearest.splits() - splits)
    )
    return Heterotachy(by_covariance, nearest, only_covariance, only_logdet)


def on_languages(tree: TreeLike, matrix: CharacterMatrix) -> Tree:
    """The tree pruned to the matrix's languages, its leaves in their order."""
    tree = as_tree(tree)
    return tree if tree.leaves == matrix.taxa else tree.select(matrix.taxa)
