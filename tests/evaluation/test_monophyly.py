from hypothesis import given
from hypothesis import strategies as st
from tests.strategies import trees

from lexiphylo.evaluation.monophyly import PLACEMENT, family_monophyly, family_placement
from lexiphylo.trees.newick import parse_newick


def by_initial(newick):
    tree = parse_newick(newick)
    return tree, {leaf: leaf[0] for leaf in tree.leaves if leaf != "unknown"}


def strays(newick):
    return family_placement(*by_initial(newick)).filter("outside").drop("outside").rows()


def test_a_family_that_spans_the_root_is_monophyletic():
    newick = "(a1,(a2,((b1,(unknown,b2)),(c1,c2))),a3);"
    assert strays(newick) == []
    assert family_monophyly(*by_initial(newick)).select("family", "monophyletic").rows() == [
        ("a", True),
        ("b", True),
        ("c", True),
    ]


def test_a_stray_is_placed_with_the_family_around_it_and_not_with_an_isolate_beside_it():
    newick = "(((a1,a2),a3),((b1,b2),((b3,(a4,i)),(b4,b5))),((c1,c2),c3));"
    assert strays(newick) == [("a4", "a", "b")]
    assert family_monophyly(*by_initial(newick)).rows() == [
        ("b", 5, 0, 2, False),
        ("a", 4, 1, 0, False),
        ("c", 3, 0, 0, True),
    ]


def test_a_stray_in_no_home_is_placed_with_its_neighbours():
    assert strays("(((a1,a2),a3),(a4,(b1,b2)),((c1,c2),(c3,(d1,d2)),(e1,e2)));")[0] == ("a4", "a", "b")


def test_a_tree_with_one_family_or_none():
    assert strays("(a1,a2,(a3,a4));") == strays("(a1,unknown);") == []
    tree = parse_newick("(a,b,(c,d));")
    assert family_placement(tree, {}).schema == PLACEMENT
    assert family_monophyly(tree, {}).is_empty()


@given(trees(), st.lists(st.sampled_from("abcd"), min_size=14, max_size=14))
def test_a_family_is_monophyletic_if_a_branch_cuts_it_off(tree, families):
    family_of, everything = dict(zip(tree.leaves, families, strict=False)), (1 << len(tree.leaves)) - 1
    placement = family_placement(tree, family_of)
    assert tuple(placement["language"]) == tree.leaves
    for row in family_monophyly(tree, family_of).iter_rows(named=True):
        mask = sum(1 << bit for bit, leaf in enumerate(tree.leaves) if family_of[leaf] == row["family"])
        assert row["monophyletic"] == (mask in tree.clades() or everything ^ mask in tree.clades())
        assert row["outside"] == placement.filter(family=row["family"])["outside"].sum() < row["languages"]
