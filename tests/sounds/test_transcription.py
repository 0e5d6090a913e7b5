import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexiphylo.sounds.alphabet import ASJP
from lexiphylo.sounds.transcription import split_cell, transcribe


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        *((cell, []) for cell in ("", "-", "?", "—", "??", "n/a", "#N/A", "[]")),
        *((cell, []) for cell in ("no data", "N.A.", "n.d.", "(none)", "Unknown", "[not attested]")),
        *((f"mata {gloss}", ["mata"]) for gloss in ("'an eye'", "‘eye’", '"eye"', "< Malay")),
        *((cell, [cell]) for cell in ("none", "k'ab' 'al", "ka|a")),
        *((cell, ["o"]) for cell in ("eau /o/", "eau (/o/)", "⟨eau⟩ [o]", "eau /o/ 'water'")),
        ("eau /o/, la mer /mɛʁ/", ["o", "mɛʁ"]),
        *((cell, [cell]) for cell in ("NA", "nan", "null", "-ka", "ka pu")),
        *((cell, ["mata"]) for cell in ("/mata/", "[mata]", "mata (rare, old)", "(mata)", "mata, ?")),
        *(
            (f"ka{mark}pu", ["ka", "pu"])
            for mark in (", ", ";", "/", " / ", " ~ ", "\n", " or ", " | ", "，")
        ),
        *(
            (cell, ["ka", "pu"])
            for cell in ("/ka/, /pu/", "/ka/ /pu/", "[ka] [pu]", "[ka, pu]", "[ka]/[pu]", "/ka, pu/")
        ),
    ],
)
def test_cells(cell, words):
    assert split_cell(cell) == words


def test_a_slash_between_segments_is_no_synonym():
    assert split_cell("m á/a h₂/ /t a, k u / p i", segmented=True) == ["m á/a h₂/ /t a", "k u", "p i"]
    assert transcribe("m á/a h₂/ /t a") == (["m", "a", "t", "a"], "mata", [])


@pytest.mark.parametrize(
    ("word", "sounds"),
    [
        ("ˈtʃʰaː.ⁿdai", "tʃʰ aː ⁿd a i"),
        ("t s a t.s", "t s a t s"),
        ("k͡pã̰ma⁵⁵", "k͡p ã̰ m a"),
        ("pfɛɐ̯t", "pf ɛ ɐ̯ t"),
        ("Ma-ta+ʔ\u200b", "m a t a ʔ"),
        ("ˀbat'a", "ˀb a t' a"),
    ],
)
def test_segments(word, sounds):
    assert transcribe(word)[0] == sounds.split()


def test_asjp_code():
    assert transcribe('%5a*k"3 tsy$uXmb~E', asjp=True)[1] == "HakItuGmE"


@given(st.lists(st.sampled_from(["pʰ", "ⁿd", "tʃ", "aː", "ã", "ç", "ai", "ʔ", "k͡p", "⁵⁵", "+"]), min_size=1))
def test_spaces_and_composition_change_no_class(segments):
    segments = [one for segment in segments for one in (segment, "u")]
    spellings = (" ".join(segments), "".join(segments), unicodedata.normalize("NFD", "".join(segments)))
    assert len({transcribe(*split_cell(spelling))[1] for spelling in spellings}) == 1


@given(st.text(), st.booleans(), st.booleans())
def test_any_text_gives_a_class_per_sound(cell, segmented, asjp):
    for word in split_cell(cell, segmented=segmented, asjp=asjp):
        sounds, classes, _ = transcribe(word, asjp)
        assert len(" ".join(sounds).split()) == len(classes)
        assert set(classes) <= set(ASJP)
