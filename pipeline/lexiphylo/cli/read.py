"""`lexiphylo read`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lexiphylo.cli.app import JsonOption, app, emit, say
from lexiphylo.cli.reading_options import WordlistsArgument, with_reading_options


@app.command("read")
@with_reading_options
def read_command(
    wordlists: WordlistsArgument = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the words, and what became of every cell, here.")
    ] = None,
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Show what is read from word lists, and what is merged or left out, without computing a tree.

    Example: lexiphylo read examples/europe.csv --drop-languages Czech --out checked
    """
    from lexiphylo.wordlist.overview import describe, overview, save_reading
    from lexiphylo.wordlist.reading import read_wordlist

    wordlist = read_wordlist(wordlists or [], for_tree=False, **reading)
    if out is not None:
        save_reading(wordlist, out)
        say(f"Wrote words.csv, account.csv, languages.csv and sources.csv to {out}.")
    emit(as_json, overview(wordlist) if as_json else {}, "" if as_json else describe(wordlist))
