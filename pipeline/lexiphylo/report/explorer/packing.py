"""Data as compressed text, which `static/data.js` opens only when it is needed."""

import base64
import json
import zlib
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike


def pack(data: object) -> str:
    return _deflated(json.dumps(data, separators=(",", ":"), allow_nan=False).encode())


def pack_numbers(numbers: ArrayLike) -> tuple[int, str]:
    """Natural numbers, with the bytes that each takes."""
    array = np.asarray(numbers)
    width = np.min_scalar_type(int(array.max(initial=0))).itemsize
    return width, _deflated(array.astype(f"<u{width}").tobytes())


def position(column: str, names: Sequence[str]) -> pl.Expr:
    """Each value's place among `names`, or null."""
    return pl.col(column).cast(pl.String).cast(pl.Enum(names), strict=False).to_physical().cast(pl.Int64)


def _deflated(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content, 4)).decode()
