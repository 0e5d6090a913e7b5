"""`lexiphylo compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lexiphylo.cli.app import JsonOption, app, emit, say
from lexiphylo.errors import some_of


@app.command("compare")
def compare_command(
    tree: Annotated[
        Path, typer.Argument(metavar="TREE", help="Newick or NEXUS. FILE#2 picks one of several trees.")
    ],
    glottolog: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Glottolog as CLDF. With --reference, it only matches the names."),
    ] = None,
    reference: Annotated[Path | None, typer.Option(metavar="TREE", help="Another tree.")] = None,
    names: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Two columns: a leaf's name, then its other name or glottocode."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Quartet distance to Glottolog, or to another tree.

    The generalised quartet distance (GQD) is the share of the quartets resolved in both trees that they
    resolve differently: 0 for full agreement, about 0.67 for a random tree.

    Example: lexiphylo compare tree.nwk --glottolog data/glottolog
    """
    from lexiphylo.evaluation.comparison import compare

    found = compare(tree, reference, glottolog, names=names)
    other = "the reference" if reference else "Glottolog's classification"
    if matched := [" = ".join(pair) for pair in found.matched.items()]:
        say(f"Matched {len(matched):,} by another name: {some_of(matched)}")
    for lacking, leaves in ((other, found.left_out), ("the tree", found.reference_only)):
        if leaves:
            say(f"Left out {len(leaves):,} not in {lacking}: {some_of(leaves)}")
    resolved = found.quartets.same + found.quartets.different
    result: dict[str, Any] = {
        "gqd": found.gqd,
        "leaves": len(found.leaves),
        "resolved_quartets": resolved,
        "different_quartets": found.quartets.different,
        "reference_quartets": found.reference_quartets,
        "unresolved_quartets": found.unresolved_quartets,
        "gqd_if_resolved": found.gqd_if_resolved,
        "matched": found.matched,
        "left_out": found.left_out,
        "reference_only": found.reference_only,
    }
    text = (
        f"GQD {found.gqd:.4f} on {len(found.leaves):,} leaves "
        f"({found.quartets.different:,} of {resolved:,} resolved quartets differ)"
        if resolved
        else f"GQD undefined: no quartet of the {len(found.leaves):,} leaves is resolved in both trees"
    )
    if unresolved := found.unresolved_quartets:
        text += (
            f"\nThe tree leaves {unresolved:,} of the reference's {found.reference_quartets:,} quartets "
            f"unresolved ({unresolved / found.reference_quartets:.1%}); "
            f"with those resolved at random, the GQD would be {found.gqd_if_resolved:.4f}"
        )
    if found.families is not None:
        result["families"] = found.families.to_dicts()
        text += f"\nMonophyletic families: {found.families['monophyletic'].sum()} of {len(found.families)}"
    emit(as_json, result, text)
