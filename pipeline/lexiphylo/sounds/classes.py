"""From IPA segments to ASJP sound classes, by lingpy's model with some repairs.

The model is read from lingpy's data files, because importing lingpy takes seconds.
"""

import contextlib
import functools
import importlib.util
import unicodedata
from pathlib import Path

import polars as pl

from lexiphylo.errors import LexiphyloError
from lexiphylo.sounds.alphabet import ASJP, MAX_WORD_LENGTH

BOUNDARIES = "+_#◦·-.=‿"
STRESS = "ˈˌ"
TIES = "\u0361\u035c"

#: A stop and a fricative in one segment, by their classes. lingpy knows most only with a tie bar.
AFFRICATES = {"ts": "c", "dz": "c", "tS": "C", "dZ": "j", "t8": "C"}

#: Letters that lingpy lacks, and the ones that they evidently stand for. The schwa is Cyrillic.
_EVIDENT = {"ɂ": "ʔ", "ꞌ": "ʔ", "ƚ": "ɬ", "ә": "ə", "ǝ": "ə", "ʜ": "ħ"}

#: lingpy reads this tilde as n, but in Lexibank it is a stray mark.
_JUNK = "∼"


def _model_file(name: str) -> str:
    package = importlib.util.find_spec("lingpy")
    if package is None or package.origin is None:
        raise LexiphyloError("lingpy, which holds the sound classes, is missing; run `pip install lingpy`")
    return (Path(package.origin).parent / "data" / "models" / name).read_text(encoding="utf-8-sig")


@functools.cache
def _classes() -> dict[str, str]:
    """Every sound that lingpy lists, with its class. Tones and boundaries are not among them."""
    lines = unicodedata.normalize("NFC", _model_file("asjp/converter")).splitlines()
    listed = (line.split(" : ") for line in lines if line)
    return {
        sound: name
        for name, sounds in listed
        for sound in sounds.strip().split(", ")
        if name in ASJP and name not in "123456" and sound != _JUNK
    }


@functools.cache
def tones() -> frozenset[str]:
    """The characters that write tone."""
    return frozenset(_model_file("dvt/tones").strip() + "⁻") - {"-"}


@functools.cache
def diacritics() -> frozenset[str]:
    """The characters that modify a sound without being one."""
    listed = frozenset(_model_file("dvt/diacritics").replace("\n", "") + TIES + "'’‘")
    return listed - {"-", " "} - tones() - _classes().keys()


@functools.lru_cache(maxsize=1 << 12)
def letter_class(letter: str) -> str | None:
    """The class of one character. An accented or hooked letter that lingpy lacks counts as plain."""
    plain = unicodedata.normalize("NFKD", letter)[:1]
    if letter.islower() and (name := unicodedata.name(letter, "")).startswith("LATIN"):
        with contextlib.suppress(KeyError):
            plain = unicodedata.lookup(name.partition(" WITH ")[0]) if plain == letter else plain
    return _classes().get(letter) or _classes().get(_EVIDENT.get(letter, plain))


@functools.lru_cache(maxsize=1 << 16)
def sound_class(segment: str) -> str | None:
    """One sound's ASJP class; "" for a tone or a boundary; None if it is unknown."""
    sound = unicodedata.normalize("NFC", segment).strip(BOUNDARIES)
    letters = [letter for letter in sound if letter not in tones() and letter not in STRESS]
    if not letters:
        return ""
    first, second = [*(letter_class(one) for one in letters if one not in diacritics()), None, None][:2]
    return AFFRICATES.get(f"{first}{second}") or _classes().get(sound) or first


@functools.lru_cache(maxsize=1 << 12)
def is_one_sound(start: str, letter: str) -> bool:
    """Whether a letter completes an affricate or a click with the one letter, and any marks, before it."""
    letters = [one for one in start if one not in diacritics()]
    if len(letters) != 1:
        return False
    return (
        f"{letter_class(letters[0])}{letter_class(letter)}" in AFFRICATES or letters[0] + letter in _classes()
    )


def unusable(asjp: pl.Expr) -> pl.Expr:
    """Why a word cannot be aligned; null if it can."""
    return (
        pl.when(asjp == "")
        .then(pl.lit("no known sound"))
        .when(asjp.str.len_bytes() > MAX_WORD_LENGTH)
        .then(pl.lit(f"more than {MAX_WORD_LENGTH} sounds"))
    )
