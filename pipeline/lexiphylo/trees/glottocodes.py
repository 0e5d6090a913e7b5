"""Which of Glottolog's languoids a leaf's name stands for."""

import re
from collections.abc import Iterable

from lexiphylo.trees.names import loose_name

_CODE_IN_NAME = re.compile(r"(?<![a-zA-Z0-9])[a-z0-9]{4}[0-9]{4}(?![a-zA-Z0-9])")


def glottocodes_of(names: Iterable[str], languoids: Iterable[tuple[str, str, str]]) -> dict[str, str]:
    """The codes of the names that are one, hold one (`Dutch_dutc1256`), or are Glottolog's for just one.

    `languoids` gives each one's code, name and level. A language's name wins over a dialect's or a group's.
    """
    codes: set[str] = set()
    languages: dict[str, list[str]] = {}
    others: dict[str, list[str]] = {}
    for code, name, level in languoids:
        codes.add(code)
        (languages if level == "language" else others).setdefault(loose_name(name or ""), []).append(code)
    found = {}
    for name in names:
        own = [name] if name in codes else [code for code in _CODE_IN_NAME.findall(name) if code in codes]
        if len(meant := own or languages.get(loose_name(name)) or others.get(loose_name(name), [])) == 1:
            found[name] = meant[0]
    return found
