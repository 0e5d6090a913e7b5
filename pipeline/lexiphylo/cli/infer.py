"""`lexiphylo infer` and `lexiphylo score`."""

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from lexiphylo.cli.app import JsonOption, SeedOption, app, emit, say

if TYPE_CHECKING:
    from lexiphylo.inference.fit import Fit
    from lexiphylo.matrix import CharacterMatrix

MatrixArgument = Annotated[
    Path, typer.Argument(metavar="MATRIX", help="PHYLIP, FASTA or NEXUS; may be gzipped.")
]
ThreadsOption = Annotated[int, typer.Option(min=1, help="Threads within one search.")]
EngineOption = Annotated[
    Literal["native", "raxml-ng"], typer.Option(help="The built-in engine, or the raxml-ng on PATH.")
]
AscertainedOption = Annotated[
    bool | None,
    typer.Option(
        "--ascertained/--no-ascertained",
        help="Correct for characters that no taxon has. By default, if the matrix declares it.",
    ),
]


@app.command("infer")
def infer_command(
    matrix: MatrixArgument,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write tree.nwk and fit.json here, and resume from here."),
    ] = None,
    searches: Annotated[
        int | None, typer.Option(min=1, help="Keep the best of this many. By default, stop once two agree.")
    ] = None,
    start: Annotated[
        Literal["parsimony", "random", "distance"] | None,
        typer.Option(help="The kind of starting tree. By default, parsimony and random in turn."),
    ] = None,
    guide: Annotated[
        Path | None, typer.Option(metavar="TREE", help="A rooted tree whose groups the search leans towards.")
    ] = None,
    constraint: Annotated[
        Path | None,
        typer.Option(
            metavar="TREE", help="A tree, on some or all taxa, whose branches the result must have."
        ),
    ] = None,
    bootstrap: Annotated[int, typer.Option(min=0, help="Replicates for branch support.")] = 0,
    seed: SeedOption = 1,
    ascertained: AscertainedOption = None,
    threads: ThreadsOption = 1,
    engine: EngineOption = "native",
    as_json: JsonOption = False,
) -> None:
    """Find the maximum-likelihood tree of a binary matrix.

    Example: lexiphylo infer matrix.phy --out result --bootstrap 100
    """
    from lexiphylo.inference.folder import ResultFolder
    from lexiphylo.inference.infer import infer

    _load(engine)
    began = time.perf_counter()
    characters = read_and_tell(matrix)
    folder = ResultFolder(out) if out else None
    fit = infer(
        characters,
        searches=searches,
        seed=seed,
        threads=threads,
        engine=engine,
        guide=guide,
        constraint=constraint,
        bootstrap=bootstrap,
        ascertained=ascertained,
        start=start,
        checkpoints=folder.checkpoint if folder else None,
        on_search=lambda index, fit: say(f"Search {index + 1}: log-likelihood {fit.log_likelihood:,.2f}"),
    )
    result = _result(fit, began)
    _remark(fit)
    if bootstrap and not (constraint or (fit.tree.support >= 0).any()):
        say("No support is given: too few concepts or characters bear on the tree's branches.")
    if folder:
        folder.finish(fit.tree.newick, json.dumps(result, ensure_ascii=False, indent=2))
    where = f"The tree is in {out / 'tree.nwk'}" if out else fit.tree.newick
    emit(as_json, result, f"{_summary(fit)}\n{where}")


@app.command("score")
def score_command(
    matrix: MatrixArgument,
    tree: Annotated[Path, typer.Argument(metavar="TREE", help="A Newick file with the matrix's taxa.")],
    ascertained: AscertainedOption = None,
    threads: ThreadsOption = 1,
    engine: EngineOption = "native",
    as_json: JsonOption = False,
) -> None:
    """Fit branch lengths and the model on a fixed topology.

    Example: lexiphylo score grambank.phy tree.nwk --json
    """
    from lexiphylo.inference.infer import score
    from lexiphylo.trees.newick import read_tree

    _load(engine)
    began = time.perf_counter()
    fit = score(
        read_and_tell(matrix), read_tree(tree), engine=engine, threads=threads, ascertained=ascertained
    )
    _remark(fit)
    emit(as_json, _result(fit, began), f"{_summary(fit)}\n{fit.tree.newick}")


def read_and_tell(path: Path) -> "CharacterMatrix":
    """Read a matrix, and say what was left out, recoded or read from elsewhere."""
    from lexiphylo.characters.files import read_matrix

    matrix = read_matrix(path, notes := list[str]())
    for note in notes:
        say(f"{path.name}: {note}")
    return matrix


def _load(engine: str) -> None:
    """Compile the kernels, or load them, before the clock starts."""
    if engine == "native":
        from lexiphylo.inference.native.engine import load_kernels

        load_kernels()


def _result(fit: "Fit", began: float) -> dict[str, Any]:
    return {
        "newick": fit.tree.newick,
        "log_likelihood": fit.log_likelihood,
        "alpha": fit.alpha,
        "frequency": fit.frequency,
        "aic": fit.aic,
        "ascertained": fit.model.ascertained,
        "constraint": fit.constraint and fit.constraint.newick,
        "saturated": fit.saturated,
        "unplaced": list(fit.unplaced),
        "search_seconds": time.perf_counter() - began,
    }


def _summary(fit: "Fit") -> str:
    return (
        (
            f"Log-likelihood {fit.log_likelihood:,.2f}, AIC {fit.aic:,.2f}, "
            f"alpha {fit.alpha:.4g}, frequency of state 1 {fit.frequency:.4g}"
        )
        + (", corrected for characters that no taxon has" if fit.model.ascertained else "")
        + (", under a constraint tree" if fit.constraint else "")
    )


def _remark(fit: "Fit") -> None:
    if fit.constraint:
        say("A constraint tree was used. Its branches are assumed, not found, and get no support.")
    if fit.unplaced:
        say(f"Left out of the tree, for want of data: {', '.join(map(repr, fit.unplaced))}")
    if fit.saturated:
        say("The fit is saturated: the characters tell neither the length nor the place of some branches.")
        if not fit.model.ascertained:
            say("If a character is listed only when some taxon has it, use --ascertained.")
