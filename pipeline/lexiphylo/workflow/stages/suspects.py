"""Stage `suspects`: check the run's doculects against Glottolog's families. No later stage reads this."""

from collections.abc import Iterator

import polars as pl

from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.pretrained import load_model
from lexiphylo.errors import some_of
from lexiphylo.inference.placement.suspects import find_suspects
from lexiphylo.tables.lexical import CORE_CONCEPTS, DOCULECTS, ENTRIES, LANGUOIDS, SUBSETS
from lexiphylo.tables.suspects import SUSPECTS
from lexiphylo.workflow.stages.loading import WORD, Parts, load_corpus, load_languages
from lexiphylo.workflow.store import Output, Store
from lexiphylo.workflow.study import Study
from lexiphylo.workflow.tasks import Task

_NAMES = ("name", "family", "family_name")


def suspects(study: Study) -> None:
    if not study.job.methods or not study.parts(LANGUOIDS):
        return
    inputs = {table.name: study.parts(table) for table in (ENTRIES, DOCULECTS, LANGUOIDS, CORE_CONCEPTS)}
    study.compute(
        [Task("suspects", _suspects, inputs | {"full": study.parts(SUBSETS, subset="full")}, memory=2**30)]
    )
    if len(found := study.store.read(SUSPECTS, study.parts(SUSPECTS))):
        names = some_of(found.select(pl.format("{}/{}", "dataset", "doculect")).to_series())
        study.tell(
            "Suspects",
            f"These resemble another family and not their own, so their glottocode may be wrong: {names}. "
            "See the table `suspects`; a job's `corrections` can relabel or exclude them.",
        )


def _suspects(
    store: Store, entries: Parts, doculects: Parts, languoids: Parts, core_concepts: Parts, full: Parts
) -> Iterator[Output]:
    """The whole corpus is compared with, since a job on one family would hold nothing else to resemble."""
    lineage = pl.concat_list("classification", "glottocode").list.join("/")
    classified = store.read(LANGUOIDS, languoids).select(*_NAMES, languoid="glottocode", lineage=lineage)
    sources = (
        store.read(DOCULECTS, doculects, ["dataset", "doculect", "glottocode", "languoid"])
        .join(classified.drop_nulls("family"), "languoid")
        .sort("lineage", "dataset", "doculect")
        .with_columns(key=pl.int_range(pl.len()).cast(pl.String), language="glottocode")
    )
    words = (
        load_corpus(store, entries, ["dataset", "doculect", *WORD])
        .join(store.read(CORE_CONCEPTS, core_concepts), "concept")
        .join(sources["dataset", "doculect", "language", "key"], ["dataset", "doculect", "language"])
        .with_columns(doculect=pl.when(pl.col("language").is_in(load_languages(store, full))).then("key"))
    )
    languages = sources.unique("language", keep="first", maintain_order=True)
    found = pl.DataFrame(find_suspects(PairHMM.from_frame(load_model()), words, languages), SUSPECTS.schema)
    others = languages.select(pl.col(_NAMES).name.prefix("resembles_"), resembles="language")
    found = (
        found.select("own_score", "resembles", "score", "similarity", "concepts", key="doculect")
        .join(sources, "key")
        .join(others, "resembles")
    )
    yield Output(SUSPECTS, found.sort(-pl.col("score"), "dataset", "doculect"))
