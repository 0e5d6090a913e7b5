"""Changing a data folder so that an interruption loses nothing.

Releases are unpacked under `.fetch/`. Only when all are there is the new lock written beside them, as a
journal. Files then move into place, and last the journal becomes the lock file. Each step can be repeated,
so whoever finds a journal completes it.
"""

import os
import shutil
import stat
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import pooch

from lexiphylo.corpus.fetch import host
from lexiphylo.corpus.fetch.host import Host, UnavailableError
from lexiphylo.corpus.fetch.lock import LOCK_FILE, Lock, Release, folder_lock, inside, read_lock
from lexiphylo.errors import LexiphyloError, some_of

_STAGING = ".fetch"
_JOURNAL = ".fetch/journal.json"
_MUTEX = ".fetch.lock"


@contextmanager
def exclusively(data: Path, progress: Callable[[str], None]) -> Iterator[None]:
    """Keep other fetches out of a folder, and complete an interrupted one."""
    data.mkdir(parents=True, exist_ok=True)
    mutex = filelock.FileLock(data / _MUTEX)
    try:
        mutex.acquire(blocking=False)
    except filelock.Timeout:
        progress(f"waiting for another process that uses {data}")
        mutex.acquire()
    try:
        if (data / _JOURNAL).exists():
            _complete(data, progress)
        yield
    finally:
        mutex.release()


@contextmanager
def at_rest(data: str | Path, progress: Callable[[str], None] = lambda _: None) -> Iterator[None]:
    """Hold a folder whole and unchanged while reading it. One that no fetch manages is left untouched."""
    data = Path(data)
    if any((data / name).exists() for name in (LOCK_FILE, _STAGING)) and os.access(data, os.W_OK):
        with exclusively(data, progress):
            yield
    elif (data / _JOURNAL).exists():
        raise LexiphyloError(f"{data} is in the middle of a fetch; have its owner run `lexiphylo fetch`")
    else:
        yield


def is_intact(folder: Path, release: Release) -> bool:
    files = release.files.items()
    return bool(files) and all(_digest(folder / path) == digest for path, digest in files)


def stage(data: Path, name: str, release: Release, host: Host) -> Release:
    """Unpack a release beside the data, or find it there, and return it with its files' hashes."""
    folder = _staged(data, name, release)
    record = folder.with_name(f"{folder.name}.json")
    with suppress(OSError, ValueError):
        earlier = Release.model_validate_json(record.read_bytes())
        if is_intact(folder, earlier) and release.files in ({}, earlier.files):
            return release.model_copy(update={"files": earlier.files})
    folder.mkdir(parents=True, exist_ok=True)
    scratch = folder.with_name(f"{folder.name}.zip")
    files = host.archive(release, scratch, lambda archive: _unpack(archive, folder, release))
    if release.files and files != release.files:
        differing = sorted({path for path, _ in files.items() ^ release.files.items()})
        raise LexiphyloError(
            f"{name} at commit {release.commit[:10]} differs from its lock file in {some_of(differing)}; "
            "check where the lock file and the host come from"
        )
    release = release.model_copy(update={"files": files})
    record.write_text(release.model_dump_json(), encoding="utf-8")
    return release


def install(data: Path, lock: Lock, progress: Callable[[str], None]) -> None:
    """Make the folder hold `lock`, whose releases are each staged or in place already."""
    draft = data / f"{_JOURNAL}.part"
    draft.parent.mkdir(exist_ok=True)
    with draft.open("w", encoding="utf-8") as file:
        print(lock.model_dump_json(indent=1), file=file, flush=True)
        os.fsync(file.fileno())
    draft.replace(data / _JOURNAL)
    _complete(data, progress)


def _complete(data: Path, progress: Callable[[str], None]) -> None:
    before, lock = folder_lock(data).files(), read_lock(data / _JOURNAL)

    def make_way(path: str) -> None:
        """Delete a file only if it is exactly what a fetch put there."""
        if (digest := _digest(data / path)) is None:
            return
        if digest == before.get(path):
            (data / path).unlink()
        else:
            kept = data / "displaced" / digest[:12] / path
            _move(data / path, kept)
            progress(f"{path} is not as it was fetched; it is kept as {kept}")

    for path in sorted(before.keys() - lock.files().keys()):
        make_way(path)
        for parent in Path(path).parents[:-1]:
            with suppress(OSError):
                (data / parent).rmdir()
    for name, release in lock.sources.items():
        for path, digest in release.files.items():
            staged = _staged(data, name, release) / path
            # An unchanged file stays as it is, so a new tag with the same content touches nothing.
            if staged.exists() and _digest(data / name / path) != digest:
                make_way(f"{name}/{path}")
                _move(staged, data / name / path)
    (data / _JOURNAL).replace(data / LOCK_FILE)
    shutil.rmtree(data / _STAGING)


def _unpack(archive: zipfile.ZipFile, folder: Path, release: Release) -> dict[str, str]:
    """Write the plain files of `cldf/` and the licence, and return their hashes."""
    title = f"{release.repository} {release.version}"
    members = {}
    for member in archive.infolist():
        path = member.filename.partition("/")[2]
        is_plain = not member.is_dir() and not stat.S_ISLNK(member.external_attr >> 16)
        if is_plain and (path.startswith("cldf/") or path == "LICENSE"):
            try:
                members[inside(path)] = member
            except ValueError as error:
                raise UnavailableError(f"{title} is unsafe to unpack: {error}") from None
    if not any(path.endswith(".json") for path in members):
        raise UnavailableError(f"{title} has no CLDF metadata in cldf/")
    # zipfile never yields more than a member's declared size, so the sum bounds what is written.
    if sum(member.file_size for member in members.values()) > host.MOST_BYTES:
        raise UnavailableError(f"{title} unpacks to more than the limit of {host.MOST_BYTES:,} bytes")
    for path, member in members.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        with archive.open(member) as source, (folder / path).open("wb") as target:
            shutil.copyfileobj(source, target)
    return {path: pooch.file_hash(folder / path) for path in sorted(members)}


def _staged(data: Path, name: str, release: Release) -> Path:
    return data / _STAGING / name / release.commit


def _digest(path: Path) -> str | None:
    return pooch.file_hash(path) if path.is_file() else None


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)
