import csv
import io
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from tests.wordlist.workbooks import workbook

from lexiphylo.corpus.simulation.simulate import write_cldf
from lexiphylo.errors import LexiphyloError
from lexiphylo.sounds.transcription import tokenise
from lexiphylo.wordlist import grid, requirements
from lexiphylo.wordlist.reading import read_wordlist

NAMES = ["<b>x</b>", "=1+1", "O'odham (Pima), N.", '#Hoan; "ǂʼAmkoe" 中']
ACROSS = [
    ["Concept", *NAMES],
    ["eye", "", "mata", "mata", "maka"],
    ["water", "wai", "wai; danum", "waiʔ", "wai"],
    ["word", "NA", "nan", "null", "nala"],
    ["two", "duha", "duwa", "-", "dua"],
    ["stone", "batʃu", "batu", "batu", "?"],
    ["five", "lima", "limaː", "lima", "liman"],
]
DOWN = [["Language", *(row[0] for row in ACROSS[1:])], *list(map(list, zip(*ACROSS, strict=True)))[1:]]
WORDS = [
    (name, concept, form.strip())
    for concept, *cells in ACROSS[1:]
    for name, cell in zip(NAMES, cells, strict=True)
    for form in cell.split(";")
    if form not in "-?"
]
LONG = [["ID", "DOCULECT", "CONCEPT", "IPA"], *([number, *word] for number, word in enumerate(WORDS, 1))]


def text(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def essence(wordlist):
    return wordlist.words.select("language", "concept", "segments", "asjp")


def changed(rows, change, skip=1):
    return [rows[0], *([*row[:skip], *(cell and change(cell) for cell in row[skip:])] for row in rows[1:])]


def with_column(rows, *cells):
    return [[row[0], cell, *row[1:]] for row, cell in zip(rows, cells, strict=True)]


def spaced(word):
    return " ".join(tokenise(word))


@pytest.fixture
def clean(read):
    return essence(read(LONG))


def test_the_clean_list(read):
    wordlist = read(LONG)
    assert wordlist.languages == sorted(NAMES)
    assert wordlist.concepts == ["eye", "five", "stone", "two", "water", "word"]
    assert wordlist.words.filter(concept="word")["asjp"].to_list() == ["nala", "na", "nan", "null"]
    assert wordlist.words.filter(form="batʃu").row(0)[:5] == (
        "<b>x</b>",
        "stone",
        "batʃu",
        "b a tʃ u",
        "baCu",
    )
    assert len(wordlist.words) == len(WORDS)


SAVINGS = {
    "comma": text,
    "semicolon": lambda rows: text(rows, delimiter=";"),
    "tab": lambda rows: text(rows, delimiter="\t", lineterminator="\n"),
    "all quoted": lambda rows: text(rows, quoting=csv.QUOTE_ALL),
    "bare CR": lambda rows: text(rows, lineterminator="\r"),
    "byte-order mark": lambda rows: "\ufeff" + text(rows),
    "blank rows": lambda rows: text([one for row in rows for one in ([], [""] * len(row), row)]),
    "title": lambda rows: "My list, second draft\n\n" + text(rows, delimiter=";"),
    "padded title": lambda rows: text([["Word list"] + [""] * (len(rows[0]) - 1), *rows]),
    "margin": lambda rows: text([["", *row, ""] for row in rows]),
    "lower-case heading": lambda rows: text(
        [[one if one in NAMES else one.lower() for one in rows[0]], *rows[1:]]
    ),
    "rows reversed": lambda rows: text([rows[0], *rows[:0:-1]]),
    "header repeated": lambda rows: text([*rows[:3], rows[0], *rows[3:]]),
    "comments": lambda rows: (
        "# a, b, c, d, e\n@author: me\n" + text(rows, delimiter="\t") + "#\n#@sampa=IPA|TOKENS\n"
    ),
}


@pytest.mark.parametrize("rows", [LONG, ACROSS, DOWN], ids=["long", "across", "down"])
@pytest.mark.parametrize("saving", SAVINGS)
def test_every_way_of_saving(read, clean, rows, saving):
    assert_frame_equal(essence(read(SAVINGS[saving](rows))), clean)


FORMS = {
    "tokens": [
        ["doculect", "concept", "form", "tokens"],
        *([*word[:2], "x", spaced(word[2])] for word in WORDS),
    ],
    "CLDF forms": [
        ["ID", "Language_ID", "Parameter_ID", "Form", "Segments"],
        *([*row, ""] for row in LONG[1:]),
    ],
    "slashes": changed(LONG, "/{}/".format, skip=3),
    "brackets": changed(ACROSS, "[{}]".format),
    "segmented": changed(ACROSS, lambda cell: spaced(cell).replace("u", "ú/u")),
    "blank corner across": [["", *NAMES], *ACROSS[1:]],
    "concepts last": [[*row[1:], row[0]] for row in ACROSS],
    "header marked as a comment": [["# Concept", *NAMES], *ACROSS[1:]],
    "blank corner down": [["", *DOWN[0][1:]], *DOWN[1:]],
    "numbers and notes": [[n or "No.", *row, "see text" if n else "Notes"] for n, row in enumerate(ACROSS)],
    "a column of families": with_column(DOWN, "Family", "North", "North", "South", "South"),
    "a row of regions": [ACROSS[0], ["Region", "Bali", "Java", "Timor", "Flores"], *ACROSS[1:]],
    "families above a blank corner": [["", "North", "North", "South", "South"], ["", *NAMES], *ACROSS[1:]],
    "numbers above a blank corner": [["", 1, 2, 3, 4], ["", *NAMES], *ACROSS[1:]],
    "a column of categories": with_column(ACROSS, "Class", *["noun"] * 6),
    "a column of numbers": with_column(ACROSS, "Swadesh", 1, 2, "3a", 4, 5, 6),
    "one language's notes": with_column(ACROSS, "Notes on Pima", "", "a loan", "", "", "", ""),
    "spelling beside IPA": [
        ["Language", "Concept", "Word", "IPA transcription"],
        *([*w[:2], "x", w[2]] for w in WORDS),
    ],
    "an empty IPA column": [["Language", "Concept", "Form", "IPA"], *([*word, ""] for word in WORDS)],
    "concepts headed Word": [["Language", "Word", "Pronunciation"], *WORDS],
    "one concept in capitals": [[*row[:2], "EYE", row[3]] if row[0] == 1 else row for row in LONG],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form(read, clean, form):
    assert_frame_equal(essence(read(FORMS[form])), clean)


def test_name_and_branch_are_concepts_too(read):
    rows = [*ACROSS, ["name", "ŋaran", "aran", "haran", "ŋalan"], ["Branch", "daan", "daqan", "raan", "laa"]]
    for saved in (rows, changed(rows, str.capitalize)):
        assert {"name", "Branch"} < set(read(saved).concepts)


def test_remarks(read):
    spelt = [*LONG, *([0, "Spelt", row[0], "chung"] for row in ACROSS[1:])]
    assert read(spelt).remarks[0].endswith("may be spelling: 'Spelt'.")
    longer = [
        *LONG,
        *([0, name, concept + "s", form] for name, concept, form in WORDS),
        [0, "Typo", "eye", "ka"],
    ]
    longer += ([0, name, "sun", "ari"] for name in NAMES)
    assert read(longer).remarks[0].endswith("hard to place: 'Typo'.")
    assert read([*ACROSS, ACROSS[1]]).remarks[0].endswith("taken as synonyms: 'eye'.")
    assert read(FORMS["a column of families"]).remarks == (
        "Not read as words: 'Family'; --include NAME reads one.",
    )


def test_lingpy_files_do_not_quote(read):
    lines = ["ID\tDOCULECT\tCONCEPT\tIPA\tNOTE", *(f'{n}\tL{n}\teye\tmata\t"unclosed' for n in range(4))]
    assert len(read("\n".join(lines)).words) == 4


def test_frames(clean):
    pandas = pytest.importorskip("pandas")
    tokens = [(*word[:2], tokenise(word[2])) for word in WORDS]
    for frame in (
        pl.DataFrame(tokens, schema=["language", "concept", "segments"], orient="row"),
        pandas.DataFrame(ACROSS[1:], columns=ACROSS[0]).replace("", None).set_index("Concept"),
    ):
        assert_frame_equal(essence(read_wordlist(frame)), clean)
    for frame in (pl.DataFrame(), pandas.Series(["mata"])):
        with pytest.raises(LexiphyloError):
            read_wordlist(frame)


def test_workbooks(tmp_path, clean):
    path = workbook(tmp_path / "a.xlsx", notes=[["Collected in 1990"]], words=ACROSS, empty=[])
    assert_frame_equal(essence(read_wordlist(path)), clean)
    assert read_wordlist(path).remarks == ("Read the sheet 'words', and not 'notes'.",)
    path = workbook(tmp_path / "faulty.xlsx", new=REFUSALS["appear twice"], old=ACROSS)
    with pytest.raises(LexiphyloError, match=r"sheet 'new'.*appear twice.*--sheet"):
        read_wordlist(path)
    path = workbook(tmp_path / "b.xlsx", old=ACROSS, new=LONG)
    assert_frame_equal(essence(read_wordlist(path, sheet="new")), clean)
    with pytest.raises(LexiphyloError, match="choose one with --sheet"):
        read_wordlist(path)


def test_cldf_keeps_its_names_and_needs_no_glottocodes(tmp_path, clean):
    forms = [
        (n, NAMES.index(name), concept, form, spaced(form)) for n, (name, concept, form) in enumerate(WORDS)
    ]
    tables = {
        "FormTable": [
            ("ID", "Language_ID", "Parameter_ID", "Form", "Segments"),
            *forms,
            ("p", 9, "eye", "ma", "m a"),
        ],
        "LanguageTable": [
            ("ID", "Name", "Glottocode"),
            *((n, name, "" if n else "abcd1234") for n, name in enumerate(NAMES)),
            (9, "Proto-X", ""),
        ],
    }
    write_cldf(tmp_path, "Wordlist", "Toy", tables)
    wordlist = read_wordlist(tmp_path)
    assert_frame_equal(essence(wordlist), clean)
    assert wordlist.glottocodes == {NAMES[0]: "abcd1234"}
    assert wordlist.rejected["reason"].to_list() == ["reconstruction"]
    assert (
        "Proto-X" in read_wordlist(tmp_path / "cldf" / "cldf-metadata.json", reconstructions=True).languages
    )


def test_asjp_only_when_the_user_says_so(read, clean):
    rows = changed(
        ACROSS, lambda cell: cell.replace("tʃ", "C").replace("ʔ", "7").replace("ː", "").replace("NA", "na")
    )
    assert read(rows, asjp=True).words["asjp"].equals(clean["asjp"])
    with pytest.raises(LexiphyloError, match="give --asjp"):
        read(rows)


def test_bad_words_are_listed_and_stop_nothing(read, clean):
    bad = ["ta" * 33, "ta" * 2000, "§", "рыбы", "#NAME?", "-", "eau [o]"]
    wordlist = read([*LONG, *([0, NAMES[0], "eye", form] for form in bad), [0, "", "eye", "ka"]])
    assert_frame_equal(essence(wordlist), clean)
    assert wordlist.rejected["reason"].to_list() == [
        "more than 64 sounds",
        "more than 2,000 characters",
        "no known sound",
        "mostly unknown letters",
        "spreadsheet error",
        "no word",
        "IPA or comment in brackets; use /IPA/ or (comment)",
        "no language",
    ]
    assert wordlist.rejected["row"][0] == str(len(LONG) + 1)
    assert wordlist.unknown_segments.rows() == [("ы", 2), ("§", 1), ("б", 1)]


UNRELATED = [["", "A", "B", "C", "D"], *([f"c{one}", *(one + vowel for vowel in "aeiu")] for one in "ptkm")]
REFUSALS = {
    "at least four languages": [row[:4] for row in ACROSS],
    "no usable word for 'Empty'": [[*ACROSS[0], "Empty"], *([*row, "?"] for row in ACROSS[1:])],
    "no concept is shared between 'Apart'": [*LONG, [0, "Apart", "sago", "ka"]],
    "across or down: head its first column": UNRELATED,
    "words suggest the reverse": [["Language", *NAMES], *ACROSS[1:]],
    "appear twice": [[*row, row[1]] for row in ACROSS],
    "column 6 has no heading": [[*ACROSS[0], ""], *([*row, "ka"] for row in ACROSS[1:])],
    "row 2 has more cells": [LONG[0], [*LONG[1], "maka"], *LONG[2:]],
    "no heading for the word": [["ID", "DOCULECT", "CONCEPT", "Wort"], *LONG[1:]],
    "headings .* are unknown": [["Sprache", "Begriff", "Wort"], *WORDS],
    "several columns are headed 'IPA'": [[*row, row[3]] for row in LONG],
    "differ only in case": [*LONG, [0, NAMES[2].upper(), "eye", "ka"]],
    "'Pima', 'Ｐima.' differ only": [*LONG, [0, "Pima", "eye", "ka"], [0, "Ｐima.", "two", "ka"]],
    "merged cells": [LONG[0], *([*row[:2], row[2] if row[0] % 2 else "", row[3]] for row in LONG[1:])],
    "'Russian' is not in IPA": [*LONG, *([0, "Russian", row[0], "глаз"] for row in ACROSS[1:])],
    r"symbols that are not IPA, such as '\?'": changed(ACROSS, lambda cell: cell.replace("a", "a??")),
    "'NA' is the word for 6 concepts": [*LONG, *([0, "Sparse", row[0], "NA"] for row in ACROSS[1:])],
    "'Dialect' divides": [["Language", "Concept", "IPA", "Dialect"], *([*w, d] for w in WORDS for d in "NS")],
    "only one column": "eye mata maka\nwater wai wai\n",
    "is empty": "\n,,\n",
    "not UTF-8": text(LONG).encode("utf-16"),
    "row 2: .*quotation marks": 'Concept,A,B,C,D\neye,"ma,ma,ma,ma\ntwo,du,du,du,du\n',
    "has 125 words for 'eye'": [
        *LONG,
        *([0, "Rich", "eye", f"{a}a{b}a{c}"] for a in "ptkmn" for b in "ptkmn" for c in "ptkmn"),
    ],
    "more than 2,000 languages": [LONG[0], *([n, f"L{n}", "eye", "ka"] for n in range(2001))],
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_message_names_the_cause(read, message):
    with pytest.raises(LexiphyloError, match=message) as caught:
        read(REFUSALS[message])
    assert "\n" not in str(caught.value)


def test_the_layout_can_be_given(read):
    assert read(UNRELATED, layout="languages-across").languages == list("ABCD")
    assert read(UNRELATED, layout="languages-down").concepts == list("ABCD")


def test_other_limits_and_damaged_workbooks(read, monkeypatch):
    with pytest.raises(LexiphyloError, match="not a readable workbook"):
        read(LONG, name="list.xlsx")
    monkeypatch.setattr(requirements, "MAX_WORDS_PER_CONCEPT", 4)
    with pytest.raises(LexiphyloError, match="'water' has 5 words"):
        read(LONG)
    monkeypatch.setattr(grid, "MAX_LINES", 10)
    with pytest.raises(LexiphyloError, match="more than 10 lines"):
        read(LONG)
    monkeypatch.setattr(grid, "MAX_BYTES", 100)
    with pytest.raises(LexiphyloError, match="holds more than"):
        read(LONG)


def test_the_example_reads_without_remark():
    wordlist = read_wordlist(Path(__file__).parents[2] / "examples" / "europe.csv")
    assert wordlist.summary() == ["Read 487 words in 12 languages for 40 concepts."]


@given(
    st.lists(st.tuples(st.integers(0, 400), st.text(',;\t"\n#@/[ aʃ', max_size=3)), max_size=4),
    st.sampled_from([LONG, ACROSS, DOWN]),
)
def test_damaged_text_gives_words_or_a_message(tmp_path_factory, edits, rows):
    content = text(rows)
    for position, inserted in edits:
        content = content[:position] + inserted + content[position + 1 :]
    path = tmp_path_factory.mktemp("damaged") / "list.csv"
    path.write_text(content, encoding="utf-8")
    try:
        assert len(read_wordlist(path).languages) >= 4
    except LexiphyloError as error:
        assert str(error).startswith(str(path))
