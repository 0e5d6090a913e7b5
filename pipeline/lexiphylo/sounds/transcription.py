"""What a linguist types into a cell: synonyms, brackets, comments, and IPA with or without spaces."""

import functools
import re
import unicodedata

import polars as pl

from lexiphylo.sounds.alphabet import ASJP
from lexiphylo.sounds.classes import (
    BOUNDARIES,
    STRESS,
    TIES,
    diacritics,
    is_one_sound,
    letter_class,
    sound_class,
    tones,
)

_MISSING = re.compile(
    r"[\s\-–—−?.…*_/\[\]Ø∅]*|#?[Nn]/[Aa]|XXX|(?i:\(none\)|[(\[]?"
    r"(n\.[ad]\.|no (data|entry|form|word)|not (attested|found|known)|missing|unknown)[)\]]?)"
)
_COMMENT = re.compile(r"\([^()]*\)|\{[^{}]*\}|“[^“”]*”")
_WORD_END = r"(?=\s*(?:[,;\n(]|$))"
#: A gloss or an etymology after a word. Elsewhere these marks write glottal stops and unknown graphemes.
_AFTERWORD = re.compile(r"""(?<=[^\s,;])\s+(?:['‘][^'‘’]+['’]|"[^"]+"|<\s[^,;\n]+)""" + _WORD_END)
#: A word's spelling and then its transcription: `eau /o/`, `eau (/o/)` or `⟨eau⟩ [o]`.
_SPELT_OUT = re.compile(
    r"(?:^|(?<=[,;\n]))(?:[^/\[\],;\n]*[^/\[\],;\s]\s+\(?(/[^/\s][^/]*/)\)?"
    r"|\s*[<⟨][^<>⟨⟩]+[>⟩]\s*(\[[^\]]+\]))" + _WORD_END
)
_BESIDE_BRACKETS = re.compile(r"\s\[|\]\s")
_SYNONYMS = re.compile(r"[,;\n，；、]|(?<=[\]⟩/])\s*(?=[\[⟨])|\s/\s")
_NASAL_ONSETS = "ᵐⁿᵑᶮᶯᶬᶰ"

#: ASJP's own letters where they differ from lingpy's, which has no class for dental n or voiced q.
_FROM_ASJP = str.maketrans({"5": "H", "3": "I", "4": "n", "X": "G", "G": "q"})

#: Modifiers for nasal and glottalised sounds, the mark of a loan, and word boundaries.
_ASJP_MARKS = re.compile(r'[*"%\s\-+]')

#: ASJP's `~` and `$` join the two or three letters before them into one sound, which the first stands for.
_ASJP_SOUND = re.compile(r"(.)(?:..\$|.~)?")


def split_cell(cell: str, *, segmented: bool = False, asjp: bool = False) -> list[str]:
    """The words in a cell, without comments and enclosing marks; none if it only marks a gap.

    Between segments, `a/b` is one sound written two ways. Elsewhere a slash or tilde parts synonyms.
    """
    text = unicodedata.normalize("NFC", cell).strip()
    if _MISSING.fullmatch(text):
        return []
    if not segmented and not asjp:
        text = _SPELT_OUT.sub(r"\1\2", _AFTERWORD.sub("", text))
    text = _COMMENT.sub("", text).strip() or text.strip("()")
    if text.startswith("/") and text.endswith("/"):
        text = re.sub(r"/\s+/|/?\s*[,;\n]\s*/?", ",", text[1:-1])
    words = _SYNONYMS.split(text)
    if not segmented:
        words = [word for part in words for word in re.split("/" if asjp else r"[/~∼]| or | \| ", part)]
    return [word.strip(" \t[]⟨⟩") for word in words if not _MISSING.fullmatch(word)]


def are_spaced(cells: pl.Expr) -> pl.Expr:
    """Whether these cells have spaces between their sounds, and not just between words."""
    spaces, letters = (cells.str.count_matches(kind).sum() for kind in (" ", r"[\p{Ll}\p{Lu}\p{Lo}]"))
    return spaces > 0.4 * letters


def is_beside_brackets(word: str) -> bool:
    """Whether a word is like `eau [o]` or `mata [loan]`, where either part may be the transcription."""
    return bool(_BESIDE_BRACKETS.search(word))


def transcribe(word: str, asjp: bool = False) -> tuple[list[str], str, list[str]]:
    """A word's sounds, their ASJP classes, and the symbols in it that are not known sounds."""
    if asjp:
        sounds = segment_asjp(word)
        classes = [sound if sound in ASJP else None for sound in sounds]
    else:
        sounds = segment_ipa(word)
        classes = list(map(sound_class, sounds))
    if all(classes):
        return sounds, "".join(filter(None, classes)), []
    known = [sound for sound, name in zip(sounds, classes, strict=True) if name]
    return (
        known,
        "".join(filter(None, classes)),
        [sound for sound, name in zip(sounds, classes, strict=True) if name is None],
    )


def segment_ipa(word: str) -> list[str]:
    """Cut a word into sounds. Spaces always cut, so `t s` stays two sounds where `ts` is one.

    Diphthongs are cut too, so that a word has the same sounds whether or not it came segmented.
    """
    return [sound for chunk in word.split() for sound in _segment_chunk(chunk)]


def segment_asjp(word: str) -> list[str]:
    """Cut a word in ASJP code into the letters of `lexiphylo.sounds.alphabet.ASJP`."""
    return _ASJP_SOUND.findall(_ASJP_MARKS.sub("", word).translate(_FROM_ASJP))


@functools.lru_cache(maxsize=1 << 12)
def _segment_chunk(chunk: str) -> tuple[str, ...]:
    chunk = chunk.rpartition("/")[2]
    if chunk.startswith("<") and chunk.endswith(">"):
        # Lexibank's mark for a grapheme that it could not convert.
        return (chunk,)
    sounds: list[str] = []
    onset, is_open = "", False
    for character in chunk:
        if unicodedata.category(character) == "Cf" or character in STRESS or character == "*":
            continue
        if character in BOUNDARIES or character in tones():
            is_open = False
        elif character in diacritics() or unicodedata.combining(character):
            if is_open and character not in _NASAL_ONSETS:
                sounds[-1] += character
            else:
                onset += character
        else:
            # Spreadsheets capitalise what is typed into them.
            letter = character if letter_class(character) else character.lower()
            if is_open and not onset and (sounds[-1][-1] in TIES or is_one_sound(sounds[-1], letter)):
                sounds[-1] += letter
            else:
                sounds.append(onset + letter)
            onset, is_open = "", True
    if onset and sounds:
        sounds[-1] += onset
    return tuple(sounds) or ((onset,) if onset else ())
