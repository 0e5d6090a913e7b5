"""Glottolog, Grambank and the simulated corpus."""

import polars as pl
import pytest

from lexiphylo.corpus.glottolog import Glottolog, read_glottolog
from lexiphylo.corpus.grambank import read_grambank
from lexiphylo.corpus.lexibank import read_dataset
from lexiphylo.corpus.simulation.simulate import simulate_corpus, write_cldf
from lexiphylo.errors import LexiphyloError

LINEAGES = {
    "fami": "",
    "subg": "fami",
    "lang": "fami/subg",
    "dia1": "fami/subg/lang",
    "dia2": "fami/subg/lang",
    "sist": "fami/subg",
    "cous": "fami",
    "isol": "",
    "book1242": "",
    "spur": "book1242",
}


def write_structure(folder, languages, values):
    tables = {
        "LanguageTable": [("ID", "Name", "Glottocode"), *languages],
        "ValueTable": [
            ("ID", "Language_ID", "Parameter_ID", "Value"),
            *((n, *row) for n, row in enumerate(values)),
        ],
    }
    write_cldf(folder, "StructureDataset", "", tables)
    return folder


@pytest.fixture
def glottolog(tmp_path):
    values = [(code, "classification", lineage) for code, lineage in LINEAGES.items() if lineage]
    return read_glottolog(
        write_structure(tmp_path, [(code, code.title(), code) for code in LINEAGES], values)
    )


def test_families(glottolog):
    rows = {
        code: rest for code, *rest in glottolog.languoids.select("glottocode", "family", "family_name").rows()
    }
    assert (rows["dia1"], rows["isol"], rows["spur"]) == (["fami", "Fami"], ["isol", "Isol"], [None, None])


def test_an_ancestor_hangs_as_a_leaf_and_unplaced_codes_are_reported(glottolog):
    codes = ["lang", "dia1", "dia2", "spur", "sist", "cous", "none", "isol"]
    sampled = Glottolog(glottolog.languoids.filter(pl.col("glottocode").is_in(codes)))
    for source in (glottolog, sampled):
        assert source.reference_tree(codes).newick == "((((lang,dia1,dia2),sist),cous),isol);"
        assert source.unplaced(codes) == ["spur", "none"]
    with pytest.raises(LexiphyloError, match="classifies none"):
        glottolog.reference_tree(["spur"])


def test_named_doculects_may_share_a_code(glottolog):
    assert glottolog.reference_tree({"A": "lang", "B": "lang", "C": "cous"}).newick == "((A,B),C);"


def test_grambank_keeps_only_agreed_zeros_and_ones(tmp_path):
    languages = [("2", "B", "bbbb1234"), ("1", "A", "aaaa1234"), ("3", "B2", "bbbb1234")]
    values = [
        ("1", "F1", "1"),
        ("1", "F2", "?"),
        ("1", "F3", "3"),
        ("2", "F1", "0"),
        ("3", "F1", "1"),
        ("2", "F2", "0"),
        ("3", "F3", "1"),
    ]
    matrix = read_grambank(write_structure(tmp_path, languages, values))
    assert (matrix.taxa, matrix.labels) == (("aaaa1234", "bbbb1234"), ("F1", "F2", "F3"))
    assert matrix.cells.tolist() == [[1, 2, 2], [2, 0, 1]]
    with pytest.raises(LexiphyloError, match="is it Glottolog"):
        read_glottolog(tmp_path)


def test_simulation_is_fixed_by_its_seed(tmp_path):
    def files(name, seed):
        simulate_corpus(tmp_path / name, seed=seed, languages=12, concepts=10)
        return [path.read_bytes() for path in sorted((tmp_path / name).rglob("*.*"))]

    assert files("a", 1) == files("b", 1) != files("c", 2)


def test_simulation_is_valid_cldf(tmp_path):
    pycldf = pytest.importorskip("pycldf")
    simulate_corpus(tmp_path, seed=1, languages=10, concepts=5)
    found = list(tmp_path.rglob("*.json"))
    assert len(found) == 6
    assert all(pycldf.Dataset.from_metadata(path).validate() for path in found)


def test_simulation_agrees_with_its_tree(tmp_path):
    tree = simulate_corpus(tmp_path, seed=3)
    reference = read_glottolog(tmp_path / "glottolog").reference_tree(tree.leaves)
    assert set() < reference.splits() < tree.splits()
    assert set(read_grambank(tmp_path / "grambank").taxa) == set(tree.leaves)
    datasets = [read_dataset(folder) for folder in (tmp_path / "lexibank").iterdir()]
    assert {len(dataset.rejected) for dataset in datasets} == {4}
    entries = pl.concat(dataset.entries for dataset in datasets)
    judged = pl.col("cognate_sets").list.len() > 0
    assert set(entries.filter(judged)["language"]) == set(tree.leaves)
    assert set(entries.filter(~judged)["language"]).isdisjoint(tree.leaves)
    cells = entries.filter(~judged).group_by("language", "concept").len()
    assert cells["len"].max() > 1
    assert len(cells) < 60 * cells["language"].n_unique()
