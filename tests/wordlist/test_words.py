"""Tokens, the list's own judgements, and profiles."""

import pytest
from tests.wordlist.lists import ACROSS, LONG, NAMES, ROWS, WORDS, dataset, said, save, triples

from lexiphylo.corpus.lexibank import read_dataset
from lexiphylo.errors import LexiphyloError
from lexiphylo.wordlist.reading import read_wordlist

SEGMENTED = [[name, concept, " ".join(word)] for name, concept, word in ROWS]


def of(wordlist, concept, *columns):
    return wordlist.words.filter(concept=concept).select(columns).rows()


def house(*cells):
    return [[name, "house", *more] for name, more in zip(NAMES, cells, strict=False)]


def test_a_table_a_dataset_and_a_job_read_segments_alike(read, tmp_path):
    words = ["t o.m/ŋ ⁵⁵ + p ai", "t.ó/o m", "t o./o .j/j", "t o ’ o", "7 ɝ ƙ"]
    rows = [*SEGMENTED, *house(*([word] for word in words))]
    expected = list(zip([*words[:4], "7/ʔ ɝ ƙ"], ["toNpai", "tom", "toy", "to7o", "7Ik"], strict=True))
    assert of(read([["DOCULECT", "CONCEPT", "TOKENS"], *rows]), "house", "tokens", "asjp") == expected
    folder = dataset(tmp_path / "toy", rows, {"house": "1252"})
    assert of(read_wordlist(folder), "house", "tokens", "asjp") == expected
    assert read_dataset(folder).entries["asjp"].to_list() == [classes for _, classes in expected]


def test_a_glottal_stop_typed_as_7_or_an_apostrophe(read):
    wordlist = read([*LONG, *house(["7uma"], ["u7ma"], ["u'a"], ["'uma"], ["uʔa"])])
    assert of(wordlist, "house", "asjp") == [("7uma",), ("u7ma",), ("u7a",), ("7uma",), ("u7a",)]
    assert len(said(wordlist, "word", "row", reason="7 or an apostrophe read as ʔ")) == 4


def test_but_not_where_it_is_a_tone_or_stress(read):
    rows = [
        [name, concept, {"Ahu": f"{word}3", "Bena": f"'{word}"}.get(name, word)]
        for name, concept, word in ROWS
    ]
    wordlist = read([LONG[0], *rows, *house(["u7ma1"], ["u'a"])])
    assert of(wordlist, "house", "tokens") == [("u 7 m a 1",), ("u a",)]
    assert said(wordlist, "word", "reason", form="u'a") == [("an apostrophe taken for stress",)]


def test_each_shortened_word_is_listed_with_its_row(read):
    wordlist = read([*LONG, *house(["tдoː"], ["ta3a"])])
    assert said(wordlist, "word", "row", "column", "form", "reason")[-2:] == [
        ("32", "3", "tдoː", "unknown symbols skipped"),
        ("33", "3", "ta3a", "digits taken for tones, which few words have"),
    ]
    assert any("'tдoː' (row 32)" in line for line in wordlist.summary())


def test_sets_alignments_and_loans_of_a_table(read):
    header = ["DOCULECT", "CONCEPT", "TOKENS", "COGID", "ALIGNMENT", "BORROWED"]
    rows = house(
        ["t o m", "7", "t o m ( - )", ""],
        ["t ó/o", "7.0", "t o - -", "0"],
        ["p a", "0", "", "yes"],
        ["p a", "-8", "p e - -", ""],
        ["p a", "", "", "Malay"],
    )
    wordlist = read([header, *SEGMENTED, *rows])
    assert of(wordlist, "house", "given_sets", "given_alignment", "loan") == [
        (["7"], "t o m -", False),
        (["7"], "t ó/o - -", False),
        (None, None, True),
        (None, None, True),
        (None, None, False),
    ]
    assert said(wordlist, "word", "reason", row="35")[0][0].startswith("alignment not used")
    assert "'Malay'" in wordlist.remarks[0]


def test_partial_sets(read):
    rows = house(["t o + m a", "1 2", "5"], ["t o + k a", "1 0", "5"], ["t o", "1 2", "6"], ["p a", "0", "0"])
    table = [["DOCULECT", "CONCEPT", "TOKENS", "COGIDS", "COGID"], *SEGMENTED, *rows]
    partial = [["1", "2"], ["1", None], None, None]
    assert of(read(table, skip="COGID"), "house", "given_sets") == [(one,) for one in partial]
    whole = [["5"], ["5"], ["6"], None]
    assert of(read(table), "house", "given_sets", "given_partial_sets") == list(
        zip(whole, partial, strict=True)
    )


def test_sets_that_only_number_the_concepts_are_no_judgements(read):
    rows = [["DOCULECT", "CONCEPT", "TOKENS", "COGID", "ALIGNMENT"]]
    rows += [[*row, at // 5 + 1, row[2]] for at, row in enumerate(SEGMENTED)]
    assert read(rows).words.select("given_sets", "given_alignment").count().row(0) == (0, 0)
    assert read(rows, columns={"cognates": "COGID"}).words["given_alignment"].count() == len(ROWS)
    # The concepts are numbered in sorted order, and the user has judged one since.
    for row in rows[1:]:
        row[3] = "1 000" if row[:2] == ["Ahu", "sun"] else sorted(WORDS).index(row[1]) + 1
    judged = read(rows).words.drop_nulls("given_sets")
    assert judged["concept", "given_sets"].rows() == [("sun", ["1000"]), *[("sun", ["5"])] * 4]


def test_segmented_and_unsegmented_words_in_one_list(read):
    mixed = house(["toma"], ["t o m a"], ["ai"])
    assert of(read([LONG[0], *SEGMENTED, *mixed]), "house", "tokens") == [("t o m a",)] * 2 + [("ai",)]
    assert of(read([*LONG, *mixed]), "house", "tokens") == [("t o m a",)] * 2 + [("a i",)]


def test_judgements_and_credit_of_a_dataset(tmp_path):
    rows = [*house(["t o + m a"], ["m a + t o"], ["t o"], ["t o"]), *ROWS]
    cognates = [
        ("ID", "Form_ID", "Cognateset_ID", "Morpheme_Index", "Cognate_Detection_Method"),
        *[
            (1, 1, "b", 2, "expert"),
            (2, 1, "a", 1, "expert"),
            (3, 2, "b", 1, "expert"),
            (4, 2, "0", 2, "expert"),
        ],
        *[(5, 3, "a", 1, "expert"), (6, 4, "a", 1, "lexstat")],
    ]
    wordlist = read_wordlist(dataset(tmp_path / "toy", rows, CognateTable=cognates))
    assert of(wordlist, "house", "given_sets") == [(["a", "b"],), (["b", None],), (["a"],), (None,)]
    assert wordlist.sources.select("source", "title", "words").row(0) == ("toy", "A title", 34)
    assert "by/4.0" in wordlist.sources["licence"][0]
    assert wordlist.concept_table.row(0) == ("EAT", "1336")


def test_names_escaped_for_a_spreadsheet_come_back(read):
    wordlist = read([*LONG, ["'=x", "hand", "'-ka"]])
    assert wordlist.words.row(0)[:4] == ("=x", "hand", "-ka", "k a")


PROFILE = "Grapheme\tIPA\nng\tŋ\nc\tk\n^h\tNULL\nhh\th\nx\tk s\n" + "".join(
    f"{x}\t{x}\n" for x in "abefilmnoprstu"
)


def spell(word):
    return word.replace("ŋ", "ng").replace("k", "c").replace("h", "hh").title()


def test_a_profile_turns_spelling_into_segments(read, tmp_path):
    profile = save(tmp_path / "profile.tsv", PROFILE.replace("^h\t", "^w\t"))
    rows = [LONG[0], *([name, concept, spell(word)] for name, concept, word in ROWS)]
    assert triples(read(rows, profile=profile)) == sorted(ROWS)
    wordlist = read([*rows, *house(["waxa-ngo, ta pa"], ["taqa"])], profile=profile)
    assert of(wordlist, "house", "form", "tokens") == [
        ("waxa-ngo", "a k s a + ŋ o"),
        ("ta pa", "t a + p a"),
        ("taqa", "t a <q> a"),
    ]
    assert wordlist.unknown_segments.rows() == [("<q>", 1)]


def test_a_folder_has_a_profile_for_each_language_that_needs_one(read, tmp_path):
    (folder := tmp_path / "profiles").mkdir()
    save(folder / "Ahu.tsv", PROFILE)
    assert triples(
        read([ACROSS[0], *([row[0], spell(row[1]), *row[2:]] for row in ACROSS[1:])], profile=folder)
    ) == sorted(ROWS)
    save(folder / "Ahuu.tsv", PROFILE)
    with pytest.raises(LexiphyloError, match=r"'Ahuu\.tsv'.*is for no language"):
        read(ACROSS, profile=folder)


@pytest.mark.parametrize(
    ("profile", "message"),
    [
        ("a\ta\n", "not an orthography profile"),
        (PROFILE + "c\tts\n", "two readings"),
        (PROFILE + "z\t\n", "has no IPA"),
    ],
)
def test_faulty_profiles(read, tmp_path, profile, message):
    with pytest.raises(LexiphyloError, match=message):
        read(LONG, profile=save(tmp_path / "profile.tsv", profile))
