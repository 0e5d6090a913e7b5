"""The code that a task's function depends on.

A stage's module also plans tasks, and so imports nearly everything. Within the workflow, therefore, only the
definitions that the function names count. A module from a layer below counts whole, with all that it imports.
"""

import ast
import hashlib
import importlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.metadata import packages_distributions, version

from lexiphylo.kernels.identity import code_identity, imported_by, source_file
from lexiphylo.tables.table import Table

#: These carry data about, and change none of it. Any other package's version may change a result.
_PLUMBING = {"dask", "distributed", "filelock", "fsspec", "platformdirs", "psutil", "pydantic", "rich"}

#: A module and a name in it. `_WHOLE` stands for all of them, and `_ON_IMPORT` for what binds no name.
_Name = tuple[str, str]
_WHOLE, _ON_IMPORT = "*", ""

_distributions = cache(packages_distributions)


@cache
def function_identity(module: str, function: str, *modules: str) -> str:
    """A hash of a function, of all that it reaches, and of `modules` that it finds by name as it runs."""
    texts: dict[_Name, str] = {}
    waiting = {(module, function), *((other, _WHOLE) for other in modules)}
    while waiting:
        name = waiting.pop()
        texts[name], reached = _definition(*name)
        waiting |= reached - texts.keys()
    return hashlib.sha256(repr(sorted(texts.items())).encode()).hexdigest()


@cache
def _definition(module: str, name: str) -> tuple[str, set[_Name]]:
    """What a name stands for, and the names that this uses in turn."""
    if source_file(module) is None:
        package = module.partition(".")[0]
        providers = () if package in _PLUMBING else _distributions().get(package, ())
        return repr(sorted(set(map(version, providers)))), set()
    if source_file(f"{module}.{name}") and name.isidentifier():
        return "", {(f"{module}.{name}", _WHOLE)}
    if module.startswith("lexiphylo.tables."):
        value = getattr(importlib.import_module(module), name, None)
        if isinstance(value, Table):
            # Its descriptions are documentation.
            return repr((value.name, value.schema, value.partition_by)), set()
    if not module.startswith("lexiphylo.workflow."):
        outside = (other for other in imported_by(module) if source_file(other) is None)
        return code_identity(module), {(other, _WHOLE) for other in outside}
    statements = _statements(module)
    if name == _WHOLE:
        return "", {(module, other) for other in statements}
    reached = {(module, _ON_IMPORT)}
    for node in (node for statement in statements.get(name, ()) for node in ast.walk(statement)):
        if isinstance(node, ast.Name) and node.id in statements:
            reached.add((module, node.id))
        elif isinstance(node, ast.ImportFrom):
            reached.update((str(node.module), alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            reached.update((alias.name, _WHOLE) for alias in node.names)
    return "\n".join(map(ast.unparse, statements.get(name, ()))), reached


@cache
def _statements(module: str) -> dict[str, list[ast.stmt]]:
    """A module's statements by the name that they bind, without comments and docstrings."""
    file = source_file(module)
    assert file is not None
    tree = ast.parse(file.read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [statement for statement in node.body if not _is_docstring(statement)]
    statements = defaultdict(list)
    for statement in tree.body:
        for name, binding in _bindings(statement):
            statements[name].append(binding)
    return dict(statements)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _bindings(statement: ast.stmt) -> Iterator[tuple[str, ast.stmt]]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        yield statement.name, statement
    elif isinstance(statement, ast.ImportFrom):
        for alias in statement.names:
            yield alias.asname or alias.name, ast.ImportFrom(statement.module, [alias], statement.level)
    elif isinstance(statement, ast.Import):
        for alias in statement.names:
            yield alias.asname or alias.name.partition(".")[0], ast.Import([alias])
    else:
        names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
        for name in {node.id for node in names if isinstance(node.ctx, ast.Store)} or {_ON_IMPORT}:
            yield name, statement
