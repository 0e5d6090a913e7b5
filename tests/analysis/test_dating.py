import json
from random import Random
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from tests.analysis.lists import EXAMPLE, europe, family, shuffled, side_by_side
from typer.testing import CliRunner

from lexiphylo import LexiphyloError, parse_newick, read_tree, tree_from_wordlist
from lexiphylo.cli import tree as _  # noqa: F401
from lexiphylo.cli.app import app
from lexiphylo.corpus.simulation.evolution import evolve
from lexiphylo.report.timeline import timeline_svg

GERMANIC = [("English;German;Icelandic", 1800, 2200)]


def rows(found):
    return {";".join(row["languages"]): row for row in found.dates.table.iter_rows(named=True)}


def test_the_command_writes_dates_and_leaves_the_undated_tree_alone(tmp_path):
    (table := tmp_path / "dates.csv").write_text(
        "languages,youngest,oldest\nEnglish;German;Icelandic,1800,2200"
    )
    out, words = tmp_path / "out", ["tree", str(EXAMPLE), "--json", "--out"]
    dated = json.loads(CliRunner().invoke(app, [*words, str(out), "--calibrations", str(table)]).stdout)
    ages = pl.read_csv(out / "ages.csv")
    assert len(ages) == len(dated["ages"]) == 11
    assert ages.filter("calibrated")["languages"].item() == "Dutch;English;German;Icelandic;Swedish"
    tree = parse_newick(dated["dated_newick"])
    assert read_tree(out / "dated.nex").select(tree.leaves).newick == tree.newick
    assert (out / "dated.nex").read_text().count("height_95%_HPD={") == 11
    for node in range(12):
        years = 0
        while node != tree.root:
            years, node = years + tree.lengths[node], tree.parents[node]
        assert years == ages["age"][0]
    plain = json.loads(CliRunner().invoke(app, [*words, str(out)]).stdout)
    assert (plain["newick"], plain["dated_newick"]) == (dated["newick"], None)
    assert not [*out.rglob("dated*"), *out.glob("ages*")]


def test_dates_do_not_depend_on_the_number_of_replicates_for_support():
    many, none = (tree_from_wordlist(EXAMPLE, calibrations=GERMANIC, bootstrap=count) for count in (60, 0))
    assert many.dates.table.drop("support").equals(none.dates.table.drop("support"))
    assert "95% interval" in repr(many) and "Years before" in many._repr_html_()


def test_an_ancient_language_is_dated_and_its_true_ancestors_are_found():
    true = parse_newick("(((a:.1,b:.1):.15,old:.05):.15,((c:.15,d:.15):.1,e:.25):.15);")
    words = [
        (name, f"c{concept}", " ".join(own[0].sounds))
        for name, language in evolve(true, 150, 0, Random(1)).items()
        for concept, own in enumerate(language.lexicon)
    ]
    frame = pl.DataFrame(words, ["DOCULECT", "CONCEPT", "TOKENS"], orient="row")
    found = rows(tree_from_wordlist(frame, calibrations=[("a;e", 4000, 4000), ("old", 1900, 2100)]))
    for name, age in {"a;b": 1000, "a;b;old": 2500, "old": 2000, "c;d": 1500, "c;d;e": 2500}.items():
        assert found[name]["youngest"] <= age <= found[name]["oldest"]
        assert found[name]["age"] == pytest.approx(age, abs=700)
    loose = tree_from_wordlist(frame, calibrations=[("old", 2000, 2000)])
    assert "usual in other families" in loose.provenance["Dates"]
    assert loose.dates.table["youngest"][0] < 4000 < loose.dates.table["oldest"][0]


def test_each_group_is_dated_by_its_own_calibrations_or_not_at_all(tmp_path):
    table = side_by_side(family("A", 5, 1), family("B", 4, 2), family("C", 2, 3), family("D", 1, 4))
    found = tree_from_wordlist(table, tmp_path, calibrations=[("A0;A4", 3000, 3500), ("C0;C1", 500, 600)])
    assert list(found.dates.trees) == [1, 3] and "No dates for 'B0'" in found.provenance["Dates"]
    assert parse_newick(found.dated_newick).leaves == tuple(found.groups[0])
    assert read_tree(tmp_path / "dated-group-3.nex").lengths[0] == pytest.approx(550, abs=50)
    tree_from_wordlist(table, tmp_path, calibrations=[("C0;C1", 500, 600)])
    assert read_tree(tmp_path / "dated.nwk").leaves == ("C0", "C1") and not [*tmp_path.glob("dated-*")]
    for calibration, message in [("A0;B0", "joins 'A0' with 'B0'"), ("D0", "no relative of 'D0'")]:
        with pytest.raises(LexiphyloError, match=message):
            tree_from_wordlist(table, calibrations=[(calibration, 100, 200)])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("one_family", [False, True])
def test_shuffled_words_get_no_dates(seed, one_family):
    with pytest.raises(LexiphyloError, match="than chance allows" if one_family else "no relation"):
        tree_from_wordlist(
            shuffled(europe(), seed), calibrations=GERMANIC, one_family=one_family, bootstrap=0
        )


def test_few_concepts_get_no_dates():
    with pytest.raises(LexiphyloError, match="10 shared concepts"):
        tree_from_wordlist(europe().head(6), calibrations=GERMANIC, one_family=True)


def test_calibrations_that_contradict_the_tree_are_named():
    message = (
        r"'Dutch', 'German' \(3000 to 4000\) and 'English', 'Polish' \(1000 to 2000\) contradict the tree"
    )
    with pytest.raises(LexiphyloError, match=message):
        tree_from_wordlist(
            EXAMPLE, calibrations=[("German;Dutch", 3000, 4000), ("English;Polish", 1000, 2000)]
        )


def test_an_outgroup_keeps_the_root():
    found = tree_from_wordlist(EXAMPLE, calibrations=GERMANIC, outgroup="Czech", bootstrap=0)
    assert set(found.dates.largest.tree.clades()) == set(found.tree.clades())


def test_the_picture_puts_nodes_on_the_axis_and_keeps_names_as_text():
    odd = "<b>&\x01"
    table = pl.DataFrame(
        [
            (1, [odd, "b", "c"], 2000.0, 1000.0, 4000.0, None, True),
            (1, ["b", "c"], 1000.0, 500.0, 1500.0, 0.5, False),
            (1, ["c"], 500.0, 500.0, 500.0, None, True),
        ],
        ["group", "languages", "age", "youngest", "oldest", "support", "calibrated"],
        orient="row",
    )
    picture = timeline_svg(table)
    places = {
        text.text: float(text.get("x")) for text in ElementTree.fromstring(picture).iterfind(".//{*}text")
    }
    assert (
        np.ptp([places["c"] - places["500"], places["b"] - places["0"], places["<b>&\ufffd"] - places["0"]])
        == 0
    )
    assert f'd="M{places["2,000"]} ' in picture and picture.count("dasharray") == 1
