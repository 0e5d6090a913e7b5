"""Stages `train` and `calibrate`: a task for each method, which spreads its own work over the cluster."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import polars as pl

from lexiphylo.alignment.learning import PARAMETERS
from lexiphylo.characters.method import get_method
from lexiphylo.seeds import derive_seed
from lexiphylo.tables.lexical import CALIBRATIONS, CORE_WORDS, EVALUATED, MODELS, VOCABULARY, WORD_PAIRS
from lexiphylo.workflow.stages.loading import Parts, load_words, method_code
from lexiphylo.workflow.stages.pairs import part_name
from lexiphylo.workflow.stages.select import EVALUATED_GROUP
from lexiphylo.workflow.store import Output, Store
from lexiphylo.workflow.study import Study
from lexiphylo.workflow.tasks import Task, spread


@dataclass(frozen=True)
class _StoredPairs:
    store: Store
    words: Parts
    pairs: Parts
    rounds: int
    shards: int

    def vocabulary(self) -> pl.Series:
        return _vocabulary(self.store, self.words)

    def word_pairs(self, round_: int, shard: int) -> pl.DataFrame:
        return self.store.read(
            WORD_PAIRS, [part for part in self.pairs if part.name == part_name(round_, shard)]
        )


@dataclass(frozen=True)
class _StoredWords:
    store: Store
    evaluated: Parts
    core: Parts

    def words(self) -> pl.DataFrame:
        return _evaluated_words(self.store, self.evaluated)

    def core_words(self) -> pl.DataFrame:
        return _core_words(self.store, self.core)


@lru_cache(1)
def _vocabulary(store: Store, words: Parts) -> pl.Series:
    return store.read(VOCABULARY, words)["asjp"]


@lru_cache(1)
def _evaluated_words(store: Store, evaluated: Parts) -> pl.DataFrame:
    return load_words(store, EVALUATED, evaluated, None)


@lru_cache(1)
def _core_words(store: Store, core: Parts) -> pl.DataFrame:
    return load_words(store, CORE_WORDS, core).sort(pl.all())


def train(study: Study) -> None:
    tasks, settings = [], study.job.training
    for name in study.job.methods:
        method = get_method(name)
        if name in study.inputs.pinned_models:
            tasks.append(Task(name, _pin, {"method": name, "model": study.inputs.pinned_models[name]}))
            continue
        needed = method.NEEDS_WORD_PAIRS
        inputs = {
            "method": name,
            "words": study.parts(VOCABULARY) if needed else (),
            "pairs": study.parts(WORD_PAIRS) if needed else (),
            "shape": (settings.rounds, settings.shards),
            "seed": derive_seed(study.job.seed, "train", name),
        }
        tasks.append(Task(name, _train, inputs, modules=method_code(name)))
    study.compute(tasks)


def _pin(store: Store, method: str, model: pl.DataFrame) -> Iterator[Output]:
    yield Output(MODELS, model, {"method": method})


def _train(
    store: Store, method: str, words: Parts, pairs: Parts, shape: tuple[int, int], seed: int
) -> Iterator[Output]:
    model = get_method(method).train(_StoredPairs(store, words, pairs, *shape), spread, seed)
    yield Output(MODELS, model, {"method": method})


def calibrate(study: Study) -> None:
    core = tuple(part for part in study.parts(CORE_WORDS) if part.name.startswith(EVALUATED_GROUP))
    tasks = []
    for name in study.job.searched_methods:
        inputs = {
            "method": name,
            "model": study.parts(MODELS, method=name),
            "evaluated": study.parts(EVALUATED),
        }
        inputs |= {"core": core, "seed": derive_seed(study.job.seed, "calibrate", name)}  # type: ignore[dict-item]
        tasks.append(Task(name, _calibrate, inputs, modules=method_code(name)))
    study.compute(tasks)


def _calibrate(
    store: Store, method: str, model: Parts, evaluated: Parts, core: Parts, seed: int
) -> Iterator[Output]:
    parameters = store.read(MODELS, model, PARAMETERS.names())
    found = get_method(method).calibrate(parameters, _StoredWords(store, evaluated, core), spread, seed)
    yield Output(CALIBRATIONS, found, {"method": method})
