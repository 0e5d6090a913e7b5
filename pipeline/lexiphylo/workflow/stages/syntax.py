"""Stage `syntax`: a task analyses each Grambank family, and another compares its trees with others."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from lexiphylo.errors import LexiphyloError
from lexiphylo.evaluation.quartets import gqd
from lexiphylo.markov.family import analyse_family
from lexiphylo.markov.sites import site_names
from lexiphylo.seeds import derive_seed
from lexiphylo.tables import syntactic as tables
from lexiphylo.tables.lexical import LANGUOIDS, TREES, TYPOLOGY
from lexiphylo.trees.newick import parse_newick
from lexiphylo.workflow.stages.loading import Parts, load_glottolog, load_typology
from lexiphylo.workflow.store import Output, Store
from lexiphylo.workflow.study import Study
from lexiphylo.workflow.tasks import Task

_STORED_AS = {"language": "glottocode", "site": "feature"}


def syntax(study: Study) -> None:
    if (settings := study.job.syntax) is None:
        return
    typology, languoids = study.parts(TYPOLOGY), study.parts(LANGUOIDS)
    described = study.store.read(TYPOLOGY, typology, ["glottocode"]).unique()
    placed = study.store.read(LANGUOIDS, languoids, ["glottocode", "family"]).drop_nulls()
    members = placed.join(described, on="glottocode").group_by("family").agg(pl.col("glottocode").sort())
    families = {family: codes for family, codes in members.rows() if len(codes) >= settings.family_size}
    if not families:
        raise LexiphyloError(
            f"no family has {settings.family_size} Grambank languages; lower syntax.family_size"
        )
    analyses = []
    for family, languages in sorted(families.items()):
        inputs = {"family": family, "languages": languages, "typology": typology}
        inputs |= {"seed": derive_seed(study.job.seed, "syntax", family)}
        inputs |= settings.model_dump(exclude={"family_size"})
        analyses.append(Task(f"{family}/analysis", _analyse, inputs, cost=len(languages)))
    study.compute(analyses, independent=True)
    comparisons = []
    for family in sorted(families):
        if trees := study.parts(tables.SYNTAX_TREES, family=family):
            lexical = study.parts(TREES, subset=f"family-{family}") or study.parts(TREES, subset="full")
            inputs = {"family": family, "trees": trees, "lexical": lexical, "languoids": languoids}
            comparisons.append(Task(f"{family}/comparison", _compare, inputs))
    study.compute(comparisons, independent=True)


def _analyse(
    store: Store, family: str, languages: list[str], typology: Parts, without: list[str], **options: Any
) -> Iterator[Output]:
    matrix = load_typology(store, typology).select_taxa(languages)
    found = analyse_family(matrix.select_columns(~np.isin(site_names(matrix), without)), **options)
    frames = {
        tables.SYNTAX_FAMILIES: found.summary,
        tables.SYNTAX_LANGUAGES: found.languages,
        tables.SYNTAX_TREES: found.trees,
        tables.SYNTAX_UNDEFINED: found.undefined,
        tables.SYNTAX_SUBTREES: found.subtrees,
        tables.SYNTAX_TESTS: found.tests,
        tables.SYNTAX_SITES: found.sites,
    }
    for table, frame in frames.items():
        yield Output(table, frame.rename(_STORED_AS, strict=False), {"family": family})


def _compare(store: Store, family: str, trees: Parts, lexical: Parts, languoids: Parts) -> Iterator[Output]:
    syntactic, references = (
        {
            method: parse_newick(newick)
            for method, newick in store.read(table, parts, ["method", "newick"]).rows()
        }
        for table, parts in ((tables.SYNTAX_TREES, trees), (TREES, lexical))
    )
    languages = sorted(syntactic["logdet"].leaves)
    references["glottolog"] = load_glottolog(store, languoids).reference_tree(languages)
    rows = []
    for name, reference in sorted(references.items()):
        if len(both := sorted(set(languages).intersection(reference.leaves))) >= 4:
            pruned = reference.select(both)
            rows += [
                (method, name, len(both), gqd(tree.select(both), pruned), pruned.newick)
                for method, tree in syntactic.items()
            ]
    frame = pl.DataFrame(rows, tables.SYNTAX_COMPARISONS.file_schema, orient="row")
    yield Output(tables.SYNTAX_COMPARISONS, frame, {"family": family})
