"""Maximum likelihood for the general Markov model, by accelerated expectation-maximisation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lexiphylo.errors import LexiphyloError
from lexiphylo.kernels.compiling import FAST_MATH, kernel
from lexiphylo.markov.distance_trees import distance_tree, on_languages
from lexiphylo.markov.distances import MOST_LANGUAGES, Floats
from lexiphylo.markov.model import MarkovModel
from lexiphylo.markov.sites import require_languages
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.loading import TreeLike

#: Probabilities are held as log-odds within this bound, so none comes nearer than 2e-9 to 0 or 1.
_BOUND = 20.0
_MOST_CYCLES = 2000
#: Sites are swept this many at a time, which keeps the working arrays in cache.
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class MarkovFit:
    """The best model found. `start_log_likelihoods` shows how far the starts agree."""

    model: MarkovModel
    log_likelihood: float
    start_log_likelihoods: tuple[float, ...]

    @property
    def parameters(self) -> int:
        """Two for each branch of the unrooted tree, and one for the root."""
        tree = self.model.tree
        return 2 * (len(tree.leaves) + len(tree.splits())) + 1

    @property
    def aic(self) -> float:
        return 2 * (self.parameters - self.log_likelihood)


def fit_markov_model(
    matrix: CharacterMatrix, tree: TreeLike | None = None, starts: int = 8, seed: int = 0
) -> MarkovFit:
    """Fit a 2 x 2 matrix to each branch of the tree (by default logdet's). Unset cells are summed over."""
    require_languages(matrix, 3, MOST_LANGUAGES, "the fit")
    if starts < 1:
        raise LexiphyloError("the fit needs at least one start")
    tree = distance_tree(matrix).tree if tree is None else on_languages(tree, matrix)
    rng, fits = np.random.default_rng(seed), []
    patterns, counts = np.unique(matrix.cells, axis=1, return_counts=True)
    gain = 2e-10 * matrix.cells.size
    for _ in range(starts):
        changes = rng.uniform(0.02, 0.25, (len(tree.parents), 2))
        changes[-1] = 0.5
        fits.append(climb(MarkovModel(tree, np.abs([0, 1] - changes)), patterns, counts, gain))
    best = max(fits, key=lambda fit: fit.log_likelihood)
    return MarkovFit(best.model, best.log_likelihood, tuple(fit.log_likelihood for fit in fits))


def climb(
    start: MarkovModel, cells: NDArray[np.uint8], counts: NDArray[np.integer], gain: float
) -> MarkovFit:
    """Improve a model until a cycle gains less than `gain`. Each column of cells counts so many times."""
    # A start at the boundary could not leave it.
    present = start.present.clip(1e-3, 1 - 1e-3)
    steps = np.tile(np.log(present / (1 - present)), (4, 1, 1))
    work = np.empty((len(present) + 1, 2, min(_BLOCK, cells.shape[1])))
    parents, weights = start.tree.parents.astype(np.int32), counts.astype(np.float64)
    reached = _squarem(parents, np.array(cells, order="C"), weights, steps, work, gain)
    return MarkovFit(MarkovModel(start.tree, 1 / (1 + np.exp(-steps[0]))), reached, (reached,))


@kernel
def _squarem(
    parents: NDArray[np.int32],
    cells: NDArray[np.uint8],
    weights: Floats,
    steps: Floats,
    work: Floats,
    gain: float,
) -> float:
    """Take two EM steps, extrapolate along them, and keep the leap unless it loses (Varadhan & Roland 2008).

    The log-odds start and end in `steps[0]`; the result is their log-likelihood.
    """
    here, first, second, leap = steps[0], steps[1], steps[2], steps[3]
    reached, reach, stalls = _em_step(parents, cells, weights, here, first, work), 2.0, 0
    for _ in range(_MOST_CYCLES):
        plain = _em_step(parents, cells, weights, first, second, work)
        speed = bend = 1e-30
        for node in range(len(parents)):
            for a in range(2):
                # Weighing by the variance keeps odds that run to the boundary from setting the stride.
                variance = 1 / (2 + 2 * np.cosh(here[node, a]))
                speed += variance * (first[node, a] - here[node, a]) ** 2
                bend += variance * (second[node, a] - 2 * first[node, a] + here[node, a]) ** 2
        stride = max(1.0, min(reach, np.sqrt(speed / bend)))
        for node in range(len(parents)):
            for a in range(2):
                step = first[node, a] - here[node, a]
                odds = here[node, a] + stride * (
                    2 * step + stride * (second[node, a] - first[node, a] - step)
                )
                leap[node, a] = max(-_BOUND, second[node, a] - 2, min(_BOUND, second[node, a] + 2, odds))
        if _em_step(parents, cells, weights, leap, here, work) >= plain:
            reach *= 2 if stride == reach else 1
        else:
            _em_step(parents, cells, weights, second, here, work)
            reach = max(2.0, stride / 4)
        before, reached = reached, _em_step(parents, cells, weights, here, first, work)
        stalls = stalls + 1 if reached - before < gain else 0
        if stalls == 3:
            break
    return reached


@kernel(fastmath=FAST_MATH)
def _em_step(
    parents: NDArray[np.int32],
    cells: NDArray[np.uint8],
    weights: Floats,
    odds: Floats,
    better: Floats,
    work: Floats,
) -> float:
    """Return the log-likelihood of `odds`, and write the next estimate to `better`.

    Going up, `work[node]` holds the scaled likelihood of the leaves below; going down, the weighted
    posterior of the node's state. Its last row serves as the root's parent.
    """
    nodes, block = len(parents), work.shape[2]
    expected, chances, scale = np.zeros((nodes, 4)), np.empty((nodes, 4)), np.empty(block)
    for node in range(nodes):
        for a in range(2):
            ratio = np.exp(odds[node, a])
            chances[node, 2 * a], chances[node, 2 * a + 1] = 1 / (1 + ratio), ratio / (1 + ratio)
    log_likelihood = 0.0
    for start in range(0, len(weights), block):
        weight = weights[start : start + block]
        size = len(weight)
        for node in range(nodes + 1):
            own0, own1 = work[node, 0], work[node, 1]
            if node < len(cells):
                states = cells[node, start : start + block]
                for site in range(size):
                    own0[site], own1[site] = states[site] != 1, states[site] != 0
            else:
                for site in range(size):
                    own0[site] = own1[site] = scale[site] = 1.0
        for node in range(nodes):
            m00, m01, m10, m11 = chances[node, 0], chances[node, 1], chances[node, 2], chances[node, 3]
            own0, own1, up0, up1 = (
                work[node, 0],
                work[node, 1],
                work[parents[node], 0],
                work[parents[node], 1],
            )
            for site in range(size):
                given0 = up0[site] * (m00 * own0[site] + m01 * own1[site])
                given1 = up1[site] * (m10 * own0[site] + m11 * own1[site])
                up0[site], up1[site] = given0 / (given0 + given1), given1 / (given0 + given1)
                scale[site] *= given0 + given1
            # Thirty factors of 2e-9 still fit a double.
            if node % 30 == 29 or node == nodes - 1:
                for site in range(size):
                    log_likelihood += weight[site] * np.log(scale[site] * (0.5 if node == nodes - 1 else 1.0))
                    scale[site] = 1.0
        for site in range(size):
            work[nodes, 0, site] = work[nodes, 1, site] = 0.5 * weight[site]
        for node in range(nodes - 1, -1, -1):
            m00, m01, m10, m11 = chances[node, 0], chances[node, 1], chances[node, 2], chances[node, 3]
            own0, own1, up0, up1 = (
                work[node, 0],
                work[node, 1],
                work[parents[node], 0],
                work[parents[node], 1],
            )
            n00 = n01 = n10 = n11 = 0.0
            for site in range(size):
                p00, p01, p10, p11 = m00 * own0[site], m01 * own1[site], m10 * own0[site], m11 * own1[site]
                from0, from1 = up0[site] / (p00 + p01), up1[site] / (p10 + p11)
                p00, p01, p10, p11 = from0 * p00, from0 * p01, from1 * p10, from1 * p11
                own0[site], own1[site] = p00 + p10, p01 + p11
                n00, n01, n10, n11 = n00 + p00, n01 + p01, n10 + p10, n11 + p11
            expected[node, 0] += n00
            expected[node, 1] += n01
            expected[node, 2] += n10
            expected[node, 3] += n11
    for node in range(nodes):
        for a in range(2):
            ratio = (expected[node, 2 * a + 1] + 1e-100) / (expected[node, 2 * a] + 1e-100)
            better[node, a] = max(-_BOUND, min(_BOUND, np.log(ratio)))
    return log_likelihood
