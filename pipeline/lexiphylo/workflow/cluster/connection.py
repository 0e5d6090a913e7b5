"""Start or join a Dask cluster."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from dask.system import CPU_COUNT
from distributed import Client, Security
from distributed.system import MEMORY_LIMIT

from lexiphylo.errors import LexiphyloError
from lexiphylo.workflow.cluster.processes import own_cluster
from lexiphylo.workflow.cluster.settings import ClusterSettings

CONNECT_SECONDS = 15
_MEMORY_PER_WORKER = 3 * 2**30


@contextmanager
def connect(settings: ClusterSettings, say: Callable[[str], None] = lambda _: None) -> Iterator[Client]:
    """A client of the job's cluster. A cluster started here also ends here."""
    with _orderly_termination(), _client(settings, say) as client:
        yield client


def _client(settings: ClusterSettings, say: Callable[[str], None]) -> AbstractContextManager[Client]:
    if settings.scheduler is not None:
        return _join(settings.scheduler, settings.tls)
    if settings.kind == "local":
        return _local_client(settings)
    try:
        if settings.kind == "slurm":
            from lexiphylo.workflow.cluster.slurm import slurm_client as start
        else:
            from lexiphylo.workflow.cluster.kubernetes import kubernetes_client as start
    except ModuleNotFoundError as error:
        raise LexiphyloError(f"{error}; install lexiphylo with its `{settings.kind}` extra") from None
    return start(settings, say)


@contextmanager
def _local_client(settings: ClusterSettings) -> Iterator[Client]:
    workers = settings.workers or max(1, min(CPU_COUNT, MEMORY_LIMIT // _MEMORY_PER_WORKER))
    with (
        own_cluster(settings, "127.0.0.1", workers, resources={"memory": MEMORY_LIMIT}) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def _join(address: str, tls: str | None) -> Client:
    security = Security() if tls is None else _credentials(Path(tls).expanduser())
    if security.require_encryption:
        address = address if "://" in address else f"tls://{address}"
        if address.startswith("tcp://"):
            raise LexiphyloError(f"{address} is not encrypted, though TLS is set up; start it with tls://")
    elif address.startswith("tls://") and not security.tls_client_cert:
        raise LexiphyloError(f"{address} needs a certificate; set cluster.tls to the folder that holds it")
    try:
        return Client(address, security=security, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise LexiphyloError(
            f"no Dask scheduler accepts us at {address} ({cause}); check that it runs, and cluster.tls"
        ) from None


def _credentials(folder: Path) -> Security:
    files = {"tls_ca_file": "ca.crt", "tls_client_cert": "tls.crt", "tls_client_key": "tls.key"}
    for name in files.values():
        if not (folder / name).is_file():
            raise LexiphyloError(f"there is no {folder / name}; check cluster.tls")
    return Security(require_encryption=True, **{role: str(folder / name) for role, name in files.items()})


@contextmanager
def _orderly_termination() -> Iterator[None]:
    """systemd, SLURM and Kubernetes stop a client with SIGTERM, which must not leave its workers behind."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM):
        yield
        return
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("stopped by SIGTERM; run the same command to resume"))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
