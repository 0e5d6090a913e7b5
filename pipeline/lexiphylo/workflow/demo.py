"""The ordinary pipeline on a simulated corpus, whose true tree is known."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lexiphylo.corpus.simulation.simulate import simulate_corpus
from lexiphylo.evaluation.quartets import gqd
from lexiphylo.tables.lexical import TREES
from lexiphylo.workflow.job import load_job, shipped_jobs
from lexiphylo.workflow.results import Run
from lexiphylo.workflow.run import check_is_ours, run_job
from lexiphylo.workflow.store import Store

DEMO_JOB = shipped_jobs()["demo"]


@dataclass(frozen=True)
class Demo:
    """`distances` has each method's quartet distance to the true tree."""

    run: Run
    distances: dict[str, float | None]


def run_demo(out: str | Path, overrides: Mapping[str, Any] | None = None, *, quiet: bool = False) -> Demo:
    """Simulate a corpus as CLDF and run the demo job on it, offline. `overrides` are as for `load_job`."""
    job, store = load_job(DEMO_JOB, overrides), Store.at(out)
    check_is_ours(store)
    with tempfile.TemporaryDirectory() as scratch:
        # Workers on other hosts can see the run directory, but not this host's scratch space.
        data = Path(store.url, "_simulated") if store.is_local else Path(scratch)
        truth = simulate_corpus(data, seed=job.seed)
        run = run_job(job, out, data=data, quiet=quiet)
    store.put("true-tree.nwk", f"{truth.newick}\n".encode())
    methods = run.read(TREES, ["method"], subset="full")["method"]
    return Demo(run, {method: gqd(run.tree(method), truth) for method in methods})
