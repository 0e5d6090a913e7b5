import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexiphylo.errors import LexiphyloError
from lexiphylo.trees.newick import parse_newick
from lexiphylo.trees.rooting import root_at_midpoint, root_on_outgroup
from lexiphylo.trees.tree import Tree


@st.composite
def trees(draw):
    """Unrooted or rooted, with polytomies and zero lengths."""
    count, rng = draw(st.integers(4, 12)), np.random.default_rng(draw(st.integers(0, 10**6)))
    parents = [
        *rng.integers(count, 2 * count, count),
        *(rng.integers(node + 1, 2 * count) for node in range(count, 2 * count - 1)),
        -1,
    ]
    lengths = rng.random(2 * count) * (rng.random(2 * count) > 0.2)
    return Tree.from_parents([f"t{leaf}" for leaf in range(count)], parents, lengths, rng.random(2 * count))


def branches(tree):
    """Each split's length and support."""
    everything, found = (1 << len(tree.leaves)) - 1, {}
    for clade, length, support in zip(tree.clades()[:-1], tree.lengths, tree.support, strict=False):
        side = min(clade, clade ^ everything)
        before = found.get(side, (0, 0))
        is_inner = 1 < side.bit_count() < len(tree.leaves) - 1
        found[side] = (before[0] + length, max(before[1], support) if is_inner else 0)
    return np.array([(side, *values) for side, values in sorted(found.items())])


def height(tree, node):
    return tree.lengths[node] + max((height(tree, child) for child in tree.children[node]), default=0)


@given(trees())
def test_midpoint_balances_the_two_sides_and_keeps_every_branch(tree):
    rooted = root_at_midpoint(tree)
    left, right = rooted.children[rooted.root]
    assert height(rooted, left) == pytest.approx(height(rooted, right))
    assert branches(rooted) == pytest.approx(branches(tree))


@given(trees(), st.data())
def test_any_side_of_a_branch_can_be_the_outgroup(tree, data):
    clade = data.draw(st.sampled_from(tree.clades()[:-1])) ^ data.draw(
        st.sampled_from([0, tree.clades()[-1]])
    )
    rooted = root_on_outgroup(tree, [name for leaf, name in enumerate(tree.leaves) if clade >> leaf & 1])
    left, right = rooted.children[rooted.root]
    assert clade in (rooted.clades()[left], rooted.clades()[right])
    assert rooted.lengths[left] == pytest.approx(rooted.lengths[right])
    assert branches(rooted) == pytest.approx(branches(tree))


def test_trees_without_lengths_can_be_rooted():
    assert root_at_midpoint(parse_newick("(a,b,(c,d));")).newick == "((a,b),(c,d));"


@pytest.mark.parametrize(
    ("names", "message"),
    [(["a", "c"], "no branch separates"), ("x", "is unknown"), (list("abcd"), "leave one over")],
)
def test_impossible_outgroups(names, message):
    with pytest.raises(LexiphyloError, match=message):
        root_on_outgroup(parse_newick("(a,b,(c,d));"), names)
