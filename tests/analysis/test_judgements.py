"""The expert has the last word."""

import numpy as np
import polars as pl
import pytest
from tests.analysis.lists import EXAMPLE, europe, family, side_by_side

from lexiphylo import LexiphyloError, build_matrix, find_cognates, read_wordlist, tree_from_wordlist


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    out = tmp_path_factory.mktemp("written")
    return tree_from_wordlist(EXAMPLE, out), out / "alignments.tsv"


def table_of(path):
    return pl.read_csv(path, separator="\t", infer_schema=False, quote_char=None)


def test_our_file_read_back_gives_the_same_result(written):
    found, path = written
    again = tree_from_wordlist(path)
    assert again.newick == found.newick
    assert np.array_equal(again.matrix.cells, found.matrix.cells)
    assert "own cognate sets are used for 487 of 487" in again.provenance["Cognates"]


def test_an_edited_set_changes_the_matrix_and_the_tree(written):
    found, path = written
    is_moved = (pl.col("DOCULECT") == "Czech") & (pl.col("CONCEPT") == "three")
    edited = tree_from_wordlist(
        table_of(path).with_columns(COGID=pl.when(is_moved).then(pl.lit("9999")).otherwise("COGID"))
    )

    def sets_of_three(matrix):
        chosen = [label.startswith("three:c") for label in matrix.labels]
        return [np.array(matrix.taxa)[cells == 1].tolist() for cells in matrix.cells[:, chosen].T]

    assert ["Czech"] not in sets_of_three(found.matrix)
    assert ["Czech"] in sets_of_three(edited.matrix)
    czech, russian = map(found.tree.leaves.index, ("Czech", "Russian"))
    assert edited.distances[czech, russian] > found.distances[czech, russian]


def test_other_lists_keep_their_sets_only_on_request(written):
    table = table_of(written[1]).select("DOCULECT", "CONCEPT", "TOKENS", COGID=pl.int_range(1, pl.len() + 1))
    ignored = tree_from_wordlist(table, bootstrap=0)
    assert np.array_equal(ignored.matrix.cells, written[0].matrix.cells)
    assert "--cognates given" in ignored.provenance["Cognates"]
    assert build_matrix(table, cognates="given").columns >= 480
    with pytest.raises(LexiphyloError, match="no cognate sets"):
        build_matrix(EXAMPLE, cognates="given")


def test_a_given_set_may_link_groups():
    long = side_by_side(family("a", 3, 1), family("b", 3, 2)).unpivot(
        index="Concept", variable_name="Doculect", value_name="IPA"
    )
    linked = long.with_columns(
        COGID=pl.when(pl.col("Concept") == "c0", pl.col("Doculect").is_in(["a0", "b0"])).then(1)
    )
    words = find_cognates(linked, cognates="given").frame.filter(set_by="given")
    assert (words["group"].n_unique(), words["cognate_set"].n_unique()) == (2, 1)


def test_loans_can_be_left_out_and_are_not_lost(tmp_path):
    long = europe().unpivot(index="Concept", variable_name="Doculect", value_name="IPA")
    marked = long.with_columns(
        LOAN=((pl.col("Doculect") == "English") & (pl.col("Concept") == "two")).cast(int)
    )
    found = tree_from_wordlist(marked, tmp_path, loans=False, bootstrap=0)
    assert "English" not in found.alignments["two"].frame["language"]
    assert "1 words marked as loans are left out" in found.provenance["Cognates"]
    assert "English" in find_cognates(marked)["two"].frame["language"]
    assert found.wordlist.rejected.select("language", "concept", "reason").rows() == [
        ("English", "two", "loan")
    ]
    assert len(found.wordlist.account.filter(unit="word", fate="used")) == len(found.wordlist.words) == 486
    assert read_wordlist(tmp_path / "alignments.tsv").words.filter("loan")["concept"].to_list() == ["two"]


def test_our_file_keeps_the_glottocodes(tmp_path):
    long = europe().unpivot(index="Concept", variable_name="Doculect", value_name="IPA")
    coded = long.with_columns(Glottocode=pl.when(Doculect="Dutch").then(pl.lit("dutc1256")))
    tree_from_wordlist(coded, tmp_path, bootstrap=0)
    assert read_wordlist(tmp_path / "alignments.tsv").glottocodes == {"Dutch": "dutc1256"}
