"""The steps of `tree` as tasks: the default method's part of `calibrate`, `characters` and `search`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import polars as pl

from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.learning import PARAMETERS
from lexiphylo.analysis.recipe import Group, Recipe, compare_group
from lexiphylo.characters.cognate_sets import code_sets
from lexiphylo.characters.method import DEFAULT
from lexiphylo.errors import some_of
from lexiphylo.inference.forest import Forest
from lexiphylo.inference.infer import score
from lexiphylo.inference.relatedness import find_groups
from lexiphylo.tables.groups import GROUP_ORDER, GROUP_TREES, GROUPS, REPLICATES
from lexiphylo.tables.lexical import ALIGNMENTS, CHARACTERS, EVALUATED, MATRICES, MODELS, SEARCHES, SUBSETS
from lexiphylo.workflow.forests import stored_forest
from lexiphylo.workflow.stages.loading import Parts, load_languages, load_words
from lexiphylo.workflow.states import encode_states, matrix_to_rows, subset_matrix
from lexiphylo.workflow.store import Output, Part, Store, partition_of
from lexiphylo.workflow.study import Study
from lexiphylo.workflow.tasks import Task, spread

_OURS = {"method": DEFAULT}
#: Small groups share a task, until it has this many languages. A larger one's replicates get several.
_BATCH = 100
#: A group's cognate sets are numbered from a multiple of this, so that no two groups share an id.
_SETS_PER_GROUP = 10**7


def relate(study: Study) -> None:
    if DEFAULT not in study.job.methods:
        return
    inputs = {"model": study.parts(MODELS, **_OURS), "evaluated": study.parts(EVALUATED)}
    study.compute([Task("groups", _relate, inputs | {"one_family": study.job.inference.one_family})])
    groups = study.store.read(GROUPS, study.parts(GROUPS))
    lone, thin = len(groups.filter(pl.len().over("group") == 1)), groups.filter("thin")["glottocode"]
    if (count := groups["group"].n_unique()) > 1:
        study.progress.say(
            f"the words show no relation between {count:,} groups, of which {lone:,} are single languages"
            + f"; too few words to be placed: {some_of(thin, 20)}" * bool(len(thin))
        )


def _relate(store: Store, model: Parts, evaluated: Parts, one_family: bool) -> Iterator[Output]:
    words = partial(_words, store, evaluated)
    known = [words()["language"].unique().to_list()] if one_family else []
    kinship = find_groups(_hmm(store, model), words, known=known, spread=spread)
    rows = [(name, number) for number, names in enumerate(kinship.groups, 1) for name in names]
    frame = pl.DataFrame(rows, ["glottocode", "group"], orient="row")
    yield Output(GROUPS, frame.with_columns(thin=pl.col("glottocode").is_in(kinship.thin)), _OURS)
    yield Output(GROUP_ORDER, pl.DataFrame({"newick": [kinship.order.newick]}), _OURS)


@lru_cache(1)
def _words(store: Store, evaluated: Parts) -> pl.DataFrame:
    """A word counts once for each dataset that has it. Experts' cognate sets are not read."""
    words = load_words(store, EVALUATED, evaluated, ["dataset", "glottocode", "concept", "asjp", "segments"])
    return words.rename({"segments": "tokens"}).unique(maintain_order=True)


@lru_cache(1)
def _hmm(store: Store, model: Parts) -> PairHMM:
    return PairHMM.from_frame(store.read(MODELS, model, PARAMETERS.names()))


def _batches(study: Study) -> dict[str, list[tuple[int, list[str]]]]:
    """Each group's number and languages, by the name of their task."""
    stored = study.store.read(GROUPS, study.parts(GROUPS))
    batches: dict[str, list[tuple[int, list[str]]]] = {}
    size = _BATCH
    for number, languages in stored.group_by("group").agg(pl.col("glottocode").sort()).sort("group").rows():
        if size + len(languages) > _BATCH:
            batch, size = batches.setdefault(f"group-{number:04}", []), 0
        batch.append((number, languages))
        size += len(languages)
    return batches


def _cost(groups: list[tuple[int, list[str]]]) -> int:
    return sum(len(languages) ** 2 for _, languages in groups)


def compare(study: Study) -> None:
    shared = {
        "model": study.parts(MODELS, **_OURS),
        "evaluated": study.parts(EVALUATED),
        "full": study.parts(SUBSETS, subset="full"),
    }
    study.compute(
        [
            Task(
                f"{DEFAULT}/{name}",
                _compare,
                shared | {"name": name, "groups": groups},
                memory=2**31,
                cost=_cost(groups),
            )
            for name, groups in _batches(study).items()
        ]
    )


def _compare(
    store: Store, model: Parts, evaluated: Parts, full: Parts, name: str, groups: list[tuple[int, list[str]]]
) -> Iterator[Output]:
    aligned, characters = [], []
    for number, languages in groups:
        words = _words(store, evaluated).filter(pl.col("language").is_in(languages))
        words = compare_group(words, _hmm(store, model), partial=False)
        aligned.append(
            words.with_columns(pl.col("cognate_set") + (number - 1) * _SETS_PER_GROUP, group=number)
        )
        coding = code_sets(words, load_languages(store, full), number)
        place = pl.int_range(pl.len()).over("concept")
        characters.append(
            coding.characters.with_columns(encode_states(coding.cells.T), character=place, group=number)
        )
    yield Output(ALIGNMENTS, pl.concat(aligned).rename({"language": "glottocode"}), _OURS, name)
    yield Output(CHARACTERS, pl.concat(characters), _OURS, name)


def grow(study: Study) -> None:
    """Each group's tree and replicates, and then what they say of each subset."""
    if DEFAULT not in study.job.methods:
        return
    job, model, tasks = study.job, study.parts(MODELS, **_OURS), []
    settings: dict[str, Any] = {"seed": job.seed}
    if not job.inference.guided:
        settings |= {"likelihood": True, "searches": job.inference.searches}
    aligned = {part.name: part for part in study.parts(ALIGNMENTS, **_OURS)}
    blocks = [(block.start, block.stop) for block in Recipe(bootstrap=job.inference.bootstrap).blocks]
    for name, groups in _batches(study).items():
        is_large = len(groups[0][1]) > _BATCH and job.inference.guided
        for share, own in enumerate([[block] for block in blocks] if is_large and blocks else [blocks]):
            inputs = {
                "model": model,
                "aligned": aligned[name],
                "settings": settings,
                "share": share,
                "blocks": own,
            }
            extras = {"threads": job.inference.threads}
            tasks.append(
                Task(
                    f"{DEFAULT}/{name}-{share}",
                    _grow,
                    inputs,
                    extras=extras,
                    memory=2**31,
                    cost=_cost(groups),
                )
            )
    study.compute(tasks)
    shared = {"model": model, "aligned": tuple(aligned.values()), "seed": job.seed}
    shared |= {"forest": tuple(study.parts(table) for table in (GROUP_ORDER, GROUP_TREES, REPLICATES))}
    subsets = [
        part
        for part in study.parts(SUBSETS)
        if job.subsets.full or partition_of(part.path)["subset"] != "full"
    ]
    study.compute(
        [
            Task(
                f"{DEFAULT}/{partition_of(part.path)['subset']}/tree",
                _prune,
                shared | {"subset": part},
                cost=part.size,
            )
            for part in subsets
        ],
        independent=True,
    )


@lru_cache(2)
def _groups(store: Store, model: Parts, aligned: Part, recipe: Recipe) -> dict[int, Group]:
    parts = load_words(store, ALIGNMENTS, (aligned,), None).partition_by("group")
    return {
        words["group"][0]: Group(
            words["language"].unique().sort().to_list(), words, _hmm(store, model), recipe
        )
        for words in parts
    }


def _grow(
    store: Store,
    model: Parts,
    aligned: Part,
    settings: dict[str, Any],
    share: int,
    blocks: list[tuple[int, int]],
    threads: int,
) -> Iterator[Output]:
    groups = _groups(store, model, aligned, Recipe(threads=threads, **settings))
    if share == 0:
        trees = [(number, group.tree.newick) for number, group in groups.items()]
        yield Output(
            GROUP_TREES, pl.DataFrame(trees, GROUP_TREES.file_schema, orient="row"), _OURS, aligned.name
        )
    rows = [
        (number, replicate, tree.newick)
        for number, group in groups.items()
        for start, stop in blocks
        for replicate, tree in enumerate(group.replicates(range(start, stop)), start)
    ]
    frame = pl.DataFrame(rows, REPLICATES.file_schema, orient="row")
    yield Output(REPLICATES, frame, _OURS, f"{aligned.name}-{share}")


@lru_cache(1)
def _forest(store: Store, forest: tuple[Parts, ...]) -> Forest:
    return stored_forest(*map(store.read, (GROUP_ORDER, GROUP_TREES, REPLICATES), forest))


def _prune(
    store: Store, model: Parts, aligned: Parts, forest: tuple[Parts, ...], subset: Part, seed: int
) -> Iterator[Output]:
    """Groups share no characters, so the matrix and the fit are those of the subset's largest."""
    whole, case = _forest(store, forest), _OURS | partition_of(subset.path)
    pruned = whole.select(set(load_languages(store, (subset,))))
    largest = pruned.trees[0]
    number = next(number for number, names in enumerate(whole.groups, 1) if largest.leaves[0] in names)
    batch = [part for part in aligned if int(part.name.removeprefix("group-")) <= number][-1]
    matrix = subset_matrix(
        replace(_groups(store, model, batch, Recipe())[number].matrix, labels=None), largest.leaves
    )
    fit = score(matrix, largest) if len(largest.leaves) >= 3 else None
    row = {"search": 0, "start": "groups", "seed": seed, "engine": "native"}
    row |= {"newick": pruned.resolved.newick, "grouped_newick": pruned.tree.newick}
    row |= {name: fit and getattr(fit, name) for name in ("log_likelihood", "alpha", "frequency")}
    yield Output(MATRICES, matrix_to_rows(matrix), case)
    yield Output(SEARCHES, pl.DataFrame([row]), case, "search-000")
