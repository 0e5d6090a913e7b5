"""What every page is made with: templates, sections and scripts."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup

if TYPE_CHECKING:
    import polars as pl

_STYLES = ("page.css", "explorer.css")
_IMPORT = re.compile(r'^import [^;]* from "\./([\w-]+\.js)";\n', re.MULTILINE)
# Controls steer a terminal, the direction marks reorder the text around them, and XML forbids the rest.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Section:
    """A part of a page, and the `files` it links to, by their path relative to the page."""

    id: str
    title: str
    html: Markup
    files: Mapping[str, bytes] = field(default_factory=dict)


def printable(name: str) -> str:
    """A name on one line, with a replacement mark for each character that is not text."""
    return _UNPRINTABLE.sub(lambda match: " " if match[0].isspace() else "\ufffd", name)


def format_cell(value: object, digits: int = 3) -> str:
    if value is None or value != value:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return format(value, "," if isinstance(value, int) else f"z,.{digits}f").replace("-", "−")
    return str(value)


def is_web_address(text: str | None) -> bool:
    return bool(re.fullmatch(r"https?://\S+", text or ""))


def csv_file(frame: "pl.DataFrame") -> bytes:
    from lexiphylo.spreadsheet import format_csv

    return format_csv(frame).encode()


def render(template: str, /, **context: object) -> Markup:
    """Fill a template of this package. Every value that is not `Markup` is escaped."""
    return Markup(_environment().get_template(template).render(context))


def render_page(
    *, title: str, facts: Mapping[str, int | str], sections: Sequence[Section], notice: str = ""
) -> str:
    """A whole page. Its security policy lets it load nothing, and run no script but its own.

    `facts` are counts by their singular nouns, or finished phrases. Those of 0 are left out.
    """
    script = "".join(_IMPORT.sub("", _static(name)) for name in _modules("main.js"))
    page = render(
        "page.html",
        title=title,
        facts=facts,
        sections=sections,
        notice=Markup.escape(notice),
        style=Markup("".join(map(_static, _STYLES))),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return str(page)


@cache
def _modules(name: str) -> tuple[str, ...]:
    """A script after all that it imports. One file has no imports, so they are joined in this order."""
    needed = (module for other in _IMPORT.findall(_static(name)) for module in _modules(other))
    return (*dict.fromkeys(needed), name)


def _static(name: str) -> str:
    return files("lexiphylo.report").joinpath("static", name).read_text(encoding="utf-8")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lexiphylo.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["cell"] = format_cell
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
