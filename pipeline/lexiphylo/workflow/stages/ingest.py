"""Stage `ingest`: a task for each CLDF dataset."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lexiphylo.corpus.cldf import open_cldf
from lexiphylo.corpus.fetch.lock import LOCK_FILE
from lexiphylo.corpus.glottolog import read_glottolog
from lexiphylo.corpus.grambank import read_grambank
from lexiphylo.corpus.lexibank import read_dataset
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.matrix import MISSING
from lexiphylo.tables.lexical import (
    DATASETS,
    DOCULECTS,
    ENTRIES,
    LANGUOIDS,
    REJECTED,
    TYPOLOGY,
    UNKNOWN_SEGMENTS,
)
from lexiphylo.wordlist.judgements import dataset_judgements
from lexiphylo.workflow.sources import UPLOADS, Source
from lexiphylo.workflow.store import Output, Store
from lexiphylo.workflow.study import Study
from lexiphylo.workflow.tasks import Task
from lexiphylo.workflow.wordlists import LOAN


def ingest(study: Study) -> None:
    job, tasks = study.job, []
    for name, source in study.inputs.sources.items():
        extras = {"source": source.uploaded_to(study.store)}
        inputs: dict[str, object] = {"digest": source.digest}
        if name.startswith("lexibank/"):
            dataset = name.removeprefix("lexibank/")
            inputs |= {"name": dataset, "glottocodes": job.corrected(dataset)}
            inputs |= {"reconstructions": job.corpus.reconstructions, "licences": job.corpus.licences}
            inputs |= {"given": job.cognates == "given", "loans": job.loans}
        function = {"grambank": _typology, "glottolog": _languoids}.get(name, _word_list)
        tasks.append(Task(name, function, inputs, extras=extras, cost=source.size))
    study.compute(tasks)
    if not study.store.is_local:
        study.store.remove(UPLOADS)
    if study.inputs.lock is None:
        study.store.set_aside(LOCK_FILE)
    else:
        study.store.put(LOCK_FILE, study.inputs.lock)
    _check_corrected_codes(study)
    if own := study.inputs.own:
        study.keep(output for outputs in own.tables.values() for output in outputs)
        study.tell("Word list", " ".join(own.summary))
    elif job.methods:
        _tell_counts(study)
        _tell_what_is_absent(study)


def _check_corrected_codes(study: Study) -> None:
    codes = {each.glottocode for each in study.job.corrections if each.glottocode}
    if codes and (languoids := study.parts(LANGUOIDS)):
        known = study.store.read(LANGUOIDS, languoids, ["glottocode"])["glottocode"]
        if unknown := sorted(codes.difference(known)):
            raise LexiphyloError(
                f"a correction gives {some_of(unknown)}, which Glottolog lacks; check the code"
            )


def _tell_what_is_absent(study: Study) -> None:
    if "grambank" not in study.inputs.sources:
        study.tell("Grambank", "Without Grambank, the commonest concepts are chosen, and there is no AIC.")
    if "glottolog" not in study.inputs.sources:
        study.tell("Glottolog", "Without Glottolog, there is no GQD, and no subset for a family.")


def _tell_counts(study: Study) -> None:
    datasets = study.store.read(DATASETS, study.parts(DATASETS), ["dataset", "entries"])
    reasons = study.store.read(REJECTED, study.parts(REJECTED), ["reason"])["reason"].value_counts(sort=True)
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in reasons.rows())
    kept = f"{datasets['entries'].sum():,} words from {len(datasets)} datasets"
    study.progress.say(f"{kept}; rejected: {left_out or 'none'}")
    if empty := datasets.filter(entries=0)["dataset"].to_list():
        study.progress.say(f"no word was kept from {some_of(empty)}")


def _word_list(
    store: Store,
    digest: str,
    name: str,
    glottocodes: dict[str, str | None],
    reconstructions: bool,
    licences: list[str],
    given: bool,
    loans: bool,
    source: Source,
) -> Iterator[Output]:
    with source.folder() as folder:
        dataset = read_dataset(folder, name=name, reconstructions=reconstructions, glottocodes=glottocodes)
        entries = dataset.entries.rename({"language": "glottocode"})
        if given or not loans:
            judged = dataset_judgements(open_cldf(folder))
            judged = judged if given else judged.select("form_id", "loan")
            entries = entries.join(judged, "form_id", "left", maintain_order="left")
    unlicensed = bool(licences) and not any(wanted in dataset.licence for wanted in licences)
    entries = entries.with_columns(
        reason=pl.when(unlicensed)
        .then(pl.lit("licence not chosen"))
        .when(not loans and pl.col("loan"))
        .then(pl.lit(LOAN))
    )
    rejected = pl.concat([dataset.rejected, entries.select("form_id", "reason").drop_nulls("reason")])
    entries = entries.filter(pl.col("reason").is_null())
    doculects = dataset.doculects.join(entries, "doculect", "semi", maintain_order="left")
    credit = {field: getattr(dataset, field) for field in ("title", "citation", "licence", "url")}
    summary = pl.DataFrame([credit | {"entries": len(entries), "rejected": len(rejected)}])
    frames = {
        DATASETS: summary,
        ENTRIES: entries,
        DOCULECTS: doculects.with_columns(glottocode="language", languoid="language"),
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
