import json
import subprocess
import sys
import unicodedata

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexiphylo.sounds.alphabet import ASJP
from lexiphylo.sounds.classes import sound_class
from lexiphylo.sounds.tokens import classify


@pytest.mark.parametrize(
    ("segment", "tied", "expected"),
    [
        ("tʃ", "t͡ʃ", "C"),
        ("dʒ", "d͡ʒ", "j"),
        ("tʃʰ", "t͡ʃʰ", "C"),
        ("tʂ", "t͡ʂ", "C"),
        ("ts", "t͜s", "c"),
        ("tsʼ", "t͡sʼ", "c"),
        ("dz", "d͡z", "c"),
        ("ⁿdʒ", "ⁿd͡ʒ", "j"),
        ("t̪s̪", "t̪͡s̪", "c"),
    ],
)
def test_affricates_need_no_tie_bar(segment, tied, expected):
    assert sound_class(segment) == sound_class(tied) == expected


@pytest.mark.parametrize(
    ("segments", "expected"),
    [
        ("m a ⁵⁵ θ a ²¹ ʔ ˧˩ ²¹⁴ ₃₃", "ma8a7"),
        ("á/a ⁵/eː /h h₂/", "aeh"),
        ("a + b _ a # +t a+ #k", "abatak"),
        ("ɲ ə", "HI"),
        ("ˈt ˈa ⁿd", "tad"),
    ],
)
def test_tones_slashes_and_boundaries(segments, expected):
    asjp, unknown = classify(pl.Series([segments]))
    assert asjp.to_list() == [expected]
    assert unknown.is_empty()


def test_junk_is_counted_and_listed():
    asjp, unknown = classify(pl.Series(["a ? ∼ b", "<?> ?", None]))
    assert asjp.to_list() == ["ab", "", None]
    assert unknown.rows() == [("?", 2), ("<?>", 1), ("∼", 1)]


@pytest.mark.parametrize(("segment", "expected"), [("ç", "S"), ("š", "S"), ("ḿ", "m"), ("ȅ", "e")])
def test_composition_makes_no_difference(segment, expected):
    assert sound_class(segment) == sound_class(unicodedata.normalize("NFD", segment)) == expected


@given(st.text(max_size=5))
def test_any_text_gives_at_most_one_letter_of_the_alphabet(segment):
    assert sound_class(segment) in (None, "", *ASJP)


_LINGPY = """
import json, lingpy
model = lingpy.Model("asjp")
sounds = [*model.converter]
sounds += [sound + mark for sound in sounds if len(sound) == 1 for mark in "ʰʷː"]
sounds += ["ˈ" + sound for sound in model.converter if len(sound) == 1]
print(json.dumps({sound: lingpy.sequence.sound_classes.token2class(sound, model) for sound in sounds}))
"""


def test_classes_equal_lingpys_but_for_the_repairs():
    # In a process of its own, since importing lingpy reconfigures logging.
    printed = subprocess.run([sys.executable, "-c", _LINGPY], capture_output=True, text=True, check=True)
    theirs = json.loads(printed.stdout.splitlines()[-1])
    repaired = dict.fromkeys(["ts", "tsʰ", "t͜s", "dz", "d͜z"], "c") | {"d͜ʐ": "j"}
    assert len(theirs) > 1000
    for sound, name in theirs.items():
        if name in "123456+_":
            assert not sound_class(sound), sound
        elif name in ASJP and "∼" not in sound:
            assert sound_class(sound) == repaired.get(sound, name), sound
