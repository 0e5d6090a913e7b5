"""One matrix from one or more sources of syntactic, or lexical, characters."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.markov.readers.table import Source, read_names, read_parameter_table
from lexiphylo.markov.sites import (
    SiteRule,
    choose_sites,
    identical_languages,
    keep_one_of_identical,
    site_names,
)
from lexiphylo.matrix import MISSING, CharacterMatrix
from lexiphylo.trees.glottocodes import glottocodes_of
from lexiphylo.trees.names import loose_name

if TYPE_CHECKING:
    from lexiphylo.corpus.glottolog import Glottolog

_MATRIX_SUFFIXES = {".phy", ".phylip", ".nex", ".nexus", ".nxs", ".fasta", ".fas", ".fa", ".gz"}


@dataclass(frozen=True, eq=False)
class SyntaxData:
    """`matrix` holds the columns that the rule `sites` can use. `notes` say what was left out or assumed."""

    matrix: CharacterMatrix
    sites: SiteRule
    identical: list[tuple[str, ...]]
    notes: tuple[str, ...]


def read_syntax(
    paths: str | Path | Sequence[str | Path],
    languages: Sequence[str] | None = None,
    *,
    family: str | None = None,
    glottolog: "Glottolog | str | Path | None" = None,
    names: Mapping[str, str] | str | Path | None = None,
    sites: SiteRule | None = None,
    zero: str | None = None,
    transpose: bool = False,
    sheet: str | None = None,
    without: Sequence[str] = (),
    keep_one: bool = False,
) -> SyntaxData:
    """Read parameter tables, CLDF structure datasets or matrix files, and set their sites side by side.

    `languages` defaults to those in every source; "Russian/Rus" gives a language's names in different
    sources. `names` maps a source's names to yours. `sites` defaults to the sources' custom. `zero` says
    whether 0 is "absent" or "unset". `without` names sites to leave out. `family`, a Glottolog family or
    subgroup by name or code, chooses its languages, beside any `languages`; `glottolog` defaults to the one
    that `fetch` stored.
    """
    files = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    if not files or len({path.resolve() for path in files}) < len(files):
        raise LexiphyloError("give at least one table, and each only once")
    sources = [_read_source(path, zero, transpose, sheet) for path in files]
    notes = [f"{source.path.name}: {note}" for source in sources for note in source.notes]
    renamed = read_names(names) if isinstance(names, str | Path) else names or {}
    indexes = [_Index(source, renamed, len(sources) > 1) for source in sources]
    if family is not None:
        named = {indexes[0].row(language) for language in languages or ()}
        members = _in_family(indexes, family, glottolog, notes)
        languages = [*(name for name in members if indexes[0].row(name) not in named), *(languages or ())]
    elif languages is None:
        languages = _in_every_source(indexes, notes)
    rows = [[index.row(language) for language in languages] for index in indexes]
    for source, own in zip(sources, rows, strict=True):
        if twice := [source.matrix.taxa[row] for row, count in Counter(own).items() if count > 1]:
            raise LexiphyloError(f"{some_of(twice)} is chosen twice; name each language once")
    taxa = [
        name if indexes[0].find(name) and indexes[-1].find(name) else name.split("/")[0] for name in languages
    ]
    if len(taxa) < 2:
        raise LexiphyloError(
            f"only {len(taxa)} of the languages can be used; check the names, or map them (--names)"
        )
    matrix = _without(_side_by_side(tuple(taxa), sources, rows), without)
    if empty := [name for name, row in zip(taxa, matrix.cells, strict=True) if (row == MISSING).all()]:
        raise LexiphyloError(f"no site is set for {some_of(empty)}; choose other languages")
    sites = sites or ("shared" if all(source.sites == "shared" for source in sources) else "pairwise")
    usable = choose_sites(matrix, sites)
    if sites == "shared" and 4 * usable.columns < matrix.columns:
        notes.append(
            f"only {usable.columns} of {matrix.columns} sites are set in all these languages; "
            "--sites pairwise would use more"
        )
    identical = identical_languages(usable)
    return SyntaxData(keep_one_of_identical(usable) if keep_one else usable, sites, identical, tuple(notes))


def _read_source(path: Path, zero: str | None, transpose: bool, sheet: str | None) -> Source:
    # Each reader is imported only if needed: a small table takes less time than importing Polars.
    if path.is_dir() or path.suffix.lower() == ".json":
        from lexiphylo.markov.readers.cldf import read_structure_dataset

        return read_structure_dataset(path, zero)
    if path.suffix.lower() in _MATRIX_SUFFIXES:
        from lexiphylo.characters.files import read_matrix

        notes: list[str] = []
        return Source(path, read_matrix(path, notes), "pairwise", notes=tuple(notes))
    return read_parameter_table(path, zero, transpose, sheet)


class _Index:
    """Finds a source's rows by name: in the user's map first, then their own names, then their others."""

    def __init__(self, source: Source, renamed: Mapping[str, str], combined: bool) -> None:
        self.source, self._combined = source, combined
        mapped, own, other, loose = tiers = [defaultdict[str, set[int]](set) for _ in range(4)]
        self._exact, self._loose = tiers[:3], loose
        #: For each row, the names to go by, the best first.
        self.names: list[list[str]] = []
        for row, name in enumerate(source.matrix.taxa):
            aliases = source.aliases.get(name, [])
            given = [renamed[known] for known in (name, *aliases) if known in renamed][:1]
            self.names.append([*given, name, *aliases])
            for tier, names in (
                (mapped, given),
                (own, [name]),
                (other, aliases),
                (loose, map(loose_name, self.names[-1])),
            ):
                for known in names:
                    tier[known].add(row)

    def find(self, name: str) -> set[int]:
        return next(
            (tier[name] for tier in self._exact if name in tier), self._loose.get(loose_name(name), set())
        )

    def row(self, language: str) -> int:
        matrix, path = self.source.matrix, self.source.path
        rows = next(filter(None, map(self.find, (language, *language.split("/")))), None)
        if not rows:
            close = difflib.get_close_matches(language, {name for names in self.names for name in names}, 3)
            remedy = f"did you mean {some_of(close)}?" if close else f"it has {some_of(matrix.taxa)}"
            hint = " (join a language's names in different sources with /)" if self._combined else ""
            raise LexiphyloError(f"{path} has no language {language!r}; {remedy}{hint}")
        if len(rows) > 1:
            meanings = some_of(matrix.taxa[row] for row in sorted(rows))
            raise LexiphyloError(f"in {path}, {language!r} could be {meanings}; name the one you mean")
        return min(rows)


def _in_every_source(indexes: list[_Index], notes: list[str]) -> list[str]:
    first, chosen, left_out = indexes[0], [], []
    for row, names in enumerate(first.names):
        shared = (
            name for name in names if first.find(name) == {row} and all(one.find(name) for one in indexes)
        )
        name = next(shared, None)
        if name and any((one.source.matrix.cells[one.row(name)] != MISSING).any() for one in indexes):
            chosen.append(name)
        else:
            left_out.append(names[0])
    for index in indexes[1:]:
        used = set(map(index.row, chosen))
        left_out += [names[0] for row, names in enumerate(index.names) if row not in used]
    if left_out:
        notes.append(f"left out, for having no value or not being in every source: {some_of(left_out)}")
    return chosen


def _in_family(
    indexes: list[_Index], family: str, glottolog: "Glottolog | str | Path | None", notes: list[str]
) -> list[str]:
    from lexiphylo.corpus.glottolog import Glottolog, fetched_glottolog, read_glottolog

    if not (glottolog := glottolog or fetched_glottolog()):
        raise LexiphyloError(
            "a family needs Glottolog; give its folder (--glottolog), or run `lexiphylo fetch`"
        )
    glottolog = glottolog if isinstance(glottolog, Glottolog) else read_glottolog(glottolog)
    members = set(glottolog.members(family)["glottocode"])
    known_as = {
        language: [name for index in indexes for name in index.names[index.row(language)]]
        for language in _in_every_source(indexes, notes)
    }
    codes = glottocodes_of(
        set().union(*known_as.values()), glottolog.languoids["glottocode", "name", "level"].iter_rows()
    )
    code_of = {}
    for language, names in known_as.items():
        # A code that the source gives is surer than a name.
        found = [name for name in names if codes.get(name) == name] + [codes[n] for n in names if n in codes]
        code_of[language] = found[0] if found else None
    if unknown := [language for language, code in code_of.items() if code is None]:
        notes.append(
            f"left out, as their family is unknown (--names gives glottocodes): {some_of(unknown, 100)}"
        )
    if len(chosen := [language for language, code in code_of.items() if code in members]) < 2:
        raise LexiphyloError(
            f"only {len(chosen)} of the {len(code_of):,} languages are known to be in {family!r}; "
            "choose a larger group, or give glottocodes with --names"
        )
    return chosen


def _side_by_side(taxa: tuple[str, ...], sources: list[Source], rows: list[list[int]]) -> CharacterMatrix:
    cells = np.hstack([source.matrix.cells[own] for source, own in zip(sources, rows, strict=True)])
    uses = Counter(label for source in sources for label in set(site_names(source.matrix)))
    labels = [
        label if uses[label] == 1 else f"{number}:{label}"
        for number, source in enumerate(sources, 1)
        for label in site_names(source.matrix)
    ]
    groups: list[int] = []
    for matrix in (source.matrix for source in sources):
        own = np.arange(matrix.columns) if matrix.groups is None else np.unique_inverse(matrix.groups)[1]
        groups += (own + len(groups)).tolist()
    return CharacterMatrix(taxa, cells, tuple(labels), np.array(groups, dtype=np.int32))


def _without(matrix: CharacterMatrix, sites: Sequence[str]) -> CharacterMatrix:
    labels = site_names(matrix)
    if unknown := [site for site in sites if site not in labels]:
        raise LexiphyloError(f"there is no site {some_of(unknown)}; the sites are {some_of(labels)}")
    return matrix.select_columns(~np.isin(labels, sites)) if sites else matrix
