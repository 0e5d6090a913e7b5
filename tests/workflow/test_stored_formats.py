"""Runs that released versions wrote must keep opening. Each archive is a small job on a simulated corpus."""

import shutil
from pathlib import Path

import pytest
from tests.workflow.runs import flip_a_bit

from lexiphylo.alignment.pretrained import load_model
from lexiphylo.errors import LexiphyloError
from lexiphylo.tables.table import FORMAT_VERSION, all_tables
from lexiphylo.workflow.export import export
from lexiphylo.workflow.publish import write_report
from lexiphylo.workflow.results import open_run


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
