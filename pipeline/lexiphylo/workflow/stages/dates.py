"""Stage `dates`: a dated tree for each of the default method's groups that has calibrations."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from lexiphylo.analysis.dating import by_group, date_group, describe_dates, describe_root
from lexiphylo.characters.method import DEFAULT
from lexiphylo.tables.dates import AGES, DATED_TREES
from lexiphylo.tables.groups import GROUP_TREES, GROUPS, REPLICATES
from lexiphylo.tables.lexical import ALIGNMENTS, MODELS
from lexiphylo.trees.newick import parse_newick
from lexiphylo.wordlist.calibrations import Calibration, matched
from lexiphylo.workflow.stages.batches import OURS, batches, load_groups, recipe_settings
from lexiphylo.workflow.stages.loading import Parts
from lexiphylo.workflow.store import Output, Part, Store
from lexiphylo.workflow.study import Study
from lexiphylo.workflow.tasks import Task


def check(study: Study) -> None:
    """As soon as the groups are known, so that a misspelt name does not wait for the trees."""
    if study.inputs.calibrations and DEFAULT in study.job.methods:
        _calibrations(study, _groups(study))


def _groups(study: Study) -> list[list[str]]:
    stored = study.store.read(GROUPS, study.parts(GROUPS), ["group", "glottocode"])
    return [rows["glottocode"].to_list() for rows in stored.sort("group", "glottocode").partition_by("group")]


def _calibrations(study: Study, groups: list[list[str]]) -> dict[int, list[Calibration]]:
    languages = [name for group in groups for name in group]
    return by_group(matched(study.inputs.calibrations, languages, study.inputs.glottocodes), groups)


def dates(study: Study) -> None:
    if not study.inputs.calibrations:
        return
    calibrations, tasks = _calibrations(study, groups := _groups(study)), []
    aligned = {part.name: part for part in study.parts(ALIGNMENTS, **OURS)}
    for batch in batches(study):
        drawn = tuple(part for part in study.parts(REPLICATES) if part.name.startswith(f"{batch.name}-"))
        shared = {"model": study.parts(MODELS, **OURS), "aligned": aligned[batch.name], "replicates": drawn}
        for number in sorted(calibrations.keys() & set(batch.members["group"])):
            inputs = {
                "settings": recipe_settings(study),
                "number": number,
                "calibrations": calibrations[number],
            }
            name, cost = f"{DEFAULT}/group-{number:04}/dates", len(groups[number - 1]) ** 2
            tasks.append(Task(name, _date, shared | inputs, memory=2**31, cost=cost))
    study.compute(tasks, independent=True)
    dated, undated = (
        dict(study.store.read(table, study.parts(table), ["group", "newick"]).rows())
        for table in (DATED_TREES, GROUP_TREES)
    )
    notes = describe_dates(calibrations, groups)
    for number in sorted(dated):
        notes += describe_root(number, parse_newick(dated[number]), parse_newick(undated[number]))
    study.tell("Dates", " ".join(notes))


def _date(
    store: Store,
    model: Parts,
    aligned: Part,
    replicates: Parts,
    settings: dict[str, Any],
    number: int,
    calibrations: list[Calibration],
) -> Iterator[Output]:
    group, name = load_groups(store, model, aligned, **settings)[number], f"group-{number:04}"
    drawn = store.read(REPLICATES, replicates).filter(group=number).sort("replicate")["newick"]
    dated = date_group(group, [parse_newick(each).select(group.languages) for each in drawn], calibrations)
    yield Output(AGES, dated.table(number), OURS, name)
    yield Output(DATED_TREES, pl.DataFrame({"group": [number], "newick": [dated.tree.newick]}), OURS, name)
