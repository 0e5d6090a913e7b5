"""The grammar of NEXUS, which tree and matrix files share: blocks, commands, comments and quoted words."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from lexiphylo.errors import LexiphyloError

_DEEPEST_COMMENT = 8
COMMENT = functools.reduce(
    lambda inner, _: rf"\[(?:[^\[\]]++|{inner})*+\]", range(_DEEPEST_COMMENT), r"\[[^\[\]]*+\]"
)
# Some writers leave names such as Ma'di unquoted, so only the start of a word opens a quotation.
_INSIDE_WORD = r"[^\s(),:;=*/\]]"
QUOTED = rf"'(?<!{_INSIDE_WORD}')(?:[^']++|'')*+'"

_STATEMENT = re.compile(rf"(?:[^;'\[]++|{COMMENT}|{QUOTED}|(?<={_INSIDE_WORD})')*+")
_NAME = re.compile(rf"(?:\s++|{COMMENT})*+(\w*)")
_SET_ASIDE = re.compile(f"{COMMENT}|{QUOTED}")
_SETTING = re.compile(r'(\w+)(?:\s*=\s*("[^"]*"|\S+))?')
_HEADER = re.compile(r"(?:\A|[\r\n])[ \t]*#NEXUS", re.IGNORECASE)
_LONGEST_PREAMBLE = 100_000


class Command(NamedTuple):
    """`block` and `name` are in lower case; `text` is the rest as written."""

    block: str
    name: str
    text: str


def is_nexus(text: str) -> bool:
    """Lines of credit may stand above the header."""
    return _HEADER.search(text, 0, _LONGEST_PREAMBLE) is not None


def statements(text: str, start: int = 0) -> Iterator[str]:
    """The stretches between semicolons, without those that hold only comments."""
    while start < len(text) and (found := _STATEMENT.match(text, start)):
        if (stop := found.end()) < len(text) and text[stop] != ";":
            line = text.count("\n", 0, stop) + 1
            raise LexiphyloError(f"the {text[stop]} on line {line} is never closed; close or remove it")
        if _name(statement := found[0]).start(1) < len(statement):
            yield statement
        start = stop + 1


def _name(statement: str) -> re.Match[str]:
    found = _NAME.match(statement)
    assert found is not None
    return found


class Commands:
    """A NEXUS file's commands, in order. CHARACTERS blocks count as DATA blocks."""

    def __init__(self, text: str) -> None:
        self._quoted: dict[str, str] = {}
        self.all: list[Command] = []
        header, block = _HEADER.search(text), ""
        for statement in statements(text, header.end() if header else 0):
            first = _name(statement)
            name, rest = first[1].lower(), statement[first.end() :]
            if name == "begin":
                block = self.plain(rest).strip().lower().replace("characters", "data")
            self.all.append(Command(block, name, rest))

    def plain(self, text: str) -> str:
        """The text without comments, and with stand-ins for quoted words, so that it can be split freely."""

        def set_aside(found: re.Match[str]) -> str:
            if found[0][0] == "[":
                return ""
            stand_in = f"'{len(self._quoted)}'"
            self._quoted[stand_in] = found[0][1:-1].replace("''", "'")
            return f" {stand_in} "

        return _SET_ASIDE.sub(set_aside, text) if "[" in text or "'" in text else text

    def word(self, token: str) -> str:
        """The text of a token of `plain`, be it quoted or not."""
        return self._quoted.get(token, token)

    def bodies(self, block: str, name: str) -> list[str]:
        """The `plain` text of each such command."""
        return [self.plain(one.text) for one in self.all if (one.block, one.name) == (block, name)]

    def settings(self, block: str, name: str) -> dict[str, str]:
        pairs = _SETTING.findall(" ".join(self.bodies(block, name)))
        return {key.lower(): self.word(value).strip('"') for key, value in pairs}


def format_block(name: str, *commands: str) -> str:
    return "".join([f"\nBEGIN {name};\n", *(f"  {command};\n" for command in commands), "END;\n"])


def format_list(command: str, items: list[str], separator: str = "") -> str:
    """An item on each line, and the closing semicolon on its own, as programs that read by the line need."""
    return f"{command}\n" + f"{separator}\n".join(f"    {item}" for item in items) + "\n  "
