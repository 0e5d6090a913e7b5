"""A real SLURM of one node, with its own configuration and its own munge key."""

import getpass
import os
import socket
import time
from pathlib import Path

import pytest
from tests.servers.support import (
    DEPLOY,
    PROGRAMS,
    assert_on_loopback,
    free_ports,
    listeners,
    need,
    parquet_files,
    run,
    server,
    wait_until,
)

from lexiphylo.errors import LexiphyloError
from lexiphylo.workflow.cluster.connection import connect
from lexiphylo.workflow.cluster.settings import ClusterSettings

pytestmark = pytest.mark.servers

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller}
SlurmdPort={node}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=65536
PartitionName=main Nodes={host} Default=YES State=UP
PartitionName=short Nodes={host} MaxTime=5 State=UP
"""


@pytest.fixture(scope="module", autouse=True)
def slurm(tmp_path_factory):
    need("munged", "slurmctld", "slurmd", "sbatch")
    cluster_slurm = pytest.importorskip("lexiphylo.workflow.cluster.slurm")
    host = socket.gethostname()
    if socket.gethostbyname(host) != "127.0.0.1":
        pytest.skip("SLURM listens on the address of the host's name, which here is not 127.0.0.1")
    folder, (controller, node) = tmp_path_factory.mktemp("slurm"), free_ports(2)
    values = {"controller": controller, "node": node, "user": getpass.getuser(), "folder": folder}
    (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host.partition(".")[0], **values))
    (folder / "key").write_bytes(os.urandom(128))
    (folder / "key").chmod(0o600)
    files = [f"--{name}-file={folder / name}" for name in ("key", "pid", "seed")]
    with (
        pytest.MonkeyPatch.context() as patch,
        server(
            ["munged", "--foreground", "--force", f"--socket={folder}/munge", *files], folder / "munged.log"
        ),
    ):
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        patch.setenv("PATH", str(PROGRAMS), prepend=os.pathsep)
        patch.setattr(cluster_slurm, "POLL_SECONDS", 0.5)
        wait_until((folder / "munge").exists)
        with (
            server(["slurmctld", "-D"], folder / "slurmctld.log", ports=[controller]),
            server(["slurmd", "-D"], folder / "slurmd.log", ports=[node]),
        ):
            wait_until(
                lambda: run("sinfo", "--noheader", "--partition=main", "--format=%t").stdout.strip() == "idle"
            )
            try:
                yield
            finally:
                run("scancel", "--me")
                wait_until(lambda: not queue())


def queue():
    return run("squeue", "--noheader", "--format=%i").stdout.split()


def settings(logs, workers=1, **slurm):
    return ClusterSettings.model_validate(
        {"kind": "slurm", "workers": workers, "interface": "lo", "slurm": {"logs": str(logs), **slurm}}
    )


def test_a_job_that_ends_is_replaced_and_nothing_is_left_behind(tmp_path):
    logs = tmp_path / "my logs"
    with connect(settings(logs, workers=2, workers_per_job=2)) as client:
        client.wait_for_workers(2)
        for worker in client.scheduler_info()["workers"].values():
            assert (worker["nthreads"], worker["resources"]) == (1, {"memory": 8 * 2**30})
        assert all(address.startswith("tls://") for address in client.nthreads())
        for pid in client.run(os.getppid).values():
            assert_on_loopback(listeners(pid))
        [first] = queue()
        run("scancel", first)
        wait_until(lambda: set(queue()) - {first})
        assert client.submit(os.getenv, "SLURM_JOB_ID").result() != first
    wait_until(lambda: not queue())
    assert {path.suffix for path in logs.iterdir()} == {".log"}


def test_a_refused_job_is_reported(tmp_path):
    with (
        pytest.raises(LexiphyloError, match="invalid partition"),
        connect(settings(tmp_path, partition="none")),
    ):
        pass


def test_a_job_that_can_never_start_is_reported(tmp_path):
    # SLURM gives either reason for a time over the limit, varying from run to run.
    with (
        pytest.raises(LexiphyloError, match=r"never start our jobs \(Partition(TimeLimit|Config)\); lower"),
        connect(settings(tmp_path, partition="short")),
    ):
        pass
    wait_until(lambda: not queue())


def test_jobs_that_fail_at_once_end_the_run(tmp_path):
    broken = settings(tmp_path, setup=["echo no such module; exit 1"])
    with pytest.raises(LexiphyloError, match="keep ending") as error, connect(broken):
        pass
    log = Path(str(error.value).partition("see ")[2].partition(",")[0])
    assert log.read_text() == "no such module\n"


def test_jobs_that_begin_to_fail_end_the_run(tmp_path):
    fragile = settings(tmp_path, setup=[f"mkdir '{tmp_path}/once' || exit 1"])
    with pytest.raises(LexiphyloError, match="keep ending"), connect(fragile) as client:
        future = client.submit(time.sleep, 600)
        run("scancel", *queue())
        future.result()


def test_the_demo_through_the_submission_script(local_demo, tmp_path):
    options = ["--out", "run", "--workers", 2, "--set", "cluster.interface=lo"]
    job = run(
        "sbatch", "--parsable", DEPLOY / "slurm/run.sbatch", "demo", *options, cwd=tmp_path
    ).stdout.strip()
    wait_until(lambda: not queue(), seconds=1200)
    log = (tmp_path / f"lexiphylo-{job}.log").read_text()
    assert "JobState=COMPLETED" in run("scontrol", "show", "job", job).stdout, log
    assert len(list((tmp_path / "slurm-logs").iterdir())) == 2
    assert parquet_files(tmp_path / "run") == local_demo
