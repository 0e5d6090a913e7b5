import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import polars as pl
import pytest
from tests.conftest import CHECKOUT
from tests.report.pages import Page
from tests.report.stored_run import EUROPE, NAMES, alignment_frame, model_frame, wordlist_page

from lexiphylo import tree_from_wordlist
from lexiphylo.alignment.pretrained import load_model
from lexiphylo.report.alignments import MOST_NOTEBOOK_ROWS, alignment_html
from lexiphylo.report.correspondences import correspondence_section
from lexiphylo.report.sounds import SOUND_COLOURS, SOUND_EXAMPLES
from lexiphylo.sounds.alphabet import ASJP
from lexiphylo.sounds.classes import sound_class


def test_the_page_has_every_part_and_names_stay_text():
    page = Page(wordlist_page(gqd=0.1234))
    assert page.sections == ["tree", "rejected", "correspondences", "provenance"]
    assert {*NAMES, "no sounds"} <= set(page.texts)
    assert page.tags["script"] == 2
    assert not page.tags["b"]
    assert all(address.startswith(("#", "data:")) for address in page.addresses)


def test_empty_parts_are_left_out():
    html = wordlist_page(rejected=pl.DataFrame(), model=model_frame().clear())
    assert Page(html).sections == ["tree", "rejected", "provenance"]
    assert "Nothing was left out" in html
    assert "Hammarström" not in html


def test_what_was_left_out_is_told_by_its_kind_and_place(tmp_path):
    rows = ["concept,One,Two,Three,Four,Five", "hand,mano,mana,123,man,ma", "sky,ceo,,,,"]
    rows += ["foot,pie,pi,pe,ped,pes", "eye,oko,oku,oka,ok,oke"]
    (tmp_path / "list.csv").write_text("\n".join(rows))
    analysis = tree_from_wordlist(
        tmp_path / "list.csv", drop_languages="One", drop_concepts="sky", bootstrap=0
    )
    page = Page(analysis.report())
    assert {"1 language", "1 concept"} <= set(page.texts)
    assert any({"Three", "hand", "123", "2"} <= set(row) for row in page.rows)


@pytest.mark.parametrize(
    ("options", "said", "unsaid"),
    [
        ({}, ["neighbour joining", "The root is an estimate", "of 5 bootstrap", "They form"], ["maximum"]),
        ({"one_family": True, "bootstrap": 0}, ["was not tested", "No support"], ["They form", "replicate"]),
        ({"likelihood": True, "searches": 1}, ["maximum likelihood", "best of 1 search"], ["neighbour"]),
        (
            {"outgroup": "German", "clusters": False},
            ["(German) roots", "No cognate sets"],
            ["average linkage"],
        ),
        ({"constraint": "((German,Dutch),(French,Italian));"}, ["contain the branches of a constraint"], []),
    ],
)
def test_the_methods_are_those_of_this_analysis(options, said, unsaid):
    languages = "German,Dutch,English,French,Italian"
    analysis = tree_from_wordlist(EUROPE, languages=languages, **{"bootstrap": 5} | options)
    html = analysis.report()
    text = Page(html[html.index('<section id="methods"') : html.index("<h3>References")]).prose
    assert not re.search(r"[a-z][.;][A-Za-z]| [.,;]", text)
    assert (
        [phrase for phrase in said if phrase not in text]
        == [phrase for phrase in unsaid if phrase in text]
        == []
    )


def test_the_scripts_pass_their_linter():
    deno = pytest.importorskip("deno").find_deno_bin()
    for check in (["lint"], ["fmt", "--check"]):
        done = subprocess.run(
            [deno, *check],
            cwd=CHECKOUT,
            env=os.environ | {"DENO_NO_UPDATE_CHECK": "1"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr


def test_nothing_heavy_is_imported():
    code = "import sys, lexiphylo.report.wordlist; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "lexiphylo.report.drawing" in modules.split()
    assert not {"matplotlib", "scipy", "numba", "dask", "lingpy"} & set(modules.split())


def test_partners_are_ranked_by_odds():
    section = correspondence_section(model_frame(), with_files=True)
    assert next(row for row in Page(section.html).rows if row[0] == "p")[2] == "f 2.0"
    picture = ElementTree.fromstring(section.files["figures/correspondences.svg"])
    assert "p : f +2.0" in {title.text for title in picture.findall(".//{*}title")}


def test_every_sound_in_use_has_a_colour():
    assert set(ASJP) - SOUND_COLOURS.keys() == {"X", "4"}


def test_the_examples_belong_to_their_classes():
    claimed = {segment: sound for sound, examples in SOUND_EXAMPLES.items() for segment in examples.split()}
    assert {segment: sound_class(segment) for segment in claimed} == claimed


def test_the_packaged_model_has_the_rows_that_the_page_reads():
    section = correspondence_section(load_model(), with_files=True)
    assert pl.read_csv(section.files["tables/correspondences.csv"]).height == len(SOUND_COLOURS) ** 2
    assert "against a gap" in section.html


@pytest.mark.parametrize("columns", [["language", "alignment"], ["concept", "language", "alignment"]])
def test_a_notebook_alignment_has_a_cell_per_column(columns):
    frame = pl.DataFrame({"concept": NAMES[3], "language": NAMES[:2], "alignment": ["ku-m", "t<km"]})
    page = Page(alignment_html(frame.select(columns)))
    assert page.rows == [[NAMES[0], *"ku-m"], [NAMES[1], *"t<km"]]
    assert (NAMES[3] in page.texts) == ("concept" in columns)


def test_a_long_notebook_alignment_says_what_it_omits():
    page = Page(alignment_html(alignment_frame(["a", "b"], MOST_NOTEBOOK_ROWS // 2 + 4)))
    assert len(page.rows) == MOST_NOTEBOOK_ROWS
    assert "8 more words are not shown." in page.texts
