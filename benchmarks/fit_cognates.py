"""Refit the network that judges word pairs, on experts' sets in the tuning lists.

python -m benchmarks.fit_cognates [--folds 3]

With `--folds`, nothing is written: each list is scored by a network that was fitted without it. No list here
repeats one that benchmarks.cognates reports on, and Lexibank's are all CC BY.
"""

import argparse

import numpy as np
import polars as pl
from benchmarks.gold import read_lexibank, read_list
from benchmarks.timing import SHARED

from lexiphylo.alignment.cognates.evidence import build_lexicon, describe
from lexiphylo.alignment.cognates.scores import PACKAGED, Network
from lexiphylo.alignment.cognates.segments import numbered
from lexiphylo.alignment.cognates.sets import find_sets
from lexiphylo.alignment.cognates.weights import write_tables
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.pretrained import load_model
from lexiphylo.evaluation.bcubed import bcubed

TUNING = """abvdoceanic abvdphilippines birchallchapacuran cals chaconbaniwa constenlachibchan
davletshinaztecan deepadungpalaung dunnaslian felekesemitic leeainu leekoreanic lionnetyotonahua
mixtecansubgrouping nagarajakhasian oskolskayatungusic robbeetstriangulation savelyevturkic sidwellvietic
starostinhmongmien utoaztecan walworthpolynesian wichmannmixezoquean yanglalo starostinkaren"""
HIDDEN, STEPS, BATCH, DECAY, PAIRS_PER_LIST = 16, 12_000, 512, 5e-4, 20_000


def examples(words, model, rng):
    """The features of random pairs of words, and whether the expert joins them."""
    words = words.with_columns(form=numbered("concept", "tokens"), expert=numbered("concept", "expert"))
    blocks = [[part.copy() for part in block] for block in describe(build_lexicon(words, model)[0])]
    features, one, other = map(np.concatenate, zip(*blocks, strict=True))
    sets = words.group_by("language", "form").agg(pl.col("expert").min()).sort("language", "form")["expert"]
    drawn = rng.integers(len(one), size=PAIRS_PER_LIST)
    return features[drawn], (sets[one[drawn]] == sets[other[drawn]]).to_numpy()


def fit(samples, rng):
    """Adam on the cross-entropy. The features' scaling is folded into the weights at the end."""
    features, labels = map(np.concatenate, zip(*samples, strict=True))
    mean, spread = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float)
    features, count = (features - mean) / spread, len(mean)
    start = (
        rng.normal(0, count**-0.5, (count, HIDDEN)),
        np.zeros(HIDDEN),
        rng.normal(0, 0.3, HIDDEN),
        np.zeros(1),
    )
    network, moments = Network(*start), [[np.zeros_like(part) for part in start] for _ in range(2)]
    for step in range(STEPS):
        drawn = rng.integers(len(labels), size=BATCH)
        batch = features[drawn]
        hidden = np.maximum(batch @ network.inputs + network.thresholds, 0)
        errors = (network(batch) - labels[drawn]) / BATCH
        back = np.outer(errors, network.outputs) * (hidden > 0)
        slopes = (
            batch.T @ back + DECAY * network.inputs,
            back.sum(axis=0),
            errors @ hidden + DECAY * network.outputs,
            errors.sum(),
        )
        for weights, slope, first, second in zip(network, slopes, *moments, strict=True):
            first += 0.1 * (slope - first)
            second += 0.01 * (slope**2 - second)
            weights -= 0.01 * (1 - step / STEPS) * first / (np.sqrt(second) + 1e-6)
    inputs = network.inputs / spread[:, None]
    network = network._replace(inputs=inputs, thresholds=network.thresholds - mean @ inputs)
    return Network(*(np.where(abs(part) < 1e-6, 0, part).astype(np.float32) for part in network))


def main(folds):
    model, rng = PairHMM.from_frame(load_model()), np.random.default_rng(1)
    lists = [read_list(path) for path in sorted((SHARED / "data/cognates/training").iterdir())]
    lists += [read_lexibank(name, 30, 200) for name in TUNING.split()]
    samples = [examples(words, model, rng) for words in lists]
    if not folds:
        return write_tables(PACKAGED, fit(samples, rng)._asdict())
    scores = []
    for fold in range(folds):
        network = fit([one for index, one in enumerate(samples) if index % folds != fold], rng)
        for words in lists[fold::folds]:
            unjudged = words.with_columns(source=pl.lit(""), given=None, word=pl.int_range(pl.len()))
            found, _ = find_sets(unjudged, model, network=network)
            scores.append(bcubed(words.select("concept", "expert").rows(), found["set"]).f_score)
    print(f"Mean B-cubed F of {len(scores)} lists, each left out of its fit: {np.mean(scores):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int)
    main(parser.parse_args().folds)
