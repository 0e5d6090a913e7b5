"""Between arrays and the rows of `PARAMETERS`."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.learning import PARAMETERS


def parameter_rows(
    name: str, values: object, first: pl.Series | None = None, second: pl.Series | None = None
) -> pl.DataFrame:
    """One row for a number, or one for each value of an array."""
    frame = pl.DataFrame({"value": np.atleast_1d(np.asarray(values, np.float64))})
    return frame.select(parameter=pl.lit(name), first=first, second=second, value="value").cast(PARAMETERS)


def triangle_rows(name: str, square: NDArray[np.floating], keys: pl.Series) -> pl.DataFrame:
    """A symmetric matrix, with a row for each unordered pair of `keys`."""
    a, b = np.triu_indices(len(keys))
    return parameter_rows(name, square[a, b], keys.gather(a), keys.gather(b))


def rows_named(parameters: pl.DataFrame, name: str) -> pl.DataFrame:
    return parameters.filter(pl.col("parameter") == name)


def read_triangle(parameters: pl.DataFrame, name: str, keys: pl.Series) -> NDArray[np.float64]:
    """The matrix that `triangle_rows` stored, in whatever order its rows have come back."""
    rows = rows_named(parameters, name)
    a, b = positions(rows["first"], keys), positions(rows["second"], keys)
    square = np.zeros((len(keys), len(keys)))
    square[a, b] = square[b, a] = rows["value"].to_numpy()
    return square


def positions(names: pl.Series, keys: pl.Series) -> NDArray[np.int64]:
    return names.cast(pl.Enum(keys)).to_physical().to_numpy().astype(np.int64)
