import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexiphylo.sounds.tokens import Token, classify, read_token
from lexiphylo.sounds.transcription import Habits, tokenise, tokenise_asjp, transcribe


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        ("tʃʰ", Token("sound", ("tʃʰ",), "C")),
        ("ai", Token("sound", ("a", "i"), "ai")),
        ("u.m/ŋ", Token("sound", ("u", "ŋ"), "uN")),
        ("á/a.í/i", Token("sound", ("a", "i"), "ai")),
        ("o./o", Token("sound", ("o",), "o")),
        (".j/j", Token("sound", ("j",), "y")),
        ("ˈa⁵⁵", Token("sound", ("a",), "a", "⁵⁵")),
        ("’", Token("sound", ("ʔ",), "7")),
        ("k’", Token("sound", ("k’",), "k")),
        ("tв", Token("sound", ("t",), "t", unknown=("в",))),
        ("₃/³³", Token("tone", tone="³³")),
        *((mark, Token("boundary")) for mark in "+_#→"),
        *((mark, Token("silent")) for mark in ("h₂/", "ŋ/Ø", "ˈ", ".")),
        *((mark, Token("unknown", unknown=(mark,))) for mark in ("?", "<<a.b>>", "ː")),
    ],
)
def test_what_a_token_is(token, expected):
    assert read_token(token) == expected


def test_letters_that_lingpy_lacks_have_their_evident_sounds():
    assert transcribe("ɝɂƚƙәɋ")[1:] == (transcribe("ɜʔɬkəq")[1], [])


@pytest.mark.parametrize(
    ("word", "habits", "tokens"),
    [
        ("ˈtʃai⁵⁵-ma.ta nu-", Habits(), "tʃ a i ⁵⁵ + m a t a + n u"),
        ("7i7a", Habits(), "7/ʔ i 7/ʔ a"),
        ("7a7ma51", Habits(digits_are_tones=True), "7/ʔ a 7 m a 51"),
        ("'i'ak'a’", Habits(), "'/ʔ i '/ʔ a k' a ’/ʔ"),
        ("ma'ta'", Habits(apostrophe_is_stress=True), "m a t a '/ʔ"),
        ("ʿaʾ", Habits(), "ʿ/ʕ a ʾ/ʔ"),
    ],
)
def test_tones_boundaries_and_glottal_stops_stay_in_place(word, habits, tokens):
    assert tokenise(word, habits=habits) == tokens.split()


def test_the_users_segments_stay_as_written():
    assert tokenise("ˈt ai ⁵⁵ _ u.m/ŋ - 7", segmented=True) == ["ˈt", "ai", "⁵⁵", "_", "u.m/ŋ", "+", "7/ʔ"]


def test_asjp_code_carries_its_ipa():
    assert tokenise_asjp('%Na* k"w~3A') == ["N/ŋ", "a*/a", "+", 'k"w~/k', "3/ə", "<A>"]
    code = "pbfvmw8tdszcnrlSZCjT5ykgxNqGX7hL4!ieE3auo"
    assert transcribe(code, asjp=True)[1] == code.translate(str.maketrans("534XG", "HInGq"))


@given(st.lists(st.text("atsʃiʰⁿ⁵+.-/ˈ?Kв\u0303\u0361", min_size=1, max_size=4), min_size=1, max_size=5))
def test_a_job_and_a_list_read_segments_alike(tokens):
    word = " ".join(tokens)
    classes = "".join(read_token(token).classes for token in tokenise(word, segmented=True))
    assert classify(pl.Series([word]))[0].to_list() == [classes]
