"""Word lists for the tests of the analysis."""

import numpy as np
import polars as pl
from tests.conftest import CHECKOUT

EXAMPLE = CHECKOUT / "examples" / "europe.csv"
_CONSONANTS, _VOWELS = list("ptkbdgmnslrwjh"), list("aeiou")


def europe():
    return pl.read_csv(EXAMPLE, skip_rows=1, infer_schema=False)


def family(prefix, languages, seed, concepts=60):
    """A wide table whose languages branch off one by one, each a step further from the first."""
    random = np.random.default_rng(seed)

    def word():
        return "".join(
            random.choice(_CONSONANTS) + random.choice(_VOWELS) for _ in range(random.integers(2, 4))
        )

    def changed(words):
        return [word() if random.random() < 0.12 else old for old in words]

    stem, columns = [word() for _ in range(concepts)], {"Concept": [f"c{n}" for n in range(concepts)]}
    for number in range(languages):
        columns[f"{prefix}{number}"], stem = changed(stem), changed(stem)
    return pl.DataFrame(columns)


def side_by_side(*tables):
    return pl.concat([tables[0], *(table.drop("Concept") for table in tables[1:])], how="horizontal")


def shuffled(table, seed):
    """With the words dealt at random over all cells."""
    cells = np.random.default_rng(seed).permutation(table.drop("Concept").to_numpy().ravel())
    return table.select("Concept").hstack(
        pl.DataFrame(cells.reshape(len(table), -1).tolist(), table.columns[1:], orient="row")
    )
