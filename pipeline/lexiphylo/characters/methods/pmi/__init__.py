"""Automatic cognate clusters, and the sounds in each concept's words (Jäger 2018)."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import product

import numpy as np
import polars as pl

from lexiphylo.alignment.encoding import encode_words
from lexiphylo.alignment.learning import Spread, TrainingData
from lexiphylo.alignment.pmi.scoring import GAP_EXTEND, GAP_OPEN, Scoring
from lexiphylo.alignment.pmi.training import SoundCounts, count_sounds, learn_pmi
from lexiphylo.characters.binarise import binarise
from lexiphylo.characters.method import CHARACTERS, Coding, StudyData
from lexiphylo.characters.methods.pmi.clusters import Clusterer
from lexiphylo.characters.parameter_rows import (
    parameter_rows,
    positions,
    read_triangle,
    rows_named,
    triangle_rows,
)
from lexiphylo.sounds.alphabet import ASJP

NEEDS_WORD_PAIRS = True

#: Each realignment reads the next few parts: on Lexibank millions of pairs, ample for 861 scores.
_PARTS_PER_STEP = 4
_SOUNDS = pl.Series(list(ASJP))
_GAPS = {"gap_open": GAP_OPEN, "gap_extend": GAP_EXTEND}


def train(data: TrainingData, spread: Spread, seed: int) -> pl.DataFrame:
    parts = list(product(range(data.rounds), range(data.shards)))

    def count(step: int, scoring: Scoring, threshold: float) -> Iterable[SoundCounts]:
        chosen = {parts[(step * _PARTS_PER_STEP + k) % len(parts)] for k in range(_PARTS_PER_STEP)}
        return spread(partial(_count_part, data, scoring, threshold), sorted(chosen))

    gaps = (parameter_rows(name, value) for name, value in _GAPS.items())
    return pl.concat([triangle_rows("pmi", learn_pmi(count), _SOUNDS), *gaps])


def calibrate(model: pl.DataFrame, data: StudyData, spread: Spread, seed: int) -> pl.DataFrame:
    return Clusterer.learn(_scoring(model), data, spread, seed).to_parameters()


def coder(
    model: pl.DataFrame, calibration: pl.DataFrame, languages: Sequence[str]
) -> Callable[[pl.DataFrame, int], Coding]:
    clusterer = Clusterer.from_parameters(_scoring(model), calibration)
    return partial(_code, clusterer, pl.Series(languages, dtype=pl.String))


def _count_part(data: TrainingData, scoring: Scoring, threshold: float, part: tuple[int, int]) -> SoundCounts:
    synonyms = data.word_pairs(*part).filter(pl.col("label") == 1)
    first, second = (encode_words(data.vocabulary().gather(synonyms[side])) for side in ("word_a", "word_b"))
    return count_sounds(first, second, scoring, threshold)


def _scoring(model: pl.DataFrame) -> Scoring:
    gaps = {name: rows_named(model, name)["value"].item() for name in _GAPS}
    return Scoring.from_nats(read_triangle(model, "pmi", _SOUNDS), **gaps)


def _code(clusterer: Clusterer, languages: pl.Series, entries: pl.DataFrame, seed: int) -> Coding:
    words = entries.select("language", "concept", "asjp").unique().sort("language", "asjp")
    rows, encoded = positions(words["language"], languages), encode_words(words["asjp"])
    labels = clusterer.clusters(words, seed)
    clusters, in_cluster = binarise(rows, labels, len(languages))
    sounds, has_sound = binarise(np.repeat(rows, encoded.lengths), encoded.sounds, len(languages))
    # A bare number would give cluster 7 the same label as the sound 7.
    names = pl.Series([f"c{cluster + 1}" for cluster in clusters])
    characters = [
        *(("cluster", None, None, name) for name in names),
        *(("sound", None, ASJP[sound], None) for sound in sounds),
    ]
    return Coding(
        pl.DataFrame(characters, schema=CHARACTERS, orient="row"),
        np.hstack([in_cluster, has_sound]),
        words.select("language", "asjp", cluster=names.gather(labels)),
    )
