"""See the package as it would be after an edit, without changing a file."""

from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from lexiphylo.kernels import identity


@contextmanager
def edited(file, old=None, new="\nEDITED = 1\n", caching=()):
    """`new` replaces `old`, or else is appended. `caching` has further modules that remember source."""
    target, read_bytes = identity.PACKAGE / file, Path.read_bytes
    text = target.read_text(encoding="utf-8")
    assert old is None or old in text
    content = (text + new if old is None else text.replace(old, new)).encode()

    def forget():
        for module in (identity, *caching):
            for value in vars(module).values():
                getattr(value, "cache_clear", int)()

    forget()
    try:
        with (
            patch.object(Path, "read_bytes", lambda path: content if path == target else read_bytes(path)),
            patch.object(Path, "read_text", lambda path, encoding: path.read_bytes().decode(encoding)),
        ):
            yield
    finally:
        forget()
