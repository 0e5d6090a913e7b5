"""Which rows and columns of a wide table hold words, and which hold something else."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice

from lexiphylo.wordlist.headings import CONCEPT, LANGUAGE, ROLES, heading_key
from lexiphylo.wordlist.rows import repeats

#: Headings over what may look like words, but never is.
_NEVER = re.compile(
    r"id|(language|w)?code|iso(code|6393|639p3code)?|latitude|longitude|"
    + "|".join(ROLES["glottocode"] + ROLES["concepticon"])
)
_SPELLING = re.compile(r"(?<![a-z])(cog(id|nates?|nacy)?|orthography|spelling)(?![a-z])", re.I)
#: Headings that are annotations, unless what stands under them shows otherwise.
_DOUBTFUL = {"note", "notes", "comment", "comments", "remarks", "source", "sources"}
_DOUBTFUL |= {"pos", "partofspeech", "semanticfield"}
_ANNOTATION = re.compile(r"(?<![a-z])(notes?|comments?|gloss(es)?|sources?)(?![a-z])", re.I)
#: Headings that may be concepts, but describe the languages if they stand over capitalised names.
_DESCRIPTIONS = (
    *LANGUAGE,
    *("name", "family", "branch", "group"),
    *("region", "area", "country", "location", "place", "village", "speaker", "consultant"),
)
_CLASSIFICATION = re.compile(r"(wls)?(fam|gen)|sub(family|branch|group)|clade|genus|classification|macroarea")
_NUMBER = re.compile(r"-?\d[\d\W]*[a-z]?").fullmatch
_IPA_LETTER = re.compile("[ɐ-˿ŋθðβχ]").search
_CODE = re.compile(r"[^\W\d]{0,8}[\W_]?\d+[a-z]?").fullmatch

#: A name, and its cells in the table's order, blank ones included.
Strip = tuple[str, Sequence[str]]


def is_aside(heading: str) -> bool:
    return heading_key(heading) in _DOUBTFUL or bool(_NEVER.fullmatch(heading_key(heading)))


def never_words(name: str, cells: Sequence[str]) -> str | None:
    """Why a line is neither a language nor a concept, whichever way the table runs."""
    if _NEVER.fullmatch(heading_key(name)):
        return "codes or facts"
    return "numbers" if _share(_NUMBER, cells) > 0.5 else None


def not_languages(languages: list[Strip], concepts: list[str]) -> dict[int, str]:
    """The would-be languages that hold notes, categories or glosses, by position, with the reason."""
    found = {}
    for at, (name, cells) in enumerate(languages):
        filled = list(filter(_has_word, cells))
        is_doubtful = heading_key(name) in _DOUBTFUL or _ANNOTATION.search(name)
        if _SPELLING.search(name) or (is_doubtful and not _holds_words(cells, _echo(languages, at))):
            found[at] = "notes"
        elif len(filled) >= 4 * len(set(filled)) > 0:
            found[at] = "categories"
        elif heading_key(name) in CONCEPT:
            found[at] = "glosses"
    # Concepts that are only numbered must be glossed somewhere, and that comes before the words.
    if _share(_CODE, concepts) > 0.9:
        found |= dict.fromkeys(unlike_the_rest(languages, found), "glosses")
    # What goes for all the lines is just the way this table is written.
    return found if len(found) < len(languages) else {}


def unlike_the_rest(languages: list[Strip], ignored: Iterable[int] = ()) -> list[int]:
    """The first lines, as long as they have no IPA and resemble none of the others, which do each other."""
    places, leading = sorted(set(range(len(languages))).difference(ignored)), []
    for at in places[:4]:
        if _share(_IPA_LETTER, languages[at][1]) > 0.1 or _echo(languages, at) > 0.2:
            break
        leading.append(at)
    rest = places[len(leading) :][:5]
    is_telling = leading and len(rest) > 1 and sum(_echo(languages, at) for at in rest) > len(rest) / 2
    return leading if is_telling else []


def not_concepts(concepts: list[Strip], asjp: bool) -> dict[int, str]:
    """The would-be concepts that hold notes, or classify the languages and so would bias their tree."""

    def is_name(cell: str) -> bool:
        return bool(re.search("[ABDFHIJKMOPQRUVWY]", cell.replace("XXX", ""))) if asjp else cell[0].isupper()

    # Where every word has a capital, only a heading and repetition tell a family from a word.
    are_all_names = _share(is_name, chain.from_iterable(cells[:50] for _, cells in concepts)) > 0.5
    found = {}
    for at, (name, cells) in enumerate(concepts):
        key = heading_key(name)
        is_described = (
            key in _DESCRIPTIONS and repeats(cells) and _share(re.compile("[A-Z]").match, cells) > 0.5
        )
        if (
            _CLASSIFICATION.fullmatch(key)
            or is_described
            or (_share(is_name, cells) > 0.5 and not are_all_names)
        ):
            found[at] = "names, as of families or places"
        elif key in _DOUBTFUL:
            distinct = list(dict.fromkeys(filter(_has_word, cells)))[:30]
            echo = _share(lambda cell: _resembles(cell, set(distinct) - {cell}), distinct)  # noqa: B023
            found |= {} if _holds_words(cells, echo) else {at: "notes"}
    return found


def _holds_words(cells: Sequence[str], echo: float) -> bool:
    """Whether a line is well filled, not with prose, and has IPA letters or words that `echo` others."""
    is_prose = _share(re.compile(r"[a-z]{2} [a-z]{2}|[a-z] [a-z]{4}|\d{4}|[A-Z][a-z]{4}").search, cells) > 0.3
    is_full = 2 * sum(map(_has_word, cells)) > len(cells)
    return is_full and not is_prose and (_share(_IPA_LETTER, cells) > 0.15 or echo > 0.6)


def _echo(languages: list[Strip], at: int) -> float:
    """The share of a language's first words that resemble another language's for the same concept."""
    others = [cells for place, (_, cells) in enumerate(languages[:40]) if place != at]
    words = list(islice(((row, word) for row, word in enumerate(languages[at][1]) if _has_word(word)), 40))
    return sum(_resembles(word, (cells[row] for cells in others)) for row, word in words) / max(len(words), 1)


def _resembles(word: str, others: Iterable[str]) -> bool:
    def pairs(text: str) -> set[tuple[str, str]]:
        letters = heading_key(text[:40])
        return set(zip(f"^{letters}", f"{letters}$", strict=True))

    own = pairs(word)
    return any(5 * len(own & other) >= len(own) + len(other) for other in map(pairs, filter(None, others)))


def _has_word(cell: str) -> bool:
    return any(map(str.isalnum, cell))


def _share(test: Callable[[str], object], cells: Iterable[str]) -> float:
    """The share of the cells with some text that pass a test."""
    passed = [bool(test(cell)) for cell in islice(filter(_has_word, cells), 2_000)]
    return sum(passed) / max(len(passed), 1)
