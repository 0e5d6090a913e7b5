"""Clusters of a weighted graph, by label propagation (Raghavan et al. 2007)."""

import numpy as np
from numpy.typing import NDArray

from lexiphylo.kernels.compiling import kernel


def propagate_labels(weights: NDArray[np.float32], seed: int) -> NDArray[np.int64]:
    """Cluster the nodes of a symmetric matrix of edge weights, in which 0 is no edge.

    In random order, each node takes the label that weighs most among its neighbours, until none changes.
    Clusters are numbered from 0, in the order of their first nodes.
    """
    weights = np.ascontiguousarray(weights, dtype=np.float32)
    rng = np.random.default_rng(seed)
    labels = np.arange(len(weights))
    while _sweep(weights, rng.permutation(len(weights)), labels):
        pass
    _, first_nodes, clusters = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_nodes))[clusters]


@kernel
def _sweep(weights: NDArray[np.float32], order: NDArray[np.int64], labels: NDArray[np.int64]) -> bool:
    votes = np.empty(len(labels))
    changed = False
    for node in order:
        votes[:] = 0
        for other in range(len(labels)):
            if weights[node, other] > 0 and other != node:
                votes[labels[other]] += weights[node, other]
        # A label is left only for a heavier one, so the weight inside clusters rises and the sweeps end.
        # Going through the rivals in the sweep's order breaks their ties at random.
        for label in order:
            if votes[label] > votes[labels[node]]:
                labels[node] = label
                changed = True
    return changed
