"""Stages `search` and `evaluate`: independent tasks for each method and subset."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import polars as pl

from lexiphylo.evaluation.difficulty import distinct_rows, predict_difficulty
from lexiphylo.inference.engine import search_memory, start_of
from lexiphylo.inference.engines import get_engine
from lexiphylo.inference.infer import searches_due
from lexiphylo.seeds import derive_seed
from lexiphylo.tables.lexical import (
    DIFFICULTIES,
    EVALUATIONS,
    LANGUOIDS,
    MATRICES,
    MATRIX_SIZES,
    SEARCHES,
    TREES,
    TYPOLOGY,
)
from lexiphylo.trees.newick import parse_newick
from lexiphylo.workflow.code import function_identity
from lexiphylo.workflow.stages.loading import Parts, constraint_on, load_matrix
from lexiphylo.workflow.stages.references import reference_scores
from lexiphylo.workflow.store import Output, Part, Store, partition_of
from lexiphylo.workflow.study import Study
from lexiphylo.workflow.tasks import Task, identity


@dataclass(frozen=True)
class _StoredCheckpoint:
    store: Store
    path: str

    def load(self) -> str | None:
        return None if (content := self.store.get(self.path)) is None else content.decode(errors="replace")

    def save(self, text: str) -> None:
        self.store.put(self.path, text.encode())


def _case(matrix: Part) -> str:
    return "/".join(partition_of(matrix.path).values())


def _program_version(study: Study) -> str | None:
    """An outside program's results depend on its own version too, which the manifest then records."""
    name, packages = study.job.inference.engine, study.manifest["packages"]
    if name == "native":
        return None
    if name not in packages:
        packages[name] = cast(Any, get_engine(name)).version
    return str(packages[name])


def _unfailed(study: Study) -> list[Part]:
    """The matrices whose searches all ended. A tree is none the worse for a missing difficulty."""
    tasks = (failure["task"].rpartition("/") for failure in study.manifest["failures"])
    failed = {case for case, _, kind in tasks if kind != "difficulty"}
    return [matrix for matrix in study.parts(MATRICES) if _case(matrix) not in failed]


def _memory_by_case(study: Study) -> dict[str, int]:
    sizes = study.store.read(MATRIX_SIZES, study.parts(MATRIX_SIZES)).rows()
    return {f"{method}/{subset}": search_memory(*shape) for method, subset, *shape in sizes}


def begin_full_searches(study: Study) -> None:
    memory = _memory_by_case(study)
    for matrix in study.parts(MATRICES, subset="full"):
        study.begin(_search_task(study, matrix, 0, memory))


def search(study: Study) -> None:
    memory = _memory_by_case(study)
    # Difficulty needs no tree, and its short tasks keep workers busy while the last searches end.
    tasks = []
    for matrix in study.parts(MATRICES):
        inputs = {"matrix": matrix, "seed": derive_seed(study.job.seed, "difficulty", _case(matrix))}
        tasks.append(Task(f"{_case(matrix)}/difficulty", _difficulty, inputs, cost=matrix.size / 100))
    while tasks := _due_searches(study, memory) + tasks:
        study.compute(tasks, independent=True)
        tasks = []


def _due_searches(study: Study, memory: dict[str, int]) -> list[Task]:
    stored = study.store.read(SEARCHES, study.parts(SEARCHES), ["method", "subset", "log_likelihood"])
    found = dict(stored.group_by(case=pl.format("{}/{}", "method", "subset")).agg("log_likelihood").rows())
    return [
        _search_task(study, matrix, number, memory)
        for matrix in _unfailed(study)
        if _case(matrix) in memory
        for number in searches_due(found.get(_case(matrix), []), study.job.inference.searches)
    ]


def _search_task(study: Study, matrix: Part, number: int, memory: dict[str, int]) -> Task:
    settings, seed = study.job.inference, derive_seed(study.job.seed, "search", _case(matrix), number)
    inputs = {"matrix": matrix, "number": number, "seed": seed, "engine": settings.engine}
    return Task(
        f"{_case(matrix)}/search-{number:03}",
        _search,
        inputs | {"constraint": study.inputs.constraint},
        program=_program_version(study),
        extras={"threads": settings.threads},
        memory=memory[_case(matrix)],
        cost=memory[_case(matrix)],
    )


def _search(
    store: Store, matrix: Part, number: int, seed: int, engine: str, constraint: str | None, threads: int
) -> Iterator[Output]:
    name = identity([matrix, number, seed, engine, constraint, function_identity(__name__, _search.__name__)])
    checkpoint, start = _StoredCheckpoint(store, f"_checkpoints/{name}"), start_of(number)
    characters = load_matrix(store, (matrix,))
    known = constraint_on(characters.taxa, constraint)
    fit = get_engine(engine).search(characters, start, seed, threads, checkpoint, known)
    row = {"search": number, "start": start, "seed": seed, "engine": engine, "newick": fit.tree.newick}
    model = {"log_likelihood": fit.log_likelihood, "alpha": fit.alpha, "frequency": fit.frequency}
    yield Output(SEARCHES, pl.DataFrame([row | model]), partition_of(matrix.path), f"search-{number:03}")
    store.remove(checkpoint.path)


def _difficulty(store: Store, matrix: Part, seed: int) -> Iterator[Output]:
    distinct = distinct_rows(load_matrix(store, (matrix,)))
    found = predict_difficulty(distinct, seed) if len(distinct.taxa) >= 4 else None
    row = {"difficulty": found and found.difficulty, "features": found and json.dumps(found.features)}
    yield Output(DIFFICULTIES, pl.DataFrame([row]), partition_of(matrix.path))


def evaluate(study: Study) -> None:
    shared = {"languoids": study.parts(LANGUOIDS), "typology": study.parts(TYPOLOGY)}
    tasks = []
    for matrix in _unfailed(study):
        case = partition_of(matrix.path)
        inputs = shared | {
            "matrix": matrix,
            "searches": study.parts(SEARCHES, **case),
            "difficulty": study.parts(DIFFICULTIES, **case),
            "glottocodes": study.inputs.glottocodes,
            "engine": study.job.inference.engine,
        }
        name = f"{_case(matrix)}/evaluation"
        tasks.append(Task(name, _evaluate, inputs, program=_program_version(study), cost=matrix.size))
    study.compute(tasks, independent=True)


def _evaluate(
    store: Store,
    matrix: Part,
    searches: Parts,
    difficulty: Parts,
    languoids: Parts,
    typology: Parts,
    glottocodes: dict[str, str],
    engine: str,
) -> Iterator[Output]:
    best = store.read(SEARCHES, searches).sort(["log_likelihood", "search"], descending=[True, False]).head(1)
    tree = parse_newick(best["newick"].item())
    row = reference_scores(store, tree, languoids, typology, glottocodes, engine) | {
        "languages": len(tree.leaves),
        "characters": load_matrix(store, (matrix,)).columns,
        "difficulty": store.read(DIFFICULTIES, difficulty)["difficulty"].first(),
    }
    yield Output(TREES, best, partition_of(matrix.path))
    yield Output(EVALUATIONS, pl.DataFrame([row]), partition_of(matrix.path))
