import ete3
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.strategies import caterpillar, names, numbered, trees

from lexiphylo.errors import LexiphyloError
from lexiphylo.trees.newick import parse_newick, read_tree


@given(trees(st.lists(names, min_size=1, max_size=8, unique=True)))
def test_any_tree_comes_back_unchanged(tree):
    back = parse_newick(tree.newick).select(tree.leaves)
    assert back.newick == tree.newick
    for values in ("lengths", "support"):
        ours, theirs = (dict(zip(t.clades(), getattr(t, values), strict=True)) for t in (tree, back))
        assert theirs == pytest.approx(ours, nan_ok=True)


@given(trees())
def test_spare_brackets_change_nothing_not_even_the_numbering(tree):
    plain, wrapped = parse_newick(tree.newick), parse_newick(f"({tree.newick[:-1]}95:1);")
    assert plain.leaves == wrapped.leaves
    for values in ("parents", "lengths", "support"):
        np.testing.assert_array_equal(getattr(plain, values), getattr(wrapped, values), strict=True)


@given(trees(), st.sampled_from([0, 1, 2, 5, 9]))
def test_ete3_reads_ours_and_we_read_its(tree, style):
    back = parse_newick(ete3.Tree(tree.newick).write(format=style)).select(tree.leaves)
    assert set(back.clades()) == set(tree.clades())
    if style != 9:
        assert np.nansum(back.lengths) == pytest.approx(np.nansum(tree.lengths))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(a,b,(c,d))", "(a,b,(c,d));"),
        (
            "[&U] (\r\n a : 1e-3 [x],\r\n b:2 ,(c[&rate={1,2}]:1,d:[y]1):0.5\r\n) ;\r\n",
            "(a:0.001,b:2,(c:1,d:1):0.5);",
        ),
        ("(Old Norse,Old_Irish,'Ma''di');", "('Old Norse','Old_Irish','Ma''di');"),
        ("(Ma'di,K'iche',b);", "('Ma''di','K''iche''',b);"),
        ("((a,b)95:1,(c,d)1:1)root:0;", "((a,b)95:1,(c,d)1:1);"),
        ("((a,b)0.95,(c,d)1);", "((a,b)95,(c,d)100);"),
        ("((a,b)St. Lucia,(c,d)1);", "((a,b),(c,d)1);"),
        ("((a,b)inf,(c,d)1500,(e,f)-3);", "((a,b),(c,d),(e,f));"),
        ("((a,b)Germanic,((c:1):2)Celtic:3);", "((a,b),c:6);"),
    ],
)
def test_trees_as_other_programs_write_them(text, expected):
    assert parse_newick(text).newick == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "ends before"),
        ("((a,b),c", "ends before"),
        ("((a,b),c;", "unexpected ';' at character 9"),
        ("(a,b));", r"unexpected '\)'"),
        ("(a:x,b);", "unexpected 'x'"),
        ("(a:1:2,b);", "unexpected '2'"),
        ("(a:nan,b);", "unexpected 'nan'"),
        ("('a,b);", "unexpected"),
        ("(a[,b);", "unexpected"),
        ("(a,,b);", "no name"),
        ("(a,b,a);", "repeated: 'a'"),
        ("(a,b);(a,b);", "give one tree"),
        ("#NEXUS\nbegin trees;\ntree t = (a,b);\nend;", "NEXUS"),
    ],
)
def test_bad_text_is_refused(text, message):
    with pytest.raises(LexiphyloError, match=message):
        parse_newick(text)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"(),:;'[] \n1", "(a,b)", "(c,", "d)", "e"])).map("".join))
def test_any_text_gives_a_sound_tree_or_a_one_line_error(text):
    try:
        newick = parse_newick(text).newick
    except LexiphyloError as error:
        assert "\n" not in str(error)
    else:
        assert parse_newick(newick).newick == newick


def test_depth_is_no_limit():
    newick = caterpillar(numbered(5000)).newick
    assert parse_newick(newick).newick == newick


def test_files_may_have_a_byte_order_mark_but_must_be_utf8(tmp_path):
    path = tmp_path / "tree.nwk"
    path.write_text("(Ọ̀yọ́,b);", encoding="utf-8-sig")
    assert read_tree(path).leaves == ("Ọ̀yọ́", "b")
    path.write_text("(é,b);", encoding="latin-1")
    with pytest.raises(LexiphyloError, match=r"tree\.nwk is not UTF-8"):
        read_tree(path)
