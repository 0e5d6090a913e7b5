"""Tree search beside RAxML-NG and IQ-TREE 2, on one core.

python -m benchmarks.search [MATRIX...]        each peer on PATH; by default, the reference matrices
python -m benchmarks.search --world            the largest matrix: time, memory and a second thread
python -m benchmarks.search --bootstrap        100 replicates on a small matrix
python -m benchmarks.search --cognates         five seeds on cognate classes from several datasets
"""

import argparse
import csv
import math
import re
import resource
import shutil
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.cognate_blocks import HELD_OUT, TUNING, cognate_matrix
from benchmarks.timing import SHARED, cpu_seconds, run_timed

from lexiphylo.characters.files import read_matrix, write_matrix
from lexiphylo.inference.bootstrap import bootstrap_support
from lexiphylo.inference.engine import start_of
from lexiphylo.inference.infer import infer, score
from lexiphylo.inference.native.engine import NativeEngine, load_kernels
from lexiphylo.trees.newick import read_tree

BENCH = SHARED / "bench"

#: Each peer's program, its arguments, and where its log gives the log-likelihood.
PEERS = {
    "raxml-ng": (
        "--msa matrix.phy --model BIN+G --tree pars{1} --seed 1 --threads 1",
        r"Final LogLikelihood: (\S+)",
    ),
    "iqtree2": ("-s matrix.phy -st BIN -m GTR2+FO+G4 --fast -nt 1 -seed 1", r"BEST SCORE FOUND : (\S+)"),
}


class Stopwatch:
    """A checkpoint that notes when a search has reached which log-likelihood."""

    def __init__(self):
        self.start, self.steps = time.process_time(), []

    def load(self):
        return None

    def save(self, text):
        reached = float(re.search(r'"log_likelihood": ([^,]+)', text)[1])
        self.steps.append((time.process_time() - self.start, reached))


def search(path, seed=1, threads=1):
    """Processor seconds since reading the matrix, and the log-likelihood, after each step of one search."""
    watch = Stopwatch()
    NativeEngine(checkpoint_seconds=0).search(read_matrix(path), "parsimony", seed, threads, watch)
    return watch.steps


def run_peer(program, path):
    arguments, pattern = PEERS[program]
    with TemporaryDirectory() as folder:
        write_matrix(read_matrix(path), Path(folder) / "matrix.phy")
        _, seconds, log = run_timed([program, *arguments.split()], cwd=folder)
    return seconds, float(re.search(pattern, log)[1])


def beside_peers(paths, programs):
    ratios = {program: [] for program in programs}
    for path in paths:
        runs = [search(path, seed) for seed in range(1, 6)]
        found = [steps[-1][1] for steps in runs]
        ours, median = statistics.median(steps[-1][0] for steps in runs), statistics.median(found)
        print(f"{path.name}: {ours:.2f} s, {median:.1f} ({min(found):.1f} to {max(found):.1f})", flush=True)
        for program in programs:
            theirs, reached = run_peer(program, path)
            ratios[program].append(theirs / ours)
            level = statistics.median(seconds_to_reach(steps, reached) for steps in runs)
            print(f"  {program}: {theirs:.1f} s, {reached:.1f}; we are {theirs / ours:.1f}x,", end=" ")
            print(f"{median - reached:+.1f}, and level with it after {level:.2f} s", flush=True)
    for program, values in ratios.items():
        print(f"{program}: geometric mean {statistics.geometric_mean(values):.1f}x, least {min(values):.1f}x")


def seconds_to_reach(steps, log_likelihood):
    """Within 0.1 counts, as programs differ that much on one tree."""
    return next((seconds for seconds, reached in steps if reached > log_likelihood - 0.1), math.inf)


def world():
    path, walls = BENCH / "world-msa.phy.gz", []
    for threads in 1, 2:
        start = time.perf_counter()
        _, found = search(path, threads=threads)[-1]
        walls.append(time.perf_counter() - start)
        print(f"{threads} thread(s): {walls[-1]:.0f} s by the clock, {found:.1f}", flush=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"two threads: {walls[0] / walls[1]:.2f}x; peak memory {peak:.2f} GiB")
    refitted = score(read_matrix(path), read_tree(BENCH / "world-msa.nni.nwk"))
    print(f"the NNI tree, refitted: {refitted.log_likelihood:.1f}")


def bootstrap():
    matrix = read_matrix(BENCH / "indoeuropean-msa.phy.gz")
    fit = infer(matrix, searches=1)
    print(f"100 replicates on {matrix}: {cpu_seconds(lambda: bootstrap_support(matrix, fit, 100, 1)):.2f} s")


def cognates():
    for name, datasets in (TUNING | HELD_OUT).items():
        matrix, start = cognate_matrix(SHARED, datasets), time.process_time()
        found = [NativeEngine().search(matrix, start_of(seed), seed).log_likelihood for seed in range(5)]
        behind = ", ".join(f"{max(found) - value:.1f}" for value in found)
        seconds = (time.process_time() - start) / len(found)
        print(f"{name}, {matrix}: {seconds:.2f} s, best {max(found):.1f}, behind it {behind}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("matrices", nargs="*", type=Path)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(filter(shutil.which, PEERS)))
    parser.add_argument("--world", action="store_true")
    parser.add_argument("--bootstrap", action="store_true")
    parser.add_argument("--cognates", action="store_true")
    options = parser.parse_args()
    load_kernels()
    if options.world:
        world()
    elif options.bootstrap:
        bootstrap()
    elif options.cognates:
        cognates()
    else:
        beside_peers(options.matrices or reference_matrices(), options.peers)


def reference_matrices():
    rows = csv.DictReader((BENCH / "reference.tsv").read_text().splitlines(), delimiter="\t")
    return [BENCH / f"{row['matrix']}.phy.gz" for row in rows]


if __name__ == "__main__":
    main()
