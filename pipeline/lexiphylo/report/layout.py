"""Where a tree's nodes go, and in what colours: shared by the picture, the terminal and the explorer."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from lexiphylo.trees.tree import Tree

#: Any two are told apart at a glance, and all are dark enough to be read as text on white.
PALETTE = (
    "#1f6fb4", "#cc5a0a", "#23854b", "#b8339a", "#997400",
    "#6f4bc0", "#c22f3a", "#0b8a94", "#74492e", "#6b8412",
)  # fmt: skip
NEUTRAL = "#4a5361"
#: A branch with less support than this, in percent, is drawn as weak.
WEAK = 70
#: What the branch lengths of a maximum-likelihood tree measure.
CHANGES = "changes per character"
#: What those of the default recipe measure.
LEXICAL_DISTANCE = "lexical distance"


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


def lay_out(tree: Tree, apart: bool = False) -> Layout:
    """If the root's children stand `apart`, the largest comes first, and their stems have no length."""
    parents, lengths = tree.parents.tolist(), tree.lengths.tolist()
    sizes, levels = [int(not below) for below in tree.children], [0] * len(parents)
    for node, parent in enumerate(parents[:-1]):
        sizes[parent] += sizes[node]
        levels[parent] = max(levels[parent], levels[node] + 1)
    children = [sorted(below, key=sizes.__getitem__) for below in tree.children]
    if apart:
        children[-1].sort(key=lambda group: -sizes[group])
        for group in children[-1]:
            lengths[group] = 0
    order, stack, depths = [], [tree.root], [0.0] * len(parents)
    while stack:
        order.append(node := stack.pop())
        stack.extend(reversed(children[node]))
        for child in children[node]:
            depths[child] = depths[node] + (lengths[child] if 0 < lengths[child] < math.inf else 0)
    if 1e-300 < (height := max(depths)) < math.inf:
        return Layout(order, children, [depth / height for depth in depths], height)
    return Layout(order, children, [1 - level / max(levels[-1], 1) for level in levels], None)


def family_colours(families: Sequence[str]) -> dict[str, str]:
    """A colour for each family, given each leaf's from top to bottom, or "" for none.

    The largest choose first. Colours repeat once the palette is used up, but not between neighbours.
    """
    row = [family for family in families if family]
    sizes, neighbours = Counter(row), defaultdict[str, set[str]](set)
    for above, below in pairwise(row):
        neighbours[above].add(below)
        neighbours[below].add(above)
    colours, uses = dict[str, str](), Counter[str]()
    for family in sorted(sizes, key=lambda family: (-sizes[family], family)):
        taken = Counter(colours.get(other) for other in neighbours[family])
        colours[family] = min(PALETTE, key=lambda colour: (taken[colour], uses[colour]))
        uses[colours[family]] += 1
    return colours
