"""B-cubed scores and processor time of pmi's clusters and LexStat's, on the same expert-coded words.

Run `python -m benchmarks.cognates`. Each dataset is a fold, so pmi clusters it with an SVM trained on the
others. pmi's time covers everything it learns; neither time has imports, compilation or reading.
"""

import logging
import random
import time
from dataclasses import dataclass

import polars as pl
from benchmarks.timing import SHARED, cpu_seconds

from lexiphylo.alignment.distances import best_covered_concepts, language_distances
from lexiphylo.alignment.hmm.pairs import Lexicon, training_pairs
from lexiphylo.characters.methods import pmi
from lexiphylo.corpus.lexibank import read_dataset
from lexiphylo.evaluation.bcubed import bcubed

DATASETS = ("constenlachibchan", "dravlex", "galuciotupi", "kitchensemitic", "syrjaenenuralic")


@dataclass
class Corpus:
    """Word lists in memory, as both the training data and the study data."""

    entries: pl.DataFrame
    rounds = shards = 1

    def __post_init__(self):
        distances = language_distances(self.entries, concepts=best_covered_concepts(self.entries))
        self.lexicon = Lexicon.from_frame(self.entries)
        self.pairs = training_pairs(self.lexicon, distances.filter(pl.col("distance") < 0.7), seed=1)

    def vocabulary(self):
        return self.lexicon.vocabulary

    def word_pairs(self, round_, shard):
        return self.pairs

    def words(self):
        return self.entries


def read_words(name):
    """The distinct words that have exactly one expert cognate set, with each doculect as a language."""
    entries = read_dataset(SHARED / "data" / "lexibank" / name).entries
    return (
        entries.filter(pl.col("cognate_sets").list.len() == 1)
        .with_columns(dataset=pl.lit(name), language=name + "/" + pl.col("doculect"))
        .unique(["language", "concept", "asjp"], keep="first", maintain_order=True)
    )


def pmi_clusters(words):
    corpus = Corpus(words)
    model = pmi.train(corpus, map, 1)
    code = pmi.coder(model, pmi.calibrate(model, corpus, map, 1), words["language"].unique().to_list())
    # One dataset at a time, as LexStat gets them.
    found = pl.concat(
        code(part, 1).words.with_columns(concept=pl.lit(concept))
        for (_, concept), part in words.group_by("dataset", "concept")
    )
    return words.join(found, on=["language", "concept", "asjp"])


def lexstat_clusters(words):
    """The words with LexStat's `cluster`, and the processor seconds it took."""
    from lingpy import LexStat

    logging.disable(logging.INFO)
    random.seed(1)
    rows = words.select("doculect", "concept", "segments", tokens=pl.col("segments").str.split(" ")).rows()
    start = time.process_time()
    lexstat = LexStat(dict(enumerate(map(list, [("doculect", "concept", "ipa", "tokens"), *rows]))))
    lexstat.get_scorer(runs=1000)
    lexstat.cluster(method="lexstat", threshold=0.6, ref="cluster")
    seconds = time.process_time() - start
    return words.with_columns(
        cluster=pl.Series([lexstat[row + 1, "cluster"] for row in range(len(rows))])
    ), seconds


def scores(words):
    found = bcubed(words["cognate_sets"].list.first(), words.select("concept", "cluster").rows())
    return f"{found.precision:.3f} | {found.recall:.3f} | {found.f_score:.3f}"


def main():
    lists = {name: read_words(name) for name in DATASETS}
    words = pl.concat(lists.values())
    ours = pmi_clusters(words)
    our_seconds, their_seconds = cpu_seconds(lambda: pmi_clusters(words), repeats=2), 0
    print("| Dataset | Doculects | Words | pmi P | R | F | LexStat P | R | F |\n" + "| --- " * 9 + "|")
    for name, part in lists.items():
        theirs, seconds = lexstat_clusters(part)
        their_seconds += seconds
        size = f"{part['language'].n_unique()} | {len(part):,}"
        print(f"| {name} | {size} | {scores(ours.filter(dataset=name))} | {scores(theirs)} |", flush=True)
    print(f"pmi {our_seconds:.1f} s, LexStat {their_seconds:.1f} s: ratio {their_seconds / our_seconds:.0f}")


if __name__ == "__main__":
    main()
