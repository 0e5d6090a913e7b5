"""CLDF word lists, as Lexibank publishes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from lexiphylo.corpus.cldf import ONTOLOGY, Cldf, open_cldf
from lexiphylo.corpus.doculects import EXCLUDED, corrected, degrees
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.sounds.classes import unusable
from lexiphylo.sounds.tokens import classify
from lexiphylo.sounds.transcription import tokenise_segmented

_ENTRY_COLUMNS = ("form_id", "doculect", "language", "concept", "concepticon_id", "form", "segments", "asjp")

#: Such as Proto-Bai, PROTO_AINU and *PLB. A star alone is not enough: it also marks old sources.
_PROTO_NAME = r"(^|[\W_])(?i:proto)|^\*P[A-Z]+\b"

#: Zero, a dash or a negative number (a loan); the last two also after a concept's prefix, as in `11--1`.
#: A spreadsheet may have added `.0`.
_NO_JUDGEMENT = r"(^0+|(^|-)-\d*)(\.0+)?$"


@dataclass(frozen=True, eq=False)
class Dataset:
    """One word list. Each row of its form table is in `entries` or in `rejected`, in the file's order.

    `doculects` has the `doculect`, `name`, `language`, `latitude` and `longitude` of those with entries.
    """

    name: str
    title: str
    citation: str
    licence: str
    url: str
    entries: pl.DataFrame
    rejected: pl.DataFrame
    unknown_segments: pl.DataFrame
    doculects: pl.DataFrame


def read_dataset(
    directory: str | Path,
    *,
    name: str | None = None,
    reconstructions: bool = False,
    glottocodes: Mapping[str, str | None] | None = None,
) -> Dataset:
    """Read every form that has segments, a glottocode and a Concepticon concept.

    Proto-languages are left out unless `reconstructions` is set. The name defaults to the folder's.
    `glottocodes` corrects doculects, given by id or name; None leaves one out.
    """
    cldf = open_cldf(directory)
    name = name or dataset_name(cldf)
    forms = corrected(read_forms(cldf), name, glottocodes or {})
    asjp, unknown = classify(forms["segments"])
    forms = forms.with_columns(asjp).with_columns(
        reason=pl.coalesce(
            pl.when("excluded").then(pl.lit(EXCLUDED)),
            pl.when(pl.col("reconstructed") & (not reconstructions)).then(pl.lit("reconstruction")),
            pl.when(pl.col("segments").is_null()).then(pl.lit("no segments")),
            pl.when(pl.col("language").is_null()).then(pl.lit("no glottocode")),
            pl.when(pl.col("concepticon_id").is_null()).then(pl.lit("no Concepticon id")),
            unusable(pl.col("asjp")),
        )
    )
    kept = forms.filter(pl.col("reason").is_null())
    doculects = kept.unique("doculect", maintain_order=True).select(
        "doculect", "language", *degrees(), name=pl.coalesce("doculect_name", "doculect")
    )
    rejected, judgements = forms.select("form_id", "reason").drop_nulls("reason"), expert_judgements(cldf)
    return Dataset(
        name=name,
        **credit(cldf),
        entries=_with_cognate_sets(kept.select(_ENTRY_COLUMNS), judgements, name),
        rejected=rejected.vstack(_strays(judgements, forms["form_id"], cldf)),
        unknown_segments=unknown,
        doculects=doculects,
    )


def dataset_name(cldf: Cldf) -> str:
    folder = cldf.path.absolute().parent
    return (folder.parent if folder.name == "cldf" else folder).name


def credit(cldf: Cldf) -> dict[str, str]:
    return {
        "title": cldf.describe("dc:title"),
        "citation": cldf.describe("dc:bibliographicCitation"),
        "licence": cldf.describe("dc:license"),
        "url": cldf.describe("dcat:accessURL") or cldf.describe("dc:identifier"),
    }


def read_forms(cldf: Cldf, details: bool = False) -> pl.DataFrame:
    """Each row of the form table, once for each of its parameters, with their and its doculect's names.

    With `details` it has `Loan` too. `concept` is null without a Concepticon id.
    """
    if not any(cldf.declares("FormTable", term) for term in ("form", "value", "segments")):
        raise LexiphyloError(
            f"{cldf.path} declares no form column; give it the propertyUrl {ONTOLOGY}form, "
            f"or read {cldf.file('FormTable').name} by itself, as a table"
        )
    optional = ["form", "value", "segments", *["Loan"] * details]
    forms = cldf.read("FormTable", ["id", "languageReference", "parameterReference"], optional).rename(
        {"id": "form_id", "languageReference": "doculect", "parameterReference": "parameter"}
    )
    if (separator := cldf.separator("FormTable", "segments")) not in (None, " "):
        forms = forms.with_columns(pl.col("segments").str.replace_all(separator, " ", literal=True))
    forms = forms.with_columns(tokenise_segmented(forms["segments"], forms["doculect"]))
    if separator := cldf.separator("FormTable", "parameterReference"):
        items = pl.col("parameter").str.split(separator).list.eval(pl.element().str.strip_chars())
        forms = forms.with_columns(items.list.filter(pl.element() != "")).explode(
            "parameter", empty_as_null=True
        )
    place = {"latitude": "latitude", "longitude": "longitude"}
    doculects = _lookup(cldf, "LanguageTable", doculect_name="name", language="glottocode", **place)
    parameters = _lookup(
        cldf,
        "ParameterTable",
        parameter_name="name",
        concepticon_id="concepticonReference",
        concept="Concepticon_Gloss",
    )
    own_name = pl.coalesce("parameter_name", "id").first().over("concepticon_id")
    is_shared = pl.col("concepticon_id").n_unique().over("own_name") > 1
    own = pl.when(is_shared).then(pl.format("{} [{}]", "own_name", "concepticon_id")).otherwise("own_name")
    parameters = parameters.with_columns(own_name=own_name).with_columns(
        concept=pl.coalesce("concept", pl.when(pl.col("concepticon_id").is_not_null()).then(own))
    )
    # A living language's list may star many forms, as doubtful or bound; a reconstruction stars them all.
    is_starred = pl.coalesce("value", "form").str.starts_with("*").mean().over("doculect") > 0.9
    is_named = pl.any_horizontal(pl.col("doculect", "doculect_name").str.contains(_PROTO_NAME))
    return (
        forms.join(doculects, left_on="doculect", right_on="id", how="left", maintain_order="left")
        .join(
            parameters.drop("own_name"), left_on="parameter", right_on="id", how="left", maintain_order="left"
        )
        .with_columns(reconstructed=(is_starred | is_named).fill_null(False))
    )


def _lookup(cldf: Cldf, component: str, **wanted: str) -> pl.DataFrame:
    """A table's `id` and the wanted columns, renamed; no rows if the dataset lacks the table."""
    if not cldf.has(component):
        return pl.DataFrame(schema=dict.fromkeys(["id", *wanted], pl.String))
    table = (
        cldf.read(component, ["id"], list(wanted.values())).select("id", **wanted).unique(maintain_order=True)
    )
    if repeated := table["id"].filter(table["id"].is_duplicated()).unique(maintain_order=True).to_list():
        raise LexiphyloError(f"{cldf.file(component)} repeats the ids {some_of(repeated)}; make them differ")
    return table


def expert_judgements(cldf: Cldf, optional: Sequence[str] = ()) -> pl.DataFrame:
    """The cognate table's rows, but for those that it says were found by some other method."""
    required, method = ["formReference", "cognatesetReference"], "Cognate_Detection_Method"
    if not cldf.has("CognateTable"):
        return pl.DataFrame(schema=dict.fromkeys([*required, *optional], pl.String))
    rows = cldf.read("CognateTable", required, [*optional, method])
    return rows.filter((pl.col(method).str.to_lowercase() == "expert") | pl.col(method).is_null().all())


def is_judgement(cognate_set: pl.Expr) -> pl.Expr:
    return ~cognate_set.str.contains(_NO_JUDGEMENT)


def _strays(judgements: pl.DataFrame, form_ids: pl.Series, cldf: Cldf) -> pl.DataFrame:
    """Judgements of forms that are gone, as rejected rows. If only the id's spelling differs, an error."""
    judged = judgements["formReference"].drop_nulls()
    strays = judged.filter(~judged.is_in(form_ids.implode()))
    numbers, known = (ids.cast(pl.Float64, strict=False) for ids in (strays, form_ids))
    if respelt := strays.filter(numbers.is_in(known.implode())).unique(maintain_order=True).to_list():
        raise LexiphyloError(
            f"{cldf.file('CognateTable')} refers to the forms {some_of(respelt)}, which "
            f"{cldf.file('FormTable').name} lacks; restore the ids that a spreadsheet has changed "
            "(1 to 1.0, 02 to 2)"
        )
    return strays.to_frame("form_id").with_columns(reason=pl.lit("cognate row without its form"))


def _with_cognate_sets(entries: pl.DataFrame, judgements: pl.DataFrame, name: str) -> pl.DataFrame:
    """Add each entry's expert cognate sets, as `dataset:concept:set`."""
    no_sets = pl.lit([], dtype=pl.List(pl.String))
    cognate_set, keys = pl.col("cognatesetReference"), ["form_id", "concepticon_id"]
    sets = (
        entries.select(keys)
        .join(judgements.filter(is_judgement(cognate_set)), left_on="form_id", right_on="formReference")
        .select(*keys, cognate_sets=pl.concat_str(pl.lit(name), "concepticon_id", cognate_set, separator=":"))
        .unique()
        .sort("cognate_sets")
        .group_by(keys)
        .agg("cognate_sets")
    )
    joined = entries.join(sets, on=keys, how="left", maintain_order="left")
    return joined.with_columns(pl.col("cognate_sets").fill_null(no_sets))
