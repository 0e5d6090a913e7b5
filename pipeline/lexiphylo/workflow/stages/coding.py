"""Stages `characters` and `matrices`: a task for each method and concept, then a matrix for each subset."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache

import polars as pl

from lexiphylo.alignment.learning import PARAMETERS
from lexiphylo.characters.method import Coding, get_method
from lexiphylo.errors import LexiphyloError
from lexiphylo.seeds import derive_seed
from lexiphylo.tables.lexical import (
    ALIGNMENTS,
    CALIBRATIONS,
    CHARACTERS,
    CLUSTERS,
    EVALUATED,
    MATRICES,
    MATRIX_SIZES,
    MODELS,
    SUBSETS,
)
from lexiphylo.workflow.stages.loading import Parts, load_languages, load_words, method_code
from lexiphylo.workflow.states import characters_to_matrix, encode_states, matrix_to_rows, subset_matrix
from lexiphylo.workflow.store import Output, Part, Store, partition_of
from lexiphylo.workflow.study import Study
from lexiphylo.workflow.tasks import Task


def characters(study: Study) -> None:
    tasks = []
    for method in study.job.searched_methods:
        shared = {
            "method": method,
            "model": study.parts(MODELS, method=method),
            "calibration": study.parts(CALIBRATIONS, method=method),
            "full": study.parts(SUBSETS, subset="full"),
        }
        for words in study.parts(EVALUATED):
            inputs = shared | {"words": words, "seed": derive_seed(study.job.seed, method, words.name)}
            name, code = f"{method}/{words.name}", method_code(method)
            tasks.append(Task(name, _code_concept, inputs, modules=code, memory=2**31, cost=words.size))
    study.compute(tasks)


@lru_cache(4)
def _coder(
    store: Store, method: str, model: Parts, calibration: Parts, full: Parts
) -> Callable[[pl.DataFrame, int], Coding]:
    return get_method(method).coder(
        store.read(MODELS, model, PARAMETERS.names()),
        store.read(CALIBRATIONS, calibration, PARAMETERS.names()),
        load_languages(store, full),
    )


def _code_concept(
    store: Store, method: str, model: Parts, calibration: Parts, full: Parts, words: Part, seed: int
) -> Iterator[Output]:
    entries = load_words(store, EVALUATED, (words,), None)
    coding = _coder(store, method, model, calibration, full)(entries, seed)
    frames = {
        CHARACTERS: coding.characters.with_columns(encode_states(coding.cells.T)).with_row_index("character")
    }
    if coding.words is not None:
        table = ALIGNMENTS if "alignment" in coding.words.columns else CLUSTERS
        frames[table] = coding.words.rename({"language": "glottocode"})
    for table, frame in frames.items():
        yield Output(
            table, frame.with_columns(concept=pl.lit(entries["concept"][0])), {"method": method}, words.name
        )


def matrices(study: Study) -> None:
    full = study.parts(SUBSETS, subset="full")
    subsets = [part for part in study.parts(SUBSETS) if study.job.subsets.full or part not in full]
    tasks = []
    for method in study.job.searched_methods:
        inputs = {"method": method, "columns": study.parts(CHARACTERS, method=method), "full": full}
        tasks.append(Task(method, _cut_matrices, inputs | {"subsets": subsets}, memory=2**31))
    study.compute(tasks)
    for method in study.job.searched_methods:
        if lacking := len(subsets) - len(study.parts(MATRICES, method=method)):
            study.progress.say(f"{method}: no tree for {lacking} subsets with data for under four languages")


def _cut_matrices(
    store: Store, method: str, columns: Parts, full: Parts, subsets: list[Part]
) -> Iterator[Output]:
    if (rows := store.read(CHARACTERS, columns)).is_empty():
        raise LexiphyloError(
            "the words give it no characters (`cc` needs their cognate sets); choose another method"
        )
    labelled = characters_to_matrix(rows, load_languages(store, full))
    whole = replace(labelled, labels=None)
    sizes = []
    for subset in subsets:
        matrix = subset_matrix(whole, load_languages(store, (subset,)))
        if len(matrix.taxa) < 4:
            continue
        yield Output(MATRICES, matrix_to_rows(matrix), {"method": method} | partition_of(subset.path))
        sizes.append((partition_of(subset.path)["subset"], *matrix.cells.shape))
    yield Output(
        MATRIX_SIZES, pl.DataFrame(sizes, MATRIX_SIZES.file_schema, orient="row"), {"method": method}
    )
