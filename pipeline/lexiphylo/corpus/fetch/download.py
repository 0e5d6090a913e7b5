"""Bring a folder to the newest Lexibank, Grambank and Glottolog, or to what a lock file records."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import pooch

from lexiphylo.corpus.fetch.folder import exclusively, install, is_intact, stage
from lexiphylo.corpus.fetch.host import Host, UnavailableError
from lexiphylo.corpus.fetch.lock import WORD, Lock, Release, folder_lock, read_lock
from lexiphylo.errors import LexiphyloError, some_of

LIST_REPOSITORY = "lexibank/lexibank-analysed"
LIST_FILE = "etc/lexibank.tsv"
REFERENCES = {"glottolog": "glottolog/glottolog-cldf", "grambank": "grambank/grambank"}

#: The official list's own tools download by DOI, so a wrong owner goes unnoticed there.
_CORRECTIONS = {"idssegmented/keypano": "intercontinental-dictionary-series/keypano"}
_CONNECTIONS = 6


@dataclass(frozen=True)
class Change:
    """A source that is `added`, `updated`, `restored` or `removed`, with its versions before and after."""

    source: str
    action: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        versions = dict.fromkeys(filter(None, (self.before, self.after)))
        return f"{self.action} {self.source} {' -> '.join(versions)}"


def data_folder(data: str | Path | None = None) -> Path:
    """The folder given, or else the one in the user's cache."""
    return pooch.os_cache("lexiphylo") / "data" if data is None else Path(data).expanduser()


def fetch(
    data: str | Path | None = None,
    *,
    lock: str | Path | None = None,
    dry_run: bool = False,
    progress: Callable[[str], None] = lambda _: None,
    **options: Any,
) -> Path:
    """Bring `data` to the newest releases, or to those of the lock file `lock`, and return the folder.

    `dry_run` only tells `progress` what would change. `options` are those of `fetch_changes`.
    """
    changes = fetch_changes(data, lock=lock, dry_run=dry_run, progress=progress, **options)
    for change in changes if dry_run else ():
        progress(f"would be {change}")
    return data_folder(data)


def fetch_changes(
    data: str | Path | None = None,
    *,
    lock: str | Path | None = None,
    dry_run: bool = False,
    allow_missing: bool = False,
    github: str | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> list[Change]:
    """Do as `fetch` does, but return what changed or, in a dry run, what would.

    `allow_missing` goes on without word lists that cannot be had. `github` is the address of a mirror.
    """
    folder, host = data_folder(data), Host(github, progress)
    pinned = None if lock is None else read_lock(lock)
    with nullcontext() if dry_run else exclusively(folder, progress):
        held = folder_lock(folder)
        intact = {name for name, release in held.sources.items() if is_intact(folder / name, release)}
        lost: dict[str, str] = {}

        def each(names: Iterable[str], get: Callable[[str], Release]) -> dict[str, Release]:
            """Releases by name. For one that cannot be had, the copy in the folder stands in."""
            found, failures = _in_parallel(names, get, host)
            for name, cause in sorted(failures.items()):
                if pinned:
                    raise LexiphyloError(f"{cause}; restore {name} from a copy, or fetch without --lock")
                if name in intact:
                    progress(f"{cause}; keeping {name} {_label(held.sources[name])}")
                    found[name] = held.sources[name]
                elif name in REFERENCES:
                    raise LexiphyloError(f"{cause}; give a folder that has {name} with --data")
                else:
                    lost[name] = cause
            return found

        if pinned:
            wanted = dict(pinned.sources)
        else:
            official_list, repositories = _repositories(host)
            progress(f"looking for releases of {len(repositories)} sources")
            wanted = each(repositories, lambda name: host.newest(repositories[name]))
        for name, release in wanted.items():
            if name in held.sources and held.sources[name].commit == release.commit and not release.files:
                wanted[name] = release.model_copy(update={"files": held.sources[name].files})

        def download(name: str) -> Release:
            progress(f"downloading {name} {_label(wanted[name])}")
            return stage(folder, name, wanted[name], host)

        if not dry_run:
            needed = [n for n in wanted if n not in intact or wanted[n].files != held.sources[n].files]
            wanted |= each(needed, download)
        if not allow_missing and (unexpected := sorted(lost.keys() - held.missing)):
            raise LexiphyloError(
                f"{some_of(unexpected)} cannot be had ({lost[unexpected[0]]}); "
                f"to go on without, run `lexiphylo fetch --data {folder} --allow-missing`"
            )
        for name, cause in lost.items():
            progress(f"{cause}; going on without {name}")
        sources = {name: wanted[name] for name in sorted(wanted.keys() - lost.keys())}
        if pinned:
            result = pinned.model_copy(update={"sources": sources})
        else:
            result = Lock(official_list=official_list, sources=sources, missing=sorted(lost))
        changes = _changes(held.sources, sources, intact)
        if not dry_run and (changes or result != held):
            install(folder, result, progress)
    return changes


def parse_list(content: bytes) -> dict[str, str]:
    """The repository of each word list in a table like the official one, by the folder it fills."""
    rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig", "replace"), newline=""), delimiter="\t")
    repositories = {}
    try:
        for row in rows:
            cells = [(row.get(column) or "").strip() for column in ("ID", "Organization", "Dataset")]
            if not any(cells):
                continue
            if not all(re.fullmatch(WORD, cell) for cell in cells):
                raise csv.Error(f"line {rows.line_num} has no usable ID, Organization and Dataset")
            repository = f"{cells[1]}/{cells[2]}"
            repositories[f"lexibank/{cells[0]}"] = _CORRECTIONS.get(repository, repository)
        if not repositories:
            raise csv.Error("it names no dataset")
    except csv.Error as error:
        raise LexiphyloError(
            f"{LIST_FILE} of {LIST_REPOSITORY} cannot be read ({error}); upgrade lexiphylo, or use --lock"
        ) from None
    return repositories


def extra_repositories() -> dict[str, str]:
    """Word lists that the official list lacks. ASJP is among them, with half of all the languages."""
    return parse_list(resources.files(__package__).joinpath("extra.tsv").read_bytes())


def _repositories(host: Host) -> tuple[Release, dict[str, str]]:
    try:
        release = host.newest(LIST_REPOSITORY)
        official = parse_list(host.read(release, LIST_FILE))
    except UnavailableError as error:
        raise LexiphyloError(f"{error}; check the host's address, or use --lock") from None
    return release, REFERENCES | extra_repositories() | official


def _in_parallel(
    names: Iterable[str], get: Callable[[str], Release], host: Host
) -> tuple[dict[str, Release], dict[str, str]]:
    """What `get` gives for each name, and why the rest are unavailable. Any other failure stops all."""
    found, failures = {}, {}
    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        try:
            futures = {pool.submit(get, name): name for name in names}
            for future in as_completed(futures):
                try:
                    found[futures[future]] = future.result()
                except UnavailableError as error:
                    failures[futures[future]] = str(error)
        except BaseException:
            host.stopped.set()
            pool.shutdown(cancel_futures=True)
            raise
    return dict(sorted(found.items())), failures


def _changes(before: Mapping[str, Release], after: Mapping[str, Release], intact: set[str]) -> list[Change]:
    changes = []
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        if old != new or name not in intact:
            action = "added" if not old else "removed" if not new else "restored" if old == new else "updated"
            changes.append(Change(name, action, _label(old) if old else None, _label(new) if new else None))
    return changes


def _label(release: Release) -> str:
    return release.commit[:10] if release.version == "HEAD" else release.version
