"""The section on a dated analysis."""

from collections.abc import Mapping, Sequence

import polars as pl
from markupsafe import Markup

from lexiphylo.report.page import Section, render
from lexiphylo.report.timeline import timeline_svg


def date_section(
    ages: pl.DataFrame | None, notes: Sequence[str], names: Mapping[str, str] = {}
) -> Section | None:
    if ages is None or ages.is_empty():
        return None
    named = ages.with_columns(pl.col("languages").list.eval(pl.element().replace(names)).list.sort())
    return Section("dates", "Dates", render("dates.html", notes=notes, picture=Markup(timeline_svg(named))))
