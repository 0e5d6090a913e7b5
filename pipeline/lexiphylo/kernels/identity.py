"""What a module's behaviour depends on, so that nothing that other code compiled or computed is reused.

Every command pays for this at start-up, so it imports nothing and reads source with patterns, not a parser.
"""

import hashlib
import re
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

PACKAGE = Path(__file__).parents[1]

_DISPLAY_HOOK = re.compile(r"    def _repr_\w+\(.*\n(?:(?: {5}.*)?\n)*")
_IMPORT = re.compile(r"\n *(?:from ([\w.]+) import (\([^)]*|.*)|import ([\w.]+))")
#: How a module finds another package's data without importing it.
_LOOKUP = re.compile(r'find_spec\("(\w+)"\)')
_QUOTED_NAME = re.compile(r'"(\w[\w.-]*)["/]')


class _Module(NamedTuple):
    digest: str
    imports: frozenset[str]


@cache
def code_identity(module_name: str) -> str:
    """A hash of a module and of all of ours that it imports, early or late, with their packaged data.

    Notebook display hooks do not count. Data is a file or folder beside a module that quotes its name.
    """
    names = sorted({module_name, *filter(source_file, imported_by(module_name))})
    return hashlib.sha256("".join(name + _read(name).digest for name in names).encode()).hexdigest()


def imported_by(module_name: str) -> set[str]:
    """A module, and every module that it or those of ours below it import."""
    found, waiting = set(), {module_name}
    while waiting:
        found.add(name := waiting.pop())
        if name == module_name or source_file(name):
            waiting |= _read(name).imports - found
    return found


@cache
def source_file(module_name: str) -> Path | None:
    """None unless this names a module of ours."""
    package, *inner = module_name.split(".")
    if package != PACKAGE.name:
        return None
    stem = PACKAGE.joinpath(*inner)
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


@cache
def _read(module_name: str) -> _Module:
    path = source_file(module_name) or Path(str(sys.modules[module_name].__file__))
    source = _DISPLAY_HOOK.sub("", path.read_text(encoding="utf-8"))
    imports = set(_LOOKUP.findall(source))
    for origin, names, whole in _IMPORT.findall(f"\n{source}"):
        is_package = (file := source_file(origin)) is not None and file.stem == "__init__"
        members = [f"{origin}.{name}" for name in re.findall(r"(\w+)(?: as \w+)?", names) if is_package]
        imports.update([name if source_file(name) else origin for name in members] or [origin or whole])
    digest = hashlib.sha256(source.encode())
    for name in sorted(_data_beside(path.parent).intersection(_QUOTED_NAME.findall(source))):
        data = path.with_name(name)
        for file in filter(Path.is_file, [data, *sorted(data.rglob("*"))]):
            digest.update(file.name.encode() + file.read_bytes())
    return _Module(digest.hexdigest(), frozenset(imports))


@cache
def _data_beside(folder: Path) -> set[str]:
    entries = (path for path in folder.iterdir() if path.suffix != ".py")
    return {path.name for path in entries if not (path / "__init__.py").exists()}
