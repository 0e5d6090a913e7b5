import re
import unicodedata
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests import strategies
from tests.report.stored_run import NAMES

from lexiphylo.report.drawing import tree_svg, tree_text
from lexiphylo.report.layout import family_colours, lay_out
from lexiphylo.report.page import printable
from lexiphylo.trees.newick import parse_newick

awkward_trees = strategies.trees(
    st.lists(strategies.names | st.sampled_from(NAMES), min_size=1, max_size=8, unique=True)
)


def texts(picture):
    return {node.text: node.attrib for node in ElementTree.fromstring(picture).findall(".//{*}text")}


def test_the_picture_is_to_its_scale_bar():
    picture = tree_svg(parse_newick("((a:0.1,b:0.5)87:0.3,c:0.2);"))
    drawn = texts(picture)
    bar = float(re.search(r"v5h([\d.]+)", picture)[1])
    assert "0.2 changes per character" in drawn
    assert float(drawn["b"]["x"]) - float(drawn["a"]["x"]) == pytest.approx(2 * bar, abs=0.2)
    assert float(drawn["a"]["y"]) < float(drawn["87"]["y"]) < float(drawn["b"]["y"])


@pytest.mark.parametrize("newick", ["((a,b),c);", "((a:0,b:0):0,c:0);", "((a:-1,b:-2):0,c:0);"])
def test_leaves_line_up_without_lengths(newick):
    drawn = texts(tree_svg(parse_newick(newick)))
    assert drawn.keys() == set("abc")
    assert len({attributes["x"] for attributes in drawn.values()}) == 1


def test_names_and_families_may_be_partial():
    families = {"a": "Norse", "b": "Norse", "c": "Sami"}
    drawn = texts(tree_svg(parse_newick("((a,b),(c,d));"), {"a": "Faroese"}, families))
    assert drawn.keys() == {"Faroese", "b", "c", "d", "Norse", "Sami"}
    assert drawn["Faroese"]["fill"] == drawn["b"]["fill"]
    assert len({drawn[leaf]["fill"] for leaf in "bcd"}) == 3


@given(st.lists(st.integers(0, 40).map(str), min_size=1, max_size=12))
def test_neighbouring_families_differ_in_colour(row):
    families = [*map(str, range(41)), *row]
    colours = family_colours(families)
    assert all(colours[above] != colours[below] for above, below in pairwise(families) if above != below)


def test_unrelated_groups_are_not_joined_and_their_stems_have_no_length():
    tree = parse_newick("(c:2,(a:0.4,b:0.4):1.6);")
    drawn = texts(tree_svg(tree, apart=True))
    assert float(drawn["c"]["x"]) < 50 and float(drawn["a"]["y"]) < float(drawn["c"]["y"])
    assert tree_svg(tree, apart=True).count("V") == tree_svg(tree).count("V") - 1


@given(awkward_trees)
def test_any_name_stays_text(tree):
    assert set(map(printable, tree.leaves)) <= texts(tree_svg(tree)).keys()
    lines = tree_text(tree).split("\n")
    assert all(any(line.endswith(printable(leaf)) for line in lines) for leaf in tree.leaves)
    assert len(lines) == len(tree.parents)
    assert "Cc" not in set(map(unicodedata.category, "".join(lines)))


def test_only_what_is_not_text_is_replaced():
    assert [printable(name) for name in NAMES] == list(NAMES)
    assert printable("a\x1b[2J\x9b\u202eb\nc\u200cd") == "a\ufffd[2J\ufffd\ufffdb c\u200cd"


@given(strategies.trees())
def test_following_the_lines_of_the_text_gives_the_tree(tree):
    lines = tree_text(tree).split("\n")

    def follow(row, column):
        while lines[row][column] == "─":
            column += 1
        if lines[row][column] == " ":
            return lines[row][column + 1 :]
        top, bottom = row, row
        while lines[top][column] != "┌":
            top -= 1
        while lines[bottom][column] != "└":
            bottom += 1
        forks = [at for at in range(top, bottom + 1) if lines[at][column] not in "│┤"]
        return f"({','.join(follow(at, column + 1) for at in forks)}){lines[row][column + 2 :]}"

    read = parse_newick(follow([line[0] for line in lines].index("─"), 0) + ";").select(tree.leaves)
    assert dict(zip(read.clades(), map(str, read.support), strict=True)) == dict(
        zip(tree.clades(), map(str, tree.support), strict=True)
    )


def test_depth_is_no_limit():
    tree = strategies.caterpillar(strategies.numbered(1200))
    assert len(texts(tree_svg(tree))) == len(lay_out(tree).leaves) == 1200
    assert tree_text(tree).count("t") == 1200
