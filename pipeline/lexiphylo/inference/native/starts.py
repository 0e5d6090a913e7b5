"""The trees that searches start from."""

import numpy as np

from lexiphylo.errors import LexiphyloError
from lexiphylo.inference.constraint import conformed
from lexiphylo.inference.engine import Start
from lexiphylo.inference.native.parsimony import add_stepwise, rearrange, state_sets
from lexiphylo.inference.native.unrooted import Integers, to_tree, unroot
from lexiphylo.inference.packed_logdet import packed_logdet
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.clustering import neighbour_joining
from lexiphylo.trees.tree import Tree


def distance_tree(matrix: CharacterMatrix) -> Tree:
    """Neighbour joining on logdet distances. Pairs with no distance count as the farthest."""
    distances = packed_logdet(matrix.cells)
    known = np.isfinite(distances)
    distances[~known] = distances.max(where=known, initial=0.0)
    np.fill_diagonal(distances, 0.0)
    return neighbour_joining(matrix.taxa, distances.clip(0.0))


def starting_links(
    matrix: CharacterMatrix, start: Start, seed: int, constraint: Tree | None = None
) -> Integers:
    """A tree of this kind, bent to respect any constraint."""
    links = _free_links(matrix, start, seed)
    return links if constraint is None else unroot(conformed(to_tree(matrix.taxa, links), constraint))[0]


def _free_links(matrix: CharacterMatrix, start: Start, seed: int) -> Integers:
    """Parsimony undoes the worst of a random one far faster than likelihood could."""
    if start == "distance":
        return unroot(distance_tree(matrix))[0]
    if start not in ("parsimony", "random"):
        raise LexiphyloError(f"there is no start {start!r}; choose 'parsimony', 'random' or 'distance'")
    random, sets = np.random.default_rng(seed), state_sets(matrix)
    if start == "parsimony":
        return add_stepwise(sets, random)
    links = _random_links(len(sets), random)
    rearrange(links, sets, random, rounds=2)
    return links


def _random_links(taxa: int, random: np.random.Generator) -> Integers:
    """Join random pairs of subtrees."""
    parents, loose = np.full(2 * taxa - 1, -1), list(range(taxa))
    for node in range(taxa, len(parents)):
        for _ in range(2):
            parents[loose.pop(random.integers(len(loose)))] = node
        loose.append(node)
    return unroot(Tree.from_parents([str(leaf) for leaf in range(taxa)], parents))[0]
