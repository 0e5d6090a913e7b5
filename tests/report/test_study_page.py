import csv
import io
import re
import sys
from xml.etree import ElementTree

import polars as pl
import pytest
from tests.report.pages import Page
from tests.report.stored_run import NAMES, MemoryRun, make_grouped_run, make_run

from lexiphylo import report
from lexiphylo.corpus.cldf import open_cldf
from lexiphylo.corpus.simulation.simulate import simulate_corpus
from lexiphylo.report import published
from lexiphylo.report.study import render_report
from lexiphylo.tables import lexical
from lexiphylo.tables.groups import GROUPS


@pytest.fixture(scope="module")
def files():
    return render_report(make_run())


@pytest.fixture(scope="module")
def page(files):
    return Page(files["index.html"])


def table(files, name):
    return pl.read_csv(files[f"tables/{name}.csv"])


def test_the_page_links_every_file_and_nothing_unsafe(files, page):
    assert page.sections == [
        *("tree", "methods", "results", "families"),
        *("rejected", "sources", "correspondences", "provenance"),
    ]
    local = {address for address in page.addresses if not address.startswith(("#", "data:,", "data:image/"))}
    assert {address for address in local if not address.startswith("https://")} == files.keys() - {
        "index.html"
    }
    assert "https://example.org/?a=1&b=2" in local


def test_the_same_run_gives_the_same_bytes_in_any_row_order(files):
    run = make_run()
    for declared in run.tables.keys() - {lexical.REJECTED}:
        run.tables[declared] = run.tables[declared].reverse()
    assert render_report(run) == files


def test_names_stay_text(files, page):
    assert {*NAMES[:3], "<i>Made & up</i>", "<?>"} <= set(page.texts)
    assert (page.tags["script"], page.tags["b"]) == (2, 0)
    for path, content in files.items():
        if path.endswith(".csv"):
            assert not any(
                cell.startswith("=") for row in csv.reader(io.StringIO(content.decode())) for cell in row
            )
        elif path.endswith(".svg"):
            assert ElementTree.fromstring(content).tag.endswith("svg")
    assert set(NAMES) <= set(ElementTree.fromstring(files["figures/tree-msa.svg"]).itertext())


def test_aic_is_raw_for_the_full_set_and_centred_elsewhere(files):
    assert table(files, "full")["aic"].to_list() == [1020, 1010, 970]
    for name in ("samples", "families"):
        assert table(files, name).select("method", "aic", "aic_sd").rows() == [
            ("cc", 20, 0),
            ("pmi", 10, 0),
            ("msa", -30, 0),
        ]


def test_scores_stand_beside_the_published_ones(page):
    samples = ["0.155 ± 0.013", "0.048 ± 0.015", "−30 ± 0", "−123 ± 66", "0.200 ± 0.000", "0.294 ± 0.021"]
    assert ["msa", "4", "100", *samples] in page.rows
    assert set(samples) <= set(page.bold)
    assert "0.355 ± 0.013" not in page.bold
    turkic = next(place for place, row in enumerate(page.rows) if row[0] == "Turkic")
    assert page.rows[turkic][:6] == ["Turkic", "8", "This run", "0.310", "0.210", "0.110"]
    assert page.rows[turkic + 1][:4] == ["Jäger", "0.249", "0.117", "0.117"]


def test_the_published_figures_are_the_papers(shared):
    text = (shared / "papers/jaeger-2025-beyond-cognacy.txt").read_text(encoding="utf-8")
    text = re.sub(r"\b(10[45])[.,](\d{3})", r"\1\2", text.replace("$", "").replace("–", "-"))

    def numbers(first_cell):
        lines = re.findall(rf"^(?:{first_cell})\t(.*)", text, re.MULTILINE)
        return [tuple(map(float, line.split("\t"))) for line in lines]

    tables = (published.FULL, published.SAMPLES, published.FAMILIES)
    ours = [row for one in tables for row in one.select("^(gqd|aic|difficulty).*$").rows()]
    assert ours == numbers("Cognate classes|PMI|MSA")
    by_family = published.BY_FAMILY.group_by("family", maintain_order=True).all()
    assert by_family["family"].to_list() == re.findall(r"^(\S+)\tGQD\t", text, re.MULTILINE)
    for column, label in (("gqd", "GQD"), ("aic", "AIC"), ("difficulty", "PhyDiff")):
        assert list(map(tuple, by_family[column])) == numbers(rf"\S*\t{label}")


def test_the_default_method_stands_beside_the_papers_best():
    files = render_report(make_grouped_run())
    assert table(files, "full").select("method", "jaeger_method", "jaeger_gqd").rows() == [
        ("default", "msa", 0.042)
    ]
    assert "maximum" not in " ".join(Page(files["index.html"]).texts)


@pytest.mark.parametrize(
    ("size", "settings", "said", "unsaid"),
    [
        (8, {"guided": True}, "each of two guide trees", "leant"),
        (50, {"guided": True}, "leant towards the guide tree", "two guide trees"),
        (50, {"guided": False, "engine": "raxml-ng"}, "with RAxML-NG", "leant"),
    ],
)
def test_the_default_of_the_first_release_is_told_as_it_was(size, settings, said, unsaid):
    run = make_grouped_run(size, concepts=1)
    del run.tables[GROUPS]
    run.tables[lexical.TREES] = run.tables[lexical.TREES].drop("grouped_newick")
    run.manifest["settings"]["inference"] = settings
    text = Page(render_report(run)["index.html"]).prose
    assert said in text and unsaid not in text and "neighbour joining" not in text


def test_a_job_on_ones_own_lists_is_not_compared_with_the_paper():
    run = make_grouped_run()
    run.manifest["settings"]["wordlists"] = ["mine.csv"]
    page = Page(render_report(run)["index.html"])
    assert ["default", "full", "27", "0.100", "970.000", "0.200"] in page.rows and "Jäger" not in page.texts


def test_each_method_of_a_run_has_its_own_paragraph(page):
    assert "Each expert cognate set" in page.prose and "T-Coffee" in page.prose
    text = Page(render_report(make_grouped_run())["index.html"]).prose
    assert "They form 3 groups" in text and "neighbour joining" in text and "T-Coffee" not in text


def test_only_datasets_whose_words_are_used_are_to_be_cited(files, page):
    assert table(files, "datasets").select("dataset", "words").rows() == [("north", 81), ("south", 0)]
    assert {"1 dataset", "No citation is given."} <= set(page.texts)


def test_dialects_are_not_counted_as_languages():
    run = make_grouped_run()
    is_dialect = pl.col("glottocode").is_in(["turk0001", "turk0002", "turk1311"])
    run.tables[lexical.LANGUOIDS] = run.read(lexical.LANGUOIDS).with_columns(
        level=pl.when(is_dialect).then(pl.lit("dialect"))
    )
    assert {"25 languages", "2 dialects"} <= set(Page(render_report(run)["index.html"]).texts)


def test_strays_and_languages_without_a_family_are_listed(files, page):
    assert [NAMES[0], "Turkic", "Tupian", "turk0000"] in page.rows
    assert ["msa", "1 of 3", "33%", "1"] in page.rows
    assert table(files, "unplaced").rows() == [
        ("book0001", "Spurious", "under the pseudo-family Bookkeeping"),
        ("lost0001", None, "not in Glottolog"),
    ]


def test_sources_rejections_and_provenance(files, page):
    assert {"Glottolog", "Grambank", "CC BY-NC 4.0", "inference.searches", "ab12" * 16} <= set(page.texts)
    assert table(files, "rejected").rows() == [("no glottocode", "north", 60), ("no segments", "north", 1)]
    assert "The first 50 of 60." in page.texts
    assert ["ingest", "2", "–", "–", "–", "1.0", "0.0", "300"] in page.rows


def test_a_failed_subset_is_named_and_does_not_skew_the_centring():
    run = make_run()
    run.keep((pl.col("method") != "msa") | (pl.col("subset") != "sample-002"))
    failure = {"stage": "search", "task": "msa/sample-002", "message": NAMES[0]}
    run.manifest |= {"status": "failed", "failures": [failure]}
    files = render_report(run)
    assert list(failure.values()) in Page(files["index.html"]).rows
    assert table(files, "samples").select("subsets", "aic").rows() == [(4, 20), (4, 10), (3, -30)]


def test_one_method_without_the_full_set_or_samples():
    run = make_run(samples=0)
    run.keep(pl.col("method") == "msa", pl.col("subset") != "full")
    run.manifest["settings"]["methods"] = ["msa"]
    files = render_report(run)
    assert not {"tables/full.csv", "tables/samples.csv", "figures/samples.svg"} & files.keys()
    assert table(files, "families").select("method", "subsets", "aic").rows() == [("msa", 3, None)]
    assert not Page(files["index.html"]).bold


@pytest.mark.parametrize("lost", list(make_run().tables), ids=lambda declared: declared.name)
def test_any_table_may_be_missing(lost):
    run = make_run(samples=0)
    run.keep(pl.col("subset") == "full")
    del run.tables[lost]
    assert len(Page(render_report(run)["index.html"]).sections) >= 5


def test_a_run_without_tables_says_that_it_is_unfinished():
    files = render_report(MemoryRun({"status": "stopped"}, {}))
    page = Page(files.pop("index.html"))
    assert (page.sections, files) == (["provenance"], {})
    assert "This run is unfinished" in page.texts


def test_another_module_can_add_a_section(tmp_path, monkeypatch):
    (tmp_path / "extra.py").write_text(
        "from lexiphylo.report.page import Section\n"
        "def study_sections(run): return [Section('extra', 'Extra', 'text', {'tables/extra.csv': b'a'})]\n"
    )
    monkeypatch.setattr(report, "__path__", [*report.__path__, str(tmp_path)])
    files = render_report(MemoryRun({}, {}))
    del sys.modules["lexiphylo.report.extra"]
    assert Page(files["index.html"]).sections == ["extra", "provenance"]
    assert files["tables/extra.csv"] == b"a"


def test_a_simulated_corpus_is_not_credited_to_real_sources(tmp_path):
    simulate_corpus(tmp_path, seed=1)
    run = make_run(samples=0)
    run.keep(pl.col("subset") == "full")
    citation = open_cldf(tmp_path / "lexibank/north", "FormTable").describe("dc:bibliographicCitation")
    run.put(lexical.DATASETS, [{"dataset": "north", "citation": citation}])
    html = render_report(run)["index.html"].decode()
    assert "These languages are simulated" in html
    assert "Hammarström" not in html
