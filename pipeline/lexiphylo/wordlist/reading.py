"""Reading word lists: tables, data frames, CLDF datasets and families of the corpus, alone or joined."""

import math
from pathlib import Path
from typing import Any

import polars as pl

from lexiphylo.corpus.doculects import degrees
from lexiphylo.corpus.glottolog import GLOTTOCODE
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.sounds.tokens import count_unknown
from lexiphylo.wordlist import requirements
from lexiphylo.wordlist.account import draw_up, with_fates
from lexiphylo.wordlist.choosing import choose
from lexiphylo.wordlist.datasets import read_cldf, read_family
from lexiphylo.wordlist.grid import Grid, parse_sheet
from lexiphylo.wordlist.joining import join_inputs
from lexiphylo.wordlist.layouts import find_words
from lexiphylo.wordlist.options import Options
from lexiphylo.wordlist.rows import is_named
from lexiphylo.wordlist.table import Table
from lexiphylo.wordlist.wordlist import Wordlist as Wordlist
from lexiphylo.wordlist.words import transcribe_cells

_WORDS = (
    *("language", "concept", "form", "segments", "asjp", "tokens"),
    *("given_sets", "given_partial_sets", "given_alignment", "loan", "source"),
)
_CREDIT = ("title", "citation", "licence", "url")


def read_wordlist(source: str | Path | Any = (), *, for_tree: bool = True, **options: Any) -> Wordlist:
    """Read a table file, a Polars or pandas frame or a CLDF dataset; or join a list of them.

    Unless `for_tree` is false, the list must have four languages that share concepts. The options:

    - `layout`: `long`, `languages-across` or `languages-down`, where a table leaves that open.
    - `sheet`: that of a workbook. `asjp`: the words are in ASJP code. `profile`: they are in spelling, and
      this is its orthography profile, or a folder with one for each language.
    - `columns`: which column is which, as in `{"language": "Sprache"}`. `skip`: rows or columns not to
      read. `include`: rows, columns or proto-languages to read, though they seem to hold no real words.
    - `reconstructions`: keep all of a CLDF dataset's proto-languages.
    - `family`: Glottolog groups, by name or code, to add from the corpus in the folder `data`.
    - `same_name`: `merge` or `separate`, for a language that several inputs name.
    - `languages`, `concepts`: keep only these, by name or code; `drop_languages`, `drop_concepts`.
    - `min_concept_coverage`: the share of the languages that a concept needs; `min_coverage`: the share of
      the concepts that a language then needs.
    """
    chosen = Options(**options)
    if isinstance(source, Wordlist):
        if chosen != Options():
            raise LexiphyloError(f"this list is read already; give {some_of(options)} to read_wordlist")
        return source
    sources = list(source) if isinstance(source, list | tuple) else [source]
    inputs = [[_read_input(one, chosen)] for one in sources]
    inputs += [read_family(chosen)] if chosen.family else []
    if not inputs:
        raise LexiphyloError("there is nothing to read; give a word list, or --family NAME")
    names = [tables[0].credit.get("title") or tables[0].name for tables in inputs[: len(sources)]]
    try:
        return _assemble(" + ".join([*names, *chosen.family]), inputs, chosen, for_tree)
    except LexiphyloError as error:
        if len(inputs) > 1 or not sources or not isinstance(sources[0], str | Path):
            raise
        raise LexiphyloError(f"{sources[0]}: {error}") from None


def _read_input(source: str | Path | Any, options: Options) -> Table:
    if not isinstance(source, str | Path):
        return find_words("word list", _frame_grid(source), options)
    path = Path(source)
    if (path / "forms.csv").is_file() and not any(path.glob("*.json")):
        path = path / "forms.csv"
    if path.is_dir() or path.suffix == ".json":
        return read_cldf(path, options)
    table, remarks = parse_sheet(path, options.sheet, lambda grid: find_words(path.stem, grid, options))
    table.remarks[:0] = remarks
    return table


def _frame_grid(frame: Any) -> Grid:
    def text(value: object) -> str:
        if isinstance(value, list | tuple):
            return " ".join(map(str, value))
        return "" if value is None or (isinstance(value, float) and math.isnan(value)) else str(value).strip()

    if isinstance(frame, pl.DataFrame):
        rows = frame.rows()
    elif hasattr(frame, "reset_index") and hasattr(frame, "columns"):
        frame = frame if frame.index.dtype.kind == "i" else frame.reset_index()
        rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    else:
        raise LexiphyloError(f"a word list is a path or a data frame, not a {type(frame).__name__}")
    return [list(map(text, row)) for row in (frame.columns, *rows)]


def _assemble(name: str, inputs: list[list[Table]], options: Options, for_tree: bool) -> Wordlist:
    tables = [table for tables in inputs for table in tables]
    headings = set[str]().union(*(table.headings for table in tables))
    for heading in (*options.columns.values(), *options.skip, *options.include):
        if not is_named(heading, headings):
            raise LexiphyloError(f"no row or column is headed {heading!r}; check the option's spelling")
    cells, joined = join_inputs(inputs, options.same_name)
    cells = choose(cells, options)
    requirements.check_sizes(cells.filter(pl.col("reason").is_null()))
    entries = with_fates(transcribe_cells(cells, options.profile))
    used = entries.filter(fate="used").sort("language", "concept", "asjp", "segments", "form", "tokens")
    words, is_own = (
        used.select(_WORDS),
        pl.col("source").is_in([one.name for one in tables if not one.published]),
    )
    # A user's own table is held to more than a published dataset, since they can mend it.
    requirements.check_own(entries.filter(is_own), for_tree)
    requirements.check_any_word(entries)
    requirements.check_words(words, for_tree)

    remarks = [
        f"{table.name}: {remark}" if len(inputs) > 1 else remark
        for table in tables
        for remark in table.remarks
    ]
    remarks += joined
    if sparse := requirements.sparse_languages(words):
        remarks.append(f"Languages with very few words, so misspelt or hard to place: {some_of(sparse)}.")
    in_ipa = used.filter(is_own, pl.col("notation") != "asjp")
    if not options.profile and (spelt := requirements.spelt_languages(in_ipa)):
        remarks.append(
            f"Read as IPA, where ch or ng is two sounds, though it may be spelling: {some_of(spelt)}."
        )
    read = entries.filter(pl.col("fate") != "left out")
    languages = _language_table(read)
    counts = dict(words["source"].value_counts().iter_rows())
    sources = [
        (one.name, *(one.credit.get(key) or None for key in _CREDIT), counts.get(one.name, 0))
        for one in tables
    ]
    return Wordlist(
        name=name,
        words=words,
        rejected=entries.filter(fate="left out").select("row", "language", "concept", "form", "reason"),
        unknown_segments=count_unknown(entries["unknown"]),
        glottocodes=dict(languages.select("language", "glottocode").drop_nulls().iter_rows()),
        remarks=tuple(remarks),
        account=draw_up(entries, tables),
        language_table=languages,
        concept_table=read.group_by("concept").agg(pl.col("concepticon_id").min()).sort("concept"),
        sources=pl.DataFrame(
            sources, dict.fromkeys(("source", *_CREDIT), pl.String) | {"words": pl.Int64}, orient="row"
        ),
    )


def _language_table(words: pl.DataFrame) -> pl.DataFrame:
    """A language that is named by its glottocode has that one."""
    codes = [pl.col(column).str.extract(f"^({GLOTTOCODE.pattern})$") for column in ("glottocode", "language")]
    facts = words.select("language", "glottocode", "latitude", "longitude").unique(maintain_order=True)
    facts = facts.with_columns(pl.coalesce(codes), *degrees())
    return facts.group_by("language").agg(pl.all().drop_nulls().first()).sort("language")
