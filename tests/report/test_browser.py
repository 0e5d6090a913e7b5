"""The pages as a reader uses them, in headless Chromium."""

import os
import re
import shutil

import polars as pl
import pytest
from tests.report.stored_run import NAMES, make_run, wordlist_page

from lexiphylo.report.study import render_report
from lexiphylo.tables.lexical import ALIGNMENTS
from lexiphylo.trees.newick import parse_newick

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
)
#: Keeps the text of the canvas's latest frame where a test can read it.
RECORD_LABELS = """
const pen = CanvasRenderingContext2D.prototype, { fillText, scale } = pen;
pen.scale = function (...given) { window.labels = []; scale.apply(this, given); };
pen.fillText = function (...given) { window.labels.push(given[0]); fillText.apply(this, given); };
"""


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=FLAGS.split(), chromium_sandbox=not is_root)


@pytest.fixture(scope="module")
def world():
    """A run of 4,203 languages, and its page."""
    run = make_run(family_size=1400, samples=0, width=40)
    run.keep(pl.col("method") != "pmi", pl.col("subset").is_in(["full", "family-turk1311"]))
    run.keep((pl.col("method") == "msa") | (pl.col("subset") != "full"))
    return run, render_report(run)["index.html"]


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page offline. It must raise no error and ask for no other file."""
    trouble, pages = [], []

    def open_page(html, **device):
        (path := tmp_path / "index.html").write_bytes(html)
        pages.append(page := browser.new_page(offline=True, **device))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("request", lambda request: request.url != path.as_uri() and trouble.append(request.url))
        page.add_init_script(RECORD_LABELS)
        page.goto(path.as_uri())
        expect(named(page, "view")).to_contain_text("languages")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not trouble


def named(page, name):
    return page.locator(f".widget [name={name}]")


def drawn(page):
    return page.evaluate("new Promise((done) => requestAnimationFrame(() => done(window.labels)))")


def rows_in_view(page):
    text = named(page, "view").inner_text().replace(",", "")
    return tuple(map(int, re.match(r"(\d+)–(\d+) of", text).groups()))


def test_search_zoom_and_menus(visit, world):
    page = visit(world[1])
    expect(named(page, "view")).to_have_text("4,203 languages; zoom in for names")
    assert "Tupian" in drawn(page)
    assert NAMES[4] not in drawn(page)

    named(page, "search").fill("OYO")
    expect(named(page, "found")).to_have_text(f"1 of 1: {NAMES[4]} · turk0004 · Turkic")
    assert NAMES[4] in drawn(page)
    named(page, "search").fill("script>")
    expect(named(page, "found")).to_have_text("2 languages found")
    named(page, "search").press("Shift+Enter")
    expect(named(page, "found")).to_contain_text("2 of 2")
    named(page, "search").fill("no such language")
    expect(named(page, "found")).to_have_text("0 languages found")
    page.get_by_role("button", name="Tupian").click()
    expect(named(page, "found")).to_have_text("1,400 languages found")

    canvas = page.locator("canvas")
    for key in ("0", "+", "+", "Home"):
        canvas.press(key)
    assert rows_in_view(page) == (1, 1051)
    canvas.press("PageDown")
    assert rows_in_view(page) == (1052, 2102)
    canvas.drag_to(canvas, source_position={"x": 500, "y": 300}, target_position={"x": 500, "y": 200})
    first, last = rows_in_view(page)
    assert first > 1200
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    expect(named(page, "view")).not_to_contain_text(f"{first:,}–")
    page.keyboard.up("Control")
    assert first < rows_in_view(page)[0] < rows_in_view(page)[1] < last

    named(page, "subset").select_option("Turkic")
    expect(named(page, "view")).to_have_text("1,400 languages; zoom in for names")
    named(page, "method").select_option("cc")
    expect(named(page, "subset").locator("option")).to_have_text(["Turkic"])


def test_the_alignment_browser_draws_only_the_words_in_view(visit, world):
    run, html = world
    page = visit(html)
    rows = page.locator(".rows > div")
    expect(named(page, "count")).to_have_text("4,203 words, 4,203 languages, 40 columns")
    top = rows.first.text_content()
    page.locator(".words").evaluate("(pane) => pane.scrollTo(0, pane.scrollHeight)")
    expect(rows.first).not_to_have_text(top)
    page.locator(".words").scroll_into_view_if_needed()
    expect(rows.last).to_be_in_viewport()
    assert rows.count() <= 50

    named(page, "filter").fill("o'odham")
    named(page, "previous").click()
    word = run.read(ALIGNMENTS, glottocode="turk0003", concept="CONCEPT 002")["alignment"].item()
    expect(rows.locator("span")).to_have_text([NAMES[3]])
    expect(rows.locator("b")).to_have_text(list(word.replace("-", "")))
    columns = [str(column) for column, sound in enumerate(word, 1) if sound != "-"]
    expect(page.locator(".ruler b")).to_have_text(columns)


def test_a_phone_can_pinch_and_needs_no_sideways_scrolling(visit, world):
    page = visit(world[1], viewport={"width": 375, "height": 740}, is_mobile=True, has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.locator("canvas").scroll_into_view_if_needed()
    middle, screen = page.locator("canvas").bounding_box()["y"] + 280, page.context.new_cdp_session(page)
    for kind, gap in (("touchStart", 20), ("touchMove", 40), ("touchMove", 80), ("touchEnd", 80)):
        fingers = [{"x": 180, "y": middle + side * gap, "id": side + 1} for side in (-1, 1)]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    first, last = rows_in_view(page)
    assert last - first == pytest.approx(4203 / 4, rel=0.05)


def test_the_word_list_page_shows_names_as_they_are(visit):
    page = visit(wordlist_page().encode())
    expect(page.locator("h1")).to_have_text(NAMES[0])
    expect(named(page, "method")).to_be_hidden()
    assert set(NAMES) <= set(drawn(page))
    expect(page.locator(".rows em")).to_have_text([NAMES[0]] * len(NAMES))
    assert sorted(page.locator(".rows span").all_text_contents()) == sorted(NAMES)


def test_a_click_on_a_fork_zooms_to_its_clade(visit):
    # The second clade forks halfway from the root to the leaves, over the lower 60 of 100 rows.
    clades = (",".join(f"t{number}:1" for number in numbers) for numbers in (range(40), range(40, 100)))
    page = visit(wordlist_page(tree=parse_newick("(({}):1,({}):1);".format(*clades))).encode())
    box = page.locator("canvas").bounding_box()
    page.locator("canvas").click(position={"x": (box["width"] - 50) / 2, "y": box["height"] * 0.7})
    assert rows_in_view(page) == (35, 100)
