"""The default method's part of `calibrate`: which languages are related."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from lexiphylo.analysis.comparison import memberships
from lexiphylo.analysis.recipe import describe_root, known_relatives, usable_outgroup
from lexiphylo.characters.method import DEFAULT
from lexiphylo.inference.relatedness import find_groups
from lexiphylo.tables.groups import GROUP_ORDER, GROUPS
from lexiphylo.trees.newick import parse_newick
from lexiphylo.workflow.stages.batches import OURS, load_evaluated, load_hmm, word_inputs
from lexiphylo.workflow.stages.loading import Parts
from lexiphylo.workflow.store import Output, Store
from lexiphylo.workflow.study import Study
from lexiphylo.workflow.tasks import Task, spread

_OPTION = "inference.one_family"


def relate(study: Study) -> None:
    if DEFAULT not in study.job.methods:
        return
    settings = study.job.inference
    known = {
        "one_family": settings.one_family,
        "constraint": study.inputs.constraint,
        "outgroup": settings.outgroup,
    }
    study.compute([Task("groups", _relate, word_inputs(study) | known)])
    found = study.store.read(GROUP_ORDER, study.parts(GROUP_ORDER)).row(0, named=True)
    study.tell("Relatedness", found["finding"])
    if settings.outgroup:
        study.tell("Root", describe_root(settings.outgroup, found["outgroup"], _OPTION))


def _relate(
    store: Store,
    model: Parts,
    evaluated: Parts,
    pooled: bool,
    one_family: bool,
    constraint: str | None,
    outgroup: list[str],
) -> Iterator[Output]:
    words = partial(load_evaluated, store, evaluated, pooled)
    known = known_relatives(parse_newick(constraint) if constraint else None)
    kinship = find_groups(load_hmm(store, model), words, one_family=one_family, known=known, spread=spread)
    members = memberships(kinship, words()).rename({"language": "glottocode"})
    yield Output(GROUPS, members.with_columns(thin=pl.col("glottocode").is_in(kinship.thin)), OURS)
    row = {
        "newick": kinship.order.newick,
        "constraint": constraint,
        "outgroup": list(usable_outgroup(outgroup, kinship.groups)),
        "finding": kinship.describe(_OPTION),
    }
    yield Output(GROUP_ORDER, pl.DataFrame([row]), OURS)
