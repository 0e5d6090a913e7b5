"""What NEXUS says about a matrix's columns: their concepts, which to leave out, and their ascertainment."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from lexiphylo.errors import LexiphyloError
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.commands import Commands, format_block

#: Fewer charsets than this are kinds of data rather than concepts, and far too few to resample.
FEWEST_CONCEPTS = 20
CONCEPT_PREFIX = "concept_"

#: Every column is listed; only those that some taxon has; or those, and one that none has for each concept.
Ascertainment = Literal["none", "attested", "placeholders"]

_MEMBER = re.compile(
    r"([0-9]{1,12}|\.)(?:\s*-\s*([0-9]{1,12}|\.)(?:\s*\\\s*([1-9][0-9]{0,11}))?)?(?![^\s,])|[^\s,]+"
)
_CHARSET_BLOCKS = ("sets", "assumptions", "mrbayes")


class ColumnSets:
    """The sets of a file whose matrix has so many `columns`. What they leave out is added to `notes`."""

    def __init__(self, commands: Commands, columns: int, notes: list[str]) -> None:
        self._commands, self._columns, self._notes = commands, columns, notes
        self._charsets = {
            block: [self._definition(body) for body in commands.bodies(block, "charset")]
            for block in _CHARSET_BLOCKS
        }

    def _definition(self, body: str) -> tuple[str, str]:
        """A set's name, and its members as a list, also where the file gives them as a vector."""
        head, _, members = re.sub(
            r"\(([^()]*)\)", lambda options: options[1].replace("=", " "), body
        ).partition("=")
        name, *options = head.replace("*", " ").split() or [""]
        if "vector" in map(str.lower, options):
            members = " ".join(str(at) for at, flag in enumerate("".join(members.split()), 1) if flag != "0")
        return self._commands.word(name), members

    def _members(self, listed: str, charsets: Sequence[tuple[str, str]] = ()) -> NDArray[np.bool_]:
        mask = np.zeros(self._columns, dtype=bool)
        for found in _MEMBER.finditer(listed):
            word = self._commands.word(found[0]).lower()
            first, last = (
                self._columns if end == "." else int(end or 0) for end in (found[1], found[2] or found[1])
            )
            if named := [members for name, members in charsets if name.lower() == word and not found[1]]:
                mask |= self._members(named[-1])
            elif word == "all":
                mask[:] = True
            elif 1 <= first <= last <= self._columns:
                mask[first - 1 : last : int(found[3] or 1)] = True
            else:
                raise LexiphyloError(
                    f"a set of characters lists {word[:40]!r}, which is no charset and not within "
                    f"1-{self._columns}; correct it"
                )
        return mask

    def concepts(self) -> NDArray[np.int32] | None:
        """The charsets, if they look like concepts: ours or many, with every column in exactly one."""
        for charsets in self._charsets.values():
            if len(charsets) < FEWEST_CONCEPTS and not all(n.startswith(CONCEPT_PREFIX) for n, _ in charsets):
                continue
            groups, listed = np.full(self._columns, -1, dtype=np.int32), 0
            for group, (_, members) in enumerate(charsets):
                try:
                    mask = self._members(members)
                except LexiphyloError:
                    continue  # A set of other sets, or of the whole, is no concept.
                if not mask.all() or len(charsets) == 1:
                    groups[mask], listed = group, listed + int(mask.sum())
            if listed == self._columns and groups.min() >= 0:
                return groups
        return None

    def excluded(self) -> NDArray[np.bool_]:
        """The columns of ELIMINATE, of the EXSET that is starred as being in force, and of MrBayes's own."""
        charsets = [charset for block in self._charsets.values() for charset in block]
        eliminated = self._members(" ".join(self._commands.bodies("data", "eliminate")), charsets)
        mask = np.zeros(self._columns, dtype=bool)
        for block, name, text in self._commands.all:
            if name in ("exset", "wtset") and "*" in (body := self._commands.plain(text)).partition("=")[0]:
                members = self._definition(body)[1]
                if name == "exset":
                    mask = self._members(members, charsets)
                elif set(re.findall(r"(\S+?)\s*:", members)) != {"1"}:
                    raise LexiphyloError("WTSET weights the characters, which the model cannot; remove its *")
            elif block in ("mrbayes", "paup") and name in ("exclude", "include"):
                mask[self._members(self._commands.plain(text).partition("/")[0], charsets)] = (
                    name == "exclude"
                )
        if count := int((mask | eliminated).sum()):
            self._notes.append(
                f"{count:,} of {self._columns:,} columns are left out, as the file excludes them"
            )
        return mask | eliminated

    def ascertainment(self) -> str | None:
        """The `Ascertainment` that our own block declares, or MrBayes's `coding`."""
        if declared := self._commands.settings("lexiphylo", "columns").get("ascertainment"):
            return declared.lower()
        coding = self._commands.settings("mrbayes", "lset").get("coding", "").lower()
        return "attested" if "noabs" in coding else "none" if coding else None

    def applied(self, matrix: CharacterMatrix) -> CharacterMatrix:
        """A binary matrix with its concepts and ascertainment, without the columns that are no data."""
        groups, ascertainment, left_out = self.concepts(), self.ascertainment(), self.excluded()
        if groups is not None and ascertainment in (None, "placeholders"):
            # The custom for BEAST 2: each concept starts with a column that no language has.
            first = np.unique(groups, return_index=True)[1]
            if not (matrix.cells[:, first] == 1).any() and (ascertainment or len(first) >= FEWEST_CONCEPTS):
                left_out[first], ascertainment = True, "attested"
                self._notes.append(
                    f"{len(first):,} empty columns, one for each concept, declare ascertainment"
                )
        matrix = replace(matrix, groups=groups, ascertained=ascertainment in ("attested", "placeholders"))
        return without_columns(matrix, left_out)


def without_columns(matrix: CharacterMatrix, left_out: NDArray[np.bool_]) -> CharacterMatrix:
    if left_out.all():
        raise LexiphyloError("every character is excluded; check EXSET and ELIMINATE")
    return matrix.select_columns(~left_out) if left_out.any() else matrix


def charsets(groups: NDArray[np.int32] | None, names: Sequence[str] = ()) -> list[str]:
    """A CHARSET command for each concept, in the order of their numbers, by default named from 1."""
    if groups is None or not len(groups):
        return []
    starts = [0, *(np.flatnonzero(np.diff(groups)) + 1).tolist()]
    ranges: dict[int, list[str]] = {}
    for start, stop in zip(starts, [*starts[1:], len(groups)], strict=True):
        ranges.setdefault(int(groups[start]), []).append(
            f"{start + 1}-{stop}" if stop > start + 1 else str(stop)
        )
    names = names or [f"{CONCEPT_PREFIX}{number + 1}" for number in range(len(ranges))]
    return [f"CHARSET {name} = {' '.join(ranges[g])}" for name, g in zip(names, sorted(ranges), strict=True)]


def format_sets(matrix: CharacterMatrix, names: Sequence[str] = ()) -> str:
    """The blocks that give a matrix's concepts and ascertainment."""
    commands = charsets(matrix.groups, names)
    declared = format_declaration(matrix.columns, "attested" if matrix.ascertained else "none")
    return (format_block("SETS", *commands) if commands else "") + declared


def format_declaration(columns: int, ascertainment: Ascertainment) -> str:
    """NEXUS has no word for ascertainment, but lets each program have a block that the others skip."""
    return format_block("LEXIPHYLO", f"COLUMNS COUNT={columns} ASCERTAINMENT={ascertainment}")


def with_side_file(matrix: CharacterMatrix, text: str, notes: list[str]) -> CharacterMatrix:
    """Add what `format_sets` wrote beside a format that cannot hold it."""
    commands = Commands(text)
    if (count := commands.settings("lexiphylo", "columns").get("count")) not in (None, str(matrix.columns)):
        raise LexiphyloError(
            f"it describes {count} columns, but its matrix has {matrix.columns}; correct or remove it"
        )
    return ColumnSets(commands, matrix.columns, notes).applied(matrix)
