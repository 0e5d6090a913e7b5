"""Stage `select`: cut the corpus into what later stages read.

Each cut is stored in its own files, so a change in the corpus goes no further than the cuts it alters.
"""

import re
from collections.abc import Iterator

import polars as pl

from lexiphylo.alignment.distances import best_covered_concepts
from lexiphylo.corpus.selection import evaluation_subset
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.inference.constraint import check_constraint
from lexiphylo.seeds import derive_seed
from lexiphylo.tables.lexical import (
    CORE_CONCEPTS,
    CORE_WORDS,
    DOCULECTS,
    ENTRIES,
    EVALUATED,
    LANGUAGES,
    LANGUOIDS,
    SUBSETS,
    TYPOLOGY,
)
from lexiphylo.trees.newick import parse_newick
from lexiphylo.trees.rooting import check_outgroup
from lexiphylo.workflow.job import SelectionSettings, SubsetSettings
from lexiphylo.workflow.languages import language_table
from lexiphylo.workflow.stages.loading import (
    WORD,
    Parts,
    load_corpus,
    load_languages,
)
from lexiphylo.workflow.store import Output, Store
from lexiphylo.workflow.study import Study
from lexiphylo.workflow.tasks import Task, identity

#: The files of `core_words` that hold the evaluated languages begin with this.
EVALUATED_GROUP = "evaluated"


def select(study: Study) -> None:
    job, entries, listed = study.job, study.parts(ENTRIES), study.inputs.listed_languages
    if not job.methods:
        return
    typology = () if job.wordlists else study.parts(TYPOLOGY)
    words = {"entries": entries, "typology": typology, "settings": job.selection}
    words |= {"languages": job.languages if listed is None else listed}
    concepts = {
        "entries": entries,
        "count": job.training.core_concepts,
        "pinned": study.inputs.pinned_concepts,
    }
    study.compute(
        [
            Task("words", _evaluated, words, memory=2**30),
            Task("concepts", _core_concepts, concepts, memory=2**30),
        ]
    )
    full = study.parts(SUBSETS, subset="full")
    languages = load_languages(study.store, full)
    _check_what_is_known(study, languages)
    core = {
        "entries": entries,
        "concepts": study.parts(CORE_CONCEPTS),
        "groups": job.training.language_groups,
    }
    shared = {"languoids": study.parts(LANGUOIDS), "full": full}
    subsets = {"settings": job.subsets, "seed": job.seed, "glottocodes": study.inputs.glottocodes}
    study.compute(
        [
            Task("core words", _core_words, core | {"full": full}, memory=2**30),
            Task("subsets", _subsets, shared | subsets),
            Task("languages", _languages, shared | {"doculects": study.parts(DOCULECTS)}),
        ]
    )
    study.progress.say(f"{len(languages):,} languages and {len(study.parts(EVALUATED))} concepts selected")
    if absent := sorted(set(listed or ()).difference(languages)):
        study.progress.say(f"listed, but with too few words: {some_of(absent, most=50)}")


def _check_what_is_known(study: Study, languages: list[str]) -> None:
    if outgroup := study.job.inference.outgroup:
        check_outgroup(languages, outgroup)
    if study.inputs.constraint:
        check_constraint(parse_newick(study.inputs.constraint), languages)
        study.tell("Constraint", "A constraint tree was used. Its branches are assumed, and get no support.")


def _languages(store: Store, languoids: Parts, doculects: Parts, full: Parts) -> Iterator[Output]:
    known = store.read(DOCULECTS, doculects), store.read(LANGUOIDS, languoids)
    yield Output(LANGUAGES, language_table(load_languages(store, full), *known))


def _evaluated(
    store: Store, entries: Parts, typology: Parts, settings: SelectionSettings, languages: str | list[str]
) -> Iterator[Output]:
    corpus = load_corpus(store, entries, list(EVALUATED.columns))
    described = store.read(TYPOLOGY, typology, ["glottocode"])["glottocode"].unique()
    words = evaluation_subset(corpus, described, settings.concepts)
    if languages != "grambank":
        concepts = words["concept"].unique().to_list() or best_covered_concepts(corpus, settings.concepts)
        words = corpus.filter(pl.col("concept").is_in(concepts))
    elif settings.all_words:
        words = corpus.filter(
            pl.col(name).is_in(words[name].unique().to_list()) for name in ("language", "concept")
        )
    if isinstance(languages, list):
        words = words.filter(pl.col("language").is_in(languages))
    words = words.filter(pl.col("concept").n_unique().over("language") >= settings.least_concepts)
    chosen = words["language"].unique().to_list()
    if len(chosen) < 4:
        raise LexiphyloError(
            f"a tree needs four languages, but {len(chosen)} qualify; check the settings `languages` "
            "(`grambank` takes only words with expert cognate sets) and `selection.least_concepts`"
        )
    yield _subset("full", chosen)
    words = words.rename({"language": "glottocode"}).sort(*WORD, "dataset", maintain_order=True)
    for rows in words.partition_by("concept"):
        concept = rows["concept"][0]
        name = f"{re.sub('[^a-z0-9]+', '-', concept.lower()).strip('-')[:40]}-{identity(concept)[:6]}"
        yield Output(EVALUATED, rows, name=name)


def _core_concepts(store: Store, entries: Parts, count: int, pinned: pl.DataFrame | None) -> Iterator[Output]:
    if pinned is None:
        concepts = best_covered_concepts(load_corpus(store, entries), count)
        pinned = pl.DataFrame({"concept": sorted(concepts)})
    yield Output(CORE_CONCEPTS, pinned)


def _core_words(store: Store, entries: Parts, concepts: Parts, groups: int, full: Parts) -> Iterator[Output]:
    words = load_corpus(store, entries).rename({"language": "glottocode"})
    words = words.join(store.read(CORE_CONCEPTS, concepts), on="concept")
    evaluated = set(load_languages(store, full))
    # By hash, so that adding a language leaves all other groups as they were.
    group_of = {
        code: f"{EVALUATED_GROUP if code in evaluated else 'other'}-{derive_seed(0, code) % groups:03}"
        for code in words["glottocode"].unique()
    }
    words = words.sort(*WORD).with_columns(group=pl.col("glottocode").replace_strict(group_of))
    for rows in words.partition_by("group"):
        is_evaluated = pl.lit(rows["glottocode"][0] in evaluated)
        yield Output(CORE_WORDS, rows.with_columns(evaluated=is_evaluated), name=rows["group"][0])


def _subsets(
    store: Store,
    languoids: Parts,
    settings: SubsetSettings,
    seed: int,
    glottocodes: dict[str, str],
    full: Parts,
) -> Iterator[Output]:
    languages = load_languages(store, full)
    for number in range(1, settings.samples + 1 if len(languages) > settings.sample_size else 0):
        # Ranking by hash is a uniform draw that changes little when a language comes or goes.
        draw = {code: derive_seed(seed, "sample", number, code) for code in languages}
        yield _subset(f"sample-{number:03}", sorted(languages, key=draw.__getitem__)[: settings.sample_size])
    if settings.families:
        codes = pl.DataFrame({"key": languages}).with_columns(glottocode=pl.col("key").replace(glottocodes))
        known = codes.join(store.read(LANGUOIDS, languoids, ["glottocode", "family"]), "glottocode")
        for family, members in known.drop_nulls("family").group_by("family").agg("key").rows():
            if len(members) >= settings.family_size:
                yield _subset(f"family-{family}", members)


def _subset(name: str, languages: list[str]) -> Output:
    return Output(
        SUBSETS, pl.DataFrame({"glottocode": sorted(languages)}).with_row_index("position"), {"subset": name}
    )
