"""A scheduler and workers started apart from the client: plainly, and as the systemd units start them."""

import re
import shlex
from contextlib import contextmanager
from string import Template

import pytest
from tests.servers.support import DEPLOY, PROGRAMS, free_ports, need, parquet_files, run, server

from lexiphylo.errors import LexiphyloError
from lexiphylo.workflow.cluster import connection as cluster
from lexiphylo.workflow.cluster.settings import ClusterSettings

pytestmark = pytest.mark.servers

UNITS = DEPLOY / "systemd"


def installed(unit):
    return unit.read_text().replace("/opt/lexiphylo/bin", str(PROGRAMS))


def unit_command(name, **variables):
    text = installed(UNITS / name).replace("\\\n", " ")
    defaults = dict(
        re.findall(r"(\w+)=(\S+)", " ".join(re.findall(r"^Environment=(.*)", text, re.MULTILINE)))
    )
    line = re.search(r"^ExecStart=(.*)", text, re.MULTILINE)[1]
    return [Template(word).substitute(defaults | variables) for word in shlex.split(line)]


@contextmanager
def started(folder, port, scheduler, workers):
    with server(scheduler, folder / "scheduler.log", ports=[port]), server(workers, folder / "workers.log"):
        yield f"127.0.0.1:{port}"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    need("openssl")
    folder, [port] = tmp_path_factory.mktemp("tls"), free_ports(1)
    run(DEPLOY / "tls/make-certificates", folder, "head", "node")
    run(DEPLOY / "tls/make-certificates", folder, "client")
    scheduler = unit_command("lexiphylo-scheduler.service", PORT=port, TLS=folder / "head")
    workers = unit_command("lexiphylo-worker.service", PORT=port, TLS=folder / "node")
    with started(folder, port, scheduler, workers) as address:
        yield address, folder


def test_only_a_certificate_of_the_same_authority_is_admitted(secured, tmp_path, monkeypatch):
    address, folder = secured
    with cluster.connect(ClusterSettings(scheduler=address, tls=str(folder / "client"))) as client:
        assert client.submit(sum, [1, 2], resources={"memory": 2**30}).result() == 3
    # The stranger trusts the scheduler, so it is the scheduler that refuses.
    run(DEPLOY / "tls/make-certificates", tmp_path, "stranger")
    (tmp_path / "stranger/ca.crt").write_bytes((folder / "ca.crt").read_bytes())
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 2)
    for tls in (str(tmp_path / "stranger"), None):
        settings = ClusterSettings(scheduler=address, tls=tls)
        with pytest.raises(LexiphyloError, match="no Dask scheduler accepts us"), cluster.connect(settings):
            pass


def test_the_demo_over_tls(secured, command, local_demo, tmp_path):
    address, folder = secured
    command("demo", "--out", tmp_path, "--scheduler", address, "--set", f"cluster.tls={folder / 'client'}")
    assert parquet_files(tmp_path) == local_demo


def test_the_demo_on_a_plain_scheduler(command, local_demo, tmp_path):
    [port] = free_ports(1)
    options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    scheduler = [PROGRAMS / "dask", "scheduler", "--port", port, *options]
    workers = [PROGRAMS / "dask", "worker", f"127.0.0.1:{port}", "--nworkers", 1, "--nthreads", 2, *options]
    with started(tmp_path, port, scheduler, workers) as address:
        command("demo", "--out", tmp_path / "run", "--scheduler", f"tcp://{address}")
    assert parquet_files(tmp_path / "run") == local_demo


def test_systemd_accepts_the_units(tmp_path):
    need("systemd-analyze")
    for unit in UNITS.iterdir():
        (tmp_path / unit.name).write_text(installed(unit))
    # An unknown or ill-formed setting is only a warning.
    complaints = run("systemd-analyze", "verify", *tmp_path.iterdir()).stderr
    assert "lexiphylo" not in complaints
