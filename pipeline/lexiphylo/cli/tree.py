"""`lexiphylo tree`."""

from pathlib import Path
from typing import Annotated

import typer

from lexiphylo.cli.app import JsonOption, SeedOption, app, emit, say


@app.command("tree")
def tree_command(
    wordlist: Annotated[
        Path, typer.Argument(metavar="WORDLIST", help="A TSV, CSV or xlsx table, or a CLDF dataset.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the tree, alignments, matrix and report here.")
    ] = None,
    outgroup: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Root on this language, not at the midpoint. May be repeated."),
    ] = None,
    glottolog: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Glottolog as CLDF, for the GQD.  [default: the copy from `lexiphylo fetch`]"
        ),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A run directory or a model file.  [default: the packaged model]"),
    ] = None,
    layout: Annotated[
        str | None,
        typer.Option(metavar="long|languages-across|languages-down", help="Where the table leaves it open."),
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    asjp: Annotated[bool, typer.Option("--asjp", help="The words are in ASJP code, not IPA.")] = False,
    reconstructions: Annotated[
        bool, typer.Option("--reconstructions", help="Keep a CLDF dataset's proto-languages.")
    ] = False,
    clusters: Annotated[
        bool, typer.Option(help="Add characters for clusters of similar words to those of the alignments.")
    ] = True,
    bootstrap: Annotated[int, typer.Option(min=0, metavar="N", help="Replicates for branch support.")] = 100,
    searches: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Tree searches.  [default: until two agree]")
    ] = None,
    threads: Annotated[int, typer.Option(min=1, metavar="N", help="Threads for the tree search.")] = 1,
    seed: SeedOption = 1,
    as_json: JsonOption = False,
) -> None:
    """From one word list to its tree, with no cognate coding.

    The table has a row per word (DOCULECT, CONCEPT, IPA), or concepts down and languages across, or the
    reverse.

    Example: lexiphylo tree examples/europe.csv --out result
    """
    from lexiphylo.corpus.glottolog import fetched_glottolog
    from lexiphylo.wordlist.reading import read_wordlist

    words = read_wordlist(wordlist, layout=layout, asjp=asjp, sheet=sheet, reconstructions=reconstructions)
    # Imported only now, so that a fault in the table is reported before numba has loaded.
    from lexiphylo.analysis.wordlist import tree_from_wordlist

    found = tree_from_wordlist(
        words,
        out,
        outgroup=outgroup,
        glottolog=glottolog or (fetched_glottolog() if words.glottocodes else None),
        model=model,
        clusters=clusters,
        bootstrap=bootstrap,
        searches=searches,
        seed=seed,
        threads=threads,
        progress=say,
    )
    if out is not None:
        say(f"Wrote the results to {out}; open {out / 'report.html'}.")
    result = {
        "newick": found.newick,
        "log_likelihood": found.fit.log_likelihood,
        "gqd": found.gqd,
        "languages": len(found.tree.leaves),
        "concepts": len(words.concepts),
        "words": len(words.words),
        "rejected": len(words.rejected),
        "characters": found.matrix.columns,
    }
    emit(as_json, result, repr(found))
