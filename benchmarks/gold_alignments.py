"""Column errors against experts' alignments, beside LingPy's `lib_align`; and the fit of our factors.

python -m benchmarks.gold_alignments [--fit]

Every other alignment is for tuning. The packaged factors are fitted on those alone.
"""

import argparse
import itertools
import logging
import time
from collections import Counter

import numpy as np
import polars as pl
from benchmarks.gold import read_alignments
from scipy.optimize import minimize

from lexiphylo.alignment.cognates.compare import align_together
from lexiphylo.alignment.cognates.posteriors import PACKAGED, Described, Factors, match_probabilities
from lexiphylo.alignment.cognates.segments import CLASSES, CONSONANT, KINDS, TONE, Segmented
from lexiphylo.alignment.cognates.weights import write_tables
from lexiphylo.alignment.encoding import SOUNDS
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.pretrained import load_model

#: Classes that learn together, by sonority.
GROUPS = ("pbtdcCjTkgqG7!?", "fv8szSZxXh", "mnHN4", "rlL", "wy", "iu", "eEIao", "^+")


def bare(row):
    return " ".join(cell for cell in row if cell != "-")


def column_errors(gold, found):
    """One less the F-score of whole columns, each known by the segments that it holds."""

    def columns(rows):
        filled = np.array(rows) != "-"
        return Counter(tuple(column) for column in (filled.cumsum(axis=1) * filled).T.tolist() if any(column))

    expected, made = columns(gold), columns(found)
    return 1 - 2 * (expected & made).total() / (expected.total() + made.total())


def factors_of(values, log_odds):
    """A match has a term for the two `GROUPS`, two for the pair HMM's log-odds, and one for equal classes."""
    equal, steps, margins, corners, (consonants, others, same), by_group = np.split(
        values, [2, 4, 12, 18, 21]
    )
    table = np.zeros((len(GROUPS),) * 2)
    table[np.triu_indices(len(GROUPS))] = by_group
    groups = [next(number for number, group in enumerate(GROUPS) if name in group) for name in CLASSES]
    classes, highest = (table + table.T)[np.ix_(groups, groups)], np.maximum.outer(KINDS, KINDS)
    classes += np.where(highest == CONSONANT, consonants, others) * log_odds + same * np.eye(len(CLASSES))
    classes[(KINDS[:, None] != KINDS) & (highest >= TONE)] = -40
    return Factors(*map(np.exp, (classes / 2, equal, steps, margins.reshape(2, -1), corners.reshape(2, -1))))


def fit(alignments, most_pairs=40, penalty=0.06):
    """The factors under which the probabilities of matches best predict the experts'."""
    rng, rows, pairs, matched, weights = np.random.default_rng(1), [], [], [], []
    for alignment in alignments:
        distinct = list({bare(row): row for row in alignment}.values())
        columns = [np.flatnonzero(np.array(row) != "-") for row in distinct]
        drawn = rng.permutation(list(itertools.combinations(range(len(distinct)), 2)))[:most_pairs]
        for one, other in drawn:
            pairs.append((len(rows) + one, len(rows) + other))
            matched.append(np.equal.outer(columns[one], columns[other]).ravel())
            weights.append(np.full(len(matched[-1]), len(drawn) ** -0.75))
        rows += map(bare, distinct)
    words, pairs = Segmented.of(pl.Series(rows)), np.array(pairs)
    matched, weights = np.concatenate(matched), np.concatenate(weights)
    log_odds = np.pad(PairHMM.from_frame(load_model()).log_odds, (0, len(CLASSES) - SOUNDS))

    def loss(values):
        factors = factors_of(values, log_odds)
        found = match_probabilities(factors, Described.of(words, factors), pairs).astype(float)
        return penalty * values @ values - weights @ np.log(np.where(matched, found, 1 - found) + 1e-4) / 2

    start = np.zeros(21 + len(GROUPS) * (len(GROUPS) + 1) // 2)
    found = minimize(loss, start, method="L-BFGS-B", options={"maxiter": 40, "eps": 1e-3})
    return factors_of(found.x, log_odds)


def ours(alignments):
    rows = [("", str(number), bare(row)) for number, rows in enumerate(alignments) for row in rows]
    found = align_together(pl.DataFrame(rows, ["language", "concept", "tokens"], orient="row"))
    parts = found.partition_by("concept", maintain_order=True)
    return [part["aligned_tokens"].str.split(" ").to_list() for part in parts]


def lingpy(alignments):
    from lingpy import Multiple

    logging.disable(logging.WARNING)
    found = [Multiple([bare(row).split() for row in rows]) for rows in alignments]
    for one in found:
        one.lib_align()
    return [one.alm_matrix for one in found]


def main(refit):
    alignments = read_alignments()
    if refit:
        write_tables(PACKAGED, fit(alignments[::2])._asdict())
    for name, aligner in (("lexiphylo", ours), ("lib_align", lingpy)):
        aligner(alignments[:1])
        start, found = time.process_time(), aligner(alignments)
        seconds, errors = time.process_time() - start, list(map(column_errors, alignments, found))
        print(
            f"{name}: tuning {np.mean(errors[::2]):.4f}, other {np.mean(errors[1::2]):.4f}, {seconds:.2f} s",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true")
    main(parser.parse_args().fit)
