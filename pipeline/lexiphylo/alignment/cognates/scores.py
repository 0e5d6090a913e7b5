"""The probability that two words of a concept are cognate, from a small network over their evidence."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lexiphylo.alignment.cognates.evidence import describe
from lexiphylo.alignment.cognates.regularity import Lexicon, Singles
from lexiphylo.alignment.cognates.weights import read_tables

PACKAGED = Path(__file__).with_name("network.tsv")


class Network(NamedTuple):
    """One hidden layer of rectified units."""

    inputs: Singles
    thresholds: Singles
    outputs: Singles
    bias: Singles

    def __call__(self, features: Singles) -> Singles:
        hidden = features @ self.inputs
        hidden += self.thresholds
        return 0.5 + 0.5 * np.tanh((np.maximum(hidden, 0, out=hidden) @ self.outputs + self.bias) / 2)


@functools.cache
def packaged_network() -> Network:
    return Network(**{name: table.astype(np.float32) for name, table in read_tables(PACKAGED).items()})


def cognacy_squares(words: Lexicon, concepts: np.ndarray, network: Network | None = None) -> list[Singles]:
    """For each concept, a square over its forms. Forms of several languages get their mean probability."""
    judge, summed = network or packaged_network(), np.zeros(len(words.squares), dtype=np.float32)
    for features, one, other in describe(words):
        np.add.at(summed, words.rows[words.forms[one]] + words.forms[other], judge(features))
    sizes = np.bincount(concepts)
    uses = np.split(np.bincount(words.forms).astype(np.float32), np.cumsum(sizes)[:-1])
    squares = []
    for cells, used in zip(np.split(summed, np.cumsum(sizes**2)[:-1]), uses, strict=True):
        square = cells.reshape(len(used), -1)
        square[:] = np.minimum((square + square.T) / np.outer(used, used), 1)
        np.fill_diagonal(square, 1)
        squares.append(square)
    return squares
