import gzip
import io
import re
from dataclasses import replace

import numpy as np
import pytest
from Bio import AlignIO
from Bio.Nexus.Nexus import Nexus
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.strategies import AWKWARD_NAMES, matrices, names

from lexiphylo.characters.files import format_nexus, format_phylip, parse_matrix, read_matrix, write_matrix
from lexiphylo.errors import LexiphyloError
from lexiphylo.matrix import CharacterMatrix
from lexiphylo.trees import text as file_text

CELLS = [[0, 1, 1, 0, 2, 1], [0, 0, 1, 2, 2, 1], [1, 1, 0, 0, 1, 0]]
SMALL = CharacterMatrix(("a", "b", "c"), np.array(CELLS))


def nexus(rows, form="", after="", size="ntax=3 nchar=6"):
    return f"#nexus\nbegin data;\ndimensions {size};\nformat {form};\nmatrix\n{rows}\n;\nend;\n{after}"


PLAIN_ROWS = "a 0110?1\nb 001??1\nc 110010"
FORMS = {
    "relaxed": f"3 6\n{PLAIN_ROWS}",
    "spaced": "\n  3  6\r\n\r\n a\t0 1 1 0 - 1 \r\nb  001 .?1\r\nc 110010\r\n\r\n",
    "interleaved": "3 6 I\na 0110\nb 001?\nc 1100\n\n  ?1\n  ?1\n  10\n",
    "interleaved, names again": "3 6\na 0110\nb 001?\nc 1100\n\na ?1\nb ?1\nc 10\n",
    "wrapped": "3 6\na 0110\n?1\nb 001?\n?1\nc 1100\n10\n",
    "names on own lines": "3 6\na\n0110?1\nb\n001??1\nc\n110010\n",
    "fasta": ">a\n011\n0-1\n\n> b \n;remark\n001??1\n>c\r110 010",
    "nexus": nexus(PLAIN_ROWS, 'datatype = standard symbols = "0 1" interleave=no'),
    "comments": nexus("[it's; [nested]] 'a' 011[4]0?1\nb 001\n??1 c 110010"),
    "nexus interleaved": nexus("a 0110\n'b' 001?\nc 1100\n\nc 10\nb ?1\na ?1", "interleave"),
    "own symbols": nexus("a 0110X1\nb .0.x*.\nc 1.0.10", "missing=X gap='*' matchchar=."),
    "state sets": nexus("a 0110{01}1\nb 0(0)1(0,1){0 1}1\nc 110010"),
    "no semicolon": nexus(PLAIN_ROWS, after="begin trees; end;").replace("\n;\nend", "\nend"),
    "credit above": "2019, by O'Neill [et al.;\n\n" + nexus(PLAIN_ROWS),
    "spare symbols": nexus(PLAIN_ROWS, 'symbols="012"'),
    "taxa block": "#NEXUS BEGIN TAXA; DIMENSIONS NTAX=3; TAXLABELS a b c; END;\n"
    f"BEGIN CHARACTERS; DIMENSIONS NCHAR=6; MATRIX\n{PLAIN_ROWS};\nEND;\nBEGIN TREES; TREE t=(a,b,c); END;",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_matrix(form):
    matrix = parse_matrix(FORMS[form])
    assert (matrix.taxa, matrix.cells.tolist()) == (SMALL.taxa, CELLS)


@pytest.mark.parametrize(
    ("text", "taxa"),
    [
        (
            "3 6\nOld Norse 0110?1\nLanguage 1001??1\nPortuguese110010",
            ("Old Norse", "Language 1", "Portuguese"),
        ),
        (
            "3 6\nOld Norse 011\nHindi     001\nPortuguese110\n0?1\n??1\n010",
            ("Old Norse", "Hindi", "Portuguese"),
        ),
        ("3 6\nOld High German\t0110?1\nb\t001??1\nc  110010", ("Old High German", "b", "c")),
        ("3 6\n0 0110?1\n1 001??1\n10 110010", ("0", "1", "10")),
        (nexus("Ma'di 0110?1\nOld_Norse 001??1\n10 110010"), ("Ma'di", "Old_Norse", "10")),
        (nexus("Ewe_(1) 0110?1\nb 001??1\nc 110010"), ("Ewe_(1)", "b", "c")),
    ],
)
def test_strict_and_unusual_names(text, taxa):
    matrix = parse_matrix(text)
    assert (matrix.taxa, matrix.cells.tolist()) == (taxa, CELLS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a character matrix"),
        ("language,concept\n", "not a character matrix"),
        ("3\na 01", "numbers of taxa and columns"),
        ("2 2\n", "no states"),
        ("2 3\na 011\nb 01", "'b' has 2 characters, but the header says 3"),
        ("2 3\na 01\nb 011", "'a' has 2 characters"),
        ("2 3\nabcd1234 0110\nefgh1234 0101", "'abcd1234' has 4 characters"),
        ("2 4\na 01\nb 01\n01\n1", "'b' has 3 characters"),
        ("3 2\na 01\nb 01", "3 taxa, but there are 2"),
        ("1 2\na 01\nb 01", "1 taxa, but there are 2"),
        ("999999999999 999999999999\na 01", "'a' has 2 characters"),
        ("2 2\na 01\na 11", "repeated: 'a'"),
        ("2 2\na 01\nb 12", "'b' has the state '2' in column 2"),
        ("2 3\na 1\n1 0\n0 1\n11", "interleaved or sequential"),
        (">a\n011\n>b\n01\n>c\n110", "'b' has 2 characters, but other rows have 3"),
        (">a\nACGT", "state 'A'"),
        (">a\n0ʔ", "state 'ʔ' in column 2"),
        (">\n01", "row 1 has no name"),
        (nexus("a 0110?\nb 001??1\nc 110010"), "'a' has 5 characters"),
        (nexus("a 0110?11\nb 001??1\nc 110010"), "'a' has 7 characters"),
        (nexus("a 0110?1\nb 001??1\na 110010"), "repeated: 'a'"),
        (nexus("a 0110?1\nb 001??1\na 110010", "interleave"), "repeated: 'a'"),
        (nexus("a 011\nb 001\nc 110\na 0?1\nb ??1\nc 010"), "INTERLEAVE"),
        (nexus(PLAIN_ROWS, "transpose"), "transposed"),
        (nexus(PLAIN_ROWS, size="ntax=3"), "DIMENSIONS"),
        (nexus(PLAIN_ROWS, after="[oops"), r"\[ on line 11 is never closed"),
        (nexus("'a 0110?1"), "' on line 6 is never closed"),
        (nexus(PLAIN_ROWS, after=nexus(PLAIN_ROWS)[6:]), "2 MATRIX commands"),
    ],
)
def test_bad_matrices_are_refused_with_the_cause(text, message):
    with pytest.raises(LexiphyloError, match=message):
        parse_matrix(text)


@settings(max_examples=400)
@given(st.sampled_from(sorted(FORMS.values())), st.data())
def test_damaged_text_gives_a_matrix_or_a_one_line_error(text, data):
    start = data.draw(st.integers(0, len(text)))
    insert = data.draw(st.text("01?-.2a'[]();=>\n é", max_size=3))
    try:
        matrix = parse_matrix(text[:start] + insert + text[start + data.draw(st.integers(0, 6)) :])
    except LexiphyloError as error:
        assert "\n" not in str(error)
    else:
        assert np.array_equal(parse_matrix(format_nexus(matrix)).cells, matrix.cells)


@given(matrices(), st.data())
def test_nexus_keeps_names_labels_and_concepts(matrix, data):
    def per_column(values):
        return data.draw(st.lists(values, min_size=matrix.columns, max_size=matrix.columns))

    labels, groups = tuple(per_column(names)), np.int32(per_column(st.integers(0, 5)))
    back = parse_matrix(format_nexus(replace(matrix, labels=labels, groups=groups)))
    assert (back.taxa, back.labels, back.cells.tolist()) == (matrix.taxa, labels, matrix.cells.tolist())
    assert back.groups.tolist() == np.unique(groups, return_inverse=True)[1].tolist()


@pytest.mark.parametrize(
    ("charsets", "groups"),
    [
        ([rf"word{n} = {n + 1} - .\20" for n in range(20)], [*range(20), *range(20)]),
        (["lexical = 1-30", "structural = 31-40"], None),
        ([f"word{n} = {n + 1}" for n in range(39)], None),
        ([f"word{n} = {n + 1}-40" for n in range(40)], None),
    ],
)
def test_other_programs_charsets_are_concepts_only_if_many_and_a_partition(charsets, groups):
    block = "begin assumptions;" + "".join(f"charset {charset};" for charset in charsets) + "end;"
    found = parse_matrix(nexus("a " + "01" * 20, after=block, size="ntax=1 nchar=40")).groups
    assert (found if found is None else found.tolist()) == groups


@given(matrices())
def test_phylip_names_are_safe_and_map_back(matrix):
    text, original = format_phylip(matrix)
    back = parse_matrix(text)
    assert all(re.fullmatch(r"[\w.\-]+", name, re.ASCII) for name in back.taxa)
    assert tuple(original[name] for name in back.taxa) == matrix.taxa
    assert np.array_equal(back.cells, matrix.cells)


@pytest.mark.parametrize("form", ["phylip", "phylip-sequential", "phylip-relaxed", "fasta"])
def test_biopython_reads_our_phylip_and_we_read_what_it_writes(form):
    matrix = CharacterMatrix(("Portuguese", "b", "c"), np.random.default_rng(0).integers(0, 3, (3, 234)))
    alignment = AlignIO.read(io.StringIO(format_phylip(matrix)[0]), "phylip-relaxed")
    back = parse_matrix(format(alignment, form))
    assert (back.taxa, back.cells.tolist()) == (matrix.taxa, matrix.cells.tolist())


def test_biopython_reads_our_nexus_and_we_read_what_it_writes(tmp_path):
    matrix = replace(SMALL, taxa=("Old Norse", "Ma'di", "a-b"), groups=np.int32([0, 0, 1, 0, 1, 1]))
    peer = Nexus(io.StringIO(format_nexus(replace(matrix, labels=tuple("uvwxyz")))))
    assert peer.charsets == {"concept_1": [0, 1, 3], "concept_2": [2, 4, 5]}
    back = read_matrix(peer.write_nexus_data(str(tmp_path / "m.nex"), interleave=True, blocksize=4))
    assert (back.taxa, back.cells.tolist(), back.labels) == (matrix.taxa, CELLS, tuple("uvwxyz"))


@pytest.mark.parametrize("name", ["m.nex", "m.NEXUS.gz", "m.fasta", "m.fa.gz"])
def test_files_keep_awkward_names(tmp_path, name):
    matrix = CharacterMatrix(AWKWARD_NAMES, np.eye(len(AWKWARD_NAMES), dtype=int))
    write_matrix(matrix, tmp_path / name)
    back = read_matrix((tmp_path / name).rename(tmp_path / "no suffix"))
    assert (back.taxa, back.cells.tolist()) == (matrix.taxa, matrix.cells.tolist())


def test_phylip_gets_a_name_table_when_names_change(tmp_path):
    path, table = tmp_path / "m.phy.gz", tmp_path / "m.names.csv"
    write_matrix(SMALL, path)
    assert not table.exists()
    write_matrix(replace(SMALL, taxa=("Ọ̀yọ́", "Oyo", "=1")), path)
    assert read_matrix(path).taxa == ("Oyo_2", "Oyo", "1")
    assert table.read_text("utf-8").split() == ["phylip_name,name", "Oyo_2,Ọ̀yọ́", "Oyo,Oyo", "1,'=1"]
    write_matrix(SMALL, path)
    assert table.read_text().split()[1:] == ["a,a", "b,b", "c,c"]


def test_an_unrelated_file_is_not_taken_for_a_name_table(tmp_path):
    path, mine = tmp_path / "m.phy", tmp_path / "m.names.csv"
    mine.write_text("name,speakers\na,12\n")
    write_matrix(SMALL, path)
    with pytest.raises(LexiphyloError, match=r"m\.names\.csv was made elsewhere"):
        write_matrix(replace(SMALL, taxa=("Old Norse", "b", "c")), path)
    assert mine.read_text() == "name,speakers\na,12\n"
    assert read_matrix(path).taxa == SMALL.taxa


@pytest.mark.parametrize(("name", "message"), [("m.txt", "use .phy"), ("m.fa", "write NEXUS instead")])
def test_a_refused_write_leaves_the_file_alone(tmp_path, name, message):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(LexiphyloError, match=message):
        write_matrix(replace(SMALL, taxa=("a\nb", "b", "c")), tmp_path / name)
    assert (tmp_path / name).read_text() == "earlier"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b">a\n01")[:-9], "damaged or incomplete"),
        (">é\n01".encode("latin-1"), "not UTF-8"),
        (b">a\n" + b"0" * 100, "more than 100 bytes"),
        (gzip.compress(b">a\n" + b"0" * 100), "more than 100 bytes"),
    ],
    ids=["cut short", "latin-1", "large", "large unzipped"],
)
def test_bad_files_are_named(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(file_text, "MOST_BYTES", 100)
    (tmp_path / "matrix").write_bytes(content)
    with pytest.raises(LexiphyloError, match=f"matrix.*{message}"):
        read_matrix(tmp_path / "matrix")
