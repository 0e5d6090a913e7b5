"""Run or resume a job, stage by stage."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from distributed.utils import silence_logging_cmgr

from lexiphylo.characters.method import get_method
from lexiphylo.errors import LexiphyloError
from lexiphylo.workflow.cluster.connection import connect
from lexiphylo.workflow.job import Job, checked_job
from lexiphylo.workflow.manifest import listed_parts, new_manifest, read_manifest
from lexiphylo.workflow.preflight import check_workers
from lexiphylo.workflow.progress import Progress
from lexiphylo.workflow.publish import check_report, remove_report, write_report
from lexiphylo.workflow.receipts import RECEIPTS
from lexiphylo.workflow.results import CHANGES, Run, open_run
from lexiphylo.workflow.sources import Inputs, fetched_for, find_inputs
from lexiphylo.workflow.stages import (
    coding,
    cognates,
    dates,
    evidence,
    groups,
    growing,
    ingest,
    pairs,
    search,
    select,
    suspects,
    syntax,
    training,
)
from lexiphylo.workflow.store import Store
from lexiphylo.workflow.study import Study, failure_summary
from lexiphylo.workflow.tasks import OWNER

#: A stage that the job does not need plans no tasks. The report follows the last one.
STAGES: dict[str, list[Callable[[Study], None]]] = {
    "ingest": [ingest.ingest],
    "select": [select.select],
    "suspects": [suspects.suspects],
    "distances": [pairs.distances],
    "pairs": [pairs.pairs],
    "train": [training.train],
    "calibrate": [training.calibrate, groups.relate, dates.check],
    "characters": [coding.characters, cognates.compare],
    "matrices": [coding.matrices],
    "search": [growing.grow, search.search],
    "evaluate": [search.evaluate],
    "evidence": [evidence.evidence],
    "dates": [dates.dates],
    "syntax": [syntax.syntax],
}


def run_job(
    job: Job | str | Path,
    out: str | Path,
    *,
    data: str | Path | None = None,
    until: str | None = None,
    reuse: Sequence[str | Path] = (),
    quiet: bool = False,
) -> Run:
    """Run a job into the run directory `out`, computing only what is not stored there or in `reuse`.

    Without `data`, the corpus is fetched. Workers are new processes, so a script must call this
    under `if __name__ == "__main__":`.
    """
    job = checked_job(job)
    if until not in (None, *STAGES, "report"):
        raise LexiphyloError(f"there is no stage {until!r}; choose from {', '.join(STAGES)}, report")
    store, donors = Store.at(out), [open_run(earlier).store for earlier in reuse]
    check_is_ours(store)
    progress = Progress(quiet)
    inputs = find_inputs(job, fetched_for(job, progress.say) if data is None else Path(data))
    return run_on_inputs(job, inputs, store, donors, progress, until)


def check_is_ours(store: Store) -> None:
    """Refuse a folder that holds other things, since a run would write over those of the same name."""
    # A new volume comes with this folder.
    names = set(store.names()) - {"lost+found"}
    if CHANGES in names and read_manifest(store):
        raise LexiphyloError(f"{store.url} is a published update; choose another --out, and --reuse this one")
    if any(name[0] not in "._" for name in names) and RECEIPTS not in names and not read_manifest(store):
        raise LexiphyloError(f"{store.url} is not empty and is not a run directory; choose another --out")


def run_on_inputs(
    job: Job,
    inputs: Inputs,
    store: Store,
    donors: Sequence[Store],
    progress: Progress,
    until: str | None = None,
) -> Run:
    manifest = new_manifest(job, inputs.digests)
    with store.exclusive():
        check_report(store, leaves_words_out=job.leaves_words_out)
        earlier = read_manifest(store)
        same = earlier if earlier and earlier["fingerprint"] == manifest["fingerprint"] else {}
        if same.get("status") == "complete":
            # Stopping early would only mark a finished run as unfinished.
            until = None
        # Dask logs a traceback for each fault that it or we recover from, or report in one line.
        with silence_logging_cmgr(logging.CRITICAL), connect(job.cluster, progress.say) as client:
            check_workers(client, store, job.inference.engine, progress)
            study = Study(job, inputs, store, donors, client, manifest, progress, listed_parts(same))
            try:
                _run_stages(study, until)
            except BaseException as error:
                manifest.update(status="failed", error=study.shareable(str(error) or type(error).__name__))
                # On a full disk this fails too, and the first error is the one to show.
                with suppress(LexiphyloError):
                    study.save()
                raise
            finally:
                progress.close()
    return Run(store, manifest)


def _head_start(study: Study) -> None:
    """Begin the searches that need no training. cc's of the full set is a study's longest task."""
    untrained = [method for method in study.job.methods if not get_method(method).NEEDS_WORD_PAIRS]
    if untrained and untrained != study.job.methods:
        with study.ahead(untrained):
            for name in ("train", "calibrate", "characters", "matrices"):
                _run_stage(study, name)
            search.begin_full_searches(study)


def _run_stage(study: Study, name: str) -> None:
    with study.stage(name):
        for step in STAGES[name]:
            step(study)


def _run_stages(study: Study, until: str | None) -> None:
    study.save()
    study.store.put(OWNER, study.manifest["fingerprint"].encode())
    for name in STAGES:
        _run_stage(study, name)
        if name == until:
            break
        if name == "select" and until not in STAGES:
            _head_start(study)
    study.finalise(stopped_early=until in STAGES)
    failures, manifest = study.manifest["failures"], study.manifest
    status = "failed" if failures else "stopped" if until in STAGES else "complete"
    if until in STAGES:
        remove_report(study.store)
    else:
        run = Run(study.store, manifest | {"status": status, "stages": dict(manifest["stages"])})
        with study.stage("report"):
            write_report(run)
    if failures:
        raise failure_summary(failures)
    manifest["status"] = status
    study.save()
