import pickle
import string

import pytest

from lexiphylo.errors import LexiphyloError
from lexiphylo.sounds.alphabet import ASJP, Alphabet

LETTERS = string.ascii_letters + string.digits + "!?"


def test_the_largest_alphabet_leaves_a_code_for_the_gap():
    assert len(Alphabet(LETTERS[:63])) == 63
    with pytest.raises(LexiphyloError, match="cannot be packed"):
        Alphabet(LETTERS)


@pytest.mark.parametrize("letters", ["", "aba", "a-", "a b", "aŋ"])
def test_letters_are_distinct_single_bytes(letters):
    with pytest.raises(LexiphyloError):
        Alphabet(letters)


def test_an_alphabet_travels_between_workers():
    assert pickle.loads(pickle.dumps(ASJP)) == ASJP
