import json

import pytest
from tests.markov.models import random_model
from typer.testing import CliRunner

from lexiphylo.characters.files import read_matrix, write_matrix
from lexiphylo.cli import markov as commands  # noqa: F401 (importing it registers them)
from lexiphylo.cli.markov_input import syntax
from lexiphylo.errors import LexiphyloError
from lexiphylo.trees.newick import parse_newick

MODEL = random_model(6, 0)
MATRIX = MODEL.simulate(1500)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("syntax") / "table.csv"
    rows = [["Language", *(f"P{site}" for site in range(MATRIX.columns))]]
    rows += [[name, *map(str, row)] for name, row in zip(MATRIX.taxa, MATRIX.cells, strict=True)]
    path.write_text("\n".join(map(",".join, rows)))
    return path


def run(*words):
    done = CliRunner().invoke(syntax, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout) if "--json" in words else done.stdout


def is_true_tree(newick):
    return parse_newick(newick).select(MATRIX.taxa).splits() == MODEL.tree.splits()


@pytest.mark.parametrize(
    "words",
    [
        "tree --distances",
        "tree --distance jaccard --sites ternary",
        "tree --method eriksson",
        "invariants",
        "invariants --all",
        "fit",
        "test --replicates 19",
        "stability --trials 10",
        "influence --flips 1",
    ],
)
def test_every_analysis_finds_the_true_tree(table, words):
    result = run(*words.split(), table, "--json")
    assert result["sites"] == 1500 and is_true_tree(result["newick"])
    assert run(*words.split(), table).strip()


@pytest.mark.parametrize("method", ["upgma", "covariance"])
def test_rooted_methods(table, method):
    tree = parse_newick(run("tree", table, "--method", method))
    assert len(tree.leaves) == 6 and len(tree.children[tree.root]) == 2


def test_clusters(table):
    assert len(run("clusters", table, "--json")["clusters"]) == 1500


@pytest.mark.parametrize("suffix", [".phy", ".nex"])
def test_a_matrix_file_gives_the_table_s_tree(table, tmp_path, suffix):
    write_matrix(MATRIX, path := tmp_path / f"lexical{suffix}")
    assert run("tree", path) == run("tree", table)


def test_the_fit_can_be_simulated(table, tmp_path):
    run("fit", table, "--tree", MODEL.tree.newick, "--simulate", tmp_path / "drawn.phy", "--length", 77)
    assert read_matrix(tmp_path / "drawn.phy").cells.shape == (6, 77)


@pytest.mark.parametrize("name", ["drawn.phy.gz", "drawn.names.csv"])
def test_a_simulation_replaces_no_file(table, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(LexiphyloError, match="exists"):
        run("fit", table, "--simulate", tmp_path / "drawn.phy.gz")
    assert (tmp_path / name).read_text() == "mine"


def test_a_language_with_one_state_is_left_out_unless_asked_for(table, tmp_path):
    (path := tmp_path / "flat.csv").write_text(table.read_text() + "\nflat,1" + ",?" * (MATRIX.columns - 1))
    assert run("tree", path, "--sites", "pairwise") == run("tree", table)
    with pytest.raises(LexiphyloError, match="from 'flat'"):
        run("tree", path, "--sites", "pairwise", "--languages", "t0,t1,t2,t3,flat")


def test_an_unknown_language_is_one_line(command, table):
    (line,) = command("syntax", "tree", table, "--languages", "t0,t1,t2,t33", status=2).stderr.splitlines()
    assert "no language 't33'; did you mean 't3'?" in line
