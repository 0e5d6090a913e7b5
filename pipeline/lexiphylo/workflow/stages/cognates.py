"""The default method's part of `characters`: each group's cognate sets, alignments and characters."""

from collections.abc import Iterator

import polars as pl

from lexiphylo.analysis.comparison import renumbered
from lexiphylo.analysis.judgements import whose_judgements
from lexiphylo.analysis.recipe import compare_group
from lexiphylo.characters.cognate_sets import code_sets
from lexiphylo.characters.method import DEFAULT
from lexiphylo.tables.lexical import ALIGNMENTS, CHARACTERS, REJECTED, SUBSETS
from lexiphylo.workflow.stages.batches import OURS, batches, load_evaluated, load_hmm, word_inputs
from lexiphylo.workflow.stages.loading import Parts, load_languages
from lexiphylo.workflow.states import encode_states
from lexiphylo.workflow.store import Output, Store
from lexiphylo.workflow.study import Study
from lexiphylo.workflow.tasks import Task
from lexiphylo.workflow.wordlists import LOAN

#: A group's cognate sets are numbered from a multiple of this, so that no two groups share an id.
_SETS_PER_GROUP = 10**7


def compare(study: Study) -> None:
    if DEFAULT not in study.job.methods:
        return
    shared = word_inputs(study) | {"full": study.parts(SUBSETS, subset="full")}
    tasks = []
    for batch in batches(study):
        inputs = shared | {"name": batch.name, "members": batch.members, "partial": study.job.partial_sets}
        tasks.append(Task(f"{DEFAULT}/{batch.name}", _compare, inputs, memory=2**31, cost=batch.cost))
    study.compute(tasks)
    judges = study.store.read(
        ALIGNMENTS, study.parts(ALIGNMENTS, **OURS), ["set_by", "alignment_by", "partial_sets_by"]
    )
    loans = len(study.store.read(REJECTED, study.parts(REJECTED), ["reason"]).filter(reason=LOAN))
    study.tell("Cognates", whose_judgements(judges, loans))


def _compare(
    store: Store,
    model: Parts,
    evaluated: Parts,
    pooled: bool,
    full: Parts,
    name: str,
    members: pl.DataFrame,
    partial: bool,
) -> Iterator[Output]:
    words = load_evaluated(store, evaluated, pooled).join(
        members, left_on="language", right_on="glottocode", maintain_order="left"
    )
    everyone = load_evaluated(store, evaluated, pooled).select("language", "concept").unique()
    aligned, characters = [], []
    for own in words.sort("group", maintain_order=True).partition_by("compared_in"):
        number = own["group"][0]
        compared = compare_group(own, load_hmm(store, model), partial=partial)
        aligned.append(renumbered(compared, *[(number - 1) * _SETS_PER_GROUP] * 2))
        coding = code_sets(compared, load_languages(store, full), number, everyone)
        place = pl.int_range(pl.len()).over("concept")
        characters.append(
            coding.characters.with_columns(encode_states(coding.cells.T), character=place, group=number)
        )
    stored = pl.concat(aligned, how="diagonal").rename({"language": "glottocode", "source": "dataset"})
    yield Output(ALIGNMENTS, stored, OURS, name)
    yield Output(CHARACTERS, pl.concat(characters), OURS, name)
