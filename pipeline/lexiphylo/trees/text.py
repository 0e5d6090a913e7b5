"""The text of a tree or matrix file, gzipped or not."""

import gzip
import io
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from lexiphylo.errors import LexiphyloError

#: The most text that is read, after unzipping: some 7,000 languages by 280,000 characters.
MOST_BYTES = 2_000_000_000

_GZIP_MAGIC = b"\x1f\x8b"

Parsed = TypeVar("Parsed")


def parse_file(path: Path, parse: Callable[[str], Parsed]) -> Parsed:
    """What `parse` makes of a file's text. Every error names the file."""
    try:
        return parse(_read_text(path))
    except UnicodeDecodeError:
        raise LexiphyloError(f"{path} is not UTF-8 text; unpack it, or save it as UTF-8") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise LexiphyloError(f"{path} is a damaged or incomplete gzip file; copy it again") from None
    except LexiphyloError as error:
        raise LexiphyloError(f"{path}: {error}") from None


def _read_text(path: Path) -> str:
    too_large = LexiphyloError(f"more than {MOST_BYTES:,} bytes of text; use fewer taxa, characters or trees")
    if path.stat().st_size > MOST_BYTES:
        raise too_large
    data = path.read_bytes()
    if data.startswith(_GZIP_MAGIC):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise too_large
    return data.decode("utf-8-sig")
