"""A job under way: hands each stage's tasks to the cluster, and keeps track of what they stored."""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

import psutil
from distributed import Client, Future, KilledWorker
from distributed.client import ClosedClientError

from lexiphylo.errors import LexiphyloError
from lexiphylo.tables.lexical import DATASETS, ENTRIES, SEARCHES
from lexiphylo.tables.table import Table, all_tables
from lexiphylo.workflow.job import Job
from lexiphylo.workflow.manifest import MANIFEST, now, without_locations
from lexiphylo.workflow.progress import Progress
from lexiphylo.workflow.sources import Inputs
from lexiphylo.workflow.store import Output, Part, Store, in_partition
from lexiphylo.workflow.tasks import VERSION, Outcome, Task, execute
from lexiphylo.workflow.timeline import Timeline

_SAMPLE_SECONDS = 1
_SAVE_SECONDS = 10
#: A local worker that dies is replaced within seconds, or never. Other clusters may have a queue to wait in.
_DESERTED_SAMPLES = 120
_RESUME = "Finished work is kept: run the same command to resume"


@dataclass
class Study:
    """What a stage works with. `donors` are earlier runs whose partitions may be copied.

    `earlier_files` has each file that an earlier start of this same job stored.
    """

    job: Job
    inputs: Inputs
    store: Store
    donors: Sequence[Store]
    client: Client
    manifest: dict[str, Any]
    progress: Progress
    earlier_files: dict[str, Part]
    _parts: dict[str, dict[str, Part]] = field(default_factory=dict)
    _begun: dict[str, Future] = field(default_factory=dict)
    _timeline: Timeline = field(default_factory=Timeline)
    _is_ahead: bool = False
    _stage: str = ""
    _stage_start: float = 0
    _sampled: float = 0
    _saved: float = 0
    _deserted: int = 0

    def parts(self, table: Table, **partition: str) -> tuple[Part, ...]:
        """What this job's tasks have stored in a table, or in some of its partitions."""
        stored = self._parts.get(table.name, {})
        return tuple(stored[path] for path in sorted(stored) if in_partition(path, table, partition))

    def keep(self, outputs: Iterable[Output]) -> None:
        """Store rows that the client already has."""
        for part in map(self.store.write, outputs):
            self._parts.setdefault(part.table, {})[part.path] = part

    def tell(self, topic: str, finding: str) -> None:
        """Say something that a reader of the results must know, and keep it in the manifest."""
        self.manifest["findings"][topic] = finding
        self.progress.say(finding)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        spent_ahead = self.manifest["stages"].pop(name, {}).get("seconds", 0)
        self._stage, self._stage_start = name, time.monotonic() - spent_ahead
        counters = ("tasks", "computed", "reused", "failed", "seconds", "task_seconds", "peak_memory")
        record = self.manifest["stages"][name] = dict.fromkeys(counters, 0)
        yield
        self._watch(at_once=True)
        self.progress.finish(name, record)

    @contextmanager
    def ahead(self, methods: list[str]) -> Iterator[None]:
        """Let later stages run now, for some methods. Their tasks are counted when their turn comes."""
        job, self._is_ahead = self.job, True
        self.job = job.model_copy(update={"methods": methods})
        yield
        self.job, self._is_ahead = job, False

    def begin(self, task: Task) -> None:
        """Start a task that a later stage will ask for, without waiting for it."""
        self._begun[task.key] = self._submit(task, 0, self._capacity())

    def compute(self, tasks: Sequence[Task], *, independent: bool = False) -> None:
        """Run tasks to their end. A failure ends the job, unless later work is `independent` of it."""
        record = self.manifest["stages"][self._stage]
        record = dict(record) if self._is_ahead else record
        record["tasks"] += len(tasks)
        finished: SimpleQueue[tuple[Task, Callable[[], Outcome]]] = SimpleQueue()
        futures = []
        capacity = self._capacity()
        for rank, task in enumerate(sorted(tasks, key=lambda task: -task.cost)):
            future = self._begun.pop(task.key, None) or self._submit(task, -rank, capacity)
            futures.append(future)
            if self._is_ahead:
                self._begun[task.key] = future
            future.add_done_callback(lambda done, task=task: finished.put((task, partial(_outcome, done))))
        failures = []
        for _ in tasks:
            task, fetch = self._next(finished)
            outcome = fetch()
            record["failed" if outcome.error else "reused" if outcome.reused else "computed"] += 1
            record["task_seconds"] = round(record["task_seconds"] + outcome.seconds, 3)
            self._timeline.finished(task, self._stage, outcome)
            for part in outcome.receipt.parts:
                self._parts.setdefault(part.table, {})[part.path] = part
            if outcome.error:
                failure = {"stage": self._stage, "task": task.name, "message": outcome.error}
                failures.append(failure)
                texts = {"message": outcome.error, "traceback": outcome.traceback}
                self.manifest["failures"].append(
                    failure | {key: text and self.shareable(text) for key, text in texts.items()}
                )
        self._timeline.batch += bool(tasks)
        if failures and not independent:
            raise failure_summary(failures)

    def shareable(self, text: str) -> str:
        """An error as the run may keep it."""
        names = {source.location.url: name for name, source in self.inputs.sources.items()}
        return without_locations(text, names | {store.url: "RUN" for store in (self.store, *self.donors)})

    def _capacity(self) -> float | None:
        """The most memory that a worker offers as a resource; None unless all of them declare some."""
        offers = [worker["resources"].get("memory") for worker in self._workers()]
        return max(offers) if offers and all(offers) else None

    def _submit(self, task: Task, priority: int, capacity: float | None) -> Future:
        # A demand that no worker can meet would wait for ever, so the largest worker gets to try instead.
        resources = {"memory": min(task.memory, capacity)} if capacity and task.memory else None
        call = partial(execute, task, self.store, self.donors, VERSION, self.manifest["fingerprint"])
        # Dask estimates durations by the key's first word.
        key = f"{task.function.__name__.strip('_')}-{uuid.uuid4().hex}"
        self._timeline.submitted(task, priority)
        with _scheduler_needed():
            return self.client.submit(call, key=key, priority=priority, resources=resources)

    def _next(self, finished: SimpleQueue[Any]) -> Any:
        while True:
            self._watch()
            try:
                return finished.get(timeout=_SAMPLE_SECONDS)
            except Empty:
                continue

    def _workers(self) -> list[dict[str, Any]]:
        with _scheduler_needed():
            if self.client.status != "running":
                raise ClosedClientError
            return list(self.client.sync(self.client.scheduler.identity, n_workers=-1)["workers"].values())

    def _watch(self, at_once: bool = False) -> None:
        """Sample memory, show progress and, less often, save it for `lexiphylo status`."""
        record, moment = self.manifest["stages"][self._stage], time.monotonic()
        record["seconds"] = round(moment - self._stage_start, 2)
        if at_once or moment - self._sampled >= _SAMPLE_SECONDS:
            self._sampled, workers = moment, self._workers()
            memory = psutil.Process().memory_info().rss + sum(each["metrics"]["memory"] for each in workers)
            record["peak_memory"] = max(record["peak_memory"], memory)
            self.manifest["workers"] = max(self.manifest["workers"], len(workers))
            self._deserted = 0 if workers else self._deserted + 1
            cluster = self.job.cluster
            if self._deserted > _DESERTED_SAMPLES and cluster.kind == "local" and cluster.scheduler is None:
                raise LexiphyloError(f"every worker has ended. {_RESUME}")
        self.progress.show(self._stage, record)
        if at_once or moment - self._saved >= _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        self._saved, self.manifest["updated"] = time.monotonic(), now()
        # Until the job ends, the tables may also hold another job's files. This list tells them apart.
        parts = sorted((self.earlier_files | self._planned()).items())
        self.manifest["files"] = {path: part.size for path, part in parts}
        self.manifest["sha256"] = {path: part.sha256 for path, part in parts}
        self.store.put_json(MANIFEST, self.manifest)

    def _planned(self) -> dict[str, Part]:
        return {path: part for parts in self._parts.values() for path, part in parts.items()}

    def finalise(self, stopped_early: bool) -> None:
        """Make the tables hold exactly this job's files: name any that is missing, and set others aside."""
        planned = self._planned()
        found = {path: size for table in all_tables() for path, size in self.store.sizes(table).items()}
        for path in sorted(planned):
            if found.get(path) != planned[path].size:
                raise self.store.damaged(path)
        kept = self.earlier_files.items() if stopped_early else ()
        self.earlier_files = {path: part for path, part in kept if found.get(path) == part.size}
        for path in found.keys() - planned.keys() - self.earlier_files.keys():
            if path.endswith(".parquet"):
                self.store.set_aside(path)
        # Words that have left the corpus must not be passed on with the run, nor anything they could be read
        # from. Searches hold only trees, and cost the most.
        self.store.forget_superseded(if_any_of=[DATASETS, ENTRIES], but=[SEARCHES])
        self._timeline.save(self.store)
        self.save()


def failure_summary(failures: Sequence[dict[str, Any]]) -> LexiphyloError:
    first = min(failures, key=lambda failure: failure["task"])
    others = f" (and {len(failures) - 1} more: see `lexiphylo status`)" if len(failures) > 1 else ""
    return LexiphyloError(
        f"{first['stage']} failed for {first['task']}{others}: {first['message']}. "
        "Finished work is kept: run the same command to retry"
    )


def _outcome(future: Future) -> Outcome:
    try:
        with _scheduler_needed():
            return future.result()
    except KilledWorker:
        return Outcome(error="every worker that tried it died, probably for lack of memory")


@contextmanager
def _scheduler_needed() -> Iterator[None]:
    """What Dask raises depends on the moment at which the scheduler ends. Tasks return their own errors."""
    try:
        yield
    # A client that is closing drops its connection, so its own calls can meet None.
    except (OSError, CancelledError, ClosedClientError, AttributeError):
        raise LexiphyloError(f"lost the Dask scheduler. {_RESUME}") from None
