"""The lock file: which release of each source a data folder holds, and the hash of every file."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError

from lexiphylo.errors import LexiphyloError

LOCK_FILE = "sources.lock.json"

#: One part of a folder's or a repository's name. It cannot be `..`, since it starts with no dot.
WORD = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}"


def inside(path: str) -> str:
    """Pass a relative path only if it stays within its folder, on any system."""
    if {"", ".", ".."} & set(path.split("/")) or set("\\:\0") & set(path):
        raise ValueError(f"the path {path!r} could lead outside its folder")
    return path


Name = Annotated[str, StringConstraints(pattern=rf"^(grambank|glottolog|lexibank/{WORD})$")]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class Release(BaseModel):
    """One state of a repository. `files` is empty until it has been downloaded."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    repository: Annotated[str, StringConstraints(pattern=rf"^{WORD}/{WORD}$")]
    version: str
    commit: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}$")]
    files: dict[Annotated[str, AfterValidator(inside)], Digest] = {}


class Lock(BaseModel):
    """Releases by the folder they fill. `missing` names the word lists that could not be had."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1] = 1
    official_list: Release | None = None
    sources: dict[Name, Release]
    missing: list[Name] = []

    def files(self) -> dict[str, str]:
        """The SHA-256 of every file, by its path in the data folder."""
        return {
            f"{name}/{path}": digest
            for name, release in self.sources.items()
            for path, digest in release.files.items()
        }


def read_lock(path: str | Path) -> Lock:
    try:
        return Lock.model_validate_json(Path(path).read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(repr, first["loc"]), first["msg"]])
    except UnicodeDecodeError:
        cause = "not UTF-8"
    raise LexiphyloError(
        f"{path} is not a lock file of `lexiphylo fetch` ({cause}); restore it, or fetch without it"
    )


def folder_lock(data: Path) -> Lock:
    """What earlier fetches put in a folder."""
    return read_lock(data / LOCK_FILE) if (data / LOCK_FILE).exists() else Lock(sources={})
