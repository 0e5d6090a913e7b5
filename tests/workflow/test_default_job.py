import shutil

import numpy as np
import polars as pl
import pytest
from tests.workflow.runs import computed

from lexiphylo import export, parse_newick, read_matrix, read_tree, run_job, tree_from_wordlist
from lexiphylo.workflow.changes import _clade_changes
from lexiphylo.workflow.stages import groups

SETTINGS = {
    "methods": ["default"],
    "training.pinned": "packaged",
    "languages": "all",
    "inference.bootstrap": 30,
}


@pytest.fixture(scope="module")
def unrelated(corpus, tmp_path_factory):
    """The corpus, with its families made unrelated by giving their words other meanings."""
    folder = shutil.copytree(corpus, tmp_path_factory.mktemp("unrelated") / "data")
    for file in folder.glob("lexibank/*/cldf/forms.csv"):
        forms = pl.read_csv(file, infer_schema=False)
        concepts = forms["Parameter_ID"].unique().sort()
        family = pl.col("Language_ID").str.head(1).rank("dense") * 7
        moved = (pl.col("Parameter_ID").rank("dense") + family) % len(concepts)
        forms.with_columns(Parameter_ID=pl.lit(concepts).gather(moved)).write_csv(file)
    return folder


@pytest.fixture(scope="module")
def grouped(job, unrelated, tmp_path_factory):
    return run_job(job(SETTINGS), tmp_path_factory.mktemp("grouped"), data=unrelated, quiet=True)


def test_default_pins_the_model_of_msa_and_can_use_words_without_cognates(job, corpus, undisturbed, finished):
    settings = {"methods": ["default"], "training.pinned": undisturbed.store.url, "selection.all_words": True}
    run = run_job(job(settings), finished, data=corpus)
    assert "pairs" not in computed(run)
    assert run.read("models").drop("method").equals(undisturbed.read("models", method="msa").drop("method"))
    judged, columns = undisturbed.read("evaluated"), ["glottocode", "concept", "asjp"]
    expected = (
        run.read("entries").join(judged, on="glottocode", how="semi").join(judged, on="concept", how="semi")
    )
    assert sorted(run.read("evaluated", columns).rows()) == sorted(expected.select(columns).rows())
    assert sorted(run.tree("default").leaves) == sorted(undisturbed.tree("msa").leaves)


@pytest.mark.parametrize("likelihood", [False, True])
def test_a_job_and_tree_give_the_same_matrix_and_tree(job, unrelated, grouped, tmp_path, likelihood):
    settings = SETTINGS | {"inference.guided": not likelihood}
    run = run_job(job(settings), tmp_path, data=unrelated, reuse=[grouped.store.url], quiet=True)
    assert computed(run).keys() == ({"search", "evaluate"} if likelihood else set())
    words = run.read("evaluated").select(DOCULECT="glottocode", CONCEPT="concept", TOKENS="segments")
    found = tree_from_wordlist(words, bootstrap=30, likelihood=likelihood, searches=1)
    assert len(found.groups) > 1
    assert run.forest().groups == found.groups
    assert run.grouped_tree().select(found.tree.leaves).newick == found.newick
    assert run.tree("default").select(found.tree.leaves).newick == found.resolved_tree.newick
    matrix = run.matrix("default")
    assert (matrix.labels, matrix.ascertained) == (found.matrix.labels, True)
    assert np.array_equal(matrix.cells, found.matrix.cells)
    assert run.read("trees", subset="full")["log_likelihood"].item() == pytest.approx(
        found.fit.log_likelihood, abs=0.1
    )


def test_results_do_not_depend_on_how_groups_are_batched(job, unrelated, grouped, tmp_path, monkeypatch):
    monkeypatch.setattr(groups, "_BATCH", 3)
    run = run_job(job(SETTINGS), tmp_path, data=unrelated, quiet=True)
    assert len(list(tmp_path.glob("replicates/*/*"))) > 2
    for table in "trees", "replicates", "evaluations":
        assert sorted(run.read(table).rows()) == sorted(grouped.read(table).rows())


def test_exports_keep_unrelated_groups_apart(grouped, tmp_path):
    count = grouped.read("groups")["group"].max()
    tree = read_tree(export(grouped, tmp_path)[0])
    assert len(tree.children[tree.root]) == count
    assert len((tmp_path / "default-full-safe" / "replicates.nwk").read_text().splitlines()) == 30
    export(grouped, tmp_path, subset="group-1")
    matrix = read_matrix(tmp_path / "default-group-1.phy")
    assert matrix.ascertained
    assert list(matrix.taxa) == grouped.read("groups").filter(pl.col("group") == 1)["glottocode"].to_list()


def test_only_supported_clades_count_as_changed():
    before = parse_newick("(((a,b)95,c)40,((d,e)99,f)90,(g,h)50);")
    after = parse_newick("(((a,c)30,b)40,((d,e)20,f)90,(g,h)50);")
    assert _clade_changes(before, after) == {"added": [], "removed": [["a", "b"]]}
    assert _clade_changes(after, before) == {"added": [["a", "b"]], "removed": []}
