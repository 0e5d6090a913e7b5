from collections import Counter

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.plain_alignment import word_frame

from lexiphylo.alignment.hmm.pairs import Lexicon, training_pairs
from lexiphylo.errors import LexiphyloError

RELATED = pl.DataFrame({"language_a": ["p", "p"], "language_b": ["t", "k"]})


def spelt(lexicon, pairs, label):
    chosen = pairs.filter(label=label)
    return list(zip(*(lexicon.vocabulary.gather(chosen[side]) for side in ("word_a", "word_b")), strict=True))


@given(st.lists(st.tuples(*map(st.sampled_from, ["ptkm", "aiu", "sr"])), max_size=40))
def test_all_positives_and_as_many_negatives_from_the_same_languages(entries):
    # A word spells its own language and concept.
    entries = [*entries, *((name, concept, "s") for name, concept in ["pa", "ta", "te", "ko"])]
    forms = ["".join(entry) for entry in entries]
    frame = word_frame([(form[0], form[1], form) for form in forms])
    lexicon = Lexicon.from_frame(frame)
    pairs = training_pairs(lexicon, RELATED, 1)
    expected = [(a, b) for a in forms for b in forms if a[0] + b[0] in ("pt", "pk") and a[1] == b[1]]
    negatives = spelt(lexicon, pairs, 0)
    assert lexicon.vocabulary.to_list() == sorted(set(forms))
    assert pairs.schema == {"word_a": pl.UInt32, "word_b": pl.UInt32, "label": pl.UInt8}
    assert Counter(spelt(lexicon, pairs, 1)) == Counter(expected)
    assert Counter((a, b[0]) for a, b in negatives) == Counter((a, b[0]) for a, b in expected)
    assert all(a[1] != b[1] for a, b in negatives)
    assert pairs.equals(training_pairs(Lexicon.from_frame(frame.reverse()), RELATED.reverse(), 1))


def test_pairs_are_shuffled_by_the_seed():
    lexicon = Lexicon.from_frame(word_frame([(n, c, n + c) for n in "ptk" for c in "aeiouszrl"] * 3))
    pairs = training_pairs(lexicon, RELATED, 1)
    assert 0.35 < pairs["label"].head(len(pairs) // 2).mean() < 0.65
    assert not pairs.equals(training_pairs(lexicon, RELATED, 2))


def test_edge_cases():
    lexicon = Lexicon.from_frame(word_frame([("p", "eye", "mata"), ("t", "eye", "maka")]))
    assert training_pairs(lexicon, RELATED.clear(), 1).shape == (0, 3)
    assert training_pairs(lexicon, RELATED.head(1), 1).rows() == [(1, 0, 1)]
    with pytest.raises(LexiphyloError, match="no word for 'k'"):
        training_pairs(lexicon, RELATED, 1)
