"""How right `tree` is on real families, and how little it claims on noise.

python -m benchmarks.claims [families] [published] [draws] [noise] [strangers] [--half HALF] [--likelihood]
"""

import argparse
from functools import partial

import numpy as np
import polars as pl
from benchmarks.families import cases, entries, family_of, glottolog, judged_branches, triplet_distance

from lexiphylo import gqd, infer, root_at_midpoint, tree_from_wordlist

DRAWS, SIZES, SHUFFLED = 6, (4, 6, 9), 10


def by_half(title, rows, *figures):
    frame = pl.DataFrame(rows)
    halves = pl.concat([frame, frame.with_columns(half=pl.lit("both"))]).group_by("half")
    with pl.Config(
        tbl_cols=-1, float_precision=3, tbl_hide_dataframe_shape=True, tbl_hide_column_data_types=True
    ):
        print(title, halves.agg(pl.len(), *figures).sort("half", descending=True), sep="\n", flush=True)


def lists(kind, analyse, halves):
    rows, branches = [], []
    for case in cases(kind, halves):
        found = analyse(case.words)
        tree, reference = found.resolved_tree, glottolog().reference_tree(found.tree.leaves)
        rows.append(
            {
                "half": case.half,
                "gqd": gqd(tree, reference),
                "released": case.released,
                "triplets": triplet_distance(tree, reference),
                "at_midpoint": triplet_distance(root_at_midpoint(tree), reference),
                "one_group": len(found.groups) == 1,
            }
        )
        branches += [
            {"half": case.half, "support": s, "wrong": w} for s, w in judged_branches(tree, reference)
        ]
    gain = pl.col("gqd") - pl.col("released")
    by_half(kind, rows, pl.all().mean(), (gain.std() / pl.len().sqrt()).alias("error_of_gain"))
    support, wrong = pl.col("support"), pl.col("wrong")
    bands = {"95": support >= 0.95, "70-94": support.is_between(0.7, 0.95, "left"), "below": support < 0.7}
    shares = [band.mean().alias(name) for name, band in bands.items()]
    by_half(
        "branches", branches, *shares, *(wrong.filter(b).mean().alias(f"wrong {n}") for n, b in bands.items())
    )


def draws(analyse, halves):
    rows = []
    for case in cases("families", halves):
        languages = case.words["DOCULECT"].unique().sort().to_list()
        random, row = np.random.default_rng(len(case.words)), {"half": case.half}
        for size in SIZES:
            # A draw on which Glottolog has no opinion cannot be scored.
            drawn = (random.choice(languages, size, replace=False).tolist() for _ in range(20))
            references = [each for each in map(glottolog().reference_tree, drawn) if each.splits()][:DRAWS]
            for reference in references:
                found = analyse(case.words.filter(pl.col("DOCULECT").is_in(reference.leaves)), bootstrap=0)
                rows.append(
                    row
                    | dict.fromkeys(map(str, SIZES), np.nan)
                    | {str(size): gqd(found.resolved_tree, reference)}
                )
    by_half("GQD by number of languages", rows, pl.all().drop_nans().mean())


def noise(analyse, halves):
    ours, exported, groups = [], [], []
    for seed, case in enumerate(list(cases("families", halves))[::3][:SHUFFLED]):
        words = case.words.with_columns(pl.col("TOKENS").shuffle(seed))
        groups.append(len(analyse(words, bootstrap=0).groups) / words["DOCULECT"].n_unique())
        found = analyse(words, one_family=True)
        ours += found.tree.support.tolist()
        exported += infer(found.matrix, bootstrap=100).tree.support.tolist()
    print(f"Shuffled words: {np.mean(groups):.3f} groups for each language")
    for name, supports in ("tree --one-family", ours), ("infer --bootstrap", exported):
        values = np.array(supports)[np.isfinite(supports)]
        print(f"  {name}: {np.mean(values >= 0.7):.3f} of {len(values)} reach 70; highest {values.max():.2f}")


def strangers(analyse, halves):
    words = pl.concat(
        entries(dataset).with_columns(dataset=pl.lit(dataset))
        for dataset in ("keypano", "wold", "huntergatherer", "johanssonsoundsymbolic")
    )
    words = words.with_columns(
        family=pl.col("language").replace_strict(family_of(), default=None)
    ).drop_nulls("family")
    common = (
        words.group_by("concept").agg(pl.col("language").n_unique()).sort("language", "concept").tail(200)
    )
    words = words.join(common, "concept", "semi")
    doculects = (
        words.group_by("family", "dataset", "doculect").len().filter(pl.col("len") >= 100).sort(pl.all())
    )
    counts = []
    for seed in range(10):
        chosen = doculects.sample(fraction=1, shuffle=True, seed=seed).unique("family", keep="first")
        table = words.join(chosen.sort("family").sample(20, seed=seed), ["dataset", "doculect"], "semi")
        table = table.select(DOCULECT="language", CONCEPT="concept", TOKENS="segments")
        counts.append(len(analyse(table, bootstrap=0).groups))
    print("Groups among twenty languages of twenty families:", sorted(counts))


PARTS = {"families": partial(lists, "families"), "published": partial(lists, "published")}
PARTS |= {"draws": draws, "noise": noise, "strangers": strangers}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--half", action="append", choices=["tuning", "test"])
    parser.add_argument("--likelihood", action="store_true")
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](
            partial(tree_from_wordlist, likelihood=arguments.likelihood), arguments.half or ["tuning", "test"]
        )
