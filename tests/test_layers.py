"""The package's imports: their direction, their freedom from circles, and their declaration."""

import ast
import graphlib
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from tests.conftest import CHECKOUT

SOURCE = CHECKOUT / "pipeline"
#: Each may import only those after it.
LAYERS = [
    *("__main__", "cli", "workflow", "analysis", "report", "evaluation", "markov", "inference", "characters"),
    *("alignment", "wordlist", "corpus", "sounds", "trees", "tables", "kernels"),
    *("matrix", "folder", "spreadsheet", "seeds", "errors"),
]
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.rglob("*.py")
}


def imported(node):
    """The modules that this code imports, early or late, outside of a notebook's display hooks."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        for alias in node.names:
            yield inner if (inner := f"{node.module}.{alias.name}") in MODULES else node.module
    elif not (isinstance(node, ast.FunctionDef) and node.name.startswith("_repr_")):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


IMPORTS = {name: set(imported(ast.parse(path.read_text("utf-8")))) for name, path in MODULES.items()}
OURS = {name: found & MODULES.keys() - {name} for name, found in IMPORTS.items() if name != "lexiphylo"}


def layer(module):
    return LAYERS.index(module.split(".")[1])


def test_imports_run_down_the_layers():
    upward = [(name, other) for name in OURS for other in OURS[name] if layer(other) < layer(name)]
    assert upward == []


def test_no_import_runs_in_a_circle():
    assert set(graphlib.TopologicalSorter(OURS).static_order()) == set(OURS)


def test_only_the_workflow_imports_dask():
    users = {name for name in IMPORTS for other in IMPORTS[name] if re.match("dask|distributed", other)}
    assert {name.split(".")[1] for name in users} == {"workflow"}


def test_matrix_files_know_nothing_of_how_words_are_coded():
    used = {other for name in OURS if name.startswith("lexiphylo.characters.files") for other in OURS[name]}
    above_trees = {other for other in used if layer(other) < LAYERS.index("trees")}
    assert all(other.startswith("lexiphylo.characters.files") for other in above_trees)


def test_every_direct_import_is_declared():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [
        line for name, lines in project["optional-dependencies"].items() if name != "dev" for line in lines
    ]

    def plain(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    declared = set(map(plain, [*project["dependencies"], *extras]))
    providers = packages_distributions()
    outside = {other.split(".")[0] for found in IMPORTS.values() for other in found}
    outside -= {*sys.stdlib_module_names, "lexiphylo"}
    assert {name for name in outside if not declared & set(map(plain, providers.get(name, [name])))} == set()
