"""Glottolog's classification: the reference that trees are scored against, never an input to inference."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from platformdirs import user_cache_path

from lexiphylo.corpus.cldf import open_cldf
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.trees.tree import Tree

GLOTTOCODE = re.compile(r"[a-z0-9]{4}[0-9]{4}")

#: Top-level groups that are not lines of descent.
PSEUDO_FAMILIES = {
    "arti1236": "Artificial Language",
    "book1242": "Bookkeeping",
    "mixe1287": "Mixed Language",
    "pidg1258": "Pidgin",
    "sign1238": "Sign Language",
    "spee1234": "Speech Register",
    "unat1236": "Unattested",
    "uncl1493": "Unclassifiable",
}


@dataclass(frozen=True, eq=False)
class Glottolog:
    """Languoids, a row each; any selection of rows will do.

    `classification` lists a languoid's ancestors, root first. `family` is its top-level glottocode (its own,
    for an isolate), and is null under a pseudo-family.
    """

    languoids: pl.DataFrame

    def coordinates(self) -> pl.DataFrame:
        """`glottocode`, `latitude` and `longitude`, for the languoids that are known to lie somewhere."""
        schema = pl.Schema({"glottocode": pl.String, "latitude": pl.Float64, "longitude": pl.Float64})
        both = pl.concat([pl.DataFrame(schema=schema), self.languoids], how="diagonal_relaxed")
        return both.select(schema.names()).drop_nulls()

    def members(self, group: str) -> pl.DataFrame:
        """The languoids in a family, subgroup or language, itself included, given its name or its code."""
        is_named = pl.col("name").str.to_lowercase() == group.strip().lower()
        found = self.languoids.filter((pl.col("glottocode") == group.strip()) | is_named)
        # A dialect often bears the name of a group, and a group is what is asked for.
        found = groups if len(groups := found.filter(level="family")) else found
        if len(found) > 1:
            choices = (
                f"{code} in {family}" for code, family in found["glottocode", "family_name"].iter_rows()
            )
            raise LexiphyloError(
                f"Glottolog has several named {group!r}; give one's code: {some_of(choices)}"
            )
        if found.is_empty():
            names = self.languoids.filter(level="family")["name"].drop_nulls().to_list()
            near = difflib.get_close_matches(group.title(), names)
            remedy = f"give its glottocode, or Glottolog's name{f', such as {some_of(near)}' if near else ''}"
            raise LexiphyloError(f"Glottolog has no family or subgroup {group!r}; {remedy}")
        code = found["glottocode"].item()
        return self.languoids.filter(
            (pl.col("glottocode") == code) | pl.col("classification").list.contains(code)
        )

    def unplaced(self, glottocodes: Iterable[str]) -> list[str]:
        """Those of the codes that Glottolog lacks or files under a pseudo-family."""
        placed = set(self.languoids.drop_nulls("family")["glottocode"])
        return [code for code in dict.fromkeys(glottocodes) if code not in placed]

    def reference_tree(self, glottocodes: Iterable[str] | Mapping[str, str]) -> Tree:
        """The classification of these codes, in their order, without the `unplaced` ones.

        Families meet in one polytomy. A code that is another's ancestor hangs as a leaf of its own node.
        Given a mapping from names to codes, the leaves bear the names, and several may share a code.
        """
        code_of = glottocodes if isinstance(glottocodes, Mapping) else {code: code for code in glottocodes}
        placed = self.languoids.drop_nulls("family").filter(
            pl.col("glottocode").is_in(list(code_of.values()))
        )
        ancestors = dict(placed.select("glottocode", "classification").iter_rows())
        leaves = {name: code for name, code in code_of.items() if code in ancestors}
        if not leaves:
            raise LexiphyloError("Glottolog classifies none of these languages; name them by glottocode")
        root = len(leaves)
        parents, node_of = [-1] * (root + 1), dict[str, int]()
        for leaf, code in enumerate(leaves.values()):
            above = root
            for languoid in (*ancestors[code], code):
                if languoid not in node_of:
                    node_of[languoid] = len(parents)
                    parents.append(above)
                above = node_of[languoid]
            parents[leaf] = above
        return Tree.from_parents(list(leaves), parents)


def fetched_data() -> Path:
    """Where `lexiphylo fetch` puts the sources by default."""
    return user_cache_path("lexiphylo") / "data"


def fetched_glottolog() -> Path | None:
    """Where `lexiphylo fetch` has put Glottolog by default, if it has."""
    folder = fetched_data() / "glottolog"
    return folder if any(folder.glob("cldf/*.json")) else None


def read_glottolog(directory: str | Path) -> Glottolog:
    """Read Glottolog's CLDF edition."""
    cldf = open_cldf(directory, "ValueTable")
    languoids = cldf.read("LanguageTable", ["id"], ["glottocode", "name", "latitude", "longitude"])
    languoids = languoids.unique("id", keep="first")
    values = cldf.read("ValueTable", ["languageReference", "parameterReference", "value"])
    if "classification" not in values["parameterReference"]:
        raise LexiphyloError(f"{cldf.path} has no classification values; is it Glottolog's CLDF edition?")
    for parameter in ("level", "classification"):
        given = values.filter(parameterReference=parameter).select(
            id="languageReference", **{parameter: "value"}
        )
        languoids = languoids.join(given.unique("id", keep="first"), on="id", how="left")
    top = pl.col("classification").list.first().fill_null(pl.col("glottocode"))
    languoids = languoids.select(
        glottocode=pl.coalesce("glottocode", "id"),
        name="name",
        level="level",
        classification=pl.col("classification").str.split("/").fill_null([]),
        latitude=pl.col("latitude").cast(pl.Float64, strict=False),
        longitude=pl.col("longitude").cast(pl.Float64, strict=False),
    ).with_columns(family=pl.when(~top.is_in(list(PSEUDO_FAMILIES))).then(top))
    names = languoids.select(family="glottocode", family_name="name")
    languoids = languoids.join(names, on="family", how="left").sort("glottocode")
    return Glottolog(languoids.select(pl.exclude("latitude", "longitude"), "latitude", "longitude"))
