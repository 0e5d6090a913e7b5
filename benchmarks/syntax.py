"""Speed of the general Markov analyses, and how often their tests reject. Needs the reference data.

python -m benchmarks.syntax [speed | scaling | calibration]
"""

import sys
import tracemalloc
from functools import partial

import numpy as np
from benchmarks.timing import SHARED, cpu_seconds, run_timed
from scipy.optimize import minimize
from tests.markov.models import dependent_sites, mixed_trees, plain_minors, random_model

from lexiphylo.markov.adequacy import TESTS, check_markov_model
from lexiphylo.markov.distance_trees import distance_tree
from lexiphylo.markov.distances import language_distances
from lexiphylo.markov.fit import fit_markov_model
from lexiphylo.markov.flattenings import Patterns
from lexiphylo.markov.invariants import tree_invariants
from lexiphylo.markov.model import MarkovModel
from lexiphylo.markov.readers.sources import read_syntax
from lexiphylo.markov.robustness import subsample_stability
from lexiphylo.matrix import MISSING, CharacterMatrix

DATA = SHARED / "data"


def matrix_product_logdet(cells):
    """Logdet wholly in float32, from three matrix products and in-place arithmetic."""
    present, known = (cells == 1).astype(np.float32), (cells != MISSING).astype(np.float32)
    both, mine, shared = present @ present.T, present @ known.T, known @ known.T
    theirs = np.ascontiguousarray(mine.T)
    both *= shared
    both -= mine * theirs
    margins = (shared - mine) * mine
    margins *= (shared - theirs) * theirs
    with np.errstate(divide="ignore", invalid="ignore"):
        margins /= np.square(both, out=both)
        return np.multiply(np.log(margins, out=margins), 0.5, out=margins)


def slsqp_fit(matrix, tree):
    """The paper's optimiser and start, on the whole leaf distribution."""
    patterns = (1 << np.arange(len(matrix.taxa))) @ matrix.cells

    def loss(present):
        return -np.log(MarkovModel(tree, present.reshape(-1, 2)).leaf_distribution()[patterns]).sum()

    start = np.tile([0.45, 0.55], len(tree.parents))
    return -minimize(loss, start, method="SLSQP", bounds=[(1e-9, 1 - 1e-9)] * len(start)).fun


def compare(task, ours, other, peer):
    ours()
    mine, theirs = cpu_seconds(ours, 7), cpu_seconds(other, 7)
    peaks = []
    for function in (ours, other):
        tracemalloc.start()
        function()
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    print(
        f"{task}: {mine:.4f} s, {peaks[0]:.0f} MB; {peer}: {theirs:.4f} s, {peaks[1]:.0f} MB; "
        f"{theirs / mine:.1f}x"
    )


def speed():
    grambank = read_syntax(DATA / "grambank").matrix
    compare(
        f"logdet, {len(grambank.taxa):,} languages",
        lambda: language_distances(grambank),
        lambda: matrix_product_logdet(grambank.cells),
        "float32 matrix products",
    )
    print(f"undefined pairs: {len(language_distances(grambank).undefined):,}")
    thirty = grambank.select_taxa(grambank.taxa[::80][:30])
    print(f"1,000 subsamples, 30 languages: {cpu_seconds(lambda: subsample_stability(thirty), 1):.2f} s")
    sswl = DATA / "syntax/sswl/sswl.csv"
    names = ["Latin", "Romanian", "Italian", "French", "Spanish", "European Portuguese/Ptg"]
    romance = read_syntax([sswl, DATA / "syntax/langelin/longobardi.csv"], names).matrix
    tree = distance_tree(romance).tree
    compare("Romance fit", lambda: fit_markov_model(romance, tree), lambda: slsqp_fit(romance, tree), "SLSQP")
    model = random_model(8, 0)
    eight = model.simulate(200)
    compare(
        "invariants, 8 languages",
        lambda: tree_invariants(eight, [model.tree]),
        lambda: plain_minors(eight, model.tree),
        "NumPy determinants",
    )
    command = [sys.executable, "-m", "lexiphylo", "syntax"]
    germanic = [sswl, "--languages", "Dutch,German,English,Faroese,Icelandic,Swedish"]
    for analysis in ("tree", "invariants", "fit", "test", "stability", "influence"):
        print(f"syntax {analysis}, Germanic: {run_timed([*command, analysis, *germanic])[1]:.2f} s")
    print(f"syntax tree, all Grambank: {run_timed([*command, 'tree', DATA / 'grambank'])[1]:.2f} s")


def dense_rank_excess(patterns, split):
    left, values, right = np.linalg.svd(flat := patterns.flatten(split), full_matrices=False)
    rows, columns = 1 - (left[:, :2] ** 2).sum(axis=1), 1 - (right[:2] ** 2).sum(axis=0)
    return values[2:] @ values[2:], rows @ flat @ columns


def scaling():
    """`syntax test` with its 199 replicates, and the rank statistic beside whole decompositions."""
    check_markov_model(random_model(5, 0).simulate(50), replicates=19)
    for languages in (16, 32, 64):
        model = random_model(languages, 0)
        matrix = model.simulate(500)
        seconds = cpu_seconds(partial(check_markov_model, matrix), 1)
        print(f"syntax test, {languages} languages, 500 sites: {seconds:.1f} s")
    patterns, splits = Patterns.of(matrix), model.tree.splits()
    compare(
        "rank statistic, 64 languages",
        lambda: [patterns.rank_excess(split) for split in splits],
        lambda: [dense_rank_excess(patterns, split) for split in splits],
        "NumPy's SVD",
    )


def with_gaps(model, sites, seed):
    cells = model.simulate(sites, seed).cells
    cells[np.random.default_rng([seed, 1]).random(cells.shape) < 0.1] = MISSING
    return CharacterMatrix(model.tree.leaves, cells)


def calibration():
    """The share of data sets rejected at p <= 0.05, on the tree that the data themselves give."""
    kinds = {
        "true model": (200, MarkovModel.simulate),
        "true model, 10% unset": (200, with_gaps),
        "dependent sites": (50, dependent_sites),
        "mixed trees": (50, mixed_trees),
    }
    print("languages, sites, data:", *TESTS)
    for languages, sites in ((6, 100), (8, 500), (16, 200)):
        for kind, (count, draw) in kinds.items():
            matrices = (draw(random_model(languages, seed), sites, seed) for seed in range(count))
            results = [check_markov_model(m, replicates=39, seed=at).tests for at, m in enumerate(matrices)]
            rejected = np.mean([result["p"].fill_null(1).to_numpy() <= 0.05 for result in results], axis=0)
            print(f"{languages}, {sites}, {kind}:", *(f"{share:.1%}" for share in rejected), flush=True)


if __name__ == "__main__":
    {"speed": speed, "scaling": scaling, "calibration": calibration}[
        sys.argv[1] if sys.argv[1:] else "speed"
    ]()
