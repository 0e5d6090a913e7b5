"""The kernels of cognate detection, against plain references."""

import functools
import itertools
from collections import Counter

import numpy as np
import polars as pl
import pytest
from tests.simulated_words import family

from lexiphylo.alignment.cognates.evidence import FEATURES, build_lexicon, describe
from lexiphylo.alignment.cognates.matching import best_matching
from lexiphylo.alignment.cognates.multiple import align_sets
from lexiphylo.alignment.cognates.posteriors import Described, match_probabilities, packaged_factors
from lexiphylo.alignment.cognates.segments import CONSONANT, KINDS, Segmented, numbered
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.pretrained import load_model


def plain_best(gains):
    @functools.cache
    def best(i, j):
        return max(best(i - 1, j), best(i, j - 1), best(i - 1, j - 1) + gains[i - 1, j - 1]) if i and j else 0

    return best(*gains.shape)


def matching(gains):
    partners = np.empty(len(gains), dtype=np.int64)
    total = best_matching(np.pad(gains, ((1, 0), (1, 0))).astype(np.float32), *gains.shape, partners)
    return total, [(i, j) for i, j in enumerate(partners) if j >= 0]


def test_the_matching_is_the_best_one():
    rng = np.random.default_rng(1)
    for _ in range(200):
        gains = rng.integers(-3, 4, rng.integers(1, 8, 2))
        total, matches = matching(gains)
        assert total == sum(gains[cell] for cell in matches) == plain_best(gains)
        assert all(one[1] < other[1] for one, other in itertools.pairwise(matches))


def test_probabilities_of_matches_sum_over_every_alignment():
    words, factors = Segmented.of(pl.Series(["tʰ ai n ⁵⁵", "s t a", "i", "d a + n i"])), packaged_factors()
    described, pairs = Described.of(words, factors), np.array(list(itertools.permutations(range(4), 2)))

    def weight(one, other, path):
        found = 1.0
        for x, y in ((described.names[one[i]], described.names[other[j]]) for i, j in path):
            found *= (
                factors.classes[x[0], y[0]]
                * factors.classes[x[1], y[1]]
                * factors.equal[x[2:] == y[2:]].prod()
            )
        for (i, j), (k, m) in itertools.pairwise(path):
            kinds = KINDS[described.names[[[one[i], other[j]], [one[k], other[m]]], 0]]
            found *= [factors.bonds[*kinds].prod(), 1, factors.crossing[0]][(k > i + 1) + (m > j + 1)]
        (i, j), (k, m) = path[0], path[-1]
        for end, left_out in enumerate([(one[:i], other[:j]), (one[k + 1 :], other[m + 1 :])]):
            kinds = KINDS[described.names[[*left_out[0], *left_out[1]], 0]]
            found *= factors.margins[end, kinds].prod() * factors.corners[end, sum(map(bool, left_out))]
        return found

    expected = []
    for pair in pairs:
        one, other = (range(*words.offsets[word : word + 2]) for word in pair)
        summed, total = np.zeros((len(one), len(other))), 0
        for size in range(1, 5):
            for places in itertools.product(
                *(itertools.combinations(range(side), size) for side in summed.shape)
            ):
                found = weight(one, other, list(zip(*places, strict=True)))
                summed[places] += found
                total += found
        expected += (summed / total).ravel().tolist()
    np.testing.assert_allclose(match_probabilities(factors, described, pairs), expected, atol=1e-6)


def test_a_large_set_is_aligned_as_it_was_made_and_alike_in_any_batch():
    rng, slots = np.random.default_rng(1), ("pbf", "aəe", "lrɾ", "iɪe", "kgx", "uoʊ", "nŋm")
    made = {" ".join(map(rng.choice, map(list, slots[: rng.integers(5, 8)]))) for _ in range(900)}
    words = Segmented.of(pl.Series(sorted(made) * 4))
    columns = align_sets(words, np.arange(4).repeat(len(made)), np.full(len(words.codes), -1))
    assert np.array_equal(columns, np.arange(len(columns)) - words.offsets[words.owners])


def test_a_pair_is_judged_by_the_correspondences_of_the_other_concepts():
    words = family(4, 30)[2].with_columns(form=numbered("concept", "tokens"))
    lexicon, concepts = build_lexicon(words, PairHMM.from_frame(load_model()))
    blocks = [[part.copy() for part in block] for block in describe(lexicon)]
    features, one, other = map(np.concatenate, zip(*blocks, strict=True))
    entries = words.unique(["language", "form"])
    assert (
        len(one)
        == entries.group_by("concept").len().select(pl.col("len") * (pl.col("len") - 1) // 2).sum().item()
    )

    language = np.searchsorted(lexicon.starts[:, 0], np.arange(len(lexicon.forms)), side="right") - 1
    pairs, paths = np.flatnonzero((language[one] == 1) & (language[other] == 3)), {}
    for pair in pairs:
        a, b = (slice(*lexicon.offsets[entry : entry + 2]) for entry in (one[pair], other[pair]))
        _, matches = matching(lexicon.class_scores[np.ix_(lexicon.classes[a], lexicon.classes[b])] + 2)
        xs, ys = lexicon.sounds[a], lexicon.sounds[b]
        paths[pair] = [(xs[i], ys[j]) for i, j in matches]
        paths[pair] += [(x, 0) for x in np.delete(xs, [i for i, _ in matches])]
        paths[pair] += [(0, y) for y in np.delete(ys, [j for _, j in matches])]
    weights = lexicon.chances[np.rint(4 * features[:, FEATURES.index("log_odds")]).astype(int) + 128]
    own, theirs, concept = lexicon.shares[1], lexicon.shares[3], concepts[lexicon.forms[one]]
    prior = lexicon.class_odds[np.ix_(lexicon.sound_classes[1], lexicon.sound_classes[3])]
    prior = prior[: lexicon.inventories[1], : lexicon.inventories[3]]
    across, down = prior @ theirs[: prior.shape[1]], own[: len(prior)] @ prior
    for pair in pairs:
        seen, expected = Counter(), 0
        for witness in pairs[concept[pairs] != concept[pair]]:
            for x, y in paths[witness]:
                seen.update(
                    {(x, y): weights[witness], (x, None): weights[witness], (None, y): weights[witness]}
                )
        for x, y in paths[pair]:
            if x and y and KINDS[lexicon.sound_classes[1, x]] == CONSONANT:
                pseudo = 4 * (own[x] + theirs[y])
                found = 2 * seen[x, y] + pseudo * prior[x, y] * (1 / across[x] + 1 / down[y]) / 2
                expected += np.log(
                    max(found / (seen[x, None] * theirs[y] + seen[None, y] * own[x] + pseudo), 0.02)
                )
        assert features[pair, FEATURES.index("consonants")] == pytest.approx(expected, abs=1e-3)
