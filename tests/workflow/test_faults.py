"""Real processes, really killed. Each case ends, after at most a rerun, in the undisturbed result."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from unittest.mock import Mock

import psutil
import pytest
from distributed.client import ClosedClientError
from distributed.comm import CommClosedError
from tests.workflow.runs import SMALL, computed, contents

from lexiphylo.errors import LexiphyloError
from lexiphylo.workflow.demo import DEMO_JOB
from lexiphylo.workflow.run import STAGES, run_job


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def started(*words, **options):
    command = [sys.executable, "-m", *map(str, words)]
    process = psutil.Popen(command, stderr=subprocess.PIPE, text=True, **options)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in [*process.children(recursive=True), process]:
                member.kill()
        process.communicate()


@pytest.fixture
def arguments(corpus, tmp_path):
    settings = [f"--set={key}={json.dumps(value)}" for key, value in SMALL.items()]
    return ["run", DEMO_JOB, "--data", corpus, "--out", tmp_path / "run", *settings]


def test_two_workers_of_which_one_is_killed_equal_one_worker(arguments, undisturbed, tmp_path):
    with started("lexiphylo", *arguments, "--workers", 2) as client:
        wait_for(lambda: (tmp_path / "run/word_pairs").exists() or client.poll() is not None)
        family = [client, *client.children(recursive=True)]
        listening = [it.laddr.ip for one in family for it in one.net_connections() if it.status == "LISTEN"]
        assert set(listening) == {"127.0.0.1"}
        next(one for one in family if "spawn_main" in " ".join(one.cmdline())).kill()
        assert client.wait(300) == 0, client.stderr.read()
    assert contents(tmp_path / "run") == contents(undisturbed.store.url)


def test_a_killed_client_resumes(arguments, job, corpus, undisturbed, tmp_path):
    with started("lexiphylo", *arguments, "--workers", 1) as client:
        wait_for(lambda: (tmp_path / "run/language_pairs").exists() or client.poll() is not None)
        with pytest.raises(LexiphyloError, match="another lexiphylo is working"):
            run_job(job(), tmp_path / "run", data=corpus)
        workers = client.children(recursive=True)
        client.kill()
        wait_for(lambda: not any(one.is_running() and one.status() != "zombie" for one in workers))
    resumed = computed(run_job(job(), tmp_path / "run", data=corpus))
    assert "ingest" not in resumed
    assert "search" in resumed
    assert contents(tmp_path / "run") == contents(undisturbed.store.url)


@pytest.mark.parametrize("moment", ["workers start", "tasks run"])
def test_ctrl_c_prints_no_traceback_and_leaves_no_worker(arguments, tmp_path, moment):
    def in_a_terminal():
        os.setsid()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def has_come():
        if moment == "tasks run":
            return (tmp_path / "run/entries").exists()
        return any(
            "spawn_main" in " ".join(one.cmdline()) and one.num_threads() > 1 for one in client.children()
        )

    with started("lexiphylo", *arguments, "--workers", 1, preexec_fn=in_a_terminal) as client:
        wait_for(lambda: has_come() or client.poll() is not None)
        family = client.children(recursive=True)
        os.killpg(client.pid, signal.SIGINT)
        errors = client.stderr.read()
        assert client.wait(120) == 130
        wait_for(lambda: not any(one.is_running() and one.status() != "zombie" for one in family))
    assert "Traceback" not in errors
    assert "KeyboardInterrupt" not in errors


def test_a_killed_scheduler_ends_the_job_with_a_message(arguments, job, corpus, undisturbed, tmp_path):
    file, loopback = (
        tmp_path / "scheduler.json",
        ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"],
    )
    common = [*loopback, "--no-dashboard", "--scheduler-file", file]
    with started("dask", "scheduler", "--port", 0, *common) as scheduler:
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with (
            started("dask", "worker", "--no-nanny", "--nthreads", 1, *common),
            started("lexiphylo", *arguments, "--scheduler", address) as client,
        ):
            wait_for(lambda: (tmp_path / "run/entries").exists() or client.poll() is not None)
            scheduler.kill()
            assert client.wait(120) == 2
            errors = client.stderr.read()
    assert "lost the Dask scheduler" in errors.splitlines()[-1]
    assert "Traceback" not in errors
    run_job(job(), tmp_path / "run", data=corpus)
    assert contents(tmp_path / "run") == contents(undisturbed.store.url)


@pytest.mark.parametrize(
    ("call", "fault"),
    [
        ("Future.result", CommClosedError),
        ("Future.result", CancelledError),
        ("Client.submit", ClosedClientError),
    ],
)
def test_a_scheduler_lost_during_a_call_gives_the_same_message(
    job, corpus, tmp_path, monkeypatch, call, fault
):
    monkeypatch.setattr(f"distributed.{call}", Mock(side_effect=fault))
    with pytest.raises(LexiphyloError, match="lost the Dask scheduler"):
        run_job(job(), tmp_path, data=corpus, quiet=True)


def test_a_local_cluster_that_loses_all_workers_does_not_wait_for_ever(job, corpus, tmp_path, monkeypatch):
    def desert(study):
        study.client.cluster.scale(0)
        wait_for(lambda: not study.client.nthreads())

    monkeypatch.setitem(STAGES, "ingest", [desert, *STAGES["ingest"]])
    monkeypatch.setattr("lexiphylo.workflow.study._DESERTED_SAMPLES", 1)
    with pytest.raises(LexiphyloError, match="every worker has ended"):
        run_job(job({"cluster.scheduler": None, "cluster.workers": 1}), tmp_path, data=corpus)


def test_a_write_that_fails_midway_leaves_no_partial_file(job, corpus, undisturbed, tmp_path):
    # The system cuts a write short at this size, as it does on a full disk.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    largest = max(size for path, size in undisturbed.manifest["files"].items())
    resource.setrlimit(resource.RLIMIT_FSIZE, (largest - 1, limits[1]))
    try:
        with pytest.raises(LexiphyloError, match="File too large"):
            run_job(job(), tmp_path, data=corpus, quiet=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path).items() < contents(undisturbed.store.url).items()
    run_job(job(), tmp_path, data=corpus)
    assert contents(tmp_path) == contents(undisturbed.store.url)
