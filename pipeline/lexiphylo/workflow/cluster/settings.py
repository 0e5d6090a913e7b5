"""Where a job runs. None of this changes its results."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from lexiphylo.workflow.settings import Settings

#: dask-jobqueue pastes these into a script unquoted.
_Word = Annotated[str, StringConstraints(pattern=r"^[\w.,:+-]+$")]


class SlurmSettings(Settings):
    """The jobs that workers run in."""

    partition: _Word | None = None
    """The partition, if not the site's default."""
    account: _Word | None = None
    """The account to charge."""
    time: _Word = "12:00:00"
    """Each job's time limit. A job that ends is replaced."""
    workers_per_job: int = Field(default=1, ge=1)
    """Workers in each job, all on one node."""
    directives: list[str] = Field(default_factory=list)
    """Further options of sbatch, such as `--qos=long`."""
    setup: list[str] = Field(default_factory=list)
    """Shell lines to run before the workers start, such as `module load raxml-ng`."""
    logs: str = "slurm-logs"
    """A folder that the nodes share, for the jobs' logs and their temporary TLS key."""


class KubernetesSettings(Settings):
    """The pods that the Dask operator starts."""

    image: str | None = None
    """A container image with the client's version of lexiphylo."""
    secrets: list[str] = Field(default_factory=list)
    """Secrets whose keys become the workers' environment, such as credentials for S3."""
    claims: dict[str, str] = Field(default_factory=dict)
    """Volume claims to mount in the workers, each with its path."""
    service_account: str | None = None
    """The workers' service account, where that grants access to storage."""


class ClusterSettings(Settings):
    """Where the job runs. None of this changes its results."""

    kind: Literal["local", "slurm", "kubernetes"] = "local"
    """Where to start workers, unless `scheduler` is given."""
    workers: int | None = Field(default=None, ge=1)
    """Worker processes to start. Locally, by default one per core, as far as memory allows."""
    scheduler: str | None = None
    """The address of a running Dask scheduler, to use instead of starting one."""
    tls: str | None = None
    """A folder with `ca.crt`, `tls.crt` and `tls.key`, to connect to `scheduler` with."""
    cores: int = Field(default=1, ge=1)
    """Cores to request for each worker on SLURM or Kubernetes. Match `inference.threads`."""
    memory_gib: int = Field(default=8, ge=1)
    """Memory to request for each worker on SLURM or Kubernetes."""
    interface: _Word | None = None
    """The network interface to listen on, on SLURM or Kubernetes, such as `ib0`."""
    dashboard_port: int | None = Field(default=None, ge=1, le=65535)
    """Serve Dask's dashboard on this port of the scheduler's loopback address. It needs bokeh."""
    slurm: SlurmSettings = SlurmSettings()
    kubernetes: KubernetesSettings = KubernetesSettings()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.scheduler is None and self.kind != "local" and self.workers is None:
            raise ValueError(f"say with --workers how many workers to start on {self.kind}")
        if self.scheduler is None and self.kind == "kubernetes" and self.kubernetes.image is None:
            raise ValueError("set cluster.kubernetes.image to the workers' container image")
        return self
