"""Matrix files: PHYLIP, FASTA and NEXUS, gzipped or not."""

import gzip
import io
import re
import zlib
from pathlib import Path

from lexiphylo.characters.files.fasta import format_fasta, parse_fasta
from lexiphylo.characters.files.nexus import format_nexus, parse_nexus
from lexiphylo.characters.files.phylip import format_phylip, parse_phylip
from lexiphylo.errors import LexiphyloError
from lexiphylo.matrix import CharacterMatrix

__all__ = [
    "format_name_table",
    "format_nexus",
    "format_phylip",
    "parse_matrix",
    "read_matrix",
    "write_matrix",
]

#: The most text that is read, after unzipping: some 7,000 languages by 280,000 characters.
MOST_BYTES = 2_000_000_000

_GZIP_MAGIC = b"\x1f\x8b"
_PARSER_BY_START = {r"#NEXUS": parse_nexus, r">": parse_fasta, r"[0-9]": parse_phylip}


def read_matrix(path: str | Path) -> CharacterMatrix:
    """Read a matrix of 0, 1 and unknown. Its content, not its name, tells the format."""
    try:
        return parse_matrix(_read_text(Path(path)))
    except UnicodeDecodeError:
        raise LexiphyloError(f"{path} is not UTF-8 text; save it as UTF-8 PHYLIP, FASTA or NEXUS") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise LexiphyloError(f"{path} is a damaged or incomplete gzip file; copy it again") from None
    except LexiphyloError as error:
        raise LexiphyloError(f"{path}: {error}") from None


def parse_matrix(text: str) -> CharacterMatrix:
    """Read the text of a PHYLIP, FASTA or NEXUS file."""
    for start, parse in _PARSER_BY_START.items():
        if re.match(rf"\s*{start}", text, re.IGNORECASE):
            return parse(text)
    raise LexiphyloError(
        "not a character matrix; the file must start with its numbers of taxa and columns (PHYLIP), "
        "with > (FASTA) or with #NEXUS"
    )


def _read_text(path: Path) -> str:
    too_large = LexiphyloError(f"more than {MOST_BYTES:,} bytes of text; use fewer taxa or characters")
    if path.stat().st_size > MOST_BYTES:
        raise too_large
    data = path.read_bytes()
    if data.startswith(_GZIP_MAGIC):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise too_large
    return data.decode("utf-8-sig")


def as_matrix(matrix: CharacterMatrix | str | Path) -> CharacterMatrix:
    return matrix if isinstance(matrix, CharacterMatrix) else read_matrix(matrix)


def write_matrix(matrix: CharacterMatrix, path: str | Path) -> None:
    """Write the format that the suffix names: `.phy`, `.nex` or `.fasta`, each with an optional `.gz`.

    If PHYLIP needs other names, `NAME.names.csv` beside `NAME.phy` maps them back. A file of that
    name that is not such a table is never replaced.
    """
    path = Path(path)
    zipped = path.suffix.lower() == ".gz"
    plain = path.with_suffix("") if zipped else path
    match plain.suffix.lower():
        case ".phy" | ".phylip":
            text, names = format_phylip(matrix)
            _write_name_table(plain.with_suffix(".names.csv"), names)
        case ".nex" | ".nexus" | ".nxs":
            text = format_nexus(matrix)
        case ".fasta" | ".fas" | ".fa":
            text = format_fasta(matrix)
        case _:
            raise LexiphyloError(f"cannot tell a matrix format from {path.name!r}; use .phy, .nex or .fasta")
    path.write_bytes(gzip.compress(text.encode(), compresslevel=6, mtime=0) if zipped else text.encode())


def _write_name_table(path: Path, names: dict[str, str]) -> None:
    needed = any(safe != name for safe, name in names.items())
    if not needed and not path.exists():
        return
    table = format_name_table(names).encode()
    # A table left by an earlier matrix, known by its heading, must not outlive that matrix.
    if not path.exists() or path.read_bytes().splitlines()[:1] == table.splitlines()[:1]:
        path.write_bytes(table)
    elif needed:
        raise LexiphyloError(
            f"{path} was made elsewhere, and PHYLIP's table of names would replace it; "
            "move it, or write the matrix elsewhere"
        )


def format_name_table(names: dict[str, str]) -> str:
    """The names from `format_phylip` as CSV, with the columns `phylip_name` and `name`."""
    # Imported late, since reading a matrix takes less time than importing Polars.
    import polars as pl

    from lexiphylo.spreadsheet import format_csv

    return format_csv(pl.DataFrame({"phylip_name": list(names), "name": list(names.values())}))
