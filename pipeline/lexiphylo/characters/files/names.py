"""Names that other programs take and give back as they are."""

import itertools
import re
from collections.abc import Iterator, Sequence

_LONGEST_PHYLIP = 100
#: MrBayes takes 99 characters.
_LONGEST_STEM = 90
_PHYLIP = re.compile(rf"[A-Za-z0-9_][A-Za-z0-9_.\-]{{0,{_LONGEST_PHYLIP - 1}}}")
_PORTABLE = re.compile(rf"[A-Za-z][A-Za-z0-9_]{{0,{_LONGEST_STEM + 8}}}")
#: Words that a reader of NEXUS takes for a command, or R for a value.
_RESERVED = ("all", "begin", "end", "endblock", "inf", "matrix", "na", "nan", "tree")


def phylip_names(names: Sequence[str]) -> list[str]:
    """Distinct names for PHYLIP. Those that it can hold stay."""
    kept = set(filter(_PHYLIP.fullmatch, names))
    taken = {name.lower() for name in kept}
    return [name if name in kept else _unused(ascii_stem(name) or "taxon", taken) for name in names]


def safe_names(names: Sequence[str]) -> dict[str, str]:
    """For each name, one of ASCII letters, digits and underscores that starts with a letter.

    They differ in more than case, as NEXUS demands, and do not depend on the order of `names`.
    """
    taken, safe = set(_RESERVED), {}
    for name in sorted(names, key=lambda name: (not _PORTABLE.fullmatch(name), name)):
        stem = name if _PORTABLE.fullmatch(name) else ascii_stem(name)
        safe[name] = _unused(
            stem if stem[:1].isalpha() else f"taxon_{stem}"[:_LONGEST_STEM].rstrip("_"), taken
        )
    return {name: safe[name] for name in names}


def ascii_stem(name: str) -> str:
    from anyascii import anyascii

    return "_".join(re.findall(r"[A-Za-z0-9]+", anyascii(name)))[:_LONGEST_STEM]


def _unused(stem: str, taken: set[str]) -> str:
    numbered: Iterator[str] = (f"{stem[:_LONGEST_STEM]}_{number}" for number in itertools.count(2))
    name = next(name for name in itertools.chain([stem], numbered) if name.lower() not in taken)
    taken.add(name.lower())
    return name
