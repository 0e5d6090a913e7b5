"""Stage `evidence`: the words behind each branch of the default method's trees."""

from collections.abc import Iterator

import polars as pl

from lexiphylo.analysis.evidence import Evidence
from lexiphylo.characters.method import DEFAULT
from lexiphylo.tables.groups import BRANCH_WORDS, BRANCHES, GROUP_ORDER, GROUP_TREES, REPLICATES
from lexiphylo.tables.lexical import ALIGNMENTS
from lexiphylo.workflow.forests import stored_forest
from lexiphylo.workflow.stages.batches import OURS
from lexiphylo.workflow.stages.loading import Parts, load_words
from lexiphylo.workflow.store import Output, Part, Store
from lexiphylo.workflow.study import Study
from lexiphylo.workflow.tasks import Task


def evidence(study: Study) -> None:
    if DEFAULT not in study.job.methods:
        return
    tasks = []
    for aligned in study.parts(ALIGNMENTS, **OURS):
        trees = tuple(part for part in study.parts(GROUP_TREES) if part.name == aligned.name)
        drawn = tuple(part for part in study.parts(REPLICATES) if part.name.startswith(f"{aligned.name}-"))
        inputs = {"aligned": aligned, "order": study.parts(GROUP_ORDER), "trees": trees, "replicates": drawn}
        name = f"{DEFAULT}/{aligned.name}/evidence"
        tasks.append(Task(name, _evidence, inputs, memory=2**31, cost=aligned.size))
    study.compute(tasks, independent=True)


def _evidence(store: Store, aligned: Part, order: Parts, trees: Parts, replicates: Parts) -> Iterator[Output]:
    words, grown = load_words(store, ALIGNMENTS, (aligned,), None), store.read(GROUP_TREES, trees)
    forest = stored_forest(store.read(GROUP_ORDER, order), grown, store.read(REPLICATES, replicates))
    found = {
        number: Evidence(forest.select(set(languages)).tree, words.filter(group=number))
        for number, languages in zip(grown["group"].sort(), forest.groups, strict=True)
        if len(languages) >= 3
    }
    for table in BRANCHES, BRANCH_WORDS:
        frames = [getattr(each, table.name).with_columns(group=number) for number, each in found.items()]
        rows = pl.concat([pl.DataFrame(schema=table.file_schema), *frames], how="diagonal_relaxed")
        yield Output(table, rows, OURS, aligned.name)
