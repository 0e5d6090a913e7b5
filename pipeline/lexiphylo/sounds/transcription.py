"""What a linguist types into a cell: synonyms, brackets, comments, and IPA with or without spaces."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from lexiphylo.sounds.classes import letter_class
from lexiphylo.sounds.tokens import GLOTTALS, cut, read_token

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
#: A cell with none of these is one word as it stands, as most are.
_PUNCTUATION = re.compile(r"""[,;\n，；、/~∼|()\[\]{}⟨⟩<'‘"“]| or """)
_BESIDE_BRACKETS = re.compile(r"\s\[|\]\s")
_SYNONYMS = re.compile(r"[,;\n，；、]|(?<=[\]⟩/])\s*(?=[\[⟨])|\s/\s")

#: The letters of ASJP code that IPA writes otherwise.
_ASJP_IN_IPA = dict(
    zip("8cSZCjT5yNGX7L43E", "θ ts ʃ ʒ tʃ dʒ c ɲ j ŋ ɢ χ ʔ ɬ n̪ ə ɛ".split(), strict=True)  # noqa: SIM905
) | {letter: letter for letter in "pbfvmwtdsznrlkgxqh!ieauo"}

#: `~` and `$` join the two or three letters before them into one sound, which the first stands for.
#: `*` and `"` mark nasal and glottalised sounds.
_ASJP_SOUND = re.compile(r'(?:(?:[^+][*"]*){3}\$|(?:[^+][*"]*){2}~|.)[*"]*')

_GLOTTAL_MARK = re.compile(f"[7{''.join(GLOTTALS)}]")
_VOWELS = frozenset("ieEIauo")


class Habits(NamedTuple):
    """What a language's transcriber means by marks that have two uses. Otherwise both are glottal stops."""

    digits_are_tones: bool = False
    apostrophe_is_stress: bool = False


def habits(cells: pl.Expr) -> list[pl.Expr]:
    """The `Habits` that one language's cells show. Only stress opens a word before a consonant."""
    stressed = cells.str.contains(r"(^|[/\[,;] ?)' ?[b-df-hj-np-tv-zðθŋʃʒ]")
    return [
        cells.str.contains("[0-689]").mean().gt(0.25).alias("digits_are_tones"),
        stressed.mean().gt(0.05).alias("apostrophe_is_stress"),
    ]


def is_gap(cell: str) -> bool:
    """Whether a cell only says that there is no word."""
    return bool(_MISSING.fullmatch(cell))


def split_cell(cell: str, *, segmented: bool = False, asjp: bool = False) -> list[str]:
    """The words in a cell, without comments and enclosing marks; none if it only marks a gap.

    Between segments, `a/b` is one sound written two ways. Elsewhere a slash or tilde parts synonyms.
    """
    text = unicodedata.normalize("NFC", cell).strip()
    if _MISSING.fullmatch(text):
        return []
    if not _PUNCTUATION.search(text):
        return [text]
    if not segmented and not asjp:
        text = _SPELT_OUT.sub(r"\1\2", _AFTERWORD.sub("", text))
    text = _COMMENT.sub("", text).strip() or text.strip("()")
    if text.startswith("/") and text.endswith("/"):
        text = re.sub(r"/\s+/|/?\s*[,;\n]\s*/?", ",", text[1:-1])
    words = _SYNONYMS.split(text)
    if not segmented:
        words = [word for part in words for word in re.split("/" if asjp else r"[/~∼]| or | \| ", part)]
    return [word.strip(" \t[]⟨⟩") for word in words if not is_gap(word.strip())]


def are_spaced(cells: pl.Expr) -> pl.Expr:
    """Whether these cells have spaces between their sounds, and not just between words."""
    spaces, letters = (cells.str.count_matches(kind).sum() for kind in (" ", r"[\p{Ll}\p{Lu}\p{Lo}]"))
    return spaces > 0.4 * letters


def may_be_segment(text: str) -> bool:
    """A diphthong or a cluster may be one segment, but no consonant with a vowel."""
    return len({name in _VOWELS for name in read_token(text).classes}) < 2


def is_beside_brackets(word: str) -> bool:
    """Whether a word is like `eau [o]` or `mata [loan]`, where either part may be the transcription."""
    return bool(_BESIDE_BRACKETS.search(word))


def transcribe(word: str, asjp: bool = False) -> tuple[list[str], str, list[str]]:
    """A word's sounds, their ASJP classes, and the symbols in it that are not known sounds."""
    tokens = list(map(read_token, tokenise_asjp(word) if asjp else tokenise(word)))
    return (
        [sound for token in tokens for sound in token.sounds],
        "".join(token.classes for token in tokens),
        [symbol for token in tokens for symbol in token.unknown],
    )


def tokenise(word: str, segmented: bool = False, habits: Habits = Habits()) -> list[str]:  # noqa: B008
    """A word's segments, tones and boundaries. Those of a `segmented` word stay as they were written.

    Otherwise a space or a hyphen is a boundary, and a diphthong is two segments.
    """
    chunks = word.split()
    if not segmented and len(chunks) == 1 and not _GLOTTAL_MARK.search(word) and "/" not in word:
        return _inner_boundaries(cut(chunks[0]))
    # A list may mix the two ways of writing: `mata` is never one segment, nor `m a` two words.
    if len(chunks) > 1:
        segmented = segmented or all(len(read_token(chunk).sounds) < 2 for chunk in chunks)
    elif segmented and "." not in word:
        segmented = may_be_segment(word)
    if segmented:
        tokens = ["+" if token in ("-", "=") else token for token in chunks]
        return _spell_glottals(tokens, habits) if "7" in word or "'" in word else tokens
    tokens = []
    for chunk in chunks:
        if "/" in chunk:
            tokens.append(chunk)
        elif _GLOTTAL_MARK.search(chunk):
            tokens += _cut_at_glottals(chunk, habits)
        else:
            tokens += cut(chunk)
        tokens.append("+")
    return _inner_boundaries(tokens)


def tokenise_segmented(words: pl.Series, languages: pl.Series) -> pl.Series:
    """`tokenise` for a whole dataset's segments, of which few need any change."""
    frame = pl.DataFrame({"word": words, "language": languages}).with_row_index()
    odd = words.str.contains(r"(^|\s)[-=7'](\s|$)|\s\s|[^\S ]")
    if not odd.any():
        return words
    rows = frame.with_columns(one.over("language") for one in habits(pl.col("word"))).filter(odd)
    spelt = [" ".join(tokenise(word, True, Habits(*own))) for _, word, _, *own in rows.iter_rows()]
    return words.clone().scatter(rows["index"], spelt)


def tokenise_asjp(word: str, segmented: bool = False) -> list[str]:
    """The segments of a word in ASJP code, each with its IPA after a slash where that differs."""
    tokens, word = [], word.replace(" ", "") if segmented else word
    for sound in _ASJP_SOUND.findall(re.sub(r"[\s\-]+", "+", word.replace("%", "").lstrip('*"'))):
        ipa = (_ASJP_IN_IPA | {"+": "+"}).get(sound[0], f"<{sound[0]}>")
        tokens.append(ipa if ipa == sound or ipa[0] == "<" else f"{sound}/{ipa}")
    return _inner_boundaries(tokens)


def _inner_boundaries(tokens: Sequence[str]) -> list[str]:
    if "+" not in tokens:
        return list(tokens)
    kept: list[str] = []
    for token in tokens:
        if token != "+" or (kept and kept[-1] != "+"):
            kept.append(token)
    return kept[:-1] if kept and kept[-1] == "+" else kept


def _spell_glottals(tokens: list[str], habits: Habits) -> list[str]:
    """Write into each token that is a lone 7 or apostrophe what it means here."""
    spelt = list(tokens)
    for at, token in enumerate(tokens):
        if token == "7" and (at == 0 or not habits.digits_are_tones):
            spelt[at] = "7/ʔ"
        elif token == "'" and habits.apostrophe_is_stress and at < len(tokens) - 1:
            spelt[at] = "'/"
    return spelt


def _cut_at_glottals(chunk: str, habits: Habits) -> list[str]:
    """After a consonant an apostrophe marks an ejective. Elsewhere it is a sound, as 7 is."""
    tokens, start = list[str](), 0
    if habits.apostrophe_is_stress:
        chunk = re.sub("'(?=.)", "ˈ", chunk)
    for found in _GLOTTAL_MARK.finditer(chunk):
        mark, at = found[0], found.start()
        if mark == "7":
            is_sound = (at == 0 or not habits.digits_are_tones) and not re.search("[0-689]7|7[0-689]", chunk)
        else:
            before = next(filter(None, map(letter_class, reversed(chunk[start:at]))), None)
            is_sound = before is None or before in _VOWELS
        if is_sound:
            tokens += [*cut(chunk[start:at]), f"{mark}/{GLOTTALS.get(mark, 'ʔ')}"]
            start = at + 1
    return [*tokens, *cut(chunk[start:])]
