"""`lexiphylo fetch`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from lexiphylo.cli.app import JsonOption, app, emit, say


@app.command()
def fetch(
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder to fill.  [default: your cache folder]")
    ] = None,
    lock: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Fetch exactly what this sources.lock.json records.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what is new, and change nothing.")] = False,
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="Go on without word lists that cannot be had.")
    ] = False,
    github: Annotated[
        str | None, typer.Option(metavar="URL", help="A mirror of github.com; also LEXIPHYLO_GITHUB.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Download the newest Lexibank, Grambank and Glottolog.

    Example: lexiphylo fetch --data data
    """
    from lexiphylo.corpus.fetch.download import data_folder, fetch_changes

    changes = fetch_changes(
        data, lock=lock, dry_run=dry_run, allow_missing=allow_missing, github=github, progress=say
    )
    folder = data_folder(data)
    lines = [f"would be {change}" if dry_run else str(change) for change in changes]
    lines.append(f"{folder} is left as it was" if dry_run and changes else f"{folder} is up to date")
    result = {"data": str(folder), "dry_run": dry_run, "changes": [asdict(change) for change in changes]}
    emit(as_json, result, "\n".join(lines))
