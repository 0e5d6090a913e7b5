"""The options that say how word lists are read, declared once for every command that reads them."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from lexiphylo.errors import LexiphyloError

WordlistsArgument = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="WORDLIST...", help="TSV, CSV or xlsx tables, or CLDF datasets. Several are joined."
    ),
]

_NAMES = list[str] | None
_LISTED = "by name or code. May be repeated; @FILE has one a line."

#: The keywords of `read_wordlist`, each with its type, flag, placeholder and help.
_OPTIONS: dict[str, tuple[Any, str, str | None, str]] = {
    "layout": (str | None, "--layout", "LAYOUT", "long, languages-across or languages-down, if in doubt."),
    "sheet": (str | None, "--sheet", "NAME", "The sheet of a workbook."),
    "columns": (
        _NAMES,
        "--column",
        "KIND=HEADING",
        "Which column holds the language, concept, word, tokens, cognates, partial (cognates), alignment, "
        "loan, glottocode, concepticon, latitude or longitude. May be repeated.",
    ),
    "skip": (
        _NAMES,
        "--skip",
        "HEADING",
        "A row or column, or a column's number, not to read. May be repeated.",
    ),
    "include": (_NAMES, "--include", "HEADING", "A row, column or proto-language to read after all."),
    "asjp": (bool, "--asjp", None, "The words are in ASJP code, not IPA."),
    "profile": (Path | None, "--profile", "FILE", "An orthography profile, or a folder of LANGUAGE.tsv."),
    "reconstructions": (bool, "--reconstructions", None, "Keep a CLDF dataset's proto-languages."),
    "family": (
        _NAMES,
        "--family",
        "NAME",
        "Add a Glottolog family or subgroup from the corpus, by name or code.",
    ),
    "data": (Path | None, "--data", "DIR", "The corpus for --family.  [default: that of `lexiphylo fetch`]"),
    "same_name": (str | None, "--same-name", "merge|separate", "For a language that several inputs name."),
    "languages": (_NAMES, "--languages", "A,B,...", f"Keep only these, {_LISTED}"),
    "drop_languages": (_NAMES, "--drop-languages", "A,B,...", "Leave these out."),
    "concepts": (_NAMES, "--concepts", "A,B,...", f"Keep only these, {_LISTED}"),
    "drop_concepts": (_NAMES, "--drop-concepts", "A,B,...", "Leave these out."),
    "min_concept_coverage": (
        float | None,
        "--min-concept-coverage",
        "SHARE",
        "Of the languages, for a concept to stay.",
    ),
    "min_coverage": (
        float | None,
        "--min-coverage",
        "SHARE",
        "Of the concepts, for a language to stay; as 0.8.",
    ),
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options in place of its parameter `reading`, which gets `read_wordlist`'s keywords.

    It goes below `@app.command`. An option whose name the command uses itself is left out.
    """
    own = inspect.signature(command).parameters
    options = {name: option for name, option in _OPTIONS.items() if name not in own}
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if kind is bool else None,
            annotation=Annotated[kind, typer.Option(flag, metavar=metavar, help=text)],
        )
        for name, (kind, flag, metavar, text) in options.items()
    ]

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        given = {name: value for name in options if (value := arguments.pop(name))}
        command(**arguments, reading={name: _parsed(name, value) for name, value in given.items()})

    parameters = [*(one for one in own.values() if one.name != "reading"), *added]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {one.name: one.annotation for one in parameters}
    return wrapper


def _parsed(name: str, value: Any) -> Any:
    if name == "columns":
        if faulty := [one for one in value if not one.partition("=")[2]]:
            raise LexiphyloError(f"--column {faulty[0]} names no heading; write it as in language=Sprache")
        return {
            kind.strip().lower(): heading.strip() for kind, heading in (one.split("=", 1) for one in value)
        }
    if name.endswith(("languages", "concepts")):
        return [item for one in value for item in (_lines(Path(one[1:])) if one.startswith("@") else [one])]
    return value


def _lines(path: Path) -> list[str]:
    try:
        lines = list(filter(None, map(str.strip, path.read_text("utf-8-sig").splitlines())))
    except UnicodeDecodeError:
        lines = []
    if not lines:
        raise LexiphyloError(f"{path} holds no names in UTF-8 text; write one on each line")
    return lines
