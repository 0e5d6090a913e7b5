"""A scheduler and workers in pods, started by the Dask operator for a client that runs in a pod too.

The DaskCluster is created directly, because dask-kubernetes' own cluster class cannot speak TLS.
"""

import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import httpx
import kr8s
from dask_kubernetes.operator import make_cluster_spec
from distributed import Client, Security
from kr8s.objects import Pod, Secret, new_class

from lexiphylo.errors import LexiphyloError
from lexiphylo.workflow.cluster.processes import (
    WORKER_ENVIRONMENT,
    listener_options,
    tls_environment,
    worker_options,
)
from lexiphylo.workflow.cluster.settings import ClusterSettings

PORT = 8786
OPERATOR_SECONDS = 60.0
#: Long enough for a new node to be provisioned and to pull the image.
START_SECONDS = 900

_PREFIX = "lexiphylo-"
_DaskCluster = new_class("DaskCluster", version="kubernetes.dask.org/v1", asyncio=False)


@contextmanager
def kubernetes_client(settings: ClusterSettings, say: Callable[[str], None]) -> Iterator[Client]:
    if "KUBERNETES_SERVICE_HOST" not in os.environ:
        raise LexiphyloError("cluster.kind is `kubernetes`, so run this in a pod; see deploy/kubernetes")
    name, security = f"{_PREFIX}{uuid.uuid4().hex[:10]}", Security.temporary()
    with ExitStack() as stack:
        try:
            _create(stack, name, settings, security)
        except (kr8s.ServerError, kr8s.APITimeoutError, httpx.HTTPError) as error:
            raise LexiphyloError(
                f"Kubernetes refused the DaskCluster ({error}); check that the Dask operator is installed "
                "and that this pod has the role in deploy/kubernetes"
            ) from None
        say(f"waiting for the pods of DaskCluster {name}")
        try:
            client = Client(
                scheduler_address(name), security=security, timeout=START_SECONDS, set_as_default=False
            )
            stack.enter_context(client).wait_for_workers(1, timeout=START_SECONDS)
        except OSError:
            raise LexiphyloError(
                f"the pods of {name} did not start in {START_SECONDS} s; see `kubectl get events`"
            ) from None
        yield client


def scheduler_address(name: str) -> str:
    """The operator's Service, as pods in its namespace find it."""
    return f"tls://{name}-scheduler:{PORT}"


def cluster_resource(name: str, settings: ClusterSettings) -> dict[str, Any]:
    """A DaskCluster whose pods take their TLS key from the Secret of the same name."""
    pods = settings.kubernetes
    resource: dict[str, Any] = make_cluster_spec(name, n_workers=settings.workers)
    scheduler, worker = resource["spec"]["scheduler"], resource["spec"]["worker"]
    scheduler["service"]["ports"] = [{"name": "tcp-comm", "port": PORT, "targetPort": "tcp-comm"}]
    scheduler["spec"] = _pod(
        name="scheduler",
        image=pods.image,
        command=[
            "dask",
            "scheduler",
            "--port",
            str(PORT),
            *listener_options(settings, settings.dashboard_port),
        ],
        ports=[{"name": "tcp-comm", "containerPort": PORT}],
        envFrom=[{"secretRef": {"name": name}}],
        resources={"requests": {"cpu": "1", "memory": "2Gi"}},
    )
    memory = {"memory": f"{settings.memory_gib}Gi"}
    environment = WORKER_ENVIRONMENT | {"DASK_SCHEDULER_ADDRESS": scheduler_address(name)}
    worker["spec"] = _pod(
        name="worker",
        image=pods.image,
        command=["dask", "worker", "--name", "$(DASK_WORKER_NAME)", *worker_options(settings)],
        env=[{"name": key, "value": value} for key, value in environment.items()],
        envFrom=[{"secretRef": {"name": secret}} for secret in (*pods.secrets, name)],
        resources={"requests": {"cpu": str(settings.cores), **memory}, "limits": memory},
        volumeMounts=[{"name": claim, "mountPath": path} for claim, path in pods.claims.items()],
    )
    worker["spec"]["volumes"] = [
        {"name": claim, "persistentVolumeClaim": {"claimName": claim}} for claim in pods.claims
    ]
    if pods.service_account:
        worker["spec"]["serviceAccountName"] = pods.service_account
    # If the client is killed outright, the cluster goes with the client's pod, or sooner by `sweep`.
    if (pod := os.environ.get("POD_NAME")) and (uid := os.environ.get("POD_UID")):
        resource["metadata"]["ownerReferences"] = [
            {"apiVersion": "v1", "kind": "Pod", "name": pod, "uid": uid}
        ]
    return resource


def _pod(**container: Any) -> dict[str, Any]:
    """A pod that meets the `restricted` Pod Security Standard."""
    confinement = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    return {
        "automountServiceAccountToken": False,
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container | {"securityContext": confinement}],
    }


def _create(stack: ExitStack, name: str, settings: ClusterSettings, security: Security) -> None:
    cluster = _DaskCluster(cluster_resource(name, settings))
    cluster.create()
    stack.callback(_delete, cluster)
    owner = {"apiVersion": cluster.version, "kind": cluster.kind, "name": name, "uid": cluster.metadata.uid}
    variables = tls_environment(security.tls_ca_file, security.tls_worker_cert, security.tls_worker_key)
    Secret({"metadata": {"name": name, "ownerReferences": [owner]}, "stringData": variables}).create()
    deadline = time.monotonic() + OPERATOR_SECONDS
    while "phase" not in cluster.raw.get("status", {}):
        if time.monotonic() > deadline:
            raise LexiphyloError(
                f"the Dask operator ignores {name}; check that it runs and watches this namespace"
            )
        time.sleep(0.5)
        cluster.refresh()


def _delete(cluster: Any) -> None:
    """The pods, the Service and the Secret belong to the DaskCluster, and go with it."""
    with suppress(kr8s.NotFoundError):
        cluster.delete()


def sweep() -> list[str]:
    """Delete, and name, our clusters in this namespace whose client's pod has ended.

    The operator's own idle timeout cannot do this, since it has no key to ask a scheduler with.
    """
    ended = {pod.metadata.uid for pod in Pod.list() if pod.status.phase in ("Failed", "Succeeded")}
    orphans = [
        cluster
        for cluster in _DaskCluster.list()
        if cluster.name.startswith(_PREFIX)
        and any(owner["uid"] in ended for owner in cluster.metadata.get("ownerReferences", ()))
    ]
    for cluster in orphans:
        _delete(cluster)
    return [cluster.name for cluster in orphans]


if __name__ == "__main__":
    for orphan in sweep():
        print(f"deleted {orphan}, whose client has ended")
