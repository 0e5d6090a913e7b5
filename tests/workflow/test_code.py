"""Which tasks a change of code recomputes."""

import re
from contextlib import ExitStack

import polars as pl
import pytest
from tests.edited import edited
from tests.workflow.runs import computed

from lexiphylo.kernels.identity import PACKAGE
from lexiphylo.tables.lexical import SEARCHES
from lexiphylo.workflow import code
from lexiphylo.workflow.manifest import fingerprint
from lexiphylo.workflow.run import run_job
from lexiphylo.workflow.study import Study
from lexiphylo.workflow.tasks import Task


def tasks_of(job, corpus, donor, out):
    """Each task of a job, under its stage and, where it has one, its method."""
    found, compute = [], Study.compute

    def note(study, tasks, **options):
        for task in tasks:
            method = task.name.partition("/")[0]
            found.append((study._stage + (f" {method}" if method in study.job.methods else ""), task))
        compute(study, tasks, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Study, "compute", note)
        run_job(job, out, data=corpus, reuse=[donor.store.url], quiet=True)
    return found


@pytest.fixture(scope="module")
def planned(job, corpus, undisturbed, tmp_path_factory):
    return tasks_of(job(), corpus, undisturbed, tmp_path_factory.mktemp("run"))


def changed(planned):
    return {stage for stage, task in planned if Task.key.func(task) != task.key}


def of_methods(*stages, methods=("cc", "msa")):
    return {f"{stage} {method}" for stage in stages for method in methods}


@pytest.mark.parametrize(
    ("edit", "stages"),
    [
        (["report/study.py"], set()),
        (["report/drawing.py"], set()),
        (["cli/run.py"], set()),
        (["workflow/study.py"], set()),
        (["workflow/job.py", "How many concepts:", "The number of concepts:"], set()),
        (["evaluation/quartets.py"], of_methods("evaluate")),
        (["inference/native/moves.py"], of_methods("search", "evaluate")),
        (["characters/methods/cc.py"], of_methods("train", "calibrate", "characters", methods=["cc"])),
        (["characters/methods/pmi/clusters.py"], set()),
        (["corpus/lexibank.py"], {"ingest"}),
        (["workflow/stages/pairs.py", '"language pairs"', '"pairs"'], {"pairs"}),
    ],
)
def test_an_edit_changes_the_identity_of_just_the_tasks_that_run_it(planned, edit, stages):
    with edited(*edit, caching=[code]):
        assert changed(planned) == stages


@pytest.mark.parametrize(
    ("package", "stages"),
    [("lingpy", {"ingest"}), ("pythiaphylopredictor", of_methods("search")), ("distributed", set())],
)
def test_a_package_counts_where_it_is_used(planned, monkeypatch, package, stages):
    installed = code.version
    monkeypatch.setattr(code, "version", lambda name: "99" if name.lower() == package else installed(name))
    with edited("cli/run.py", caching=[code]):
        assert changed(planned) == stages


@pytest.mark.parametrize(
    ("column", "stages"),
    [((pl.Int64, "Other words"), set()), ((pl.Int32, "Its seed"), of_methods("search", "evaluate"))],
)
def test_a_table_counts_by_its_columns_and_not_their_descriptions(planned, monkeypatch, column, stages):
    monkeypatch.setitem(SEARCHES.columns, "seed", column)
    with edited("tables/lexical.py", caching=[code]):
        assert changed(planned) == stages


def test_the_report_dating_and_placement_are_no_part_of_default_s_trees(job, corpus, undisturbed, tmp_path):
    default = job({"methods": ["default"], "training.pinned": "packaged", "inference.bootstrap": 2})
    tasks = tasks_of(default, corpus, undisturbed, tmp_path)
    files = (path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py"))
    later = [
        name
        for name in files
        if re.search(r"report/|page|publish|dat(es|ing)|place|suspect|evidence\.", name)
    ]
    later = [name for name in later if not name.startswith(("alignment/", "tables/"))]
    with ExitStack() as edits:
        for name in later:
            edits.enter_context(edited(name, caching=[code]))
        assert changed(tasks) <= {"evidence default", "dates default", "suspects"}
    with edited("inference/likeness_tree.py", caching=[code]):
        assert "search default" in changed(tasks)


def test_a_fix_to_gqd_recomputes_the_evaluations_alone(job, corpus, finished, undisturbed):
    with edited("evaluation/quartets.py", caching=[code]):
        run = run_job(job(), finished, data=corpus, quiet=True)
    assert computed(run) == {"evaluate": len(undisturbed.read("evaluations"))}


def test_an_update_notices_a_change_of_packaged_data(job):
    before = fingerprint(job(), {})
    with edited("alignment/pretrained.tsv"):
        assert fingerprint(job(), {}) != before
