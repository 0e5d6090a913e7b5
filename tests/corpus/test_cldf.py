"""CLDF's tables are read as pycldf reads them."""

import json

import pytest
from tests.wordlist.lists import dataset

from lexiphylo.corpus.cldf import open_cldf
from lexiphylo.corpus.lexibank import read_dataset, read_forms
from lexiphylo.errors import LexiphyloError

HEADER = "ID,Language_ID,Parameter_ID,Form,Segments\n"
PLAIN = HEADER + "1,Ahu,sun,la,l a\n"
#: The form table's text, and what to add to the dataset, the table, its schema or a column.
CASES = {
    "list-valued parameter": (HEADER + "1,Ahu,sun;moon,la,l a\n2,Ahu,eat,ma,m a\n", {2: {"separator": ";"}}),
    "default": (HEADER + '1,,sun,la,l a\n2,"",eat,ma,m a\n3,Bena,eat,ma,m a\n', {1: {"default": "Ahu"}}),
    **{
        f"null of the {where}": (PLAIN + "2,Ahu,eat,NA,NA\n", {where: {"null": "NA"}})
        for where in ("schema", "table", "dataset")
    },
    "null overridden": (PLAIN + "2,Ahu,eat,NA,NA\n", {"schema": {"null": ["NA"]}, 3: {"null": ["?"]}}),
    "escaped quotes": (
        PLAIN + '2,Ahu,eat,"k\\"a, \\\\b",k a\n',
        {"table": {"dialect": {"doubleQuote": False}}},
    ),
    "initial spaces": (
        PLAIN.replace(",", ", ") + '2, Ahu, eat, "ma, mo", m a\n',
        {"dataset": {"dialect": {"skipInitialSpace": True}}},
    ),
    "skipped rows and columns": (
        "A title\nx," + HEADER + "y,1,Ahu,sun,la,l a\n",
        {"table": {"dialect": {"skipRows": 1, "skipColumns": 1}}},
    ),
    "no header": ("1,Ahu,sun,la,l a\n", {"table": {"dialect": {"header": False}}}),
    "comments": (PLAIN + "%2,Ahu,eat,ma,m a\n", {"table": {"dialect": {"commentPrefix": "%"}}}),
    "comments by default": (PLAIN + "#2,Ahu,eat,ma,m a\n", {}),
    "comments in a dialect": (PLAIN + "#2,Ahu,eat,ma,m a\n", {"table": {"dialect": {"delimiter": ","}}}),
    "no comments": (PLAIN + "#2,Ahu,eat,ma,m a\n", {"dataset": {"dialect": {"commentPrefix": None}}}),
    "other quotes": (PLAIN + "2,Ahu,eat,'m\"a, mo',m a\n", {"table": {"dialect": {"quoteChar": "'"}}}),
}


def write(folder, text, changes):
    path = dataset(folder) / "cldf" / "cldf-metadata.json"
    metadata = json.loads(path.read_text())
    table = metadata["tables"][0]
    places = {"dataset": metadata, "table": table, "schema": table["tableSchema"]}
    for place, more in changes.items():
        (places.get(place) or table["tableSchema"]["columns"][place]).update(more)
    path.write_text(json.dumps(metadata))
    path.with_name("forms.csv").write_text(text)
    return path


@pytest.mark.parametrize("case", CASES)
def test_forms_are_pycldfs(tmp_path, case):
    pycldf = pytest.importorskip("pycldf")
    path = write(tmp_path, *CASES[case])
    expected = [
        (row["ID"], row["Language_ID"], parameter, row["Form"], " ".join(row["Segments"] or ()) or None)
        for row in pycldf.Dataset.from_metadata(path)["FormTable"]
        for parameter in (
            row["Parameter_ID"] if isinstance(row["Parameter_ID"], list) else [row["Parameter_ID"]]
        )
    ]
    assert (
        read_forms(open_cldf(path))["form_id", "doculect", "parameter", "form", "segments"].rows() == expected
    )


def test_a_form_for_two_concepts_has_its_set_in_each(tmp_path):
    path = write(tmp_path, *CASES["list-valued parameter"])
    metadata = json.loads(path.read_text())
    dataset(tmp_path / "other", CognateTable=[("ID", "Form_ID", "Cognateset_ID"), (1, 1, 7)])
    (tmp_path / "other/cldf/cognates.csv").rename(path.with_name("cognates.csv"))
    metadata["tables"].append(
        json.loads((tmp_path / "other/cldf/cldf-metadata.json").read_text())["tables"][-1]
    )
    path.write_text(json.dumps(metadata))
    assert read_dataset(tmp_path, name="x").entries["cognate_sets"].to_list() == [
        ["x:1343:7"],
        ["x:1313:7"],
        [],
    ]


def test_metadata_without_a_form_column(tmp_path):
    path = write(tmp_path, PLAIN, dict.fromkeys((3, 4), {"propertyUrl": "http://example.org/other"}))  # noqa: RUF024
    with pytest.raises(LexiphyloError, match="declares no form column"):
        read_dataset(path)
