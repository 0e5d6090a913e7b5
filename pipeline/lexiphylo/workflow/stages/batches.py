"""How the default method's groups are dealt to tasks, and what those tasks load."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import polars as pl

from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.learning import PARAMETERS
from lexiphylo.analysis.recipe import Group, Recipe
from lexiphylo.characters.method import DEFAULT
from lexiphylo.tables.groups import GROUP_ORDER, GROUPS
from lexiphylo.tables.lexical import ALIGNMENTS, EVALUATED, MODELS
from lexiphylo.trees.newick import parse_newick
from lexiphylo.workflow.stages.loading import Parts, load_words
from lexiphylo.workflow.store import Part, Store
from lexiphylo.workflow.study import Study

OURS = {"method": DEFAULT}
#: Small groups share a task, until it has this many languages.
_BATCH = 100


@dataclass(frozen=True)
class Batch:
    """Some rows of `groups`. Groups whose words are compared together are never parted."""

    name: str
    members: pl.DataFrame

    @property
    def cost(self) -> int:
        return int((self.members["group"].value_counts()["count"].cast(pl.Int64) ** 2).sum())

    @property
    def is_large(self) -> bool:
        return len(self.members) > _BATCH


def batches(study: Study) -> list[Batch]:
    """None unless the job has the default method. Each is named by its first group."""
    stored = study.store.read(GROUPS, study.parts(GROUPS), ["glottocode", "group", "compared_in"])
    dealt, size = list[list[pl.DataFrame]](), _BATCH
    for together in stored.sort("group", "glottocode").partition_by("compared_in"):
        if size + len(together) > _BATCH:
            dealt.append([])
            size = 0
        dealt[-1].append(together)
        size += len(together)
    return [Batch(f"group-{frames[0]['group'][0]:04}", pl.concat(frames)) for frames in dealt]


def word_inputs(study: Study) -> dict[str, Any]:
    """The inputs of a task that calls `load_hmm` and `load_evaluated`."""
    pooled = not study.job.wordlists
    return {"model": study.parts(MODELS, **OURS), "evaluated": study.parts(EVALUATED), "pooled": pooled}


@lru_cache(1)
def load_evaluated(store: Store, evaluated: Parts, pooled: bool) -> pl.DataFrame:
    """As a `Wordlist`'s. Where doculects are `pooled`, a word counts once for each dataset that has it."""
    columns = [name for name in EVALUATED.columns if name != "cognate_sets"]
    words = load_words(store, EVALUATED, evaluated, columns).rename(
        {"segments": "tokens", "dataset": "source"}
    )
    if not pooled:
        return words
    return words.unique(["source", "language", "concept", "tokens"], keep="first", maintain_order=True)


@lru_cache(1)
def load_hmm(store: Store, model: Parts) -> PairHMM:
    return PairHMM.from_frame(store.read(MODELS, model, PARAMETERS.names()))


def recipe_settings(study: Study) -> dict[str, Any]:
    """The keywords of `load_groups` that change a group's tree."""
    inference = study.job.inference
    settings = {
        "seed": study.job.seed,
        "constraint": study.inputs.constraint,
        "outgroup": tuple(study.store.read(GROUP_ORDER, study.parts(GROUP_ORDER))["outgroup"].item()),
    }
    return settings if inference.guided else settings | {"likelihood": True, "searches": inference.searches}


@lru_cache(2)
def load_groups(
    store: Store, model: Parts, aligned: Part, constraint: str | None = None, **settings: Any
) -> dict[int, Group]:
    """The groups in one file of `alignments`, by number."""
    recipe = Recipe(constraint=parse_newick(constraint) if constraint else None, **settings)
    return {
        words["group"][0]: Group(
            words["language"].unique().sort().to_list(), words, load_hmm(store, model), recipe
        )
        for words in load_words(store, ALIGNMENTS, (aligned,), None).partition_by("group")
    }
