"""Words into sets, by average linkage on their probabilities of cognacy and around any given judgements."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.cognates.evidence import build_lexicon
from lexiphylo.alignment.cognates.regularity import Singles
from lexiphylo.alignment.cognates.scores import Network, cognacy_squares
from lexiphylo.alignment.cognates.segments import Indices, numbered
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.trees.clustering import upgma

#: Groups merge while the mean probability between their forms is at least this.
THRESHOLD = 0.45

#: Distances are 2 less the probability. These two lie beyond any mean of them.
_TOGETHER, _APART = 0.0, 1e12


def find_sets(
    words: pl.DataFrame, model: PairHMM, threshold: float = THRESHOLD, network: Network | None = None
) -> tuple[pl.DataFrame, list[Singles]]:
    """Add each row's `form` and `set`, both numbered in order of concept. Also give `cognacy_squares`.

    Beside `language`, `concept` and `tokens`, rows have a `source`, the `given` ids that it assigns them (or
    null), and a `word`. Rows of one word, which are its morphemes, are kept apart unless they are identical.
    """
    words = words.with_columns(form=numbered("concept", "tokens"))
    lexicon, concepts = build_lexicon(words, model)
    squares = cognacy_squares(lexicon, concepts, network)

    # A form without a judgement takes that of an identical one.
    judgement = pl.when(pl.col("given").is_not_null()).then(pl.struct("source", "given").rank("dense"))
    words = words.with_columns(judgement=judgement).with_columns(
        pl.col("judgement").fill_null(pl.col("judgement").min().over("form"))
    )
    words = words.with_columns(unit=numbered("form", "judgement"))
    units = words.sort("unit", "given", nulls_last=True).unique("unit", keep="first", maintain_order=True)
    forms, judged = units["form"].to_numpy(), units.select("source", "given").rows()
    together = words.select("word", "unit", "form").filter(pl.col("word").is_duplicated())
    apart = together.join(together, on="word").filter(pl.col("form") != pl.col("form_right"))
    clashes = apart.select("unit", "unit_right").sort("unit").to_numpy()

    starts, sets = np.searchsorted(concepts[forms], np.arange(len(squares) + 1)), np.empty_like(forms)
    for square, start, stop in zip(squares, starts[:-1], starts[1:], strict=True):
        own = forms[start:stop] - forms[start]
        distances = 2 - square[np.ix_(own, own)].astype(np.float64)
        low, high = np.searchsorted(clashes[:, 0], [start, stop])
        distances[tuple(clashes[low:high].T - start)] = _APART
        _impose(distances, judged[start:stop])
        sets[start:stop] = start + _cut(distances, 2 - threshold)
    numbers = np.unique(sets, return_inverse=True)[1][words["unit"].to_numpy()]
    return words.drop("judgement", "unit").with_columns(set=numbers), squares


def _impose(distances: NDArray[np.float64], judged: list[tuple[Any, ...]]) -> None:
    """Within a source, the same ids join two words, and ids that have nothing in common part them."""
    members: dict[str, dict[frozenset[str], list[int]]] = defaultdict(lambda: defaultdict(list))
    for unit, (source, given) in enumerate(judged):
        if given is not None:
            members[source][frozenset(given)].append(unit)
    for groups in members.values():
        ids = {name: index for index, name in enumerate(frozenset().union(*groups))}
        holds = np.zeros((len(groups), len(ids)), dtype=np.float32)
        for row, names in enumerate(groups):
            holds[row, [ids[name] for name in names]] = 1
        group = np.repeat(np.arange(len(groups)), list(map(len, groups.values())))
        units = np.concatenate(list(groups.values()))
        cells = np.ix_(units, units)
        inferred = np.where((holds @ holds.T)[np.ix_(group, group)] > 0, distances[cells], _APART)
        distances[cells] = np.where(group[:, None] == group, _TOGETHER, inferred)


def _cut(distances: NDArray[np.float64], limit: float) -> Indices:
    """For each item, the first item of its cluster."""
    count = len(distances)
    if distances.max() <= limit:
        return np.zeros(count, dtype=np.int64)
    tree = upgma(list(map(str, range(count))), distances)
    parents, heights = tree.parents.tolist(), [0.0] * len(tree.parents)
    for node, length in enumerate(tree.lengths[:-1].tolist()):
        heights[parents[node]] = heights[node] + length
    tops = list(range(len(parents)))
    for node in reversed(range(tree.root)):
        if 2 * heights[parents[node]] <= limit:
            tops[node] = tops[parents[node]]
    _, firsts, clusters = np.unique(tops[:count], return_index=True, return_inverse=True)
    return firsts[clusters]
