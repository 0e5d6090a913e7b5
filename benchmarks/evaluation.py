"""Quartet distance against tqDist, difficulty against Pythia, and matrix reading against Biopython.

    python -m benchmarks.evaluation [quartets] [difficulty] [files] [--world]

A part is skipped if its peer is absent: `pip install tqdist`, or `raxml-ng` on PATH for Pythia.
`--world` adds the 1,003-language matrix to the difficulty part, which takes Pythia minutes.
"""

import csv
import gzip
import importlib.util
import json
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import SHARED, cpu_seconds, run_timed
from tests.strategies import caterpillar, numbered, random_tree

from lexiphylo.characters.files import read_matrix, write_matrix
from lexiphylo.corpus.glottolog import read_glottolog
from lexiphylo.evaluation.quartets import gqd
from lexiphylo.trees.newick import parse_newick, read_tree

BENCH = SHARED / "bench"


def report(case, ours, peer, remark=""):
    print(f"{case:<42} ours {ours:8.4f} s   peer {peer:8.4f} s   {peer / ours:6.1f}x   {remark}", flush=True)


def quartets(_):
    if not importlib.util.find_spec("tqdist"):
        return print("quartets: skipped, as tqdist is not installed")
    import tqdist

    world = read_tree(BENCH / "world-msa.nni.nwk")
    glottolog = read_glottolog(SHARED / "data/glottolog").reference_tree(world.leaves)
    cases = {"world tree and Glottolog": (world.select(glottolog.leaves), glottolog)}
    for count in (100, 1000, 5000):
        leaves = numbered(count)
        cases[f"{count} leaves, binary"] = random_tree(leaves, 1), random_tree(leaves, 2)
        cases[f"{count} leaves, polytomies"] = random_tree(leaves, 1, 8), random_tree(leaves, 2, 30)
    cases["5000 leaves, both as deep as possible"] = caterpillar(leaves), caterpillar(random_order(leaves))
    for case, trees in cases.items():
        # tqdist takes only Newick text, so ours is timed both from trees and from text.
        texts = [tree.newick for tree in trees]
        ours = cpu_seconds(partial(gqd, *trees))
        from_text = cpu_seconds(lambda texts=texts: gqd(*map(parse_newick, texts)))
        peer = cpu_seconds(partial(tqdist.quartet_distance, *texts))
        # With polytomies tqdist measures another distance, so only binary trees can be cross-checked.
        remark = f"from text {peer / from_text:.1f}x"
        if all(len(tree.splits()) == len(tree.leaves) - 3 for tree in trees):
            remark += f", off by {gqd(*trees) - tqdist.quartet_distance(*texts):.0e}"
        report(case, ours, peer, remark)


def random_order(leaves):
    return parse_newick(random_tree(leaves, 3).newick).leaves


def difficulty(folder):
    if not shutil.which("raxml-ng"):
        return print("difficulty: skipped, as Pythia needs raxml-ng on PATH")
    for name in ["indoeuropean-msa", "bantu-cc", "sample100-msa"] + ["world-msa"] * ("--world" in sys.argv):
        path = folder / f"{name}.phy"
        path.write_bytes(gzip.decompress((BENCH / f"{name}.phy.gz").read_bytes()))
        command = [sys.executable, "-m", "lexiphylo", "difficulty", "--json"]
        run_timed([*command, BENCH / "bantu-cc.phy.gz"])  # Compiles the kernels.
        _, ours, printed = run_timed([*command, path])
        _, peer, _ = run_timed([Path(sys.executable).with_name("pythia"), "--msa", path, "--threads", 1])
        [expected] = csv.DictReader(Path(f"{path}.pythia.csv").read_text().splitlines())
        error = json.loads(printed)["difficulty"] - float(expected["difficulty"])
        report(f"difficulty of {name}", ours, peer, f"off by {error:.0e}")


def files(folder):
    from Bio import AlignIO

    world = read_matrix(BENCH / "world-msa.phy.gz")
    for suffix, form in {"phy": "phylip-relaxed", "fasta": "fasta"}.items():
        write_matrix(world, path := folder / f"world.{suffix}")
        ours, peer = cpu_seconds(partial(read_matrix, path)), cpu_seconds(partial(AlignIO.read, path, form))
        report(f"reading world-msa.{suffix}", ours, peer)
    write_matrix(world, path := folder / "world.nex")
    print(f"reading world-msa.nex: {cpu_seconds(partial(read_matrix, path)):.3f} s")


if __name__ == "__main__":
    parts = [quartets, difficulty, files]
    with tempfile.TemporaryDirectory() as scratch:
        for part in [part for part in parts if part.__name__ in sys.argv] or parts:
            part(Path(scratch))
