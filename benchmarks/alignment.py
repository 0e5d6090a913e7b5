"""Language distances, the pair HMM and T-Coffee against their peers, on one core and the real corpus.

python -m benchmarks.alignment RUN [--only distances hmm tcoffee scale tables]

RUN is the directory of a run of jobs/paper.toml, which supplies the words and the model.
"""

import argparse
import itertools
import logging
import resource
from pathlib import Path

import numba
import numpy as np
import polars as pl
from benchmarks.timing import cpu_seconds
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from lexiphylo.alignment.distances import best_covered_concepts, language_distances
from lexiphylo.alignment.encoding import encode_words
from lexiphylo.alignment.hmm.batches import SLICE, batch_pairs, pack_vocabulary, place_labels
from lexiphylo.alignment.hmm.forward import log_odds, loss_gradient
from lexiphylo.alignment.hmm.model import Counts, PairHMM
from lexiphylo.alignment.hmm.pairs import Lexicon, training_pairs
from lexiphylo.alignment.pairwise import align_pair
from lexiphylo.alignment.pretrained import load_model
from lexiphylo.characters.assemble import code_wordlist

#: The words of the paper's Table 3.
NEAR_BABA = ["babae", "babau", "bIba", "bawa", "zaba", "raba", "maba", "eaba", "xaba", "naba"]


def core_blocks(entries, size):
    """The distance concepts, and their words in two blocks of random languages."""
    concepts = best_covered_concepts(entries)
    core = entries.filter(pl.col("concept").is_in(concepts)).unique()
    names = core["language"].unique().sort().shuffle(1).to_list()
    return concepts, *(core.filter(pl.col("language").is_in(names[at : at + size])) for at in (0, size))


def distances(entries, model):
    concepts, one, other = core_blocks(entries, 280)
    ours = cpu_seconds(lambda: language_distances(one, other, concepts=concepts))
    # The peer only compares words: it takes no minimum over synonyms, and ranks nothing.
    queries, choices = one["asjp"].to_list(), other["asjp"].to_list()
    peer = cpu_seconds(lambda: cdist(queries, choices, scorer=Levenshtein.distance, dtype=np.uint8), 1)
    count = len(one) * len(other)
    print(f"distances: {count / ours:.2e} comparisons/s, rapidfuzz {count / peer:.2e}: {peer / ours:.1f}x")


@numba.njit(fastmath=True, error_model="numpy", inline="always")
def scalar_lattice(x, y, weights, matched, rows):
    """The weight of all paths, the part that ends in a gap, and the factor that turns them into odds."""
    match, gap, last_gap, sound, factor = weights
    for j in range(len(y)):
        rows[j, 0], rows[j, 1] = gap, 0.0
        factor *= sound[y[j]]
    m, gaps, diagonal = 0.0, 0.0, 1.0
    for i in range(len(x)):
        a, across = x[i], 0.0
        factor *= sound[a]
        for j in range(len(y)):
            m = match[a, y[j]] * diagonal
            diagonal, down = rows[j, 0], rows[j, 1]
            gaps = down + across
            across += m
            rows[j, 0], rows[j, 1], matched[i, j] = m + gap * gaps, down + m, m
        diagonal = gap
    return m + last_gap * gaps, last_gap * gaps, factor


@numba.njit(fastmath=True, error_model="numpy")
def scalar_forward(sounds, offsets, first, second, weights):
    """The same factored recursion as ours, with no allocation, scaling or logarithm inside."""
    matched, rows, totals = np.empty((64, 64)), np.empty((64, 2)), np.empty(len(first))
    for pair in range(len(first)):
        x, y = (
            sounds[offsets[first[pair]] : offsets[first[pair] + 1]],
            sounds[offsets[second[pair]] : offsets[second[pair] + 1]],
        )
        total, _, factor = scalar_lattice(x, y, weights, matched, rows)
        totals[pair] = total * factor
    return totals


@numba.njit(fastmath=True, error_model="numpy")
def scalar_counts(sounds, offsets, first, second, labels, weights, slope, intercept):
    """The fields of `Counts`, weighted by the residuals."""
    match, gap, last_gap, sound, _ = weights
    matched, rows, matches, uses = np.empty((64, 64)), np.empty((64, 2)), np.zeros_like(match), 0 * sound
    stays = last_gaps = residuals = 0.0
    for pair in range(len(first)):
        x, y = (
            sounds[offsets[first[pair]] : offsets[first[pair] + 1]],
            sounds[offsets[second[pair]] : offsets[second[pair] + 1]],
        )
        total, gapped, factor = scalar_lattice(x, y, weights, matched, rows)
        residual = 1 / (1 + np.exp(-slope * np.log(total * factor) - intercept)) - labels[pair]
        diagonal, closing, onward = residual / total, last_gap, 0.0
        last_gaps, residuals = last_gaps + diagonal * gapped, residuals + residual
        stays -= diagonal * matched[len(x) - 1, len(y) - 1]
        for j in range(len(y)):
            rows[j, 0] = rows[j, 1] = 0.0
            uses[y[j]] += residual
        for i in range(len(x) - 1, -1, -1):
            a, across = x[i], 0.0
            uses[a] += residual
            for j in range(len(y) - 1, -1, -1):
                b, m, down = y[j], matched[i, j], rows[j, 1]
                rest = diagonal + down + across
                stays += diagonal * m
                across, rows[j, 1] = across + diagonal * closing, down + diagonal * closing
                diagonal, closing, onward = rows[j, 0], gap, rest * match[a, b]
                rows[j, 0] = onward
                matches[a, b] += rest * m
            diagonal = 0.0
        stays += onward
    return matches, matches.sum() - stays, last_gaps, uses, residuals


def hmm(entries, model):
    concepts, one, other = core_blocks(entries, 800)
    related = language_distances(one, other, concepts=concepts).filter(pl.col("distance") < 0.7)
    lexicon, ours = Lexicon.from_frame(entries), PairHMM.from_frame(model)
    pairs = training_pairs(lexicon, related, 1).head(1_000_000)
    words, (first, second, labels) = encode_words(lexicon.vocabulary), (column.to_numpy() for column in pairs)
    inputs, weights = (words.sounds, words.offsets, first, second), tuple(map(np.exp, ours.weights))
    vocabulary = pack_vocabulary(words)

    def forward():
        return log_odds(ours, vocabulary, first, second)

    def plain_forward():
        return np.log(scalar_forward(*inputs, weights))

    def gradient():
        summed = 0
        for at in range(0, len(pairs), SLICE):
            batches = batch_pairs(vocabulary, first[at : at + SLICE], second[at : at + SLICE])
            placed = place_labels(batches, labels[at : at + SLICE])
            summed += loss_gradient(ours, batches, placed, np.arange(len(batches.lengths)))
        return summed

    def plain_gradient():
        return scalar_counts(*inputs, labels, weights, *ours["logistic"])

    np.testing.assert_allclose(forward(), plain_forward(), atol=1e-4)
    expected = ours["logistic"][0] * ours.gradient(Counts(*plain_gradient()))
    np.testing.assert_allclose(gradient()[:-2], expected[:-2], atol=1e-5 * np.abs(expected).max())
    print(
        f"pair HMM: {len(pairs):,} pairs, mean length {words.lengths[first].mean():.1f}; batching is included"
    )
    for name, fast, plain in (
        ("forward", forward, plain_forward),
        ("forward-backward", gradient, plain_gradient),
    ):
        rate, scalar = (len(pairs) / cpu_seconds(function, 7) / 1e6 for function in (fast, plain))
        print(f"{name}: {rate:.1f} million pairs a second, scalar {scalar:.1f}: {rate / scalar:.1f}x")


def one_concept(entries, concept, count):
    words = entries.filter(concept=concept).unique().sort("language", "asjp")
    return words.sample(min(count, len(words)), seed=1)


def tcoffee(entries, model):
    from lingpy import Multiple

    logging.disable(logging.INFO)
    words = one_concept(entries, "EYE", 20_000).unique("asjp", maintain_order=True).head(200)
    ours = cpu_seconds(lambda: code_wordlist(words, model), 5)
    # lingpy reads IPA, in which a few of ASJP's letters mean nothing.
    ipa = str.maketrans("8SZCHNGT7LEI", "θʃʒcɲŋɢcʔʎɛə")
    peer = cpu_seconds(lambda: Multiple([list(word.translate(ipa)) for word in words["asjp"]]).lib_align(), 1)
    print(f"T-Coffee, 200 distinct words: {ours:.4f} s, LingPy {peer:.1f} s: {peer / ours:,.0f}x")


def scale(entries, model):
    for count in (1000, 8000):
        words = one_concept(entries, "STONE", count)
        seconds = cpu_seconds(lambda words=words: code_wordlist(words, model), 1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"one concept, {len(words):,} words: {seconds:.2f} s; the process has peaked at {peak:.1f} GiB")


def tables(entries, model):
    """Our versions of the paper's Tables 1 to 3, in Markdown."""
    used = list(set("".join(entries["asjp"].unique())))
    ranked = model.filter(pl.coalesce("second", "first").is_in(used)).sort("value", descending=True)
    scores = sorted(
        ((word, align_pair("baba", word, model).log_odds) for word in NEAR_BABA), key=lambda r: -r[1]
    )
    columns = {
        "Match with p | Log-odds": ranked.filter(parameter="log_odds", first="p")
        .select("second", "value")
        .rows(),
        "Gap | Log-probability": ranked.filter(parameter="gap").select("first", "value").rows(),
        "Word | Log-odds with baba": scores,
    }
    print(f"| {' | '.join(columns)} |\n|{' --- | ---: |' * len(columns)}")
    for row in itertools.islice(zip(*columns.values(), strict=False), 10):
        print("| " + " | ".join(f"{name} | {value:.2f}" for name, value in row) + " |")


PARTS = {part.__name__: part for part in (distances, hmm, tcoffee, scale, tables)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    stored = pl.scan_parquet(options.run / "entries/**/*.parquet")
    corpus = stored.select(pl.col("glottocode").alias("language"), "concept", "asjp").collect()
    for name in options.only:
        PARTS[name](corpus, load_model(options.run))
