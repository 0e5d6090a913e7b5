"""What a run's glottocodes, subsets and methods are called on the page, and their order there."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from lexiphylo.report.published import METHODS
from lexiphylo.tables.lexical import LANGUAGES, LANGUOIDS, SUBSETS
from lexiphylo.tables.table import StoredRun


@dataclass(frozen=True)
class Labels:
    """`names` covers every languoid and language; `families` names their real families or isolates."""

    languages: list[str]
    names: dict[str, str]
    families: dict[str, str]
    #: The languages without a family, and why.
    unplaced: pl.DataFrame

    def name(self, glottocode: str) -> str:
        return self.names.get(glottocode, glottocode)

    def subset(self, subset: str) -> str:
        kind, _, rest = subset.partition("-")
        return {"full": "Full set", "family": self.name(rest), "sample": f"Sample {rest}"}.get(kind, subset)


def read_labels(run: StoredRun) -> Labels:
    languoids = run.read(LANGUOIDS)
    languages = run.read(SUBSETS, ["glottocode"]).unique().sort("glottocode")
    names = dict(languoids.select("glottocode", "name").drop_nulls().iter_rows())
    family = pl.when(pl.col("family").is_not_null()).then(pl.coalesce("family_name", "family"))
    families = dict(languoids.select("glottocode", family).drop_nulls().iter_rows())
    own = run.read(LANGUAGES, ["glottocode", "name", "languoid"])
    names |= dict(own.select("glottocode", "name").rows())
    codes = dict(own.select("glottocode", "languoid").rows())
    families |= {key: families[code] for key, code in codes.items() if code in families}
    top = pl.col("classification").list.first().fill_null(pl.col("glottocode")).replace(names)
    unplaced = (
        languages.with_columns(key="glottocode", glottocode=pl.col("glottocode").replace(codes))
        .join(languoids, on="glottocode", how="left", maintain_order="left")
        .filter(pl.col("family").is_null(), languoids.height > 0)
        .select(
            "glottocode",
            name=pl.col("key").replace_strict(names, default=None, return_dtype=pl.String),
            reason=pl.when(pl.col("classification").is_null())
            .then(pl.lit("not in Glottolog"))
            .otherwise("under the pseudo-family " + top),
        )
    )
    return Labels(languages["glottocode"].to_list(), names, families, unplaced)


def in_paper_order(methods: Iterable[str]) -> list[str]:
    present = set(methods)
    return [method for method in METHODS if method in present] + sorted(present.difference(METHODS))
