"""The tree of languages along which every concept's words are merged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.learning import PARAMETERS
from lexiphylo.trees.clustering import upgma
from lexiphylo.trees.tree import Tree


@dataclass(frozen=True, eq=False)
class Guide:
    """A rooted tree as its leaves from left to right, each with the depth at which it meets the next.

    In this form, pruning is a minimum over a range. The last depth is 0.
    """

    languages: tuple[str, ...]
    depths: NDArray[np.int64]

    @staticmethod
    def from_distances(languages: Sequence[str], distances: pl.DataFrame, unknown: float) -> "Guide":
        """UPGMA of `language_distances`, with `unknown` for the pairs that they leave out."""
        names = sorted(languages)
        if not names:
            return Guide((), np.zeros(0, dtype=np.int64))
        return Guide.from_tree(upgma(names, distance_square(names, distances, unknown)))

    @staticmethod
    def from_tree(tree: Tree) -> "Guide":
        """Larger clades come first, which keeps T-Coffee's stack short."""
        sizes = [clade.bit_count() for clade in tree.clades()]
        levels: NDArray[np.int64] = np.zeros(len(sizes), dtype=np.int64)
        starts, depths = np.zeros_like(levels), np.zeros(len(tree.leaves), dtype=np.int64)
        for node in range(tree.root, len(tree.leaves) - 1, -1):
            place = starts[node]
            for rank, child in enumerate(sorted(tree.children[node], key=lambda child: -sizes[child])):
                if rank:
                    depths[place - 1] = levels[node] + 1
                starts[child], levels[child] = place, levels[node] + 1
                place += sizes[child]
        return Guide(tuple(tree.leaves[leaf] for leaf in np.argsort(starts[: len(tree.leaves)])), depths)

    def including(self, languages: Sequence[str]) -> "Guide":
        """With those of these languages that the tree lacks hung from its root."""
        lacking = sorted(set(languages) - set(self.languages))
        return Guide(
            (*self.languages, *lacking), np.append(self.depths, np.zeros(len(lacking), dtype=np.int64))
        )

    def depths_between(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where each of these leaves, in rising order, meets the next. Repeats meet below every node."""
        meetings = np.minimum.reduceat(self.depths, positions)[:-1]
        return np.where(positions[:-1] == positions[1:], len(self.languages) + 1, meetings)

    def to_frame(self) -> pl.DataFrame:
        """As `PARAMETERS`: each language's `guide_position` and `guide_depth`."""
        rows = [("guide_position", name, None, position) for position, name in enumerate(self.languages)]
        rows += [
            ("guide_depth", n, None, d) for n, d in zip(self.languages, self.depths.tolist(), strict=True)
        ]
        return pl.DataFrame(rows, schema=PARAMETERS, orient="row")

    @staticmethod
    def from_frame(frame: pl.DataFrame) -> "Guide":
        position, depth = (
            dict(frame.filter(parameter=name).select("first", "value").rows())
            for name in ("guide_position", "guide_depth")
        )
        order = sorted(position, key=position.__getitem__)
        return Guide(tuple(order), np.array([depth[name] for name in order], dtype=np.int64))


def distance_square(languages: Sequence[str], distances: pl.DataFrame, unknown: float) -> NDArray[np.float64]:
    """`language_distances` as a matrix, with `unknown` for the pairs that they leave out."""
    one, other = (
        distances[side].cast(pl.Enum(languages)).to_physical().to_numpy()
        for side in ("language_a", "language_b")
    )
    square = np.full((len(languages), len(languages)), unknown)
    square[one, other] = square[other, one] = distances["distance"].to_numpy()
    np.fill_diagonal(square, 0)
    return square
