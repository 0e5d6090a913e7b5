"""`lexiphylo status`, `report` and `export`: the commands that read a run."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lexiphylo.cli.app import JsonOption, app, emit, say

if TYPE_CHECKING:
    from lexiphylo.workflow.results import Run

RunArgument = Annotated[str, typer.Argument(help="A run directory, or a folder of updates.")]

_SILENT_SECONDS = 120


def summarise(run: "Run") -> tuple[dict[str, Any], str]:
    """A finished job's scores, for `emit`."""
    rows = run.scores().to_dicts()
    lines = [f"{'method':<8}{'subsets':<9}{'count':>6}{'mean GQD':>10}{'difficulty':>12}"] if rows else []
    for row in rows:
        gqd, difficulty = ("-" if row[key] is None else f"{row[key]:.4f}" for key in ("gqd", "difficulty"))
        lines.append(f"{row['method']:<8}{row['kind']:<9}{row['subsets']:>6}{gqd:>10}{difficulty:>12}")
    status, url = run.manifest["status"], run.store.url
    lines.append(f"Report: {url}/report/index.html" if status == "complete" else f"Stopped early: {url}")
    findings = run.manifest.get("findings", {})
    return {"run": url, "status": status, "scores": rows, "findings": findings}, "\n".join(lines)


@app.command()
def status(run: RunArgument, as_json: JsonOption = False) -> None:
    """Show a run's progress and failures, and check its files.

    Example: lexiphylo status runs/paper
    """
    from lexiphylo.workflow.progress import describe_stage
    from lexiphylo.workflow.publish import edited_report_files
    from lexiphylo.workflow.results import newest_run

    found = newest_run(run)
    manifest, damaged, edited = found.manifest, found.damaged_files(), edited_report_files(found.store)
    lines = [f"{found.store.url}: {manifest['status']}, as of {manifest['updated'][:19]} UTC"]
    silence = (datetime.now(UTC) - datetime.fromisoformat(manifest["updated"])).total_seconds()
    if manifest["status"] == "running" and silence > _SILENT_SECONDS:
        lines.append(f"silent for {silence / 60:.0f} minutes: if the job was killed, run it again to resume")
    lines += [describe_stage(name, record) for name, record in manifest["stages"].items() if record["tasks"]]
    lines += [f"failed: {it['stage']} {it['task']}: {it['message']}" for it in manifest["failures"]]
    lines += [f"error: {manifest['error']}"] if manifest.get("error") and not manifest["failures"] else []
    lines += [f"missing or damaged: {path}" for path in damaged]
    lines += [f"edited or damaged: {path}" for path in edited]
    shown = {
        key: manifest.get(key) for key in ("status", "started", "updated", "stages", "failures", "error")
    }
    emit(as_json, {"run": found.store.url, **shown, "damaged": damaged, "edited": edited}, "\n".join(lines))


@app.command()
def report(
    run: RunArgument,
    out: Annotated[str | None, typer.Option(metavar="DIR", help="Draw it here, not in the run.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Redraw a run's report from its Parquet.

    Example: lexiphylo report runs/paper
    """
    from lexiphylo.workflow.publish import write_report

    page = write_report(run, out)
    emit(as_json, {"report": page}, page)


@app.command()
def export(
    run: RunArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")],
    method: Annotated[str | None, typer.Option(help="By default, every method of the run.")] = None,
    subset: Annotated[str, typer.Option(help="Such as sample-001, family-indo1319 or group-1.")] = "full",
    names: Annotated[
        bool, typer.Option("--names", help="Label languages by name, not by glottocode.")
    ] = False,
    pair: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="Add these languages' sound correspondences."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write a run's trees, matrices, cognate sets and evidence as files for other programs.

    Example: lexiphylo export runs/paper --method msa --subset family-indo1319 --out exported
    """
    from lexiphylo.workflow.export import export as export_files

    paths = list(map(str, export_files(run, out, method, subset, names=names, pair=pair, progress=say)))
    emit(as_json, {"files": paths}, "\n".join(paths))
