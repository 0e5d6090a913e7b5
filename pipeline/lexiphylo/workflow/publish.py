"""What is made from a run's tables for people and other programs: the report and the exports."""

from pathlib import Path

from lexiphylo.errors import LexiphyloError
from lexiphylo.folder import check_folder, foreign_files, recorded_files, write_folder
from lexiphylo.tables.lexical import LANGUOIDS, TREES
from lexiphylo.workflow.manifest import MANIFEST
from lexiphylo.workflow.results import Run, open_run
from lexiphylo.workflow.store import Part, Store

_REPORT, _PAGE = "report", "index.html"
#: Keeps a report that came without checksums, as those of release 0.1.0 did. It may have been edited.
_EARLIER = "earlier-report"


def write_report(run: Run | str | Path, out: str | Path | None = None) -> str:
    """Draw a run's report from its tables alone, in the run or in `out`, and return the page's location."""
    from lexiphylo.analysis.branches import branch_evidence
    from lexiphylo.report.study import render_report

    run = run if isinstance(run, Run) else _tables_at(run)
    if out is None and run.is_published() and _PAGE in run.store.names(_REPORT):
        raise LexiphyloError(f"{run.store.url} is published, and never changes; draw elsewhere with --out")
    files = render_report(run, branch_evidence)
    for method in run.read(TREES, ["method"], subset="full")["method"]:
        files[f"trees/{method}.nwk"] = f"{run.grouped_tree(method).newick}\n".encode()
    if out is None:
        _keep_unrecorded_report(run.store)
    place = run.store.below(_REPORT) if out is None else Store.at(out)
    _replace_report(place.as_folder(), files)
    return f"{place.url}/{_PAGE}"


def _tables_at(location: str | Path) -> Run:
    store = Store.at(location)
    if LANGUOIDS.name in (names := store.names()) and MANIFEST not in names:
        return Run(store, {})
    return open_run(location)


def edited_report_files(store: Store) -> list[str]:
    """The files of a run's report that are no longer as they were drawn."""
    folder = store.below(_REPORT).as_folder()
    return [f"{_REPORT}/{name}" for name in foreign_files(folder, recorded_files(folder, _REPORT), _REPORT)]


def check_report(store: Store, leaves_words_out: bool) -> None:
    """Fail before a job starts if it could not replace the report that it finds."""
    folder = store.below(_REPORT).as_folder()
    check_folder(folder, recorded_files(folder, _REPORT), _REPORT)
    _keep_unrecorded_report(store)
    if leaves_words_out and store.sizes(_EARLIER):
        raise LexiphyloError(
            f"{store.url}/{_EARLIER} may show words that this job leaves out; move it away, or delete it"
        )


def remove_report(store: Store) -> None:
    """What was drawn for an earlier job in this directory would contradict the tables."""
    if recorded_files(folder := store.below(_REPORT).as_folder(), _REPORT):
        _replace_report(folder, {})


def _replace_report(folder: Path | Store, files: dict[str, bytes]) -> None:
    write_folder(folder, dict.fromkeys(recorded_files(folder, _REPORT)) | files, _REPORT)


def _keep_unrecorded_report(store: Store) -> None:
    folder = store.below(_REPORT)
    if not recorded_files(folder, _REPORT) and (page := folder.get(_PAGE)) is not None:
        kept = f"{_EARLIER}/{Part.of(_PAGE, page).sha256[:12]}"
        drawn = [name for name in folder.sizes() if name.startswith(("tables/", "figures/", "trees/"))]
        for name in [*drawn, _PAGE]:
            store.move(f"{_REPORT}/{name}", f"{kept}/{name}")
