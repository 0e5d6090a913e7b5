"""Input past a limit is refused before any work, and long work shows its progress."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.markov.models import random_model
from tests.markov.test_command import run
from tests.strategies import numbered, seeds
from typer.testing import CliRunner

from lexiphylo.characters.files import write_matrix
from lexiphylo.cli import markov_input
from lexiphylo.errors import LexiphyloError
from lexiphylo.markov import adequacy, distance_trees, distances, flattenings, robustness
from lexiphylo.markov.flattenings import Patterns
from lexiphylo.matrix import CharacterMatrix


def matrix_file(folder, languages, sites):
    cells = np.random.default_rng(0).integers(0, 2, (languages, sites))
    write_matrix(CharacterMatrix(tuple(numbered(languages)), cells), folder / "m.phy")
    return folder / "m.phy"


@pytest.mark.parametrize(
    ("words", "languages", "sites"),
    [
        ("tree", 10_001, 20),
        ("tree --method covariance", 5001, 20),
        ("tree --method eriksson", 65, 20),
        ("invariants", 65, 20),
        ("invariants --all", 9, 20),
        ("fit --simulate drawn.phy --length 100000000", 6, 20),
        ("fit --simulate drawn.txt", 6, 20),
        ("test", 65, 20),
        ("stability", 3001, 20),
        ("stability --trials 9000000", 6, 20),
        ("influence", 3001, 20),
        ("clusters", 20, 4100),
    ],
)
def test_limits_come_before_any_distance(tmp_path, monkeypatch, words, languages, sites):
    for module in (distances, distance_trees, robustness):
        monkeypatch.setattr(module, "indicators", None)
    monkeypatch.setattr(distances, "_COMPILED_FROM", np.inf)
    with pytest.raises(LexiphyloError, match=r"limit|at most|matrix format"):
        run(*words.split(), matrix_file(tmp_path, languages, sites))


def test_too_large_a_flattening_is_refused_before_the_fit(monkeypatch):
    monkeypatch.setattr(flattenings, "MOST_CELLS", 10)
    monkeypatch.setattr(adequacy, "fit_markov_model", None)
    with pytest.raises(LexiphyloError, match="a flattening has"):
        adequacy.check_markov_model(random_model(6, 0).simulate(100))


@pytest.mark.parametrize(
    ("words", "last"),
    [
        ("test --replicates 19", "Replicates: 19 of 19"),
        ("stability --trials 5", "Trials: 5 of 5"),
        ("influence --flips 1", "Sites: 20 of 20"),
    ],
)
def test_progress_is_shown(tmp_path, monkeypatch, words, last):
    monkeypatch.setattr(markov_input, "_QUIET_SECONDS", 0)
    done = CliRunner().invoke(markov_input.syntax, [*words.split(), str(matrix_file(tmp_path, 5, 20))])
    assert last in done.stderr.splitlines()


@given(seeds, st.integers(4, 40), st.integers(1, 300))
def test_the_rank_excess_is_that_of_the_whole_decomposition(seed, languages, sites):
    model = random_model(languages, seed)
    patterns = Patterns.of(model.simulate(sites, seed))
    for split in sorted(model.tree.splits())[::5]:
        if min((flat := patterns.flatten(split)).shape) < 3:
            assert patterns.rank_excess(split) == (0, 0)
            continue
        left, values, right = np.linalg.svd(flat, full_matrices=False)
        beyond, noise = patterns.rank_excess(split)
        assert beyond == pytest.approx(values[2:] @ values[2:])
        # Between equal singular values, the choice of vectors is free.
        if values[1] - values[2] > 1e-6:
            rows, columns = 1 - (left[:, :2] ** 2).sum(axis=1), 1 - (right[:2] ** 2).sum(axis=0)
            assert noise == pytest.approx(rows @ flat @ columns, abs=1e-9)


def test_many_languages_need_only_small_decompositions(monkeypatch):
    sizes, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "svd", None)
    monkeypatch.setattr(np.linalg, "eigh", lambda gram: sizes.append(len(gram)) or eigh(gram))
    adequacy.check_markov_model(random_model(40, 0).simulate(200), replicates=19)
    assert 0 < np.mean(sizes) < 20
