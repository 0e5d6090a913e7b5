import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.plain_alignment import asjp_words

from lexiphylo.alignment.encoding import GAP, decode_rows, encode_words
from lexiphylo.errors import LexiphyloError
from lexiphylo.sounds.alphabet import ASJP, MAX_WORD_LENGTH


def as_series(words):
    return pl.Series(words, dtype=pl.String)


@pytest.mark.parametrize("container", [list, as_series])
@given(words=st.lists(asjp_words(MAX_WORD_LENGTH, ASJP)))
def test_codes_are_positions_in_the_alphabet(container, words):
    encoded = encode_words(container(words))
    assert encoded.sounds.tolist() == [ASJP.index(sound) for sound in "".join(words)]
    assert encoded.lengths.tolist() == [len(word) for word in words]


@pytest.mark.parametrize("container", [list, as_series])
@pytest.mark.parametrize("bad", ["", "a-b", "ʃa", "a b", "a" * (MAX_WORD_LENGTH + 1)])
def test_a_bad_word_is_named(container, bad):
    with pytest.raises(LexiphyloError, match=f"not ASJP words: {bad!r};"):
        encode_words(container(["mata", bad]))


def test_a_null_is_not_a_word():
    with pytest.raises(LexiphyloError, match="not ASJP words: None"):
        encode_words(as_series(["mata", None]))


def test_rows_are_spelt_with_gaps():
    assert decode_rows(np.array([[0, GAP], [GAP, 1]], dtype=np.uint8)) == ["p-", "-b"]
