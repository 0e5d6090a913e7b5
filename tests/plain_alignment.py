"""Slow and obvious versions of the alignment kernels, and inputs for them."""

import itertools
import math
from fractions import Fraction

import numpy as np
import polars as pl
from hypothesis import strategies as st

from lexiphylo.alignment.encoding import SOUNDS
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.sounds.alphabet import ASJP


def asjp_words(longest, letters="ptkaiu7!"):
    return st.text(letters, min_size=1, max_size=longest)


def random_words(rng, count, longest=8, letters="ptkmaiu"):
    return ["".join(rng.choice(list(letters), rng.integers(1, longest + 1))) for _ in range(count)]


def word_frame(rows):
    return pl.DataFrame(rows, schema=dict.fromkeys(["language", "concept", "asjp"], pl.String), orient="row")


def symmetric_noise(rng, size):
    noise = rng.normal(size=size)
    match = noise[: SOUNDS**2].reshape(SOUNDS, SOUNDS)
    match[:] = (match + match.T) / 2
    return noise


def random_model(seed):
    start = PairHMM.untrained(np.full(SOUNDS, 1 / SOUNDS)).values
    return PairHMM.from_logits(start + 0.5 * symmetric_noise(np.random.default_rng(seed), len(start)))


def all_paths(height, width):
    """Every string of the states M, X and Y that spends both words, with no X next to a Y."""
    if height == width == 0:
        return [""]
    steps = [("M", 1, 1), ("X", 1, 0), ("Y", 0, 1)]
    return [
        path + state
        for state, down, across in steps
        if height >= down and width >= across
        for path in all_paths(height - down, width - across)
        if path[-1:] + state not in ("XY", "YX")
    ]


def log_moves(model):
    (stay, leave, end), (close, extend, gap_end) = model["after_match"], model["after_gap"]
    moves = {"MM": stay, "MX": leave - math.log(2), "MY": leave - math.log(2), "M$": end}
    for gap in "XY":
        moves |= {gap + "M": close, gap + gap: extend, gap + "$": gap_end}
    return moves


def log_null(model, word):
    go_on, stop = model["null_length"]
    return stop + sum(go_on + model["null"][ASJP.index(sound)] for sound in word)


def path_log_odds(model, first, second, path):
    moves, one, other = log_moves(model), map(ASJP.index, first), map(ASJP.index, second)
    total = sum(moves[a + b] for a, b in itertools.pairwise(f"M{path}$"))
    for state in path:
        if state == "M":
            total += model["match"][next(one), next(other)]
        else:
            total += model["gap"][next(one if state == "X" else other)]
    return total - log_null(model, first) - log_null(model, second)


def forward_log_odds(model, first, second):
    """The textbook recursion, in logarithms."""
    moves, cells = log_moves(model), {(0, 0, "M"): 0.0}

    def into(state, i, j):
        terms = [cells.get((i, j, a), -np.inf) + moves.get(a + state, -np.inf) for a in "MXY"]
        return np.logaddexp.reduce(terms)

    x, y = ([None, *map(ASJP.index, word)] for word in (first, second))
    for i, j in itertools.product(range(len(x)), range(len(y))):
        if i and j:
            cells[i, j, "M"] = into("M", i - 1, j - 1) + model["match"][x[i], y[j]]
        if i:
            cells[i, j, "X"] = into("X", i - 1, j) + model["gap"][x[i]]
        if j:
            cells[i, j, "Y"] = into("Y", i, j - 1) + model["gap"][y[j]]
    return into("$", len(first), len(second)) - log_null(model, first) - log_null(model, second)


def levenshtein(first, second):
    row = list(range(len(second) + 1))
    for i, a in enumerate(first, 1):
        above, row = row, [i]
        for j, b in enumerate(second, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (a != b)))
    return row[-1]


def language_distance(one, other, concept_count):
    """From two mappings of concepts to lists of words; None if they share no concept."""
    table = {
        (c, d): min(Fraction(levenshtein(a, b), max(len(a), len(b))) for a in one[c] for b in other[d])
        for c in one
        for d in other
    }
    background = np.array([float(value) for (c, d), value in table.items() if c != d])
    surprises = []
    for concept in one.keys() & other.keys():
        value = float(table[concept, concept])
        ranks = np.arange((background < value).sum() + 1, (background <= value).sum() + 2)
        surprises.append(math.log(len(background) + 1) - np.log(ranks).mean())
    if not surprises:
        return None
    similarity, root = (np.mean(surprises) - 1) * math.sqrt(len(surprises)), math.sqrt(concept_count)
    most = (math.log(concept_count * (concept_count - 1) + 1) - 1) * root
    return (most - similarity) / (most + root)
