"""The page as a reader uses it, in each browser that is installed."""

import re
from urllib.parse import urlencode
from xml.etree import ElementTree

import polars as pl
import pytest
from tests.report import browsers
from tests.report.stored_run import EUROPE, NAMES, make_grouped_run, make_run, wordlist_page
from tests.strategies import numbered, random_tree

from lexiphylo import tree_from_wordlist
from lexiphylo.analysis.branches import branch_evidence
from lexiphylo.report.study import render_report
from lexiphylo.tables import lexical
from lexiphylo.tables.dates import AGES
from lexiphylo.tables.groups import BRANCH_WORDS, BRANCHES
from lexiphylo.tables.suspects import SUSPECTS
from lexiphylo.trees.newick import parse_newick

LAPTOP, PHONE = (1366, 680), (375, 740)
only_chromium = pytest.mark.parametrize("browser", [browsers.chromium], indirect=True)


@pytest.fixture(scope="module", params=[browsers.chromium, browsers.firefox])
def browser(request):
    with request.param() as reader:
        yield reader


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page. It must raise no error and ask for no other file."""

    def open_page(html, address="", size=LAPTOP, reader=browser):
        (path := tmp_path / "index.html").write_bytes(html if isinstance(html, bytes) else html.encode())
        reader.open(path.as_uri() + address, *size)
        return reader

    yield open_page
    assert not browser.trouble


@pytest.fixture(scope="module")
def europe():
    analysis = tree_from_wordlist(EUROPE, bootstrap=25)
    return analysis, analysis.report()


@pytest.fixture(scope="module")
def world():
    """Three groups of 300 languages."""
    return render_report(make_grouped_run(300), branch_evidence)["index.html"]


@pytest.fixture(scope="module")
def paper():
    run = make_run(samples=0, width=53)
    run.keep(pl.col("subset") == "full")
    return run, render_report(run, branch_evidence)["index.html"]


def test_a_branch_shows_the_support_and_words_that_python_found(visit, europe):
    analysis, html = europe
    reader = visit(html)
    branch = analysis.evidence.branches.sort(pl.col("languages").list.len(), "node").row(-3, named=True)
    reader.find(branch["languages"][0])
    name = next(row[0] for row in reader.rows(".panel") if row[1] == str(len(branch["languages"])))
    reader.click(".panel tr a", name)
    assert sorted(reader.names("[data-chosen]")) == sorted(branch["languages"])
    assert reader.text(".panel p > .support") == f"{branch['support']:.0f}%"
    for _ in reader.texts(".traits .more"):
        reader.click(".traits .more")
    words = analysis.evidence.branch_words.filter(node=branch["node"])
    shown = [
        (concept, *re.findall(r"(\d+) of (\d+)", " ".join(sides)))
        for concept, *sides in reader.rows(".traits")
    ]
    counts = words.select("concept", pl.col("inside", "inside_of", "outside", "outside_of").cast(pl.String))
    assert sorted(shown) == sorted((row[0], row[1:3], row[3:]) for row in counts.rows()) != []
    assert len(reader.texts("[data-weak]")) == len(analysis.evidence.branches.filter(pl.col("support") < 70))


def test_two_languages_show_the_correspondences_that_python_counts(visit, europe):
    analysis, html = europe
    reader = visit(html)
    reader.click("[data-row] text", "German")
    reader.click("[data-row] text", "English", shift=True)
    for _ in reader.texts(".correspondences .more"):
        reader.click(".correspondences .more")
    found = analysis.evidence.correspondences("German", "English").select(
        "sound_a", "sound_b", "count", "significant"
    )
    expected = [
        [f"{a} : {b}".replace("-", "–"), f"{count}{' ★' * is_sure}"] for a, b, count, is_sure in found.rows()
    ]
    assert sorted(row[:2] for row in reader.rows(".correspondences")) == sorted(expected) != []


def test_shuffled_words_get_no_branch_no_correspondence_and_no_common_alignment(visit, europe):
    words = europe[0].wordlist.words.select("language", "concept", pl.col("form").shuffle(1))
    reader = visit(tree_from_wordlist(words, clusters=False).report())
    assert len(reader.names()) == 12 and reader.texts("[data-node]:not([data-row])") == []
    assert "There is therefore no tree" in reader.text("#methods")
    reader.go("#tree?language=Dutch&with=German")
    assert "No relation was found" in reader.text() and reader.rows(".correspondences") == []
    reader.go("#tree?concept=hand&only=Dutch,German")
    assert len(reader.texts(".alignment")) == 2


def test_a_concept_shows_the_users_own_sounds_for_several_languages(visit, europe):
    analysis, html = europe
    reader = visit(html)
    reader.choose("concept", "three")
    assert any(re.fullmatch(r"English\d θ[rɹ]iː", row) for row in reader.texts("[data-row]"))
    reader.enter("#only", "english, German, Klingon")
    words = analysis.alignments["three"].frame.filter(pl.col("language").is_in(["English", "German"]))
    shown = {name: [cell for cell in cells if cell != "–"] for name, *cells in reader.rows(".alignment")}
    assert shown == {name: tokens.split() for name, tokens in words.select("language", "tokens").rows()}
    assert "Nothing here is called “Klingon”" in reader.text()


def test_back_and_shared_links_keep_menus_and_content_together(visit, paper):
    reader = visit(paper[1])
    reader.choose("method", "cc")
    assert "group languages by their source" in reader.text()
    reader.choose("concept", "CONCEPT 001")
    sets, address = reader.text(), reader.run("() => location.href")
    reader.choose("method", "msa")
    assert "cognate or not" in reader.text()
    reader.back()
    assert reader.text() == sets
    reader.click("nav a", "Sources")
    assert reader.each("section:not([hidden])", "one.id") == ["sources"]
    reader.back()
    reader.leave_and_return()
    assert reader.each("[name=method], [name=concept]", "one.value") == ["cc", "CONCEPT 001"]
    assert (reader.run("() => location.href"), reader.text()) == (address, sets)
    reader.go("#nowhere?tree=x&branch=length&clade=99999&language=?&concept=%&draw=x")
    assert reader.text(".kind") == "Overview"


def test_wide_alignments_are_in_own_sounds_and_need_no_sideways_scrolling(visit, paper):
    run, html = paper
    reader = visit(html, "#tree?concept=CONCEPT+000")
    word = run.read(lexical.EVALUATED).filter(glottocode="turk0000", concept="CONCEPT 000")["segments"].item()
    row = next(cells for name, *cells in reader.rows(".alignment") if name == NAMES[0])
    assert "".join(row).replace("–", "") == word.replace(" ", "")
    assert reader.overlaps() == []


def test_the_searched_methods_have_examples_for_their_branches(visit):
    run = make_run(concepts=1, samples=0)
    run.keep(pl.col("subset") == "full")
    word = pl.when(pl.col("glottocode").str.starts_with("tupi")).then(pl.lit("8a-")).otherwise(pl.lit("8at"))
    run.tables[lexical.ALIGNMENTS] = run.tables[lexical.ALIGNMENTS].with_columns(
        alignment=word, asjp=pl.lit("")
    )
    reader = visit(render_report(run, branch_evidence)["index.html"], "#tree?tree=msa/full&subgroup=tupi1275")
    assert reader.texts(".traits .word") == ["θa–", "θat"]
    reader.choose("method", "cc")
    assert "8 of 9, such as Language" in reader.text(".traits") and "Sounds for it" not in reader.text()


def test_a_large_tree_opens_folded_and_leads_to_each_family_and_language(visit, world):
    reader = visit(world)
    assert reader.names() == ["≈ <i>Made & up</i>302", "≈ Tupian301", "≈ Turkic300"]
    assert ["Turkic", "301"] in reader.rows(".panel")
    reader.click(".panel tr a", "Turkic")
    assert "it has 300 of its 301 languages, and no other" in reader.text()
    assert 30 <= len(reader.names()) < 40 and reader.overlaps() == []
    reader.click(".caution a")
    assert reader.names("[data-chosen]") == [NAMES[0]]
    assert {"CC BY-NC 4.0", "north"} <= set(reader.texts(".sources a"))
    assert f"{NAMES[1]} (3 words)" in reader.text() and NAMES[2] in reader.text()
    for query, title in (
        ("O’ODHAM", NAMES[3]),
        ("oyo", NAMES[4]),
        ("turk0002", NAMES[2]),
        ("tupian", "≈ Tupian"),
    ):
        reader.find(query)
        assert reader.text(".panel h3") == title
    reader.click(".trail a", "All languages")
    reader.click("[data-row] text", "Turkic")
    reader.click(".trail a", "Unfold all")
    assert len(reader.names()) == 300
    reader.go("#tree?concept=CONCEPT+000&only=Tupian")
    assert "300 words in 300 languages" in reader.text()


@pytest.mark.parametrize(("count", "size"), [(4, PHONE), (45, LAPTOP), (45, PHONE)])
def test_nothing_overlaps_and_a_laptop_shows_45_leaves_at_once(visit, count, size):
    tree = random_tree([f"Language {name}" for name in numbered(count)], 1)
    tree.support[count:-1] = 0.66
    reader = visit(wordlist_page(tree=tree), size=size)
    assert reader.overlaps() == []
    assert size is PHONE or reader.each(".drawing svg", "one.getBoundingClientRect().bottom") <= [size[1]]


def test_names_stay_text_on_the_page_in_the_address_and_in_saved_files(visit):
    tree = random_tree(NAMES, 1)
    reader = visit(wordlist_page(tree=tree), "#tree?" + urlencode({"language": NAMES[0], "with": NAMES[1]}))
    assert reader.text(".panel h3") == f"{NAMES[0]} and {NAMES[1]}"
    reader.go("#tree?" + urlencode({"concept": "CONCEPT 000", "only": "<b>y</b>"}))
    assert "“<b>y</b>”" in reader.text() and not reader.texts("b")
    name, text = reader.save("svg")
    assert name == "All-languages.svg" and set(NAMES) <= set(ElementTree.fromstring(text).itertext())
    saved = parse_newick(reader.save("newick")[1]).select(tree.leaves)
    lengths = [dict(zip(one.clades()[:-1], one.lengths, strict=False)) for one in (saved, tree)]
    assert lengths[0] == pytest.approx(lengths[1], rel=1e-5)
    reader.choose("draw", "as text")
    assert set(NAMES) <= set(reader.texts(".outline a"))


def test_a_clade_is_saved_alone_with_its_support_and_shows_its_age(visit):
    ages = pl.DataFrame(
        {
            "group": 1,
            "support": 0.9,
            "languages": [["b", "a", "c"]],
            "age": 1500.2,
            "youngest": 900.0,
            "oldest": 2100.0,
            "calibrated": False,
        }
    )
    reader = visit(wordlist_page(tree=parse_newick("(((a:1,b:2)60:1,c:1)90:1,d:1);"), ages=ages))
    reader.click("[data-node='2'] circle")
    assert reader.text(".age") == "1,500 years old (95% interval 900 to 2,100)"
    reader.click("a", "Show this clade alone")
    assert reader.save("newick") == ["c-to-b.nwk", "('c':1,('a':1,'b':2)60:1);\n"]


def test_a_runs_stored_evidence_ages_and_suspects_reach_their_branch_and_language(visit):
    run = make_grouped_run()
    tree = parse_newick(run.read(lexical.TREES)["newick"].item())
    pair = next(
        [tree.leaves[leaf] for leaf in below]
        for below in tree.children
        if below and all(leaf < len(tree.leaves) and tree.leaves[leaf] < "turk" for leaf in below)
    )
    own_set = run.read(lexical.ALIGNMENTS, glottocode=pair[0], concept="CONCEPT 002")["cognate_set"].item()
    key = {"method": "default", "group": 1, "node": 7, "languages": pair}
    trait = {"verdict": "for", "concept": "CONCEPT 002", "cognate_set": own_set}
    run.put(BRANCHES, [key])
    run.put(BRANCH_WORDS, [key | trait | {"inside": 2, "inside_of": 2, "outside": 0, "outside_of": 7}])
    run.put(AGES, [key | {"age": 500, "youngest": 400, "oldest": 600, "calibrated": True}])
    suspect = {"glottocode": pair[0], "name": "Odd", "dataset": "north", "doculect": NAMES[0], "score": 30}
    run.put(SUSPECTS, [suspect | {"resembles_name": "Zhuang", "resembles_family_name": "Tai-Kadai"}])
    reader = visit(render_report(run)["index.html"], "#suspects")
    reader.click("#suspects a", "Odd")
    assert f"{NAMES[0]} in the dataset north resembles Zhuang (Tai-Kadai)" in reader.text()
    assert "suspect" in reader.text("[data-chosen]")
    [leaf] = reader.each("[data-chosen]", "one.dataset.node")
    reader.go(f"#tree?branch={int(leaf) - 1}")
    assert "500 years old (95% interval 400 to 600; this age was calibrated)" in reader.text()
    assert [row[0] for row in reader.rows(".traits")] == ["CONCEPT 002"]
    assert "relaxed clock" in reader.text("#methods") and "Language 000" in reader.text("#dates")


def test_the_map_leads_to_a_language_across_the_date_line(visit):
    places = pl.DataFrame({"language": NAMES[:2], "latitude": [-10.0, -10.0], "longitude": [175.0, -175.0]})
    reader = visit(wordlist_page(languages=places))
    reader.click(".map svg", across=0.9)
    assert reader.text(".panel h3") == NAMES[1]


@only_chromium
def test_print_has_every_name_as_text_and_cuts_between_rows(visit):
    reader = visit(wordlist_page(tree=random_tree(numbered(78), 1)))
    reader.page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert set(numbered(78)) <= set(reader.texts(".sheets text"))
    tops = reader.each(".sheets > svg", "one.viewBox.baseVal.y")
    rows = reader.each(".sheets rect", "one.y.baseVal.value")
    assert len(tops) == 2 and pytest.approx(tops[1], abs=0.1) in rows
    printed = reader.page.pdf(format="A4")
    assert b"/Subtype /Image" not in printed and printed.count(b"/Type /Page\n") in (2, 3)


@only_chromium
def test_on_a_phone_a_tap_selects_and_a_swipe_still_scrolls(browser, visit, world):
    with browser.page.context.browser.new_context(is_mobile=True, has_touch=True) as phone:
        reader = visit(world, "#tree?subgroup=turk1311&unfold=1", PHONE, browsers.Chromium(phone.new_page()))
        reader.page.locator("[data-row] text").first.tap()
        reader.page.wait_for_url(re.compile("language="))
        reader.settle()
        assert reader.names("[data-chosen]") == reader.texts(".panel h3") and reader.overlaps() == []
        before, screen = reader.page.evaluate("scrollY"), phone.new_cdp_session(reader.page)
        for kind, y in (("touchStart", 300), ("touchMove", 200), ("touchMove", 100), ("touchEnd", 100)):
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 150, "y": y}]})
        reader.page.wait_for_function(f"() => scrollY > {before} + 50")
