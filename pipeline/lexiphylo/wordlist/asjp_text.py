"""The text format of the ASJP database, as a table with a row for each of its lines."""

import re

_HEADER = ["DOCULECT", "CONCEPT", "ASJP", "LATITUDE", "LONGITUDE"]
_LANGUAGE = re.compile(r"([^\s{}][^{}]*)\{[^{}]*\}\s*")
_FACTS = re.compile(r"\s*[0-4](?:\s+(-?\d+\.\d+)\s*(-?\d+\.\d+))?(?:\s+-?\d+)?[\sa-z0-9-]*")
#: A number and a gloss, a tab, and the words up to `//`, after which there may be a comment.
_WORDS = re.compile(r"\s*(\d+)([^\t]*)\t(.*?)(?://.*)?")
_FIRST_LIST = re.compile(r"^[^\s{}][^{}\n]*\{[^{}\n]*\}[^\S\n]*\n.*\n\s*\d+[^\t\n]*\t.*//", re.MULTILINE)


def is_asjp_text(text: str) -> bool:
    return bool(_FIRST_LIST.search(text[:100_000]))


def asjp_rows(text: str) -> list[list[str]]:
    """The headings take the place of the first line, and lines with no words become comments.

    The number says which concept it is: compilers vary the gloss beside it.
    """
    rows, language, place, glosses = list[list[str]](), "", ["", ""], dict[int, str]()
    for line in text.split("\n"):
        if named := _LANGUAGE.fullmatch(line):
            language, place = named[1].strip(), ["", ""]
        elif language and (words := _WORDS.fullmatch(line)):
            gloss = words[2].strip()
            concept = glosses.setdefault(int(words[1]), gloss if gloss not in ("", *glosses.values()) else "")
            rows.append([language, concept or f"{gloss} [{words[1]}]".strip(), words[3].strip(), *place])
            continue
        elif facts := _FACTS.fullmatch(line):
            place = [facts[1] or "", facts[2] or ""]
        elif language and line.strip():
            rows.append([language, "", line.strip(), *place])
            continue
        rows.append([f"# {line.strip()}"] if line.strip() else [])
    return [_HEADER, *rows[1:]]
