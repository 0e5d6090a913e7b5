"""What a search or a scoring returns."""

from dataclasses import dataclass

from lexiphylo.trees.tree import Tree


@dataclass(frozen=True)
class Fit:
    """A tree with its fitted two-state model: the gamma shape `alpha` and the `frequency` of state 1."""

    tree: Tree
    log_likelihood: float
    alpha: float
    frequency: float

    @property
    def parameters(self) -> int:
        """The unrooted tree's lengths, which are 2n - 3 if it is binary, one frequency and alpha."""
        return len(self.tree.leaves) + len(self.tree.splits()) + 2

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.log_likelihood
