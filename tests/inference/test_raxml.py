"""Tests that need the real program skip without it. The others put a small script in its place."""

import json
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from tests.strategies import AWKWARD_NAMES, numbered, random_tree

from lexiphylo.characters.files import read_matrix
from lexiphylo.errors import LexiphyloError
from lexiphylo.inference.engines import get_engine
from lexiphylo.inference.raxml import RaxmlEngine
from lexiphylo.matrix import MISSING, CharacterMatrix
from lexiphylo.trees.newick import parse_newick, read_tree

needs_raxml = pytest.mark.skipif(not shutil.which("raxml-ng"), reason="raxml-ng is not on PATH")

QUARTET = CharacterMatrix(("a b", "c'", "(d)", "e"), np.eye(4, dtype=int))

WRITE_RESULTS = """
Path("run.raxml.bestTree").write_text("(t3:0.4,t1:0.2,(t0:0.1,t2:0.3):0.5);")
Path("run.raxml.bestModel").write_text("BIN{1.000000}+FU{0.750000/0.250000}+G4m{1.500000}, noname = 1-4")
print("Final LogLikelihood: -12.500000")
"""


class Interrupting:
    """A checkpoint that stops the search when it is first saved."""

    text = None

    def load(self):
        return self.text

    def save(self, text):
        first, self.text = self.text is None, text
        if first:
            raise KeyboardInterrupt


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Make a script the only `raxml-ng`. It records its arguments, and then runs `body`."""

    def install(body, version="1.2.2", **options):
        script = tmp_path / "raxml-ng"
        script.write_text(
            f"#!{sys.executable}\nimport json, sys, time\nfrom pathlib import Path\n"
            f"print('RAxML-NG v. {version} released on a day')\nif '--version' in sys.argv: sys.exit()\n"
            f"Path({str(tmp_path / 'arguments')!r}).write_text(json.dumps(sys.argv[1:]))\n{body}"
        )
        script.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        return RaxmlEngine(**options)

    return install


def evolved(leaves, columns=600):
    """A tree, and characters that flip on each of its branches with a chance of 5%."""
    tree, rng = random_tree(leaves, 1), np.random.default_rng(1)
    states = rng.random((tree.root + 1, columns)) < 0.05
    states[tree.root] = rng.random(columns) < 0.3
    for node in tree.preorder()[1:]:
        states[node] ^= states[tree.parents[node]]
    return tree, CharacterMatrix(tree.leaves, states[: len(leaves)])


def test_an_absent_program_is_reported_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(LexiphyloError, match=r"not on PATH.*github\.com/amkozlov/raxml-ng"):
        get_engine("raxml-ng")


@pytest.mark.parametrize(
    ("version", "flags"), [("1.2.2", ""), ("2.0.1", " --adaptive off --extra compat-v12")]
)
def test_each_version_gets_its_flags_and_the_results_are_read(stand_in, tmp_path, version, flags):
    fit = stand_in(WRITE_RESULTS, version).search(QUARTET, "random", seed=7)
    assert " ".join(json.loads((tmp_path / "arguments").read_text())) == (
        "--search --msa matrix.phy --model BIN+G --tree rand{1} --seed 7 --threads 1 --prefix run" + flags
    )
    assert (fit.log_likelihood, fit.alpha, fit.frequency) == (-12.5, 1.5, 0.25)
    assert fit.tree.newick == "(('a b':0.1,'(d)':0.3):0.5,'c''':0.2,e:0.4);"


@pytest.mark.parametrize(("status", "message"), [(3, "failed with status 3"), (0, "left no result")])
def test_a_failed_call_shows_its_command_and_the_tail_of_its_log(stand_in, status, message):
    engine = stand_in(
        "print('early\\n' + 'later\\n' * 20, flush=True)\n"
        f"print('ERROR: full', file=sys.stderr)\nsys.exit({status})"
    )
    with pytest.raises(
        LexiphyloError, match=f"{message}.*raxml-ng --search --msa.*later \\| ERROR: full$"
    ) as error:
        engine.search(QUARTET, "parsimony", seed=1)
    assert "early" not in str(error.value)


@pytest.mark.parametrize(
    ("newick", "message"), [("('a b','c''','(d)',e);", "polytomies"), ("('a b','c''',('(d)',x));", "'x'")]
)
def test_trees_that_cannot_be_scored_are_refused(stand_in, newick, message):
    with pytest.raises(LexiphyloError, match=message):
        stand_in(WRITE_RESULTS).score(QUARTET, parse_newick(newick))


def test_an_ascertained_matrix_is_refused(stand_in):
    with pytest.raises(LexiphyloError, match=r"cannot correct.*engine 'native'"):
        stand_in(WRITE_RESULTS).search(replace(QUARTET, ascertained=True), "random", seed=1)


def test_a_constraint_is_refused(stand_in):
    with pytest.raises(LexiphyloError, match="takes no constraint"):
        stand_in(WRITE_RESULTS).search(QUARTET, "random", 1, constraint=random_tree(QUARTET.taxa, 1))


def test_three_taxa_are_too_few(stand_in):
    with pytest.raises(LexiphyloError, match="at least 4 taxa"):
        stand_in(WRITE_RESULTS).search(QUARTET.select_taxa(QUARTET.taxa[:3]), "random", seed=1)


def test_a_checkpoint_is_given_back_only_to_its_own_search(stand_in):
    body = "ckp = Path('run.raxml.ckp')\nif ckp.exists(): sys.exit(ckp.read_text())\n"
    body += "ckp.write_text('half way')\n"
    engine, checkpoint = stand_in(f"{body}time.sleep(60)", checkpoint_seconds=0.02), Interrupting()
    with pytest.raises(KeyboardInterrupt):
        engine.search(QUARTET, "random", 1, checkpoint=checkpoint)
    engine = stand_in(body + WRITE_RESULTS)
    with pytest.raises(LexiphyloError, match="half way"):
        engine.search(QUARTET, "random", 1, checkpoint=checkpoint)
    assert engine.search(QUARTET, "random", 2, checkpoint=checkpoint).log_likelihood == -12.5


@needs_raxml
@pytest.mark.parametrize(("start", "threads"), [("parsimony", 1), ("random", 8), ("distance", 1)])
def test_a_search_finds_the_true_tree_whatever_the_names(start, threads):
    tree, matrix = evolved(AWKWARD_NAMES[:12])
    fit = RaxmlEngine().search(matrix, start, seed=1, threads=threads)
    assert (fit.tree.leaves, fit.tree.splits()) == (matrix.taxa, tree.splits())
    assert RaxmlEngine().score(matrix, tree.select(tree.leaves[::-1])).log_likelihood == pytest.approx(
        fit.log_likelihood, abs=0.5
    )


@needs_raxml
def test_repeated_and_wholly_unknown_rows_and_columns_are_accepted():
    _, matrix = evolved(numbered(8))
    cells = matrix.cells.copy()
    cells[1], cells[2], cells[:, 0] = cells[0], MISSING, MISSING
    assert RaxmlEngine().search(replace(matrix, cells=cells), "parsimony", seed=0).tree.leaves == matrix.taxa


@needs_raxml
def test_an_interrupted_search_resumes_to_the_same_result():
    (_, matrix), checkpoint = evolved(numbered(25)), Interrupting()
    engine = RaxmlEngine(checkpoint_seconds=0.02)
    with pytest.raises(KeyboardInterrupt):
        engine.search(matrix, "random", 1, checkpoint=checkpoint)
    resumed, whole = (engine.search(matrix, "random", 1, checkpoint=kept) for kept in (checkpoint, None))
    assert resumed.tree.splits() == whole.tree.splits()
    assert resumed.log_likelihood == pytest.approx(whole.log_likelihood, abs=0.01)


@needs_raxml
def test_grambank_scores_as_in_the_reference(shared):
    matrix = read_matrix(shared / "bench/sample100-grambank.phy.gz")
    fit = RaxmlEngine().score(matrix, read_tree(shared / "bench/sample100-msa.raxml.nwk"))
    assert fit.aic == pytest.approx(13_520.13, abs=2)
