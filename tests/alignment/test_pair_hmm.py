import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.plain_alignment import (
    all_paths,
    asjp_words,
    forward_log_odds,
    path_log_odds,
    random_model,
    random_words,
    symmetric_noise,
)

from lexiphylo.alignment.encoding import encode_words
from lexiphylo.alignment.hmm import forward
from lexiphylo.alignment.hmm.batches import batch_pairs, pack_vocabulary, place_labels
from lexiphylo.alignment.hmm.forward import log_odds, loss_gradient
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.hmm.viterbi import best_matches
from lexiphylo.alignment.pairwise import align_pair
from lexiphylo.alignment.pretrained import load_model
from lexiphylo.errors import LexiphyloError

models = st.integers(0, 100).map(random_model)


def numbered(pairs):
    words = encode_words([word for pair in pairs for word in pair])
    return (pack_vocabulary(words), np.arange(0, len(words), 2), np.arange(1, len(words), 2))


@given(models, st.lists(st.tuples(asjp_words(5), asjp_words(5)), min_size=1, max_size=4))
def test_forward_sums_over_all_alignments(model, pairs):
    expected = [
        np.logaddexp.reduce([path_log_odds(model, a, b, path) for path in all_paths(len(a), len(b))])
        for a, b in pairs
    ]
    assert log_odds(model, *numbered(pairs)) == pytest.approx(expected, abs=1e-4)


@given(models, asjp_words(5), asjp_words(5))
def test_viterbi_finds_the_best_of_all_alignments(model, first, second):
    found = align_pair(first, second, model.to_frame())
    path = "".join(
        "Y" if a == "-" else "X" if b == "-" else "M" for a, b in zip(found.first, found.second, strict=True)
    )
    best = max(path_log_odds(model, first, second, other) for other in all_paths(len(first), len(second)))
    assert (found.first.replace("-", ""), found.second.replace("-", "")) == (first, second)
    assert path_log_odds(model, first, second, path) == pytest.approx(best, abs=2e-3)


@given(models, asjp_words(64, "pa"), asjp_words(64, "pa"))
def test_scores_and_alignments_are_symmetric_even_with_ties(model, first, second):
    there, back = log_odds(model, *numbered([(first, second), (second, first)]))
    assert there == back
    mirrored = [(i, j) for j, i in best_matches(model.weights, second, first)]
    assert best_matches(model.weights, first, second) == mirrored


def test_many_batches_keep_their_pairs_apart(monkeypatch):
    monkeypatch.setattr(forward, "SLICE", 500)
    rng, model = np.random.default_rng(1), random_model(1)
    pairs = list(zip(random_words(rng, 600, 3), random_words(rng, 600, 3), strict=True))
    assert log_odds(model, *numbered(pairs)) == pytest.approx(
        [forward_log_odds(model, *p) for p in pairs], abs=1e-4
    )


def test_the_longest_words_neither_overflow_nor_underflow():
    model = PairHMM.from_frame(load_model())
    pairs = [
        ("!" * 64, "!" * 64),
        ("a", "t" * 64),
        ("a" * 64, "t" * 64),
        ("mata", "maka"),
        ("o" * 9, "ou" * 5),
        ("qa" * 20, "qa" * 21),
    ]
    expected = [forward_log_odds(model, *pair) for pair in pairs]
    assert max(expected) > np.log(np.finfo(np.float32).max)
    assert log_odds(model, *numbered(pairs)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("long_pairs", [[], [("mupik" * 8, "mupik" * 7 + "a")]])
def test_the_gradient_equals_finite_differences(long_pairs):
    rng, model = np.random.default_rng(2), random_model(2)
    pairs = long_pairs + list(zip(random_words(rng, 20, 5), random_words(rng, 20, 5), strict=True))
    labels, batches = np.arange(len(pairs)) % 2, batch_pairs(*numbered(pairs))
    gradient = loss_gradient(model, batches, place_labels(batches, labels), np.arange(len(batches.lengths)))

    def loss(logits):
        moved = PairHMM.from_logits(logits)
        slope, intercept = moved["logistic"]
        scores = slope * np.array([forward_log_odds(moved, *pair) for pair in pairs]) + intercept
        return np.logaddexp(0, np.where(labels, -scores, scores)).sum()

    for name in ("match", "gap", "null", "after_match", "after_gap", "null_length", "logistic"):
        direction = PairHMM(np.zeros_like(model.values))
        direction[name][:] = PairHMM(symmetric_noise(rng, len(gradient)))[name]
        step = 1e-5 * direction.values
        slope = (loss(model.values + step) - loss(model.values - step)) / 2e-5
        assert gradient @ direction.values == pytest.approx(slope, rel=1e-3, abs=1e-4), name


def test_word_ids_outside_the_vocabulary_are_refused():
    with pytest.raises(LexiphyloError, match="do not belong to this vocabulary"):
        batch_pairs(pack_vocabulary(encode_words(["mata"])), [0], [1])


def test_two_words_align_with_the_packaged_model():
    found = align_pair("kumke", "qhumIkI")
    assert (found.first, found.second) == ("k-um-ke", "qhumIkI")
    assert found.probability > 0.5 > align_pair("kumke", "saLa").probability
    assert "q h u m I k I" in found._repr_html_()
