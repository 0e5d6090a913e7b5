"""Learnt weights as text: each line has a table's name, a tab, and one of its rows."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def read_tables(path: Path) -> dict[str, NDArray[np.float64]]:
    """Tables of one row come as vectors."""
    rows: dict[str, list[list[float]]] = {}
    for name, *cells in map(str.split, path.read_text("utf-8").splitlines()):
        rows.setdefault(name, []).append(list(map(float, cells)))
    return {name: np.array(table if table[1:] else table[0]) for name, table in rows.items()}


def write_tables(path: Path, tables: Mapping[str, NDArray[np.floating]]) -> None:
    lines = (
        "\t".join([name, *(f"{value:.4g}" for value in row)]) + "\n"
        for name, table in tables.items()
        for row in np.atleast_2d(table)
    )
    path.write_text("".join(lines), "utf-8")
