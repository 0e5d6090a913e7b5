"""Stages `distances` and `pairs`: which languages are probably related, and their training word pairs."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations_with_replacement, product

import numpy as np
import polars as pl

from lexiphylo.alignment.distances import language_distances
from lexiphylo.alignment.hmm.pairs import Lexicon, training_pairs
from lexiphylo.characters.method import get_method
from lexiphylo.errors import LexiphyloError
from lexiphylo.seeds import derive_seed
from lexiphylo.tables.lexical import (
    CORE_CONCEPTS,
    CORE_WORDS,
    ENTRIES,
    LANGUAGE_PAIRS,
    VOCABULARY,
    WORD_PAIRS,
)
from lexiphylo.workflow.stages.loading import Parts, load_corpus, load_words
from lexiphylo.workflow.store import Output, Part, Store
from lexiphylo.workflow.study import Study
from lexiphylo.workflow.tasks import Task

_STORED_NAMES = {"language_a": "glottocode_a", "language_b": "glottocode_b"}


def _are_needed(study: Study) -> bool:
    to_train = (method for method in study.job.methods if method not in study.inputs.pinned_models)
    return any(get_method(method).NEEDS_WORD_PAIRS for method in to_train)


def distances(study: Study) -> None:
    """A task for each pair of language groups."""
    if not _are_needed(study):
        return
    shared = {"concepts": study.parts(CORE_CONCEPTS), "threshold": study.job.training.threshold}
    study.compute(
        [
            Task(f"{a.name}-{b.name}", _related, shared | {"first": a, "second": b}, cost=a.size * b.size)
            for a, b in combinations_with_replacement(study.parts(CORE_WORDS), 2)
        ]
    )


def _related(store: Store, first: Part, second: Part, concepts: Parts, threshold: float) -> Iterator[Output]:
    found = language_distances(
        load_words(store, CORE_WORDS, (first,)),
        None if first == second else load_words(store, CORE_WORDS, (second,)),
        concepts=store.read(CORE_CONCEPTS, concepts)["concept"].to_list(),
    )
    related = found.filter(pl.col("distance") < threshold).sort(*_STORED_NAMES).rename(_STORED_NAMES)
    yield Output(LANGUAGE_PAIRS, related, name=f"{first.name}-{second.name}")


def pairs(study: Study) -> None:
    """A task for each round and shard of training."""
    if not _are_needed(study):
        return
    job, entries = study.job, study.parts(ENTRIES)
    names = [part_name(*place) for place in product(range(job.training.rounds), range(job.training.shards))]
    shared = {
        "entries": entries,
        "related": study.parts(LANGUAGE_PAIRS),
        "hands": len(names),
        "seed": job.seed,
    }
    tasks = [
        Task(name, _word_pairs, shared | {"name": name, "hand": hand}, memory=2**30)
        for hand, name in enumerate(names)
    ]
    study.compute([Task("vocabulary", _vocabulary, {"entries": entries}), *tasks])


def part_name(round_: int, shard: int) -> str:
    return f"round-{round_:03}-shard-{shard:03}"


@lru_cache(1)
def _lexicon(store: Store, entries: Parts) -> Lexicon:
    return Lexicon.from_frame(load_corpus(store, entries))


@lru_cache(1)
def _shuffled(store: Store, related: Parts, seed: int) -> pl.DataFrame:
    stored = list(_STORED_NAMES.values())
    found = store.read(LANGUAGE_PAIRS, related, stored).sort(stored)
    if found.is_empty():
        raise LexiphyloError(
            "no two languages look related, so there is nothing to train on; set training.pinned=packaged"
        )
    order = np.random.default_rng(derive_seed(seed, "language pairs")).permutation(len(found))
    return found[order].rename(dict(zip(stored, _STORED_NAMES, strict=True)))


def _vocabulary(store: Store, entries: Parts) -> Iterator[Output]:
    yield Output(VOCABULARY, _lexicon(store, entries).vocabulary.to_frame("asjp").with_row_index("word"))


def _word_pairs(
    store: Store, entries: Parts, related: Parts, hands: int, seed: int, name: str, hand: int
) -> Iterator[Output]:
    dealt = _shuffled(store, related, seed).gather_every(hands, offset=hand)
    yield Output(
        WORD_PAIRS, training_pairs(_lexicon(store, entries), dealt, derive_seed(seed, name)), name=name
    )
