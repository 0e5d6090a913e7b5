"""B-cubed F and processor time of our cognate sets and LexStat-Infomap's, on lists that nothing was tuned on.

python -m benchmarks.cognate_sets [--only test large partial] [--cache DIR]

LingPy needs python-igraph and a quarter of an hour, so its sets and times can be kept in a folder. It has
the thresholds of its authors, and 1,000 permutations. Neither time has imports, compilation or reading.
"""

import argparse
import json
import logging
import random
import time
from pathlib import Path

import numpy as np
import polars as pl
from benchmarks.gold import read_lexibank, read_list, read_partial
from benchmarks.timing import SHARED, cpu_seconds

from lexiphylo.alignment.cognates.compare import compare_words
from lexiphylo.evaluation.bcubed import bcubed

#: Each is cut to this many random doculects and best attested concepts, which LexStat can still do.
LARGE = ("bowernpny", "peirosaustroasiatic", "grollemundbantu"), 40, 100
PARTIAL = ("hillburmish", "liusinitic", "lairgyalrong", "blumpanotacana"), 12, 150


def lists(part):
    if part == "test":
        return {path.stem[7:]: read_list(path) for path in sorted((SHARED / "data/cognates/test").iterdir())}
    read, (names, *size) = (read_lexibank, LARGE) if part == "large" else (read_partial, PARTIAL)
    return {name: read(name, *size) for name in names}


def lingpy_sets(words, partial):
    from lingpy import LexStat
    from lingpy.compare.partial import Partial

    logging.disable(logging.WARNING)
    random.seed(1)
    rows = words.select("language", "concept", ipa="tokens", tokens=pl.col("tokens").str.split(" ")).rows()
    table = dict(enumerate(map(list, [("doculect", "concept", "ipa", "tokens"), *rows])))
    options = {"method": "lexstat", "cluster_method": "infomap", "threshold": 0.55, "ref": "found"}
    start = time.process_time()
    if partial:
        peer = Partial(table, split_on_tones=False)
        peer.get_partial_scorer(runs=1000)
        peer.partial_cluster(split_on_tones=False, **options)
    else:
        peer = LexStat(table)
        peer.get_scorer(runs=1000)
        peer.cluster(**options)
    return [peer[row + 1, "found"] for row in range(len(rows))], time.process_time() - start


def f_score(words, found):
    """Over morphemes, where the sets are partial."""
    words = words.with_columns(found=pl.Series(found))
    if words["expert"].dtype == pl.List:
        words = words.explode("expert", "found")
    return bcubed(words.select("concept", "expert").rows(), words.select("concept", "found").rows()).f_score


def measure(words, partial, kept):
    if kept and kept.exists():
        theirs, their_seconds = json.loads(kept.read_text())
    else:
        theirs, their_seconds = lingpy_sets(words, partial)
        if kept:
            kept.write_text(json.dumps([theirs, their_seconds]))
    ours = compare_words(words).words["partial_sets" if partial else "cognate_set"]
    seconds = cpu_seconds(lambda: compare_words(words), repeats=1)
    return f_score(words, ours), f_score(words, theirs), seconds, their_seconds


def main(parts, cache):
    print("| List | F | LingPy's F | Seconds | LingPy's seconds |\n" + "| --- " * 5 + "|")
    line = "| {} | {:.3f} | {:.3f} | {:.2f} | {:.1f} |".format
    for part in parts:
        rows = []
        for name, words in lists(part).items():
            rows.append(measure(words, part == "partial", cache and cache / f"{name}.json"))
            print(line(name, *rows[-1]), flush=True)
        print(line(f"**Mean, {part}**", *np.mean(rows, axis=0)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=(parts := ["test", "large", "partial"]), default=parts)
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    main(options.only, options.cache)
