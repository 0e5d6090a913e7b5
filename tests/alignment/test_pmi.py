from collections import Counter
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from tests.strategies import seeds

from lexiphylo.alignment.encoding import SOUNDS, encode_words
from lexiphylo.alignment.pmi.scoring import UNIT, Scoring, align_pairs, score_all_pairs
from lexiphylo.alignment.pmi.training import LEVENSHTEIN, count_sounds, learn_pmi
from lexiphylo.errors import LexiphyloError
from lexiphylo.sounds.alphabet import ASJP, MAX_WORD_LENGTH

short_words = st.text(ASJP, min_size=1, max_size=5)


def random_scoring(seed):
    halves = np.random.default_rng(seed).normal(-0.5, 2, (SOUNDS, SOUNDS))
    return Scoring.from_nats(halves + halves.T)


def every_alignment(x, y, scoring):
    """The best score for each way of matching sounds, by trying all alignments."""

    @cache
    def rest(i, j, last):
        found = [(0, ())] if (i, j) == (len(x), len(y)) else []
        if i < len(x) and j < len(y):
            match = ASJP.index(x[i]), ASJP.index(y[j])
            gain = int(scoring.matches[match])
            found += [(score + gain, (match, *matches)) for score, matches in rest(i + 1, j + 1, (1, 1))]
        for step in (1, 0), (0, 1):
            if i + step[0] <= len(x) and j + step[1] <= len(y):
                cost = scoring.gap_extend if step == last else scoring.gap_open
                found += [(score + cost, matches) for score, matches in rest(i + step[0], j + step[1], step)]
        return found

    return rest(0, 0, None)


@given(short_words, short_words, seeds)
def test_a_pair_gets_the_score_and_matches_of_a_best_alignment(x, y, seed):
    scoring = random_scoring(seed)
    alignments = every_alignment(x, y, scoring)
    best = max(score for score, _ in alignments)
    scores, matched = align_pairs(encode_words([x]), encode_words([y]), scoring)
    assert scores.tolist() == [best]
    counted = Counter({(a, b): matched[a, b] for a, b in np.argwhere(matched)})
    assert counted in [Counter(matches) for score, matches in alignments if score == best]


@given(seeds, st.integers(1, 80), st.sampled_from([3, 9, MAX_WORD_LENGTH]))
def test_lanes_agree_with_pair_by_pair_alignment(seed, count, longest):
    rng, scoring = np.random.default_rng(seed), random_scoring(seed)
    words = ["".join(rng.choice(list(ASJP), rng.integers(1, longest + 1))) for _ in range(count)]
    rows = words[:5]
    expected, _ = align_pairs(
        encode_words([x for x in rows for _ in words]), encode_words(words * len(rows)), scoring
    )
    scores = score_all_pairs(encode_words(rows), encode_words(words), scoring)
    assert scores.ravel().tolist() == expected.tolist()
    assert (score_all_pairs(encode_words(words), encode_words(rows), scoring) == scores.T).all()


def test_extreme_scores_on_the_longest_words_do_not_overflow():
    scoring = Scoring.from_nats(np.where(np.eye(SOUNDS), 99.0, -99.0))
    words = encode_words(["a" * MAX_WORD_LENGTH, "p" * MAX_WORD_LENGTH])
    same = 15 * UNIT * MAX_WORD_LENGTH
    apart = 2 * (scoring.gap_open + (MAX_WORD_LENGTH - 1) * scoring.gap_extend)
    assert score_all_pairs(words, words, scoring).tolist() == [[same, apart], [apart, same]]


@given(st.text("pta", min_size=1, max_size=12), st.text("pta", min_size=1, max_size=12))
def test_training_starts_from_levenshtein(x, y):
    scores, _ = align_pairs(encode_words([x]), encode_words([y]), LEVENSHTEIN)
    assert -scores[0] / UNIT == Levenshtein.distance(x, y)


def test_pairs_below_the_threshold_are_not_counted():
    _, matched = align_pairs(
        encode_words(["pa", "tu"]), encode_words(["fa", "ki"]), LEVENSHTEIN, threshold=-1
    )
    assert {ASJP[a] + ASJP[b] for a, b in np.argwhere(matched)} == {"pf", "aa"}


def learn_from(first, second):
    return learn_pmi(lambda _, *aligner: [count_sounds(encode_words(first), encode_words(second), *aligner)])


def test_training_finds_a_sound_change_among_unrelated_pairs():
    rng = np.random.default_rng(0)
    words = ["".join(letters) for letters in rng.choice(list("ptkmnslraiu"), (3000, 5))]
    pmi = learn_from(words[:2000], [word.replace("p", "f") for word in words[:1000] + words[2000:]])
    p, f, t, k, click, uvular = map(ASJP.index, "pftk!G")
    assert pmi[p, f] > 2
    assert pmi[t, t] > 2
    assert pmi[t, k] < -2
    assert (pmi == pmi.T).all()
    assert pmi[click, uvular] == 0, "sounds that never occur are no evidence"


def test_training_without_pairs_is_refused():
    with pytest.raises(LexiphyloError, match="no synonyms of related languages"):
        learn_from([], [])
