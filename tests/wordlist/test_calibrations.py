import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexiphylo.errors import LexiphyloError
from lexiphylo.wordlist.calibrations import COLUMNS, matched, read_calibrations

EXPECTED = [(("English", "German"), 1500, 1800), (("Latin",), 2100, 2100)]


@pytest.mark.parametrize(
    "text",
    [
        "languages,youngest,oldest\nEnglish;German,1500,1800\nLatin,2100,2100\n",
        'Language;Youngest;Oldest\n"English; German;";1500.0;1.8e3\n\nLatin;2100;2100',
        "My dates\n# A remark\nsource\toldest\tyoungest\tlanguages\n"
        "x\t1800\t1500\tEnglish;German\n\t2100\t2100\tLatin",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (file := tmp_path / "dates.csv").write_text(text)
    assert read_calibrations(file) == EXPECTED


def test_frames_and_rows():
    frame = pl.DataFrame([("English;German", 1500, 1800), ("Latin", 2100, 2100)], list(COLUMNS), orient="row")
    assert read_calibrations(frame) == read_calibrations(frame.to_pandas()) == EXPECTED
    assert read_calibrations(read_calibrations(EXPECTED)) == EXPECTED
    assert read_calibrations([("#Hoan", 1.125, 2.125)]) == [(("#Hoan",), 1.125, 2.125)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "0 calibrations"),
        ("A;B,1,500,2,000", "row 2 .* without commas"),
        (",1,2", "row 2 "),
        *(
            (f"A;B,{age},9000", "row 2 gives 'A', 'B' the age")
            for age in ("", "2.500", "-5", "nan", "1e9", "5 BC")
        ),
        ("A;B,900,800", "'A', 'B' .* swap them"),
        ("A;A,800,900", "twice"),
        ("A;B,0,0", "no age"),
        ("A;B,0,900", "give one a youngest age"),
        ("A;B,100,200\nB;A,300,400", "'B', 'A' .300 to 400. and 'A', 'B' .100 to 200. contradict"),
        ("A,400,500\nA;B,300,400", "'A' .400 to 500. and 'A', 'B' .300 to 400. contradict"),
        ("A,1,2\n" * 1001, "1,001 calibrations"),
    ],
    ids=lambda text: text[:20],
)
def test_faults_are_named(tmp_path, rows, message):
    (file := tmp_path / "dates.csv").write_text(f"languages,youngest,oldest\n{rows}\n")
    with pytest.raises(LexiphyloError, match=message):
        read_calibrations(file)


def test_names_are_matched_with_the_lists():
    codes = {"German": "stan1295", "Attic": "anci1242", "Doric": "anci1242"}
    languages = ["English", *codes]
    assert matched(read_calibrations([("stan1295;ENGLISH", 1500, 1800)]), languages, codes) == EXPECTED[:1]
    for names, message in [
        ("Englsh;Klingon", "'Englsh', 'Klingon'.*did you mean 'English'"),
        ("anci1242", "'Attic', 'Doric'"),
        ("German;stan1295", "twice"),
    ]:
        with pytest.raises(LexiphyloError, match=message):
            matched(read_calibrations([(names, 1, 2)]), languages, codes)


@given(st.lists(st.lists(st.text("AB;#.e10 ", max_size=5) | st.floats() | st.none(), max_size=4), max_size=3))
def test_any_rows_are_read_or_refused(rows):
    try:
        found = read_calibrations(rows)
    except LexiphyloError as error:
        assert "\n" not in str(error)
    else:
        assert all(each.languages and 0 <= each.youngest <= each.oldest <= 10**6 for each in found)
