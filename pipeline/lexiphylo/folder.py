"""The one way in which results are written: a command replaces only its own files, and only if unedited."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from lexiphylo.errors import LexiphyloError, some_of

#: Lists the checksums of what a command wrote, by file name. Two commands may use the same file name.
RECORD = ".lexiphylo-{command}.json"


class Folder(Protocol):
    """Files by their paths, on a disk or elsewhere."""

    @property
    def url(self) -> str: ...

    def get(self, path: str) -> bytes | None:
        """A file's content, or None if there is no such file."""

    def put(self, path: str, content: bytes) -> None:
        """Write a file whole or not at all."""

    def remove(self, path: str) -> None: ...


@dataclass(frozen=True)
class _Directory:
    url: str

    def get(self, path: str) -> bytes | None:
        file = Path(self.url, path)
        if file.is_symlink() or file.is_dir():
            # No command makes these, so they must match no content.
            return secrets.token_bytes()
        return file.read_bytes() if file.exists() else None

    def put(self, path: str, content: bytes) -> None:
        Path(self.url, path).parent.mkdir(parents=True, exist_ok=True)
        write_whole(Path(self.url, path), content)

    def remove(self, path: str) -> None:
        Path(self.url, path).unlink()


def check_folder(folder: Path | Folder, names: Iterable[str], command: str) -> None:
    """Fail if writing these files would destroy one that `command` did not make, or that was edited since."""
    _refuse(_opened(folder), foreign_files(folder, names, command))


def foreign_files(folder: Path | Folder, names: Iterable[str], command: str) -> list[str]:
    """Those of these files that exist, but not as `command` wrote them."""
    record = recorded_files(folder, command)
    found = _digests(_opened(folder), names)
    return [name for name, digest in found.items() if digest not in record.get(name, ())]


def recorded_files(folder: Path | Folder, command: str) -> dict[str, list[str]]:
    """The checksums of each file that `command` wrote."""
    try:
        record = json.loads(_opened(folder).get(RECORD.format(command=command)) or b"")
        # A record comes with its folder, perhaps from a stranger, and has no say outside of it.
        inside = (name for name in record if not Path(name).anchor and ".." not in Path(name).parts)
        return {name: list(record[name]) for name in inside}
    except (ValueError, TypeError):
        return {}


def write_folder(folder: Path | Folder, files: Mapping[str, bytes | None], command: str) -> None:
    """Write each file whole or not at all, and none of them if one would destroy something.

    None stands for a file that these results lack: an earlier one goes, unless it is not the command's own.
    """
    folder, record = _opened(folder), recorded_files(folder, command)
    before = _digests(folder, files)
    after = {name: _digest(content) for name, content in files.items() if content is not None}
    foreign = [name for name in before if before[name] not in (after.get(name), *record.get(name, ()))]
    _refuse(folder, [name for name in foreign if name in after])
    for name in before.keys() - after.keys() - set(foreign):
        folder.remove(name)
    record = {name: digests for name, digests in record.items() if name not in files}
    # Recorded first, beside the checksums of the files about to go, so that an interruption blocks no rerun.
    record |= {name: sorted({digest, before.get(name, digest)}) for name, digest in after.items()}
    folder.put(RECORD.format(command=command), json.dumps(record, indent=1).encode())
    for name, content in files.items():
        if content is not None:
            folder.put(name, content)


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one step, whoever made it."""
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _opened(folder: Path | Folder) -> Folder:
    if not isinstance(folder, Path):
        return folder
    if folder.exists() and not folder.is_dir():
        raise LexiphyloError(f"{folder} is a file; give a folder for the results")
    return _Directory(str(folder))


def _refuse(folder: Folder, foreign: list[str]) -> None:
    if foreign:
        raise LexiphyloError(
            f"{folder.url} holds {some_of(foreign)}, made elsewhere or edited since; "
            "move them, or choose another folder"
        )


def _digests(folder: Folder, names: Iterable[str]) -> dict[str, str]:
    return {name: _digest(content) for name in names if (content := folder.get(name)) is not None}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
