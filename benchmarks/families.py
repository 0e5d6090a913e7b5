"""The word lists on which trees are judged, and the halves of the families that they belong to."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from benchmarks.timing import SHARED

from lexiphylo import read_dataset, read_glottolog
from lexiphylo.trees.lengths import members

DATA = SHARED / "data"
HALF_OF = dict(pl.read_csv(Path(__file__).with_name("recipe_split.tsv"), separator="\t").rows())
_LISTS = {"families": SHARED / "wordlists" / "families.tsv", "published": DATA / "published" / "COMPARED.tsv"}


@dataclass(frozen=True)
class Case:
    """`words` has no expert judgements, and its languages are named by glottocode."""

    half: str
    words: pl.DataFrame
    released: float


@cache
def glottolog():
    return read_glottolog(DATA / "glottolog")


@cache
def family_of():
    return dict(glottolog().languoids.select("glottocode", "family").rows())


@cache
def entries(dataset):
    return read_dataset(DATA / "lexibank" / dataset).entries


def cut(dataset, doculects, concepts=200):
    words = entries(dataset).filter(pl.col("doculect").is_in(doculects))
    coverage = words.group_by("concept").agg(pl.col("language").n_unique())
    best = coverage.sort("language", "concept", descending=True).head(concepts)
    return words.join(best, "concept", "semi").select(
        DOCULECT="language", CONCEPT="concept", TOKENS="segments"
    )


def cases(kind, halves=("tuning", "test")):
    for row in pl.read_csv(_LISTS[kind], separator="\t").iter_rows(named=True):
        words = cut(row["dataset"], row["doculects"].split())
        if (half := HALF_OF[family_of()[words["DOCULECT"][0]]]) in halves:
            yield Case(half, words, row["gqd_at_b10a3b0"])


def triplet_distance(tree, reference):
    """Of the rooted triplets that the reference resolves, the share that the tree resolves otherwise."""
    theirs, ours = (inside.T @ inside for inside in map(members, (reference, tree.select(reference.leaves))))
    resolved = (theirs[:, :, None] > theirs[:, None]) & ~np.eye(len(theirs), dtype=bool)[:, :, None]
    return (resolved & (ours[:, :, None] <= ours[:, None])).sum() / resolved.sum()


def judged_branches(tree, reference):
    """Each inner branch's support, and whether the reference contradicts it. The root's two are one."""
    everything, theirs = (1 << len(tree.leaves)) - 1, reference.select(tree.leaves).splits()
    inner, supports = tree.splits(), {}
    for clade, support in zip(tree.clades(), np.nan_to_num(tree.support), strict=True):
        if (side := clade ^ everything if clade & 1 else clade) in inner:
            supports[side] = max(support, supports.get(side, 0))
    return [
        (support, any(side & other and side & ~other and other & ~side for other in theirs))
        for side, support in supports.items()
    ]
