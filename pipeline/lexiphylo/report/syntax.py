"""The report's section on syntactic trees and the general Markov model."""

from collections import Counter
from collections.abc import Iterator, Sequence

import polars as pl

from lexiphylo.alignment.learning import ALIGNING_METHODS
from lexiphylo.characters.method import DEFAULT
from lexiphylo.report.drawing import tree_svg
from lexiphylo.report.explorer.trees import ShownTree
from lexiphylo.report.labels import Labels, read_labels
from lexiphylo.report.layout import CHANGES, LEXICAL_DISTANCE
from lexiphylo.report.page import Section, csv_file, render
from lexiphylo.tables import syntactic as tables
from lexiphylo.tables.groups import GROUPS
from lexiphylo.tables.lexical import LANGUOIDS
from lexiphylo.tables.table import StoredRun
from lexiphylo.trees.newick import parse_newick
from lexiphylo.trees.rooting import root_at_midpoint

_METHODS = {
    "logdet": "Logdet, neighbour joining",
    "jaccard": "Jaccard, neighbour joining",
    "jaccard-upgma": "Jaccard, UPGMA",
    "covariance": "Covariance",
    "markov": "Logdet tree, fitted changes",
}
_ROOTED = ("jaccard-upgma", "covariance")
_LEVEL = 0.05
_FEATURES_SHOWN = 10


def study_sections(run: StoredRun) -> list[Section]:
    if (families := run.read(tables.SYNTAX_FAMILIES)).is_empty():
        return []
    labels, tests, sites = read_labels(run), run.read(tables.SYNTAX_TESTS), run.read(tables.SYNTAX_SITES)
    comparisons = run.read(tables.SYNTAX_COMPARISONS)
    families = families.sort("languages", "family", descending=[True, False])
    families = families.with_columns(name=pl.col("family").replace(labels.names))
    newicks = {(family, method): text for family, method, text in run.read(tables.SYNTAX_TREES).rows()}
    downloads = {
        "families": families,
        "comparisons": comparisons.drop("reference_newick"),
        "tests": tests,
        "features": sites,
        "undefined": run.read(tables.SYNTAX_UNDEFINED),
    }
    files = {f"tables/syntax-{name}.csv": csv_file(frame) for name, frame in downloads.items()}
    html = render(
        "syntax.html",
        overview=_overview(families, comparisons),
        first_tree=_key(next(iter(_METHODS)), families["family"][0]),
        pairs=list(_beside_lexical(run, labels, families, comparisons, newicks)),
        rejections=_rejections(families, tests),
        shares=dict(
            tests.drop_nulls("p").group_by("test").agg((pl.col("p") <= _LEVEL).mean()).sort("test").rows()
        ),
        features=_influential(sites),
        left_out=list(
            map(labels.name, run.read(tables.SYNTAX_LANGUAGES).filter(~pl.col("used"))["glottocode"])
        ),
        files=files,
    )
    return [Section("syntax", "Syntax", html, files)]


def syntax_trees(run: StoredRun, labels: Labels) -> list[ShownTree]:
    """Each method's tree of each family, for the explorer."""
    rows = sorted(run.read(tables.SYNTAX_TREES).rows(), key=lambda row: labels.name(row[0]))
    return [
        ShownTree(
            parse_newick(newick) if method in _ROOTED else root_at_midpoint(parse_newick(newick)),
            _key(method, family),
            f"Grammar: {title}",
            labels.name(family),
            unit="of distance",
            note="This tree is from grammatical features alone"
            + ("." if method in _ROOTED else ", and is rooted at its midpoint for display."),
        )
        for method, title in _METHODS.items()
        for family, own, newick in rows
        if own == method
    ]


def _key(method: str, family: str) -> str:
    return f"syntax-{method}/family-{family}"


def _overview(families: pl.DataFrame, comparisons: pl.DataFrame) -> pl.DataFrame:
    for method in ("logdet", "jaccard"):
        scores = comparisons.filter(method=method, reference="glottolog")
        scores = scores.select("family", pl.col("gqd").alias(f"GQD {method}"))
        families = families.join(scores, on="family", how="left", maintain_order="left")
    return families.select(
        pl.col("name").alias("family"),
        *(
            "languages",
            "undefined_pairs",
            "tied_trees",
            "mean_support",
            "heterotachy",
            "GQD logdet",
            "GQD jaccard",
        ),
    )


def _rejections(families: pl.DataFrame, tests: pl.DataFrame) -> pl.DataFrame:
    """For each family and test, the subtrees that it rejects and their median z."""
    counts = tests.group_by("family").agg(subtrees=pl.col("subtree").n_unique())
    table = families.select("family", "name").join(counts, on="family", maintain_order="left")
    for test in tests["test"].unique(maintain_order=True):
        found = tests.filter(test=test).group_by("family")
        columns = {test: (pl.col("p") <= _LEVEL).sum(), f"{test} z": pl.col("z").median()}
        table = table.join(found.agg(**columns), on="family", maintain_order="left")
    return table.drop("family").rename({"name": "family"})


def _influential(sites: pl.DataFrame) -> pl.DataFrame:
    by_feature = sites.drop_nulls("influence").group_by("feature")
    means = by_feature.agg(pl.col("influence", "branches_lost").mean().round(9), families=pl.len())
    return means.sort("influence", "feature", descending=[True, False]).head(_FEATURES_SHOWN)


def _beside_lexical(
    run: StoredRun,
    labels: Labels,
    families: pl.DataFrame,
    comparisons: pl.DataFrame,
    newicks: dict[tuple[str, str], str],
) -> Iterator[dict[str, object]]:
    """Each family's logdet tree and its main lexical tree, both pruned to the languages they share."""
    lexical = comparisons.filter(pl.col("reference") != "glottolog", method="logdet")
    lexical = lexical.sort(~pl.col("reference").is_in(ALIGNING_METHODS), "reference").unique(
        "family", keep="first"
    )
    is_grouped = run.read(GROUPS, ["group"]).height > 0
    lineages = dict(run.read(LANGUOIDS, ["glottocode", "classification"]).rows())
    for row in families.select("family", "name").join(lexical, on="family", maintain_order="left").to_dicts():
        words = parse_newick(row["reference_newick"])
        grammar = parse_newick(newicks[row["family"], "logdet"]).select(words.leaves)
        groups = _subgroups(words.leaves, lineages, labels)
        unit = LEXICAL_DISTANCE if row["reference"] == DEFAULT and is_grouped else CHANGES
        yield row | {
            "syntactic": tree_svg(root_at_midpoint(grammar), labels.names, groups, unit="of logdet distance"),
            "lexical": tree_svg(root_at_midpoint(words), labels.names, groups, unit=unit),
        }


def _subgroups(languages: Sequence[str], lineages: dict[str, list[str]], labels: Labels) -> dict[str, str]:
    """Glottolog's subgroups, the largest divided again until none holds over half of the languages."""
    paths = {code: [*lineages.get(code, ()), code] for code in languages}
    depths = dict.fromkeys(languages, 0)
    while True:
        groups = {code: path[depths[code]] for code, path in paths.items()}
        largest, size = Counter(groups.values()).most_common(1)[0]
        deeper = [code for code in languages if groups[code] == largest != code]
        if 2 * size <= len(languages) or not deeper:
            return {code: labels.name(group) for code, group in groups.items() if group != code}
        depths |= {code: depths[code] + 1 for code in deeper}
