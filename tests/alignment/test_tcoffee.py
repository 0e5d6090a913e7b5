import itertools
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.plain_alignment import asjp_words, random_model, random_words

from lexiphylo.alignment.encoding import decode_rows
from lexiphylo.alignment.guide import Guide
from lexiphylo.alignment.hmm.viterbi import best_matches
from lexiphylo.alignment.tcoffee import tcoffee
from lexiphylo.sounds.alphabet import ASJP
from lexiphylo.trees.clustering import upgma

MODEL = random_model(1)


def extended_library(words):
    """E for every pair of residues, by the cubic sum over third words."""
    links = {(x, z): dict(best_matches(MODEL.weights, x, z)) for x in set(words) for z in set(words)}
    weight = {
        (x, z): int(Fraction(sum(x[i] == z[k] for i, k in matches.items()), len(matches)) * 840)
        for (x, z), matches in links.items()
    }
    library = {(x, y): np.zeros((len(x), len(y)), dtype=int) for x, y in links}
    for (x, y), z in itertools.product(links, words):
        for i, k in links[x, z].items():
            if k in links[z, y]:
                library[x, y][i, links[z, y][k]] += weight[x, z] + weight[z, y]
    return library


def plain_tcoffee(words, depths):
    library = extended_library(words)

    def profile(start, stop):
        if stop - start == 1:
            return [{start: place} for place in range(len(words[start]))]
        cut = max(range(start, stop - 1), key=lambda index: (-depths[index], index)) + 1
        left, right = profile(start, cut), profile(cut, stop)
        best = {}
        for i, j in itertools.product(range(len(left) + 1), range(len(right) + 1)):
            options = []
            if i and j:
                residues = itertools.product(left[i - 1].items(), right[j - 1].items())
                gain = sum(library[words[x], words[y]][a, b] for (x, a), (y, b) in residues)
                options.append((best[i - 1, j - 1], gain, left[i - 1] | right[j - 1]))
            options += [(best[i, j - 1], 0, right[j - 1])] if j else []
            options += [(best[i - 1, j], 0, left[i - 1])] if i else []
            scored = [(score + gain, [*columns, column]) for (score, columns), gain, column in options]
            best[i, j] = max(scored, key=lambda option: option[0], default=(0, []))
        return best[len(left), len(right)][1]

    columns = profile(0, len(words))
    return ["".join(word[c[row]] if row in c else "-" for c in columns) for row, word in enumerate(words)]


@given(st.lists(st.tuples(asjp_words(8, "ptka"), st.integers(0, 4)), min_size=1, max_size=7))
def test_the_factorised_form_equals_the_cubic_one(leaves):
    words, depths = [word for word, _ in leaves], np.array([depth for _, depth in leaves[1:]], dtype=np.int64)
    assert decode_rows(tcoffee(MODEL, words, depths)) == plain_tcoffee(words, depths)


def test_it_does_so_with_several_blocks_and_a_deep_stack():
    words = random_words(np.random.default_rng(1), 26)
    words += words[:4]
    depths = np.arange(len(words) - 1)
    assert decode_rows(tcoffee(MODEL, words, depths)) == plain_tcoffee(words, depths)


def test_long_words_come_back_whole_and_no_column_is_empty():
    rng = np.random.default_rng(2)
    words = [*random_words(rng, 60, 64, ASJP), "a" * 64]
    rows = decode_rows(tcoffee(MODEL, words, rng.integers(0, 9, len(words) - 1)))
    assert [row.replace("-", "") for row in rows] == words
    assert all(set(column) != {"-"} for column in zip(*rows, strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_the_pruned_guide_has_the_clades_of_the_pruned_upgma_tree(seed):
    rng, names = np.random.default_rng(seed), [f"L{index:02}" for index in range(20)]
    square = rng.random((20, 20))
    square += square.T
    rows = [(names[a], names[b], square[a, b]) for a, b in itertools.combinations(range(20), 2)]
    distances = pl.DataFrame(rows, schema=["language_a", "language_b", "distance"], orient="row")
    guide = Guide.from_frame(Guide.from_distances(names, distances, 1.0).to_frame().reverse())
    positions = np.sort(rng.choice(20, 9, replace=False))
    depths = guide.depths_between(positions)

    def clades(start, stop):
        if stop - start == 1:
            return {1 << start}
        cut = start + int(depths[start : stop - 1].argmin()) + 1
        return {(1 << stop) - (1 << start)} | clades(start, cut) | clades(cut, stop)

    assert clades(0, 9) == set(upgma(names, square).select(guide.languages[p] for p in positions).clades())
