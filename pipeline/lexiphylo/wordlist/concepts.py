"""Matching concepts by Concepticon id, or by the English glosses that Concepticon's lists have used."""

import functools
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

#: pysem's similarity for glosses that agree in their main part, without articles and comments.
_SAME_MAIN_PART = 9
#: A gloss does not stand for a concept that it has named far less often than another: "man" for PERSON.
_LEAST_SHARE = 0.2
_ID = re.compile(r"\d+")


class ConceptMatch(NamedTuple):
    """The target of each concept that has one, and the names of the others."""

    matched: dict[str, str]
    unmatched: list[str]


def match_concepts(concepts: Mapping[str, str | None], targets: Mapping[str, str]) -> ConceptMatch:
    """Match names, each with its Concepticon id or None, to targets, given as `{id: gloss}`.

    An id decides by itself. Otherwise the same gloss counts, and then an ordinary English one such as
    "to eat" or "the sun". Only ids give one target to several names. A gloss that fits two targets about
    equally, as "fly" may, is not matched. A target that has no id goes by any key that is not a number.
    """
    matched = {name: code for name, code in concepts.items() if code is not None and code in targets}
    unlinked = {key: gloss for key, gloss in targets.items() if not _ID.fullmatch(key)}

    def claim(keys: Mapping[str, str | None]) -> dict[str, str | None]:
        """Match these names to those of their keys that are free, and return the concepts that remain."""
        taken = set(matched.values())
        for name, key in keys.items():
            if key is not None and key not in taken:
                matched[name] = key
                taken.add(key)
        return {name: code for name, code in concepts.items() if name not in matched}

    exact = {gloss: key for key, gloss in targets.items()}
    rest = claim({name: exact.get(name) for name, code in concepts.items() if code is None})
    # Case counts against Concepticon's own glosses: BARK is the tree's, but "bark" may be the dog's.
    plain = {_plain(gloss): key for key, gloss in unlinked.items()}
    rest = claim({name: plain.get(_plain(name)) for name in rest})
    free = {key: targets[key] for key in sorted(targets.keys() - matched.values())}
    if rest and free and (unlinked or None in rest.values()):
        guessed = _look_up({gloss: None for key, gloss in free.items() if key in unlinked}, None)
        key_of = {code: exact[gloss] for gloss, code in guessed.items()} | {key: key for key in free}
        rest = claim({name: key_of[code] for name, code in _look_up(rest, set(key_of)).items()})
        plain = {_plain(gloss): key for key, gloss in free.items()}
        rest = claim({name: plain.get(_plain(name)) for name in rest if not rest[name] and not _senses(name)})
    return ConceptMatch(matched, list(rest))


def _plain(gloss: str) -> str:
    return " ".join(gloss.casefold().replace("_", " ").split())


def _look_up(concepts: Mapping[str, str | None], wanted: set[str] | None) -> dict[str, str]:
    """An id for each name that has a clear one among those still wanted, the surest names first."""
    senses = {name: (21, [(code, 1)]) if code else _senses(name) for name, code in concepts.items()}
    found, claimed = {}, set()
    ranked = [(name, *sense) for name, sense in senses.items() if sense]
    for name, _, uses in sorted(ranked, key=lambda item: (-item[1], len(item[2]), item[0])):
        open_ = [
            (code, count)
            for code, count in uses
            if count >= _LEAST_SHARE * uses[0][1]
            and code not in claimed
            and (wanted is None or code in wanted)
        ]
        if open_ and (len(open_) == 1 or open_[0][1] >= 2 * open_[1][1]):
            found[name] = open_[0][0]
            claimed.add(open_[0][0])
    return found


@functools.lru_cache(maxsize=1 << 14)
def _senses(gloss: str) -> tuple[int, list[tuple[str, int]]] | None:
    """How closely Concepticon knows a gloss, and how often it has stood for each id, commonest first."""
    text = gloss.replace("_", " ").strip(" *")
    if not any(map(str.isalpha, text)) or len(text) > 200:
        return None
    matches = _matcher().match(text, "", 50) or _matcher().match(text.lower(), "", 50)
    matches = [match for match in matches if match.similarity >= _SAME_MAIN_PART]
    if not matches:
        return None
    uses: dict[str, int] = {}
    for match in matches:
        if match.similarity == matches[0].similarity:
            uses[match.concepticon_id] = max(uses.get(match.concepticon_id, 0), match.frequency)
    return matches[0].similarity, sorted(uses.items(), key=lambda use: (-use[1], use[0]))


@functools.cache
def _matcher() -> Any:
    from pysem.glosses import Matcher

    return Matcher()
