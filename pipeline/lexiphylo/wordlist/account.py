"""What became of every word, row, column, concept and language of the inputs."""

from collections import Counter
from collections.abc import Sized

import polars as pl

from lexiphylo.wordlist.table import Table

UNITS = ("word", "row", "column", "concept", "language")
FATES = ("used", "merged", "left out")
COLUMNS = ("unit", "source", "row", "column", "language", "concept", "form", "fate", "reason")

_SAME_WORD = ("language", "concept", "form", "tokens")
_RANK = pl.col("fate").replace_strict(FATES, range(len(FATES)))
_REMEDIES = {"reconstruction": "; --reconstructions or --include NAME keeps them"}


def with_fates(words: pl.DataFrame) -> pl.DataFrame:
    """Add each word's `fate`. Of several that are the same, the first is used, preferably a judged one."""
    is_read = pl.col("reason").is_null()
    words = words.with_columns(
        twin=is_read & pl.struct(*_SAME_WORD, "reason").is_duplicated()
    ).with_row_index()
    twins = (
        words.filter("twin")
        .sort(pl.col("given_sets").is_null(), maintain_order=True)
        .select(
            "index",
            is_repeat=~pl.struct(_SAME_WORD).is_first_distinct(),
            first=pl.col("row").first().over(_SAME_WORD),
            any_loan=pl.col("loan").any().over(_SAME_WORD),
        )
    )
    words = words.join(twins, on="index", how="left", maintain_order="left")
    return words.with_columns(
        fate=pl.when(~is_read)
        .then(pl.lit("left out"))
        .when("is_repeat")
        .then(pl.lit("merged"))
        .otherwise(pl.lit("used")),
        reason=pl.when("is_repeat")
        .then(pl.format("the same word as in row {}", "first"))
        .otherwise(pl.coalesce("reason", "note")),
        loan=pl.coalesce("any_loan", "loan"),
    )


def draw_up(words: pl.DataFrame, tables: list[Table]) -> pl.DataFrame:
    """A row for each of the `UNITS`. One that holds words has the best of their fates."""
    lines = pl.DataFrame(
        [
            (
                line.unit,
                table.name,
                *(str(line.number) if line.unit == one else None for one in ("row", "column")),
                *line[2:],
            )
            for table in tables
            for line in table.lines
        ],
        schema=dict.fromkeys(("unit", "source", "row", "column", "form", "fate", "reason"), pl.String),
        orient="row",
    )
    words = words.select(*COLUMNS[1:], "given_language", "given_concept", rank=_RANK)
    parts = [words.with_columns(unit=pl.lit("word")), lines]
    for unit in ("row", "column"):
        best = _best(words.drop_nulls(unit), unit).with_columns(unit=pl.lit(unit))
        parts.append(best.with_columns(reason=pl.when(pl.col("fate") != "used").then("reason")))
    for unit in ("concept", "language"):
        given = pl.col(f"given_{unit}")
        best = _best(words.filter(pl.col(unit) != ""), f"given_{unit}", unit).with_row_index()
        best = best.sort("rank", given != pl.col(unit), maintain_order=True)
        is_kept, is_first = pl.col("fate") != "left out", pl.col(unit).is_first_distinct()
        parts.append(
            best.select(
                "index",
                "source",
                given.alias(unit),
                unit=pl.lit(unit),
                fate=pl.when(~is_kept)
                .then("fate")
                .when(is_first)
                .then(pl.lit("used"))
                .otherwise(pl.lit("merged")),
                reason=pl.when(~is_kept)
                .then("reason")
                .when(~is_first)
                .then(pl.format("into {}", unit))
                .when(given != pl.col(unit))
                .then(pl.format("as {}", unit)),
            ).sort("index")
        )
    return pl.concat(parts, how="diagonal").select(COLUMNS)


def _best(words: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Each group's best fate, with the reason of a word that has it; a gap is the last resort."""
    order = 2 * pl.col("rank") + pl.col("reason").eq_missing("no word")
    groups = words.with_columns(order=order).group_by("source", *keys, maintain_order=True)
    return groups.agg(pl.col("fate", "reason", "rank").get(pl.col("order").arg_min()))


def totals(account: pl.DataFrame) -> dict[str, dict[str, int]]:
    """How many of each unit met each fate."""
    counts = {(unit, fate): count for unit, fate, count in account.group_by("unit", "fate").len().iter_rows()}
    return {unit: {fate: counts.get((unit, fate), 0) for fate in FATES} for unit in UNITS}


def tell(account: pl.DataFrame, most: int) -> list[str]:
    """Whatever was not used just as it stood, a sentence a line, with up to `most` names in each."""
    notable = account.filter(pl.col("reason").is_not_null())
    sentences, is_joined = [], account["source"].n_unique() > 1

    def of(unit: str, fate: str) -> pl.DataFrame:
        return notable.filter(unit=unit, fate=fate)

    if reasons := sorted(Counter(of("word", "left out")["reason"]).items()):
        sentences.append("Left out: " + ", ".join(f"{count:,} ({reason})" for reason, count in reasons) + ".")
    if len(repeats := of("word", "merged")):
        sentences.append(f"Merged {counted(repeats, 'word')} given twice: {_places(repeats, most // 10)}.")
    noted = of("word", "used").with_columns(pl.col("reason").str.split("; ")).explode("reason")
    for (note,), words in noted.sort("reason", maintain_order=True).group_by("reason", maintain_order=True):
        sentences.append(f"In {counted(words, 'word')}, {note}: {_places(words, most // 10)}.")
    for unit in ("language", "concept"):
        # That two inputs have one concept under one name is no news.
        merged = of(unit, "merged").filter(
            pl.col("reason").str.to_lowercase() != "into " + pl.col(unit).str.to_lowercase()
        )
        names = [
            f"{name!r} {reason}"
            for name, reason in merged.select(unit, "reason").unique(maintain_order=True).iter_rows()
        ]
        if names:
            sentences.append(f"Merged {counted(names, unit)}: {_listed(names, most // 5)}.")
        for (reason,), lost in of(unit, "left out").group_by("reason", maintain_order=True):
            remedy = _REMEDIES.get(reason, "")
            names = [f"{name!r}{f' of {source}' * is_joined}" for name, source in lost[unit, "source"].rows()]
            some = _listed(names, most if unit == "language" and not is_joined else most // 5)
            sentences.append(f"Left out {counted(lost, unit)} ({reason}): {some}{remedy}.")
    return sentences


def counted(things: Sized, noun: str) -> str:
    return f"{len(things):,} {noun}{'s' * (len(things) != 1)}"


def _places(words: pl.DataFrame, most: int) -> str:
    shown = [f"{form!r} (row {row})" for form, row in words.select("form", "row").head(most).iter_rows()]
    return _listed(shown, most, len(words))


def _listed(items: list[str], most: int, count: int = 0) -> str:
    rest = (count or len(items)) - most
    return ", ".join(items[:most]) + (f" and {rest:,} more" if rest > 0 else "")
