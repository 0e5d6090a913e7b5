import pytest
from tests.evaluation.test_comparison import glottolog
from tests.markov.test_command import run

from lexiphylo.errors import LexiphyloError
from lexiphylo.markov.readers.sources import read_syntax

GLOTTOLOG = glottolog(
    *(("west1234", "Western"), ("east1234", "Eastern"), ("cccc1234", "Gamma", "east1234")),
    *((f"{name[0].lower() * 4}1234", name, "west1234") for name in ("Alpha", "Beta", "Mu")),
)


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("Language,P,Q,R\nAlpha,1,0,1\nbbbb1234,0,1,1\nGamma,1,1,0\nMine,0,0,1\n")
    return path


@pytest.mark.parametrize("family", ["western", "west1234"])
def test_a_family_is_chosen_by_name_or_code(table, family):
    data = read_syntax(table, family=family, glottolog=GLOTTOLOG)
    assert data.matrix.taxa == ("Alpha", "bbbb1234")
    assert "family is unknown" in data.notes[0] and "'Mine'" in data.notes[0]


def test_names_give_codes_and_languages_add_an_outgroup(table):
    data = read_syntax(
        table, ["Gamma", "Alpha"], family="Western", glottolog=GLOTTOLOG, names={"Mine": "mmmm1234"}
    )
    assert data.matrix.taxa == ("bbbb1234", "mmmm1234", "Gamma", "Alpha")


@pytest.mark.parametrize(
    ("family", "message"), [("Westen", "no family.*'Western'"), ("Eastern", "only 1 of")]
)
def test_an_unknown_or_empty_family_is_refused(table, family, message):
    with pytest.raises(LexiphyloError, match=message):
        read_syntax(table, family=family, glottolog=GLOTTOLOG)


def test_a_subgroup_of_the_real_sswl(shared):
    data = shared / "data"
    words = ["--family", "North Germanic", "--glottolog", data / "glottolog", "--json"]
    chosen = set(run("tree", data / "syntax/sswl/sswl.csv", *words)["languages"])
    assert {"Faroese", "Icelandic", "Swedish"} <= chosen and not chosen & {"English", "Finnish"}
