"""Runs that released versions wrote must keep opening. Each archive is a small job on a simulated corpus."""

import shutil
from pathlib import Path

import pytest
from tests.workflow.runs import contents, flip_a_bit

from lexiphylo.alignment.pretrained import load_model
from lexiphylo.errors import LexiphyloError
from lexiphylo.tables.table import FORMAT_VERSION, all_tables
from lexiphylo.trees.newick import read_tree
from lexiphylo.workflow.export import export
from lexiphylo.workflow.publish import write_report
from lexiphylo.workflow.results import open_run
from lexiphylo.workflow.run import run_job


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_run_opens_whole(version, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{version}.zip"), tmp_path / "run")
    run = open_run(tmp_path / "run")
    assert run.is_whole()
    filled = {name for name in all_tables() if run.read(name).height}
    assert filled >= {"entries", "word_pairs", "models", "alignments", "characters", "trees", "evaluations"}
    assert set(run.tree("msa").leaves) == set(run.matrix("msa").taxa)
    assert all(path.stat().st_size for path in export(run, tmp_path / "exported"))
    assert 'id="alignments"' in Path(write_report(run)).read_text(encoding="utf-8")


def test_an_old_run_of_default_opens_exports_with_a_caution_and_resumes(job, corpus, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1-default.zip"), folder := tmp_path / "run")
    run, said = open_run(folder), []
    assert run.is_whole()
    assert run.read("languages")["glottocode"].to_list() == sorted(run.grouped_tree().leaves)
    assert (
        read_tree(export(run, tmp_path / "old", progress=said.append)[0]).newick == run.tree("default").newick
    )
    assert "imprint" in said[0]
    assert (tmp_path / "old/default-full-notes.txt").read_text() == f"{said[0]}\n"
    assert Path(write_report(run)).stat().st_size
    with pytest.raises(LexiphyloError, match="run its job"):
        run.evidence()
    settings = {"methods": ["default"], "training.pinned": "packaged", "inference.bootstrap": 2}
    resumed = run_job(job(settings), folder, data=corpus, quiet=True)
    assert contents(folder) == resumed.manifest["sha256"]
    export(resumed, tmp_path / "new", progress=said.append)
    assert sum("imprint" in line for line in said) == 1


def test_a_run_with_hashes_in_its_receipts_only_is_checked_too(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path)
    flipped = flip_a_bit(tmp_path)
    assert open_run(tmp_path).damaged_files() == [flipped]
    with pytest.raises(LexiphyloError, match="damaged"):
        open_run(tmp_path).scores()


def test_a_column_that_a_run_predates_is_null(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path)
    sizes = open_run(tmp_path).read("matrices", ["concept_sizes"])["concept_sizes"]
    assert sizes.null_count() == len(sizes) == len(open_run(tmp_path).read("matrices")) > 0


def test_a_run_s_model_is_checked_before_it_is_used(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path)
    model = load_model(tmp_path)
    model.write_parquet(tmp_path / "models/method=msa/part.parquet", compression="uncompressed")
    with pytest.raises(LexiphyloError, match="is damaged"):
        load_model(tmp_path)
