"""Where a tree's nodes go, and in what colours: shared by the picture, the terminal and the viewer."""

import colorsys
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from lexiphylo.trees.tree import Tree

#: All are dark enough to be read as text on white.
_PALETTE = (
    "#1f6fb4", "#d1590a", "#23854b", "#c22f45", "#7b4fb5", "#0b8791", "#a37800", "#c43d96",
    "#7d5034", "#5f7f12", "#303f9f", "#8c1d5e", "#0f5c52", "#b5654f", "#5878a0", "#6b6420",
)  # fmt: skip
NEUTRAL = "#4a5361"
#: What the branch lengths of a maximum-likelihood tree measure.
CHANGES = "changes per character"


@dataclass(frozen=True)
class Layout:
    """`order` lists the nodes from the top down, each before its descendants, smaller clades first.

    `depths` run from 0 at the root to 1 at the farthest leaf, which lies at `height` in the tree's own
    units. A tree without branch lengths has no height, and its leaves line up.
    """

    order: list[int]
    children: list[list[int]]
    depths: list[float]
    height: float | None

    @property
    def leaves(self) -> list[int]:
        return [node for node in self.order if not self.children[node]]

    def scale_bar(self, unit: str) -> tuple[str, float] | None:
        """The label of a round length, and its share of the height: a quarter at most."""
        if self.height is None:
            return None
        power = 10.0 ** math.floor(math.log10(self.height / 4))
        length = power * max((step for step in (2, 5) if step * power <= self.height / 4), default=1)
        return f"{length:g} {unit}".strip(), length / self.height


def lay_out(tree: Tree) -> Layout:
    parents, lengths = tree.parents.tolist(), tree.lengths.tolist()
    sizes, levels = [int(not below) for below in tree.children], [0] * len(parents)
    for node, parent in enumerate(parents[:-1]):
        sizes[parent] += sizes[node]
        levels[parent] = max(levels[parent], levels[node] + 1)
    children = [sorted(below, key=sizes.__getitem__) for below in tree.children]
    order, stack, depths = [], [tree.root], [0.0] * len(parents)
    while stack:
        order.append(node := stack.pop())
        stack.extend(reversed(children[node]))
        for child in children[node]:
            depths[child] = depths[node] + (lengths[child] if 0 < lengths[child] < math.inf else 0)
    if 1e-300 < (height := max(depths)) < math.inf:
        return Layout(order, children, [depth / height for depth in depths], height)
    return Layout(order, children, [1 - level / max(levels[-1], 1) for level in levels], None)


def family_colours(families: Iterable[str]) -> dict[str, str]:
    """A colour for each family, given each language's. The largest come first, and differ the most."""
    sizes = Counter(families)
    ranked = sorted(sizes, key=lambda family: (-sizes[family], family))
    return {family: _colour(rank) for rank, family in enumerate(ranked)}


def _colour(rank: int) -> str:
    if rank < len(_PALETTE):
        return _PALETTE[rank]
    # Steps of the golden angle keep successive hues far apart.
    channels = colorsys.hls_to_rgb(rank * 0.381966 % 1, 0.32 + rank % 3 * 0.05, 0.45)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
