"""Which rows and columns are read as what."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.wordlist.lists import ACROSS, LONG, NAMES, ROWS, WORDS, said, transposed, triples

from lexiphylo.errors import LexiphyloError
from lexiphylo.wordlist.asjp_text import asjp_rows
from lexiphylo.wordlist.reading import read_wordlist

CLEAN = sorted(ROWS)
DOWN = transposed([["Language", *NAMES], *ACROSS[1:]])


@pytest.mark.parametrize(
    "header",
    [
        ("Lect_ID", "Concept_ID", "Form"),
        ("COUNTERPART_DOCULECT", "CONCEPT", "COUNTERPART"),
        ("language", "gloss", "reflex"),
    ],
)
def test_headings_of_published_databases(read, header):
    assert triples(read([header, *ROWS])) == CLEAN


def test_the_user_says_which_column_is_which(read):
    rows = [["Sprache", "Begriff", "Wort", "Language", "Tokens"], *([*row, "x", "k a"] for row in ROWS)]
    columns = {"language": "sprache", "concept": "Begriff", "word": "Wort"}
    assert triples(read(rows, columns=columns)) == CLEAN
    wide = [["Nr", "Begriff", *NAMES], *([f"a{row[0]}", *row] for row in ACROSS[1:])]
    assert triples(read(wide, columns={"concept": "Begriff"}, skip="Nr")) == CLEAN


def test_skipping_by_heading_or_number(read):
    assert read(ACROSS, skip=["ahu", "sun"]).words.select("language", "concept").n_unique() == 4 * 5
    assert read(ACROSS, skip="3").languages == ["Ahu", "Colo", "Dira", "Esku"]
    assert triples(read([[*LONG[0], "Tokens"], *([*row, "k a"] for row in ROWS)], skip="Tokens")) == CLEAN


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"skip": "Ahuu"}, "no row or column is headed 'Ahuu'"),
        ({"columns": {"loan": "Lehnwort"}}, "no row or column is headed 'Lehnwort'"),
        ({"columns": {"tongue": "Ahu"}}, "unknown kind of column 'tongue'"),
        ({"min_coverage": 80}, "from 0 to 1"),
    ],
)
def test_an_option_that_does_nothing_is_an_error(read, options, message):
    with pytest.raises(LexiphyloError, match=message):
        read(ACROSS, **options)


def test_a_misspelt_or_late_keyword_is_an_error(read):
    wordlist = read(LONG)
    assert read_wordlist(wordlist) is wordlist
    with pytest.raises(TypeError, match="ajsp"):
        read_wordlist(wordlist, ajsp=True)
    with pytest.raises(LexiphyloError, match="read already"):
        read_wordlist(wordlist, asjp=True)


def test_facts_about_languages_are_no_concepts(read):
    facts = [["fam", "gen", "lat", "lon", "iso"]]
    facts += [
        ["Xa", genus, f"-{n}.5", f"1{n}0", f"xa{'bcdef'[n]}"]
        for n, genus in enumerate(["UPPER"] * 2 + ["LOWER"] * 3)
    ]
    rows = [
        [row[0], *fact, *(cell.replace("ŋ", "N") for cell in row[1:])]
        for row, fact in zip(DOWN, facts, strict=True)
    ]
    wordlist = read(rows, asjp=True)
    assert triples(wordlist) == CLEAN
    assert said(wordlist, "column", "form", fate="left out") == [(name,) for name in facts[0]]
    assert wordlist.language_table.row(1) == ("Bena", None, -1.5, 110.0)
    assert "fam" in read(rows, asjp=True, include="fam").concepts


def test_glosses_are_no_languages(read):
    glosses = [["español", "mano", "agua", "fuego", "luna", "comer", "sol"], ["inglés", *WORDS]]
    numbered = [["Items", *(f"N{number}" for number in range(6))], *glosses, *DOWN[1:]]
    assert read(numbered, layout="languages-down").languages == NAMES
    assert "may be glosses: 'español'" in read([DOWN[0], glosses[0], *DOWN[1:]]).remarks[0]


def test_what_holds_words_is_read_whatever_its_heading(read):
    names = {"moon": "source", "sun": "note", "Bena": "Bena (source B)", "Colo": "Colo (Gloss 1990)"}
    wordlist = read([[names.get(cell, cell) for cell in row] for row in ACROSS])
    assert len(wordlist.words) == len(ROWS)
    for notes in (["loan", "rare", "old", "loan", "new"], ["from Lee 1990"] * 5, ["", "", "piŋa", "", ""]):
        assert triples(read([*ACROSS, ["note", *notes]])) == CLEAN
        assert triples(read(transposed([*transposed(ACROSS), ["Bena (source)", *notes, "rare"]]))) == CLEAN


def test_unheaded_numbers_are_left_out(read):
    rows = [
        [row[0], *(one for cell in row[1:] for one in (cell, "1" if n else ""))]
        for n, row in enumerate(ACROSS)
    ]
    wordlist = read(rows)
    assert triples(wordlist) == CLEAN
    assert said(wordlist, "column", "column", reason="numbers") == [(str(n),) for n in (3, 5, 7, 9, 11)]


def test_long_blocks_and_comments_above_the_header(read):
    scorer = "".join(f"{n}.K.C\t1.0\t-2.0\t0.5\n" for n in range(600))
    blocks = (
        f'# Wordlist\n<json>\n{{"a": "b,\n\n}}\n</json>\n<scorer id="x">\n{scorer}</scorer>\n'
        + "# note\n" * 600
    )
    wordlist = read(blocks + "\n".join(map("\t".join, LONG)), name="saved.qlc")
    assert triples(wordlist) == CLEAN
    assert said(wordlist, "word", "row")[0] == (str(blocks.count("\n") + 2),)


def test_a_long_cell_in_an_unused_column(read):
    assert triples(read([[*LONG[0], "NOTE"], [*ROWS[0], "so " * 100_000], *ROWS[1:]])) == CLEAN


def test_the_asjp_databases_text(read):
    lines = ["     2    28  1700", "(I4,20X,10A1)", "   1    hand", ""]
    for at, name in enumerate(NAMES):
        lines += [f"{name}{{Xa.UPPER|Xan,Upper@Xan}}", f" 1  -1{at}.25  160.50        2000   xaa   xab"]
        lines += [
            f"{n} {concept.title() if at else concept}\t{'%' * (n == 2)}{words[at]}, XXX // a, b"
            for n, (concept, words) in enumerate(WORDS.items(), start=1)
        ]
    wordlist = read(
        "\r\n".join([*lines, "7 dog\tXXX //", "8 leaf ka //"]).replace("ŋ", "N"), name="lists.txt"
    )
    assert triples(wordlist) == CLEAN
    assert wordlist.words.filter("loan")["concept"].to_list() == ["water"] * 5
    assert wordlist.language_table.row(2) == ("Colo", None, -12.25, 160.5)
    assert wordlist.rejected.select("form", "reason").rows() == [
        ("XXX", "no word"),
        ("8 leaf ka //", "no concept"),
    ]


@given(st.lists(st.text("1 2.-\t{}/aN,", max_size=12), max_size=8))
def test_every_line_of_asjp_text_keeps_its_number(lines):
    rows = asjp_rows("\n".join(["2 28", "AHU{Xa.UPPER}", *lines]))
    assert [bool(row) for row in rows[2:]] == [bool(line.strip()) for line in lines]


def test_one_language_takes_the_files_name(read):
    rows = [["Gloss", "IPA", "Notes"], *([concept, words[0], ""] for concept, words in WORDS.items())]
    assert triples(read(rows, name="Ahu.csv", for_tree=False)) == CLEAN[:6]
    assert triples(read([row[:2] for row in ACROSS], for_tree=False)) == CLEAN[:6]
    with pytest.raises(LexiphyloError, match="at least four languages"):
        read(rows)
