"""The paper's Tables 5 to 8 and Figure 1, from a run's evaluations."""

import polars as pl

from lexiphylo.characters.method import DEFAULT
from lexiphylo.report import published
from lexiphylo.report.boxplots import METRICS, draw_boxplots
from lexiphylo.report.labels import Labels, in_paper_order
from lexiphylo.report.page import Section, csv_file, render


def centre_aic(evaluations: pl.DataFrame, methods: int) -> pl.DataFrame:
    """Make `aic` relative to its subset's mean. That is comparable only if all the methods have one."""
    aic = pl.col("aic")
    is_whole = aic.count().over("subset") == max(methods, 2)
    return evaluations.with_columns(aic=pl.when(is_whole).then(aic - aic.mean().over("subset")))


def score_section(
    evaluations: pl.DataFrame, job_methods: list[str], labels: Labels, is_grouped: bool
) -> Section:
    methods = in_paper_order([*evaluations["method"], *job_methods])
    evaluations = evaluations.fill_nan(None).sort("subset", pl.col("method").cast(pl.Enum(methods)))
    centred = centre_aic(evaluations, len(methods))
    groups = {
        "samples": centred.filter(pl.col("subset").str.starts_with("sample-")),
        "families": centred.filter(pl.col("subset").str.starts_with("family-")),
    }
    family = pl.Series("family", map(labels.subset, groups["families"]["subset"]), pl.String)
    by_family = groups["families"].select(family, pl.all()).sort("family", maintain_order=True)
    tables = {
        "full": _beside(evaluations.filter(subset="full").drop("subset"), published.FULL),
        "samples": _beside(_summarise(groups["samples"], methods), published.SAMPLES),
        "families": _beside(_summarise(groups["families"], methods), published.FAMILIES),
        "by-family": _beside(by_family, published.BY_FAMILY),
    }
    files = {f"tables/{name}.csv": csv_file(table) for name, table in tables.items() if table.height}
    files["tables/evaluations.csv"] = csv_file(evaluations.with_columns(centred_aic=centred["aic"]))
    figures = {
        name: draw_boxplots(scores, methods)
        for name, scores in groups.items()
        if any(scores[metric].count() for metric in METRICS)
    }
    files |= {f"figures/{name}.svg": figure for name, figure in figures.items()}
    rows = {name: table.to_dicts() for name, table in tables.items()}
    html = render(
        "scores.html", tables=rows, figures=figures, methods=methods, is_grouped=is_grouped, files=files
    )
    return Section("results", "Results", html, files)


def own_score_section(evaluations: pl.DataFrame) -> Section:
    """For a job on the user's own lists, with which the paper's figures have nothing to do."""
    evaluations = evaluations.fill_nan(None).sort("subset", "method")
    files = {"tables/evaluations.csv": csv_file(evaluations)}
    scores = evaluations.rename({"gqd": "GQD", "aic": "AIC"})
    filled = scores.select(column.name for column in scores if column.count())
    return Section("results", "Results", render("own-scores.html", scores=filled, files=files), files)


def _summarise(scores: pl.DataFrame, methods: list[str]) -> pl.DataFrame:
    moments = (
        moment for name in METRICS for moment in (pl.col(name).mean(), pl.col(name).std().alias(f"{name}_sd"))
    )
    summary = scores.group_by("method").agg(pl.len().alias("subsets"), *moments)
    return summary.sort(pl.col("method").cast(pl.Enum(methods)))


def _beside(ours: pl.DataFrame, his: pl.DataFrame) -> pl.DataFrame:
    """The paper lacks `default`, which stands beside its best method; but not for centred AIC."""
    keys = [key for key in ("family", "method") if key in his.columns]
    labelled = his.select(*keys, pl.exclude(keys).name.prefix("jaeger_"), jaeger_method="method")
    best = labelled.filter(method=published.BEST).with_columns(method=pl.lit(DEFAULT))
    if his is not published.FULL:
        best = best.with_columns(
            pl.lit(None, pl.Float64).alias(name) for name in best.columns if "aic" in name
        )
    return ours.join(pl.concat([labelled, best]), on=keys, how="left", maintain_order="left")
