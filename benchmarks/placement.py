"""`place` on a run's own languages, each left out in turn with its dialects.

python -m benchmarks.placement RUN [--sample 600] [--halves tuning test] [--speed]

A dialect takes its language and its sister dialects along. A language is lone if no other of its family is
left then. The sample is of each half's languages that have a relative; every lone one is tried.
"""

import argparse
import resource
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from benchmarks.timing import run_timed

from lexiphylo import open_run
from lexiphylo.inference.placement.matches import THRESHOLD
from lexiphylo.workflow.place import reference_of

SEED = 1
col = pl.col


def cases(run, reference):
    """The run's languages in its order, each with its `unit` to leave out, its `half` and if it is `lone`."""
    languoids = run.read("languoids")
    is_language = set(languoids.filter(level="language")["glottocode"])
    unit_of = {
        code: next(filter(is_language.__contains__, above), code)
        for code, above in languoids["glottocode", "classification"].rows()
    }
    halves = pl.read_csv(Path(__file__).with_name("recipe_split.tsv"), separator="\t")
    return (
        reference.languages.with_row_index("row")
        .join(halves, "family", "left", maintain_order="left")
        .with_columns(unit=col("glottocode").replace(unit_of))
        .with_columns(lone=col("unit").n_unique().over("family") == 1)
    )


def lists(words):
    """Whole lists, those cut to concepts drawn at random, and those whose words are dealt out anew."""
    words = words.sort(pl.all())
    cells = words.select("language", "concept").unique(maintain_order=True)
    cells = cells.with_columns(draw=np.random.default_rng(SEED).random(len(cells)))
    yield "whole", words
    for count in (40, 20):
        kept = cells.filter(col("draw").rank().over("language") <= count)
        yield f"{count} concepts", words.join(kept, ["language", "concept"], "semi")
    dealt = words.with_columns(draw=np.random.default_rng(SEED).random(len(words)))
    yield "shuffled", dealt.with_columns(col("asjp").sort_by("draw").over("language"))


def branches_apart(tree, clades, kept, one, other):
    """In the tree of the `kept` leaves, how many nodes lie between the branches above these two."""

    def path(node):
        masks = set()
        while node >= 0:
            masks.add(clades[node] & kept)
            node = tree.parents[node]
        return masks - {0}

    first, second = path(one), path(other)
    return len(first ^ second) - (not (first <= second or second <= first))


def trials(reference, everyone, words, with_places):
    tree, clades, units = reference.tree, reference.tree.clades(), everyone["unit"].to_numpy()
    for match in reference.known.matches(words):
        case = everyone.row(by_predicate=col("glottocode") == match.language, named=True)
        left_out = units == case["unit"]
        match = replace(match, scores=np.where(left_out, -np.inf, match.scores))
        found = {
            "score": float(match.scores.max()),
            "right": reference.family(match) == case["family"],
            "best_right": everyone["family"][int(match.scores.argmax())] == case["family"],
        }
        if with_places and not case["lone"] and (places := reference.places(match, SEED)):
            kept = clades[-1] - sum(1 << row for row in np.flatnonzero(left_out).tolist())
            for name, node in (("apart", places[0].node), ("nearest_apart", match.nearest[0])):
                found[name] = branches_apart(tree, clades, kept, node, case["row"])
            found["support"] = places[0].support
        yield {name: case[name] for name in ("glottocode", "half", "lone")} | found


def families(threshold):
    answered, related = col("score") >= threshold, ~col("lone")
    return {
        "related": related.sum(),
        "answered": answered.filter(related).mean(),
        "right": col("right").filter(answered & related).mean(),
        "best alone right": col("best_right").filter(answered & related).mean(),
        "lone": col("lone").sum(),
        "lone declined": (~answered).filter("lone").mean(),
        "highest score": col("score").max(),
    }


def accuracy(run, sample, halves, save):
    reference = reference_of(run)
    everyone = cases(run, reference)
    place_in_draw = pl.int_range(pl.len()).shuffle(SEED).over("half", "lone")
    chosen = everyone.filter(col("half").is_in(halves), col("lone") | (place_in_draw < sample))
    words = reference.words.filter(col("language").is_in(chosen["glottocode"].to_list()))
    rows = [
        {"list": name} | row
        for name, each in lists(words)
        for row in trials(reference, everyone, each, with_places=name != "shuffled")
    ]
    results = pl.DataFrame(rows, infer_schema_length=None)
    if save:
        results.write_parquet(save)
    tuning = results.filter(list="whole", half="tuning")
    sweep = pl.concat(tuning.select(threshold=each, **families(each)) for each in np.arange(7, 9.7, 0.2))
    print("Thresholds, on the tuning half. The lowest that declines 85% of the lone ones is in use")
    print(sweep["threshold", "answered", "lone declined"])
    print(f"Families, at {THRESHOLD}")
    print(results.group_by("list", "half").agg(**families(THRESHOLD)).sort("list", "half"))
    placed = results.drop_nulls("apart")
    measures = {
        "placed": pl.len(),
        "same branch": (col("apart") == 0).mean(),
        "within two": (col("apart") <= 2).mean(),
        "beside the nearest: within two": (col("nearest_apart") <= 2).mean(),
    }
    print("Places")
    print(placed.group_by("list", "half").agg(**measures).sort("list", "half"))
    bands = pl.max_horizontal((col("support") >= low) * low for low in (0.5, 0.7, 0.95)).alias("support from")
    print(placed.group_by("list", bands).agg(**measures).sort("list", "support from"))


def speed(run):
    """The whole command, on lists in the run's own glosses. The first call may compile kernels."""
    words = run.read("evaluated").select(DOCULECT="glottocode", CONCEPT="concept", TOKENS="segments")
    words = words.unique(["DOCULECT", "CONCEPT"], keep="first").with_columns(
        col("CONCEPT").str.to_lowercase()
    )
    names = words["DOCULECT"].unique().sort().shuffle(SEED)
    with tempfile.TemporaryDirectory() as folder:
        for count in (1, 1, 100):
            words.filter(col("DOCULECT").is_in(names[:count].to_list())).write_csv(f"{folder}/words.csv")
            command = [
                sys.executable,
                "-m",
                "lexiphylo",
                "place",
                f"{folder}/words.csv",
                "--run",
                run.store.url,
            ]
            wall, processor, _ = run_timed([*command, "--out", f"{folder}/out"])
            memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
            print(f"{count:3} languages: {wall:.1f} s, {processor:.1f} s of processor time, {memory:.2f} GiB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("run")
    parser.add_argument("--sample", type=int, default=600)
    parser.add_argument("--halves", nargs="+", default=["tuning", "test"])
    parser.add_argument("--save", help="A Parquet file for each trial's result.")
    parser.add_argument("--speed", action="store_true", help="Time the command instead.")
    options = parser.parse_args()
    pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=3, tbl_formatting="NOTHING")
    pl.Config.set_tbl_hide_column_data_types().set_tbl_hide_dataframe_shape()
    if options.speed:
        speed(open_run(options.run))
    else:
        accuracy(open_run(options.run), options.sample, options.halves, options.save)
