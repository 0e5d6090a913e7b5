"""CLDF word lists as inputs: one by its path, or a family's words from the whole corpus."""

from pathlib import Path

import polars as pl

from lexiphylo.corpus.cldf import Cldf, open_cldf
from lexiphylo.corpus.doculects import distinct_names
from lexiphylo.corpus.glottolog import fetched_data, read_glottolog
from lexiphylo.corpus.lexibank import credit, dataset_name, read_forms
from lexiphylo.corpus.selection import unify_concepts
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.wordlist.judgements import with_dataset_judgements
from lexiphylo.wordlist.options import Options
from lexiphylo.wordlist.table import CELLS, Table, as_cells, leave_out


def read_cldf(path: Path, options: Options) -> Table:
    cldf = open_cldf(path)
    forms = with_dataset_judgements(read_forms(cldf, details=True), cldf)
    has_segments = bool(forms["segments"].str.contains(r"\p{L}").any()) and not options.asjp
    table = _as_table(cldf, forms, "tokens" if has_segments else "asjp" if options.asjp else "text", options)
    if not has_segments and not options.asjp and not options.profile:
        table.remarks.append("The dataset has no segments, so its forms were read as IPA.")
    return table


def read_family(options: Options) -> list[Table]:
    """The words of some Glottolog groups in each dataset that has any, pooled as a job pools them.

    A language is a glottocode, under Glottolog's name. Cognate sets are not read: each dataset has its own.
    """
    data = Path(options.data or fetched_data())
    if not (data / "lexibank").is_dir() or not (data / "glottolog").is_dir():
        raise LexiphyloError(
            f"{data} lacks lexibank/ or glottolog/; run `lexiphylo fetch`, or give --data DIR"
        )
    glottolog = read_glottolog(data / "glottolog")
    members = pl.concat([glottolog.members(name) for name in options.family]).unique("glottocode")
    members = members.with_columns(name=distinct_names("name", "glottocode"))
    tables = []
    for folder in sorted(one for one in (data / "lexibank").glob("[!.]*") if one.is_dir()):
        cldf = open_cldf(folder)
        if cldf.has("LanguageTable") and members["glottocode"].is_in(_glottocodes(cldf)).any():
            forms = read_forms(cldf).filter(pl.col("language").is_in(members["glottocode"].implode()))
            tables.append(_as_table(cldf, forms, "tokens", options))
    if not any(len(table.cells) for table in tables):
        raise LexiphyloError(f"{data} has no words of {some_of(options.family)}; choose a larger group")

    cells = pl.concat([table.cells.with_columns(source=pl.lit(table.name)) for table in tables])
    linked = unify_concepts(cells.drop_nulls("concepticon_id")).unique("concepticon_id")
    glosses = pl.col("concepticon_id").replace_strict(
        linked["concepticon_id"], linked["concept"], default=None
    )
    facts = members.select("glottocode", "latitude", "longitude", language="name")
    for table in tables:
        named = table.cells.drop("language", "latitude", "longitude").join(
            facts, on="glottocode", maintain_order="left"
        )
        named = named.with_columns(concept=pl.coalesce(glosses, "concept")).select(CELLS.names()).cast(CELLS)
        table.cells = leave_out(named, pl.col("concepticon_id").is_null(), "no Concepticon id")
    return [table for table in tables if len(table.cells)]


def _glottocodes(cldf: Cldf) -> pl.Series:
    return cldf.read("LanguageTable", [], ["glottocode"]).to_series().implode()


def _as_table(cldf: Cldf, forms: pl.DataFrame, notation: str, options: Options) -> Table:
    has_segments = pl.col("segments").is_not_null() & (notation == "tokens")
    cells = forms.with_columns(
        row="form_id",
        language=distinct_names("doculect_name", "doculect"),
        glottocode="language",
        given_concept=distinct_names("parameter_name", "parameter"),
        text=pl.when(has_segments).then("segments").otherwise(pl.coalesce("form", "value")),
        notation=pl.lit(notation),
        reason=pl.lit(None, pl.String),
    ).with_columns(concept=pl.coalesce("concept", "given_concept"))
    is_wanted = pl.col("language").str.to_lowercase().is_in([name.lower() for name in options.include])
    if not options.reconstructions:
        cells = leave_out(cells, pl.col("reconstructed") & ~is_wanted, "reconstruction")
    cells = as_cells(leave_out(cells, ~has_segments & (notation == "tokens"), "no segments"))
    return Table(
        dataset_name(cldf), cells, [], set(cells["language"].unique()), [], credit(cldf), published=True
    )
