import json
import unicodedata

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.wordlist.lists import ACROSS, IDS, LONG, NAMES, ROWS, dataset, said, save, transposed, triples
from typer.testing import CliRunner

from lexiphylo.cli.read import app
from lexiphylo.corpus.lexibank import read_dataset
from lexiphylo.errors import LexiphyloError
from lexiphylo.sounds.tokens import read_token
from lexiphylo.wordlist.account import totals
from lexiphylo.wordlist.reading import read_wordlist


def test_merged_rows_and_concepts_are_counted_and_named(tmp_path):
    rows = [*ROWS, *ROWS[:3], ["Ahu", "palm", "tela"]]
    wordlist = read_wordlist(dataset(tmp_path, rows, IDS | {"palm": IDS["hand"]}))
    assert totals(wordlist.account)["row"] == {"used": 31, "merged": 3, "left out": 0}
    assert said(wordlist, "word", "row", "reason", fate="merged")[0] == ("31", "the same word as in row 1")
    assert said(wordlist, "concept", "concept", "reason", fate="merged") == [("palm", "into HAND")]
    assert wordlist.summary()[1].startswith("Merged 3 words")
    assert wordlist.summary()[2] == "Merged 1 concept: 'palm' into HAND."


def test_a_concept_without_a_concepticon_gloss_keeps_its_name(tmp_path):
    assert read_wordlist(dataset(tmp_path, glosses=False)).concepts == sorted(IDS)
    assert set(read_dataset(tmp_path).entries["concept"]) == set(IDS)


def test_a_name_in_two_normal_forms_is_one(read):
    spellings = [unicodedata.normalize(form, "Éwé") for form in ("NFC", "NFD")]
    wordlist = read([*LONG, [spellings[0], "sun", "la"], [spellings[1], "eat", "ma"]])
    assert wordlist.languages == [*NAMES, spellings[0]]
    assert said(wordlist, "language", "language", fate="merged") == [(spellings[1],)]
    assert spellings[1] in read([*LONG, [spellings[1], "eat", "ma"]]).languages


def test_every_language_left_out_is_named(tmp_path):
    starred = [["Fala", concept, "*" * (at > 1) + "ka"] for at, concept in enumerate(IDS)]
    protos = [[f"Proto-{number}", "sun", "*la"] for number in range(12)]
    wordlist = read_wordlist(dataset(tmp_path, [*ROWS, *starred, *protos]))
    assert wordlist.languages == [*NAMES, "Fala"]
    assert said(wordlist, "language", "language", "reason", fate="left out") == [
        (row[0], "reconstruction") for row in protos
    ]
    assert "'Proto-11'; --reconstructions" in "".join(wordlist.summary())
    assert "Proto-3" in read_wordlist(tmp_path, include="Proto-3").languages


CELLS = st.sampled_from(
    ["", "?", "ka", "ka, ka", "kama; pu", "ta'a", "§", "tдo", "#REF!", "a [b]", "ma⁵⁵-ŋa"]
)


@settings(max_examples=40)
@given(
    st.sampled_from(["long", "across", "down"]),
    st.lists(
        st.tuples(st.sampled_from(["Hand", "dog", "sun", ""]), st.lists(CELLS, min_size=5, max_size=5)),
        max_size=1,
    ),
    st.lists(CELLS, min_size=5, max_size=5),
    st.sampled_from(
        [{}, {"drop_languages": "Esku"}, {"min_concept_coverage": 0.7}, {"drop_concepts": "eat"}]
    ),
)
def test_the_account_adds_up(tmp_path_factory, layout, more, last, options):
    wide = [*ACROSS, *([concept, *cells] for concept, cells in more), ["star", *last]]
    grid = {
        "long": [
            LONG[0],
            *([name, row[0], cell] for row in wide[1:] for name, cell in zip(NAMES, row[1:], strict=True)),
        ],
        "across": wide,
        "down": transposed([["Language", *NAMES], *wide[1:]]),
    }[layout]
    grid = [
        ["A title"],
        [],
        [*grid[0], "ID"],
        *([*row, str(at)] for at, row in enumerate(grid[1:])),
        ["# the end"],
    ]
    wordlist = read_wordlist(save(tmp_path_factory.mktemp("account") / "list.csv", grid), **options)
    account, counts = wordlist.account, totals(wordlist.account)

    assert counts["word"]["used"] == len(wordlist.words)
    assert counts["word"]["left out"] == len(wordlist.rejected)
    assert (counts["language"]["used"], counts["concept"]["used"]) == (
        len(wordlist.languages),
        len(wordlist.concepts),
    )
    assert sorted(said(wordlist, "language", "language")) == [(name,) for name in NAMES]
    assert account.filter(pl.col("fate") != "used")["reason"].null_count() == 0

    filled = {(str(r), str(c)) for r, row in enumerate(grid, 1) for c, cell in enumerate(row, 1) if cell}
    for axis, unit in enumerate(("row", "column")):
        assert sorted(account.filter(unit=unit)[unit]) == sorted({place[axis] for place in filled})
    # Each cell gave words, or lies in a line that is named as holding none.
    lines = account.filter(pl.col("unit") != "word", pl.col("form").is_not_null())
    cells = set(said(wordlist, "word", "row", "column"))
    assert all(place in cells or place[0] in lines["row"] or place[1] in lines["column"] for place in filled)
    for tokens, classes in wordlist.words["tokens", "asjp"].iter_rows():
        assert "".join(read_token(token).classes for token in tokens.split()) == classes


def run(*arguments):
    result = CliRunner().invoke(app, ["read", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def test_the_read_command(tmp_path):
    path = save(tmp_path / "list.csv", [["Sprache", "CONCEPT", "IPA"], *ROWS, ["=1+1", "sun", "§"]])
    names = save(tmp_path / "names.txt", "Ahu\nBena\n=1+1\n")
    options = ["--column", "language=Sprache", "--languages", f"@{names}", "--drop-concepts", "eat,fire"]
    found = json.loads(run(path, *options, "--json", "--out", tmp_path / "out"))
    assert (found["languages"], found["words"]) == (["Ahu", "Bena"], 8)
    assert found["totals"]["language"] == {"used": 2, "merged": 0, "left out": 4}
    assert "Left out 1 language (no known sound): '=1+1'." in run(path, *options)
    assert ",=1+1" not in (tmp_path / "out" / "account.csv").read_text("utf-8")
    again = read_wordlist(tmp_path / "out" / "words.csv", for_tree=False)
    assert triples(again) == sorted(
        row for row in ROWS if row[0] in NAMES[:2] and row[1] not in ("eat", "fire")
    )
    with pytest.raises(LexiphyloError, match="names no heading"):
        run(path, "--column", "Sprache")
