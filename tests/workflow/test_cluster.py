import os
import signal
import ssl
from contextlib import nullcontext
from unittest.mock import Mock

import pytest
from distributed import Client, Security
from pydantic import ValidationError
from tests.servers.support import assert_on_loopback, listeners

from lexiphylo.errors import LexiphyloError
from lexiphylo.workflow.cluster.connection import connect
from lexiphylo.workflow.cluster.settings import ClusterSettings


def test_a_local_cluster_admits_only_its_owner_and_ends_on_sigterm():
    with pytest.raises(SystemExit, match="SIGTERM"), connect(ClusterSettings(workers=1)) as client:
        assert client.submit(os.getenv, "POLARS_MAX_THREADS").result() == "1"
        assert_on_loopback(listeners(os.getpid()))
        with pytest.raises((OSError, ssl.SSLError)):
            Client(client.scheduler.address, security=Security.temporary(), timeout=2, set_as_default=False)
        signal.raise_signal(signal.SIGTERM)
    assert client.status == "closed"
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"scheduler": "tls://127.0.0.1:1"}, r"set cluster\.tls"),
        ({"scheduler": "tls://127.0.0.1:1", "tls": "absent"}, r"there is no absent.ca\.crt"),
        ({"scheduler": "tcp://127.0.0.1:1", "tls": "."}, "start it with tls://"),
        ({"kind": "slurm", "workers": 1}, "sbatch is not on PATH|`slurm` extra"),
        ({"kind": "kubernetes", "workers": 1, "kubernetes": {"image": "x"}}, "in a pod|`kubernetes` extra"),
    ],
)
def test_a_cluster_that_cannot_work_is_refused_before_any_connection(settings, remedy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    for name in ("ca.crt", "tls.crt", "tls.key"):
        (tmp_path / name).touch()
    with pytest.raises(LexiphyloError, match=remedy), connect(ClusterSettings.model_validate(settings)):
        pass


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"kind": "slurm"}, "--workers"),
        ({"kind": "kubernetes", "workers": 2}, r"cluster\.kubernetes\.image"),
        ({"slurm": {"partition": "short\nlong"}}, "pattern"),
    ],
)
def test_incomplete_settings_are_refused(settings, remedy):
    with pytest.raises(ValidationError, match=remedy):
        ClusterSettings.model_validate(settings)


@pytest.mark.parametrize(
    ("reason", "is_final"), [("PartitionNodeLimit", False), ("PartitionTimeLimit", True)]
)
def test_slurm_jobs_wait_for_drained_nodes_but_not_for_a_longer_limit(
    reason, is_final, tmp_path, monkeypatch
):
    slurm = pytest.importorskip("lexiphylo.workflow.cluster.slurm")
    cluster = Mock(scheduler=Mock(workers={}), security=Mock(tls_worker_cert="", tls_worker_key=""))
    jobs = slurm._Jobs(ClusterSettings(kind="slurm", workers=1), cluster, tmp_path)
    jobs._held["7"] = Mock()
    monkeypatch.setattr(slurm.subprocess, "run", lambda *_, **__: Mock(returncode=0, stdout=f"7 {reason}\n"))
    with pytest.raises(LexiphyloError, match="never start") if is_final else nullcontext():
        assert jobs._gone() == []
