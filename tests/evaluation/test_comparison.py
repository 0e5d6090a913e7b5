import polars as pl
import pytest

from lexiphylo.corpus.glottolog import Glottolog
from lexiphylo.errors import LexiphyloError
from lexiphylo.evaluation.comparison import compare
from lexiphylo.trees.newick import parse_newick

TREE = parse_newick("((a,c),b,(d,(e,pidgin)),nowhere);")


def test_against_glottolog_unplaced_leaves_are_left_out():
    families = ["west", "west", "east", "east", "east", None]
    languoids = pl.DataFrame({"glottocode": [*"abcde", "pidgin"], "family": families}).with_columns(
        classification=pl.concat_list("family"), family_name=pl.col("family").str.to_titlecase()
    )
    found = compare(TREE, glottolog=Glottolog(languoids))
    assert (found.gqd, found.left_out) == (2 / 3, ("pidgin", "nowhere"))
    assert found.families.select("family_name", "monophyletic").rows() == [("East", False), ("West", False)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either"),
        ({"reference": TREE, "glottolog": "folder"}, "either"),
        ({"reference": parse_newick("((A,B),c,(d,e));")}, "share 3: the reference lacks 'a', 'b'"),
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
        "left_out": ["pidgin", "nowhere"],
        "reference_only": ["extra"],
    }
    done = command("compare", "tree", "--reference", "star", cwd=tmp_path)
    assert "undefined" in done.stdout
    assert "'pidgin', 'nowhere'" in done.stderr
    assert "absent" in command("compare", "absent", "--reference", "star", cwd=tmp_path, status=2).stderr


def test_the_world_tree_against_the_real_glottolog(shared):
    found = compare(shared / "bench/world-msa.nni.nwk", glottolog=shared / "data/glottolog")
    assert len(found.leaves) > 990
    assert found.gqd == pytest.approx(0.042, abs=0.005)
