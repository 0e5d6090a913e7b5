"""A real API server and the real Dask operator. With no kubelet, the test runs the containers' commands."""

import base64
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.resources import files

import pytest
from tests.servers.support import DEPLOY, PROGRAMS, free_ports, need, run, server, wait_until

from lexiphylo.errors import LexiphyloError
from lexiphylo.workflow.cluster.connection import connect
from lexiphylo.workflow.job import load_job, parse_overrides

pytestmark = pytest.mark.servers


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """A folder with the configurations `admin` and, for the manifests' service account, `client`."""
    need("etcd", "kube-apiserver", "kubectl", "openssl")
    pytest.importorskip("dask_kubernetes")
    folder, (store, peer, port) = tmp_path_factory.mktemp("kubernetes"), free_ports(3)
    run("openssl", "genrsa", "-out", folder / "accounts.key")
    token = os.urandom(16).hex()
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    etcd = {
        "data-dir": folder / "etcd",
        "listen-client-urls": f"http://127.0.0.1:{store}",
        "advertise-client-urls": f"http://127.0.0.1:{store}",
        "listen-peer-urls": f"http://127.0.0.1:{peer}",
        "initial-advertise-peer-urls": f"http://127.0.0.1:{peer}",
        "initial-cluster": f"default=http://127.0.0.1:{peer}",
    }
    apiserver = {
        "etcd-servers": f"http://127.0.0.1:{store}",
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "cert-dir": folder,
        "service-cluster-ip-range": "10.0.0.0/24",
        "authorization-mode": "RBAC",
        "token-auth-file": folder / "tokens.csv",
        "service-account-issuer": f"https://127.0.0.1:{port}",
        "service-account-key-file": folder / "accounts.key",
        "service-account-signing-key-file": folder / "accounts.key",
    }

    def configure(name, token):
        cluster = {
            "server": f"https://127.0.0.1:{port}",
            "certificate-authority": str(folder / "apiserver.crt"),
        }
        context = {"cluster": "test", "user": "test", "namespace": "lexiphylo"}
        configuration = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": context}],
            "current-context": "test",
        }
        (folder / name).write_text(json.dumps(configuration))

    def is_ready():
        try:
            return kubectl(folder, "get", "--raw", "/readyz")
        except AssertionError:
            return False

    with (
        server(["etcd", *flags(etcd)], folder / "etcd.log", ports=[store]),
        server(["kube-apiserver", *flags(apiserver)], folder / "apiserver.log", ports=[port]),
    ):
        configure("admin", token)
        wait_until(is_ready)
        definitions = files("dask_kubernetes") / "operator/deployment/helm/dask-kubernetes-operator/crds"
        kubectl(folder, "create", "--filename", definitions)
        kubectl(folder, "wait", "--for=condition=Established", "customresourcedefinitions", "--all")
        # The namespace warns of any pod that is not `restricted`.
        kubectl(
            folder, "apply", "--validate=strict", "--warnings-as-errors", "--kustomize", DEPLOY / "kubernetes"
        )
        configure("client", kubectl(folder, "create", "token", "lexiphylo").strip())
        yield folder


def flags(options):
    return [f"--{name}={value}" for name, value in options.items()]


def kubectl(api, *words, **options):
    return run(
        "kubectl", "--kubeconfig", api / "admin", "--cache-dir", api / "cache", *words, **options
    ).stdout


def stored(api, kind):
    return json.loads(kubectl(api, "get", kind, "--output=json"))["items"]


def expanded(words, variables):
    for name, value in variables.items():
        words = [word.replace(f"$({name})", value) for word in words]
    return words


@pytest.fixture
def cluster_kubernetes(api, monkeypatch):
    """The module, as in the CronJob's pod."""
    from lexiphylo.workflow.cluster import kubernetes as cluster_kubernetes

    monkeypatch.setenv("KUBECONFIG", str(api / "client"))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("POD_NAME", "lexiphylo-update-1")
    monkeypatch.setenv("POD_UID", "00000000-0000-0000-0000-000000000001")
    return cluster_kubernetes


@pytest.fixture
def settings(api, tmp_path):
    """The cluster that the CronJob's arguments ask for, but with one worker, on loopback."""
    [_, cronjob], [configuration] = stored(api, "cronjobs"), stored(api, "configmaps")
    [container] = cronjob["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    assert container["envFrom"][0]["configMapRef"]["name"] == configuration["metadata"]["name"]
    arguments = expanded(container["args"], configuration["data"])
    overrides = parse_overrides(
        word.removeprefix("--set=") for word in arguments if word.startswith("--set=")
    )
    overrides |= {
        "cluster.workers": 1,
        "cluster.interface": "lo",
        "cluster.kubernetes.claims": {"runs": "/runs"},
    }
    (tmp_path / "job.toml").touch()
    cluster = load_job(tmp_path / "job.toml", overrides).cluster
    assert cluster.kubernetes.image == container["image"]
    return cluster


def test_the_cluster_resource_has_no_unknown_field(api, cluster_kubernetes, settings):
    resource = json.dumps(cluster_kubernetes.cluster_resource("strict", settings))
    words = ["create", "--validate=strict", "--dry-run=server", "--filename=-"]
    assert "created" in kubectl(api, *words, input=resource)


def test_a_missing_role_is_reported(api, cluster_kubernetes, settings):
    kubectl(api, "delete", "rolebinding", "lexiphylo")
    try:
        with pytest.raises(LexiphyloError, match=r"refused the DaskCluster.*forbidden"), connect(settings):
            pass
    finally:
        kubectl(api, "apply", "--kustomize", DEPLOY / "kubernetes")


def test_an_absent_operator_is_reported(api, cluster_kubernetes, settings, monkeypatch):
    monkeypatch.setattr(cluster_kubernetes, "OPERATOR_SECONDS", 1)
    with pytest.raises(LexiphyloError, match="operator ignores"), connect(settings):
        pass
    assert stored(api, "daskclusters") == []


def test_the_sweep_deletes_only_an_ended_client_s_cluster(api, cluster_kubernetes, settings, monkeypatch):
    [sweep, update] = (each["spec"]["jobTemplate"]["spec"]["template"] for each in stored(api, "cronjobs"))
    [container] = sweep["spec"]["containers"]
    assert container["image"] == update["spec"]["containers"][0]["image"]
    for phase in ("running", "failed"):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": phase}, "spec": update["spec"]}
        made = json.loads(kubectl(api, "create", "-ojson", "--filename=-", input=json.dumps(pod)))
        status = json.dumps({"status": {"phase": phase.title()}})
        kubectl(api, "patch", "pod", phase, "--subresource=status", "--patch", status)
        monkeypatch.setenv("POD_NAME", phase)
        monkeypatch.setenv("POD_UID", made["metadata"]["uid"])
        for name in (f"lexiphylo-{phase}", f"other-{phase}"):
            resource = json.dumps(cluster_kubernetes.cluster_resource(name, settings))
            kubectl(api, "create", "--filename=-", input=resource)
    try:
        run(sys.executable, *container["command"][1:])
        left = {cluster["metadata"]["name"] for cluster in stored(api, "daskclusters")}
        assert left == {"lexiphylo-running", "other-running", "other-failed"}
    finally:
        kubectl(api, "delete", "daskclusters,pods", "--all")


def test_the_pods_that_the_operator_makes_form_a_cluster(api, cluster_kubernetes, settings, monkeypatch):
    [port] = free_ports(1)
    monkeypatch.setattr(cluster_kubernetes, "PORT", port)
    monkeypatch.setattr(cluster_kubernetes, "START_SECONDS", 240)
    monkeypatch.setattr(cluster_kubernetes, "scheduler_address", lambda name: f"tls://127.0.0.1:{port}")
    kubectl(api, "create", "secret", "generic", "lexiphylo-s3", "--from-literal=FROM_SECRET=yes")
    operator = [
        "-m",
        "kopf",
        "run",
        "-m",
        "dask_kubernetes.operator.controller",
        "--standalone",
        "-n",
        "lexiphylo",
    ]

    def act_as_kubelet():
        deployments = wait_until(lambda: len(found := stored(api, "deployments")) == 2 and found)
        secrets = {secret["metadata"]["name"]: secret["data"] for secret in stored(api, "secrets")}
        for deployment in deployments:
            kubectl(api, "replace", "--warnings-as-errors", "--filename=-", input=json.dumps(deployment))
            [container] = deployment["spec"]["template"]["spec"]["containers"]
            variables = {
                name: base64.b64decode(value).decode()
                for source in container["envFrom"]
                for name, value in secrets[source["secretRef"]["name"]].items()
            } | {each["name"]: each["value"] for each in container.get("env", ())}
            program, *words = expanded(container["command"], variables)
            log = api / f"{container['name']}.log"
            servers.enter_context(server([PROGRAMS / program, *words], log, environment=variables))

    with ExitStack() as servers, ThreadPoolExecutor(1) as thread:
        admin = {"KUBECONFIG": str(api / "admin")}
        servers.enter_context(server([sys.executable, *operator], api / "operator.log", environment=admin))
        kubelet = thread.submit(act_as_kubelet)
        try:
            with connect(settings) as client:
                assert client.submit(os.getenv, "FROM_SECRET", resources={"memory": 2**33}).result() == "yes"
                assert all(address.startswith("tls://") for address in client.nthreads())
                [cluster] = stored(api, "daskclusters")
                service = json.loads(
                    kubectl(api, "get", "service", f"{cluster['metadata']['name']}-scheduler", "-ojson")
                )
                assert [each["port"] for each in service["spec"]["ports"]] == [port]
        finally:
            kubelet.result()
        wait_until(lambda: stored(api, "daskclusters") == [])
