"""Stored tables in the forms that the science takes. Those that many tasks share stay in the worker."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from lexiphylo.characters import methods
from lexiphylo.corpus.glottolog import Glottolog
from lexiphylo.corpus.selection import unify_concepts
from lexiphylo.matrix import MISSING, CharacterMatrix
from lexiphylo.tables.lexical import ENTRIES, LANGUOIDS, MATRICES, SUBSETS, TYPOLOGY
from lexiphylo.tables.table import Table
from lexiphylo.trees.newick import parse_newick
from lexiphylo.trees.tree import Tree
from lexiphylo.workflow.states import rows_to_matrix
from lexiphylo.workflow.store import Part, Store

Parts = tuple[Part, ...]

WORD = ("glottocode", "concept", "asjp")


def method_code(method: str) -> tuple[str]:
    """The `modules` of a task that calls `get_method`."""
    return (f"{methods.__name__}.{method}",)


def load_words(
    store: Store, table: Table, parts: Parts, columns: Sequence[str] | None = WORD
) -> pl.DataFrame:
    return store.read(table, parts, columns).rename({"glottocode": "language"})


def load_corpus(store: Store, entries: Parts, columns: Sequence[str] = WORD) -> pl.DataFrame:
    """All datasets' entries, with one gloss for each concept."""
    return unify_concepts(load_words(store, ENTRIES, entries, [*columns, "concepticon_id"])).drop(
        "concepticon_id"
    )


def load_languages(store: Store, subset: Parts) -> list[str]:
    return store.read(SUBSETS, subset, ["glottocode"])["glottocode"].to_list()


def load_matrix(store: Store, matrix: Parts) -> CharacterMatrix:
    return rows_to_matrix(store.read(MATRICES, matrix))


def constraint_on(languages: Sequence[str], constraint: str | None) -> Tree | None:
    """What the job's constraint says of these languages, if it rules anything out."""
    if constraint is None:
        return None
    whole = parse_newick(constraint)
    named = [name for name in whole.leaves if name in languages]
    return pruned if named and (pruned := whole.select(named)).splits() else None


@lru_cache(1)
def load_glottolog(store: Store, languoids: Parts) -> Glottolog:
    return Glottolog(store.read(LANGUOIDS, languoids))


@lru_cache(1)
def load_typology(store: Store, typology: Parts) -> CharacterMatrix:
    wide = store.read(TYPOLOGY, typology).pivot(
        "feature", index="glottocode", values="value", sort_columns=True
    )
    cells = wide.drop("glottocode").fill_null(MISSING)
    return CharacterMatrix(tuple(wide["glottocode"]), cells.to_numpy().astype(np.uint8), tuple(cells.columns))
