"""A run directory, on any filesystem that fsspec knows. All reading and writing goes through here."""

import hashlib
import io
import json
import posixpath
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import fsspec
import polars as pl
from filelock import FileLock, Timeout
from fsspec.implementations.local import LocalFileSystem

from lexiphylo.errors import LexiphyloError
from lexiphylo.tables.table import Table

_UNFINISHED = "_unfinished"
_SUPERSEDED = "_superseded"


@dataclass(frozen=True)
class Part:
    """One stored Parquet file, known by its content."""

    path: str
    sha256: str
    size: int

    @property
    def table(self) -> str:
        return self.path.partition("/")[0]

    @staticmethod
    def of(path: str, content: bytes) -> "Part":
        return Part(path, hashlib.sha256(content).hexdigest(), len(content))

    @property
    def name(self) -> str:
        return posixpath.basename(self.path).removesuffix(".parquet")


@dataclass(frozen=True)
class Output:
    """Rows for one file of a table. Columns that the file does not hold are dropped, and absent ones null."""

    table: Table
    frame: pl.DataFrame
    partition: Mapping[str, str] = field(default_factory=dict)
    name: str = "part"


def folder_of(table: Table, partition: Mapping[str, str]) -> str:
    """The folder of a partition, or the deepest one that holds all partitions with these keys."""
    keys = takewhile(partition.__contains__, table.partition_by)
    return "/".join([table.name, *(f"{key}={quote(partition[key], safe='')}" for key in keys)])


def partition_of(path: str) -> dict[str, str]:
    pairs = (folder.split("=", 1) for folder in path.split("/")[1:-1])
    return {key: unquote(value) for key, value in pairs}


def in_partition(path: str, table: Table, partition: Mapping[str, str]) -> bool:
    return path.startswith(f"{table.name}/") and partition.items() <= partition_of(path).items()


@dataclass(frozen=True)
class Store:
    """Files appear whole or not at all, and a table's file is set aside rather than overwritten."""

    url: str

    @staticmethod
    def at(location: str | Path) -> "Store":
        try:
            filesystem, root = fsspec.url_to_fs(str(location))
        except (ImportError, ValueError) as error:
            raise LexiphyloError(f"cannot use {location}: {error}; S3 needs the `s3` extra") from None
        if isinstance(filesystem, LocalFileSystem):
            return Store(root)
        if set("*?[") & set(root):
            raise LexiphyloError(f"cannot use {location}: *, ? and [ would match other objects; rename it")
        store = Store(str(location).rstrip("/"))
        try:
            store.names()
        except Exception as error:  # Each storage library has its own classes, not all of them OSError.
            raise LexiphyloError(f"cannot use {location}: {error}; check address and credentials") from None
        return store

    @property
    def is_local(self) -> bool:
        return "://" not in self.url

    @property
    def _filesystem(self) -> fsspec.AbstractFileSystem:
        # To read in parallel, s3fs would first ask for each file's size, which doubles the requests.
        options = {"max_concurrency": 1} if self.url.startswith("s3://") else {}
        # Other processes write here too, so a remembered listing would soon be wrong.
        return fsspec.url_to_fs(self.url, use_listings_cache=False, **options)[0]

    def below(self, path: str) -> "Store":
        return Store(self._full(path))

    def as_folder(self) -> "Path | Store":
        """For `write_folder`, which on a disk leaves no `_unfinished` among the user's files."""
        return Path(self.url) if self.is_local else self

    def _full(self, path: str) -> str:
        return f"{self.url}/{path}".rstrip("/")

    def get(self, path: str) -> bytes | None:
        """A file's content, or None if there is no such file."""
        try:
            return bytes(self._filesystem.cat_file(self._full(path)))
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            return None

    def put(self, path: str, content: bytes) -> None:
        draft = f"{_UNFINISHED}/{uuid.uuid4().hex}"
        try:
            if not self.is_local:
                # An object appears whole by itself.
                self._filesystem.pipe_file(self._full(path), content)
                return
            self._make_folder_for(draft)
            self._filesystem.pipe_file(self._full(draft), content)
            self.move(draft, path)
        except OSError as error:
            self.remove(draft)
            raise LexiphyloError(f"cannot write {self._full(path)}: {error.strerror or error}") from None

    def get_json(self, path: str) -> Any:
        """A JSON file's value, or None if it is absent or damaged."""
        try:
            return json.loads(self.get(path) or b"")
        except ValueError:
            return None

    def put_json(self, path: str, value: Any) -> None:
        self.put(path, (json.dumps(value, indent=1, ensure_ascii=False) + "\n").encode())

    def names(self, folder: str = "") -> list[str]:
        """What a folder holds directly."""
        try:
            paths = self._filesystem.ls(self._full(folder), detail=False)
        except (FileNotFoundError, NotADirectoryError):
            return []
        return sorted(posixpath.basename(path.rstrip("/")) for path in paths)

    def sizes(self, folder: str = "") -> dict[str, int]:
        """Every file below a folder, by its path in the store."""
        start = len(fsspec.core.strip_protocol(self.url)) + 1
        found = self._filesystem.find(self._full(folder), detail=True)
        return {path[start:]: found[path]["size"] for path in sorted(found)}

    def remove(self, path: str) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            self._filesystem.rm(self._full(path), recursive=True)

    def _make_folder_for(self, path: str) -> None:
        if self.is_local:
            Path(self._full(path)).parent.mkdir(parents=True, exist_ok=True)

    def move(self, source: str, target: str) -> None:
        self._make_folder_for(target)
        self._filesystem.mv(self._full(source), self._full(target))

    def link(self, name: str, target: str) -> None:
        """Point `name` at a folder in one step: by a symbolic link, or else by a file that names it.

        Object storage and some disks have no links, and Windows grants them to few.
        """
        if self.is_local:
            draft, link = Path(self._full(f"{_UNFINISHED}/{uuid.uuid4().hex}")), Path(self._full(name))
            with suppress(OSError):
                draft.parent.mkdir(parents=True, exist_ok=True)
                draft.symlink_to(target, target_is_directory=True)
                draft.replace(link)
                return
            if link.is_symlink():
                link.unlink()
        self.put(name, f"{target}\n".encode())

    def followed(self) -> "Store":
        """The folder that this one is a link to, or else itself. It stays put when the link moves on."""
        store = Store(Path(self.url).resolve().as_posix()) if self.is_local else self
        if store._filesystem.isfile(store.url):
            start = store._filesystem.cat_file(store.url, end=200)
            if target := re.fullmatch(rb"([\w/-]+)\s*", start):
                return Store(f"{posixpath.dirname(store.url)}/{target[1].decode()}")
        return store

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep other processes out, where the filesystem has locks that end with their holder."""
        if not self.is_local:
            yield
            return
        self._make_folder_for("_lock")
        try:
            held = FileLock(self._full("_lock")).acquire(blocking=False)
        except Timeout:
            raise LexiphyloError(f"another lexiphylo is working in {self.url}; wait for it to end") from None
        with held:
            self.remove(_UNFINISHED)
            yield

    def write(self, output: Output) -> Part:
        schema, buffer = output.table.file_schema, io.BytesIO()
        absent = {name: None for name in schema if name not in output.frame}
        frame = output.frame.with_columns(**absent).select(schema.names()).cast(schema).rechunk()
        # A fixed row group size keeps the bytes, and so the hash, the same for any number of threads.
        frame.write_parquet(buffer, compression_level=1, row_group_size=2**20)
        content = buffer.getvalue()
        path = f"{folder_of(output.table, output.partition)}/{output.name}.parquet"
        part = Part.of(path, content)
        self._install(part, content)
        return part

    def _install(self, part: Part, content: bytes) -> None:
        if self._intact(part.path, part) is None:
            self.set_aside(part.path)
            self.put(part.path, content)

    def set_aside(self, path: str) -> None:
        """Take a file out of its table, but keep it: going back to earlier settings brings it back."""
        if (content := self.get(path)) is not None:
            self.move(path, _aside(Part.of(path, content)))

    def forget_superseded(self, if_any_of: Sequence[Table], but: Sequence[Table]) -> None:
        """Delete what was set aside, apart from some tables, if that holds files of certain others."""
        names, telling = set(self.names(_SUPERSEDED)), {table.name for table in if_any_of}
        # Release 0.1.0 kept all files side by side, by their hashes, so any of them may be one of those.
        telling |= {name for name in names if re.fullmatch("[0-9a-f]{64}", name)}
        if names & telling:
            # These go last, so that the next run completes an interrupted deletion.
            for name in sorted(names - {table.name for table in but}, key=telling.__contains__):
                self.remove(f"{_SUPERSEDED}/{name}")

    def _intact(self, path: str, part: Part) -> bytes | None:
        content = self.get(path)
        return content if content is not None and Part.of(part.path, content) == part else None

    def recover(self, part: Part, donors: Sequence["Store"]) -> bool:
        """Make sure that a part is here and whole, if need be from a copy. False if there is none."""
        if self._intact(part.path, part) is not None:
            return True
        copies = [(self, _aside(part)), *((donor, part.path) for donor in donors)]
        for store, path in copies:
            if (content := store._intact(path, part)) is not None:
                self._install(part, content)
                return True
        return False

    def read(self, table: Table, parts: Iterable[Part], columns: Sequence[str] | None = None) -> pl.DataFrame:
        """The rows of these parts, each checked against its hash."""
        return self.decode(table, ((part.path, self._intact(part.path, part)) for part in parts), columns)

    def decode(
        self, table: Table, files: Iterable[tuple[str, bytes | None]], columns: Sequence[str] | None
    ) -> pl.DataFrame:
        """Join Parquet files, given by path and content, into one frame with their partition columns.

        A column that was declared after a file was written is null in its rows.
        """
        wanted = list(columns or table.columns)
        frames = [pl.DataFrame(schema=table.schema).select(wanted)]
        for path, content in files:
            try:
                present = pl.read_parquet_schema(content or b"")
                # One column is read in any case, since it tells how many rows there are.
                columns = [name for name in wanted if name in present] or list(present)[:1]
                frame = pl.read_parquet(content or b"", columns=columns)
            except pl.exceptions.PolarsError:
                raise self.damaged(path) from None
            keys = {key: pl.lit(value) for key, value in partition_of(path).items() if key in wanted}
            frames.append(frame.with_columns(**keys))
        return pl.concat(frames, how="diagonal", rechunk=True).select(wanted)

    def damaged(self, path: str) -> LexiphyloError:
        return LexiphyloError(f"{self._full(path)} is missing or damaged; run the job again to restore it")


def _aside(part: Part) -> str:
    return f"{_SUPERSEDED}/{part.table}/{part.sha256}"
