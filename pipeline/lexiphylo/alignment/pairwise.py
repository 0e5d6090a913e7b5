"""Two words, aligned and scored."""

import html
from dataclasses import dataclass

import numpy as np
import polars as pl

from lexiphylo.alignment.encoding import encode_words
from lexiphylo.alignment.hmm.batches import pack_vocabulary
from lexiphylo.alignment.hmm.forward import log_odds
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.hmm.viterbi import best_matches
from lexiphylo.alignment.pretrained import load_model


@dataclass(frozen=True)
class WordAlignment:
    """The likeliest alignment, with `-` for a gap, and two scores that sum over all alignments.

    `log_odds` is against the null model. `probability` is that of the words being synonyms in related
    languages and not a chance pair, at even prior odds. It is not a probability of cognacy.
    """

    first: str
    second: str
    log_odds: float
    probability: float

    def __str__(self) -> str:
        return f"{' '.join(self.first)}\n{' '.join(self.second)}\nlog-odds {self.log_odds:.2f}"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


def align_pair(first: str, second: str, model: pl.DataFrame | None = None) -> WordAlignment:
    """Align two ASJP words, by default with the packaged model."""
    hmm = PairHMM.from_frame(load_model() if model is None else model)
    score = float(log_odds(hmm, pack_vocabulary(encode_words([first, second])), [0], [1])[0])
    slope, intercept = hmm["logistic"]
    probability = float(np.exp(-np.logaddexp(0, -slope * score - intercept)))
    top, bottom, i, j = "", "", 0, 0
    for next_i, next_j in [*best_matches(hmm.weights, first, second), (len(first), len(second))]:
        top += "-" * (next_j - j) + first[i : next_i + 1]
        bottom += "-" * (next_i - i) + second[j : next_j + 1]
        i, j = next_i + 1, next_j + 1
    return WordAlignment(top, bottom, score, probability)
