import itertools

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.strategies import numbered, trees

from lexiphylo.corpus.glottolog import Glottolog
from lexiphylo.errors import LexiphyloError
from lexiphylo.evaluation.comparison import compare
from lexiphylo.trees.newick import parse_newick

TREE = parse_newick("((a,c),b,(d,(e,pidgin)),nowhere);")


def glottolog(*rows):
    """From rows of a code, a name, and the ancestors; languages stand right under their family."""
    return Glottolog(
        pl.DataFrame(
            {
                "glottocode": code,
                "name": name,
                "level": ("family", "language", "dialect")[len(above)],
                "classification": above,
                "family": above[0] if above else None,
                "family_name": above[0].title() if above else None,
            }
            for code, name, *above in rows
        )
    )


NAMED = glottolog(
    *(("aaaa1234", "Old Alpha", "west"), ("bbbb1234", "Beta", "west"), ("cccc1234", "Gamma", "east")),
    *(("dddd1234", "Delta", "east"), ("dddd1235", "Beta", "east", "dddd1234"), ("eeee1234", "Eta", "east")),
    *(("twin1234", "Twin", "east"), ("twin1235", "Twin", "west")),
)


def test_against_glottolog_unplaced_leaves_are_left_out():
    rows = [(code, code.upper(), "west" if code in "ab" else "east") for code in "abcde"]
    found = compare(TREE, glottolog=glottolog(*rows, ("pidgin", "Pidgin")))
    assert (found.gqd, found.left_out) == (2 / 3, ("pidgin", "nowhere"))
    assert found.families.select("family_name", "monophyletic").rows() == [("East", False), ("West", False)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either"),
        ({"reference": parse_newick("((x,y),c,(d,e));")}, "share 3: the reference lacks 'a', 'b'"),
    ],
)
def test_what_cannot_be_compared_is_refused(options, message):
    with pytest.raises(LexiphyloError, match=message):
        compare(TREE, **options)


def test_the_command_reports_what_it_leaves_out(command, tmp_path):
    files = {"tree": TREE.newick, "other": "((a,b),c,(d,e),extra);", "star": "(a,b,c,d,e);"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert command("compare", "tree", "--reference", "other", "--json", cwd=tmp_path) == {
        "gqd": 0.4,
        "leaves": 5,
        "resolved_quartets": 5,
        "different_quartets": 2,
        "reference_quartets": 5,
        "unresolved_quartets": 0,
        "gqd_if_resolved": 0.4,
        "matched": {},
        "left_out": ["pidgin", "nowhere"],
        "reference_only": ["extra"],
    }
    done = command("compare", "tree", "--reference", "star", cwd=tmp_path)
    assert (
        "leaves 5 of the reference's 5"
        in command("compare", "star", "--reference", "other", cwd=tmp_path).stdout
    )
    assert "undefined" in done.stdout
    assert "'pidgin', 'nowhere'" in done.stderr
    assert "absent" in command("compare", "absent", "--reference", "star", cwd=tmp_path, status=2).stderr


def test_names_are_matched_with_glottolog_unless_they_are_ambiguous():
    found = compare("((old_alpha,Beta),(G_cccc1234,dddd1234),Twin);", glottolog=NAMED)
    assert found.matched == {"old_alpha": "aaaa1234", "Beta": "bbbb1234", "G_cccc1234": "cccc1234"}
    assert (found.gqd, found.left_out, found.families["monophyletic"].all()) == (0, ("Twin",), True)


@pytest.mark.parametrize(
    "table",
    ["Mine,eeee1234\n", "ID,Name,Glottocode\n1,Mine,eeee1234\n2,Twin,twin1234\n3,Twin,twin1235\n4,x,\n"],
)
def test_a_tree_with_names_is_compared_with_one_with_codes(tmp_path, table):
    (tmp_path / "names.csv").write_text(table)
    words = "((Old Alpha,Beta),Gamma,((Gamma_cccc1234,dddd1235),Mine),Twin);"
    grammar = "((aaaa1234,bbbb1234),cccc1234,(dddd1234,eeee1234),twin1234);"
    found = compare(words, grammar, NAMED, names=tmp_path / "names.csv")
    assert (found.gqd, found.left_out, found.reference_only) == (0, ("Gamma_cccc1234", "Twin"), ("twin1234",))
    assert (found.matched["dddd1235"], found.matched["Mine"]) == ("dddd1234", "eeee1234")


def test_underscores_and_case_do_not_keep_leaves_apart():
    assert compare("((Old_Norse,a),(A,b));", "(('Old Norse',a),(B,A));").gqd == 0


@given(trees(st.just(numbered(9))), trees(st.just(numbered(9))))
def test_unresolved_quartets_are_those_that_only_the_reference_resolves(tree, reference):
    expected = sum(
        bool(reference.select(four).splits()) and not tree.select(four).splits()
        for four in itertools.combinations(tree.leaves, 4)
    )
    assert compare(tree, reference).unresolved_quartets == expected


def test_a_star_is_as_bad_as_a_random_tree():
    found = compare("(a,b,c,d,e);", TREE)
    assert (found.gqd, found.gqd_if_resolved) == (None, pytest.approx(2 / 3))


def test_the_world_tree_against_the_real_glottolog(shared):
    found = compare(shared / "bench/world-msa.nni.nwk", glottolog=shared / "data/glottolog")
    assert len(found.leaves) > 990
    assert found.gqd == pytest.approx(0.042, abs=0.005)
