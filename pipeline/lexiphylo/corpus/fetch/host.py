"""GitHub without its API, whose 60 anonymous requests an hour would not cover the datasets once.

Releases are found in git's reference advertisement, one unpaged reply for each repository.
"""

import io
import os
import re
import threading
import time
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, TypeVar

import requests
import tenacity
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from lexiphylo.corpus.fetch.lock import Release
from lexiphylo.errors import LexiphyloError

ATTEMPTS = 5
FIRST_PAUSE_SECONDS = 1.0
#: What GitHub asks of a client that it limits without saying for how long.
RATE_LIMIT_SECONDS = 60.0
LONGEST_WAIT_SECONDS = 600
MOST_BYTES = 4 * 2**30

_RELEASE_TAG = re.compile(r"refs/tags/([vV]?\.?(\d{1,9}(?:\.\d{1,9})*))")

Result = TypeVar("Result")


class UnavailableError(LexiphyloError):
    """The host says that there is no such thing, so asking again will not help."""


class _BadReplyError(Exception):
    """A reply that is not whole, though its transfer seemed to succeed."""


class Host:
    """Requests to one host. Threads share it, so that one rate limit pauses them all."""

    def __init__(self, address: str | None, progress: Callable[[str], None]) -> None:
        self.address = (address or os.environ.get("LEXIPHYLO_GITHUB") or "https://github.com").rstrip("/")
        if not re.match(r"https?://[^/]", self.address):
            raise LexiphyloError(f"{self.address!r} is not a web address; start it with https://")
        self.stopped = threading.Event()
        self._progress = progress
        self._resume_at = 0.0

    def newest(self, repository: str) -> Release:
        """The highest version tag, or the default branch of a repository that has none."""
        references = self._get(
            f"{repository}.git/info/refs?service=git-upload-pack",
            io.BytesIO(),
            lambda reply: parse_references(reply.read()),
        )
        tags = [
            (tuple(map(int, match[2].split("."))), match[1], commit)
            for name, commit in references.items()
            if (match := _RELEASE_TAG.fullmatch(name))
        ]
        if not tags and "HEAD" not in references:
            raise UnavailableError(f"{self.address}/{repository} is empty")
        _, version, commit = max(tags) if tags else ((), "HEAD", references["HEAD"])
        return Release(repository=repository, version=version, commit=commit)

    def read(self, release: Release, path: str) -> bytes:
        address = f"{release.repository}/raw/{release.commit}/{path}"
        return self._get(address, io.BytesIO(), lambda reply: reply.read())

    def archive(self, release: Release, scratch: Path, unpack: Callable[[zipfile.ZipFile], Result]) -> Result:
        """Download and unpack a release, again if unpacking shows damage."""

        def opened(reply: IO[bytes]) -> Result:
            try:
                with zipfile.ZipFile(reply) as archive:
                    return unpack(archive)
            except (zipfile.BadZipFile, zlib.error, EOFError) as error:
                raise _BadReplyError(f"a damaged archive: {error}") from None

        try:
            with scratch.open("w+b") as file:
                return self._get(f"{release.repository}/archive/{release.commit}.zip", file, opened)
        finally:
            scratch.unlink(missing_ok=True)

    def _get(self, path: str, file: IO[bytes], interpret: Callable[[IO[bytes]], Result]) -> Result:
        url = f"{self.address}/{path}"

        def attempt() -> Result:
            self.stopped.wait(max(0.0, self._resume_at - time.time()))
            try:
                self._download(url, file)
            except requests.HTTPError as error:
                self._heed(error.response, url)
                raise
            file.seek(0)
            return interpret(file)

        transient = (requests.RequestException, _BadReplyError)
        try:
            return tenacity.Retrying(
                retry=tenacity.retry_if_exception_type(transient),
                stop=tenacity.stop_after_attempt(ATTEMPTS),
                wait=tenacity.wait_exponential(FIRST_PAUSE_SECONDS),
                sleep=self.stopped.wait,  # type: ignore[arg-type]
                reraise=True,
            )(attempt)
        except transient as error:
            raise LexiphyloError(
                f"{url} failed {ATTEMPTS} times ({_cause(error)}); check the network and fetch again, "
                "which continues from here, or give a folder that has the data with --data"
            ) from None

    def _download(self, url: str, file: IO[bytes]) -> None:
        """Replace a file's content by a bounded reply, for as long as the fetch goes on."""
        file.seek(0)
        file.truncate()
        self._check_not_stopped()
        with requests.Session() as session:
            # Proxies and certificates come from the environment, but no password from ~/.netrc.
            settings = session.merge_environment_settings(url, {}, True, None, None)
            session.trust_env = False
            with session.get(url, timeout=60, headers={"User-Agent": "lexiphylo"}, **settings) as reply:
                reply.raise_for_status()
                for chunk in reply.iter_content(2**16):
                    self._check_not_stopped()
                    if file.tell() + len(chunk) > MOST_BYTES:
                        raise UnavailableError(f"{url} is larger than the limit of {MOST_BYTES:,} bytes")
                    file.write(chunk)

    def _check_not_stopped(self) -> None:
        if self.stopped.is_set():
            raise LexiphyloError("the fetch was stopped; run it again to continue")

    def _heed(self, response: requests.Response, url: str) -> None:
        """Give up on what is gone, and hold back every thread for as long as the host asks."""
        # GitHub answers git's requests for a deleted repository as for a private one, with 401.
        if response.status_code in (401, 404, 410, 451):
            raise UnavailableError(f"{url} is gone or private (HTTP {response.status_code})")
        if (seconds := _wait_asked(response)) > LONGEST_WAIT_SECONDS:
            raise LexiphyloError(
                f"{self.address} limits requests for another {seconds / 60:.0f} minutes; "
                "fetch again then, which continues from here"
            )
        if seconds > 0:
            self._progress(f"{self.address} limits requests; waiting {seconds:.0f} s")
            self._resume_at = max(self._resume_at, time.time() + seconds)


def parse_references(reply: bytes) -> dict[str, str]:
    """The commit of each reference, from the length-prefixed lines of gitprotocol-http(5)."""
    references, position, flushes = {}, 0, 0
    while flushes < 2:
        prefix = reply[position : position + 4]
        if not re.fullmatch(rb"[0-9a-f]{4}", prefix):
            raise _BadReplyError("not a whole list of git references")
        length = max(4, int(prefix, 16))
        flushes += prefix == b"0000"
        # An annotated tag is followed by `NAME^{}`, which gives the commit that it stands for.
        if line := re.match(rb"([0-9a-f]{40}) ([^\0\n^]+)", reply[position + 4 : position + length]):
            references[line[2].decode(errors="replace")] = line[1].decode()
        position += length
    return references


def _wait_asked(response: requests.Response) -> float:
    headers = response.headers
    try:
        if "retry-after" in headers:
            return Retry().parse_retry_after(headers["retry-after"])
        if headers.get("x-ratelimit-remaining") == "0":
            return int(headers["x-ratelimit-reset"]) - time.time()
    except (InvalidHeader, KeyError, ValueError):
        return RATE_LIMIT_SECONDS
    return RATE_LIMIT_SECONDS if response.status_code in (403, 429) else 0


def _cause(error: Exception) -> str:
    if isinstance(error, requests.HTTPError):
        return f"HTTP {error.response.status_code}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the reply was cut short"
    return str(error) if isinstance(error, _BadReplyError) else type(error).__name__
