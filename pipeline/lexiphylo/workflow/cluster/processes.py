"""How schedulers and workers are started, wherever they run.

Whoever reaches a Dask scheduler or worker can run code as its owner, so each demands a TLS certificate.
Each also has an HTTP server that knows no authentication and cannot be switched off; it stays on loopback.
"""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from typing import Any

import dask
from distributed import LocalCluster, Security

from lexiphylo.workflow.cluster.settings import ClusterSettings

#: Dask limits BLAS threads by itself, but not those of Polars.
WORKER_ENVIRONMENT = {"POLARS_MAX_THREADS": "1"}

#: The workers of a machine share its memory: Dask's equal split would kill the one with the largest task.
#: Tasks are placed by the `memory` resource instead, and SLURM and Kubernetes enforce their own limits.
NO_MEMORY_LIMIT = 0


def http_address(port: int | None = None) -> str:
    return f"127.0.0.1:{port or 0}"


@contextmanager
def own_cluster(settings: ClusterSettings, host: str, workers: int, **options: Any) -> Iterator[LocalCluster]:
    """A scheduler in this process, with a key of its own, and some workers on this machine."""
    config: dict[str, Any] = {
        f"distributed.nanny.pre-spawn-environ.{name}": value for name, value in WORKER_ENVIRONMENT.items()
    }
    if settings.dashboard_port is None:
        config["distributed.scheduler.http.routes"] = []
    with dask.config.set(config), ExitStack() as stack:
        with _interrupts_held():
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                memory_limit=NO_MEMORY_LIMIT,
                host=host,
                protocol="tls://",
                security=Security.temporary(),
                dashboard_address=http_address(settings.dashboard_port),
                scheduler_kwargs={"dashboard": settings.dashboard_port is not None},
                silence_logs=logging.CRITICAL,
                **options,
            )
            stack.enter_context(cluster)
        yield cluster


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Ctrl-C reaches every process of a terminal, but only the client should act on it.

    Threads and processes started meanwhile never hear it, nor do the workers that they start later.
    """
    if sys.platform == "win32":
        yield
        return
    # Starting this helper of multiprocessing lets the signal through again, so that comes first.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def listener_options(settings: ClusterSettings, dashboard_port: int | None = None) -> list[str]:
    """Options that `dask scheduler` and `dask worker` have in common."""
    interface = ["--interface", settings.interface] if settings.interface else []
    dashboard = "--dashboard" if dashboard_port else "--no-dashboard"
    return ["--protocol", "tls", *interface, dashboard, "--dashboard-address", http_address(dashboard_port)]


def worker_options(settings: ClusterSettings) -> list[str]:
    return [
        *listener_options(settings),
        *("--nthreads", "1"),
        *("--memory-limit", str(NO_MEMORY_LIMIT)),
        *("--resources", f"memory={settings.memory_gib * 2**30}"),
    ]


def tls_environment(authority: str, certificate: str, key: str) -> dict[str, str]:
    """Dask's variables for TLS in every role. Each value is a file's path, or its PEM text."""
    variables = {"REQUIRE_ENCRYPTION": "True", "TLS__CA_FILE": authority}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        variables |= {f"TLS__{role}__CERT": certificate, f"TLS__{role}__KEY": key}
    return {f"DASK_DISTRIBUTED__COMM__{name}": value for name, value in variables.items()}
