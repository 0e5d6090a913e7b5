"""The two-state general Markov model on a tree: its distribution, and simulation from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lexiphylo.errors import LexiphyloError
from lexiphylo.markov.distances import Floats
from lexiphylo.matrix import MISSING, CharacterMatrix
from lexiphylo.trees.tree import Tree

MOST_LANGUAGES_FOR_DISTRIBUTION = 20
MOST_SIMULATED_CELLS = 200_000_000


def check_simulation(languages: int, sites: int) -> None:
    if not 0 < sites * languages <= MOST_SIMULATED_CELLS:
        raise LexiphyloError(f"simulate at least one site, and at most {MOST_SIMULATED_CELLS:,} cells")


@dataclass(frozen=True, eq=False)
class MarkovModel:
    """`present[node, a]` is the probability of state 1 at a node whose parent has state a.

    Both entries of the root's row are its probability of state 1.
    """

    tree: Tree
    present: Floats

    def __post_init__(self) -> None:
        present = np.array(self.present, dtype=np.float64, order="C")
        if present.shape != (len(self.tree.parents), 2) or not ((present >= 0) & (present <= 1)).all():
            raise LexiphyloError(
                f"the model needs two probabilities for each of {len(self.tree.parents)} nodes"
            )
        present[-1, 1] = present[-1, 0]
        object.__setattr__(self, "present", present)

    @property
    def transitions(self) -> Floats:
        """[node, a, b]: the stochastic matrix of the branch above each node."""
        return np.stack([1 - self.present, self.present], axis=2)

    def tree_of_changes(self) -> Tree:
        """The tree with, as each branch's length, the expected share of sites that differ at its ends."""
        frequency, changes = self.present[:, 0].copy(), np.zeros(len(self.present))
        for node in reversed(range(self.tree.root)):
            above, (gain, kept) = frequency[self.tree.parents[node]], self.present[node]
            frequency[node] = (1 - above) * gain + above * kept
            changes[node] = (1 - above) * gain + above * (1 - kept)
        return Tree.from_parents(self.tree.leaves, self.tree.parents, changes)

    def leaf_distribution(self) -> Floats:
        """The probability of each pattern; bit i of its index is leaf i's state."""
        count = len(self.tree.leaves)
        if count > MOST_LANGUAGES_FOR_DISTRIBUTION:
            raise LexiphyloError(
                f"the limit is {MOST_LANGUAGES_FOR_DISTRIBUTION} languages for a whole distribution; simulate"
            )
        cells = (np.arange(1 << count) >> np.arange(count)[:, None] & 1).astype(np.uint8)
        return self._messages(cells, rescale=False)[self.tree.root][0]

    def simulate(self, sites: int, seed: int | np.random.Generator = 0) -> CharacterMatrix:
        """Independent sites drawn from the model."""
        check_simulation(len(self.tree.leaves), sites)
        rng = np.random.default_rng(seed)
        states = np.zeros((len(self.present), sites), dtype=np.uint8)
        for node in reversed(range(len(states))):
            states[node] = rng.random(sites) < self.present[node].take(states[self.tree.parents[node]])
        return CharacterMatrix(self.tree.leaves, states[: len(self.tree.leaves)])

    def residuals(self, cells: NDArray[np.uint8]) -> Floats:
        """Each cell less its expectation given the leaves before it in the tree; 0 where it is unset.

        If the model holds, these are uncorrelated between languages: the shared ancestry is taken out.
        """
        messages, transitions = self._messages(cells, rescale=True), self.transitions
        residuals = np.zeros(cells.shape)
        beliefs = {-1: np.full((2, cells.shape[1]), 0.5)}
        for node in self.tree.preorder():
            parent = int(self.tree.parents[node])
            beliefs[node] = transitions[node].T @ beliefs[parent]
            if node < len(cells):
                residuals[node] = (cells[node] - beliefs[node][1]) * (cells[node] != MISSING)
            informed = beliefs[parent] * messages[node]
            beliefs[parent] = informed / informed.sum(axis=0)
        return residuals

    def _messages(self, cells: NDArray[np.uint8], rescale: bool) -> list[Floats]:
        """For each node, [a, site]: the probability of the leaves below it if its parent has state a."""
        messages: list[Floats] = []
        for node, transition in enumerate(self.transitions):
            below = np.array([cells[node] != 1, cells[node] != 0], dtype=float) if node < len(cells) else 1.0
            for child in self.tree.children[node]:
                below = below * messages[child]
                if rescale:
                    below /= below.sum(axis=0)
            messages.append(transition @ below)
        return messages
