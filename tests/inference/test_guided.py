from collections import Counter

import numpy as np
import pytest
from tests.inference import plain
from tests.strategies import numbered, random_tree

from lexiphylo.characters.files import write_matrix
from lexiphylo.errors import LexiphyloError
from lexiphylo.inference.guided import group_cells
from lexiphylo.inference.infer import infer, score
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.newick import parse_newick


def undecided():
    """A star: each character is in one taxon, in all, or in none."""
    cells = np.hstack([np.eye(9), np.ones((9, 100)), np.zeros((9, 100))]).astype(np.uint8)
    return CharacterMatrix(tuple(numbered(9)), cells.repeat(20, axis=1))


def test_a_group_has_columns_for_each_of_its_nodes_by_their_sizes():
    guide = parse_newick("(((((a,b),x),y),c),(d,(e,z)));")
    columns = Counter("".join(map(str, column)) for column in group_cells(guide, tuple("abcde"), 10).T)
    assert columns == {"11000": 10 + 16 + 20, "11100": 23, "00011": 16}


@pytest.mark.parametrize("seed", range(3))
def test_the_guide_decides_where_the_characters_do_not(seed):
    guide = random_tree(numbered(9), seed)
    assert infer(undecided(), searches=1, guide=guide).tree.splits() == guide.splits()


def test_clear_characters_overrule_the_guide_and_alone_give_the_fit():
    matrix, truth = plain.simulate(10, 8000, 1)
    fit = infer(matrix, searches=1, guide=random_tree(numbered(14), 7))
    assert fit.tree.splits() == truth.splits()
    assert fit.log_likelihood == pytest.approx(plain.fit_log_likelihood(matrix, fit), abs=1e-4)
    assert fit.log_likelihood == pytest.approx(score(matrix, truth).log_likelihood, abs=0.1)


def test_the_guide_gives_no_support():
    star, every_pair = undecided(), np.eye(9, dtype=int)[:, np.triu_indices(9, 1)].sum(axis=1)
    matrix = CharacterMatrix(star.taxa, np.hstack([star.cells, every_pair]))
    fit = infer(matrix, searches=1, guide=random_tree(numbered(9), 1), bootstrap=20)
    assert np.nanmax(fit.tree.support) < 0.5


def test_a_guide_that_lacks_a_taxon_is_refused():
    with pytest.raises(LexiphyloError, match="guide tree has no leaf 't8'"):
        infer(undecided(), guide=random_tree(numbered(8), 1))


def test_the_command_takes_a_guide(command, tmp_path):
    guide = random_tree(numbered(9), 2)
    write_matrix(undecided(), tmp_path / "matrix.phy")
    (tmp_path / "guide.nwk").write_text(guide.newick)
    done = command("infer", tmp_path / "matrix.phy", "--guide", tmp_path / "guide.nwk", "--json")
    assert parse_newick(done["newick"]).select(guide.leaves).splits() == guide.splits()
