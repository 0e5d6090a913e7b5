import json
from importlib.metadata import version

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.conftest import CHECKOUT

from lexiphylo.errors import LexiphyloError
from lexiphylo.workflow.contracts import contracts
from lexiphylo.workflow.job import load_job, parse_overrides, shipped_jobs

PAPER = CHECKOUT / "jobs/paper.toml"


@pytest.mark.parametrize("path", sorted((CHECKOUT / "jobs").glob("*.toml")), ids=lambda path: path.stem)
def test_the_shipped_jobs_are_valid(path):
    assert load_job(path).methods


@pytest.mark.parametrize("name", shipped_jobs())
def test_no_shipped_job_follows_a_source_s_judgements(name):
    job = load_job(name)
    assert (job.cognates, job.wordlists, job.inference.constraint) == (None, [], None)
    assert all(correction.optional for correction in job.corrections)


def test_published_schemas_are_current():
    expected = contracts()
    stored = {f"schemas/{path.name}" for path in (CHECKOUT / "schemas").iterdir()} | {"docs/tables.md"}
    assert {path: (CHECKOUT / path).read_text(encoding="utf-8") for path in stored} == expected, (
        "make schemas"
    )


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("sed=1", "did you mean 'seed'"),
        ("seed.x=1", "seed"),
        ("seed=true", "setting 'seed' is True"),
        ("inference.searches=0", "greater than or equal to 1"),
        ('methods=["msa", "lda"]', "unknown method 'lda'"),
        ("methods.x=1", "'methods' is not a section"),
        ("seed", "needs key=value"),
    ],
)
def test_bad_settings_are_named(assignment, message):
    with pytest.raises(LexiphyloError, match=message):
        load_job(PAPER, parse_overrides([assignment]))


def test_a_job_file_from_windows_is_read(tmp_path):
    (tmp_path / "job.toml").write_bytes(b"\xef\xbb\xbf" + PAPER.read_bytes().replace(b"\n", b"\r\n"))
    assert load_job(tmp_path / "job.toml") == load_job(PAPER)


@given(
    st.integers(-(2**62), 2**62)
    | st.booleans()
    | st.lists(st.text(st.characters(codec="ascii", exclude_characters="\x7f")))
)
def test_override_values_round_trip(value):
    assert parse_overrides([f"a.b={json.dumps(value)}"]) == {"a.b": value}


@given(
    st.lists(st.sampled_from(["seed", "methods", "inference", "searches", "x", ""]), min_size=1), st.text()
)
def test_any_override_gives_a_job_or_one_line(key, text):
    try:
        assert load_job(PAPER, parse_overrides([f"{'.'.join(key)}={text}"])).seed >= 0
    except LexiphyloError as error:
        assert "\n" not in str(error)


def test_a_shipped_job_is_found_by_name_unless_a_file_has_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "paper").mkdir()
    (tmp_path / "world").write_text("seed = 7")
    assert load_job("paper") == load_job(PAPER)
    assert load_job("world").seed == 7
    with pytest.raises(LexiphyloError, match=r"no job file papr.*choose from .*paper"):
        load_job("papr")


def test_the_command_tells_its_version(command):
    assert command("--version").stdout == f"lexiphylo {version('lexiphylo')}\n"
