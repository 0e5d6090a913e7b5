import gzip
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.strategies import names, trees

from lexiphylo.errors import LexiphyloError
from lexiphylo.trees.newick import parse_newick, read_tree
from lexiphylo.trees.nexus import format_nexus_tree

PLAIN = "((a:1,'b c':1)90:1,d:2,(e:1,f:1)100:1);"
TAXA = "begin taxa; dimensions ntax=5; taxlabels a 'b c' d e f; end;"
FORMS = {
    "BEAST": '#NEXUS\nBegin trees;\nTranslate\n1 a,\n2 "b c",\n3 d,\n4 e,\n5 f\n;\n'
    "tree STATE_0 [&lnP=-3.5] = [&R] ((1[&rate=1.0]:1,2:[&r={1,2}]1)[&height_95%_HPD={0.5,1.5},"
    "posterior=0.9]:1,3:2,(4:1,5:1)[&posterior=1]:1):0.0;\nEnd;",
    "MrBayes": f"#NEXUS\n[ID: 1; it's]\n{TAXA}\nbegin trees;\ntranslate 5 a, 4 'b c', 3 d, 2 e, 1 f,;\n"
    'tree con = [&U] ((5[&prob=1.0e+00]:1,4:1)[&prob=9.0e-01,prob(percent)="90"]:1[&length_mean=1],3:2,'
    "(2:1,1:1)[&prob=1.0e+00,prob_stddev=0]:1);\nend;",
    "numbers from TAXA": f"#nexus {TAXA} begin trees; utree * t=((1:1,2:1)90:1,d:2,(4:1,5:1)100:1); end;",
    "FigTree": "Credit; it's ours\r\n#NEXUS\r\nbegin trees;\r\ntree 'a = b' = ((a[&!color=#ff0000]:1,'b c':1)"
    '[&label=90]:1,d:2,(e:1,f:1)[&label=100]:1);\r\nend;\r\nbegin figtree; set x="y"; end;',
    "NHX": "[a [nested] remark] ((a:1,'b c':1):1[&&NHX:B=90],d:2,(e:1,f:1):1[&&NHX:S=x:B=100]); [done]\n",
}
SEVERAL = (
    "#NEXUS begin trees; translate 1 a, 2 b, 3 c; tree one = ((1,2),3); tree two = ((1,3),2); end;"
    "begin trees; translate 1 x, 2 y, 3 z; tree two = ((1,2),3); end;"
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("trees") / "file#1.trees"

    def read(text, pick=""):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_tree(f"{path}{pick}")

    return read


@pytest.mark.parametrize("form", FORMS)
def test_every_program_s_form_gives_the_same_tree(read, form):
    assert read(FORMS[form]).newick == read(gzip.compress(FORMS[form].encode())).newick == PLAIN


@pytest.mark.parametrize(
    ("text", "pick", "expected"),
    [
        (SEVERAL, "#one", "((a,b),c);"),
        (SEVERAL, "#2", "((a,c),b);"),
        (SEVERAL, "#last", "((x,y),z);"),
        ("((a,'b;'),c);\n((a,c),b);\n", "#1", "((a,'b;'),c);"),
    ],
)
def test_one_of_several_trees_is_picked(read, text, pick, expected):
    assert read(text, pick).newick == expected


@pytest.mark.parametrize(
    ("text", "pick", "message"),
    [
        (SEVERAL, "", "holds 3 trees; pick one as .*#1 .*'one', 'two'"),
        (SEVERAL, "#two", "not one of its 3 trees"),
        (SEVERAL, "#4", "not one of its 3 trees"),
        ("(a,b);(a,b);", "", "holds 2 trees"),
        (f"#NEXUS {TAXA}", "", "holds no tree"),
        ("", "", "holds no tree"),
        (SEVERAL.replace(", 3 c", ""), "#1", "no taxon has the number '3'"),
        (SEVERAL.replace("3 c", "3 a"), "#1", "repeated: 'a'"),
        (SEVERAL[:55] + "((1,2", "", "Newick"),
    ],
)
def test_what_is_not_one_tree_is_refused(read, text, pick, message):
    with pytest.raises(LexiphyloError, match=message):
        read(text, pick)


@given(trees(st.lists(names, min_size=2, max_size=8, unique=True)))
def test_any_tree_comes_back_unchanged(read, tree):
    assert read(format_nexus_tree(tree)).select(tree.leaves).newick == tree.newick


def test_annotations_are_numbers_or_intervals():
    tree = replace(parse_newick("((a:1,b:1)95:2,c:3);"), leaves=("a", "b-c", "d"))
    intervals = [[np.nan] * 2] * 3 + [[0.5, 1.5], [2, 4]]
    text = format_nexus_tree(tree, {"height_95%_HPD": intervals, "rate": [0.5, *[np.nan] * 4]})
    assert "2 'b-c'," in text
    assert (
        "[&R] ((1[&rate=0.5]:1,2:1)[&support=95.0,height_95%_HPD={0.5,1.5}]:2,3:3)"
        "[&height_95%_HPD={2.0,4.0}];"
    ) in text


@settings(max_examples=200)
@given(st.sampled_from(sorted(FORMS.values())), st.data())
def test_damaged_text_gives_a_tree_or_a_one_line_error(read, text, data):
    start = data.draw(st.integers(0, len(text)))
    insert = data.draw(st.text("1a'[](),;=:\n ", max_size=3))
    try:
        newick = read(text[:start] + insert + text[start + data.draw(st.integers(0, 6)) :]).newick
    except LexiphyloError as error:
        assert "\n" not in str(error)
    else:
        assert parse_newick(newick).newick == newick


def test_glottolog_s_own_file(shared):
    assert "ubyk1235" in read_tree(shared / "data/glottolog/cldf/classification.nex#abkh1242").leaves
