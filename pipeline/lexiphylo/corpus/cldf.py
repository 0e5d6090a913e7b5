"""CLDF tables as Polars frames: tables found by `dc:conformsTo`, columns by `propertyUrl`."""

import csv
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from lexiphylo.errors import LexiphyloError

#: The components that any of our readers opens.
COMPONENTS = ("FormTable", "CognateTable", "ValueTable", "CodeTable", "LanguageTable", "ParameterTable")

ONTOLOGY = "http://cldf.clld.org/v1.0/terms.rdf#"
_MEND = "download the dataset again, or check it with `cldf validate`"


@dataclass(frozen=True)
class Cldf:
    """A dataset's metadata file and its content. Tables are read on request."""

    path: Path
    metadata: dict[str, Any]

    def describe(self, key: str) -> str:
        """A property of the whole dataset, such as `dc:title`; empty if it has none."""
        value = self.metadata.get(key)
        if isinstance(value, dict):
            value = value.get("url") or value.get("@id") or value.get("@value") or value.get("name")
        return value if isinstance(value, str) else ""

    def has(self, component: str) -> bool:
        return any(_term(table.get("dc:conformsTo")) == component for table in self.metadata["tables"])

    def file(self, component: str) -> Path:
        """Where a table is stored, plain or zipped."""
        with _reading(self.path):
            url = Path(self._table(component)["url"])
        if url.is_absolute() or ".." in url.parts:
            raise LexiphyloError(f"{self.path} puts its {component} outside its folder; move the file in")
        plain = self.path.parent / url
        for path in (plain, plain.with_name(plain.name + ".zip")):
            if path.is_file():
                return path
        raise LexiphyloError(f"{plain} is missing; {_MEND}")

    def read(self, component: str, required: Sequence[str], optional: Sequence[str] = ()) -> pl.DataFrame:
        """The wanted columns of a table, as strings, under the names asked for; blank cells are null.

        Ask by CLDF property (`languageReference`), or by name for a column that has none
        (`Concepticon_Gloss`). An optional column that the metadata does not declare is all null.
        """
        path = self.file(component)
        with _reading(self.path):
            table = self._table(component)
            dialect = table.get("dialect") or self.metadata.get("dialect") or {}
            found = self._columns(component)
            names = [
                column["name"] for column in table["tableSchema"]["columns"] if not column.get("virtual")
            ]
        with _reading(path):
            frame = _parse(path, dialect, names)
            values = {key: _values(found[key], frame.columns) for key in found if key}
        for key in (*required, *optional):
            if key in values and values[key] is None:
                raise LexiphyloError(
                    f"{path} has no {key} column, which {self.path.name} declares as "
                    f"{found[key]['name']!r}; restore that heading, or {_MEND}"
                )
            if key in required and key not in values:
                raise LexiphyloError(f"{path} has no {key} column; {_MEND}")
        columns = [
            (pl.repeat(None, pl.len(), dtype=pl.String) if (value := values.get(key)) is None else value)
            for key in (*required, *optional)
        ]
        frame = frame.filter(pl.any_horizontal(pl.all().is_not_null()))
        return frame.select(**dict(zip((*required, *optional), columns, strict=True)))

    def declares(self, component: str, term: str) -> bool:
        return term in self._columns(component)

    def separator(self, component: str, term: str) -> str | None:
        """What separates the items of a list-valued column, such as `segments`."""
        return self._columns(component).get(term, {}).get("separator")

    def _columns(self, component: str) -> dict[str, dict[str, Any]]:
        """Columns by name and by CLDF property, with what they inherit from schema, table and dataset."""
        with _reading(self.path):
            table = self._table(component)
            above = self.metadata | table | table["tableSchema"]
            inherited = {key: above[key] for key in ("null", "default", "separator") if key in above}
            declared = [inherited | one for one in table["tableSchema"]["columns"] if not one.get("virtual")]
            by_term = {_term(column.get("propertyUrl")): column for column in declared}
            return {column["name"]: column for column in declared} | by_term

    def _table(self, component: str) -> Any:
        for table in self.metadata["tables"]:
            if _term(table.get("dc:conformsTo")) == component:
                return table
        raise LexiphyloError(f"{self.path} describes no {component}; is it the right kind of dataset?")


def open_cldf(source: str | Path, component: str | None = None) -> Cldf:
    """Open a dataset, given its metadata file, the folder that holds it, or the folder above `cldf/`.

    Where a folder holds several datasets, `component` picks the one that has such a table.
    """
    source = Path(source)
    if not source.exists():
        raise LexiphyloError(f"{source} does not exist; check the path")
    candidates = (
        [source] if source.is_file() else sorted(source.glob("cldf/*.json")) + sorted(source.glob("*.json"))
    )
    datasets, damage = [], []
    for path in candidates:
        try:
            with _reading(path):
                metadata = json.loads(path.read_bytes())
                if isinstance(metadata, dict) and _term(metadata.get("dc:conformsTo")):
                    dataset = Cldf(path, metadata)
                    if any(map(dataset.has, COMPONENTS)):
                        datasets.append(dataset)
        except LexiphyloError as error:
            damage.append(error)
    if not datasets:
        absent = f"{source} holds no CLDF metadata; give a dataset's folder or its metadata file"
        raise damage[0] if damage else LexiphyloError(absent)
    return next((dataset for dataset in datasets if dataset.has(component or "FormTable")), datasets[0])


def dataset_files(directory: str | Path) -> list[Path]:
    """The metadata and every table file that reading the dataset depends on."""
    dataset = open_cldf(directory)
    return [dataset.path, *(dataset.file(component) for component in COMPONENTS if dataset.has(component))]


def _term(url: object) -> str:
    """The CLDF term that a URL names, if it names one."""
    return url.removeprefix(ONTOLOGY) if isinstance(url, str) and url.startswith(ONTOLOGY) else ""


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        ValueError,
        EOFError,
        csv.Error,
        zipfile.BadZipFile,
        zlib.error,
        pl.exceptions.PolarsError,
    ) as error:
        cause = str(error).partition("\n")[0][:120]
        raise LexiphyloError(f"{path} is damaged ({cause}); {_MEND}") from None
    except (LookupError, TypeError, AttributeError) as error:
        raise LexiphyloError(f"{path} is not laid out as CLDF requires ({error!r}); {_MEND}") from None


def _parse(path: Path, dialect: dict[str, Any], names: list[str]) -> pl.DataFrame:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
            content = archive.read(next((one for one in members if Path(one).name == path.stem), members[0]))
    else:
        content = path.read_bytes()
    # Polars does not take a bare carriage return for the end of a line.
    text = re.sub(r"\r(?!\n)", "\n", content.decode(dialect.get("encoding", "utf-8")))
    separator, quote = dialect.get("delimiter", ","), dialect.get("quoteChar", '"')
    if not dialect.get("doubleQuote", True) or dialect.get("skipInitialSpace"):
        text = _in_plain_dialect(text, dialect, separator, quote)
    headers = dialect.get("headerRowCount", 1) if dialect.get("header", True) else 0
    frame = pl.read_csv(
        text.encode(),
        infer_schema=False,
        separator=separator,
        quote_char=quote,
        comment_prefix=dialect.get("commentPrefix"),
        skip_rows=dialect.get("skipRows", 0),
        has_header=headers > 0,
        skip_rows_after_header=max(headers - 1, 0),
    )[:, dialect.get("skipColumns", 0) :]
    return frame.rename(str.strip if headers else dict(zip(frame.columns, names, strict=False)))


def _in_plain_dialect(text: str, dialect: dict[str, Any], separator: str, quote: str | None) -> str:
    """The same table without escaped quotation marks or padded cells, which Polars does not know."""
    is_doubled = dialect.get("doubleQuote", True)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    rows = csv.reader(
        io.StringIO(text.removeprefix("\ufeff"), newline=""),
        delimiter=separator,
        quotechar=quote,
        doublequote=is_doubled,
        escapechar=None if is_doubled or quote is None else "\\",
        skipinitialspace=bool(dialect.get("skipInitialSpace")),
        strict=True,
    )
    csv.writer(plain := io.StringIO(), delimiter=separator, quotechar=quote).writerows(rows)
    return plain.getvalue()


def _values(column: dict[str, Any], headers: list[str]) -> pl.Expr | None:
    """A declared column's cells, if the file has it under its name or one of its titles."""
    for header in (column["name"], *_listed(column.get("titles"))):
        if header in headers:
            cells = pl.col(header).str.strip_chars()
            if default := column.get("default"):
                cells = cells.replace("", None).fill_null(str(default))
            return pl.when(~cells.is_in(["", *_listed(column.get("null"))])).then(cells)
    return None


def _listed(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [item for items in value.values() for item in _listed(items)]
    return [value] if isinstance(value, str) else list(value or ())
