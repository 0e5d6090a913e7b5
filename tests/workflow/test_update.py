import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import polars as pl
import pytest
from tests.workflow.runs import SMALL, computed, contents, everything, flip_a_bit

from lexiphylo.errors import LexiphyloError
from lexiphylo.workflow.demo import DEMO_JOB
from lexiphylo.workflow.publish import write_report
from lexiphylo.workflow.results import newest_run, open_run
from lexiphylo.workflow.run import STAGES, run_job
from lexiphylo.workflow.store import Store
from lexiphylo.workflow.update import update


@pytest.fixture(scope="module")
def first_update(job, corpus, tmp_path_factory):
    root = tmp_path_factory.mktemp("updates")
    assert update(job(), root, data=corpus).status == "published"
    return root


@pytest.fixture
def root(first_update, tmp_path):
    return shutil.copytree(first_update, tmp_path / "root", symlinks=True)


@pytest.fixture
def data(corpus, tmp_path):
    return shutil.copytree(corpus, tmp_path / "data")


def drop_forms(data, dataset, keep):
    file = data / "lexibank" / dataset / "cldf/forms.csv"
    pl.read_csv(file, infer_schema=False).filter(keep).write_csv(file)


EVERY_OTHER_ROW = pl.int_range(pl.len()) % 2 == 0


def test_nothing_new_publishes_nothing(command, root, data, undisturbed):
    settings = [f"--set={key}={json.dumps(value)}" for key, value in SMALL.items()]
    for pin in ([], ["--pin-model"]):
        result = command("update", DEMO_JOB, "--data", data, "--out", root, *settings, *pin, "--json")
        assert result["status"] == "unchanged"
    assert len(list((root / "results").iterdir())) == 1
    assert contents(root / "latest") == contents(undisturbed.store.url)


@pytest.mark.parametrize("action", ["changed", "added", "removed"])
def test_an_update_equals_a_run_from_scratch(job, root, data, tmp_path, action):
    if action == "changed":
        drop_forms(data, "north", EVERY_OTHER_ROW)
    elif action == "added":
        shutil.copytree(data / "lexibank/north", data / "lexibank/more")
    else:
        shutil.rmtree(data / "lexibank/north")
    previous = (root / "latest").resolve()
    before = contents(previous)
    planned = update(job(), root, data=data, dry_run=True)
    assert (planned.status, (root / "latest").resolve()) == ("outdated", previous)

    done = update(job(), root, data=data)
    assert done.changes["datasets"] == planned.changes["datasets"]
    assert done.changes["datasets"][action] == ["more" if action == "added" else "north"]
    assert bool(done.changes["languages"]["removed"]) == (action == "removed")
    assert done.changes["scores"]
    assert not done.changes["clades"], "these methods give no support"
    assert computed(done.run).get("ingest", 0) == (action != "removed")
    assert contents(previous) == before
    run_job(job(), tmp_path / "scratch", data=data)
    assert contents(root / "latest") == contents(tmp_path / "scratch")
    assert open_run(root).store == open_run(root / "latest").store == done.run.store


def test_with_a_pinned_model_a_change_elsewhere_recomputes_no_alignment_or_tree(job, root, data):
    drop_forms(data, "west", EVERY_OTHER_ROW)
    pinned = update(job(), root, data=data, pin_model=True)
    assert set(computed(pinned.run)) == {"ingest", "select", "suspects", "train"}
    assert not pinned.changes["scores"]
    assert update(job(), root, data=data, pin_model=True).status == "unchanged"
    assert update(job(), root, data=data, dry_run=True).status == "outdated"


def test_a_failed_update_leaves_latest_alone(job, root, data):
    previous = (root / "latest").resolve()
    (data / "lexibank/west/cldf/forms.csv").write_bytes(b"\xff\x00")
    with pytest.raises(LexiphyloError, match="damaged"):
        update(job(), root, data=data)
    assert (root / "latest").resolve() == previous
    assert open_run(root).is_whole()
    assert newest_run(root).manifest["status"] == "failed"


def test_a_second_update_at_once_is_turned_away(job, root, data):
    with Store.at(root).exclusive(), pytest.raises(LexiphyloError, match="another lexiphylo is working"):
        update(job(), root, data=data)


def test_a_damaged_latest_is_made_whole(job, root, data, undisturbed):
    cited = (root / "latest").resolve()
    flip_a_bit(cited)
    assert update(job(), root, data=data, dry_run=True).status == "outdated"
    assert computed(update(job(), root, data=data).run) == {"evaluate": 1}
    assert contents(root / "latest") == contents(cited) == contents(undisturbed.store.url)


def test_a_published_result_never_changes(job, root, data, monkeypatch, tmp_path):
    first = (root / "latest").resolve()
    published = everything(first)
    update(job({"methods": ["cc"]}), root, data=data)
    with monkeypatch.context() as patch:
        patch.setitem(STAGES, "select", [Mock(side_effect=LexiphyloError("cut short"))])
        with pytest.raises(LexiphyloError, match="cut short"):
            update(job(), root, data=data)
    assert computed(update(job(), root, data=data).run) == {}
    with pytest.raises(LexiphyloError, match=r"is published.*--out"):
        write_report(first)
    assert Path(write_report(first, tmp_path / "drawn")) == tmp_path / "drawn/index.html"
    assert everything(first) == published
    assert contents(root / "latest") == contents(first)


def test_publishing_needs_no_symbolic_link(job, root, data, monkeypatch):
    monkeypatch.setattr(Path, "symlink_to", Mock(side_effect=OSError("a required privilege is not held")))
    done = update(job({"methods": ["cc"]}), root, data=data)
    assert (root / (root / "latest").read_text().strip()) == Path(done.run.store.url)
    assert open_run(root).store == open_run(root / "latest").store == done.run.store
    assert update(job({"methods": ["cc"]}), root, data=data).status == "unchanged"


def test_a_run_does_not_write_over_a_published_result(job, root, data):
    with pytest.raises(LexiphyloError, match="is a published update"):
        run_job(job({"seed": 2}), root / "latest", data=data)


def test_a_copy_that_lost_its_link_is_refused_before_any_work(job, first_update, data, tmp_path):
    copy = shutil.copytree(first_update, tmp_path / "copy")
    with pytest.raises(LexiphyloError, match="latest must be a link"):
        update(job({"seed": 2}), copy, data=data)
    assert len(list((copy / "results").iterdir())) == 1


def test_without_a_lock_no_update_enters_another_s_folder(job, corpus, monkeypatch, request):
    small, root = job({"methods": ["cc"], "subsets.families": False}), Store.at("memory://updates")
    request.addfinalizer(lambda: root.remove(""))
    with monkeypatch.context() as patch:
        patch.setitem(STAGES, "select", [Mock(side_effect=LexiphyloError("cut short"))])
        with pytest.raises(LexiphyloError, match="cut short"):
            update(small, root.url, data=corpus)
    done = update(small, root.url, data=corpus)
    assert len(root.names("results")) == 2
    assert "ingest" not in computed(done.run)
    assert open_run(root.url).store == done.run.store
    assert "index.html" in done.run.store.names("report")
    assert update(small, root.url, data=corpus).status == "unchanged"
