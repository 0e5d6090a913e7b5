"""Where each language of a word list belongs among known ones."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from lexiphylo.alignment.likeness import Indices, word_likeness
from lexiphylo.analysis.placements import LANGUAGES, NEAREST, PLACES, SHARED, Placements
from lexiphylo.analysis.reference import Reference
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.inference.placement.branches import Place, attached
from lexiphylo.inference.placement.matches import Match
from lexiphylo.inference.relatedness import LEAST_CONCEPTS
from lexiphylo.trees.tree import Tree
from lexiphylo.wordlist.concepts import match_concepts
from lexiphylo.wordlist.wordlist import Wordlist

#: So many of the nearest languages are shown.
SHOWN = 10
#: Two words are called alike from the middle of the scale on.
_ALIKE = 0.5


def place_among(wordlist: Wordlist, reference: Reference, seed: int = 1) -> Placements:
    """Each language is placed by itself, so the list's other languages have no say."""
    ids = match_concepts(dict(wordlist.concept_table.rows()), reference.concepts).matched
    matched = {name: reference.concepts[code] for name, code in ids.items()}
    glosses = pl.col("concept").replace_strict(matched, default=None, return_dtype=pl.String)
    concepts = pl.DataFrame({"concept": wordlist.concepts}).with_columns(matched=glosses)
    words = wordlist.words.select("language", glosses, "asjp", word="form").drop_nulls("concept")
    counts = dict(words.group_by("language").agg(pl.col("concept").n_unique()).rows())
    _check_concepts(max(counts.values(), default=0), concepts, reference)

    rows = {
        language: {"language": language, "concepts": counts.get(language, 0), "related": False}
        | {"verdict": f"Too few concepts: it must share {LEAST_CONCEPTS} with a known language."}
        for language in wordlist.languages
    }
    parts, found, excerpts = defaultdict[str, list[pl.DataFrame]](list), {}, {}
    for match in reference.known.matches(words):
        if not len(match.nearest):
            continue
        places, shared = reference.places(match, seed), _shared(reference, match, words)
        rows[match.language] |= _finding(reference, match, places)
        parts["shared"].append(shared)
        parts["nearest"].append(_nearest(reference, match, shared))
        if places:
            parts["places"].append(_places(reference, match, places))
            found[match.language], excerpts[match.language] = places[0], _excerpt(reference, match, places[0])
    taken = {*reference.tree.leaves, *found}
    leaves = {_apart(name, taken) if name in reference.tree.leaves else name: found[name] for name in found}

    def table(name: str, schema: pl.Schema) -> pl.DataFrame:
        return pl.concat([schema.to_frame(), *(part[schema.names()].cast(schema) for part in parts[name])])

    return Placements(
        wordlist=wordlist,
        run=reference.name,
        method=reference.method,
        known=len(reference.languages),
        languages=pl.DataFrame(list(rows.values()), LANGUAGES),
        nearest=table("nearest", NEAREST),
        shared=table("shared", SHARED),
        places=table("places", PLACES),
        concepts=concepts,
        tree=attached(reference.tree, leaves),
        excerpts=excerpts,
        known_languages=reference.languages,
        sources=reference.sources,
    )


def _check_concepts(most: int, concepts: pl.DataFrame, reference: Reference) -> None:
    if len(reference.concepts) < LEAST_CONCEPTS:
        raise LexiphyloError(
            f"placing needs {LEAST_CONCEPTS} concepts, but the run has {len(reference.concepts)}; "
            "give a run with more"
        )
    if most < LEAST_CONCEPTS:
        lacking = (each.name for each in reference.known.concepts if each.name not in concepts["matched"])
        raise LexiphyloError(
            f"placing needs {LEAST_CONCEPTS} of the run's concepts in a language, but at most {most} match; "
            f"gloss them in English, give a CONCEPTICON_ID column, or add some such as {some_of(lacking)}"
        )


def _finding(reference: Reference, match: Match, places: list[Place]) -> dict[str, Any]:
    score = round(float(match.scores.max()), 2)
    if not places:
        return {"score": score, "verdict": "No relative found."}
    kin, family = reference.kin(match), reference.family(match)
    if family is None:
        name = _described(reference, np.flatnonzero(kin)[np.argsort(-match.similarity[kin], kind="stable")])
    else:
        name = reference.languages.filter(family=family)["family_name"][0] or family
    sisters = _described(reference, reference.below(places[0].node, match))
    return {
        "score": score,
        "related": True,
        "family": family,
        "family_name": name,
        "group": reference.languages["group"][int(kin.argmax())],
        "verdict": f"Related to {name}; placed beside {sisters} ({places[0].support:.0%} of redraws).",
    }


def _described(reference: Reference, rows: Indices) -> str:
    *first, last = reference.languages["name"][rows[:3]].to_list()
    last = last if len(rows) <= 3 else f"{len(rows) - 2:,} more"
    return f"the group of {', '.join(first)} and {last}" if first else last


def _shared(reference: Reference, match: Match, words: pl.DataFrame) -> pl.DataFrame:
    """For each of the nearest languages and each concept, the most alike pair of words, if it is alike."""
    near = reference.languages[match.nearest[:SHOWN]].select("glottocode", "name").with_row_index("rank")
    theirs = reference.words.filter(pl.col("language").is_in(near["glottocode"].to_list()))
    theirs = theirs.select("concept", glottocode="language", known_asjp="asjp", known_word="word")
    pairs = words.filter(language=match.language).join(theirs, "concept").join(near, "glottocode")
    (own, rows), (known, columns) = (
        np.unique(pairs[name], return_inverse=True) for name in ("asjp", "known_asjp")
    )
    likeness = word_likeness(reference.model, own.tolist(), known.tolist())[rows, columns]
    return (
        pairs.with_columns(likeness=pl.Series(likeness, dtype=pl.Float64).round(3))
        .filter(pl.col("likeness") >= _ALIKE)
        .sort("rank", -pl.col("likeness"), "concept", "word", "known_word")
        .unique(["glottocode", "concept"], keep="first", maintain_order=True)
    )


def _nearest(reference: Reference, match: Match, shared: pl.DataFrame) -> pl.DataFrame:
    near = match.nearest[:SHOWN]
    known = reference.languages[near]
    return known.with_row_index("rank", 1).with_columns(
        language=pl.lit(match.language),
        similarity=match.similarity[near].astype(float).round(3),
        score=match.scores[near].astype(float).round(2),
        related=match.related[near],
        concepts=match.has[:, near].sum(axis=0),
        alike=pl.Series([(shared["glottocode"] == code).sum() for code in known["glottocode"]]),
    )


def _places(reference: Reference, match: Match, places: list[Place]) -> pl.DataFrame:
    below, codes = [reference.below(place.node, match) for place in places], reference.languages["glottocode"]
    rows = [
        (
            match.language,
            rank,
            place.support,
            codes[sisters].to_list(),
            f"beside {_described(reference, sisters)}",
        )
        for rank, (place, sisters) in enumerate(zip(places, below, strict=True), 1)
    ]
    return pl.DataFrame(rows, PLACES, orient="row")


def _excerpt(reference: Reference, match: Match, place: Place) -> Tree:
    """The language among the most similar of its kin, with its sisters on both sides of their first split."""
    kin = match.nearest[reference.kin(match)[match.nearest]][:SHOWN].tolist()
    sides = reference.tree.children[place.node] or [place.node]
    sisters = [int(reference.below(side, match)[0]) for side in sides]
    rows = list(dict.fromkeys(sisters + kin))
    part = reference.tree.select(reference.tree.leaves[row] for row in rows)
    known = reference.languages["name"][rows].to_list()
    names = [_apart(name, set(known), "known") if name == match.language else name for name in known]
    mask = (1 << len(sisters)) - 1
    node = next(node for node, clade in enumerate(part.clades()) if clade & mask == mask)
    return attached(Tree.from_parents(names, part.parents), {match.language: Place(node, place.support)})


def _apart(name: str, taken: set[str], remark: str = "new") -> str:
    """A name for a second leaf that would have this one. It joins those `taken`."""
    while name in taken:
        name = f"{name} ({remark})"
    taken.add(name)
    return name
