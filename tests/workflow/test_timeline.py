import pytest
from benchmarks.replay import recorded_tasks, replay
from tests.workflow.runs import computed

from lexiphylo.workflow.run import run_job


def test_a_run_records_each_task_with_the_tasks_that_it_reads(undisturbed):
    tasks = recorded_tasks(undisturbed)
    assert len(tasks) == sum(stage["tasks"] for stage in undisturbed.manifest["stages"].values())
    named = {(task["stage"], task["name"]): task for task in tasks}
    assert named["matrices", "msa"]["task"] in named["search", "msa/full/search-000"]["inputs"]
    assert named["matrices", "cc"]["task"] not in named["search", "msa/full/search-000"]["inputs"]
    assert named["train", "msa"]["spread"]
    assert all(tasks[number]["awaited"] < task["batch"] for task in tasks for number in task["inputs"])
    work = sum(task["seconds"] + sum(map(sum, task["spread"])) for task in tasks)
    assert replay([task | {"planning": 0} for task in tasks], 1) == pytest.approx(work)


def test_a_resumed_run_keeps_the_times_of_what_it_reuses(job, corpus, finished, undisturbed):
    resumed = run_job(job(), finished, data=corpus)
    assert computed(resumed) == {}
    before, after = (
        {(task["stage"], task["name"]): (task["seconds"], task["spread"]) for task in recorded_tasks(run)}
        for run in (undisturbed, resumed)
    )
    assert before == after


@pytest.mark.parametrize(
    ("workers", "barriers", "seconds"), [(1, True, 17), (2, True, 13), (9, True, 11), (9, False, 7)]
)
def test_a_replay_matches_a_schedule_worked_by_hand(workers, barriers, seconds):
    plain = {"inputs": [], "batch": 0, "awaited": 0, "priority": 0, "planning": 0, "spread": []}
    tasks = [
        plain | {"task": 0, "seconds": 7},
        plain | {"task": 1, "seconds": 2},
        plain | {"task": 2, "seconds": 2, "spread": [[2, 2, 2]], "inputs": [1], "batch": 1, "awaited": 1},
    ]
    assert replay(tasks, workers, barriers=barriers) == seconds
