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
from lexiphylo.alignment.cognates.multiple import align_sets, aspects, packaged_gains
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


def test_no_word_of_an_alignment_could_be_placed_better():
    words = family(8, 30)[2].unique(["true_set", "tokens"]).sort("true_set", "tokens")
    segmented, sets, gains = Segmented.of(words["tokens"]), words["true_set"].to_numpy(), packaged_gains()
    columns = align_sets(segmented, sets, np.full(len(segmented.codes), -1))
    first, last, setting, code, base = aspects(segmented).T
    table = (gains.classes[np.ix_(first, first)] + gains.classes[np.ix_(last, last)]) / 2
    table += gains.settings[np.ix_(setting, setting)]
    table += gains.equal[0] * (code[:, None] == code) + gains.equal[1] * (base[:, None] == base)
    for word, number in enumerate(sets):
        own, in_set = segmented.owners == word, sets[segmented.owners] == number
        against = table[np.ix_(own, in_set & ~own)] @ np.eye(columns.max() + 1)[columns[in_set & ~own]]
        assert against[np.arange(own.sum()), columns[own]].sum() == pytest.approx(
            plain_best(against), abs=1e-3
        )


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
