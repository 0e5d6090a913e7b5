import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.analysis.lists import family, side_by_side

from lexiphylo import load_model, read_wordlist
from lexiphylo.alignment import likeness
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.pairwise import align_pair
from lexiphylo.inference import relatedness

FRAME = load_model()
MODEL = PairHMM.from_frame(FRAME)


@given(
    st.lists(
        st.tuples(st.sampled_from("ABC"), st.sampled_from("xy"), st.text("ptkaiu", min_size=1, max_size=6)),
        min_size=1,
        max_size=8,
    )
)
def test_likeness_is_the_mean_best_match(rows):
    words = pl.DataFrame(rows, ["language", "concept", "asjp"], orient="row")
    names = sorted(
        {concept for _, concept, _ in rows}, key=lambda c: (-len({r[0] for r in rows if r[1] == c}), c)
    )
    concepts = dict(zip(names, likeness.concepts_of(words, list("ABC")), strict=True))
    for one, other in itertools.product(names, repeat=2):
        table = likeness.word_likeness(
            MODEL, concepts[one].forms, None if one == other else concepts[other].forms
        )
        found = likeness.language_likeness(table, concepts[one], concepts[other], 3)
        for (row, a), (column, b) in itertools.product(enumerate("ABC"), repeat=2):
            own, theirs = ([r[2] for r in rows if r[:2] == key] for key in ((a, one), (b, other)))
            best = [max(align_pair(x, y, FRAME).log_odds for x in own) for y in theirs if own]
            expected = np.mean(1 / (1 + np.exp((2.5 - np.array(best)) / 2))) if best else 0
            assert found[row, column] == pytest.approx(expected, abs=1e-3)


def test_scores_of_unrelated_languages_are_standard_however_the_work_is_divided(monkeypatch):
    words = read_wordlist(side_by_side(*(family(f"f{seed}x", 1, seed, 100) for seed in range(30)))).words
    languages = sorted(set(words["language"]))
    whole, _ = relatedness.resemblance(MODEL, lambda: words, languages, 10)
    pairs = whole[np.triu_indices(30, 1)]
    assert abs(pairs.mean()) < 0.2
    assert 0.8 < pairs.std() < 1.1
    monkeypatch.setattr(relatedness, "_LANGUAGES_PER_TASK", 7)
    assert np.allclose(relatedness.resemblance(MODEL, lambda: words, languages, 10)[0], whole, atol=1e-3)
