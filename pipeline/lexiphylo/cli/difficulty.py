"""`lexiphylo difficulty`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from lexiphylo.cli.app import JsonOption, SeedOption, app, emit, say
from lexiphylo.cli.infer import read_and_tell


@app.command()
def difficulty(
    matrix: Annotated[Path, typer.Argument(metavar="MATRIX", help="PHYLIP, FASTA or NEXUS; may be gzipped.")],
    seed: SeedOption = 1,
    as_json: JsonOption = False,
) -> None:
    """Pythia's prediction of how hard a matrix's tree is to find.

    It runs from 0, where all searches will agree, to 1, where the data support many different trees.

    Example: lexiphylo difficulty matrix.phy --json
    """
    from lexiphylo.evaluation.difficulty import predict_difficulty

    characters = read_and_tell(matrix)
    result = predict_difficulty(characters, seed)
    if removed := len(characters.taxa) - result.features["num_taxa"]:
        say(f"Left out {removed} of {len(characters.taxa)} rows: repeated or wholly unknown.")
    emit(as_json, asdict(result), f"Difficulty {result.difficulty:.2f} (0 is easy, 1 is hopeless)")
