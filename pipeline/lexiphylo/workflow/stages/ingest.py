"""Stage `ingest`: a task for each CLDF dataset."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lexiphylo.corpus.fetch.lock import LOCK_FILE
from lexiphylo.corpus.glottolog import read_glottolog
from lexiphylo.corpus.grambank import read_grambank
from lexiphylo.corpus.lexibank import read_dataset
from lexiphylo.errors import some_of
from lexiphylo.matrix import MISSING
from lexiphylo.tables.lexical import DATASETS, ENTRIES, LANGUOIDS, REJECTED, TYPOLOGY, UNKNOWN_SEGMENTS
from lexiphylo.workflow.sources import UPLOADS, Source
from lexiphylo.workflow.store import Output, Store
from lexiphylo.workflow.study import Study
from lexiphylo.workflow.tasks import Task


def ingest(study: Study) -> None:
    tasks = []
    for name, source in study.inputs.sources.items():
        extras = {"source": source.uploaded_to(study.store)}
        inputs: dict[str, object] = {"digest": source.digest}
        if name.startswith("lexibank/"):
            corpus = study.job.corpus
            inputs |= {"name": name.removeprefix("lexibank/"), "reconstructions": corpus.reconstructions}
            inputs |= {"licences": corpus.licences}
        function = {"grambank": _typology, "glottolog": _languoids}.get(name, _word_list)
        tasks.append(Task(name, function, inputs, extras=extras, cost=source.size))
    study.compute(tasks)
    if not study.store.is_local:
        study.store.remove(UPLOADS)
    if study.inputs.lock is None:
        study.store.set_aside(LOCK_FILE)
    else:
        study.store.put(LOCK_FILE, study.inputs.lock)
    if study.job.methods:
        _tell_counts(study)


def _tell_counts(study: Study) -> None:
    datasets = study.store.read(DATASETS, study.parts(DATASETS), ["dataset", "entries"])
    reasons = study.store.read(REJECTED, study.parts(REJECTED), ["reason"])["reason"].value_counts(sort=True)
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in reasons.rows())
    kept = f"{datasets['entries'].sum():,} words from {len(datasets)} datasets"
    study.progress.say(f"{kept}; rejected: {left_out or 'none'}")
    if empty := datasets.filter(entries=0)["dataset"].to_list():
        study.progress.say(f"no word was kept from {some_of(empty)}")


def _word_list(
    store: Store, digest: str, name: str, reconstructions: bool, licences: list[str], source: Source
) -> Iterator[Output]:
    with source.folder() as folder:
        dataset = read_dataset(folder, name=name, reconstructions=reconstructions)
    entries, rejected = dataset.entries.rename({"language": "glottocode"}), dataset.rejected
    if licences and not any(wanted in dataset.licence for wanted in licences):
        unlicensed = entries.select("form_id", reason=pl.lit("licence not chosen"))
        entries, rejected = entries.clear(), pl.concat([rejected.select(unlicensed.columns), unlicensed])
    credit = {field: getattr(dataset, field) for field in ("title", "citation", "licence", "url")}
    summary = pl.DataFrame([credit | {"entries": len(entries), "rejected": len(rejected)}])
    frames = {
        DATASETS: summary,
        ENTRIES: entries,
        REJECTED: rejected,
        UNKNOWN_SEGMENTS: dataset.unknown_segments,
    }
    for table, frame in frames.items():
        yield Output(table, frame, {"dataset": name})


def _languoids(store: Store, digest: str, source: Source) -> Iterator[Output]:
    with source.folder() as folder:
        yield Output(LANGUOIDS, read_glottolog(folder).languoids)


def _typology(store: Store, digest: str, source: Source) -> Iterator[Output]:
    with source.folder() as folder:
        matrix = read_grambank(folder)
    rows, columns = np.nonzero(matrix.cells != MISSING)
    values = {
        "glottocode": pl.Series(matrix.taxa).gather(rows),
        "feature": pl.Series(matrix.labels).gather(columns),
        "value": matrix.cells[rows, columns],
    }
    yield Output(TYPOLOGY, pl.DataFrame(values).sort("glottocode", "feature"))
