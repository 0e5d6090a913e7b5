"""`tasks.jsonl`: each task's time and the tasks whose files it reads, so that a job can be replayed."""

import json
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from lexiphylo.workflow.store import Part, Store
from lexiphylo.workflow.tasks import Outcome, Task

TIMELINE = "tasks.jsonl"


@dataclass
class Timeline:
    """Tasks are numbered in the order in which they were handed to the cluster.

    The client hands over a `batch` when the last one has ended. A task's `awaited` is the batch whose end
    waits for it: its own, unless it was begun ahead of its stage. `planning` is the time that the client
    worked alone, since it last handed over or received a task.
    """

    batch: int = 0
    _last: float = field(default_factory=time.monotonic)
    _rows: dict[str, dict[str, Any]] = field(default_factory=dict)
    _makers: dict[str, int] = field(default_factory=dict)

    def submitted(self, task: Task, priority: int) -> None:
        inputs = {self._makers[part.path] for part in _parts_in(task.inputs) if part.path in self._makers}
        row = {
            "task": len(self._rows),
            "name": task.name,
            "inputs": sorted(inputs),
            "batch": self.batch,
            "priority": priority,
            "memory": task.memory,
            "planning": round(self._lap(), 4),
        }
        self._rows.setdefault(task.key, row)

    def finished(self, task: Task, stage: str, outcome: Outcome) -> None:
        """A reused task has the times of its computation."""
        self._lap()
        row, receipt = self._rows[task.key], outcome.receipt
        if "awaited" not in row:
            row |= {"awaited": self.batch, "stage": stage, "reused": outcome.reused}
            row |= {"seconds": receipt.seconds, "spread": receipt.spread}
            self._makers |= dict.fromkeys((part.path for part in receipt.parts), row["task"])

    def _lap(self) -> float:
        before, self._last = self._last, time.monotonic()
        return self._last - before

    def save(self, store: Store) -> None:
        store.put(TIMELINE, "".join(f"{json.dumps(row)}\n" for row in self._rows.values()).encode())


def _parts_in(value: Any) -> Iterator[Part]:
    if isinstance(value, Part):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _parts_in(item)
