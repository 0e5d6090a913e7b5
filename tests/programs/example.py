"""A small result with every kind of name that has broken some program."""

from dataclasses import replace

import numpy as np
from tests.strategies import random_tree

from lexiphylo.characters.files.exchange import exchange_files
from lexiphylo.matrix import MISSING, CharacterMatrix
from lexiphylo.trees.tree import Tree

NAMES = (
    *("Old_English", "Old English", "old english", "Ma'di", "Ma-di", "Ọ̀yọ́", "Русский", "ǃXóõ", "2", "10"),
    *("end", "NA", "Matrix", "Zend", "=(a,b);[c]", "?", "x" * 120),
)
CONCEPTS = ("hand", "to go (on foot)", "ʔ", "end", "all", "2", "Hand", *(f"word {n}" for n in range(193)))


def _tree():
    """Three groups, which meet at the root by branches without a length."""
    joined = random_tree(NAMES, 1)
    parents, lengths, support = joined.parents.copy(), joined.lengths.copy(), joined.support.copy()
    parents[parents == max(joined.children[joined.root])] = joined.root
    lengths[parents == joined.root] = support[parents == joined.root] = np.nan
    return Tree.from_parents(NAMES, parents, lengths, support)


def _matrix():
    rng = np.random.default_rng(0)
    groups = np.tile(np.arange(len(CONCEPTS), dtype=np.int32), 2)
    cells = rng.integers(0, 2, (len(NAMES), len(groups)))
    cells[0, :], cells[1, groups == 1] = 1, MISSING
    labels = tuple(f"{CONCEPTS[group]}:{column}" for column, group in enumerate(groups))
    return CharacterMatrix(NAMES, cells, labels, groups, ascertained=True)


TREE, MATRIX = _tree(), _matrix()
DISTANCES = np.abs(np.subtract.outer(*[np.arange(len(NAMES))] * 2)) / 20
DATED = replace(random_tree(NAMES, 2), support=np.full(2 * len(NAMES) - 1, np.nan))
INTERVALS = np.arange(len(DATED.parents))[:, None] + [0.5, 1.5]
FILES = exchange_files(
    TREE,
    MATRIX,
    DISTANCES,
    [random_tree(NAMES, seed) for seed in range(3)],
    dated=DATED,
    dated_annotations={"height_95%_HPD": INTERVALS},
)


def write(files, folder):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder
