"""The `lexiphylo syntax` group, and the reading of tables that all its commands share."""

import csv
import functools
import inspect
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from lexiphylo.cli.app import JsonOption, app, emit, say
from lexiphylo.errors import some_of

if TYPE_CHECKING:
    from lexiphylo.markov.readers.sources import SyntaxData

syntax = typer.Typer(
    help="Trees from syntactic parameters, and tests of the general Markov model.\n\n"
    "Example: lexiphylo syntax tree sswl.csv --languages Dutch,German,English,Faroese,Icelandic,Swedish",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.add_typer(syntax, name="syntax")

#: A command's result for a program, and for a person.
Result = tuple[dict[str, Any], str]

_QUIET_SECONDS = 2


def progress(what: str) -> Callable[[int, int], None]:
    """Says how far a long analysis is, in lines that suit a log too: at most one for each twentieth."""
    said_at, said = time.monotonic(), 0

    def report(done: int, count: int) -> None:
        nonlocal said_at, said
        if time.monotonic() - said_at >= _QUIET_SECONDS and (not said or 20 * (done - said) >= count):
            said_at, said = time.monotonic(), done
            say(f"{what}: {done:,} of {count:,}")

    return report


def _read(
    tables: Annotated[
        list[Path],
        typer.Argument(
            metavar="TABLE...",
            help="SSWL, LanGeLin, Ceolin et al., your own table, a CLDF structure dataset, or a PHYLIP, "
            "FASTA or NEXUS matrix. Several are set side by side.",
        ),
    ],
    languages: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help="Default: all. Russian/Rus gives one language's two names."),
    ] = None,
    family: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="A Glottolog family or subgroup, or its code. --languages adds others."
        ),
    ] = None,
    glottolog: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Glottolog as CLDF, for --family. Default: as fetched.")
    ] = None,
    names: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Two columns, or JSON: a table's name, then yours.")
    ] = None,
    sites: Annotated[
        Literal["shared", "pairwise", "ternary"] | None,
        typer.Option(
            help="Sites set in all languages, in each pair, or all with unset as a third value. Default: "
            "pairwise for Ceolin et al., CLDF and matrices, else shared."
        ),
    ] = None,
    zero: Annotated[Literal["absent", "unset"] | None, typer.Option(help="What 0 means.")] = None,
    transpose: Annotated[bool, typer.Option("--transpose", help="Each row is a parameter.")] = False,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="SITE", help="Leave out; may be repeated.")
    ] = None,
    keep_one: Annotated[
        bool, typer.Option("--keep-one", help="Keep the first of identical languages.")
    ] = False,
    as_json: JsonOption = False,
) -> "SyntaxData":
    from lexiphylo.markov.readers.sources import read_syntax

    chosen = None
    if languages is not None:
        cells = next(csv.reader([" ".join(languages.splitlines())], skipinitialspace=True))
        chosen = [name.strip() for name in cells if name.strip()]
    data = read_syntax(
        tables,
        chosen,
        family=family,
        glottolog=glottolog,
        names=names,
        sites=sites,
        zero=zero,
        transpose=transpose,
        sheet=sheet,
        without=without or (),
        keep_one=keep_one,
    )
    for note in data.notes:
        say(note)
    say(f"{len(data.matrix.taxa):,} languages, {data.matrix.columns:,} sites ({data.sites})")
    if data.identical:
        remedy = "kept the first of each" if keep_one else "--keep-one keeps the first of each"
        say(f"Identical on these sites: {some_of(map(' = '.join, data.identical), 10)}; {remedy}")
    return data


def _for_logdet(data: "SyntaxData") -> "SyntaxData":
    """One barely described language must not stop the analysis of a whole database."""
    from lexiphylo.markov.sites import without_constant_languages

    kept = without_constant_languages(data.matrix)
    if not 4 <= len(kept.taxa) < len(data.matrix.taxa):
        return data
    left_out = sorted(set(data.matrix.taxa).difference(kept.taxa))
    say(f"Left out, as logdet is undefined for a language with one state only: {some_of(left_out, 50)}")
    return replace(data, matrix=kept)


def analysis(analyse: Callable[..., Result]) -> Callable[..., None]:
    """Register a command that takes the reading options for its first argument, and prints its result."""
    reading = inspect.signature(_read).parameters

    @functools.wraps(analyse)
    def command(**options: Any) -> None:
        as_json, chosen = options["as_json"], options["languages"] is not None and not options["family"]
        data = _read(**{name: options.pop(name) for name in reading})
        if not chosen and data.sites == "pairwise" and options.get("distance", "logdet") == "logdet":
            data = _for_logdet(data)
        result, text = analyse(data, **options)
        described = {"sites": data.matrix.columns, "site_rule": data.sites, "languages": data.matrix.taxa}
        emit(as_json, described | {"identical": data.identical} | result, text)

    parameters = [*reading.values(), *list(inspect.signature(analyse).parameters.values())[1:]]
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return syntax.command()(command)
