import json

import pytest
from tests.inference import plain

from lexiphylo.characters.files import write_matrix
from lexiphylo.errors import LexiphyloError
from lexiphylo.folder import write_folder
from lexiphylo.inference.folder import ResultFolder
from lexiphylo.trees.newick import read_tree


def test_infer_then_score(command, tmp_path):
    matrix, truth = plain.simulate(8, 3000, 1)
    path, out = tmp_path / "matrix.phy", tmp_path / "new" / "result"
    write_matrix(matrix, path)
    ResultFolder(out).checkpoint(0).save("left by another search")
    found = command("infer", path, "--out", out, "--bootstrap", 10, "--json")
    tree = read_tree(out / "tree.nwk").select(matrix.taxa)
    assert tree.splits() == truth.splits()
    assert (tree.support >= 0).sum() == 5
    assert found.keys() == {
        "newick",
        "log_likelihood",
        "alpha",
        "frequency",
        "aic",
        "search_seconds",
        "ascertained",
        "constraint",
        "saturated",
        "unplaced",
    }
    assert json.loads((out / "fit.json").read_text()) == found
    assert sorted(file.name for file in out.iterdir()) == [".lexiphylo-infer.json", "fit.json", "tree.nwk"]
    assert command("score", path, out / "tree.nwk", "--json")["aic"] == pytest.approx(found["aic"], abs=0.1)

    (tmp_path / "other.nwk").write_text("(t0,t1,(t2,t3));")
    assert "no leaf 't4'" in command("score", path, tmp_path / "other.nwk", status=2).stderr


def test_a_checkpoint_file_gives_back_its_last_text(tmp_path):
    checkpoint = ResultFolder(tmp_path).checkpoint(2)
    assert checkpoint.load() is None
    checkpoint.save("first")
    checkpoint.save("second\n{}")
    assert ResultFolder(tmp_path).checkpoint(2).load() == "second\n{}"


def test_a_rerun_replaces_its_own_results_until_they_are_edited(tmp_path):
    for newick in "(a,b,c);", "(a,c,b);":
        ResultFolder(tmp_path).finish(newick, "{}")
        assert (tmp_path / "tree.nwk").read_text() == newick + "\n"
    folder = ResultFolder(tmp_path)
    folder.checkpoint(0).save("progress")
    (tmp_path / "tree.nwk").write_text("edited during the search")
    with pytest.raises(LexiphyloError, match=r"holds 'tree\.nwk'"):
        folder.finish("(a,b,c);", "{}")
    assert (tmp_path / "tree.nwk").read_text() == "edited during the search"
    assert folder.checkpoint(0).load() == "progress"


def test_the_tree_of_another_command_is_refused_before_any_search(tmp_path):
    write_folder(tmp_path, {"tree.nwk": b"rooted"}, "tree")
    with pytest.raises(LexiphyloError, match=r"holds 'tree\.nwk'"):
        ResultFolder(tmp_path)
    assert (tmp_path / "tree.nwk").read_text() == "rooted"
