"""The command group, and the options and printing that commands share."""

import json
import sys
from collections.abc import Mapping
from typing import Annotated, Any

import typer

app = typer.Typer(
    help="Language trees straight from word lists.\n\nExample: lexiphylo tree words.tsv --out result",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object on stdout.")]
SeedOption = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"lexiphylo {version('lexiphylo')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """The options that come before a command."""


def say(message: str) -> None:
    """Progress and remarks go to stderr, so that stdout holds the result alone."""
    print(message, file=sys.stderr, flush=True)


def emit(as_json: bool, result: Mapping[str, Any], text: str) -> None:
    """Print a command's result, for a program or for a person."""
    print(json.dumps(result, ensure_ascii=False, allow_nan=False) if as_json else text)
