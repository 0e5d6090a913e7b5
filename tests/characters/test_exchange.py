import csv
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.programs.example import FILES, MATRIX, NAMES, TREE, write
from tests.strategies import names, numbered, trees

from lexiphylo.characters.files import parse_matrix, read_matrix
from lexiphylo.characters.files.bayesian import concept_names, format_start_tree
from lexiphylo.characters.files.exchange import EXCHANGE_FILES, exchange_files
from lexiphylo.characters.files.names import safe_names
from lexiphylo.errors import LexiphyloError
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees.newick import parse_newick, read_tree
from lexiphylo.trees.nexus import trees_in_nexus

SAFE = tuple(safe_names(NAMES).values())
PLAIN = CharacterMatrix(tuple(numbered(4)), np.eye(4, dtype=int))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(FILES, tmp_path_factory.mktemp("exchange"))


@given(st.lists(names | st.sampled_from(["a", "A", "a_2", "a 2", "x" * 99, "X" * 99]), unique=True))
def test_safe_names_are_plain_distinct_and_the_same_in_any_order(given):
    safe = safe_names(given)
    assert all(re.fullmatch(r"[A-Za-z]\w{0,98}", name, re.ASCII) for name in safe.values())
    assert len(set(map(str.lower, safe.values()))) == len(given)
    assert safe_names(given[::-1]) == safe


def test_safe_names_stay_readable():
    assert SAFE[:9] == (
        *("Old_English", "Old_English_2", "old_english_3", "Ma_di", "Ma_di_2"),
        *("Oyo", "Russkiy", "qXoo", "taxon_2"),
    )
    assert concept_names(MATRIX)[:3] == ["concept_hand_2", "concept_to_go_on_foot", "concept_3"]


def test_the_files_are_the_declared_ones_and_the_table_maps_back():
    assert set(FILES) == set(EXCHANGE_FILES)
    header, *rows = csv.reader(FILES["safe/names.csv"].splitlines())
    assert header == ["safe_name", "name"]
    assert [(safe, name.removeprefix("'")) for safe, name in rows] == list(zip(SAFE, NAMES, strict=True))


@pytest.mark.parametrize(
    "name",
    [
        "matrix.nex",
        "matrix.phy",
        *(f"safe/{n}" for n in ("matrix.nex", "matrix.phy", "mrbayes.nex", "beast.nex")),
    ],
)
def test_every_matrix_comes_back_with_its_concepts_and_ascertainment(folder, name):
    back = read_matrix(folder / name)
    back, given = (one.select_columns(np.argsort(one.groups, kind="stable")) for one in (back, MATRIX))
    assert back.ascertained and back.groups.tolist() == given.groups.tolist()
    assert back.cells.tolist() == given.cells.tolist()
    assert back.taxa == SAFE or not name.startswith("safe/")


@pytest.mark.parametrize(
    ("name", "leaves"), [("tree.nex", NAMES), ("safe/tree.nwk", SAFE), ("safe/tree.nex", SAFE)]
)
def test_every_tree_comes_back_with_zero_for_no_length(folder, name, leaves):
    expected = replace(TREE, leaves=leaves, lengths=np.append(np.nan_to_num(TREE.lengths[:-1]), np.nan))
    assert read_tree(folder / name).select(leaves).newick == expected.newick


@given(trees())
def test_the_start_tree_is_a_binary_form_of_the_tree(tree):
    ((_, newick, translation),) = trees_in_nexus(format_start_tree(tree))
    start = parse_newick(newick, translation).select(tree.leaves)
    assert len(start.parents) == 2 * len(tree.leaves) - 1 and set(start.clades()) >= set(tree.clades())
    assert np.nansum(start.lengths) == pytest.approx(np.nansum(tree.lengths))


def test_a_plain_matrix_is_not_declared_ascertained():
    files = exchange_files("((t0,t1),t2,t3);", PLAIN)
    for name in ("safe/mrbayes.nex", "safe/beast.nex"):
        back = parse_matrix(files[name])
        assert (back.ascertained, back.groups, back.columns) == (False, None, 4)


def test_a_taxon_that_the_tree_lacks_is_left_out_of_the_safe_files():
    distances = np.arange(16.0).reshape(4, 4)
    distances[0, 2] = distances[2, 0] = np.nan
    files = exchange_files("(t0,t2,t3);", PLAIN, distances + distances.T)
    assert parse_matrix(files["matrix.phy"]).taxa == PLAIN.taxa
    assert parse_matrix(files["safe/matrix.phy"]).taxa == ("t0", "t2", "t3")
    assert "t0 0.000000 25.000000 15.000000\n" in files["safe/distances.nex"]
    assert "given the largest: 1]" in files["safe/distances.nex"]


@pytest.mark.parametrize(
    ("tree", "distances", "message"), [("(t0,t1,x);", None, "leaf 'x'"), ("(t0,t1,t2);", np.eye(3), "square")]
)
def test_parts_that_disagree_are_refused(tree, distances, message):
    with pytest.raises(LexiphyloError, match=message):
        exchange_files(tree, PLAIN, distances)
