"""What a maximum-likelihood engine offers. Importing this compiles nothing."""

from typing import Literal, Protocol

from lexiphylo.inference.fit import Fit
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.tree import Tree

Start = Literal["parsimony", "random", "distance"]


class Checkpoint(Protocol):
    """Where a long search keeps its progress. `save` must replace the text whole or not at all."""

    def load(self) -> str | None: ...

    def save(self, text: str) -> None: ...


class Engine(Protocol):
    def search(
        self,
        matrix: CharacterMatrix,
        start: Start,
        seed: int,
        threads: int = 1,
        checkpoint: Checkpoint | None = None,
        constraint: Tree | None = None,
    ) -> Fit:
        """One search for the most likely tree, among those that respect the `constraint`."""

    def score(self, matrix: CharacterMatrix, tree: Tree, threads: int = 1) -> Fit:
        """Fit the branch lengths and the model on a fixed topology."""


def start_of(index: int) -> Start:
    """The kind of starting tree for search number `index`, from 0: parsimony and random in turn."""
    return "random" if index % 2 else "parsimony"


def search_memory(taxa: int, columns: int) -> int:
    """About the most bytes that a built-in search needs. Repeated columns make it less."""
    # For each cell, 20 bytes of partials and a few copies of the matrix; for each column, the work rows.
    return (25 * taxa + 600) * columns + 32 * taxa**2 + 200 * 2**20
