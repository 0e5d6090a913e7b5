"""The default method's part of `search`: each group's tree and replicates, and each subset's share."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import polars as pl

from lexiphylo.analysis.recipe import Recipe
from lexiphylo.characters.method import DEFAULT
from lexiphylo.inference.forest import Forest
from lexiphylo.inference.infer import score
from lexiphylo.tables.groups import GROUP_ORDER, GROUP_TREES, GROUPS, REPLICATES
from lexiphylo.tables.lexical import ALIGNMENTS, MATRICES, MODELS, SEARCHES, SUBSETS
from lexiphylo.workflow.forests import stored_forest
from lexiphylo.workflow.stages.batches import OURS, batches, load_groups, recipe_settings
from lexiphylo.workflow.stages.loading import Parts, load_languages
from lexiphylo.workflow.states import matrix_to_rows, subset_matrix
from lexiphylo.workflow.store import Output, Part, Store, partition_of
from lexiphylo.workflow.study import Study
from lexiphylo.workflow.tasks import Task


def grow(study: Study) -> None:
    if DEFAULT not in study.job.methods:
        return
    job, model, tasks = study.job, study.parts(MODELS, **OURS), []
    aligned = {part.name: part for part in study.parts(ALIGNMENTS, **OURS)}
    blocks = [(block.start, block.stop) for block in Recipe(bootstrap=job.inference.bootstrap).blocks]
    settings, extras = recipe_settings(study), {"threads": job.inference.threads}
    for batch in batches(study):
        is_shared_out = batch.is_large and job.inference.guided and blocks
        for share, own in enumerate([[block] for block in blocks] if is_shared_out else [blocks]):
            inputs = {"model": model, "aligned": aligned[batch.name], "settings": settings}
            inputs |= {"share": share, "blocks": own}
            name = f"{DEFAULT}/{batch.name}-{share}"
            tasks.append(Task(name, _grow, inputs, extras=extras, memory=2**31, cost=batch.cost))
    study.compute(tasks)
    shared = {
        "model": model,
        "aligned": tuple(aligned.values()),
        "groups": study.parts(GROUPS),
        "seed": job.seed,
    }
    shared |= {"forest": tuple(study.parts(table) for table in (GROUP_ORDER, GROUP_TREES, REPLICATES))}
    subsets = {partition_of(part.path)["subset"]: part for part in study.parts(SUBSETS)}
    study.compute(
        [
            Task(f"{DEFAULT}/{name}/tree", _prune, shared | {"subset": part}, cost=part.size)
            for name, part in subsets.items()
            if job.subsets.full or name != "full"
        ],
        independent=True,
    )


def _grow(
    store: Store,
    model: Parts,
    aligned: Part,
    settings: dict[str, Any],
    share: int,
    blocks: list[tuple[int, int]],
    threads: int,
) -> Iterator[Output]:
    groups = load_groups(store, model, aligned, threads=threads, **settings)
    if share == 0:
        trees = [(number, group.tree.newick) for number, group in groups.items()]
        yield Output(
            GROUP_TREES, pl.DataFrame(trees, GROUP_TREES.file_schema, orient="row"), OURS, aligned.name
        )
    rows = [
        (number, replicate, tree.newick)
        for number, group in groups.items()
        for start, stop in blocks
        for replicate, tree in enumerate(group.replicates(range(start, stop)), start)
    ]
    frame = pl.DataFrame(rows, REPLICATES.file_schema, orient="row")
    yield Output(REPLICATES, frame, OURS, f"{aligned.name}-{share}")


@lru_cache(1)
def _forest(store: Store, forest: tuple[Parts, ...]) -> Forest:
    return stored_forest(*map(store.read, (GROUP_ORDER, GROUP_TREES, REPLICATES), forest))


def _prune(
    store: Store,
    model: Parts,
    aligned: Parts,
    groups: Parts,
    forest: tuple[Parts, ...],
    subset: Part,
    seed: int,
) -> Iterator[Output]:
    """Groups share no characters, so the matrix and the fit are those of the subset's largest."""
    whole, case = _forest(store, forest), OURS | partition_of(subset.path)
    pruned = whole.select(set(load_languages(store, (subset,))))
    largest = pruned.trees[0]
    member = store.read(GROUPS, groups).filter(glottocode=largest.leaves[0])
    number, first = member.select("group", "compared_in").row(0)
    batch = [part for part in aligned if int(part.name.removeprefix("group-")) <= first][-1]
    matrix = subset_matrix(
        replace(load_groups(store, model, batch)[number].matrix, labels=None), largest.leaves
    )
    fit = score(matrix, largest) if len(largest.leaves) >= 3 else None
    row = {"search": 0, "start": "groups", "seed": seed, "engine": "native"}
    row |= {"newick": pruned.resolved.newick, "grouped_newick": pruned.tree.newick}
    row |= {name: fit and getattr(fit, name) for name in ("log_likelihood", "alpha", "frequency")}
    yield Output(MATRICES, matrix_to_rows(matrix), case)
    yield Output(SEARCHES, pl.DataFrame([row]), case, "search-000")
