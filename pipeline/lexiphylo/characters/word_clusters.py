"""Characters for whole words, to set beside those for the columns of their alignment.

Within one family, replaced words say more about descent than single sounds do, since the same sound change
often happens twice. So words are also grouped by how much the pair HMM finds them alike.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.likeness import score_square
from lexiphylo.characters.binarise import binarise
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.clustering import upgma

#: Groups merge while their words' mean log-odds reach the level. No single level suits every family.
LEVELS = (0, 2, 4)

#: Each cluster's character is repeated, since its words already count for about as many columns.
WEIGHT = 4

#: Log-odds are held to this range, so that long words do not outweigh short ones in a mean.
_LOWEST, _HIGHEST = -5, 8


def cluster_words(words: list[str], model: PairHMM) -> NDArray[np.int64]:
    """For each of the `LEVELS`, each word's cluster by average linkage, numbered from 0."""
    count = len(words)
    if count < 2:
        return np.zeros((len(LEVELS), count), dtype=np.int64)
    distances = _HIGHEST - score_square(model, words).clip(_LOWEST, _HIGHEST)
    tree = upgma(list(map(str, range(count))), distances)
    parents, heights = tree.parents.tolist(), [0.0] * len(tree.parents)
    for node, length in enumerate(tree.lengths[:-1].tolist()):
        heights[parents[node]] = heights[node] + length
    clusters = []
    for level in LEVELS:
        top = list(range(len(parents)))
        for node in reversed(range(tree.root)):
            if 2 * heights[parents[node]] <= _HIGHEST - level:
                top[node] = top[parents[node]]
        clusters.append(np.unique(top[:count], return_inverse=True)[1])
    return np.array(clusters)


def with_clusters(matrix: CharacterMatrix, words: pl.DataFrame, model: PairHMM) -> CharacterMatrix:
    """The matrix of these words, followed by a character for each of their clusters."""
    assert matrix.labels is not None and matrix.groups is not None
    row_of = {name: row for row, name in enumerate(matrix.taxa)}
    blocks, labels, groups = [matrix.cells], list(matrix.labels), matrix.groups.tolist()
    distinct = words.select("concept", "language", "asjp").unique().sort(pl.all())
    by_concept = distinct.group_by("concept", maintain_order=True).agg("language", "asjp")
    for group, (concept, languages, forms) in enumerate(by_concept.iter_rows()):
        rows = np.array([row_of[name] for name in languages])
        for level, clusters in zip(LEVELS, cluster_words(forms, model), strict=True):
            keys, cells = binarise(rows, clusters, len(row_of))
            blocks.append(cells.repeat(WEIGHT, axis=1))
            labels += [
                f"{concept}:cluster{level}.{key + 1}.{copy + 1}"
                for key in keys.tolist()
                for copy in range(WEIGHT)
            ]
            groups += [group] * (WEIGHT * len(keys))
    return CharacterMatrix(matrix.taxa, np.hstack(blocks), tuple(labels), np.array(groups, dtype=np.int32))
