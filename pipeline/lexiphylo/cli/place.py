"""`lexiphylo place`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lexiphylo.cli.app import JsonOption, SeedOption, app, emit, say
from lexiphylo.cli.reading_options import WordlistsArgument, with_reading_options


@app.command("place")
@with_reading_options
def place_command(
    run: Annotated[
        str, typer.Option("--run", metavar="RUN", help="A run directory, or a folder of updates.")
    ],
    wordlists: WordlistsArgument = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the tables, the shared words and the tree here.")
    ] = None,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose tree to use, if the run has several.")
    ] = None,
    seed: SeedOption = 1,
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Find each language's relatives among those of a run, and its place on the run's tree.

    One language is enough. Concepts go by Concepticon id, or by their ordinary English glosses.

    Example: lexiphylo place mine.csv --run runs/world --out placed
    """
    from lexiphylo.wordlist.reading import read_wordlist

    words = read_wordlist(wordlists or [], for_tree=False, **reading)
    # Imported only now, so that a fault in the table is reported before numba has loaded.
    from lexiphylo.workflow.place import place

    found = place(words, run, out, method=method, seed=seed)
    say("\n".join([*words.summary(), *found.summary()]))
    if out is not None:
        say(f"Wrote the results to {out}; open {out / 'report.html'}.")
    emit(as_json, found.to_json() if as_json else {}, "" if as_json else repr(found))
