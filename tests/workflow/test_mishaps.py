"""Jobs that are cut short, changed or passed on must not leave a wrong result, or say where they ran."""

import os
import shutil
import sys
from pathlib import Path

import polars as pl
import pytest
from tests.conftest import CHECKOUT
from tests.workflow.runs import computed, contents

from lexiphylo.errors import LexiphyloError
from lexiphylo.inference import raxml
from lexiphylo.inference.native.engine import NativeEngine
from lexiphylo.tables.lexical import TREES
from lexiphylo.workflow import tasks
from lexiphylo.workflow.export import export
from lexiphylo.workflow.manifest import fingerprint
from lexiphylo.workflow.publish import write_report
from lexiphylo.workflow.results import open_run
from lexiphylo.workflow.run import run_job
from lexiphylo.workflow.stages import coding, search
from lexiphylo.workflow.store import Output, Store


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


@pytest.mark.parametrize("error", [TimeoutError(), pl.exceptions.PanicException("odd")], ids=repr)
def test_every_kind_of_error_fails_its_task(job, corpus, finished, monkeypatch, error):
    min((finished / "characters").rglob("*.parquet")).unlink()
    monkeypatch.setattr(coding, "load_words", raising(error))
    with pytest.raises(LexiphyloError, match=f"characters failed .* {type(error).__name__}"):
        run_job(job(), finished, data=corpus)


def test_an_unfinished_job_does_not_show_its_predecessor_s_results(job, corpus, finished, monkeypatch):
    monkeypatch.setattr(coding, "load_words", raising(OSError("cut short")))
    with pytest.raises(LexiphyloError, match="cut short"):
        run_job(job({"methods": ["cc"], "selection.concepts": 5, "seed": 2}), finished, data=corpus)
    run = open_run(finished)
    assert run.read("evaluated")["concept"].n_unique() == 5
    assert run.read("characters").is_empty()
    with pytest.raises(LexiphyloError, match="run its job to the end"):
        export(finished, finished / "exported")


def test_stopping_early_keeps_the_same_job_s_results(job, corpus, finished, undisturbed, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(coding, "Task", raising(KeyboardInterrupt()))
        with pytest.raises(KeyboardInterrupt):
            run_job(job(), finished, data=corpus)
    assert open_run(finished).read("trees").equals(undisturbed.read("trees"))
    run_job(job(), finished, data=corpus, until="ingest")
    assert contents(finished) == contents(undisturbed.store.url)


def test_stopping_another_job_early_leaves_no_earlier_tree(job, corpus, finished):
    run_job(job({"seed": 2}), finished, data=corpus, until="ingest")
    assert not [path for name in ("report", "trees") for path in (finished / name).rglob("[!.]*.*")]


def test_a_task_that_outlives_its_job_writes_nothing(job, corpus, finished, undisturbed):
    def late(store):
        run_job(job({"seed": 2}), finished, data=corpus, until="ingest")
        yield Output(TREES, undisturbed.read("trees").head(1), {"method": "cc", "subset": "full"})

    task, first = tasks.Task("late", late, {}), undisturbed.manifest["fingerprint"]
    assert "another job" in tasks.execute(task, Store.at(finished), [], tasks.VERSION, first).error
    assert not list((finished / "trees").rglob("*.parquet"))


def test_a_run_names_no_local_folder(job, corpus, finished, tmp_path, monkeypatch):
    min((finished / "trees").rglob("*.parquet")).unlink()
    monkeypatch.setattr(
        search, "reference_scores", raising(ValueError(f"{finished}/a {corpus}/grambank/b /home/ann/c"))
    )
    with pytest.raises(LexiphyloError):
        run_job(job(), finished, data=corpus)
    for file in ("manifest.json", "report/index.html"):
        text = (finished / file).read_text()
        assert "RUN/a grambank/b .../c" in text
        assert not [folder for folder in (tmp_path.parent, CHECKOUT, "/home/ann") if str(folder) in text]


def test_recorded_settings_keep_only_the_names_of_files(job):
    here = job({"languages": "/home/ann/list.txt", "training.pinned": "ftp://ann:secret@host/"})
    assert (here.recorded()["languages"], here.recorded()["training"]["pinned"]) == ("list.txt", "host")
    assert job().recorded() == job().model_dump(mode="json", exclude={"cluster"})
    moved, inputs = job({"languages": "elsewhere.txt"}), {"languages": "the same hash"}
    assert fingerprint(moved, inputs) == fingerprint(here, inputs)


def test_a_list_without_languages_is_refused_before_the_run_is_touched(job, corpus, finished, tmp_path):
    (tmp_path / "list.csv").write_text("glottocode\n")
    with pytest.raises(LexiphyloError, match="lists 0; add more"):
        run_job(job({"languages": str(tmp_path / "list.csv")}), finished, data=corpus)
    assert open_run(finished).is_whole()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_dataset_s_name_in_another_encoding_is_refused(job, corpus, tmp_path):
    lists = shutil.copytree(corpus, tmp_path / "data") / "lexibank"
    (lists / "west").rename(lists / os.fsdecode("café".encode("latin-1")))
    with pytest.raises(LexiphyloError, match=r"caf.* is not UTF-8; rename it"):
        run_job(job(), tmp_path / "run", data=lists.parent)


def test_languages_that_a_method_cannot_code_get_no_place_in_its_trees(job, corpus, finished):
    settings = {"languages": "all", "methods": ["cc"], "subsets.family_size": 4}
    run = run_job(job(settings), finished, data=corpus)
    judged = set(run.read("evaluated").filter(pl.col("cognate_sets").list.len() > 0)["glottocode"])
    assert judged < set(run.read("subsets", subset="full")["glottocode"])
    assert set(run.tree("cc").leaves) == set(run.matrix("cc").taxa) == judged
    assert set(run.read("trees")["subset"]) < set(run.read("subsets")["subset"])


def test_another_version_of_raxml_searches_again(job, corpus, finished, monkeypatch):
    settings = job({"methods": ["cc"], "subsets.families": False, "inference.engine": "raxml-ng"})
    for version in ("1.2.2", "2.0.0"):
        monkeypatch.setattr(raxml, "RaxmlEngine", type("StandIn", (NativeEngine,), {"version": version}))
        run = run_job(settings, finished, data=corpus)
        assert computed(run)["search"] == 2
        assert run.manifest["packages"]["raxml-ng"] == version


def test_the_report_needs_no_manifest(finished):
    drawn = {path.name: path.read_bytes() for path in (finished / "report/tables").iterdir()}
    shutil.rmtree(finished / "report")
    (finished / "manifest.json").unlink()
    assert Path(write_report(finished)).is_file()
    assert {path.name: path.read_bytes() for path in (finished / "report/tables").iterdir()} == drawn


def test_stray_files_in_a_table_are_not_read(finished, undisturbed):
    part = min((finished / "trees").rglob("*.parquet"))
    shutil.copy(part, part.with_name("part (1).parquet"))
    part.with_name("._part.parquet").write_text("from macOS")
    assert open_run(finished).read("trees").equals(undisturbed.read("trees"))


def test_odd_names_and_an_empty_dataset_are_read_back(job, corpus, tmp_path, capsys):
    import duckdb
    import pandas as pd

    lists = shutil.copytree(corpus, tmp_path / "data") / "lexibank"
    for old, new in {"north": "2020", "east": "a b=é[1]%20#", "west": "007"}.items():
        (lists / old).rename(lists / new)
    forms = lists / "007/cldf/forms.csv"
    forms.write_text(forms.read_text().splitlines()[0])
    (tmp_path / "run/lost+found").mkdir(parents=True)
    (tmp_path / "run/_sources").write_text("mine")
    run = run_job(job(), tmp_path / "run", data=lists.parent, until="ingest")
    assert "no word was kept from '007'" in capsys.readouterr().err
    entries = tmp_path / "run/entries"
    readers = [run.read("entries"), pl.read_parquet(entries), pd.read_parquet(entries)]
    for frame in [*readers, duckdb.sql(f"FROM '{entries}/**/*.parquet'").df()]:
        assert set(frame["dataset"]) == {"2020", "a b=é[1]%20#", "south"}
    assert (tmp_path / "run/_sources").read_text() == "mine"
