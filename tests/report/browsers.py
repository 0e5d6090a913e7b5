"""Headless browsers, and a page as a reader handles it."""

import os
import shutil
from contextlib import contextmanager

import pytest

_FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
)
_SETTLE = """async () => {
  while (document.body.dataset.shown !== location.hash) await new Promise((go) => setTimeout(go, 2));
}"""
_LOCATE = """([selector, text, across]) => {
  const found = [...document.querySelectorAll(selector)].find((one) => one.textContent.includes(text));
  found.scrollIntoView({ block: "center" });
  const box = found.getClientRects()[0];
  return [Math.round(box.x + across * box.width), Math.round(box.y + box.height / 2)];
}"""
_OVERLAPS = """() => {
  const frame = document.querySelector(".drawing svg").getBoundingClientRect();
  const texts = [...document.querySelectorAll(".drawing text")];
  const boxes = texts.map((one) => one.getBoundingClientRect());
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.4 * a.height;
  const isBad = (box, at) => box.left < frame.left || box.right > frame.right + 1 ||
    boxes.slice(0, at).some((other) => meet(box, other));
  const wide = [...document.querySelectorAll("html, .evidence")]
    .filter((one) => one.scrollWidth > one.clientWidth);
  return [...texts.filter((_, at) => isBad(boxes[at], at)), ...wide].map((one) => one.outerHTML.slice(0, 99));
}"""


def _program(*names):
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"{names[0]} is not on the PATH")
    return path


@contextmanager
def chromium():
    path, is_root = _program("chromium", "chromium-browser"), hasattr(os, "geteuid") and os.geteuid() == 0
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=path, args=_FLAGS.split(), chromium_sandbox=not is_root
        )
        yield Chromium(browser.new_page(offline=True))


@contextmanager
def firefox():
    """Through Mozilla's own driver, since Playwright needs a Firefox of its own build."""
    path = _program("firefox-esr", "firefox")
    marionette = pytest.importorskip("marionette_driver.marionette")
    session = marionette.Marionette(bin=path, port=0, headless=True, gecko_log=os.devnull)
    try:
        session.start_session()
        yield Firefox(session)
    finally:
        session.cleanup()


class Reader:
    """Each action returns once the page shows its address. `trouble` gathers errors and requests."""

    trouble = ()

    def settle(self):
        self.run(_SETTLE)

    def go(self, address):
        self.run("(address) => { location.hash = address }", address)
        self.settle()

    def click(self, selector, text="", *, across=0.5, shift=False):
        self.press(*self.run(_LOCATE, [selector, text, across]), shift)
        self.settle()

    def choose(self, menu, label):
        self.run(
            """([name, label]) => {
              const menu = document.querySelector(`select[name=${name}]`);
              [...menu.options].find(({ text }) => text === label).selected = true;
              menu.dispatchEvent(new Event("change", { bubbles: true }));
            }""",
            [menu, label],
        )
        self.settle()

    def find(self, text):
        self.enter("[name=find]", text)

    def back(self):
        self.run("() => new Promise((done) => { onhashchange = () => done(); history.back() })")
        self.settle()

    def each(self, selector, expression):
        return self.run(f"(all) => [...document.querySelectorAll(all)].map((one) => {expression})", selector)

    def texts(self, selector):
        return self.each(selector, "one.textContent")

    def text(self, selector=".panel"):
        return " ".join(self.texts(selector))

    def rows(self, selector):
        return self.each(f"{selector} tbody tr", "[...one.children].map((cell) => cell.textContent)")

    def names(self, among=""):
        return self.texts(f".drawing [data-row]{among} > text:first-of-type")

    def save(self, button):
        """The name and text of the file that a button offers."""
        return self.run(
            """async (button) => {
              let blob, name;
              URL.createObjectURL = (given) => { blob = given; return "#" };
              HTMLAnchorElement.prototype.click = function () { name = this.download };
              document.querySelector(`[name=${button}]`).click();
              delete HTMLAnchorElement.prototype.click;
              return [name, await blob.text()];
            }""",
            button,
        )

    def overlaps(self):
        """The drawing's texts that cover each other or leave it, and whatever scrolls sideways."""
        return self.run(_OVERLAPS)


class Chromium(Reader):
    def __init__(self, page):
        self.page, self.trouble = page, []
        page.on("pageerror", lambda error: self.trouble.append(error))
        page.on("console", lambda message: message.type == "error" and self.trouble.append(message.text))
        page.on("request", lambda asked: asked.is_navigation_request() or self.trouble.append(asked.url))

    def open(self, url, width, height):
        self.page.set_viewport_size({"width": width, "height": height})
        self.page.goto(url)
        self.settle()

    def leave_and_return(self):
        self.page.goto("about:blank")
        self.page.go_back()
        self.settle()

    def run(self, function, argument=None):
        return self.page.evaluate(function, argument)

    def press(self, x, y, shift):
        if shift:
            self.page.keyboard.down("Shift")
        self.page.mouse.click(x, y)
        self.page.keyboard.up("Shift")

    def enter(self, selector, text):
        self.page.locator(selector).fill(text)
        self.page.keyboard.press("Enter")
        self.settle()


class Firefox(Reader):
    _SHIFT, _ENTER = "\ue008", "\ue007"

    def __init__(self, session):
        self.session = session

    def open(self, url, width, height):
        """Its window is never narrower than 500 pixels."""
        frame = self.run("() => [outerWidth - innerWidth, outerHeight - innerHeight]")
        self.session.set_window_rect(width=width + frame[0], height=height + frame[1])
        self.session.navigate(url)
        self.settle()

    def leave_and_return(self):
        self.session.navigate("about:blank")
        self.session.go_back()
        self.settle()

    def run(self, function, argument=None):
        return self.session.execute_script(f"return ({function})(arguments[0])", [argument], sandbox=None)

    def press(self, x, y, shift):
        if shift:
            self.session.actions.sequence("key", "keys").key_down(self._SHIFT).perform()
        self.session.actions.sequence("pointer", "mouse", {"pointerType": "mouse"}).pointer_move(
            x, y
        ).click().perform()
        self.session.actions.release()

    def enter(self, selector, text):
        self.session.find_element("css selector", selector).send_keys(text + self._ENTER)
        self.settle()
