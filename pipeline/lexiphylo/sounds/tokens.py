"""The one reading of a segment, for a user's list and for the corpus alike."""

import functools
import re
import unicodedata
from typing import Literal, NamedTuple

import polars as pl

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

#: Marks that modify a consonant before them, and are these sounds when they stand by themselves.
GLOTTALS = dict.fromkeys("'’‘ʼʻʾ", "ʔ") | {"ʿ": "ʕ"}

_NASAL_ONSETS = "ᵐⁿᵑᶮᶯᶬᶰ"
_SYLLABLE_MARKS = ".·‿"

#: EDICTOR groups sounds with dots. One just before a slash is part of what the source wrote, as in `o./o`.
_GROUP_DOT = re.compile(r"\.(?!/)")


class Token(NamedTuple):
    """What a segment is. `classes` has an ASJP letter for each of its `sounds`: two for a diphthong.

    A sound may carry a `tone`, or symbols that are `unknown`. A silent token, such as `h₂/`, has nothing.
    """

    kind: Literal["sound", "tone", "boundary", "silent", "unknown"]
    sounds: tuple[str, ...] = ()
    classes: str = ""
    tone: str = ""
    unknown: tuple[str, ...] = ()


@functools.lru_cache(maxsize=1 << 16)
def read_token(token: str) -> Token:
    """Read one of the space-separated segments of a word."""
    token = unicodedata.normalize("NFC", token)
    if token in ("→", "←"):
        return Token("boundary")
    members = [token] if token.startswith("<") and "/" not in token else _GROUP_DOT.split(token)
    # In `source/target`, the target is what the compiler wants analysed.
    targets = [member.rpartition("/")[2] for member in members]
    pieces = [piece for one in targets if one not in ("Ø", "∅") for piece in cut(GLOTTALS.get(one, one))]
    tone = "".join(piece for piece in pieces if piece[0] in tones())
    named = [(piece, _piece_class(piece)) for piece in pieces if piece != "+" and piece[0] not in tones()]
    sounds = tuple(piece for piece, name in named if name)
    unknown = tuple(piece for piece, name in named if not name)
    if sounds:
        return Token("sound", sounds, "".join(name for _, name in named if name), tone, unknown)
    if unknown:
        return Token("unknown", unknown=unknown)
    return Token("tone", tone=tone) if tone else Token("boundary" if pieces else "silent")


def _piece_class(piece: str) -> str | None:
    return None if piece.startswith("<") else sound_class(piece)


@functools.lru_cache(maxsize=1 << 12)
def cut(text: str) -> tuple[str, ...]:
    """Cut IPA that has no spaces into single sounds, tones, and `+` for each morpheme boundary."""
    if text.startswith("<") and text.endswith(">"):
        # Lexibank's mark for a grapheme that it could not convert.
        return (text,)
    pieces: list[str] = []
    onset, last = "", ""
    for character in text:
        if unicodedata.category(character) == "Cf" or character in STRESS or character == "*":
            continue
        if character in BOUNDARIES:
            pieces += [] if character in _SYLLABLE_MARKS else ["+"]
            last = "boundary"
        elif character in tones():
            pieces.append(pieces.pop() + character if last == "tone" else character)
            last = "tone"
        elif character in diacritics() or unicodedata.combining(character):
            if last == "sound" and character not in _NASAL_ONSETS:
                pieces[-1] += character
            else:
                onset += character
        else:
            # Spreadsheets capitalise what is typed into them.
            letter = character if letter_class(character) else character.lower()
            letter = unicodedata.normalize("NFKC", letter) if "ａ" <= letter <= "ｚ" else letter
            if last == "sound" and not onset and (pieces[-1][-1] in TIES or is_one_sound(pieces[-1], letter)):
                pieces[-1] += letter
            else:
                pieces.append(onset + letter)
            onset, last = "", "sound"
    if onset:
        pieces.append(pieces.pop() + onset if pieces and pieces[-1] != "+" else onset)
    return tuple(pieces)


def read_words(words: pl.Series, fields: tuple[str, ...]) -> pl.DataFrame:
    """Some of `segments`, `asjp`, `unknown` and `morphemes`, for words of space-separated tokens."""
    tokens = words.str.extract_all(r"\S+")
    distinct = tokens.explode().drop_nulls().unique()
    read = list(map(read_token, distinct))

    def each(values: list[str], separator: str) -> pl.Series:
        if not any(values):
            return words.str.head(0)
        known = pl.Series([value or None for value in values], dtype=pl.String)
        value = pl.element().replace_strict(distinct, known, default=None, return_dtype=pl.String)
        return tokens.list.eval(value).list.join(separator)

    readings = {
        "segments": lambda: each([" ".join(token.sounds) for token in read], " "),
        "asjp": lambda: each([token.classes for token in read], ""),
        "unknown": lambda: each([" ".join(token.unknown) for token in read], " "),
        "morphemes": lambda: each(["+" * (one.kind == "boundary") for one in read], "").str.len_bytes() + 1,
    }
    return pl.DataFrame({field: readings[field]() for field in fields})


def count_unknown(unknown: pl.Series) -> pl.DataFrame:
    """Each of the words' space-separated unknown symbols with its count, commonest first."""
    symbols = unknown.filter(unknown != "").str.split(" ").explode().drop_nulls().alias("segment")
    counts = symbols.value_counts().cast({"count": pl.Int64})
    return counts.sort("count", "segment", descending=[True, False])


def classify(segments: pl.Series) -> tuple[pl.Series, pl.DataFrame]:
    """Words of space-separated segments as ASJP strings, and a count of each unknown segment."""
    read = read_words(segments, ("asjp", "unknown"))
    return read["asjp"], count_unknown(read["unknown"])
