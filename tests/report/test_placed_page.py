from urllib.parse import parse_qs

import polars as pl
import pytest
from tests.report.pages import Page
from tests.report.stored_run import NAMES

from lexiphylo.analysis.placements import LANGUAGES, NEAREST, PLACES, SHARED
from lexiphylo.report.placed import placement_report
from lexiphylo.trees.newick import parse_newick


@pytest.fixture(scope="module")
def page():
    """`aaaa1111` is both a new language's name and a known one's code. The other new one has no relative."""
    new, lone = {"language": "aaaa1111"}, {"language": NAMES[0]}
    near = {"glottocode": "bbbb1111", "name": NAMES[1], "similarity": 0.5, "concepts": 40, "alike": 20}
    words = near | {"concept": "HAND", "word": "mano", "known_word": "m a n u"}
    tables = {
        "languages": (
            LANGUAGES,
            [new | {"concepts": 40, "verdict": "Related."}, lone | {"verdict": "None."}],
        ),
        "nearest": (
            NEAREST,
            [new | near | {"score": 20, "related": True}, lone | near | {"score": 2, "related": False}],
        ),
        "shared": (SHARED, [new | words, lone | words | {"word": "chance"}]),
        "places": (PLACES, [new | {"rank": 1, "support": 0.85, "description": "beside B"}]),
    }
    known = pl.DataFrame({"language": ["aaaa1111", "bbbb1111"], "family": "F", "group": 1})
    html = placement_report(
        title=NAMES[0],
        tables={name: pl.DataFrame(rows, schema) for name, (schema, rows) in tables.items()},
        tree=parse_newick("(aaaa1111,(bbbb1111,'aaaa1111 (new)')85);"),
        excerpts={"aaaa1111": parse_newick("(A,(B,aaaa1111)85);")},
        known=known,
        datasets=pl.DataFrame(
            {"dataset": "north", "title": "T", "citation": "Cite me", "licence": "L", "url": ""}
        ),
        rejected=pl.DataFrame(),
        remarks=["Concepts not matched: fly."],
        settings={"version": "1", "run": NAMES[2], "method": "msa", "threshold": 8.4, "replicates": 100},
    )
    return Page(html)


def test_a_placed_language_has_its_evidence_and_a_link_to_its_own_leaf(page):
    assert page.sections == ["placements", "tree", "methods", "rejected", "sources"]
    assert ["HAND", "mano", "manu"] in page.rows and ["beside B found from all concepts", "85%"] in page.rows
    links = [parse_qs(link.partition("?")[2]) for link in page.addresses if link.startswith("#tree?")]
    assert links == [{"language": ["aaaa1111 (new)"]}]
    assert {"Cite me", "Concepts not matched: fly."} <= set(page.texts)
    assert "by the method msa" in page.prose


def test_a_language_without_a_relative_gets_no_claim(page):
    assert page.prose.count("(no relation shown)") == 1 and "chance" not in page.texts


def test_names_stay_text(page):
    assert {*NAMES[:2]} <= set(page.texts) and (page.tags["script"], page.tags["b"]) == (2, 0)
