"""The result of placing a word list, and the forms in which it is shown and saved."""

from dataclasses import dataclass
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl
from polars import Boolean, Float64, Int32, List, String

from lexiphylo.errors import some_of
from lexiphylo.folder import write_folder
from lexiphylo.inference.placement.branches import REPLICATES
from lexiphylo.inference.placement.matches import THRESHOLD
from lexiphylo.report.placed import placement_report
from lexiphylo.spreadsheet import format_csv
from lexiphylo.trees.tree import Tree
from lexiphylo.wordlist.wordlist import Wordlist

_KNOWN = {"glottocode": String, "name": String}
_FAMILY = {"family": String, "family_name": String}
LANGUAGES = pl.Schema(
    {"language": String, "concepts": Int32, "score": Float64, "related": Boolean}
    | _FAMILY
    | {"group": Int32, "verdict": String}
)
NEAREST = pl.Schema(
    {"language": String, "rank": Int32}
    | _KNOWN
    | _FAMILY
    | {"similarity": Float64, "score": Float64, "related": Boolean, "concepts": Int32, "alike": Int32}
)
SHARED = pl.Schema(
    {"language": String}
    | _KNOWN
    | {"concept": String, "word": String, "known_word": String, "likeness": Float64}
)
PLACES = pl.Schema(
    [
        ("language", String),
        ("rank", Int32),
        ("support", Float64),
        ("sisters", List(String)),
        ("description", String),
    ]
)

#: In print, a language's nearest ones are cut to this many, and other places need this much support.
_PRINTED, _WORTH_PRINTING = 5, 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Placements:
    """Where each language of a `wordlist` belongs among the `known` ones of a `run`.

    - `languages`: each with its matched `concepts`, best `score`, `family` and `verdict`. A `score` counts
      standard errors above chance, and a language is `related` to those that reach the `threshold`.
    - `nearest`: for each, the relatives by `similarity` (0 for chance, to 1), and then others by score.
    - `shared`: the like words of each with those. They need not be cognate.
    - `places`: the branch found (`rank` 1), and others that redrawn concepts chose, each with its
      `support` and the `sisters` below it.
    - `concepts`: the list's, each with the run's that it `matched`, if any.
    - `tree`: the shape of the run's, with the related languages added. `excerpts` has each one's
      surroundings, by name. The only support in these is that of the places.
    - `known_languages` and their `sources`: as in `Reference`.
    """

    wordlist: Wordlist
    run: str
    method: str
    known: int
    languages: pl.DataFrame
    nearest: pl.DataFrame
    shared: pl.DataFrame
    places: pl.DataFrame
    concepts: pl.DataFrame
    tree: Tree
    excerpts: dict[str, Tree]
    known_languages: pl.DataFrame
    sources: pl.DataFrame
    threshold: float = THRESHOLD
    replicates: int = REPLICATES

    @property
    def unmatched(self) -> list[str]:
        """The list's concepts that the run lacks, or that were not recognised."""
        return self.concepts.filter(pl.col("matched").is_null())["concept"].to_list()

    def summary(self, most: int = 50) -> list[str]:
        """What was compared with what, a sentence a line."""
        unmatched, total = self.unmatched, len(self.concepts)
        return [
            f"Compared {total - len(unmatched):,} of {total:,} concepts with {self.known:,} languages. "
            f"A relative needs a score of {self.threshold}; many loans can give one too.",
            *[f"Concepts not matched: {some_of(unmatched, most)}."] * bool(unmatched),
        ]

    def to_json(self) -> dict[str, Any]:
        placements = []
        for row in self.languages.to_dicts():
            nearest, shared, places = (
                self._rows(each, row) for each in (self.nearest, self.shared, self.places)
            )
            codes = [each["glottocode"] for each in nearest]
            placements.append(row | {"nearest": codes, "scores": nearest, "shared": shared, "places": places})
        return {"placements": placements, "threshold": self.threshold, "unmatched": self.unmatched}

    def report(self) -> str:
        """The report, as one self-contained HTML page."""
        used = self.sources.join(self.shared, "glottocode", "semi").drop("glottocode").unique()
        own = self.wordlist.sources.drop("words").rename({"source": "dataset"})
        settings = {name: getattr(self, name) for name in ("run", "method", "threshold", "replicates")}
        return placement_report(
            title=self.wordlist.name,
            tables={name: getattr(self, name) for name in ("languages", "nearest", "shared", "places")},
            tree=self.tree,
            excerpts=self.excerpts,
            known=self.known_languages.select(
                "name", "group", language="glottocode", code="languoid", family="family_name"
            ),
            datasets=pl.concat([own, used], how="diagonal").unique(maintain_order=True),
            rejected=self.wordlist.account.filter(fate="left out").drop("fate"),
            remarks=[*self.wordlist.summary(), *self.summary()],
            settings=settings | {"version": version("lexiphylo")},
        )

    def save(self, out: str | Path) -> None:
        """Write the results into a folder, replacing only the unedited files of an earlier call."""
        tables = {
            "placements.csv": self.languages,
            "nearest.csv": self.nearest,
            "shared.csv": self.shared,
            "places.csv": self.places.with_columns(pl.col("sisters").list.join(";")),
            "concepts.csv": self.concepts,
            "account.csv": self.wordlist.account,
        }
        texts = {name: format_csv(table) for name, table in tables.items()}
        texts["tree.nwk"] = f"{self.tree.newick}\n"
        texts["report.html"] = self.report()
        write_folder(Path(out), {name: text.encode() for name, text in texts.items()}, "place")

    def __repr__(self) -> str:
        return "\n\n".join("\n".join(self._lines(row)) for row in self.languages.to_dicts())

    def _repr_html_(self) -> str:
        return (
            "".join(f"<p>{escape(line)}</p>" for line in self.summary()) + f"<pre>{escape(repr(self))}</pre>"
        )

    def _lines(self, language: dict[str, Any]) -> list[str]:
        lines = [f"{language['language']}: {language['verdict']}"]
        lines += [
            f"  or {place['description']} ({place['support']:.0%})"
            for place in self._rows(self.places, language)[1:]
            if place["support"] >= _WORTH_PRINTING
        ]
        nearest = self._rows(self.nearest, language)[:_PRINTED]
        lines += ["  similarity  score  like words"] * bool(nearest)
        for each in nearest:
            name = each["name"] + f" ({each['family_name']})" * bool(each["family_name"])
            alike = f"{each['alike']} of {each['concepts']}"
            remark = "" if each["related"] else ", too little to show a relation"
            lines.append(f"  {each['similarity']:>10.2f}{each['score']:>7.1f}{alike:>12}  {name}{remark}")
        if nearest and language["related"]:
            words = self.shared.filter(language=language["language"], glottocode=nearest[0]["glottocode"])
            pairs = ("{word} ~ {known_word} ({concept})".format_map(row) for row in words.head(3).to_dicts())
            lines.append(f"  Shared with {nearest[0]['name']}: {', '.join(pairs)}, ...")
        return lines

    @staticmethod
    def _rows(table: pl.DataFrame, language: dict[str, Any]) -> list[dict[str, Any]]:
        return table.filter(language=language["language"]).drop("language").to_dicts()
