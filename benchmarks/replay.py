"""Replay a run's tasks on any number of simulated workers.

    python -m benchmarks.replay RUN [WORKERS...]

Times cover the stages that have tasks: neither starting the cluster nor drawing the report. Workers are taken
to be as fast as the run's, and to have memory enough. `by inputs` is what the job would take if each task
started as soon as its own inputs were there, which shows what the barriers between stages cost.
"""

import heapq
import json
import sys
import time
from collections import defaultdict
from dataclasses import dataclass, field

from lexiphylo.workflow.cluster.connection import connect
from lexiphylo.workflow.cluster.settings import ClusterSettings
from lexiphylo.workflow.results import open_run
from lexiphylo.workflow.timeline import TIMELINE


@dataclass(eq=False)
class Step:
    """Work for one worker or, with no priority, time that passes elsewhere."""

    seconds: float
    after: list
    priority: float | None = None
    followers: list = field(default_factory=list)


def steps_of(tasks, overhead, barriers):
    """The steps of all tasks. `overhead` is what the scheduler and the client spend on each."""
    steps, ends, awaited = [], {}, defaultdict(list)

    def step(*arguments):
        steps.append(Step(*arguments))
        return steps[-1]

    client, batch = step(0, []), 0
    for task in tasks:
        if barriers and task["batch"] > batch:
            client = step(
                0, [client, *(end for each in range(batch, task["batch"]) for end in awaited[each])]
            )
            batch = task["batch"]
        client = step(task["planning"], [client])
        # A task gives up its worker while the items that it spreads are computed.
        share = task["seconds"] / (len(task["spread"]) + 1) + overhead
        last = step(share, [client, *map(ends.get, task["inputs"])], task["priority"])
        for items in task["spread"]:
            spread = [step(seconds + overhead, [last], 2**20) for seconds in items]
            last = step(share, [last, *spread], 2**21)
        ends[task["task"]] = last
        awaited[task["awaited"]].append(last)
    return steps


def replay(tasks, workers, overhead=0.0, barriers=True):
    """The seconds until the last task ends. The scheduler starts at most one step in each `overhead`."""
    steps = steps_of(tasks, overhead, barriers)
    order, unmet = {step: place for place, step in enumerate(steps)}, {}
    ready, running, now, idle, scheduler_free = [], [], 0.0, workers, 0.0

    def release(step):
        if step.priority is None:
            heapq.heappush(running, (now + step.seconds, order[step]))
        else:
            heapq.heappush(ready, (-step.priority, order[step]))

    for step in steps:
        unmet[step] = len(step.after)
        for earlier in step.after:
            earlier.followers.append(step)
    release(steps[0])
    while running:
        now, place = heapq.heappop(running)
        idle += steps[place].priority is not None
        for follower in steps[place].followers:
            unmet[follower] -= 1
            if not unmet[follower]:
                release(follower)
        while ready and idle and not (running and running[0][0] <= now):
            _, place = heapq.heappop(ready)
            start = max(now, scheduler_free)
            idle, scheduler_free = idle - 1, start + overhead
            heapq.heappush(running, (start + steps[place].seconds, place))
    return now


def scheduler_overhead(count=300):
    """The seconds that a task takes which does nothing."""
    with connect(ClusterSettings(workers=1)) as client:
        client.submit(int).result()
        start = time.perf_counter()
        for future in [client.submit(int, number) for number in range(count)]:
            future.result()
        return (time.perf_counter() - start) / count


def recorded_tasks(run):
    return [json.loads(line) for line in run.store.get(TIMELINE).splitlines()]


def main(location, *counts):
    run, overhead = open_run(location), scheduler_overhead()
    tasks, used = recorded_tasks(run), run.manifest["workers"]
    print(f"{len(tasks)} tasks; the scheduler takes {1000 * overhead:.1f} ms for each")
    if not any(task["reused"] for task in tasks):
        real = sum(stage["seconds"] for stage in run.manifest["stages"].values() if stage["tasks"])
        print(
            f"on {used}: {real:.1f} s really, and {replay(tasks, used, overhead) / real:.2f} of that replayed"
        )
    alone = replay(tasks, 1, overhead)
    print(f"{'workers':>8}{'seconds':>10}{'speed-up':>10}{'by inputs':>11}")
    for workers in map(int, counts or (1, 2, 8, 64, 512)):
        seconds, free = (replay(tasks, workers, overhead, barriers) for barriers in (True, False))
        print(f"{workers:>8}{seconds:>10.1f}{alone / seconds:>10.1f}{alone / free:>11.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
