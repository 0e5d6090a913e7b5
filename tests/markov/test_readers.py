import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.strategies import AWKWARD_NAMES, seeds
from tests.wordlist.workbooks import workbook

from lexiphylo.corpus.simulation.simulate import write_cldf
from lexiphylo.errors import LexiphyloError
from lexiphylo.markov.readers.sources import read_syntax

CLEAN = "Language,a,b,c,d\nX,1,0,?,1\nY,0,0,1,1\nZ,1,1,0,0\n"
CELLS = [[1, 0, 2, 1], [0, 0, 1, 1], [1, 1, 0, 0]]
LONG = "".join(
    f"{site},{name},{'01?'[cell]}\n"
    for name, row in zip("XYZ", CELLS, strict=True)
    for site, cell in zip("abcd", row, strict=True)
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def read(*texts, **options):
        paths = [folder / f"table{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.encode())
        return read_syntax(paths, **{"sites": "ternary"} | options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        "\ufeffMy parameters\n\n" + CLEAN + "\nSource: field notes\n",
        CLEAN.replace("?", "NaN").replace("0", "0.0").replace("1", "1.0"),
        CLEAN.replace("?", "").replace("1", "TRUE").replace("0", "False"),
        CLEAN.replace("1", "+").replace("0", "-").replace("?", "0"),
        CLEAN.replace("0", "-1").replace("?", "0"),
        CLEAN.replace("Language,", ""),
        CLEAN.replace("Language,a,b,c,d", ",0,1,2,3"),
        CLEAN.partition("\n")[2],
        "ID,Language,Area,a,b,c,d\n1,X,east,1,0,?,1\n2,Y,east,0,0,1,1\n3,Z,west,1,1,0,0\n",
        "Parameter,X,Y,Z\na,1,0,1\nb,0,0,1\nc,?,1,0\nd,1,1,0\n",
        "Feature name,X,Y,Z\nFamily,east,east,west\na,1,0,1\nb,0,0,1\nc,?,1,0\nd,1,1,0\n",
        ",,a,b,c,d\n1,X,1,0,?,1\n2,Y,0,0,1,1\n3,Z,1,1,0,0\n",
        "Parameter_ID,Language_ID,Value\n" + LONG,
        "Property,Language,State\n" + LONG,
    ],
)
def test_layouts_and_spellings_give_the_clean_matrix(read, text):
    matrix = read(text).matrix
    assert (matrix.taxa, matrix.cells.tolist()) == (("X", "Y", "Z"), CELLS)


@pytest.mark.parametrize(
    ("text", "absent", "unset"),
    [
        ("L,a,b,c\nX,1,0,-\nY,1,1,1", [1, 0, 2], [1, 2, 0]),
        ("L,a,b,c,d\nX,+,0,-,no\nY,+,+,+,+", [1, 0, 0, 0], [1, 2, 0, 0]),
    ],
)
def test_an_ambiguous_zero_is_asked_about(read, text, absent, unset):
    with pytest.raises(LexiphyloError, match="--zero absent or --zero unset"):
        read(text)
    assert read(text, zero="absent").matrix.cells[0].tolist() == absent
    assert read(text, zero="unset").matrix.cells[0].tolist() == unset


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN.replace("Y,0", "Y,2"), {}, "'Y' has '2' for 'a'"),
        (CLEAN.replace("Z", "X"), {}, "repeated: 'X'"),
        (CLEAN.replace("Y", ""), {}, "after 'X' has no name"),
        (CLEAN + "W,1,0,0\n", {}, "'W' has 4 cells"),
        (CLEAN + "W,1,0,0,1,1\n", {}, "'W' has a value in column 6"),
        (CLEAN + "W,?,?,?,?\n", {"languages": ["X", "W"]}, "no site is set for 'W'"),
        (CLEAN, {"languages": ["X", "Q"]}, "no language 'Q'"),
        (CLEAN, {"languages": ["X", "x"]}, "chosen twice"),
        (CLEAN, {"without": ["e"]}, "no site 'e'"),
        ("L,a,b\nX,1,?\nY,?,0\n", {"sites": None}, "no shared site"),
        ("L,a,b\nX,1,?\nY,?,0\n", {"sites": "pairwise"}, "no shared site"),
        ("L,a,b\nX,1,\nY,1,1\n", {}, "both present and absent"),
        ("Language,Feature,Value\nX,a,1\nX,a,0\n", {}, "two values"),
        ("Language,Feature,Value\nX,a,1\nx,b,0\n", {}, "differ only in case"),
        ("just some words\n", {}, "no row holds"),
    ],
)
def test_bad_input_is_named(read, text, options, message):
    with pytest.raises(LexiphyloError, match=message):
        read(text, **options)


def test_rows_that_may_be_parameters_get_a_note(read):
    assert "--transpose" in read(",U,V,W\na,1,0,1\nb,0,0,1\nc,1,1,0\nd,0,1,0\n").notes[0]


def test_a_workbook_may_have_other_sheets(tmp_path):
    rows = [line.split(",") for line in CLEAN.splitlines()]
    path = workbook(tmp_path / "a.xlsx", about=[["Field notes"]], data=rows)
    assert read_syntax(path, sites="ternary").matrix.cells.tolist() == CELLS
    path = workbook(tmp_path / "b.xlsx", old=rows[:3], new=rows)
    assert read_syntax(path, sheet="old").matrix.taxa == ("X", "Y")
    with pytest.raises(LexiphyloError, match="choose one with --sheet"):
        read_syntax(path)


def test_site_rules(read):
    text = "L,a,b,c\nX,1,?,?\nY,0,1,?\nZ,0,0,1\n"
    assert [read(text, sites=rule).matrix.columns for rule in (None, "pairwise", "ternary")] == [1, 2, 3]
    assert read(text, without=["b"]).matrix.labels == ("a", "c")


def test_sources_are_combined_through_names(read, tmp_path):
    other = "Language,a,e\nzed,1,0\nwhy,0,1\nonly,1,1\n"
    (names := tmp_path / "names.tsv").write_text("zed\tZ\nwhy\tY\n")
    for options in ({"names": names}, {"languages": ["Y/why", "Z/zed"]}):
        matrix = read(CLEAN, other, **options).matrix
        assert (matrix.taxa, matrix.labels) == (("Y", "Z"), ("1:a", "b", "c", "d", "2:a", "e"))
        assert matrix.cells.tolist() == [[0, 0, 1, 1, 0, 1], [1, 1, 0, 0, 1, 0]]
    assert "'X', 'only'" in read(CLEAN, other, names=names).notes[0]


def test_identical_languages_are_reported_and_one_kept(read):
    text = CLEAN + "W,0,0,1,1\n"
    assert read(text).identical == [("Y", "W")]
    assert (len(read(text).matrix.taxa), read(text, keep_one=True).matrix.taxa) == (4, ("X", "Y", "Z"))


def test_a_structure_dataset_keeps_its_two_state_features(tmp_path):
    given = {"plain": "10?", "three": "123", "coded": "212"}
    values = [
        (site + code, code, site, row[at]) for site, row in given.items() for at, code in enumerate("xyz")
    ]
    tables = {
        "ValueTable": [("ID", "Language_ID", "Parameter_ID", "Value"), *values],
        "LanguageTable": [
            ("ID", "Name", "Glottocode"),
            ("x", "Ex", "exxx1234"),
            ("y", "Twin", ""),
            ("z", "Twin", ""),
        ],
    }
    write_cldf(tmp_path, "StructureDataset", "Test", tables)
    data = read_syntax(tmp_path, ["exxx1234", "y", "z"])
    assert (data.matrix.labels, data.matrix.cells.tolist()) == (("coded", "plain"), [[1, 1], [0, 0], [1, 2]])
    assert "not two-state: 'three'" in data.notes[1]
    with pytest.raises(LexiphyloError, match="'Twin' could be 'y', 'z'"):
        read_syntax(tmp_path, ["Ex", "Twin"])


@given(
    st.lists(st.sampled_from(AWKWARD_NAMES), min_size=2, unique=True),
    seeds,
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_any_table_comes_back(read, names, seed, delimiter, transpose):
    cells = np.random.default_rng(seed).integers(3, size=(len(names), 6))
    cells[:, :2] = 0, 1
    rows = [["Feature" if transpose else "Language", *"abcdef"]]
    rows += [[name, *("01?"[cell] for cell in row)] for name, row in zip(names, cells, strict=True)]
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(
        zip(*rows, strict=True) if transpose else rows
    )
    matrix = read(text.getvalue()).matrix
    assert (matrix.taxa, matrix.cells.tolist()) == (tuple(names), cells.tolist())


@given(
    st.lists(
        st.lists(st.sampled_from(["", "0", "1", "+", "-", "?", "x", "y2", "Language", "Feature", "Value"]))
    )
)
def test_any_grid_gives_a_matrix_or_a_message(read, grid):
    try:
        assert len(read("\n".join(map(",".join, grid))).matrix.taxa) >= 2
    except LexiphyloError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("row", ["Old\xa0Norse,P2,0", "Old Norse,p1,0"])
def test_a_long_table_s_name_in_two_spellings_is_refused(tmp_path, row):
    path = tmp_path / "long.csv"
    path.write_text(f"Language,Parameter,Value\nOld Norse,P1,1\n{row}\nb,P1,0\nb,P2,1\n", encoding="utf-8")
    with pytest.raises(LexiphyloError, match="differ only in case or spacing"):
        read_syntax(path)
