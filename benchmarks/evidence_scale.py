"""Processor time and peak memory of cognate sets, correspondences and branch evidence on large lists.

python -m benchmarks.evidence_scale

The words are the 674 Austronesian doculects of three ABVD datasets, on 110 concepts. Larger lists are made of
copies, and the tree is random, so the figures say nothing about accuracy.
"""

import resource
import time
from random import Random

import polars as pl
from benchmarks.gold import cut
from benchmarks.timing import SHARED

from lexiphylo.alignment.cognates.compare import compare_words
from lexiphylo.alignment.cognates.correspondences import sound_correspondences
from lexiphylo.alignment.cognates.patterns import correspondence_patterns
from lexiphylo.analysis.branches import branch_evidence
from lexiphylo.corpus.lexibank import read_dataset
from lexiphylo.corpus.simulation.evolution import random_tree

DATASETS = ("abvdoceanic", "abvdphilippines", "abvdoutliers")


def timed(title, function, *arguments, **options):
    start, found = time.process_time(), function(*arguments, **options)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{title}: {time.process_time() - start:.1f} s; the process has peaked at {peak:.1f} GiB", flush=True
    )
    return found


def main():
    entries = {name: read_dataset(SHARED / "data" / "lexibank" / name).entries for name in DATASETS}
    parts = [
        one.select("concept", language=name + pl.col("doculect"), tokens="segments")
        for name, one in entries.items()
    ]
    words = cut(pl.concat(parts), None, 110)
    compare_words(words.head(300))

    found = timed("200 languages, with partial sets", compare_words, cut(words, 200, None)).words
    timed("one pair's correspondences", sound_correspondences, found, *found["language"].unique().sort()[:2])
    timed("patterns", correspondence_patterns, found, timed("all pairs", sound_correspondences, found))

    shifted = pl.col("tokens").str.replace("a", "ɐ").str.replace("t", "s")
    daughters = cut(words, 626, None).with_columns(pl.col("language") + "'", shifted)
    found = timed("1,300 languages", compare_words, words.vstack(daughters), partial=False).words

    copies = pl.concat(
        found.with_columns(pl.col("language") + f"/{copy}", pl.col("cognate_set") + copy * len(found))
        for copy in range(3)
    )
    groups = copies["language"].unique(maintain_order=True).reshape((3, -1)).to_list()
    timed("the branches of 3,900 languages", branch_evidence, random_tree(groups, Random(1)), copies)


if __name__ == "__main__":
    main()
