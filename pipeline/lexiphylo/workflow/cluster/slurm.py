"""Workers in SLURM jobs, with the scheduler in this process.

dask-jobqueue writes, submits and cancels the jobs. Its cluster class is not used: that hides a refused
submission and waits for ever once its jobs have failed or run out of time.
"""

import asyncio
import itertools
import math
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from dask_jobqueue.slurm import SLURMJob
from distributed import Client, LocalCluster
from distributed.utils import get_ip, get_ip_interface

from lexiphylo.errors import LexiphyloError
from lexiphylo.workflow.cluster.processes import (
    WORKER_ENVIRONMENT,
    own_cluster,
    tls_environment,
    worker_options,
)
from lexiphylo.workflow.cluster.settings import ClusterSettings

POLL_SECONDS = 10.0
#: Give up once so many jobs for each one wanted have ended in a row, with no worker in between.
_TRIES = 2
#: SLURM accepts a job that exceeds a limit, and then holds it for ever with one of these reasons.
#: `PartitionNodeLimit` is not among them: it is also given while nodes are down or drained.
_HOPELESS = re.compile(r"Partition(Config|TimeLimit)|BadConstraints|\w+Max\w+Per(Job|Node)\w*")


@contextmanager
def slurm_client(settings: ClusterSettings, say: Callable[[str], None]) -> Iterator[Client]:
    if not shutil.which("sbatch"):
        raise LexiphyloError("sbatch is not on PATH; run this on a node from which SLURM jobs are submitted")
    try:
        host = get_ip_interface(settings.interface) if settings.interface else get_ip()
    except ValueError as error:
        raise LexiphyloError(f"cluster.interface: {error}") from None
    logs = Path(settings.slurm.logs).expanduser().absolute()
    logs.mkdir(parents=True, exist_ok=True)
    with (
        own_cluster(settings, host, workers=0) as cluster,
        tempfile.TemporaryDirectory(prefix=".tls-", dir=logs) as private,
        Client(cluster, set_as_default=False) as client,
        ThreadPoolExecutor(1) as thread,
    ):
        jobs = _Jobs(settings, cluster, Path(private))
        say(f"submitting {jobs.wanted} SLURM job(s), which log to {logs}")
        keeping = thread.submit(jobs.keep)
        try:
            while not (cluster.scheduler.workers or jobs.ended.wait(0.1)):
                pass
            if jobs.ended.is_set():
                keeping.result()
            # Closing the client is what stops a run that would otherwise wait for workers for ever.
            keeping.add_done_callback(lambda done: done.exception() and client.close())
            yield client
        finally:
            jobs.ended.set()
            keeping.result()


class _Jobs:
    """Keeps the wanted number of jobs in the queue until `ended` is set, and then cancels them."""

    def __init__(self, settings: ClusterSettings, cluster: LocalCluster, private: Path) -> None:
        self.settings, self.scheduler, self.logs = settings, cluster.scheduler, private.parent
        self.per_job = min(settings.slurm.workers_per_job, settings.workers or 1)
        self.wanted = math.ceil((settings.workers or 1) / self.per_job)
        self.ended = threading.Event()
        self._numbers = itertools.count(1)
        self._held: dict[str, SLURMJob] = {}
        certificate, key = private / "tls.crt", private / "tls.key"
        certificate.write_text(cluster.security.tls_worker_cert)
        key.write_text(cluster.security.tls_worker_key)
        self._environment = WORKER_ENVIRONMENT | tls_environment(str(certificate), str(certificate), str(key))

    def keep(self) -> None:
        asyncio.run(self._keep())

    async def _keep(self) -> None:
        failed = 0
        try:
            await self._fill()
            while not self.ended.wait(POLL_SECONDS):
                gone = self._gone()
                for number in gone:
                    del self._held[number]
                failed = 0 if self.scheduler.workers else failed + len(gone)
                if failed >= _TRIES * self.wanted:
                    raise LexiphyloError(
                        f"SLURM jobs keep ending without a worker having joined; see {self.logs}/"
                        f"lexiphylo-{gone[-1]}.log, and check that the nodes reach {self.scheduler.address}"
                    )
                await self._fill()
        finally:
            self.ended.set()
            for job in self._held.values():
                await job.close()

    async def _fill(self) -> None:
        while len(self._held) < self.wanted and not self.ended.is_set():
            job = self._job()
            try:
                await job.start()
            except RuntimeError as error:
                # A limit on jobs, or a busy controller, is no reason to stop those that are at work.
                if self._held:
                    return
                cause = " ".join(str(error).rpartition("stderr:")[2].split())
                raise LexiphyloError(f"SLURM refused a job ({cause}); check the [cluster] settings") from None
            self._held[job.job_id] = job

    def _gone(self) -> list[str]:
        words = ["squeue", "--me", "--all", "--noheader", "--format=%i %r"]
        queue = subprocess.run(words, capture_output=True, text=True, check=False)
        if queue.returncode:
            return []
        reasons = dict(re.findall(r"^(\d+) (.*)", queue.stdout, re.MULTILINE))
        for number in self._held:
            if _HOPELESS.fullmatch(reason := reasons.get(number, "")) and not self.scheduler.workers:
                raise LexiphyloError(
                    f"SLURM will never start our jobs ({reason}); lower cluster.slurm.time, "
                    "cluster.memory_gib or cluster.slurm.workers_per_job, or choose another partition"
                )
        return sorted(self._held.keys() - reasons.keys(), key=int)

    def _job(self) -> SLURMJob:
        slurm = self.settings.slurm
        log = f"{str(self.logs).replace('%', '%%')}/lexiphylo-%j.log"
        exports = [f"export {name}={shlex.quote(value)}" for name, value in self._environment.items()]
        return SLURMJob(
            self.scheduler.address,
            name=f"job-{next(self._numbers)}",
            job_name="lexiphylo-worker",
            queue=slurm.partition,
            account=slurm.account,
            walltime=slurm.time,
            processes=self.per_job,
            cores=self.per_job * self.settings.cores,
            memory=f"{self.per_job * self.settings.memory_gib}GiB",
            python=shlex.quote(sys.executable),
            job_extra_directives=[f"--output={shlex.quote(log)}", *slurm.directives],
            job_script_prologue=[*slurm.setup, *exports],
            # These come last on the command line, and so override dask-jobqueue's threads and memory limit.
            worker_extra_args=worker_options(self.settings),
        )
