"""Learn pointwise mutual information (PMI) between sounds from the synonyms of related languages."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lexiphylo.alignment.encoding import SOUNDS, EncodedWords
from lexiphylo.alignment.pmi.scoring import Scoring, align_pairs
from lexiphylo.errors import LexiphyloError

REALIGNMENTS = 10
#: Jäger's optimised score, in nats, from which a pair counts as a probable cognate.
THRESHOLD = 4.45

LEVENSHTEIN = Scoring.from_nats(np.eye(SOUNDS) - 1, gap_open=-1, gap_extend=-1)


@dataclass(frozen=True, eq=False)
class SoundCounts:
    """How often sounds were `matched` in the pairs that were kept, and how often they `occur` in all."""

    matched: NDArray[np.int64]
    occur: NDArray[np.int64]


def count_sounds(
    first: EncodedWords, second: EncodedWords, scoring: Scoring, threshold: float
) -> SoundCounts:
    _, matched = align_pairs(first, second, scoring, threshold)
    return SoundCounts(matched, np.bincount(np.concatenate([first.sounds, second.sounds]), minlength=SOUNDS))


def learn_pmi(count: Callable[[int, Scoring, float], Iterable[SoundCounts]]) -> NDArray[np.float64]:
    """Start from Levenshtein alignments, then realign with the latest scores, keeping probable cognates.

    `count(step, scoring, threshold)` applies `count_sounds` to each part of the pairs for that step.
    """
    pmi = None
    for step in range(REALIGNMENTS + 1):
        aligner = (LEVENSHTEIN, -np.inf) if pmi is None else (Scoring.from_nats(pmi), THRESHOLD)
        parts = list(count(step, *aligner))
        matched = np.sum([part.matched for part in parts], axis=0)
        if matched.any():
            pmi = _mutual_information(matched + matched.T, np.sum([part.occur for part in parts], axis=0))
    if pmi is None:
        raise LexiphyloError("pmi found no synonyms of related languages to learn from; add more word lists")
    return pmi


def _mutual_information(matched: NDArray[np.int64], occur: NDArray[np.int64]) -> NDArray[np.float64]:
    shares = occur / occur.sum()
    # Adding one to the observed count alone would give two sounds that never occur the best score of all.
    return np.log((matched + 1) / (matched.sum() * np.outer(shares, shares) + 1))
