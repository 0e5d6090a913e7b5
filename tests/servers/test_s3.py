"""Run directories on a real S3 server, SeaweedFS."""

import json
import os
import shutil

import pytest
from tests.servers.support import free_ports, need, parquet_files, server, wait_until

from lexiphylo.corpus.simulation.simulate import simulate_corpus
from lexiphylo.workflow.job import load_job
from lexiphylo.workflow.store import Store

pytestmark = pytest.mark.servers

BUCKET = "s3://results"


@pytest.fixture(scope="module", autouse=True)
def s3(tmp_path_factory):
    need("weed")
    s3fs = pytest.importorskip("s3fs")
    folder = tmp_path_factory.mktemp("s3")
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    keys = {"accessKey": os.environ["AWS_ACCESS_KEY_ID"], "secretKey": os.environ["AWS_SECRET_ACCESS_KEY"]}
    identity = {"name": "test", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    options = ports | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 32,
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
    }
    words = ["weed", "server", *(f"-{name}={value}" for name, value in options.items())]
    with server(words, folder / "weed.log", ports=ports.values()), pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{ports['s3.port']}")
        patch.setenv("AWS_ENDPOINT_URL_S3", os.environ["AWS_ENDPOINT_URL"])
        s3fs.S3FileSystem.clear_instance_cache()
        s3fs.S3FileSystem().mkdir(BUCKET)
        wait_until(lambda: s3fs.S3FileSystem(use_listings_cache=False).exists(BUCKET))
        yield


def test_the_store_behaves_as_on_a_disk(tmp_path):
    def observe(store):
        seen = [store.names(), store.sizes(), store.get("absent")]
        for path in ("table/key=a%2Fb/part.parquet", "table/key=c/part.parquet", "tables", "note"):
            store.put(path, path.encode())
        store.put("note", b"")
        store.set_aside("table/key=a%2Fb/part.parquet")
        seen += [store.sizes(), store.sizes("table"), store.get("note")]
        store.link("latest", "table")
        seen += [store.below(name).followed().sizes() for name in ("table", "latest")]
        store.remove("latest")
        store.remove("table")
        store.remove("absent")
        return [*seen, store.sizes()]

    assert observe(Store.at(f"{BUCKET}/store")) == observe(Store.at(tmp_path / "store"))


@pytest.mark.parametrize(
    ("out", "variables"),
    [
        (f"{BUCKET}/run[1]", {}),
        (f"{BUCKET}/run", {"AWS_SECRET_ACCESS_KEY": "wrong"}),
        (f"{BUCKET}/run", {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}),
    ],
)
def test_unusable_storage_is_one_line(command, out, variables):
    done = command("status", out, status=2, env=os.environ | variables)
    assert len(done.stderr.splitlines()) == 1
    assert f"cannot use {out}" in done.stderr


def test_the_demo_and_its_status(command, local_demo):
    command("demo", "--out", f"{BUCKET}/demo", "--workers", 2)
    assert parquet_files(f"{BUCKET}/demo") == local_demo
    assert command("status", f"{BUCKET}/demo", "--json")["status"] == "complete"


def test_updates(command, local_demo, tmp_path):
    from lexiphylo.workflow.demo import DEMO_JOB

    def update():
        return command("update", DEMO_JOB, "--out", f"{BUCKET}/updates", "--data", tmp_path, "--json")

    simulate_corpus(tmp_path, seed=load_job(DEMO_JOB).seed)
    first = update()
    assert (first["status"], parquet_files(first["latest"])) == ("published", local_demo)
    assert update()["status"] == "unchanged"
    shutil.rmtree(dropped := max((tmp_path / "lexibank").iterdir()))
    second = update()
    assert (second["status"], second["changes"]["datasets"]["removed"]) == ("published", [dropped.name])
    assert parquet_files(first["latest"]) == local_demo
    latest = command("status", f"{BUCKET}/updates/latest", "--json")
    assert latest["stages"]["ingest"]["computed"] == 0
