import json
import zipfile

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from lexiphylo.corpus.cldf import dataset_files, open_cldf
from lexiphylo.corpus.lexibank import read_dataset
from lexiphylo.corpus.selection import evaluation_subset, unify_concepts
from lexiphylo.corpus.simulation.simulate import write_cldf
from lexiphylo.errors import LexiphyloError

FORMS = [
    ("1", "a", "1", "mata", "m a t a"),
    ("02", "b", "1", "maka", "m a k a"),
    ("3", "a", "2", "su", "s u"),
]
LANGUAGES = [("a", "Alpha", "alph1234"), ("b", "Beta", "beta1234"), ("c", "Gamma", "")]
PARAMETERS = [("1", "eye", "1248", "EYE"), ("2", "water", "948", "WATER"), ("3", "sago", "", "")]


def write(folder, forms=FORMS, cognates=None, languages=LANGUAGES, parameters=PARAMETERS, more=()):
    tables = {
        "FormTable": [("ID", "Language_ID", "Parameter_ID", "Form", "Segments", *more), *forms],
        "LanguageTable": [("ID", "Name", "Glottocode"), *languages],
        "ParameterTable": [("ID", "Name", "Concepticon_ID", "Concepticon_Gloss"), *parameters],
    }
    if cognates is not None:
        rows = [(number, *row, "expert")[:4] for number, row in enumerate(cognates)]
        tables["CognateTable"] = [("ID", "Form_ID", "Cognateset_ID", "Cognate_Detection_Method"), *rows]
    write_cldf(folder, "Wordlist", "A title", tables)
    return folder


def edit(path, *replacements):
    text = path.read_text(encoding="utf-8")
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    path.write_text(text, encoding="utf-8")


def sets(folder, **options):
    return read_dataset(write(folder, **options)).entries["cognate_sets"].to_list()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "toy"


def test_entries_and_credit(folder):
    dataset = read_dataset(write(folder, cognates=[("02", "7")]))
    assert dataset.entries.row(1, named=True) == {
        "form_id": "02",
        "doculect": "b",
        "language": "beta1234",
        "concept": "EYE",
        "concepticon_id": "1248",
        "form": "maka",
        "segments": "m a k a",
        "asjp": "maka",
        "cognate_sets": ["toy:1248:7"],
    }
    assert (dataset.name, dataset.title) == ("toy", "A title")
    assert "by/4.0" in dataset.licence


def test_files_and_columns_may_have_any_name(folder):
    clean = read_dataset(write(folder)).entries
    cldf = folder / "cldf"
    renamed = [("Segments", "Laute"), ("Language_ID", "Sprache")]
    edit(cldf / "forms.csv", *renamed)
    edit(cldf / "languages.csv", ("Glottocode", "Name2"))
    edit(cldf / "cldf-metadata.json", *renamed, ("forms.csv", "words.txt"), ("Glottocode", "Name2"))
    (cldf / "forms.csv").rename(cldf / "words.txt")
    (cldf / "cldf-metadata.json").rename(cldf / "about.json")
    (cldf / "a-report.json").write_text("[]")
    assert_frame_equal(read_dataset(folder).entries, clean)
    assert [path.name for path in dataset_files(folder)] == [
        "about.json",
        "words.txt",
        "languages.csv",
        "parameters.csv",
    ]


def test_declared_dialect_separator_and_null(folder):
    clean = read_dataset(write(folder)).entries
    path = folder / "cldf" / "cldf-metadata.json"
    metadata = json.loads(path.read_text())
    metadata["tables"][0]["dialect"] = {"delimiter": "\t"}
    metadata["tables"][0]["tableSchema"]["columns"][4] |= {"separator": "|", "null": ["NA"]}
    path.write_text(json.dumps(metadata))
    edit(folder / "cldf" / "forms.csv", (",", "\t"), (" ", "|"), ("s|u\n", "s|u\n4\ta\t2\tx\tNA\n\n"))
    dataset = read_dataset(folder)
    assert_frame_equal(dataset.entries, clean)
    assert dataset.rejected.rows() == [("4", "no segments")]


def test_zipped_table(folder):
    clean = read_dataset(write(folder)).entries
    plain = folder / "cldf" / "forms.csv"
    with zipfile.ZipFile(plain.with_name("forms.csv.zip"), "w") as archive:
        archive.write(plain, "forms.csv")
    plain.unlink()
    assert_frame_equal(read_dataset(folder).entries, clean)
    assert dataset_files(folder)[1].name == "forms.csv.zip"


def test_newlines_crlf_long_cells_and_words_that_look_missing(folder):
    forms = [
        ("1", "a", "1", "NA", "n a", 'two\nlines, "quoted"'),
        ("2", "a", "2", "null", "n u l", "x" * 500_000),
    ]
    write(folder, forms, more=["Comment"])
    assert b"\r\n" in (folder / "cldf" / "forms.csv").read_bytes()
    assert read_dataset(folder).entries.select("form", "asjp").rows() == [("NA", "na"), ("null", "nul")]


def test_lines_may_end_in_a_bare_carriage_return(folder):
    clean = read_dataset(write(folder, cognates=[("02", "7")])).entries
    for path in folder.glob("cldf/*.csv"):
        path.write_bytes(path.read_bytes().replace(b"\r\n", b"\r"))
    assert_frame_equal(read_dataset(folder).entries, clean)


def test_a_judgement_must_refer_to_a_form_though_it_may_be_a_rejected_one(folder):
    assert sets(folder, forms=[FORMS[0], ("2", "a", "1", "x", "")], cognates=[("2", "7")]) == [[]]
    with pytest.raises(LexiphyloError, match=r"forms '1\.0', which forms\.csv lacks"):
        sets(folder, cognates=[("1.0", "7"), ("3", "7")])


def test_a_judgement_of_a_deleted_form_is_rejected(folder):
    dataset = read_dataset(write(folder, cognates=[("1", "7"), ("99", "7")]))
    assert dataset.rejected.rows() == [("99", "cognate row without its form")]
    assert dataset.entries["cognate_sets"].list.len().to_list() == [1, 0, 0]


def test_each_row_left_out_has_a_reason(folder):
    forms = [
        ("1", "a", "1", "x", ""),
        ("2", "c", "1", "x", "k a"),
        ("3", "a", "3", "x", "k a"),
        ("4", "a", "1", "x", "? ⁵⁵ +"),
        ("5", "a", "1", "x", "a " * 65),
        ("6", "a", "1", "x", "a " * 64),
        ("7", "nobody", "1", "x", "k a"),
    ]
    dataset = read_dataset(write(folder, forms))
    assert dataset.entries["form_id"].to_list() == ["6"]
    assert dataset.rejected.rows() == [
        ("1", "no segments"),
        ("2", "no glottocode"),
        ("3", "no Concepticon id"),
        ("4", "no known sound"),
        ("5", "more than 64 sounds"),
        ("7", "no glottocode"),
    ]
    assert dataset.unknown_segments.rows() == [("?", 1)]


@pytest.mark.parametrize(
    ("name", "form", "is_reconstruction"),
    [
        ("Proto-Beta", "ka", True),
        ("PROTO_BETA", "ka", True),
        ("*PLB", "ka", True),
        ("Old Beta", "*ka", True),
        ("*D20B_Vamba_1919", "ka", False),
    ],
)
def test_reconstructions_are_left_out_by_default(folder, name, form, is_reconstruction):
    write(folder, [FORMS[0], ("9", "b", "1", form, "k a")], languages=[LANGUAGES[0], ("b", name, "beta1234")])
    assert read_dataset(folder).rejected.rows() == [("9", "reconstruction")] * is_reconstruction
    assert len(read_dataset(folder, reconstructions=True).entries) == 2


def test_parameters_of_one_concept_are_pooled(folder):
    write(folder, parameters=[PARAMETERS[0], ("2", "eye (polite)", "1248", "EYE")])
    assert set(read_dataset(folder).entries["concept"]) == {"EYE"}


@pytest.mark.parametrize("cognate_set", ["", "0", "0.0", "-3", "-3.0", "eye--1", "eye--"])
def test_ids_that_are_no_judgement(folder, cognate_set):
    assert sets(folder, cognates=[("1", cognate_set), ("02", "eye-10")]) == [[], ["toy:1248:eye-10"], []]


def test_sets_are_keyed_on_dataset_and_concept(tmp_path):
    reused = [("1", "5"), ("02", "5"), ("3", "5")]
    here, there = sets(tmp_path / "here", cognates=reused), sets(tmp_path / "there", cognates=reused)
    assert here[0] == here[1] != here[2]
    assert here[0] != there[0]


def test_several_sets_never_multiply_a_form(folder):
    assert sets(folder, cognates=[("1", "2"), ("1", "1"), ("1", "2")]) == [
        ["toy:1248:1", "toy:1248:2"],
        [],
        [],
    ]


def test_only_expert_judgements_count(folder):
    assert sets(folder, cognates=[("1", "1"), ("1", "2", "lexstat"), ("3", "3", "")]) == [
        ["toy:1248:1"],
        [],
        [],
    ]


def test_a_cognacy_column_is_no_judgement(folder):
    assert sets(folder, forms=[(*form, "1") for form in FORMS], more=["Cognacy"]) == [[], [], []]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cldf-metadata.json", b'{"tables": ', "cldf-metadata.json is damaged"),
        ("cldf-metadata.json", None, "holds no CLDF metadata"),
        ("forms.csv", None, "forms.csv is missing"),
        ("forms.csv", b"", "forms.csv is damaged"),
        ("forms.csv", b"ID,\xff\xfe", "forms.csv is damaged"),
        ("forms.csv", b"ID,Form\n1,a,b,c\n", "forms.csv is damaged"),
        ("forms.csv", b"ID,Form\n1,a\n", "has no languageReference column"),
        ("languages.csv", b"ID,Name,Code\na,A,alph1234\n", "declares as 'Glottocode'"),
        ("languages.csv", b"ID,Name,Glottocode\na,A,\na,B,\n", "repeats the ids 'a'"),
    ],
)
def test_damage_gets_one_line(folder, name, content, message):
    path = write(folder) / "cldf" / name
    path.unlink() if content is None else path.write_bytes(content)
    with pytest.raises(LexiphyloError, match=message) as caught:
        read_dataset(folder)
    assert "\n" not in str(caught.value)


def test_bad_zip_missing_folder_and_table_outside(folder):
    with pytest.raises(LexiphyloError, match="does not exist"):
        read_dataset(folder)
    (write(folder) / "cldf" / "forms.csv").rename(folder / "cldf" / "forms.csv.zip")
    with pytest.raises(LexiphyloError, match="zip is damaged"):
        read_dataset(folder)
    edit(folder / "cldf" / "cldf-metadata.json", ("forms.csv", "../forms.csv"))
    with pytest.raises(LexiphyloError, match="outside its folder"):
        read_dataset(folder)


@given(st.lists(st.text('ab,"\n ʃ#', min_size=1).map(str.strip).filter(bool), max_size=5))
def test_any_cells_come_back(tmp_path_factory, cells):
    folder = tmp_path_factory.mktemp("cells")
    write_cldf(folder, "Wordlist", "", {"FormTable": [("Form", "ID"), *((cell, 1) for cell in cells)]})
    assert open_cldf(folder).read("FormTable", ["form"])["form"].to_list() == cells


def test_a_dataset_with_no_forms(folder):
    assert read_dataset(write(folder, forms=[], cognates=[])).entries.is_empty()


def test_one_id_is_one_concept():
    rows = [
        ("1", "KID"),
        ("1", "YOUNG GOAT"),
        ("1", "YOUNG GOAT"),
        ("2", "2"),
        ("2", "2"),
        ("2", "EYE"),
        ("3", "EYE"),
    ]
    entries = pl.DataFrame(rows, schema=["concepticon_id", "concept"], orient="row")
    assert unify_concepts(entries)["concept"].to_list() == ["YOUNG GOAT"] * 3 + ["EYE"] * 3 + ["EYE [3]"]


def test_evaluation_subset_counts_judged_languages_and_keeps_repeated_data():
    rows = [
        ("one", "a", "ZEBRA", ["x"]),
        ("one", "b", "ZEBRA", ["x"]),
        ("two", "b", "ZEBRA", ["y"]),
        *[("one", "a", "MOON", ["x"])] * 3,
        ("one", "b", "MOON", []),
        ("one", "outside", "MOON", ["x"]),
        ("one", "b", "ASH", ["x"]),
    ]
    entries = pl.DataFrame(rows, schema=["dataset", "language", "concept", "cognate_sets"], orient="row")
    assert evaluation_subset(entries, ["a", "b"], 2).rows() == [*rows[:3], rows[-1]]
    assert evaluation_subset(entries.reverse(), ["a", "b"], 2).rows() == [rows[-1], *rows[2::-1]]


@pytest.mark.parametrize("name", ["seabor", "uralex", "peirosaustroasiatic"])
def test_real_rows_are_all_accounted_for(shared, name):
    manifest = pl.read_csv(shared / "data/lexibank/MANIFEST.tsv", separator="\t", quote_char=None)
    dataset = read_dataset(shared / "data/lexibank" / name)
    assert len(dataset.entries) + len(dataset.rejected) == manifest.filter(id=name)["forms"].item()
