"""What is made from a run's tables for people and other programs: the report and the exports."""

from collections.abc import Container
from pathlib import Path

from lexiphylo.characters.files import write_matrix
from lexiphylo.characters.method import search_guide
from lexiphylo.tables.lexical import CALIBRATIONS, LANGUOIDS, TREES
from lexiphylo.trees.names import quote_name
from lexiphylo.workflow.manifest import MANIFEST
from lexiphylo.workflow.results import Run, open_run
from lexiphylo.workflow.store import Store

_REPORT = "report"


def write_report(run: Run | str | Path) -> str:
    """Draw a run's report from its tables alone, and return the page's location."""
    from lexiphylo.report.study import render_report

    run = run if isinstance(run, Run) else _tables_at(run)
    files = render_report(run)
    for method, newick in run.read(TREES, ["method", "newick"], subset="full").rows():
        files[f"trees/{method}.nwk"] = f"{newick}\n".encode()
    for path, content in files.items():
        run.store.put(f"{_REPORT}/{path}", content)
    set_report_aside(run.store, but=files)
    return f"{run.store.url}/{_REPORT}/index.html"


def _tables_at(location: str | Path) -> Run:
    store = Store.at(location)
    if LANGUOIDS.name in (names := store.names()) and MANIFEST not in names:
        return Run(store, {})
    return open_run(location)


def set_report_aside(store: Store, but: Container[str] = ()) -> None:
    """What was drawn for an earlier job in this directory would contradict the tables."""
    for path in store.sizes(_REPORT):
        name = path.removeprefix(f"{_REPORT}/")
        if name not in but and name.startswith(("index.html", "tables/", "figures/", "trees/")):
            store.set_aside(path)


def export(
    run: Run | str | Path, out: str | Path, method: str | None = None, subset: str = "full"
) -> list[Path]:
    """Write a subset's tree (Newick, NEXUS) and matrix (NEXUS, PHYLIP), for one method or all.

    A method's guide tree, if its searches have one, comes last.
    """
    run = run if isinstance(run, Run) else open_run(run)
    methods = [method] if method else run.manifest["settings"]["methods"]
    return [path for each in methods for path in _export_method(run, Path(out), each, subset)]


def _export_method(run: Run, out: Path, method: str, subset: str) -> list[Path]:
    tree, matrix = run.tree(method, subset), run.matrix(method, subset)
    out.mkdir(parents=True, exist_ok=True)
    paths = [Path(out, f"{method}-{subset}.{suffix}") for suffix in ("nwk", "tree.nex", "nex", "phy")]
    labels = " ".join(map(quote_name, tree.leaves))
    taxa = f"BEGIN TAXA;\nDIMENSIONS NTAX={len(tree.leaves)};\nTAXLABELS {labels};"
    trees = f"BEGIN TREES;\nTREE {quote_name(method)} = [&U] {tree.newick}"
    paths[0].write_text(f"{tree.newick}\n", encoding="utf-8")
    paths[1].write_text(f"#NEXUS\n{taxa}\nEND;\n{trees}\nEND;\n", encoding="utf-8")
    for path in paths[2:]:
        write_matrix(matrix, path)
    if guide := search_guide(run.read(CALIBRATIONS, method=method)):
        paths.append(out / f"{method}-guide.nwk")
        paths[-1].write_text(f"{guide.newick}\n", encoding="utf-8")
    return paths
