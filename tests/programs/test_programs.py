"""Our files in the programs that users take them to, as Debian packages those."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import ete3
import numpy as np
import pytest
from tests.programs.example import CONCEPTS, DATED, DISTANCES, FILES, INTERVALS, MATRIX, NAMES, TREE, write

from lexiphylo.characters.files.bayesian import concept_names
from lexiphylo.characters.files.names import safe_names
from lexiphylo.markov.model import MarkovModel
from lexiphylo.matrix import MISSING
from lexiphylo.trees.newick import read_tree

pytestmark = pytest.mark.programs

SAFE = list(safe_names(NAMES).values())
SUPPORT = sorted((100 * TREE.support[~np.isnan(TREE.support)]).round())
BEAST, FIGTREE = Path("/usr/share/beast2-mcmc"), Path("/usr/share/java/figtree.jar")


@pytest.fixture
def folder(tmp_path):
    return write(FILES, tmp_path) / "safe"


@pytest.fixture
def run(folder):
    def run(program, *words, typed=""):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        done = subprocess.run(
            [program, *map(str, words)], input=typed, cwd=folder, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
        return done.stdout

    return run


@pytest.fixture
def java(run, folder):
    """Run one of the classes beside this file, and gather its lines by their first field."""

    def java(source, jars, *words):
        if not (all(map(Path.exists, jars)) and shutil.which("javac")):
            pytest.skip(f"{jars[0]} or a Java compiler is not installed")
        options = ["-Djava.only=true", "-Djava.awt.headless=true", f"-Duser.home={folder}"]
        options += ["-XX:TieredStopAtLevel=1", "-cp", os.pathsep.join(map(str, jars))]
        found = {}
        for line in run("java", *options, Path(__file__).with_name(source), *words).splitlines():
            key, _, value = line.partition("\t")
            found.setdefault(key, []).append(value)
        return found

    return java


def test_mrbayes_runs_a_chain_on_the_bayesian_matrix(run, folder):
    chain = "mcmc ngen=100 nruns=1 nchains=1 samplefreq=50;"
    log = run("mb", typed=f"set autoclose=yes;\nexecute mrbayes.nex;\n{chain}\nquit;\n")
    assert "Error" not in log and "Analysis completed" in log
    assert log.count("Coding    = Noabsencesites") == len(CONCEPTS)
    assert sorted(read_tree(folder / "mrbayes.nex.t#last").leaves) == sorted(SAFE)


def test_mrbayes_opens_the_plain_matrix_and_the_start_tree(run):
    log = run("mb", typed="execute matrix.nex;\nexecute start.nex;\nquit;\n")
    assert "Error" not in log and "Successfully read matrix" in log and "Successfully read tree" in log


@pytest.mark.parametrize("data", ["-s matrix.phy", "-s matrix.nex", "-s matrix.phy -q matrix.sets.nex"])
def test_iqtree_matches_the_tree_to_the_matrix(run, folder, data):
    run("iqtree2", *data.split(), "-te", "tree.nwk", "-m", "JC2", "-blfix", "-nt", 1, "-pre", "out")
    assert read_tree(folder / "out.treefile").select(SAFE).splits() >= TREE.splits()


def test_iqtree_sums_up_the_replicates(run, folder):
    run("iqtree2", "-con", "-t", "replicates.nwk", "-pre", "out")
    assert sorted(read_tree(folder / "out.contree").leaves) == sorted(SAFE)


def test_beast_opens_the_files_and_corrects_each_concept(java):
    found = java("OpenInBeast.java", [BEAST / "BEAST.base.jar"], BEAST / "version.xml")
    for name in ("tree.nex", "dated.nex", "start.nex", "matrix.nex", "beast.nex"):
        assert sorted(found[name][0].split()) == sorted(SAFE)
    change = np.nan_to_num(0.5 - 0.5 * np.exp(-2 * DATED.lengths), nan=0.5)
    chances = MarkovModel(DATED, np.column_stack([change, 1 - change])).leaf_distribution()
    patterns, bits = np.arange(len(chances)), 1 << np.arange(len(NAMES))
    for group, concept in enumerate(concept_names(MATRIX)[:3]):
        cells = MATRIX.cells[:, MATRIX.groups == group].T
        known = patterns & (bits @ (cells[0] != MISSING))
        seen = [chances[known == bits @ (column == 1)].sum() for column in cells]
        expected = np.log(seen / (1 - chances[known == 0].sum())).sum()
        assert float(found[concept][0]) == pytest.approx(expected)


def test_figtree_finds_names_support_intervals_and_distances(java, run, folder):
    found = java("OpenInFigTree.java", [FIGTREE])
    assert sorted(found["tree.nex"]) == sorted(found["dated.nex"]) == sorted(SAFE)
    assert sorted(map(float, found["support"])) == SUPPORT
    assert sorted(map(json.loads, found["interval"])) == INTERVALS.tolist()
    assert np.allclose(json.loads(found["distances"][0]), DISTANCES)


@pytest.mark.parametrize("name", ["tree.nex", "../dated.nex"])
def test_figtree_draws_the_tree(run, folder, name):
    run("figtree", "-graphic", "SVG", name, "drawn.svg")
    assert "Zend" in (folder / "drawn.svg").read_text("utf-8")


def test_ape_reads_trees_and_matrix(run):
    script = """
    if (!requireNamespace("ape", quietly = TRUE)) quit()
    trees <- list(ape::read.tree("tree.nwk"), ape::read.nexus("tree.nex"), ape::read.nexus("dated.nex"),
                  ape::read.tree("dated.nwk"), ape::read.tree("replicates.nwk")[[3]])
    for (tree in trees) cat(tree$tip.label, "\n")
    cat(names(data <- ape::read.nexus.data("matrix.nex")), "\n")
    cat(trees[[1]]$node.label, "\n")
    cat(sum(trees[[1]]$edge.length), sum(trees[[2]]$edge.length), sum(unlist(data) == "1"), "\n")
    """
    if not (lines := run("Rscript", "-", typed=script).splitlines()):
        pytest.skip("R's ape is not installed")
    *names, support, sums = map(str.split, lines)
    assert list(map(sorted, names)) == [sorted(SAFE)] * 6
    assert sorted(map(float, support)) == SUPPORT
    assert list(map(float, sums)) == pytest.approx(
        [*[np.nansum(TREE.lengths)] * 2, (MATRIX.cells == 1).sum()]
    )


def test_ete3_reads_the_trees_with_its_defaults(folder):
    for name in ("tree.nwk", "dated.nwk"):
        assert sorted(ete3.Tree(str(folder / name)).get_leaf_names()) == sorted(SAFE)
    nodes = list(ete3.Tree(str(folder / "tree.nwk")).traverse())
    assert sorted(node.support for node in nodes if node.support > 1) == SUPPORT
    assert sum(node.dist for node in nodes) == pytest.approx(np.nansum(TREE.lengths))
