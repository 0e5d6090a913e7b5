"""`lexiphylo tree`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from lexiphylo.cli.app import JsonOption, SeedOption, app, emit, say
from lexiphylo.cli.reading_options import WordlistsArgument, with_reading_options


@app.command("tree")
@with_reading_options
def tree_command(
    wordlists: WordlistsArgument = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the tree, its evidence and a report here.")
    ] = None,
    one_family: Annotated[
        bool, typer.Option("--one-family", help="The languages are known to be related: do not test that.")
    ] = False,
    outgroup: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Root on this language. May be repeated.")
    ] = None,
    constraint: Annotated[
        Path | None, typer.Option(metavar="TREE", help="Branches that are known, on some or all languages.")
    ] = None,
    calibrations: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Also date the tree. A table of `languages` (one, or several with `;` between for their "
            "ancestor) and their `youngest` and `oldest` age in years before the present.",
        ),
    ] = None,
    cognates: Annotated[
        Literal["given", "inferred"] | None,
        typer.Option(
            help="Whether to follow the list's own cognate sets and alignments.  "
            "[default: only those of an alignments.tsv from lexiphylo]"
        ),
    ] = None,
    loans: Annotated[bool, typer.Option(help="Keep the words that the list marks as loans.")] = True,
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
    clusters: Annotated[
        bool,
        typer.Option(help="Sort each concept's words into cognate sets, or else align them all together."),
    ] = True,
    bootstrap: Annotated[int, typer.Option(min=0, metavar="N", help="Replicates for branch support.")] = 100,
    likelihood: Annotated[
        bool,
        typer.Option("--likelihood", help="Take the most likely tree of each group's characters instead."),
    ] = False,
    searches: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="For --likelihood.  [default: until two agree]")
    ] = None,
    threads: Annotated[int, typer.Option(min=1, metavar="N", help="For --likelihood.")] = 1,
    seed: SeedOption = 1,
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """From word lists to their tree, cognate sets and sound correspondences.

    A table has a row per word (DOCULECT, CONCEPT, IPA), or concepts down and languages across, or the
    reverse.

    Example: lexiphylo tree examples/europe.csv --out result
    """
    from lexiphylo.corpus.glottolog import fetched_glottolog
    from lexiphylo.wordlist.reading import read_wordlist

    words = read_wordlist(wordlists or [], **reading)
    # Imported only now, so that a fault in the table is reported before numba has loaded.
    from lexiphylo.analysis.wordlist import tree_from_wordlist
    from lexiphylo.kernels.notice import announcing_compilation

    with announcing_compilation(say):
        found = tree_from_wordlist(
            words,
            out,
            outgroup=outgroup,
            one_family=one_family,
            constraint=constraint,
            calibrations=calibrations,
            cognates=cognates,
            loans=loans,
            glottolog=glottolog or (fetched_glottolog() if words.glottocodes else None),
            model=model,
            clusters=clusters,
            bootstrap=bootstrap,
            likelihood=likelihood,
            searches=searches,
            seed=seed,
            threads=threads,
            progress=say,
        )
    if out is not None:
        say(f"Wrote the results to {out}; open {out / 'report.html'}.")
    if not as_json:
        return emit(as_json, {}, repr(found))
    result = {
        "newick": found.newick,
        "resolved_newick": found.resolved_tree.newick,
        "dated_newick": found.dated_newick,
        "ages": found.dates and found.dates.table.to_dicts(),
        "groups": found.groups,
        "thin": found.compared.kinship.thin,
        "cognates": found.provenance["Cognates"],
        "log_likelihood": found.fit and found.fit.log_likelihood,
        "gqd": found.gqd,
        "languages": len(found.tree.leaves),
        "concepts": len(words.concepts),
        "words": len(words.words),
        "rejected": len(words.rejected),
        "characters": found.matrix.columns,
    }
    emit(as_json, result, "")
