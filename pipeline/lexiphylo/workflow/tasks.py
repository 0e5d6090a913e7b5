"""A task, its identity, and what a worker does with it: reuse a stored result, or compute and store one."""

import hashlib
import json
import operator
import time
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property, partial
from importlib.metadata import version
from typing import Any

import polars as pl
from pydantic import BaseModel

from lexiphylo.errors import LexiphyloError
from lexiphylo.workflow.code import function_identity
from lexiphylo.workflow.receipts import Receipt, read_receipt, write_receipt
from lexiphylo.workflow.store import Output, Part, Store

VERSION = version("lexiphylo")

#: This file holds the fingerprint of the job that last started in a run directory.
OWNER = "_owner"


@dataclass(frozen=True)
class Task:
    """A call of `function(store, **inputs, **extras)`, which yields the files to store.

    The function's code and `inputs` identify the result, so `inputs` must hold everything else that it
    depends on: parts, settings and seeds. `extras` must not change it. Two things cannot be read from the
    code: `modules` that the function finds by name, such as a method's, and the version of any outside
    `program`. `memory` is the most it needs, in bytes, where that is large. Higher `cost` starts first.
    """

    name: str
    function: Callable[..., Iterable[Output]]
    inputs: Mapping[str, Any]
    _: KW_ONLY
    modules: tuple[str, ...] = ()
    program: str | None = None
    extras: Mapping[str, Any] = field(default_factory=dict)
    memory: int = 0
    cost: float = 0

    @cached_property
    def key(self) -> str:
        code = function_identity(self.function.__module__, self.function.__name__, *self.modules)
        return identity([self.name, code, self.program, self.inputs])


@dataclass(frozen=True)
class Outcome:
    receipt: Receipt = field(default_factory=Receipt)
    reused: bool = False
    #: From start to end, waits included.
    seconds: float = 0
    error: str | None = None
    traceback: str | None = None


@dataclass
class _Spreading:
    """How long the running task has waited for `spread`, and the time of each item in each call."""

    waited: float = 0
    items: list[list[float]] = field(default_factory=list)


_spreading: ContextVar[_Spreading] = ContextVar("spreading")


def identity(value: Any) -> str:
    """A hash of parts, settings, small frames and plain values."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_plain).encode()).hexdigest()


def _plain(value: Part | BaseModel | pl.DataFrame) -> Any:
    if isinstance(value, Part):
        return value.path, value.sha256
    return value.model_dump() if isinstance(value, BaseModel) else value.rows()


def execute(task: Task, store: Store, donors: Sequence[Store], client_version: str, job: str) -> Outcome:
    """Run on a worker. The receipt is written last, so a task that is cut short simply runs again."""
    start, spreading = time.perf_counter(), _Spreading()
    _spreading.set(spreading)
    try:
        # Workers can join after the check at the start of a job.
        if client_version != VERSION:
            raise LexiphyloError(f"a worker has lexiphylo {VERSION}; install {client_version} there")
        _check_owner(store, job)
        for keeper in (store, *donors):
            receipt = read_receipt(keeper, task.key)
            if receipt and all(store.recover(part, donors) for part in receipt.parts):
                if keeper != store:
                    write_receipt(store, task.key, receipt)
                return Outcome(receipt, reused=True)
        written = []
        for output in task.function(store, **task.inputs, **task.extras):
            _check_owner(store, job)
            written.append(store.write(output))
        seconds = time.perf_counter() - start
        receipt = Receipt(tuple(written), round(seconds - spreading.waited, 4), spreading.items)
        write_receipt(store, task.key, receipt)
        return Outcome(receipt, seconds=seconds)
    except (LexiphyloError, OSError) as error:
        # A timeout has no text, and an empty error would pass for success.
        return Outcome(error=str(error) or repr(error))
    except (Exception, pl.exceptions.PanicException) as error:
        return Outcome(error=repr(error), traceback=traceback.format_exc())


def _check_owner(store: Store, job: str) -> None:
    """On a cluster that outlives its client, a task runs on, and must not write over a later job's files."""
    if store.get(OWNER) != job.encode():
        raise LexiphyloError(f"another job has started in {store.url}; give each its own --out")


def spread(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """From within a task: `map` over the cluster, giving up this worker's slot meanwhile."""
    from distributed import worker_client

    start = time.perf_counter()
    with worker_client() as client:
        # As opaque calls, so that Dask does not search the arguments for tasks of its own.
        calls = [partial(_timed, function, item) for item in items]
        done = client.gather(client.map(operator.call, calls, pure=False, priority=2**20))
    spreading = _spreading.get(_Spreading())
    spreading.waited += time.perf_counter() - start
    spreading.items.append([seconds for _, seconds in done])
    return [result for result, _ in done]


def _timed(function: Callable[[Any], Any], item: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return function(item), round(time.perf_counter() - start, 4)
