"""Place word lists among the languages of a stored run. This needs no cluster."""

from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl

from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.learning import ALIGNING_METHODS, PARAMETERS
from lexiphylo.alignment.pretrained import load_model
from lexiphylo.analysis.placement import place_among
from lexiphylo.analysis.placements import Placements
from lexiphylo.analysis.reference import Reference
from lexiphylo.corpus.selection import unify_concepts
from lexiphylo.errors import LexiphyloError
from lexiphylo.tables.groups import GROUPS
from lexiphylo.tables.lexical import DATASETS, ENTRIES, EVALUATED, LANGUAGES, LANGUOIDS, MODELS, TREES
from lexiphylo.trees.rooting import root_at_midpoint
from lexiphylo.wordlist.reading import read_wordlist
from lexiphylo.workflow.results import Run, open_run


def place(
    wordlist: str | Path | Any,
    run: Run | str | Path,
    out: str | Path | None = None,
    *,
    method: str | None = None,
    seed: int = 1,
    **reading: Any,
) -> Placements:
    """Find each language's relatives among a run's, and its place on the run's tree of all languages.

    The list may hold just one language. It is anything that `read_wordlist` takes, with its options.
    `method` chooses among the run's trees. With `out`, the results are saved there.
    """
    words = read_wordlist(wordlist, for_tree=False, **reading)
    found = place_among(words, reference_of(run if isinstance(run, Run) else open_run(run), method), seed)
    if out is not None:
        found.save(out)
    return found


def reference_of(run: Run, method: str | None = None) -> Reference:
    method = _method(run, method)
    words = run.read(EVALUATED, ["dataset", "glottocode", "concept", "asjp", "segments"]).unique()
    words = words.select("concept", "asjp", language="glottocode", word=pl.coalesce("segments", "asjp"))
    families = run.read(LANGUOIDS, ["glottocode", "family", "family_name"]).rename({"glottocode": "languoid"})
    languages = (
        run.read(LANGUAGES, ["glottocode", "name", "languoid"])
        .join(families, "languoid", "left")
        .join(run.read(GROUPS, ["glottocode", "group"], method=method), "glottocode", "left")
        .sort("glottocode")
    )
    tree = run.grouped_tree(method).select(languages["glottocode"])
    models = (run.read(MODELS, PARAMETERS.names(), method=each) for each in ALIGNING_METHODS)
    model = next(filter(len, models), None)
    return Reference(
        name=PurePosixPath(run.store.url).name,
        method=method,
        model=PairHMM.from_frame(load_model() if model is None else model),
        languages=languages,
        words=words,
        sources=run.read(LANGUAGES, ["glottocode", "datasets"])
        .explode("datasets")
        .rename({"datasets": "dataset"})
        .join(run.read(DATASETS).drop("entries", "rejected"), "dataset"),
        concepts=_concepts(run, words["concept"].unique().sort()),
        # Only trees that were found by groups have a root.
        tree=root_at_midpoint(tree) if languages["group"].has_nulls() else tree,
    )


def _method(run: Run, wanted: str | None) -> str:
    methods = run.read(TREES, ["method"], subset="full")["method"].to_list()
    if not methods:
        raise LexiphyloError(
            f"{run.store.url} has no tree of all its languages; run a job on words to its end, "
            "with subsets.full = true"
        )
    if wanted not in (None, *methods):
        raise LexiphyloError(f"{run.store.url} has no tree by {wanted!r}; choose from {', '.join(methods)}")
    return wanted or next(each for each in (*ALIGNING_METHODS, *methods) if each in methods)


def _concepts(run: Run, glosses: pl.Series) -> dict[str, str]:
    """The glosses by their ids, as `match_concepts` takes them."""
    linked = unify_concepts(run.read(ENTRIES, ["concept", "concepticon_id"]).drop_nulls()).unique()
    ids = dict(linked.rows())
    return {ids.get(gloss, f"#{gloss}"): gloss for gloss in glosses}
