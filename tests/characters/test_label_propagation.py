import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from tests.strategies import seeds

from lexiphylo.characters.methods.pmi.label_propagation import propagate_labels


@given(seeds, st.integers(1, 40), st.floats(0, 1))
def test_every_node_ends_with_its_neighbours_heaviest_label(seed, nodes, density):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.integers(1, 4, (nodes, nodes)) * (rng.random((nodes, nodes)) < density), 1)
    weights = upper + upper.T
    labels = propagate_labels(weights, seed)
    for node, label in enumerate(labels):
        votes = np.bincount(labels, weights[node])
        assert votes[label] == votes.max()
        assert weights[node].any() or (labels == label).sum() == 1
    assert list(dict.fromkeys(labels)) == list(range(labels.max() + 1))
    assert (labels == propagate_labels(weights, seed)).all()


@given(seeds)
def test_a_weak_bridge_does_not_join_two_cliques(seed):
    weights = np.kron(np.eye(2), np.ones((4, 4)))
    weights[3, 4] = weights[4, 3] = 0.6
    assert propagate_labels(weights, seed).tolist() == [0] * 4 + [1] * 4
