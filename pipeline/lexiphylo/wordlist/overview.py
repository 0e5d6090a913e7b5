"""What was read, laid out for checking: as text, as JSON and as files."""

from pathlib import Path
from typing import Any

import polars as pl

from lexiphylo.folder import write_folder
from lexiphylo.spreadsheet import format_csv
from lexiphylo.wordlist.account import FATES, totals
from lexiphylo.wordlist.requirements import LIMITS
from lexiphylo.wordlist.wordlist import Wordlist


def _languages(wordlist: Wordlist) -> pl.DataFrame:
    counts = wordlist.words.group_by("language").agg(
        words=pl.len(),
        concepts=pl.col("concept").n_unique(),
        example=pl.format("{}: {}", pl.col("concept").first(), pl.col("tokens").first()),
    )
    return wordlist.language_table.join(counts, on="language", maintain_order="left")


def overview(wordlist: Wordlist) -> dict[str, Any]:
    """Counts, names, and whatever the account has a reason for."""
    account = wordlist.account
    # The rows of a long table only repeat what is said of their words.
    notable = account.filter(
        pl.col("reason").is_not_null(), (pl.col("unit") != "row") | pl.col("form").is_not_null()
    )
    return {
        "words": len(wordlist.words),
        "languages": wordlist.languages,
        "concepts": wordlist.concepts,
        "rejected": len(wordlist.rejected),
        "totals": totals(account),
        "summary": wordlist.summary(),
        "sources": wordlist.sources.to_dicts(),
        "account": notable.to_dicts(),
    }


def describe(wordlist: Wordlist) -> str:
    first, *rest = wordlist.summary(LIMITS["languages"])
    lines = [first, "", f"{'':<10}" + "".join(f"{fate:>10}" for fate in (*FATES, "in all"))]
    for unit, counts in totals(wordlist.account).items():
        cells = (*counts.values(), sum(counts.values()))
        lines += [f"{unit + 's':<10}" + "".join(f"{count:>10,}" for count in cells)] * bool(cells[-1])
    languages = _languages(wordlist)
    width = max(map(len, ["language", *wordlist.languages]))
    lines += ["", f"{'language':<{width}}   words  concepts  example"]
    for name, words, concepts, example in languages["language", "words", "concepts", "example"].iter_rows():
        lines.append(f"{name:<{width}}{words:>8,}{concepts:>10,}  {example}")
    lines += ["", f"Concepts: {', '.join(wordlist.concepts)}."]
    headed = wordlist.account.filter(pl.col("form").is_not_null(), unit="column")
    if columns := [f"{heading!r} ({reason})" for heading, reason in headed["form", "reason"].iter_rows()]:
        lines.append(f"Columns besides the words: {', '.join(columns)}.")
    given = wordlist.words.select(pl.col("given_sets", "given_alignment").count(), pl.col("loan").sum()).row(
        0
    )
    if any(given):
        lines.append(
            "The list gives {:,} words a cognate set, aligns {:,}, and marks {:,} as loans.".format(*given)
        )
    return "\n".join([*lines, *rest])


def save_reading(wordlist: Wordlist, out: str | Path) -> None:
    """Write the words, the account, the languages and the sources as CSV. The words can be read again."""
    sets = pl.col("given_sets", "given_partial_sets").list.eval(pl.element().fill_null("0")).list.join(" ")
    is_partial = (wordlist.words["given_sets"].list.len() > 1).any()
    headings = (
        {"cogids": "given_sets"} if is_partial else {"cogid": "given_sets", "cogids": "given_partial_sets"}
    )
    words = (
        wordlist.words.with_columns(sets)
        .join(wordlist.language_table, on="language", maintain_order="left")
        .join(wordlist.concept_table, on="concept", maintain_order="left")
        .select(
            *("language", "concept", "form", "tokens"),
            classes="asjp",
            **headings,
            alignment="given_alignment",
            **{name: name for name in ("loan", "glottocode", "concepticon_id", "source")},
        )
    )
    frames = {
        "words.csv": words,
        "account.csv": wordlist.account,
        "languages.csv": _languages(wordlist).drop("example"),
        "sources.csv": wordlist.sources,
    }
    write_folder(Path(out), {name: format_csv(frame).encode() for name, frame in frames.items()}, "read")
