from pathlib import Path

import pytest
from tests.workflow.runs import computed

from lexiphylo.errors import LexiphyloError
from lexiphylo.tables import syntactic as tables
from lexiphylo.trees.newick import parse_newick
from lexiphylo.workflow.job import load_job
from lexiphylo.workflow.run import run_job

QUICK = {
    "family_size": 8,
    "trials": 10,
    "subtrees": 2,
    "subtree_size": 6,
    "replicates": 19,
    "influence_size": 5,
}


@pytest.fixture
def run(scheduler, corpus, tmp_path):
    def run(**overrides):
        overrides = {"cluster.scheduler": scheduler, "syntax": QUICK} | overrides
        job = load_job(Path(__file__).parents[2] / "jobs" / "syntax.toml", overrides)
        return run_job(job, tmp_path, data=corpus, quiet=True)

    return run


def test_families_are_analysed_and_then_set_beside_lexical_trees(run, tmp_path):
    alone = run(methods=[])
    assert sorted(alone.read(tables.SYNTAX_FAMILIES)["languages"]) == [8, 11]
    assert (
        sorted(len(parse_newick(text).leaves) for text in alone.read(tables.SYNTAX_TREES)["newick"])
        == [8] * 5 + [11] * 5
    )
    assert alone.read(tables.SYNTAX_TESTS)["p"].is_between(0.05, 1).all()
    assert alone.read(tables.SYNTAX_COMPARISONS).filter(method="logdet")["gqd"].mean() < 0.4
    page = next(tmp_path.rglob("index.html"))
    assert 'id="syntax"' in page.read_text() and "Beside the lexical" not in page.read_text()

    both = run()
    assert computed(both)["syntax"] == 1, "only the comparison of the one family with a lexical tree is new"
    assert both.read(tables.SYNTAX_COMPARISONS).filter(reference="msa")["languages"].to_list() == [11] * 5
    assert "Words (msa)" in page.read_text()


def test_a_job_without_a_large_enough_family_says_so(run):
    with pytest.raises(LexiphyloError, match="no family has 50"):
        run(methods=[], syntax={"family_size": 50})
