from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.characters.test_files import CELLS, PLAIN_ROWS, SMALL, nexus
from tests.strategies import seeds

from lexiphylo.characters.files import parse_matrix, read_matrix, write_matrix
from lexiphylo.characters.files.rows import format_states
from lexiphylo.errors import LexiphyloError

GROUPED = replace(SMALL, groups=np.int32([0, 0, 1, 0, 1, 2]), ascertained=True)


def block(commands, name="assumptions"):
    return nexus(PLAIN_ROWS, after=f"begin {name}; {commands} end;")


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (block("exset * loans = 1-2;"), [2, 3, 4, 5]),
        (block("exset *loans=1 5 - .; exset unused = 2;"), [1, 2, 3]),
        (block("exset unused = 2; EXSET * UNTITLED = ; wtset * u = 1: all;"), [0, 1, 2, 3, 4, 5]),
        (block("charset 'my loans' = 1-.\\2; exset * x (CHARACTERS = 'm') = 'My loans' 2;"), [3, 5]),
        (block("exset * x (vector) = 010 001;"), [0, 2, 3, 4]),
        (block("exclude 1-4; include 2;", "mrbayes"), [1, 4, 5]),
        (nexus(PLAIN_ROWS, "missing=?; eliminate 3-5"), [0, 1, 5]),
    ],
)
def test_excluded_columns_are_left_out(text, kept):
    assert parse_matrix(text, notes := []).cells.tolist() == np.array(CELLS)[:, kept].tolist()
    assert [note[:6] for note in notes] == [f"{6 - len(kept)} of 6"] * (len(kept) < 6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (block("exset * x = loans;"), "'loans', which is no charset"),
        (block("exset * x = 5-7;"), "not within 1-6"),
        (block("exset * x = all;"), "every character is excluded"),
        (block("wtset * w = 2: 1-3, 1: 4-6;"), "WTSET"),
        (nexus("a AB\nb AD", 'symbols="ABC"', size="nchar=2"), "'D' in column 2; add it to SYMBOLS"),
        (nexus("a AB\nb A(BD)", 'symbols="ABC"', size="nchar=2"), r"'\(BD\)' in column 2"),
        (nexus("a AC\nb AG", 'datatype=dna symbols="ACGT"', size="nchar=2"), "state 'A'"),
        (nexus("a 01\nb 02", size="nchar=2"), "'2' in column 2.*SYMBOLS"),
    ],
)
def test_what_cannot_be_honoured_is_refused(text, message):
    with pytest.raises(LexiphyloError, match=message):
        parse_matrix(text)


@pytest.mark.parametrize(
    ("rows", "form"),
    [
        ("Al AAB\nBe A(AB)?\nCe C{A,B}B", 'symbols="ABC"'),
        ("Al a\nBe .\nCe c\n\nAl ab\nBe (a b)-\nCe {ab}.", 'symbols="A~F" interleave matchchar=.'),
    ],
)
def test_cognate_classes_become_binary_characters(rows, form):
    matrix = parse_matrix(nexus(rows, f"{form}; charlabels hand eye ear", size="ntax=3 nchar=3"))
    assert matrix.labels == ("hand:A", "hand:C", "eye:A", "eye:B", "ear:B")
    assert format_states(matrix.cells) == ["10101", "1011?", "01??1"]
    assert (matrix.groups.tolist(), matrix.ascertained) == ([0, 0, 1, 1, 2], True)


@given(seeds, st.sampled_from(["123", "aAbB", "0123456789XYZ"]))
def test_two_taxa_share_a_character_just_where_they_share_a_class(seed, symbols):
    classes = np.random.default_rng(seed).choice(list(symbols), (4, 7))
    classes[0, 0] = symbols[-1]
    rows = "\n".join(f"t{row} {''.join(states)}" for row, states in enumerate(classes))
    after = "begin assumptions; exset * x = 2; end;"
    cells = parse_matrix(nexus(rows, f'symbols="{symbols}"', after, "nchar=7")).cells.astype(int)
    kept = np.delete(classes, 1, axis=1)
    assert (cells @ cells.T == (kept[:, None] == kept).sum(axis=2)).all()


@pytest.mark.parametrize(("coding", "expected"), [("noabsencesites", True), ("NoAbs", True), ("all", False)])
def test_mrbayes_s_coding_declares_ascertainment(coding, expected):
    assert parse_matrix(block(f"lset rates=gamma coding = {coding};", "mrbayes")).ascertained is expected


@pytest.mark.parametrize(("first", "columns"), [("0", 20), ("1", 40)])
def test_beast_s_placeholder_columns_declare_ascertainment(first, columns):
    sets = "".join(f"charset w{n} = {2 * n + 1}-{2 * n + 2};" for n in range(20))
    rows = f"a {first}1{'01' * 19}\nb ??{'00' * 19}"
    matrix = parse_matrix(nexus(rows, after=f"begin assumptions; {sets} end;", size="nchar=40"))
    assert (matrix.columns, matrix.ascertained, len(set(matrix.groups))) == (columns, columns == 20, 20)


@pytest.mark.parametrize("name", ["m.nex", "m.phy", "m.phy.gz", "m.fasta"])
def test_every_format_keeps_concepts_and_ascertainment(tmp_path, name):
    write_matrix(GROUPED, tmp_path / name)
    back = read_matrix(tmp_path / name)
    assert (back.groups.tolist(), back.ascertained) == (GROUPED.groups.tolist(), True)
    write_matrix(SMALL, tmp_path / name)
    back = read_matrix(tmp_path / name)
    assert (back.groups, back.ascertained) == (None, False)


def test_a_side_file_must_fit_its_matrix_and_be_ours_to_replace(tmp_path):
    write_matrix(GROUPED, path := tmp_path / "m.phy")
    path.write_text("2 2\na 01\nb 10\n")
    with pytest.raises(LexiphyloError, match=r"m\.sets\.nex: it describes 6 columns"):
        read_matrix(path)
    (tmp_path / "m.sets.nex").write_text("#NEXUS [mine]")
    with pytest.raises(LexiphyloError, match="made elsewhere"):
        write_matrix(GROUPED, path)
    assert read_matrix(path).columns == 2
