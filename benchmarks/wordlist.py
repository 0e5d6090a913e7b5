"""`lexiphylo tree` against a whole LexStat script: speed, GQD, and the cost of large lists.

python -m benchmarks.wordlist [speed] [accuracy] [scale]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
from benchmarks.timing import SHARED, run_timed

from lexiphylo.alignment.distances import best_covered_concepts
from lexiphylo.corpus.glottolog import read_glottolog
from lexiphylo.corpus.lexibank import read_dataset
from lexiphylo.evaluation.quartets import gqd
from lexiphylo.trees.newick import parse_newick
from lexiphylo.wordlist.reading import read_wordlist

USUAL = ("dravlex", "constenlachibchan", "oskolskayatungusic", "utoaztecan")

#: Every single-family dataset of 18 or more languages that no list for tuning came from, and whose family is
#: in the test half of recipe_split.tsv.
OTHERS = "beidasinitic grollemundbantu iecor lamanisoic peirosst sagartst suntb tuled yangyi"

LEXSTAT = """
import random, sys
from lingpy import LexStat
random.seed(1)
lex = LexStat(sys.argv[1])
lex.get_scorer(runs=1000)
lex.cluster(method="lexstat", threshold=0.6, ref="cogid")
lex.calculate("tree", ref="cogid", tree_calc="neighbor")
print(lex.tree)
"""


def our_command(path, out, *options):
    return [sys.executable, "-m", "lexiphylo", "tree", path, "--out", out, "--json", *options]


def cut(name, folder):
    """A dataset as LingPy reads it: the fullest doculect of each glottocode, named by that code.

    It is cut to a usual size: 20 random languages and their 100 best-covered concepts.
    """
    entries = read_dataset(SHARED / "data/lexibank" / name).entries
    drawn = entries["language"].unique().sort().shuffle(seed=1).head(20)
    entries = entries.filter(pl.col("language").is_in(drawn.implode()))
    entries = entries.filter(pl.col("concept").is_in(best_covered_concepts(entries, 100)))
    sizes = entries.group_by("language", "doculect").len().sort("len", "doculect", descending=[True, False])
    entries = entries.join(
        sizes.unique("language", keep="first"), on="doculect", how="semi", maintain_order="left"
    )
    tokens = pl.col("segments").str.replace_all(r"\S*/", "").str.extract_all(r"[^\s+_#]+").list.join(" ")
    table = entries.select(
        DOCULECT="language", CONCEPT="concept", IPA=tokens.str.replace_all(" ", ""), TOKENS=tokens
    )
    table.with_row_index("ID", 1).write_csv(folder / f"{name}.tsv", separator="\t", quote_style="never")
    return folder / f"{name}.tsv"


def race(paths, folder):
    """Both programs on each list, start-up included, after a first run has warmed their caches."""
    glottolog = read_glottolog(SHARED / "data/glottolog")
    run_timed(our_command(paths[0], folder / "out"))
    run_timed([sys.executable, "-c", "import lingpy"])
    print("list                 languages  words  ours s LexStat s  ratio  our GQD  LexStat")
    scores = []
    for path in paths:
        reference = glottolog.reference_tree(read_wordlist(path).languages)
        if not reference.splits():
            print(f"{path.stem[:20]:20} has no subgroups in Glottolog")
            continue
        _, ours, printed = run_timed(our_command(path, folder / "out"))
        _, theirs, newick = run_timed([sys.executable, "-c", LEXSTAT, path])
        result = json.loads(printed)
        trees = [parse_newick(text) for text in (result["newick"], newick)]
        scores.append([gqd(tree, reference) for tree in trees])
        print(
            f"{path.stem[:20]:20}{result['languages']:10}{result['words']:7}{ours:8.1f}{theirs:10.1f}"
            f"{theirs / ours:7.1f}{scores[-1][0]:9.3f}{scores[-1][1]:9.3f}",
            flush=True,
        )
    print(f"{'mean':62}" + "".join(f"{statistics.mean(column):9.3f}" for column in zip(*scores, strict=True)))


def speed(folder):
    race([SHARED / "wordlists" / f"{name}.tsv" for name in USUAL], folder)


def accuracy(folder):
    race([cut(name, folder) for name in OTHERS.split()], folder)


def scale(folder):
    """A usual list, then about ten times the concepts, and ten times the languages."""
    for name in ("dravlex", "keypano", "abvdphilippines"):
        command = our_command(SHARED / "data/lexibank" / name, folder / name)
        with subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            result = json.loads(process.stdout.read())
            usage = os.wait4(process.pid, 0)[2]
        size = ", ".join(f"{result[what]:,} {what}" for what in ("languages", "concepts", "words"))
        print(
            f"{name}: {size}: {usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MiB",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or ("speed", "accuracy", "scale"):
            {"speed": speed, "accuracy": accuracy, "scale": scale}[part](Path(scratch))
