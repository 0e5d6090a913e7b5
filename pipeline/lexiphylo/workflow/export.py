"""A run's trees and matrices, as files for other programs."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from lexiphylo.characters.files.exchange import exchange_files
from lexiphylo.characters.method import DEFAULT
from lexiphylo.folder import write_folder
from lexiphylo.tables.groups import GROUPS
from lexiphylo.tables.lexical import CHARACTERS
from lexiphylo.trees.nexus import format_nexus_tree
from lexiphylo.workflow.results import Run, open_run

#: Unrelated groups share no characters, so a matrix of many is nearly all gaps, and of use to no program.
MOST_CELLS = 200_000_000
#: These come first, with the endings that they have after `METHOD-SUBSET`. The rest go in a folder.
_MAIN = {
    "tree.nwk": ".nwk",
    "tree.nex": ".tree.nex",
    "matrix.nex": ".nex",
    "matrix.phy": ".phy",
    "matrix.sets.nex": ".sets.nex",
    "matrix.names.csv": ".names.csv",
}


def export(
    run: Run | str | Path,
    out: str | Path,
    method: str | None = None,
    subset: str = "full",
    *,
    progress: Callable[[str], object] = lambda line: None,
) -> list[Path]:
    """Write the tree and matrix of a subset, or of a group such as `group-1`, for one method or all."""
    run = run if isinstance(run, Run) else open_run(run)
    methods = [DEFAULT] if subset.startswith("group-") else run.manifest["settings"]["methods"]
    files = {}
    for each in [method] if method else methods:
        found = _files(run, each, subset, progress)
        for name in [*filter(found.__contains__, _MAIN), *(name for name in found if name not in _MAIN)]:
            files[f"{each}-{subset}{_MAIN.get(name, '-' + name)}"] = found.pop(name).encode()
    write_folder(Path(out), files, "export")
    return [Path(out, name) for name in files]


def _files(run: Run, method: str, subset: str, progress: Callable[[str], object]) -> dict[str, str]:
    if (groups := run.read(GROUPS, method=method)).is_empty():
        return exchange_files(run.tree(method, subset), run.matrix(method, subset))
    languages = run.languages(subset)
    forest = run.forest().select(set(languages))
    if len(forest.trees) > 1:
        progress(f"The words show no relation between {len(forest.trees):,} groups, which meet at the root.")
    groups = groups.filter(pl.col("glottocode").is_in(languages))
    columns = len(run.read(CHARACTERS, ["group"], method=method).join(groups, "group", "semi"))
    if len(forest.trees) > 1 and columns * len(languages) > MOST_CELLS:
        progress("Their matrices are written one by one: give --subset group-1, and so on.")
        return {"tree.nwk": f"{forest.tree.newick}\n", "tree.nex": format_nexus_tree(forest.tree)}
    return exchange_files(forest.tree, run.matrix(method, subset), replicates=forest.whole_replicates())
