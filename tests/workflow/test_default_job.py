import shutil

import numpy as np
import polars as pl
import pytest
from tests.workflow.runs import computed, traces

from lexiphylo import export, open_run, parse_newick, read_matrix, read_tree, run_job, tree_from_wordlist
from lexiphylo.errors import LexiphyloError
from lexiphylo.workflow.changes import _clade_changes
from lexiphylo.workflow.stages import batches, growing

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
    assert computed(run).keys() == ({"search", "evaluate", "evidence"} if likelihood else set())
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
    monkeypatch.setattr(batches, "_BATCH", 3)
    run = run_job(job(SETTINGS), tmp_path, data=unrelated, quiet=True)
    assert len(list(tmp_path.glob("replicates/*/*"))) > 2
    for table in "trees", "replicates", "evaluations", "branches":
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


def test_exports_can_carry_names(grouped, tmp_path):
    names = dict(grouped.read("languoids", ["glottocode", "name"]).rows())
    first, second = grouped.languages("group-1")[:2]
    export(grouped, tmp_path, subset="group-1", names=True, pair=(names[first], second))
    expected = {names[code] for code in grouped.languages("group-1")}
    assert set(read_tree(tmp_path / "default-group-1.nwk").leaves) == expected
    assert set(read_matrix(tmp_path / "default-group-1.nex").taxa) == expected
    assert (
        set(pl.read_csv(tmp_path / "default-group-1-alignments.tsv", separator="\t")["DOCULECT"]) == expected
    )
    pairs = pl.read_csv(tmp_path / "default-pair-correspondences.csv").select("language_a", "language_b")
    assert set(pairs.rows()) == {(names[first], names[second])}


def test_the_words_behind_each_branch_are_stored(grouped):
    evidence, stored = grouped.evidence("group-1"), grouped.read("branch_words")
    assert stored.filter(group=1).drop("method", "group").rows() == evidence.branch_words.rows()
    assert grouped.read("branches").filter(group=1).drop("method", "group").rows() == evidence.branches.rows()
    members = grouped.read("alignments").group_by("cognate_set").agg(pl.col("glottocode").unique())
    rows = (
        stored.filter(kind="word")
        .join(members, "cognate_set")
        .join(grouped.read("branches"), ["group", "node"])
    )
    assert len(rows) == len(stored.filter(kind="word")) > 0
    speaking = rows.filter(verdict="for")
    assert (
        speaking["glottocode"].list.set_intersection(speaking["languages"]).list.len() == speaking["inside"]
    ).all()


def test_correspondences_are_given_for_any_two_languages(grouped):
    first, second = grouped.languages("group-1")[:2]
    expected = grouped.evidence("group-1").correspondences().filter(language_a=first, language_b=second)
    assert grouped.correspondences(first, second).equals(expected)
    assert len(expected) and len(grouped.evidence("group-1").patterns)
    assert grouped.correspondences(first, grouped.languages("group-2")[0]).is_empty()
    with pytest.raises(LexiphyloError, match="no language 'Klingon'"):
        grouped.correspondences(first, "Klingon")


@pytest.mark.parametrize(("step", "has_tree"), [("load_groups", False), ("score", True)])
def test_a_failed_group_or_subset_fails_the_job(
    job, unrelated, grouped, tmp_path, monkeypatch, step, has_tree
):
    working, calls = getattr(growing, step), []

    def fails_once(*arguments, **options):
        calls.append(step)
        if len(calls) == (2 if has_tree else 1):
            raise MemoryError
        return working(*arguments, **options)

    monkeypatch.setattr(growing, step, fails_once)
    with pytest.raises(LexiphyloError, match="search failed for default/"):
        run_job(job(SETTINGS | {"seed": 2}), tmp_path, data=unrelated, reuse=[grouped.store.url], quiet=True)
    run = open_run(tmp_path)
    assert (run.manifest["status"], run.is_whole(), len(run.manifest["failures"])) == ("failed", False, 1)
    assert len(run.read("trees")) == (len(grouped.read("trees")) - 1 if has_tree else 0)


def test_an_excluded_dataset_leaves_no_trace_in_default_s_tables(job, unrelated, grouped, tmp_path):
    folder = shutil.copytree(grouped.store.url, tmp_path / "run")
    entries = grouped.read("entries")
    others = " ".join(entries.filter(pl.col("dataset") != "north")["segments"])
    words = {
        word for word in entries.filter(dataset="north")["segments"] if len(word) > 9 and word not in others
    }
    assert traces(folder, words) >= {"alignments", "branch_words"}
    run_job(job(SETTINGS | {"corpus.exclude": ["north"]}), folder, data=unrelated, quiet=True)
    assert traces(folder, words) == set()


def test_raxml_is_refused_at_once(job, unrelated, tmp_path):
    with pytest.raises(LexiphyloError, match="raxml-ng has no part in the method `default`"):
        run_job(job(SETTINGS | {"inference.engine": "raxml-ng"}), tmp_path / "run", data=unrelated)
    assert not (tmp_path / "run").exists()


def test_only_supported_clades_count_as_changed():
    before = parse_newick("(((a,b)95,c)40,((d,e)99,f)90,(g,h)50);")
    after = parse_newick("(((a,c)30,b)40,((d,e)20,f)90,(g,h)50);")
    assert _clade_changes(before, after) == {"added": [], "removed": [["a", "b"]]}
    assert _clade_changes(after, before) == {"added": [["a", "b"]], "removed": []}
