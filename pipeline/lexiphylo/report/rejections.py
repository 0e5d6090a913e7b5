"""What was left out of the input, by reason."""

from collections.abc import Mapping, Sequence

import polars as pl

from lexiphylo.report.page import Section, render

_EXAMPLES = 50
#: The gravest loss comes first.
_UNITS = pl.Enum(["language", "concept", "column", "row", "word"])


def rejection_section(
    rejected: pl.DataFrame,
    unknown_segments: pl.DataFrame | None = None,
    files: Mapping[str, bytes] = {},
    remarks: Sequence[str] = (),
) -> Section:
    """Counts by `unit` (rows, if there is none) and `reason`, and where the first few of each stand."""
    reasons = []
    if not rejected.is_empty():
        units = pl.col("unit") if "unit" in rejected else pl.lit("row").alias("unit")
        parts = rejected.with_columns(units.cast(_UNITS)).partition_by("unit", "reason", as_dict=True)
        order = rejected.group_by(units.cast(_UNITS), "reason").len()
        for unit, reason, count in order.sort(
            "unit", "len", "reason", descending=[False, True, False]
        ).rows():
            examples = parts[unit, reason].head(_EXAMPLES).drop("unit", "reason")
            filled = [column.name for column in examples if column.count()]
            reasons.append((unit, reason, count, examples.select(filled)))
    html = render(
        "rejected.html", reasons=reasons, remarks=remarks, unknown_segments=unknown_segments, files=files
    )
    return Section("rejected", "Left out", html, files)
