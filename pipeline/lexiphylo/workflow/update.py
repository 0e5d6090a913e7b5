"""Recompute a job as its sources change, and publish each result under its date."""

import secrets
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lexiphylo.corpus.fetch.download import Change, data_folder, fetch_changes
from lexiphylo.errors import LexiphyloError
from lexiphylo.workflow.changes import planned_changes, result_changes
from lexiphylo.workflow.job import Job, checked_job
from lexiphylo.workflow.manifest import MANIFEST, fingerprint, listed_parts
from lexiphylo.workflow.progress import Progress
from lexiphylo.workflow.results import CHANGES, LATEST, RESULTS, Run, dated_runs, find_run
from lexiphylo.workflow.sources import Inputs, fetched_for, find_inputs, pinned_parameters
from lexiphylo.workflow.store import Store


@dataclass(frozen=True)
class Update:
    """`status` is `published`, `unchanged` or, from a dry run, `outdated`. `run` is what `latest` names."""

    status: str
    run: Run | None
    changes: dict[str, Any]


def update(
    job: Job | str | Path,
    out: str | Path,
    *,
    data: str | Path | None = None,
    pin_model: bool = False,
    dry_run: bool = False,
    quiet: bool = False,
) -> Update:
    """Bring the folder of results `out` up to date with `data`, or with freshly fetched sources.

    `pin_model` keeps the latest result's trained models. A dry run writes nothing.
    """
    job, root, progress = checked_job(job), Store.at(out), Progress(quiet)
    if MANIFEST in root.names():
        raise LexiphyloError(f"{out} is a single run; give `update` a folder of its own for its results")
    link = Path(root.url, LATEST)
    if root.is_local and link.exists() and root.below(LATEST).followed() == root.followed().below(LATEST):
        raise LexiphyloError(f"{link} must be a link, which copying can undo; move it away, or link it anew")
    with nullcontext() if dry_run else root.exclusive():
        latest = find_run(root.below(LATEST))
        fetches = data is None and not job.wordlists
        if fetches and dry_run and (releases := fetch_changes(dry_run=True, progress=progress.say)):
            return Update("outdated", latest, _release_changes(job, latest, releases))
        if data is None:
            data = data_folder() if dry_run else fetched_for(job, progress.say)
        inputs = find_inputs(job, Path(data))
        current = {fingerprint(job, inputs.digests)}
        if pin_model and latest:
            job, inputs = _pinned_to(latest, job, inputs)
            current.add(fingerprint(job, inputs.digests))
        changes = planned_changes(latest, inputs.digests, job.recorded())
        if latest and latest.manifest["fingerprint"] in current and latest.is_whole():
            return Update("unchanged", latest, changes)
        if dry_run:
            return Update("outdated", latest, changes)
        run = _publish(job, inputs, root, latest, changes, progress)
        return Update("published", run, changes)


def _pinned_to(latest: Run, job: Job, inputs: Inputs) -> tuple[Job, Inputs]:
    job = job.model_copy(update={"training": job.training.model_copy(update={"pinned": latest.store.url})})
    models, concepts = pinned_parameters(job)
    return job, replace(inputs, pinned_models=models, pinned_concepts=concepts)


def _release_changes(job: Job, latest: Run | None, releases: list[Change]) -> dict[str, Any]:
    """A dry run downloads nothing, so it goes by releases rather than by their content."""
    datasets: dict[str, list[str]] = {"added": [], "removed": [], "changed": []}
    for release in releases:
        datasets.get(release.action, datasets["changed"]).append(release.source.removeprefix("lexibank/"))
    return planned_changes(latest, {}, job.recorded()) | {"datasets": datasets}


def _publish(
    job: Job, inputs: Inputs, root: Store, latest: Run | None, changes: dict[str, Any], progress: Progress
) -> Run:
    # Dask takes longer to import than an update with nothing new takes in all.
    from lexiphylo.workflow.run import run_on_inputs

    wanted, since = fingerprint(job, inputs.digests), latest.manifest["started"] if latest else ""
    name = f"{datetime.now(UTC):%Y-%m-%d}-{wanted[:8]}"
    # A folder is entered again only to resume, and only under a lock: another update might publish it.
    if not root.is_local or CHANGES in root.names(f"{RESULTS}/{name}"):
        name += f"-{secrets.token_hex(3)}"
    useful = [
        run
        for run in dated_runs(root)
        if run.manifest["started"] > since or run.manifest["fingerprint"] == wanted
    ]
    donors = list(dict.fromkeys(run.store for run in (latest, *useful) if run))
    run = run_on_inputs(job, inputs, root.below(f"{RESULTS}/{name}"), donors, progress)
    if latest:
        _restore(latest, run)
    try:
        changes |= result_changes(latest, run)
    except LexiphyloError as error:
        progress.say(f"no comparison with the previous result: {error}")
    run.store.put_json(CHANGES, {"previous": latest and latest.store.url.rpartition("/")[2]} | changes)
    newest = find_run(root.below(LATEST))
    if newest is None or newest.manifest["started"] <= run.manifest["started"]:
        root.link(LATEST, f"{RESULTS}/{name}")
    return run


def _restore(published: Run, fresh: Run) -> None:
    """Give a damaged result back the bytes that it was published with, where a later one has them."""
    parts = listed_parts(published.manifest)
    for path in parts.keys() & published.damaged_files():
        published.store.recover(parts[path], [fresh.store])
