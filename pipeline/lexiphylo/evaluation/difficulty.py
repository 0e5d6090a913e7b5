"""Pythia's prediction of how hard it is to infer a matrix's tree (Haag and others, 2022)."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lexiphylo.characters.files import as_matrix
from lexiphylo.errors import LexiphyloError
from lexiphylo.evaluation import pythia
from lexiphylo.evaluation.addition_trees import addition_trees
from lexiphylo.matrix import MISSING, CharacterMatrix
from lexiphylo.trees.tree import Tree

#: As many as Pythia was trained with.
PARSIMONY_TREES = 24

_AS_TEXT = bytes.maketrans(bytes([0, 1, MISSING]), b"01-")


@dataclass(frozen=True)
class Difficulty:
    """`difficulty` runs from 0, one clear best tree, to 1, hopeless. `features` has Pythia's inputs."""

    difficulty: float
    features: dict[str, float]


def predict_difficulty(matrix: CharacterMatrix | str | Path, seed: int = 1) -> Difficulty:
    """Feed Pythia's model with our parsimony trees, so that no outside program is needed.

    As in Pythia, repeated and wholly unknown rows are removed first. At least four must remain. A seed gives
    what Pythia gives for it with RAxML-NG 1.2; seed 1 also stands for Pythia's default, 0.
    """
    matrix = distinct_rows(as_matrix(matrix))
    if len(matrix.taxa) < 4:
        raise LexiphyloError(
            f"difficulty needs four distinct rows that are not wholly unknown, but the matrix has "
            f"{len(matrix.taxa)}; add taxa, or characters that tell them apart"
        )
    features = matrix_features(matrix) | tree_features(addition_trees(matrix, seed, PARSIMONY_TREES))
    return Difficulty(pythia.predict(features), features)


def distinct_rows(matrix: CharacterMatrix) -> CharacterMatrix:
    """The first of each set of equal rows, without wholly unknown ones, in the order Pythia leaves them."""
    first: dict[bytes, str] = {}
    for name, row in zip(matrix.taxa, matrix.cells, strict=True):
        first.setdefault(row.tobytes().translate(_AS_TEXT), name)
    rows = sorted(first) if len(first) < len(matrix.taxa) else first
    taxa = tuple(first[row] for row in rows if row.strip(b"-"))
    return matrix if taxa == matrix.taxa else matrix.select_taxa(taxa)


def matrix_features(matrix: CharacterMatrix) -> dict[str, float]:
    """The features that need no tree, by Pythia's definitions."""
    taxa, sites = matrix.cells.shape
    states = np.stack([(matrix.cells == state).sum(axis=0, dtype=np.int32) for state in (0, 1)])
    known = states.sum(axis=0)
    shares = states / np.maximum(known, 1)
    repeats = _pattern_counts(matrix)
    patterns = len(repeats) - int(not known.all())
    pattern_entropy = math.fsum(count * math.log(count) for count in repeats)
    return {
        "num_taxa": taxa,
        "num_sites": sites,
        "num_patterns": patterns,
        "num_patterns/num_taxa": patterns / taxa,
        "num_sites/num_taxa": sites / taxa,
        "num_patterns/num_sites": patterns / sites,
        "proportion_gaps": 1 - float(known[known > 0].mean()) / taxa,
        # Pythia finds invariant columns only in DNA and proteins, and its model was trained that way.
        "proportion_invariant": 0.0,
        "entropy": float(-(shares * np.log2(np.where(shares > 0, shares, 1))).sum() / sites),
        "bollback": pattern_entropy - sites * math.log(sites),
        "pattern_entropy": pattern_entropy,
    }


def _pattern_counts(matrix: CharacterMatrix) -> list[int]:
    """How often each distinct column occurs."""
    # Five rows fit a byte in base 3, which leaves a fifth as much to transpose and to hash.
    packed = matrix.cells[::5].copy()
    for digit in range(1, 5):
        rows = matrix.cells[digit::5]
        packed[: len(rows)] += rows * np.uint8(3**digit)
    return list(Counter(map(np.ndarray.tobytes, np.ascontiguousarray(packed.T))).values())


def tree_features(trees: Sequence[Tree]) -> dict[str, float]:
    """The mean relative Robinson-Foulds distance, and the share of distinct topologies.

    The trees are binary, and have the same leaves in the same order.
    """
    topologies = [frozenset(tree.splits()) for tree in trees]
    # A split in k of n trees counts towards the distance of k (n - k) pairs.
    occurrences = Counter(split for topology in topologies for split in topology).values()
    total = sum(count * (len(trees) - count) for count in occurrences)
    mean = total / (math.comb(len(trees), 2) * 2 * (len(trees[0].leaves) - 3))
    return {
        # Pythia reads it from RAxML-NG's log, which has six decimals.
        "avg_rfdist_parsimony": round(mean, 6),
        "proportion_unique_topos_parsimony": len(set(topologies)) / len(trees),
    }
