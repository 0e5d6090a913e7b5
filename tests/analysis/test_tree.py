import csv
import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from lexiphylo.alignment.pretrained import load_model, save_model
from lexiphylo.analysis.result import FILES
from lexiphylo.analysis.steps import align_concept, align_words, build_matrix
from lexiphylo.analysis.wordlist import tree_from_wordlist
from lexiphylo.characters.files import read_matrix
from lexiphylo.corpus.fetch.download import data_folder
from lexiphylo.corpus.glottolog import fetched_glottolog
from lexiphylo.corpus.simulation.simulate import simulate_corpus
from lexiphylo.errors import LexiphyloError
from lexiphylo.evaluation.quartets import gqd
from lexiphylo.folder import write_folder
from lexiphylo.trees.newick import parse_newick, read_tree
from lexiphylo.wordlist.reading import read_wordlist

EXAMPLE = Path(__file__).parents[2] / "examples" / "europe.csv"
AWKWARD = {"English": "<b>x</b>", "Dutch": "=1+1", "German": "O'odham (Pima), N.", "Czech": '"=2" 中'}


@pytest.fixture(scope="module")
def table():
    return pl.read_csv(EXAMPLE, skip_rows=1, infer_schema=False)


@pytest.fixture(scope="module")
def example():
    return tree_from_wordlist(EXAMPLE)


@pytest.fixture(scope="module")
def awkward(table, tmp_path_factory):
    out = tmp_path_factory.mktemp("awkward")
    renamed = table.rename(AWKWARD).with_columns(pl.col("Concept").replace({"dog": "<i>dog", "eye": "@eye"}))
    return tree_from_wordlist(renamed.with_columns(French=pl.col("French").replace("o", "=5")), out), out


def test_the_example_shows_its_three_branches_with_support(example):
    germanic = "(English,Dutch,German,(Swedish,Icelandic))"
    known = f"({germanic},(French,Italian,Spanish,Portuguese),(Russian,Polish,Czech));"
    assert gqd(example.tree, parse_newick(known)) == 0
    assert len(example.tree.children[example.tree.root]) == 2
    assert np.nanmax(example.tree.support) > 0.9


def test_order_and_form_of_the_table_change_nothing(example, table):
    long = table.unpivot(index="Concept", variable_name="Language", value_name="IPA")
    for frame in (
        table[::-1, ::-1],
        pl.concat([long, long.head(50)]).sample(fraction=1, shuffle=True, seed=1),
    ):
        assert tree_from_wordlist(frame).newick == example.newick


def test_outgroup(example):
    tree = tree_from_wordlist(example.wordlist, outgroup="Russian", bootstrap=0).tree
    assert tree.parents[tree.leaves.index("Russian")] == tree.root
    assert tree.splits() == example.tree.splits()
    with pytest.raises(LexiphyloError, match="'Rusian' is unknown"):
        tree_from_wordlist(example.wordlist, outgroup="Rusian")


def test_names_come_back_unchanged(awkward):
    found, out = awkward
    names = set(found.tree.leaves)
    assert names > set(AWKWARD.values())
    assert set(read_tree(out / "tree.nwk").leaves) == names
    assert set(read_matrix(out / "matrix.nex").taxa) == names
    assert set(pl.read_parquet(out / "alignments.parquet")["language"]) == names
    assert {text.strip() for text in ElementTree.parse(out / "tree.svg").getroot().itertext()} > names
    assert np.array_equal(read_matrix(out / "matrix.phy").cells, found.matrix.cells)


def test_names_stay_text(awkward):
    found, out = awkward
    shown = (found, found.wordlist, found.alignments, found.matrix)
    for page in ((out / "report.html").read_text("utf-8"), *(one._repr_html_() for one in shown)):
        assert "<b>x" not in page
        assert "<i>dog" not in page
        assert "&lt;b&gt;x" in page
    for name, delimiter in (("alignments.tsv", "\t"), ("matrix.names.csv", ","), ("rejected.csv", ",")):
        rows = list(csv.reader((out / name).read_text("utf-8").splitlines(), delimiter=delimiter))
        assert len(rows) > 1
        assert not [cell for row in rows for cell in row if cell.startswith(("=", "@", "+"))]


_LINGPY = """
import json, sys, lingpy
table = lingpy.Alignments(sys.argv[1], ref="cogid")
widths = [len({len(row) for row in one["alignment"]}) for one in table.msa["cogid"].values()]
print(json.dumps([len(table), table.width, widths]))
"""


def test_lingpy_opens_the_alignments(awkward):
    found, out = awkward
    done = subprocess.run(
        [sys.executable, "-c", _LINGPY, out / "alignments.tsv"], capture_output=True, check=True
    )
    words, languages, widths = json.loads(done.stdout)
    assert (words, languages, set(widths)) == (len(found.wordlist.words), 12, {1})


def test_alignments_hold_the_words_and_can_be_read_again(example, tmp_path):
    for row in example.alignments.frame.iter_rows(named=True):
        assert row["alignment"].replace("-", "") == row["asjp"]
        assert [one for one in row["aligned_segments"].split() if one != "-"] == row["tokens"].split()
    example.save(tmp_path)
    columns = ["language", "concept", "tokens", "segments", "asjp"]
    assert read_wordlist(tmp_path / "alignments.tsv").words[columns].equals(example.wordlist.words[columns])


def test_only_our_own_unedited_files_are_replaced(example, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(LexiphyloError, match=r"holds 'report\.html'"):
        tree_from_wordlist(example.wordlist, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine", "mine"]
    (tmp_path / "report.html").unlink()
    write_folder(tmp_path, {"tree.nwk": b"earlier"}, "tree")
    example.save(tmp_path)
    written = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("[!.]*.*")}
    assert written == {name for name in FILES if not re.search("dated|ages", name)} | {"notes.txt"}
    assert (tmp_path / "tree.nwk").read_text().strip() == example.newick
    (tmp_path / "alignments.tsv").write_text("corrected")
    with pytest.raises(LexiphyloError, match=r"holds 'alignments\.tsv'"):
        example.save(tmp_path)
    assert (tmp_path / "alignments.tsv").read_text() == "corrected"


def test_notebook_steps_agree_with_the_whole(example):
    assert np.array_equal(build_matrix(EXAMPLE).cells, example.matrix.cells)
    assert align_concept(example.wordlist, "night").frame.equals(example.alignments["night"].frame)
    aligned = align_concept(
        {"German": "ˈʃtɛrn", "Dutch": "[stɛr]", "Danish": "?", "Norn": None, "Frisian": "stɛr; tɛr"}
    )
    assert aligned.frame["aligned_segments"].to_list() == ["ʃ t ɛ r n", "s t ɛ r -", "s t ɛ r -", "- t ɛ r -"]
    pair = align_words("ˈfaːdər", "p a t ə r a")
    assert (pair.first, pair.second) == ("fadIr-", "patIra")
    assert pair.log_odds > align_words("ˈfaːdər", "kuŋmi").log_odds
    with pytest.raises(LexiphyloError, match="unknown symbols"):
        align_words("ka", "ка")


def test_single_cells_are_read_as_in_a_table():
    words = {"A": "mata/maka (old)", "B": "eau /o/", "C": "m á/a t", "D": float("nan")}
    assert align_concept(words).frame["asjp"].to_list() == ["mata", "maka", "o", "mat"]
    with pytest.raises(LexiphyloError, match="not one word"):
        align_words("ka/pu", "ka")
    with pytest.raises(LexiphyloError, match="not text"):
        align_concept({"A": ["ka", "pu"]})


def test_short_words_among_segmented_ones_keep_their_segments():
    words = {"A": "t ɪə", "B": "ɪə", "C": "t e r"}
    assert align_concept(words).frame["aligned_segments"].to_list() == ["t ɪə -", "- ɪə -", "t e r"]
    assert align_concept({**words, "C": "ter"}).frame["tokens"].to_list() == ["t + ɪ ə", "ɪ ə", "t e r"]


def test_without_clusters_each_concept_is_aligned_whole(example):
    plain = build_matrix(example.wordlist, clusters=False)
    assert sum(label.count(":") == 1 for label in plain.labels) == 40
    for matrix in plain, example.matrix:
        assert len(set(matrix.labels)) == matrix.columns
        concepts = {
            (label.split(":")[0], group) for label, group in zip(matrix.labels, matrix.groups, strict=True)
        }
        assert len(concepts) == 40


def test_keywords_are_checked_and_passed_on():
    with pytest.raises(TypeError, match="bootstap"):
        tree_from_wordlist(read_wordlist(EXAMPLE), bootstap=0)
    table = pl.DataFrame({"Concept": ["eye", "ear"]} | {name: ["m3N3", "t5ak"] for name in "ABCD"})
    assert build_matrix(table, asjp=True, one_family=True).columns == 2


def test_the_command_on_cldf_without_lingpy_or_dask(command, tmp_path):
    truth = simulate_corpus(tmp_path, seed=5, concepts=100)
    save_model(load_model(), tmp_path / "model.tsv")
    words = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "lexiphylo",
        "tree",
        tmp_path / "lexibank" / "north",
        "--json",
    ]
    options = [
        "--out",
        tmp_path / "out",
        "--glottolog",
        tmp_path / "glottolog",
        "--model",
        tmp_path / "model.tsv",
    ]
    done = subprocess.run(words + options, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "polars" in imported
    assert imported.isdisjoint({"lingpy", "dask", "distributed", "matplotlib", "pandas"})
    result = json.loads(done.stdout)
    assert (tmp_path / "out" / "tree.nwk").read_text().strip() == result["newick"]
    assert result["gqd"] < 0.1
    named = re.sub(
        r"(nort|east)0*(\d+)",
        lambda found: f"'{found[1].replace('nort', 'north').title()} {found[2]}'",
        truth.newick,
    )
    assert gqd(parse_newick(result["newick"]), parse_newick(named)) < 0.1
    assert "no file" in command("tree", tmp_path / "absent.csv", status=2).stderr


def test_a_fetched_glottolog_is_found(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    if not data_folder().is_relative_to(tmp_path):
        pytest.skip("this system's cache folder cannot be redirected")
    assert fetched_glottolog() is None
    simulate_corpus(data_folder(), seed=1, languages=10, concepts=2)
    assert fetched_glottolog() == data_folder() / "glottolog"
