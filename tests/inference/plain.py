"""The model and parsimony as textbooks give them, and data simulated along a known tree."""

from dataclasses import replace

import numpy as np
from scipy.linalg import expm
from scipy.special import gammainc, gammaincinv, logsumexp
from tests.strategies import numbered, random_tree

from lexiphylo.matrix import MISSING, CharacterMatrix


def gamma_rates(alpha):
    return 4 * np.diff(gammainc(alpha + 1, gammaincinv(alpha, np.linspace(0, 1, 5))))


def transitions(length, alpha, frequency):
    generator = np.array([[-frequency, frequency], [1 - frequency, frequency - 1]])
    return expm(gamma_rates(alpha)[:, None, None] * length * generator / (2 * frequency * (1 - frequency)))


def log_likelihood(matrix, tree, alpha, frequency):
    """Each column of an ascertained matrix is conditioned on not being 0 wherever it is known."""
    if not matrix.ascertained:
        return column_logs(matrix, tree, alpha, frequency).sum()
    seen = matrix.attested()
    blank = replace(seen, cells=np.where(seen.cells == MISSING, MISSING, 0))
    shown, unseen = (column_logs(given, tree, alpha, frequency) for given in (seen, blank))
    return (shown - np.log1p(-np.exp(unseen))).sum()


def column_logs(matrix, tree, alpha, frequency):
    """Felsenstein's pruning in float64, rescaled at every node for each category and column."""
    cells = matrix.select_taxa(tree.leaves).cells
    partials, logs = {}, np.zeros((4, matrix.columns))
    for node in reversed(tree.preorder()):
        if node < len(cells):
            partials[node] = np.array([cells[node] != 1, cells[node] != 0], dtype=float)
            continue
        partial = 1.0
        for child in tree.children[node]:
            partial = partial * (transitions(tree.lengths[child], alpha, frequency) @ partials.pop(child))
            scale = partial.max(axis=1).clip(1e-300)
            partial, logs = partial / scale[:, None], logs + np.log(scale)
        partials[node] = partial
    logs += np.log((np.array([1 - frequency, frequency]) @ partials[tree.root]).clip(1e-300))
    return logsumexp(logs, axis=0) - np.log(4)


def fit_log_likelihood(matrix, fit):
    return log_likelihood(matrix, fit.tree, fit.alpha, fit.frequency)


def parsimony_score(matrix, tree):
    cells = matrix.select_taxa(tree.leaves).cells
    costs = [np.where([row == 1, row == 0], np.inf, 0.0) for row in cells]
    for children in tree.children[len(cells) :]:
        costs.append(sum(np.minimum(costs[child], costs[child][::-1] + 1) for child in children))
    return costs[-1].min(axis=0).sum()


def simulate(taxa, columns, seed, alpha=1.0, frequency=0.2, missing=0.1, longest=0.12):
    """A matrix, and the tree it evolved along."""
    rng = np.random.default_rng(seed)
    tree = random_tree(numbered(taxa), seed)
    tree = replace(tree, lengths=rng.uniform(longest / 5, longest, len(tree.parents)))
    categories = rng.integers(4, size=columns)
    states = np.zeros((len(tree.parents), columns), dtype=np.uint8)
    states[tree.root] = rng.random(columns) < frequency
    for node in tree.preorder()[1:]:
        chances = transitions(tree.lengths[node], alpha, frequency)[categories, states[tree.parents[node]], 1]
        states[node] = rng.random(columns) < chances
    cells = np.where(rng.random((taxa, columns)) < missing, MISSING, states[:taxa])
    return CharacterMatrix(tree.leaves, cells), tree


def split_lengths(tree):
    """The length of each branch of the unrooted tree, by its side without the first leaf."""
    everything, lengths = (1 << len(tree.leaves)) - 1, {}
    for clade, length in zip(tree.clades()[:-1], tree.lengths[:-1], strict=True):
        side = clade ^ everything if clade & 1 else clade
        lengths[side] = lengths.get(side, 0.0) + length
    return lengths
