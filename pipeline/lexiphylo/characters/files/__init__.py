"""Matrix files: PHYLIP, FASTA and NEXUS, gzipped or not."""

import gzip
import re
from pathlib import Path

from lexiphylo.characters.files.fasta import format_fasta, parse_fasta
from lexiphylo.characters.files.nexus import format_nexus, parse_nexus
from lexiphylo.characters.files.phylip import format_phylip, parse_phylip
from lexiphylo.characters.files.sets import format_sets, with_side_file
from lexiphylo.errors import LexiphyloError
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.commands import is_nexus
from lexiphylo.trees.text import parse_file

__all__ = [
    "format_name_table",
    "format_nexus",
    "format_phylip",
    "parse_matrix",
    "read_matrix",
    "write_matrix",
]

_PARSER_BY_START = {r">": parse_fasta, r"[0-9]": parse_phylip}
_NAMES, _SETS = ".names.csv", ".sets.nex"


def read_matrix(path: str | Path, notes: list[str] | None = None) -> CharacterMatrix:
    """Read a matrix of 0, 1 and unknown. Its content, not its name, tells the format.

    PHYLIP and FASTA get their concepts and ascertainment from `NAME.sets.nex`, if it lies beside them.
    Whatever was left out, recoded or read from elsewhere is added to `notes`.
    """
    notes = [] if notes is None else notes
    matrix, is_whole = parse_file(Path(path), lambda text: (parse_matrix(text, notes), is_nexus(text)))
    if is_whole or not (sets := side_files(Path(path))[1]).is_file():
        return matrix
    notes.append(f"concepts and ascertainment are read from {sets.name}")
    return parse_file(sets, lambda text: with_side_file(matrix, text, notes))


def parse_matrix(text: str, notes: list[str] | None = None) -> CharacterMatrix:
    """Read the text of a PHYLIP, FASTA or NEXUS file."""
    if is_nexus(text):
        return parse_nexus(text, [] if notes is None else notes)
    for start, parse in _PARSER_BY_START.items():
        if re.match(rf"\s*{start}", text):
            return parse(text)
    raise LexiphyloError(
        "not a character matrix; the file must start with its numbers of taxa and columns (PHYLIP), "
        "with > (FASTA) or with #NEXUS"
    )


def as_matrix(matrix: CharacterMatrix | str | Path) -> CharacterMatrix:
    return matrix if isinstance(matrix, CharacterMatrix) else read_matrix(matrix)


def side_files(path: Path) -> tuple[Path, Path]:
    """Where a matrix file has its table of names, and its sets."""
    return _unzipped(path).with_suffix(_NAMES), _unzipped(path).with_suffix(_SETS)


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def format_of(path: Path) -> str:
    """The format that a file's suffix names."""
    match _unzipped(path).suffix.lower():
        case ".phy" | ".phylip":
            return "phylip"
        case ".nex" | ".nexus" | ".nxs":
            return "nexus"
        case ".fasta" | ".fas" | ".fa":
            return "fasta"
    raise LexiphyloError(f"cannot tell a matrix format from {path.name!r}; use .phy, .nex or .fasta")


def write_matrix(matrix: CharacterMatrix, path: str | Path) -> None:
    """Write the format that the suffix names: `.phy`, `.nex` or `.fasta`, each with an optional `.gz`.

    If PHYLIP needs other names, `NAME.names.csv` beside `NAME.phy` maps them back. Beside PHYLIP and FASTA,
    `NAME.sets.nex` holds any concepts and ascertainment. A file of such a name that was made elsewhere is
    never replaced.
    """
    path = Path(path)
    form, (table, sets), beside = format_of(path), side_files(path), {}
    if form == "phylip":
        text, names = format_phylip(matrix)
        if _is_due(table, any(safe != name for safe, name in names.items()), rb"phylip_name,name[\r\n]"):
            beside[table] = format_name_table(names)
    else:
        text = format_nexus(matrix) if form == "nexus" else format_fasta(matrix)
    if form != "nexus" and _is_due(
        sets, matrix.groups is not None or matrix.ascertained, rb"(?s).*LEXIPHYLO;"
    ):
        beside[sets] = "#NEXUS\n" + format_sets(matrix)
    for side, content in beside.items():
        side.write_bytes(content.encode())
    data = text.encode()
    path.write_bytes(data if path == _unzipped(path) else gzip.compress(data, compresslevel=6, mtime=0))


def _is_due(side: Path, needed: bool, our_mark: bytes) -> bool:
    """Whether to write a side file. One left by an earlier matrix must not outlive that matrix."""
    if not side.exists():
        return needed
    is_ours = re.match(our_mark, side.read_bytes()) is not None
    if needed and not is_ours:
        raise LexiphyloError(
            f"{side} was made elsewhere, and would be replaced; move it, or write the matrix elsewhere"
        )
    return is_ours


def format_name_table(names: dict[str, str], heading: str = "phylip_name") -> str:
    """The names from `format_phylip` as CSV, with the columns `phylip_name` and `name`."""
    # Imported late, since reading a matrix takes less time than importing Polars.
    import polars as pl

    from lexiphylo.spreadsheet import format_csv

    return format_csv(pl.DataFrame({heading: list(names), "name": list(names.values())}))
