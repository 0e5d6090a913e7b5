from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexiphylo.alignment.encoding import SOUNDS, encode_words
from lexiphylo.alignment.pmi import calibration as pmi_calibration
from lexiphylo.alignment.pmi.calibration import (
    TAIL_SHARES,
    Comparison,
    DistinctWords,
    compare_languages,
    surprise,
)
from lexiphylo.alignment.pmi.scoring import UNIT, Scoring, score_all_pairs

#: Whole eighths of a nat, so that histograms lose nothing.
SCORING = Scoring.from_nats(
    np.random.default_rng(0).integers(-16, 0, (SOUNDS, SOUNDS)) / 8 * (1 - np.eye(SOUNDS))
    + 2 * np.eye(SOUNDS),
    -2.5,
    -1.75,
)


def random_lists(seed, languages=4, concepts=40, synonyms=(0, 1, 1, 1, 2, 3)):
    """Each language copies some of a common stock of words; the later the language, the fewer."""
    rng = np.random.default_rng(seed)

    def coin():
        return "".join(rng.choice(list("ptkmnslaiu"), rng.integers(2, 7)))

    stock = [coin() for _ in range(concepts)]
    rows = [
        (f"l{language}", f"c{concept}", stock[concept] if rng.random() > language / 3 else coin())
        for language in range(languages)
        for concept in range(concepts)
        for _ in range(rng.choice(synonyms))
    ]
    return DistinctWords.of(pl.DataFrame(rows, schema=["language", "concept", "asjp"], orient="row"))


def plain_comparison(lists, a, b):
    """The non-synonyms' scores, and each shared concept's surprise."""
    one, other = (lists.words.filter(language_id=language) for language in (a, b))
    scores = score_all_pairs(encode_words(one["asjp"]), encode_words(other["asjp"]), SCORING) / UNIT
    best, others = {}, []
    for (i, j), score in np.ndenumerate(scores):
        key = one["concept_id"][i], other["concept_id"][j]
        best[key] = max(score, best.get(key, score))
        if key[0] != key[1]:
            others.append(score)
    background = np.array([score for (c, d), score in best.items() if c != d])
    surprises = {}
    for (c, d), score in best.items():
        if c == d:
            ranks = np.arange((background > score).sum(), (background >= score).sum() + 1) + 1
            surprises[c] = -np.log(ranks / (len(background) + 1)).mean()
    return np.array(others), surprises


@pytest.mark.parametrize("block_words", [60, 2000])
def test_statistics_match_a_plain_computation(monkeypatch, block_words):
    monkeypatch.setattr(pmi_calibration, "_BLOCK_WORDS", block_words)
    lists = random_lists(1)
    found = Comparison.join([compare_languages(lists, SCORING, part, 3) for part in range(3)])
    assert sorted(map(tuple, found.pairs)) == list(combinations(range(4), 2))
    points = [[] for _ in lists.concepts]
    for (a, b), (*background, similarity) in zip(found.pairs, found.statistics, strict=True):
        others, surprises = plain_comparison(lists, a, b)
        assert similarity == pytest.approx((sum(surprises.values()) + 3) / (len(surprises) + 3))
        for score, share in zip(background, TAIL_SHARES, strict=True):
            assert (others > score).mean() <= share * 1.05
            assert (others > score - 1 / 8).mean() >= share * 0.95
        for concept, value in surprises.items():
            points[concept].append((value, similarity))
    for correlation, pairs in zip(found.correlations(), points, strict=True):
        defined = len({round(value, 6) for value, _ in pairs}) > 1
        assert correlation == pytest.approx(
            np.corrcoef(np.transpose(pairs))[0, 1] if defined else 0, abs=1e-4
        )


def test_many_synonyms_do_not_make_languages_look_related():
    lists = random_lists(2, languages=6, concepts=100, synonyms=[6])
    similarity = compare_languages(lists, SCORING).squares(6)[-1]
    assert similarity[0, 1] > 4
    assert similarity[4, 5] == pytest.approx(1, abs=0.25)


@given(
    st.lists(
        st.tuples(st.sampled_from("xyz"), st.sampled_from("AB"), st.text("pa", min_size=1, max_size=64)),
        min_size=1,
    )
)
def test_the_smallest_lists_still_give_usable_statistics(rows):
    lists = DistinctWords.of(pl.DataFrame(rows, schema=["language", "concept", "asjp"], orient="row"))
    found = compare_languages(lists, SCORING)
    *background, similarity = found.squares(len(lists.languages))
    assert (np.diff(background, axis=0) > 0).all()
    assert (similarity > 0).all()
    assert (abs(found.correlations()) <= 1 + 1e-6).all()


def test_surprise_passes_through_the_background_and_is_bounded():
    values = surprise(np.array([-99, -7, -3, 2, 7, 99.0]), np.array([-7, -3, 2.0]))
    assert values == pytest.approx([0, *-np.log([*TAIL_SHARES, 0.001]), pmi_calibration.MOST_SURPRISE])
