"""Nothing of the user's is lost, no damage goes unseen, and words that are left out leave no trace."""

import shutil

import polars as pl
import pytest
from tests.workflow.runs import computed, contents, everything, flip_a_bit, traces

from lexiphylo.errors import LexiphyloError
from lexiphylo.workflow.export import export
from lexiphylo.workflow.publish import edited_report_files, write_report
from lexiphylo.workflow.results import open_run
from lexiphylo.workflow.run import run_job


def test_export_replaces_its_own_files_but_no_edited_one(undisturbed, tmp_path):
    for method in ("cc", "msa", None):
        tree, *_ = export(undisturbed, tmp_path, method)
    tree.write_text("(my,own,tree);")
    before = everything(tmp_path)
    with pytest.raises(LexiphyloError, match=r"cc-full\.nwk.*edited since"):
        export(undisturbed, tmp_path)
    assert everything(tmp_path) == before


def test_an_edited_report_stops_a_redrawing_and_a_job_before_any_change(job, corpus, finished):
    (finished / "report/trees/msa.nwk").write_text("(my,own,tree);")
    before = everything(finished)
    for act in (lambda: write_report(finished), lambda: run_job(job({"seed": 2}), finished, data=corpus)):
        with pytest.raises(LexiphyloError, match=r"trees/msa\.nwk.*edited since"):
            act()
    assert everything(finished) == before
    assert edited_report_files(open_run(finished).store) == ["report/trees/msa.nwk"]


def test_a_report_without_checksums_is_kept_but_not_passed_on_with_excluded_words(job, corpus, finished):
    (finished / "report/.lexiphylo-report.json").unlink()
    (finished / "report/index.html").write_text("perhaps edited")
    earlier = everything(finished / "report")
    write_report(finished)
    [kept] = (finished / "earlier-report").iterdir()
    assert everything(kept) == earlier
    with pytest.raises(LexiphyloError, match="earlier-report may show words"):
        run_job(job({"corpus.exclude": ["north"]}), finished, data=corpus)


def test_a_flipped_bit_is_seen_by_every_reader_and_mended(job, corpus, finished, undisturbed):
    flipped = flip_a_bit(finished)
    run = open_run(finished)
    assert run.damaged_files() == [flipped]
    for read in (run.scores, lambda: write_report(run)):
        with pytest.raises(LexiphyloError, match=f"{flipped} is missing or damaged"):
            read()
    assert computed(run_job(job(), finished, data=corpus)) == {"evaluate": 1}
    assert contents(finished) == contents(undisturbed.store.url)


@pytest.mark.parametrize(("old", "new"), [('"sha256"', '"sha257"'), ('"size": ', '"size": 1')])
def test_a_damaged_receipt_costs_only_its_task(job, corpus, finished, old, new):
    receipt = next(file for file in (finished / "_receipts").iterdir() if "evaluations/" in file.read_text())
    receipt.write_text(receipt.read_text().replace(old, new))
    assert computed(run_job(job(), finished, data=corpus)) == {"evaluate": 1}


@pytest.mark.parametrize("earlier_layout", [False, True])
def test_an_excluded_dataset_s_words_leave_no_trace(job, corpus, finished, undisturbed, earlier_layout):
    entries = undisturbed.read("entries")
    others = " ".join(entries.filter(pl.col("dataset") != "north")["asjp"])
    words = {word for word in entries.filter(dataset="north")["asjp"] if len(word) > 5 and word not in others}
    assert traces(finished, words) >= {"entries", "evaluated", "alignments"}
    if earlier_layout:
        (finished / "_superseded").mkdir()
        shutil.move(finished / "entries/dataset=north/part.parquet", finished / "_superseded" / ("0" * 64))
        shutil.rmtree(finished / "datasets")
    until = "ingest" if earlier_layout else None
    run_job(job({"corpus.exclude": ["north"]}), finished, data=corpus, until=until)
    assert traces(finished, words) == set()
    assert [path.name for path in (finished / "_superseded").iterdir()] == ["searches"]
