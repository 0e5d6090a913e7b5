"""CLDF word lists, as Lexibank publishes them."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from lexiphylo.corpus.cldf import Cldf, open_cldf
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.sounds.classes import unusable
from lexiphylo.sounds.tokens import classify

_ENTRY_COLUMNS = ("form_id", "doculect", "language", "concept", "concepticon_id", "form", "segments", "asjp")

#: Such as Proto-Bai, PROTO_AINU and *PLB. A star alone is not enough: it also marks old sources.
_PROTO_NAME = r"(^|[\W_])(?i:proto)|^\*P[A-Z]+\b"

#: Zero, a dash or a negative number (a loan); the last two also after a concept's prefix, as in `11--1`.
#: A spreadsheet may have added `.0`.
_NO_JUDGEMENT = r"(^0+|(^|-)-\d*)(\.0+)?$"


@dataclass(frozen=True, eq=False)
class Dataset:
    """One word list. Each row of its form table is in `entries` or in `rejected`, in the file's order."""

    name: str
    title: str
    citation: str
    licence: str
    url: str
    entries: pl.DataFrame
    rejected: pl.DataFrame
    unknown_segments: pl.DataFrame


def read_dataset(directory: str | Path, *, name: str | None = None, reconstructions: bool = False) -> Dataset:
    """Read every form that has segments, a glottocode and a Concepticon concept.

    Proto-languages are left out unless `reconstructions` is set. The name defaults to the folder's.
    """
    cldf = open_cldf(directory)
    folder = cldf.path.absolute().parent
    name = name or (folder.parent if folder.name == "cldf" else folder).name
    forms = read_forms(cldf)
    asjp, unknown = classify(forms["segments"])
    forms = forms.with_columns(asjp).with_columns(
        reason=pl.coalesce(
            pl.when(pl.col("reconstructed") & (not reconstructions)).then(pl.lit("reconstruction")),
            pl.when(pl.col("segments").is_null()).then(pl.lit("no segments")),
            pl.when(pl.col("language").is_null()).then(pl.lit("no glottocode")),
            pl.when(pl.col("concepticon_id").is_null()).then(pl.lit("no Concepticon id")),
            unusable(pl.col("asjp")),
        )
    )
    entries = forms.filter(pl.col("reason").is_null()).select(_ENTRY_COLUMNS)
    rejected, judgements = forms.select("form_id", "reason").drop_nulls("reason"), _judgements(cldf)
    return Dataset(
        name=name,
        title=cldf.describe("dc:title"),
        citation=cldf.describe("dc:bibliographicCitation"),
        licence=cldf.describe("dc:license"),
        url=cldf.describe("dcat:accessURL") or cldf.describe("dc:identifier"),
        entries=_with_cognate_sets(entries, judgements, name),
        rejected=rejected.vstack(_strays(judgements, forms["form_id"], cldf)),
        unknown_segments=unknown,
    )


def read_forms(cldf: Cldf) -> pl.DataFrame:
    """Every row of the form table, with what the dataset says of its doculect and its parameter."""
    forms = cldf.read(
        "FormTable", ["id", "languageReference", "parameterReference"], ["form", "value", "segments"]
    )
    forms = forms.rename(
        {"id": "form_id", "languageReference": "doculect", "parameterReference": "parameter"}
    )
    if (separator := cldf.separator("FormTable", "segments")) not in (None, " "):
        forms = forms.with_columns(pl.col("segments").str.replace_all(separator, " ", literal=True))
    doculects = _lookup(cldf, "LanguageTable", doculect_name="name", language="glottocode")
    parameters = _lookup(
        cldf,
        "ParameterTable",
        parameter_name="name",
        concepticon_id="concepticonReference",
        concept="Concepticon_Gloss",
    )
    is_starred = pl.coalesce("value", "form").str.starts_with("*").mean().over("doculect") > 0.5
    is_named = pl.any_horizontal(pl.col("doculect", "doculect_name").str.contains(_PROTO_NAME))
    return (
        forms.join(doculects, left_on="doculect", right_on="id", how="left", maintain_order="left")
        .join(parameters, left_on="parameter", right_on="id", how="left", maintain_order="left")
        .with_columns(
            concept=pl.coalesce("concept", "concepticon_id"),
            reconstructed=(is_starred | is_named).fill_null(False),
        )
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


def _judgements(cldf: Cldf) -> pl.DataFrame:
    required, method = ["formReference", "cognatesetReference"], "Cognate_Detection_Method"
    if not cldf.has("CognateTable"):
        return pl.DataFrame(schema=dict.fromkeys([*required, method], pl.String))
    return cldf.read("CognateTable", required, [method])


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
    method, cognate_set = pl.col("Cognate_Detection_Method"), pl.col("cognatesetReference")
    sets = (
        judgements.filter(
            (method.str.to_lowercase() == "expert") | method.is_null().all(),
            ~cognate_set.str.contains(_NO_JUDGEMENT),
        )
        .join(entries.select("form_id", "concepticon_id"), left_on="formReference", right_on="form_id")
        .select(
            form_id="formReference",
            cognate_sets=pl.concat_str(pl.lit(name), "concepticon_id", cognate_set, separator=":"),
        )
        .unique()
        .sort("cognate_sets")
        .group_by("form_id")
        .agg("cognate_sets")
    )
    joined = entries.join(sets, on="form_id", how="left", maintain_order="left")
    return joined.with_columns(pl.col("cognate_sets").fill_null(no_sets))
