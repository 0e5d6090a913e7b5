"""A run's trees and groups against Glottolog, on both halves of the families and on each.

python -m benchmarks.studies RUN
"""

import sys

import polars as pl
from benchmarks.families import HALF_OF

from lexiphylo import gqd, open_run, parse_newick
from lexiphylo.corpus.glottolog import Glottolog


def main(path):
    run = open_run(path)
    glottolog = Glottolog(run.read("languoids"))
    placed = glottolog.languoids.select("glottocode", "family").drop_nulls()
    placed = placed.with_columns(half=pl.col("family").replace_strict(HALF_OF, default=None))
    groups = run.read("groups").join(placed, "glottocode")
    both, size, relatives = (pl.len().over(*keys) for keys in (["group", "family"], ["group"], ["family"]))
    groups = groups.with_columns(
        precision=both / size, recall=both / relatives, lone_alone=pl.when(relatives == 1).then(size == 1)
    )
    for half in "tuning", "test", None:
        chosen = set(placed.filter(half is None or pl.col("half") == half)["glottocode"])
        rows = []
        for method, subset, newick in run.read("trees", ["method", "subset", "newick"]).rows():
            tree = parse_newick(newick)
            if len(leaves := [name for name in tree.leaves if name in chosen]) >= 4:
                rows.append((method, subset.split("-")[0], gqd(tree, glottolog.reference_tree(leaves))))
        means = pl.DataFrame(rows, ["method", "kind", "gqd"], orient="row").group_by("method", "kind").mean()
        print(half or "both", [(*key, round(mean, 4)) for *key, mean in sorted(means.rows())])
        own = groups.filter(pl.col("glottocode").is_in(chosen))
        print(
            "  ",
            own.select(
                pl.mean("precision", "recall", "lone_alone").round(3), pl.n_unique("group")
            ).to_dicts(),
        )
    print("Basque alone:", groups.filter(glottocode="basq1248")["lone_alone"].to_list())


if __name__ == "__main__":
    main(sys.argv[1])
