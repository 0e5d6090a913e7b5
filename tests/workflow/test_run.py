import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from tests.workflow.runs import computed, contents

from lexiphylo.characters.files import read_matrix
from lexiphylo.cli.difficulty import difficulty
from lexiphylo.cli.infer import infer_command, score_command
from lexiphylo.errors import LexiphyloError
from lexiphylo.inference.engines import get_engine
from lexiphylo.inference.infer import MOST_SEARCHES
from lexiphylo.trees.newick import read_tree
from lexiphylo.workflow import preflight, tasks
from lexiphylo.workflow.demo import DEMO_JOB
from lexiphylo.workflow.export import export
from lexiphylo.workflow.results import open_run
from lexiphylo.workflow.run import run_job
from lexiphylo.workflow.stages import search
from lexiphylo.workflow.states import decode_states, matrix_to_rows, rows_to_matrix


def test_word_pairs_are_all_candidates_and_as_many_negatives(undisturbed):
    words = undisturbed.read("entries", ["glottocode", "concept", "asjp"])
    candidates = (
        undisturbed.read("language_pairs")
        .join(words, left_on="glottocode_a", right_on="glottocode")
        .join(words, left_on=["glottocode_b", "concept"], right_on=["glottocode", "concept"])
    )
    pairs, vocabulary = undisturbed.read("word_pairs"), undisturbed.read("vocabulary")["asjp"]
    positives = pairs.filter(label=1)
    stored = zip(vocabulary[positives["word_a"]], vocabulary[positives["word_b"]], strict=True)
    assert sorted(map(sorted, stored)) == sorted(map(sorted, candidates.select("asjp", "asjp_right").rows()))
    assert len(pairs) == 2 * len(candidates) > 0


def test_characters_trace_back_to_alignments(undisturbed):
    languages = undisturbed.read("subsets", subset="full")["glottocode"].to_list()
    alignments = undisturbed.read("alignments", method="msa")
    characters = undisturbed.read("characters", method="msa").filter(kind="sound").sample(60, seed=1)
    for concept, column, sound, states in characters.select("concept", "column", "sound", "states").rows():
        rows = alignments.filter(concept=concept).select("glottocode", "alignment").rows()
        having, known = {code for code, row in rows if row[column - 1] == sound}, dict(rows)
        assert states == "".join(
            "1" if code in having else "0" if code in known else "?" for code in languages
        )


def test_a_rerun_computes_nothing(job, corpus, finished, undisturbed):
    assert computed(run_job(job(), finished, data=corpus)) == {}
    assert contents(finished) == contents(undisturbed.store.url)


def test_truncated_deleted_and_altered_partitions_are_restored(job, corpus, finished, undisturbed, command):
    truncated, deleted, altered = (
        min((finished / t).rglob("*.parquet")) for t in ("word_pairs", "trees", "models")
    )
    truncated.write_bytes(truncated.read_bytes()[:100])
    deleted.unlink()
    altered.write_bytes(altered.read_bytes()[::-1])
    assert len(command("status", finished, "--json")["damaged"]) == 3
    with pytest.raises(LexiphyloError, match="missing or damaged"):
        open_run(finished).read("trees")
    assert computed(run_job(job(), finished, data=corpus)) == {"pairs": 1, "train": 1, "evaluate": 1}
    assert contents(finished) == contents(undisturbed.store.url)


def test_other_settings_leave_no_stale_rows_and_lose_nothing(job, corpus, finished, undisturbed):
    narrower = run_job(job({"methods": ["cc"], "subsets.samples": 0, "seed": 2}), finished, data=corpus)
    assert set(pl.read_parquet(finished / "evaluations")["method"]) == {"cc"}
    assert "sample-001" not in narrower.read("subsets")["subset"]
    assert not (finished / "report/trees/msa.nwk").exists()
    assert computed(run_job(job(), finished, data=corpus)) == {}
    assert contents(finished) == contents(undisturbed.store.url)


def test_until_stops_and_the_next_run_goes_on(job, corpus, undisturbed, tmp_path):
    # The number of groups is only a matter of scheduling.
    regrouped = job({"training.language_groups": 3})
    stopped = run_job(regrouped, tmp_path, data=corpus, until="train")
    assert stopped.manifest["status"] == "stopped"
    assert stopped.read("characters").is_empty()
    assert stopped.read("models").equals(undisturbed.read("models"))
    resumed = run_job(regrouped, tmp_path, data=corpus, reuse=[undisturbed.store.url])
    assert set(computed(resumed)) <= {"calibrate"}
    assert resumed.read("evaluations").equals(undisturbed.read("evaluations"))


def test_a_failed_subset_loses_no_other_and_is_retried(
    job, corpus, undisturbed, tmp_path, monkeypatch, command
):
    class Failing:
        score = get_engine("native").score

        def search(self, matrix, *arguments):
            if len(matrix.taxa) == 8:
                raise MemoryError("no room")
            return get_engine("native").search(matrix, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(search, "get_engine", lambda name: Failing())
        with pytest.raises(LexiphyloError, match=r"search failed for cc/sample-001.*no room"):
            run_job(job(), tmp_path, data=corpus)
    others = undisturbed.read("evaluations").filter(pl.col("subset") != "sample-001")
    assert open_run(tmp_path).read("evaluations").equals(others)
    assert "failed: search msa/sample-001" in command("status", tmp_path).stdout
    assert "no room" in (tmp_path / "report/index.html").read_text()
    assert computed(run_job(job(), tmp_path, data=corpus)) == {"search": 2, "evaluate": 2}
    assert contents(tmp_path) == contents(undisturbed.store.url)


def test_a_failed_difficulty_withholds_no_tree(job, corpus, finished, undisturbed, monkeypatch):
    (finished / "difficulties/method=cc/subset=full/part.parquet").unlink()
    monkeypatch.setattr(search, "predict_difficulty", lambda *_: 1 / 0)
    with pytest.raises(LexiphyloError, match="cc/full/difficulty"):
        run_job(job(), finished, data=corpus)
    run = open_run(finished)
    assert run.read("trees").equals(undisturbed.read("trees"))
    assert run.read("evaluations", method="cc", subset="full")["difficulty"].to_list() == [None]


def test_searches_get_a_matrix_with_its_concepts(undisturbed):
    stored = rows_to_matrix(undisturbed.read("matrices", method="msa", subset="sample-001"))
    whole = undisturbed.matrix("msa", "sample-001")
    assert stored.groups.tolist() == whole.groups.tolist()
    assert len(set(stored.groups)) == len({label.partition(":")[0] for label in whole.labels}) > 1
    assert rows_to_matrix(matrix_to_rows(replace(whole, ascertained=True))).ascertained


def test_without_a_number_searches_go_on_until_they_agree(job, corpus, finished):
    run = run_job(job({"inference.searches": None, "methods": ["msa"]}), finished, data=corpus)
    searches = run.read("searches").group_by("subset").agg(pl.len(), pl.max("log_likelihood")).sort("subset")
    assert searches["len"].is_between(2, MOST_SEARCHES - 1).all()
    assert searches["log_likelihood"].equals(run.read("trees").sort("subset")["log_likelihood"])


def test_a_list_of_languages_may_go_beyond_grambank(job, corpus, undisturbed, tmp_path):
    everyone = set(undisturbed.read("entries")["glottocode"])
    inside = set(undisturbed.read("subsets", subset="full")["glottocode"])
    listed = [*sorted(everyone - inside)[:2], *sorted(inside)[:5]]
    (tmp_path / "list.csv").write_text("\ufeffGlottocode\r\n" + "\r\n".join([*listed, "abcd1234"]))
    settings = {
        "languages": str(tmp_path / "list.csv"),
        "methods": ["default"],
        "training.pinned": "packaged",
    }
    run = run_job(job(settings), tmp_path / "run", data=corpus)
    assert sorted(run.tree("default").leaves) == sorted(listed)
    assert 'id="alignments"' in (tmp_path / "run/report/index.html").read_text()
    assert run.read("word_pairs").is_empty()


def test_a_damaged_source_is_named_and_nothing_is_lost(job, corpus, finished, undisturbed, tmp_path):
    data = shutil.copytree(corpus, tmp_path / "data")
    damaged = min(data.glob("lexibank/*/cldf/forms.csv*"))
    damaged.write_bytes(b"\xff\x00" * 99)
    with pytest.raises(LexiphyloError, match=f"{damaged} is damaged"):
        run_job(job(), finished, data=data)
    assert contents(finished) == contents(undisturbed.store.url)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--data", "nowhere"], "there is no folder nowhere"),
        (["--set", "inference.serches=1"], "did you mean 'inference.searches'"),
        (["--until", "lunch"], "there is no stage 'lunch'"),
        (["--set", "inference.engine=raxml-ng"], "raxml-ng"),
    ],
)
def test_mistakes_get_one_line_before_any_work(command, corpus, tmp_path, options, message):
    arguments = ["run", DEMO_JOB, "--data", corpus, "--out", "run", *options]
    done = command(*arguments, status=2, cwd=tmp_path, env={"PATH": str(tmp_path)})
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_a_folder_of_other_things_is_refused(job, corpus, tmp_path):
    (tmp_path / "manifest.json").write_text("mine")
    with pytest.raises(LexiphyloError, match="not a run directory"):
        run_job(job(), tmp_path, data=corpus)
    assert (tmp_path / "manifest.json").read_text() == "mine"


def test_a_later_format_is_refused(finished):
    manifest = json.loads((finished / "manifest.json").read_text())
    (finished / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(LexiphyloError, match="upgrade lexiphylo"):
        open_run(finished)


def test_workers_are_checked_first(job, corpus, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(preflight, "_inspect", lambda *_: ("0.0.1", "0" * 64))
        with pytest.raises(LexiphyloError, match=r"has lexiphylo 0\.0\.1"):
            run_job(job(), tmp_path, data=corpus)
    inspect = preflight._inspect
    monkeypatch.setattr(
        preflight, "_inspect", lambda store, *rest: inspect(replace(store, url="/absent"), *rest)
    )
    with pytest.raises(LexiphyloError, match="cannot see /absent"):
        run_job(job(), tmp_path, data=corpus)
    assert not (tmp_path / "entries").exists()


def test_a_late_worker_of_another_version_computes_nothing(undisturbed):
    outcome = tasks.execute(tasks.Task("any", list, {}), undisturbed.store, [], "0.0.1", "any")
    assert "install 0.0.1" in outcome.error


def test_exports_are_the_stored_tree_and_matrix(command, undisturbed, tmp_path):
    command("export", undisturbed.store.url, "--subset", "sample-001", "--out", tmp_path)
    stored = undisturbed.read("matrices", method="msa", subset="sample-001")
    for suffix in ("nex", "phy"):
        matrix = read_matrix(tmp_path / f"msa-sample-001.{suffix}")
        assert matrix.taxa == tuple(stored["glottocode"])
        assert np.array_equal(matrix.cells, decode_states(stored["states"]))
    tree = undisturbed.tree("cc", "sample-001")
    assert read_tree(tmp_path / "cc-sample-001.nwk").newick == tree.newick
    from commonnexus import Nexus

    nexus = Nexus.from_file(tmp_path / "cc-sample-001.tree.nex")
    assert sorted(nexus.TREES.translate(nexus.TREES.trees[0]).get_leaf_names()) == sorted(tree.leaves)


def test_the_report_is_redrawn_from_the_tables(command, finished):
    drawn = {path.name: path.read_bytes() for path in (finished / "report/tables").iterdir()}
    shutil.rmtree(finished / "report")
    page = Path(command("report", finished, "--json")["report"])
    assert page.read_text().lower().startswith("<!doctype html>")
    assert {path.name for path in (finished / "report/tables").iterdir()} == drawn.keys()


def test_commands_say_what_reading_a_matrix_added(undisturbed, tmp_path, capsys):
    tree, matrix = export(undisturbed, tmp_path, "cc", "sample-001")[0], tmp_path / "cc-sample-001.phy"
    infer_command(matrix, searches=1)
    score_command(matrix, tree)
    difficulty(matrix)
    assert capsys.readouterr().err.count("read from cc-sample-001.sets.nex") == 3
