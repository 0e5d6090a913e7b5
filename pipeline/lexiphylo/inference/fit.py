"""What a search or a scoring returns."""

from dataclasses import dataclass

from lexiphylo.inference.model import SATURATED, Model
from lexiphylo.trees.tree import Tree


@dataclass(frozen=True)
class Fit:
    """A tree with its fitted model. The taxa that have no data are `unplaced`, and not in the tree."""

    tree: Tree
    log_likelihood: float
    model: Model
    unplaced: tuple[str, ...] = ()
    #: The tree that the search had to respect, as its bootstrap replicates must.
    constraint: Tree | None = None
    #: Whether the lengths were given, and only their common scale was fitted.
    kept_lengths: bool = False

    @property
    def alpha(self) -> float:
        return self.model.alpha

    @property
    def frequency(self) -> float:
        return self.model.frequency

    @property
    def saturated(self) -> bool:
        """Whether some branch is so long that the characters tell neither its length nor its place."""
        lengths, top = self.tree.lengths[:-1], self.tree.children[self.tree.root]
        longest = max(lengths.max(), lengths[top].sum() if len(top) == 2 else 0.0)
        return bool(longest > SATURATED * self.model.memory)

    @property
    def parameters(self) -> int:
        """The unrooted tree's lengths, 2n - 3 if it is binary, or just their scale; a frequency; alpha."""
        return (1 if self.kept_lengths else len(self.tree.leaves) + len(self.tree.splits())) + 2

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.log_likelihood
