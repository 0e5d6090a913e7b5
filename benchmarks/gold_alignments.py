"""Column errors against experts' alignments, beside LingPy's `lib_align`; and the fit of our gains.

python -m benchmarks.gold_alignments [--fit]

Every other alignment is for tuning. The packaged gains are fitted on those alone, by a perceptron: each
round aligns with slightly shaken gains, and moves them towards the matches that the experts made.
"""

import argparse
import logging
import time
from collections import Counter

import numpy as np
import polars as pl
from benchmarks.gold import read_alignments

from lexiphylo.alignment.cognates.compare import align_together
from lexiphylo.alignment.cognates.multiple import PACKAGED, SETTINGS, Gains, align_sets, aspects
from lexiphylo.alignment.cognates.segments import CLASSES, KINDS, TONE, Segmented
from lexiphylo.alignment.cognates.weights import write_tables
from lexiphylo.alignment.encoding import SOUNDS
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.pretrained import load_model

#: Classes that learn together, since most pairs of single classes are never seen.
GROUPS = "pbfv w m 8td szSZ cCjT nHN4 r lL y kgqG! xX 7h i eEI a uo ? ^ +"


def bare(row):
    return " ".join(cell for cell in row if cell != "-")


def column_errors(gold, found):
    """One less the F-score of whole columns, each known by the segments that it holds."""

    def columns(rows):
        filled = np.array(rows) != "-"
        return Counter(tuple(column) for column in (filled.cumsum(axis=1) * filled).T.tolist() if any(column))

    expected, made = columns(gold), columns(found)
    return 1 - 2 * (expected & made).total() / (expected.total() + made.total())


def fit(alignments, rounds=150, rate=0.1, noise=0.3, decay=0.02):
    rows = [
        (number, row)
        for number, rows in enumerate(alignments)
        for row in sorted({bare(row): row for row in rows}.values())
    ]
    words, sets = Segmented.of(pl.Series([bare(row) for _, row in rows])), np.array([one for one, _ in rows])
    gold = np.array([column for _, row in rows for column, cell in enumerate(row) if cell != "-"])
    described, owners = aspects(words), sets[words.owners]
    weights = np.bincount(sets)[owners] ** -0.75

    def matches(columns):
        """How often each of the gains is earned."""
        sites = np.unique(owners * 1000 + columns, return_inverse=True)[1]
        held = []
        for values in described.T:
            held.append(np.zeros((sites.max() + 1, max(values.max() + 1, len(CLASSES)))))
            np.add.at(held[-1], (sites, values), weights)
        settings = held[2][:, :SETTINGS]
        same = np.array([(one**2).sum() for one in held[3:]])
        return (held[0].T @ held[0] + held[1].T @ held[1]) / 2, settings.T @ settings, same

    described[:, 4] = np.unique(described[:, 4], return_inverse=True)[1]
    group_of = [next(n for n, group in enumerate(GROUPS.split()) if name in group) for name in CLASSES]
    groups, kinds = (np.eye(max(values) + 1)[values] for values in (group_of, KINDS))
    general = np.zeros((len(CLASSES),) * 2)
    general[:SOUNDS, :SOUNDS] = PairHMM.from_frame(load_model()).log_odds / 2
    general += np.where(
        KINDS[:, None] == KINDS, 1.5, np.where(np.maximum.outer(KINDS, KINDS) < TONE, -1, -50)
    )

    def gains(by_group, by_kind, settings, equal):
        return Gains(
            general + groups @ by_group @ groups.T + kinds @ by_kind @ kinds.T, settings, equal + 0.3
        )

    terms = [np.zeros(shape) for shape in ((groups.shape[1],) * 2, (4, 4), (SETTINGS,) * 2, 2)]
    rng, wanted, history = np.random.default_rng(1), matches(gold), []
    for _ in range(rounds):
        shakes = [rng.normal(0, noise, term.shape) for term in terms]
        shaken = gains(*(term + (shake + shake.T) / 2 for term, shake in zip(terms, shakes, strict=True)))
        made = matches(align_sets(words, sets, np.full(len(gold), -1), shaken))
        classes, settings, equal = (one - other for one, other in zip(wanted, made, strict=True))
        slopes = groups.T @ classes @ groups, kinds.T @ classes @ kinds / 4, settings, equal / 4
        terms = [
            (1 - decay) * term + rate * np.tanh(slope) for term, slope in zip(terms, slopes, strict=True)
        ]
        history.append(terms)
    return gains(*(np.mean(term, axis=0) for term in zip(*history[rounds // 3 :], strict=True)))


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
        write_tables(
            PACKAGED, {name: table.round(2) for name, table in fit(alignments[::2])._asdict().items()}
        )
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
