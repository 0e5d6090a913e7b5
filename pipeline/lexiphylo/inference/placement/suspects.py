"""Doculects that resemble another family and not their own. This checks labels, and feeds no inference."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.inference.placement.matches import Known, Match

#: Loans between families seldom make two lists as similar as this.
_SIMILARITY = 0.4
#: Most doculects are cleared by a relative among this many neighbours in the classification.
_NEIGHBOURS = 100


def find_suspects(model: PairHMM, words: pl.DataFrame, languages: pl.DataFrame) -> list[dict[str, Any]]:
    """Check each `doculect` of `words` against the pooled words of every `language`.

    `words` also has `concept` and `asjp`. Those whose `doculect` is null are only compared with.
    `languages` has each `language` and its `family`, in the order of the classification.
    """
    doubtful = []
    for near in languages.iter_slices(_NEIGHBOURS):
        own = words.filter(pl.col("language").is_in(near["language"].to_list()))
        trials = _trials(model, own, own, languages)
        doubtful += [match.language for match, _, kin, _ in trials if not match.related[kin].any()]
    found, tested = [], words.filter(pl.col("doculect").is_in(doubtful))
    for match, known, kin, foreign in _trials(model, tested, words, languages):
        like = match.nearest[(foreign & match.related & (match.similarity >= _SIMILARITY))[match.nearest]]
        if len(like) and not match.related[kin].any():
            own_score = match.scores[kin].max(initial=-np.inf)
            found.append(
                {
                    "doculect": match.language,
                    "own_score": round(float(own_score), 2) if np.isfinite(own_score) else None,
                    "resembles": known.languages[like[0]],
                    "score": round(float(match.scores[like[0]]), 2),
                    "similarity": round(float(match.similarity[like[0]]), 3),
                    "concepts": int(match.has[:, like[0]].sum()),
                }
            )
    return found


def _trials(
    model: PairHMM, tested: pl.DataFrame, words: pl.DataFrame, languages: pl.DataFrame
) -> Iterator[tuple[Match, Known, NDArray[np.bool_], NDArray[np.bool_]]]:
    """Each doculect's match, with the other languages of its family, and those of other families."""
    if (tested := tested.drop_nulls("doculect")).is_empty():
        return
    known, language_of = Known.of(model, words), dict(tested["doculect", "language"].unique().rows())
    family_of = dict(languages["language", "family"].rows())
    names, families = np.array(known.languages), np.array([family_of[name] for name in known.languages])
    for match in known.matches(tested.with_columns(language="doculect")):
        language = language_of[match.language]
        same = families == family_of[language]
        yield match, known, same & (names != language), ~same
