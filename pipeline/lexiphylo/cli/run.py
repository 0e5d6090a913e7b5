"""`lexiphylo run`, `demo` and `update`: the commands that compute a job."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lexiphylo.cli.app import JsonOption, app, emit
from lexiphylo.cli.results import summarise

JobArgument = Annotated[str, typer.Argument(help="A TOML job file, or a shipped job's name, such as paper.")]
RunOption = Annotated[str, typer.Option(metavar="RUN", help="The run directory: a path, or an s3:// URL.")]
DataOption = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="Holds lexibank/, and grambank/ and glottolog/ if wanted. By default they are fetched.",
    ),
]
WorkersOption = Annotated[int | None, typer.Option(min=1, help="Workers to start; by default one per core.")]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Use this running Dask scheduler.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a setting; may be repeated.")
]


def _overrides(assignments: list[str] | None, workers: int | None, scheduler: str | None) -> dict[str, Any]:
    from lexiphylo.workflow.job import parse_overrides

    cluster = {"cluster.workers": workers, "cluster.scheduler": scheduler}
    return parse_overrides(assignments or ()) | {key: value for key, value in cluster.items() if value}


@app.command()
def run(
    job: JobArgument,
    out: RunOption,
    data: DataOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    until: Annotated[str | None, typer.Option(metavar="STAGE", help="Stop after this stage.")] = None,
    reuse: Annotated[
        list[str] | None, typer.Option(metavar="RUN", help="Copy what fits from this run.")
    ] = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a job, or resume it where it stopped.

    Example: lexiphylo run paper --data data --out runs/paper --set inference.searches=1
    """
    from lexiphylo.workflow.job import load_job

    settings = load_job(job, _overrides(assignments, workers, scheduler))
    from lexiphylo.workflow.run import run_job

    emit(as_json, *summarise(run_job(settings, out, data=data, until=until, reuse=reuse or ())))


@app.command()
def demo(
    out: RunOption = "runs/demo",
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the whole pipeline, offline, on a simulated corpus.

    Example: lexiphylo demo --out runs/demo
    """
    from lexiphylo.workflow.demo import run_demo

    found = run_demo(out, _overrides(assignments, workers, scheduler))
    result, text = summarise(found.run)
    distances = ", ".join(f"{method} {distance:.4f}" for method, distance in found.distances.items())
    emit(
        as_json, result | {"gqd_to_true_tree": found.distances}, f"{text}\nGQD to the true tree: {distances}"
    )


@app.command()
def update(
    job: JobArgument,
    out: Annotated[
        str, typer.Option(metavar="ROOT", help="The folder of dated results: a path or s3:// URL.")
    ],
    data: DataOption = None,
    pin_model: Annotated[bool, typer.Option("--pin-model", help="Keep the latest result's models.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what is new, and write nothing.")] = False,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Recompute what changed, publish a dated result, and move `latest`.

    Example: lexiphylo update paper --out results --pin-model
    """
    from lexiphylo.workflow.changes import describe_changes
    from lexiphylo.workflow.job import load_job
    from lexiphylo.workflow.update import update as update_results

    settings = load_job(job, _overrides(assignments, workers, scheduler))
    done = update_results(settings, out, data=data, pin_model=pin_model, dry_run=dry_run)
    latest = done.run.store.url if done.run else None
    lines = [*describe_changes(done.changes), f"{done.status}: {latest or 'there is no result yet'}"]
    emit(as_json, {"status": done.status, "latest": latest, "changes": done.changes}, "\n".join(lines))
