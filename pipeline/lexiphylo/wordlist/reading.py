"""A linguist's own word list: a table, a data frame or a CLDF dataset, under the user's own names."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import Any

import polars as pl

from lexiphylo.corpus.cldf import open_cldf
from lexiphylo.corpus.glottolog import GLOTTOCODE
from lexiphylo.corpus.lexibank import read_forms
from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.sounds.classes import unusable
from lexiphylo.sounds.transcription import are_spaced, is_beside_brackets, split_cell, transcribe
from lexiphylo.wordlist import requirements
from lexiphylo.wordlist.grid import Grid, parse_sheet
from lexiphylo.wordlist.layouts import Cell, Table, find_words

_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|(REF|VALUE|DIV/0|NUM|NULL|ERROR)!)|Err:\d+")
_COLUMNS = ("row", "language", "concept", "form", "segments", "asjp", "reason")


@dataclass(frozen=True, eq=False, repr=False)
class Wordlist:
    """The usable words of a list, sorted, and an account of everything else in it.

    `words` has `language`, `concept`, `form`, `segments` (separated by spaces) and `asjp` (a letter per
    segment). `rejected` has `row`, `language`, `concept`, `form` and `reason`.
    """

    name: str
    words: pl.DataFrame
    rejected: pl.DataFrame
    unknown_segments: pl.DataFrame
    glottocodes: dict[str, str]
    remarks: tuple[str, ...]

    @property
    def languages(self) -> list[str]:
        return self.words["language"].unique(maintain_order=True).to_list()

    @property
    def concepts(self) -> list[str]:
        return self.words["concept"].unique().sort().to_list()

    def summary(self) -> list[str]:
        """What was read and what was left out, a sentence a line."""
        languages, concepts = len(self.languages), len(self.concepts)
        lines = [f"Read {len(self.words):,} words in {languages:,} languages for {concepts:,} concepts."]
        if reasons := sorted(Counter(self.rejected["reason"]).items()):
            lines.append("Left out: " + ", ".join(f"{count:,} ({reason})" for reason, count in reasons) + ".")
        if len(self.unknown_segments):
            total = self.unknown_segments["count"].sum()
            lines.append(
                f"Skipped {total:,} unknown symbols: {some_of(self.unknown_segments['segment'], 10)}."
            )
        return [*lines, *self.remarks]

    def __repr__(self) -> str:
        return f"Wordlist({self.name!r}: {len(self.words)} words in {len(self.languages)} languages)"

    def _repr_html_(self) -> str:
        lines = [*self.summary(), f"Languages: {some_of(self.languages, 50)}."]
        return "".join(f"<p>{escape(line)}</p>" for line in lines) + self.words._repr_html_()


def read_wordlist(
    source: str | Path | Any,
    *,
    layout: str | None = None,
    asjp: bool = False,
    sheet: str | None = None,
    reconstructions: bool = False,
) -> Wordlist:
    """Read a table file, a Polars or pandas frame, or a CLDF dataset (its folder or metadata file).

    `layout` is `long`, `languages-across` or `languages-down`, where the table leaves that open. `asjp` says
    that the words are in ASJP code, not IPA. `reconstructions` keeps a CLDF dataset's proto-languages.
    """
    if not isinstance(source, str | Path):
        return _read_table("word list", _frame_grid(source), layout, asjp)
    path = Path(source)
    if (path / "forms.csv").is_file() and not any(path.glob("*.json")):
        path = path / "forms.csv"
    if path.is_dir() or path.suffix == ".json":
        return _read_cldf(path, asjp, reconstructions)
    wordlist, remarks = parse_sheet(path, sheet, lambda grid: _read_table(path.stem, grid, layout, asjp))
    return replace(wordlist, remarks=(*remarks, *wordlist.remarks))


def _read_table(name: str, grid: Grid, layout: str | None, asjp: bool) -> Wordlist:
    """A user's own table is held to more than a published dataset, since they can mend it."""
    table = find_words(grid, layout, asjp)
    wordlist = _assemble(name, table)
    words = wordlist.words
    requirements.check_symbols(words, wordlist.unknown_segments)
    requirements.check_placeholders(words)
    if not table.asjp and (spelt := requirements.spelt_languages(words)):
        remark = f"Read as IPA, where ch or ng is two sounds, though it may be spelling: {some_of(spelt)}."
        return replace(wordlist, remarks=(*wordlist.remarks, remark))
    return wordlist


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


def _read_cldf(path: Path, asjp: bool, reconstructions: bool) -> Wordlist:
    cldf = open_cldf(path)
    forms = read_forms(cldf)
    requirements.check_size(len(forms), "words")

    def distinct_name(name: str, key: str) -> pl.Expr:
        is_shared = pl.col(key).n_unique().over(name) > 1
        return pl.coalesce(pl.when(is_shared).then(pl.format("{} [{}]", name, key)).otherwise(name), key)

    has_segments = bool(forms["segments"].count()) and not asjp
    forms = forms.select(
        "form_id",
        name=distinct_name("doculect_name", "doculect").fill_null(""),
        concept=pl.coalesce("concept", distinct_name("parameter_name", "parameter"), pl.lit("")),
        text=pl.coalesce("segments" if has_segments else "form", "form", pl.lit("")),
        segmented=has_segments,
        fault=pl.when(pl.col("reconstructed") & (not reconstructions))
        .then(pl.lit("reconstruction"))
        .when(pl.col("segments").is_null() & has_segments)
        .then(pl.lit("no segments"))
        .otherwise(pl.lit("")),
        glottocode="language",
    )
    cells = [Cell(*row) for row in forms.drop("glottocode").iter_rows()]
    # A published dataset is not the user's to mend, so its unusable languages are left out, not refused.
    table = Table(cells, [], dict(forms.select("name", "glottocode").drop_nulls().iter_rows()), asjp=asjp)
    if not has_segments and not asjp:
        table.remarks.append("The dataset has no segments, so its forms were read as IPA.")
    try:
        return _assemble(cldf.describe("dc:title") or path.absolute().name, table)
    except LexiphyloError as error:
        raise LexiphyloError(f"{path}: {error}") from None


def _assemble(name: str, table: Table) -> Wordlist:
    requirements.check_size(len(table.cells), "words")
    requirements.check_size(len({cell.language for cell in table.cells}), "languages")
    requirements.check_size(len({cell.concept for cell in table.cells}), "concepts")
    rows, unknown = _transcribe(table)
    rows = rows.with_columns(
        _one_line(pl.col("language", "concept")),
        reason=pl.coalesce("reason", unusable(pl.col("asjp"))),
    )
    words, pooled = _pool_spellings(rows.filter(pl.col("reason").is_null()).drop("row", "reason"))
    words = words.unique().sort("language", "concept", "asjp", "segments", "form")
    rejected = rows.drop("segments", "asjp").drop_nulls("reason")
    languages = set(words["language"])
    expected = pl.select(_one_line(pl.lit(pl.Series(table.languages, dtype=pl.String)))).to_series()
    requirements.check_words(words, rejected, [one for one in expected if one not in languages])
    remarks = list(table.remarks)
    if pooled:
        remarks.append(f"Concepts spelt in several ways were taken as one: {some_of(pooled)}.")
    if absent := sorted(set(rejected["language"]) - languages - {""}):
        remarks.append(f"Languages with no word left: {some_of(absent)}.")
    if sparse := requirements.sparse_languages(words):
        remarks.append(f"Languages with very few words, so misspelt or hard to place: {some_of(sparse)}.")
    codes = {one: one for one in sorted(languages)} | table.glottocodes
    glottocodes = {
        one: code for one, code in codes.items() if one in languages and GLOTTOCODE.fullmatch(code)
    }
    counts = sorted(unknown.items(), key=lambda item: (-item[1], item[0]))
    listed = pl.DataFrame(counts, schema={"segment": pl.String, "count": pl.Int64}, orient="row")
    return Wordlist(name, words, rejected, listed, glottocodes, tuple(remarks))


def _one_line(names: pl.Expr) -> pl.Expr:
    """Names with a space for each line break or other control character."""
    return names.str.replace_all(r"\s*[\p{Cc}\u2028\u2029][\s\p{Cc}]*", " ").str.strip_chars()


def _transcribe(table: Table) -> tuple[pl.DataFrame, Counter[str]]:
    """A row for each word of each cell, or for the cell if it has none; and the unknown symbols."""
    texts = pl.DataFrame(
        {"language": [cell.language for cell in table.cells], "text": [cell.text for cell in table.cells]},
        schema={"language": pl.String, "text": pl.String},
    )
    if not table.asjp:
        requirements.check_not_asjp(texts["text"])
    spaced = set(
        texts.group_by("language").agg(spaced=are_spaced(pl.col("text"))).filter("spaced")["language"]
    )
    rows: list[tuple[str | None, ...]] = []
    unknown, known_letters, unknown_letters = Counter[str](), Counter[str](), Counter[str]()
    for cell in table.cells:
        place, text = (cell.row, cell.language, cell.concept), cell.text
        if fault := _fault(cell):
            rows.append((*place, text[: requirements.MAX_CELL_LENGTH], None, None, fault))
            continue
        forms = split_cell(text, segmented=cell.segmented or cell.language in spaced, asjp=table.asjp)
        if not forms:
            rows.append((*place, text, None, None, "no word"))
        for form in forms:
            if not cell.segmented and is_beside_brackets(form):
                rows.append((*place, text, None, None, "IPA or comment in brackets; use /IPA/ or (comment)"))
                continue
            sounds, classes, others = transcribe(form, table.asjp)
            known_letters[cell.language] += len(sounds)
            foreign = 0
            if others:
                foreign = sum(symbol[0].isalpha() for symbol in others)
                unknown.update(others)
                unknown_letters[cell.language] += foreign
            reason = "mostly unknown letters" if foreign > len(sounds) else None
            rows.append((*place, form, " ".join(sounds), classes, reason))
        requirements.check_size(len(rows), "words")
    requirements.check_script(known_letters, unknown_letters)
    return pl.DataFrame(rows, schema=dict.fromkeys(_COLUMNS, pl.String), orient="row"), unknown


def _fault(cell: Cell) -> str:
    if cell.fault:
        return cell.fault
    if not cell.language or not cell.concept:
        return "no concept" if cell.language else "no language"
    if len(cell.text) > requirements.MAX_CELL_LENGTH:
        return f"more than {requirements.MAX_CELL_LENGTH:,} characters"
    return "spreadsheet error" if _SPREADSHEET_ERROR.fullmatch(cell.text) else ""


def _pool_spellings(words: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Make one concept of "Hand" and "hand", but not of "May" and "may" if some language has both."""
    key = requirements.spelling_key(pl.col("concept"))
    attested = words.select("language", "concept").unique().with_columns(key=key)
    variants = (
        attested.filter(
            pl.col("concept").n_unique().over("key") > 1, pl.col("language").is_unique().all().over("key")
        )
        .group_by("key", "concept")
        .len()
        .sort("len", "concept", descending=[True, False])
        .with_columns(usual=pl.col("concept").first().over("key"))
    )
    pooled = words.with_columns(pl.col("concept").replace(variants["concept"], variants["usual"]))
    return pooled, variants["usual"].unique().sort().to_list()
