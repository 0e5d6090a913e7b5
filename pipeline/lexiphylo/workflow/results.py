"""Read a stored run. This needs no cluster."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from lexiphylo.characters.method import DEFAULT
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.inference.forest import Forest
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.tables.groups import GROUP_ORDER, GROUP_TREES, GROUPS, REPLICATES
from lexiphylo.tables.lexical import (
    ALIGNMENTS,
    CHARACTERS,
    ENTRIES,
    EVALUATIONS,
    LANGUAGES,
    LANGUOIDS,
    SUBSETS,
    TREES,
)
from lexiphylo.tables.table import Table, all_tables
from lexiphylo.trees.newick import parse_newick
from lexiphylo.trees.tree import Tree
from lexiphylo.workflow.forests import stored_forest
from lexiphylo.workflow.manifest import MANIFEST, listed_parts, read_manifest
from lexiphylo.workflow.receipts import receipted_hashes
from lexiphylo.workflow.states import characters_to_matrix, subset_matrix
from lexiphylo.workflow.store import Part, Store, folder_of, in_partition

if TYPE_CHECKING:
    from lexiphylo.analysis.evidence import Evidence

#: A folder of updates holds its dated runs in `RESULTS`, and the link `LATEST`.
LATEST, RESULTS = "latest", "results"
#: A dated run gets this file when it is published.
CHANGES = "changes.json"

_READERS = 8


@dataclass(frozen=True, repr=False)
class Run:
    """A run directory's manifest and tables."""

    store: Store
    manifest: dict[str, Any]

    def read(
        self, table: Table | str, columns: Sequence[str] | None = None, **partition: str
    ) -> pl.DataFrame:
        """A table's rows, or those of some partitions: `run.read("trees", method="msa")`."""
        table = _table_named(table) if isinstance(table, str) else table
        if unknown := partition.keys() - set(table.partition_by):
            raise LexiphyloError(
                f"{table.name} is not partitioned by {min(unknown)}; filter the frame instead"
            )
        # By the manifest's list, a deleted file is an error, and a file of another job is not read.
        paths = self.manifest.get("files") or self.store.sizes(folder_of(table, partition))
        chosen = [
            path for path in paths if path.endswith(".parquet") and in_partition(path, table, partition)
        ]
        if table is LANGUAGES and not chosen:
            return self._derived_languages.select(columns or pl.all())
        return self.store.decode(table, ((path, self._checked(path)) for path in chosen), columns)

    @cached_property
    def _derived_languages(self) -> pl.DataFrame:
        """Release 0.1.0 stored no such table, nor the doculects' names and places."""
        from lexiphylo.workflow.languages import language_table

        nowhere = pl.lit(None, pl.Float64)
        doculects = self.read(ENTRIES, ["dataset", "doculect", "glottocode"]).unique()
        doculects = doculects.with_columns(
            name="doculect", languoid="glottocode", latitude=nowhere, longitude=nowhere
        )
        languages = self.read(SUBSETS, subset="full")["glottocode"].to_list()
        return language_table(languages, doculects, self.read(LANGUOIDS))

    def _checked(self, path: str) -> bytes | None:
        """A file's content, unless it is missing or differs from what was stored."""
        if (content := self.store.get(path)) is None:
            return None
        found = Part.of(path, content)
        if path in self._parts:
            return content if found == self._parts[path] else None
        has_size = self.manifest.get("files", {}).get(path, found.size) == found.size
        return content if has_size and found.sha256 in self._receipted.get(path, {found.sha256}) else None

    @cached_property
    def _parts(self) -> dict[str, Part]:
        return listed_parts(self.manifest)

    @cached_property
    def _receipted(self) -> dict[str, set[str]]:
        return receipted_hashes(self.store)

    def scores(self) -> pl.DataFrame:
        """Mean GQD and difficulty for each method and `kind` of subset: full, sample or family."""
        kind = pl.col("subset").str.split("-").list.first().alias("kind")
        means = (
            self.read(EVALUATIONS)
            .group_by("method", kind)
            .agg(pl.len().alias("subsets"), pl.mean("gqd", "difficulty"))
        )
        return means.sort("method", pl.col("kind").cast(pl.Enum(["full", "sample", "family"])))

    def tree(self, method: str, subset: str = "full") -> Tree:
        """The best tree of a method and subset, fully resolved, as it is scored."""
        return parse_newick(self._required(TREES, method=method, subset=subset)["newick"].item())

    def grouped_tree(self, method: str = DEFAULT, subset: str = "full") -> Tree:
        """The tree to show or pass on: where the method found unrelated groups, they meet at its root."""
        row = self._required(TREES, method=method, subset=subset)
        return parse_newick(row["grouped_newick"].item() or row["newick"].item())

    def languages(self, subset: str = "full") -> list[str]:
        """Those of a subset, or of one of `default`'s groups, such as `group-1`."""
        if len(members := self.read(GROUPS).filter(pl.format("group-{}", "group") == subset)):
            return members["glottocode"].to_list()
        return self._required(SUBSETS, subset=subset)["glottocode"].to_list()

    def forest(self) -> Forest:
        """The groups of `default`, with their trees and replicates."""
        self._groups()
        order = self._required(GROUP_ORDER, method=DEFAULT)
        return stored_forest(order, self._required(GROUP_TREES, method=DEFAULT), self.read(REPLICATES))

    def matrix(self, method: str, subset: str = "full") -> CharacterMatrix:
        """A method's characters for a subset or group, with labelled columns."""
        chosen, characters = self.languages(subset), self._required(CHARACTERS, method=method)
        if not characters["group"].has_nulls():
            groups = self.read(GROUPS).filter(pl.col("glottocode").is_in(chosen))
            coded = groups.select(group=pl.coalesce("compared_in", "group"))
            characters = characters.join(coded, "group", "semi")
        return subset_matrix(characters_to_matrix(characters, self.languages()), chosen)

    def words(self, subset: str = "full") -> pl.DataFrame:
        """The words of a subset or group, by `language`, with `default`'s cognate sets and alignments."""
        from lexiphylo.analysis.comparison import with_partial_sets_throughout

        self._groups()
        words = self._required(ALIGNMENTS, method=DEFAULT).drop("method").rename({"glottocode": "language"})
        words = words.filter(pl.col("language").is_in(self.languages(subset)))
        words = words.sort("concept", "cognate_set", maintain_order=True)
        return with_partial_sets_throughout(words.select(each.name for each in words if each.count()))

    def evidence(self, subset: str = "full") -> "Evidence":
        """The words behind the branches of a subset's or group's tree, its correspondences and patterns."""
        from lexiphylo.analysis.evidence import Evidence

        return Evidence(self.forest().select(set(self.languages(subset))).tree, self.words(subset))

    def correspondences(self, first: str, second: str | None = None) -> pl.DataFrame:
        """A language's sound correspondences with a `second`, or with each of its group. Names will do."""
        from lexiphylo.alignment.cognates.correspondences import sound_correspondences

        keys = [self._key(name) for name in (first, second) if name is not None]
        members = self._groups().filter(pl.col("glottocode").is_in(keys))
        words = [self.words(f"group-{number}") for number in members["group"].unique().sort()]
        return sound_correspondences(pl.concat(words, how="diagonal"), *keys)

    def _groups(self) -> pl.DataFrame:
        if (groups := self.read(GROUPS)).is_empty():
            raise LexiphyloError(
                f"{self.store.url} has no groups or cognate sets; run its job with the method `default`, "
                "in this release and to the end"
            )
        return groups

    def _key(self, language: str) -> str:
        names = dict(self.read(LANGUAGES, ["glottocode", "name"]).iter_rows())
        keys = {name: key for key, name in names.items()} | {key: key for key in names}
        if language not in keys:
            raise LexiphyloError(
                f"{self.store.url} has no language {language!r}; choose from its table `languages`, "
                f"such as {some_of(names.values())}"
            )
        return keys[language]

    def _required(self, table: Table, **partition: str) -> pl.DataFrame:
        if (rows := self.read(table, **partition)).is_empty():
            remedy = "check the name" if self.manifest["status"] == "complete" else "run its job to the end"
            raise LexiphyloError(
                f"{self.store.url} has no {table.name} for {', '.join(partition.values())}; {remedy}"
            )
        return rows

    def is_whole(self) -> bool:
        """Whether the job ended well, and every file it wrote is as it was written."""
        return self.manifest["status"] == "complete" and not self.damaged_files()

    def damaged_files(self) -> list[str]:
        """The files that are missing, or whose content has changed. This reads them all."""
        paths = list(self.manifest["files"])
        with ThreadPoolExecutor(_READERS) as readers:
            return list(compress(paths, readers.map(lambda path: self._checked(path) is None, paths)))

    def is_published(self) -> bool:
        """Whether this is a result of `update`, which never changes."""
        return CHANGES in self.store.names()

    def __repr__(self) -> str:
        return f"Run({self.store.url!r}, {self.manifest['status']})"


def find_run(store: Store) -> Run | None:
    """The run in a store, or the one that its `latest` leads to, if there is any."""
    if (manifest := read_manifest(store.followed())) is not None:
        return Run(store.followed(), manifest)
    return find_run(store.below(LATEST)) if LATEST in store.names() else None


def open_run(location: str | Path) -> Run:
    """Open a run directory, or the latest result of a folder of updates, by path or URL."""
    if (run := find_run(Store.at(location))) is None:
        raise LexiphyloError(f"{location} has no readable {MANIFEST}; give the --out of `lexiphylo run`")
    return run


def dated_runs(root: Store) -> list[Run]:
    """The runs in a folder of updates, published or not, in the order in which they started."""
    runs = (find_run(root.below(f"{RESULTS}/{name}")) for name in root.names(RESULTS))
    return sorted(filter(None, runs), key=lambda run: run.manifest["started"])


def newest_run(location: str | Path) -> Run:
    """As `open_run`, but in a folder of updates also one that is under way or has failed."""
    runs = dated_runs(Store.at(location))
    return runs[-1] if runs else open_run(location)


def _table_named(name: str) -> Table:
    tables = all_tables()
    if name not in tables:
        raise LexiphyloError(f"there is no table {name!r}; choose from {', '.join(tables)}")
    return tables[name]
