"""The manual's links lead somewhere, its commands and names exist, and its examples run."""

import ast
import importlib
import pkgutil
import re
import shlex
import shutil
from itertools import pairwise

import pytest
import typer.main
from tests.conftest import CHECKOUT

import lexiphylo
from lexiphylo import cli
from lexiphylo.cli.app import app
from lexiphylo.workflow.job import Job, parse_overrides

PAGES = {
    path.relative_to(CHECKOUT).as_posix(): path.read_text("utf-8")
    for path in [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted(CHECKOUT.glob("docs/*.md"))]
}
#: Their Python needs only examples/. tests/workflow/test_demo.py runs that of reading-a-run.md.
RUNNABLE = ["docs/python.md"]
#: Options of Dask, SLURM, RAxML-NG and IQ-TREE.
FOREIGN_OPTIONS = {"--resources", "--qos", "--adaptive", "--extra", "--fast"}

each_page = pytest.mark.parametrize("page", PAGES)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def prose(page):
    return re.sub(r"```.*?```", "", PAGES[page], flags=re.DOTALL)


def spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each local link, as a path and an anchor."""
    for target in re.findall(r"\]\((?!https://)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield ((CHECKOUT / page).parent / path).resolve() if path else CHECKOUT / page, anchor


def options_by_command(command, words=()):
    found = {words: {"--help", *(flag for one in command.params for flag in one.opts + one.secondary_opts)}}
    for name, inner in getattr(command, "commands", {}).items():
        found |= options_by_command(inner, (*words, name))
    return found


@pytest.fixture(scope="module")
def commands():
    for module in pkgutil.iter_modules(cli.__path__):
        importlib.import_module(f"{cli.__name__}.{module.name}")
    return options_by_command(typer.main.get_command(app))


@each_page
def test_links_and_anchors_resolve(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path.relative_to(CHECKOUT).as_posix()), (path.name, anchor)


def test_the_readme_leads_to_every_page():
    assert {CHECKOUT / page for page in PAGES} - {path for path, _ in links("README.md")} == {
        CHECKOUT / "README.md"
    }


@each_page
def test_commands_have_the_options_and_settings_that_they_are_shown_with(page, commands):
    for line in "".join(blocks(page, "sh")).splitlines() + spans(page):
        if not line.startswith("lexiphylo "):
            continue
        words = shlex.split(line, comments=True)[1:]
        command = tuple(words[: 2 if words[0] == "syntax" else 1])
        assert {word for word in words if word.startswith("--")} <= commands[command], line
        for key in parse_overrides(value for flag, value in pairwise(words) if flag == "--set"):
            model = Job
            for part in key.split("."):
                model = model.model_fields[part].annotation


@each_page
def test_every_option_named_exists(page, commands):
    benchmarks = "".join(path.read_text("utf-8") for path in CHECKOUT.glob("benchmarks/*.py"))
    known = FOREIGN_OPTIONS.union(*commands.values())
    if page in ("docs/results.md", "docs/contributing.md"):
        known |= set(re.findall(r"--[a-z][\w-]*", benchmarks))
    assert set(re.findall(r"--[a-z][\w-]*", " ".join(spans(page)))) - known == set()


@each_page
def test_every_benchmark_and_make_target_named_exists(page):
    code = "\n".join(blocks(page, "sh") + spans(page))
    benchmarks = {path.stem for path in CHECKOUT.glob("benchmarks/*.py")}
    targets = re.findall(r"^([\w-]+):", (CHECKOUT / "Makefile").read_text("utf-8"), re.MULTILINE)
    assert set(re.findall(r"benchmarks\.([a-z_]+)", code)) <= benchmarks
    assert set(re.findall(r"^make ([\w-]+)", code, re.MULTILINE)) <= set(targets)


@each_page
def test_python_examples_name_only_what_is_exported(page):
    for block in blocks(page, "python"):
        ast.parse(block)
        assert set(re.findall(r"\b(?:lexiphylo|lp)\.(\w+)\(", block)) <= set(lexiphylo.__all__)


@pytest.mark.parametrize("page", RUNNABLE)
def test_python_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(CHECKOUT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    assert (tmp_path / "result" / "tree.nwk").read_text("utf-8").strip() == names["found"].newick
