"""Column errors against experts' alignments, beside LingPy's `lib_align`; and the fit of our factors.

python -m benchmarks.gold_alignments [--fit | --folds N]

Every other alignment is for tuning. The packaged factors are fitted on those alone, and `--folds`
cross-validates within them. Our words go in as a user gives them to `align_concept`.
"""

import argparse
import logging
import time
from collections import Counter
from functools import partial
from unittest.mock import patch

import numpy as np
import polars as pl
from benchmarks.gold import read_alignments
from scipy.optimize import minimize
from scipy.sparse import csr_array

from lexiphylo import align_concept
from lexiphylo.alignment.cognates.posteriors import PACKAGED, Described, Factors, match_probabilities
from lexiphylo.alignment.cognates.segments import CLASSES, CONSONANT, KINDS, TONE, Segmented
from lexiphylo.alignment.cognates.weights import write_tables
from lexiphylo.alignment.encoding import SOUNDS
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.pretrained import load_model

#: Classes that learn together, by sonority.
GROUPS = ("pbtdcCjTkgqG7!?", "fv8szSZxXh", "mnHN4", "rlL", "wy", "iu", "eEIao", "^+")
MANNERS = ("pbtdkgqT", "cCj", "fv8szSZxXG", "h7", "mnHN4", "r", "lL", "wy", "ieEIauo", "^+", "!?")
PLACES = ("pbfvmw", "8tdszcnrl4L", "SZCjTHy", "kgxNqGX", "h7", "ie", "EIa", "uo", "^+", "!?")
#: How many values make the factors other than `classes`.
OTHERS = 34


def gold_alignments():
    """A few files write some gaps with a modifier minus, which no aligner should be given as a sound."""
    return [[[cell.replace("\u02d7", "-") for cell in row] for row in rows] for rows in read_alignments()]


def bare(row):
    return " ".join(cell for cell in row if cell != "-")


def column_errors(gold, found):
    """One less the F-score of whole columns, each known by the segments that it holds."""

    def columns(rows):
        filled = np.array(rows) != "-"
        return Counter(tuple(column) for column in (filled.cumsum(axis=1) * filled).T.tolist() if any(column))

    expected, made = columns(gold), columns(found)
    return 1 - 2 * (expected & made).total() / (expected.total() + made.total())


def class_terms():
    """By two classes: the terms whose weighted sum is the logarithm of their match's factor.

    A pair of classes has a term of its own, and shares the others, which thus speak for pairs never seen.
    """

    def both(members):
        return np.einsum("ai,bj->abij", members, members).reshape(len(CLASSES), len(CLASSES), -1)

    groups, manners, places = (
        np.array([[name in part for part in parts] for name in CLASSES], dtype=float)
        for parts in (GROUPS, MANNERS, PLACES)
    )
    log_odds = np.pad(PairHMM.from_frame(load_model()).log_odds, (0, len(CLASSES) - SOUNDS))
    consonants, same = np.maximum.outer(KINDS, KINDS) == CONSONANT, np.eye(len(CLASSES))
    alike = [(one @ one.T) * (KINDS[:, None] == KINDS) for one in (manners, places)]
    shared = [log_odds * consonants, log_odds * ~consonants, log_odds.clip(0), same, *alike]
    paired = np.dstack([both(groups), 0.9 * both(same)])
    return csr_array(np.dstack([*shared, (paired + paired.swapaxes(0, 1)) / 2**0.5]).reshape(same.size, -1))


def factors_of(values, terms):
    equal, bond, bonds, crossing, margins, corners, weights = np.split(values, [2, 3, 19, 20, 28, OTHERS])
    classes = (terms @ weights).reshape(len(CLASSES), -1)
    classes[(KINDS[:, None] != KINDS) & (np.maximum.outer(KINDS, KINDS) >= TONE)] = -40
    bonds, margins, corners = (bonds + bond / 2).reshape(4, 4), margins.reshape(2, 4), corners.reshape(2, 3)
    return Factors(*map(np.exp, (classes / 2, equal, bonds, crossing, margins, corners)))


def examples(alignments, most_pairs=100):
    """Words, pairs of them, and for each cell of those whether the experts match it and what it weighs.

    Words with rare patterns of gaps are drawn more often, as one misplaced word spoils a column.
    """
    rng, rows, pairs, matched, weights = np.random.default_rng(1), [], [], [], []
    for alignment in alignments:
        distinct = list({bare(row): row for row in alignment}.values())
        columns = [tuple(np.flatnonzero(np.array(row) != "-")) for row in distinct]
        every = np.transpose(np.triu_indices(len(distinct), 1))
        commonness = np.array(list(map(columns.count, columns)))[every].prod(axis=1) ** 0.75
        drawn = every[np.argsort(rng.exponential(commonness))[:most_pairs]]
        for one, other in drawn:
            pairs.append((len(rows) + one, len(rows) + other))
            matched.append(np.equal.outer(columns[one], columns[other]).ravel())
            weights.append(np.full(len(matched[-1]), len(drawn) ** -0.75 / 2))
        rows += map(bare, distinct)
    return Segmented.of(pl.Series(rows)), np.array(pairs), np.concatenate(matched), np.concatenate(weights)


def fit(alignments, penalty=0.035, step=1e-6):
    """The factors under which the probabilities of matches best predict the experts'."""
    (words, pairs, matched, weights), terms = examples(alignments), class_terms()
    segments = np.split(words.codes, words.offsets[1:-1])
    xs, ys = np.hstack([np.reshape(np.meshgrid(segments[b], segments[a]), (2, -1)) for a, b in pairs])[::-1]
    entries = [ends[xs] * len(CLASSES) + ends[ys] for ends in (words.classes, words.last_classes)]

    def predict(values, log_odds):
        factors = factors_of(values, terms)
        return match_probabilities(factors, Described.of(words, factors), pairs, np.exp(log_odds))

    def loss(values):
        found = predict(values, zeros := np.zeros(len(matched)))
        right = np.where(matched, found, 1 - found) + 0.005
        slopes = np.where(matched, -weights, weights) / right
        others = [
            slopes @ (predict(one, zeros) - found) for one in values + step * np.eye(OTHERS, len(values))
        ]
        # One cell moves another's probability as that moves its own, so one nudge gives every cell's slope.
        by_cell = predict(values, step * slopes) - found
        by_classes = sum(np.bincount(one, by_cell, terms.shape[0]) for one in entries) / 2
        gradient = np.append(others, by_classes @ terms) / step
        return penalty * values @ values - weights @ np.log(right), 2 * penalty * values + gradient

    found = minimize(
        loss, np.zeros(OTHERS + terms.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": 40}
    )
    return factors_of(found.x, terms)


def ours(alignments):
    found = (align_concept({str(at): bare(row) for at, row in enumerate(rows)}) for rows in alignments)
    return [one.frame["aligned_segments"].str.split(" ").to_list() for one in found]


def cross_validate(alignments, folds):
    errors = []
    for fold in range(folds):
        factors = fit([one for at, one in enumerate(alignments) if at % folds != fold])
        with patch("lexiphylo.alignment.cognates.multiple.packaged_factors", return_value=factors):
            errors += map(column_errors, alignments[fold::folds], ours(alignments[fold::folds]))
    return np.mean(errors)


def lingpy(alignments, refine=False):
    from lingpy import Multiple

    logging.disable(logging.WARNING)
    found = [Multiple([bare(row).split() for row in rows]) for rows in alignments]
    for one in found:
        one.lib_align()
        if refine:
            one.iterate_similar_gap_sites()
    return [one.alm_matrix for one in found]


def main(refit):
    alignments = gold_alignments()
    if refit:
        write_tables(PACKAGED, fit(alignments[::2])._asdict())
    refined = partial(lingpy, refine=True)
    for name, aligner in (("lexiphylo", ours), ("lib_align", lingpy), ("lib_align, refined", refined)):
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
    parser.add_argument("--folds", type=int)
    options = parser.parse_args()
    if options.folds:
        print(f"left out in turn: {cross_validate(gold_alignments()[::2], options.folds):.4f}")
    else:
        main(options.fit)
