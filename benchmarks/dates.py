"""Our dates against published and simulated ones, a strict clock and ape's chronos. It refits `Clock`.

python -m benchmarks.dates [published] [simulated] [lengths] [speed]

Trees differ, so nodes are matched in three ways: each `known` node with our common ancestor of its languages,
only the clades that are `shared`, and each of `our` nodes with the known ancestor. Errors and widths are
shares of the root's age, and every tree counts alike.
"""

import itertools
import json
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from benchmarks import dated_lists
from benchmarks.dated_lists import depths
from benchmarks.timing import SHARED, run_timed
from benchmarks.wordlist import USUAL, our_command

from lexiphylo.alignment.pretrained import load_model
from lexiphylo.analysis.dating import date_group
from lexiphylo.characters.assemble import code_wordlist
from lexiphylo.inference.dates.bounds import Bounds
from lexiphylo.inference.dates.clock import Clock
from lexiphylo.inference.dates.estimate import date_tree
from lexiphylo.inference.infer import infer
from lexiphylo.trees.lengths import fit_lengths, members
from lexiphylo.trees.newick import parse_newick
from lexiphylo.trees.rooting import root_at_midpoint
from lexiphylo.wordlist.calibrations import Calibration

GRID = [
    Clock(saturation, noise, tempo, rate=2.5e-4, younger=1, older=1)
    for saturation, noise, tempo in itertools.product((0.1, 0.3, 0.5), (0.02, 0.06), (0.8, 1.0, 1.2))
]
#: Of these factors on the intervals' ends, those are taken that hold most ages within a mean width.
#: With more on the old end, they would hold over 99% of simulated ages.
FACTORS, WIDEST = list(itertools.product((1, 0.8, 0.7, 0.6, 0.5, 0.4), (1, 1.05))), 0.48
CHRONOS = """
tree <- ape::read.tree(file("stdin")); tree$edge.length <- pmax(tree$edge.length, 1e-6); set.seed(1)
cat(ape::write.tree(suppressWarnings(ape::chronos(tree, quiet = TRUE))))
"""


def ancestors(tree, other):
    """For each inner node of a tree below its root, the other's common ancestor of its languages."""
    ours, theirs = members(tree)[len(tree.leaves) : -1], members(other)
    return (ours @ theirs.T == ours.sum(axis=1, keepdims=True)).argmax(axis=1)


def matches(case, tree):
    """By the way of matching: nodes of `tree`, and their known ages."""
    count, nodes = len(tree.leaves), ancestors(case.tree, tree)
    shared = members(tree)[nodes].sum(axis=1) == members(case.tree)[count:-1].sum(axis=1)
    return {
        "known": (nodes, case.ages[count:-1]),
        "shared": (nodes[shared], case.ages[count:-1][shared]),
        "our": (np.arange(count, tree.root), case.ages[ancestors(tree, case.tree)]),
    }


def judged(case, tree, ages, youngest=None, oldest=None):
    row, root = {}, case.ages[-1]
    for way, (nodes, known) in matches(case, tree).items():
        row[f"{way} error"] = np.abs(ages[nodes] - known).mean() / root
        if youngest is not None:
            row[f"{way} held"] = np.mean((youngest[nodes] <= known) & (known <= oldest[nodes]))
            row[f"{way} width"] = (oldest - youngest)[nodes].mean() / root
    return row


def ancient(case):
    tips = zip(case.tree.leaves, case.ages.tolist(), strict=False)
    return [Calibration((name,), age, age) for name, age in tips if age > 100]


def root_only(case):
    return [Calibration(case.tree.leaves, case.ages[-1], case.ages[-1])]


def root_and_ancient(case):
    return root_only(case) + ancient(case)


def inner_and_ancient(case):
    """To within a tenth, the ages of the three largest shared clades that are at most half the root's age."""
    inside = members(case.group.tree)
    clades = zip(*matches(case, case.group.tree)["shared"], strict=True)
    young = sorted((-inside[node].sum(), node, age) for node, age in clades if age <= case.ages[-1] / 2)
    names = np.array(case.tree.leaves)
    inner = [Calibration(tuple(names[inside[node] > 0]), 0.9 * age, 1.1 * age) for _, node, age in young[:3]]
    return inner + ancient(case)


@cache
def dated(case, calibrate, clock):
    return date_group(case.group, case.replicates, calibrate(case), clock)


def ours(case, calibrate, clock):
    found = dated(case, calibrate, clock)
    return judged(case, found.tree, found.ages, found.youngest, found.oldest)


def distances(case):
    return case.group.likeness.distances(case.group.likeness.mean())


@cache
def loss(case, clock):
    bounds = Bounds(case.group.tree, root_and_ancient(case))
    found = date_tree(bounds, distances(case), (), clock, seed=1, rooted=False)
    # Where trees differ, `known` nodes favour young ages and `our` nodes old ones, so all three count.
    return sum(judged(case, found.tree, found.ages).values())


def heights(tree):
    """Each node's mean distance to its leaves."""
    inside, below = members(tree), depths(tree)
    return inside @ below[: len(tree.leaves)] / inside.sum(axis=1) - below


@cache
def widened(case, clock, factors):
    """The share held and the width, as means over the three ways."""
    found = dated(case, root_and_ancient, clock)
    limits = Bounds(found.tree, root_and_ancient(case)).implied.T
    ends = (np.array([found.youngest, found.oldest]) * np.array(factors)[:, None]).clip(*limits)
    row = judged(case, found.tree, found.ages, *ends)
    return [np.mean([row[key] for key in row if key.endswith(what)]) for what in ("held", "width")]


def rate(case, clock):
    height = heights(fit_lengths(case.group.tree, clock.straightened(distances(case))))[-1]
    return (height - clock.noise) / (case.ages[-1] - case.ages[: len(case.tree.leaves)].mean())


def refitted(cases):
    clock = min(GRID, key=lambda clock: sum(loss(case, clock) for case in cases))
    scores = {pair: np.mean([widened(case, clock, pair) for case in cases], axis=0) for pair in FACTORS}
    younger, older = max(FACTORS, key=lambda pair: scores[pair][0] * (scores[pair][1] <= WIDEST))
    usual = np.exp(np.mean([np.log(rate(case, clock)) for case in cases]))
    return replace(clock, rate=float(f"{usual:.2g}"), younger=younger, older=older)


def strict(case, tree):
    shares = (heights(tree) / heights(tree)[-1]).clip(max=1)
    return judged(case, tree, shares * case.ages[-1])


def chronos(case):
    printed = run_timed(["Rscript", "-e", CHRONOS.strip()], input=case.group.tree.newick + "\n")[2]
    return strict(case, parse_newick(printed).select(case.tree.leaves))


def show(title, cases, rows, each=False):
    table = pl.DataFrame(list(rows))
    named = table.select(pl.Series("tree", [case.name for case in cases]), pl.all())
    mean = table.mean().select(pl.lit("mean").alias("tree"), pl.all())
    whole = pl.concat([named, mean] if each else [mean], how="vertical_relaxed")
    print(title, whole.write_csv(separator="\t", float_precision=3), sep="\n", flush=True)


def root_found(case, clock):
    found, root = dated(case, inner_and_ancient, clock), case.ages[-1]
    ratio, youngest, oldest = (years[-1] / root for years in (found.ages, found.youngest, found.oldest))
    held = float(youngest <= 1 <= oldest)
    return {"root": ratio, "error": abs(ratio - 1), "youngest": youngest, "oldest": oldest, "held": held}


def published():
    cases = list(dated_lists.published())
    print(f"From all families: {refitted(cases)}\nPackaged: {Clock()}")
    clocks = [refitted([other for other in cases if other.family != case.family]) for case in cases]
    print("Without each family:", *dict.fromkeys(clocks), sep="\n")
    for title, calibrate in ("The root's age", root_only), ("With ancient languages'", root_and_ancient):
        show(title, cases, map(ours, cases, itertools.repeat(calibrate), clocks), each=True)
    show("The root from inner calibrations, as a multiple", cases, map(root_found, cases, clocks), each=True)
    show("A strict clock", cases, (strict(case, case.group.tree) for case in cases))
    show("chronos", cases, map(chronos, cases))


def simulated():
    cases = list(map(dated_lists.simulated, range(200, 240)))
    show("Simulated, with root and tips", cases, (ours(case, root_and_ancient, Clock()) for case in cases))
    show("A strict clock", cases, (strict(case, case.group.tree) for case in cases))
    cases = [case for case in cases if len(inner_and_ancient(case)) > len(ancient(case))]
    show("The root from inner calibrations", cases, (root_found(case, Clock()) for case in cases))


def lengths():
    """How lengths follow the published years. `cc` and `pmi` rest on experts' sets, and are left out."""

    def paths(tree):
        inside = members(tree)[:-1]
        one_way = (inside.T * tree.lengths[:-1]) @ (1 - inside)
        return (one_way + one_way.T)[np.triu_indices(len(tree.leaves), 1)]

    def searched(matrix):
        return root_at_midpoint(infer(matrix, searches=1).tree)

    methods = {
        "default": lambda case: case.group.tree,
        "infer on the default's matrix": lambda case: searched(case.group.matrix),
        "msa": lambda case: searched(code_wordlist(case.group.words, load_model())[0]),
    }
    cases = list(dated_lists.published())
    for name, method in methods.items():
        rows = []
        for case in cases:
            tree = method(case).select(case.tree.leaves)
            nodes, known = matches(case, tree)["shared"]
            too_old = np.median(heights(tree)[nodes] / heights(tree)[-1] * case.ages[-1] / known)
            correlation = np.corrcoef(paths(tree), paths(case.tree))[0, 1]
            rows.append(strict(case, tree) | {"median node's factor": too_old, "correlation": correlation})
        show(f"A strict clock on the lengths of {name}", cases, rows)


def speed():
    """Processor seconds of the whole command, after a first run has compiled the clock."""
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "calibrations.csv")
        for path in [*(SHARED / f"wordlists/{name}.tsv" for name in USUAL), SHARED / "data/lexibank/iecor"]:
            _, plain, printed = run_timed(command := our_command(path, Path(folder, "out")))
            languages = json.loads(printed)["groups"][0]
            table.write_text(f'languages,youngest,oldest\n"{";".join(languages)}",4000,5000\n', "utf-8")
            both = min(
                run_timed([*command, "--calibrations", table])[1] for _ in range(1 + (path.stem == USUAL[0]))
            )
            print(f"{path.stem}, {len(languages)} languages: {plain:.1f} s; dated, x{both / plain:.2f}")


if __name__ == "__main__":
    parts = {"published": published, "simulated": simulated, "lengths": lengths, "speed": speed}
    for part in sys.argv[1:] or parts:
        parts[part]()
