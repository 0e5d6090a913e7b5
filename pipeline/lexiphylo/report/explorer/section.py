"""The explorer, with all that it knows of the languages."""

from collections.abc import Sequence

import polars as pl

from lexiphylo.report.explorer.packing import pack
from lexiphylo.report.explorer.trees import ShownTree
from lexiphylo.report.layout import NEUTRAL, PALETTE, WEAK
from lexiphylo.report.page import Section, printable, render
from lexiphylo.report.sounds import SOUND_COLOURS
from lexiphylo.report.sources import described

#: What may be known of a `language`. `lineage` lists its subgroups, largest first. A `mark` is a word or two
#: beside its leaf, and a `remark` a sentence on its own page.
LANGUAGE = pl.Schema(
    {
        **dict.fromkeys(("language", "name", "code", "level", "family", "mark", "remark"), pl.String()),
        **dict.fromkeys(("latitude", "longitude"), pl.Float64()),
        "lineage": pl.List(pl.Struct({"code": pl.String, "name": pl.String})),
        "doculects": pl.List(pl.Struct({"dataset": pl.String, "doculect": pl.String, "words": pl.Int64})),
    }
)


def explorer_section(
    trees: Sequence[ShownTree],
    languages: pl.DataFrame | None = None,
    datasets: pl.DataFrame | None = None,
    *,
    picture: str = "",
    files: dict[str, bytes] | None = None,
) -> Section:
    """`languages` has any of the columns of `LANGUAGE`. `picture` is for readers without scripts."""
    lexicons = list(dict.fromkeys(shown.words for shown in trees if shown.words))
    keys = {leaf for shown in trees for leaf in shown.tree.leaves}
    keys = keys.union(*(words.frame["language"].unique() for words in lexicons))
    known = pl.concat(
        [LANGUAGE.to_frame(), *([] if languages is None else [languages])], how="diagonal_relaxed"
    )
    rows = pl.DataFrame({"language": sorted(keys)}).join(known, "language", "left", maintain_order="left")
    numbers = {key: number for number, key in enumerate(rows["language"])}
    families = dict(rows.select("language", "family").drop_nulls().rows())
    sources = [] if datasets is None else described(datasets)
    source_names = [source["dataset"] for source in sources]
    data = {
        "colours": {"palette": PALETTE, "neutral": NEUTRAL, "sounds": SOUND_COLOURS},
        "weak": WEAK,
        "catalogue": pack(_languages(rows) | {"datasets": sources}),
        "lexicons": [words.packed(list(numbers), source_names) for words in lexicons],
        "trees": [
            {
                "key": shown.key,
                "method": shown.method,
                "subset": printable(shown.subset),
                "unit": shown.unit,
                "note": shown.note,
                "isApart": shown.is_apart,
                "lexicon": shown.words and lexicons.index(shown.words),
                "packed": shown.packed(numbers, families),
            }
            for shown in trees
        ],
    }
    html = render("explorer.html", data=data, has_words=bool(lexicons), picture=picture, files=files or {})
    return Section("tree", "Tree", html, files or {})


def _languages(rows: pl.DataFrame) -> dict[str, object]:
    """Subgroups are listed once, and lineages refer to them by number."""
    subgroups: dict[tuple[str, str], int] = {}
    languages = rows.with_columns(
        pl.coalesce("name", "language").alias("name"), pl.col("latitude", "longitude").fill_nan(None).round(2)
    ).to_dicts()
    for language in languages:
        steps = ((step["code"], printable(step["name"])) for step in language["lineage"] or ())
        language["lineage"] = [subgroups.setdefault(step, len(subgroups)) for step in steps]
        language["name"] = printable(language["name"])
    return {"languages": languages, "subgroups": list(subgroups)}
