"""Phylogenetic invariants: the 3 x 3 minors of a tree's flattenings, which vanish on the true tree."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lexiphylo.errors import LexiphyloError
from lexiphylo.kernels.compiling import FAST_MATH, kernel
from lexiphylo.markov.distance_trees import covariance_tree, distance_tree, on_languages
from lexiphylo.markov.distances import Floats
from lexiphylo.markov.flattenings import Patterns, distance_to_rank_two, eriksson_tree
from lexiphylo.markov.sites import require_languages
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.loading import TreeLike
from lexiphylo.trees.tree import Tree

MOST_MINORS = 10**10
MOST_LANGUAGES_FOR_ALL_TREES = 8


@dataclass(frozen=True, eq=False)
class Invariants:
    """The sum (`l1`) and largest (`linf`) of a tree's absolute minors; each split's distance to rank 2."""

    tree: Tree
    l1: float
    linf: float
    rank_distances: dict[int, float]


def tree_invariants(matrix: CharacterMatrix, trees: Sequence[TreeLike]) -> list[Invariants]:
    """Each tree's invariants on the sites set in all languages, in the order given. Smaller is better."""
    patterns = Patterns.of(matrix)
    pruned = [on_languages(tree, matrix) for tree in trees]
    splits_of = [sorted(tree.splits()) for tree in pruned]
    if any(len(splits) < len(matrix.taxa) - 3 for splits in splits_of):
        raise LexiphyloError("a tree with a polytomy has fewer invariants and would win unfairly; resolve it")
    splits = {split for splits in splits_of for split in splits}
    _check_work(patterns, splits)
    l1, linf, distance = {}, {}, {}
    for split in splits:
        flat = _cheaper_way(patterns.flatten(split))[1]
        l1[split], linf[split] = _minors(np.ascontiguousarray(flat), np.empty((3, flat.shape[1])))
        distance[split] = distance_to_rank_two(flat)
    return [
        Invariants(
            tree,
            sum(map(l1.__getitem__, own)),
            max(map(linf.__getitem__, own)),
            {s: distance[s] for s in own},
        )
        for tree, own in zip(pruned, splits_of, strict=True)
    ]


def rank_trees(matrix: CharacterMatrix, trees: Sequence[TreeLike] | None = None) -> list[Invariants]:
    """The distinct candidates by `l1`: by default the tied logdet trees, covariance's and Eriksson's."""
    if trees is None:
        patterns, built = Patterns.of(matrix), distance_tree(matrix)
        _check_work(patterns, built.tree.splits())
        trees = [Tree.from_parents(tree.leaves, tree.parents) for tree in (built.tree, *built.tied)]
        trees += [covariance_tree(matrix), eriksson_tree(matrix)]
    distinct: dict[frozenset[int], Invariants] = {}
    for found in tree_invariants(matrix, trees):
        distinct.setdefault(frozenset(found.rank_distances), found)
    return sorted(distinct.values(), key=lambda found: round(found.l1, 12))


def all_trees(matrix: CharacterMatrix) -> list[Tree]:
    """Every unrooted binary tree on the matrix's languages."""
    require_languages(matrix, 4, MOST_LANGUAGES_FOR_ALL_TREES, "ranking every tree")
    count = len(matrix.taxa)

    def grown(parents: list[int], leaf: int) -> Iterator[Tree]:
        if leaf == count:
            yield Tree.from_parents(matrix.taxa, parents)
            return
        for node in (*range(leaf), *range(count + 1, len(parents))):
            larger = [*parents, parents[node]]
            larger[node] = larger[leaf] = len(parents)
            yield from grown(larger, leaf + 1)

    return list(grown([count] * count + [-1], 3))


def _check_work(patterns: Patterns, splits: set[int]) -> None:
    work = 0
    for split in splits:
        work += _cheaper_way(patterns.flatten(split))[0]
        if work > MOST_MINORS:
            raise LexiphyloError(
                f"these invariants need over {work:,} minors and the limit is {MOST_MINORS:,}; "
                "choose fewer languages (11 always fit) or trees"
            )


def _cheaper_way(flat: Floats) -> tuple[int, Floats]:
    """The flattening or its transpose, whichever costs `_minors` less, and a bound on that cost."""

    def work(flat: Floats) -> int:
        filled = flat != 0
        mixed = filled[:, filled.sum(axis=0) > 1]
        kept = min(mixed.shape[1], int(np.sort(mixed.sum(axis=1))[-3:].sum()) // 2)
        return math.comb(len(flat), 3) * (flat.shape[1] + math.comb(kept + 3, 3))

    return min(((work(way), way) for way in (flat, flat.T)), key=lambda costed: costed[0])


@kernel(fastmath=FAST_MATH)
def _minors(flat: Floats, kept: Floats) -> tuple[float, float]:
    """The sum and the largest of the absolute 3 x 3 minors of a matrix without negative entries.

    Within three rows, most columns have one entry at most. Those with it in the same row are parallel,
    so one column stands for them all: their sum for the sum of minors, their largest for the largest.
    """
    rows, columns = flat.shape
    x, y, z = kept[0], kept[1], kept[2]
    total = largest = 0.0
    for a in range(rows):
        for b in range(a):
            for c in range(b):
                count = 0
                sum_x = sum_y = sum_z = top_x = top_y = top_z = 0.0
                for column in range(columns):
                    p, q, r = flat[a, column], flat[b, column], flat[c, column]
                    if p * q + p * r + q * r > 0:
                        x[count], y[count], z[count] = p, q, r
                        count += 1
                    else:
                        sum_x, sum_y, sum_z = sum_x + p, sum_y + q, sum_z + r
                        top_x, top_y, top_z = max(top_x, p), max(top_y, q), max(top_z, r)
                total += sum_x * sum_y * sum_z
                largest = max(largest, top_x * top_y * top_z)
                for i in range(count):
                    total += x[i] * sum_y * sum_z + y[i] * sum_x * sum_z + z[i] * sum_x * sum_y
                    largest = max(largest, x[i] * top_y * top_z, y[i] * top_x * top_z, z[i] * top_x * top_y)
                    for j in range(i):
                        p, q, r = (
                            y[i] * z[j] - z[i] * y[j],
                            z[i] * x[j] - x[i] * z[j],
                            x[i] * y[j] - y[i] * x[j],
                        )
                        total += abs(p) * sum_x + abs(q) * sum_y + abs(r) * sum_z
                        largest = max(largest, abs(p) * top_x, abs(q) * top_y, abs(r) * top_z)
                        for k in range(j):
                            minor = abs(p * x[k] + q * y[k] + r * z[k])
                            total += minor
                            largest = max(largest, minor)
    return total, largest
