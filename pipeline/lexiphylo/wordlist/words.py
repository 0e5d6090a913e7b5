"""From cells to words, each with its tokens and sound classes, or the reason why it is left out."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from lexiphylo.sounds.classes import unusable
from lexiphylo.sounds.tokens import read_words
from lexiphylo.sounds.transcription import (
    Habits,
    are_spaced,
    habits,
    is_beside_brackets,
    split_cell,
    tokenise,
    tokenise_asjp,
)
from lexiphylo.wordlist import requirements
from lexiphylo.wordlist.judgements import fit_judgements
from lexiphylo.wordlist.profile import Profile, read_profiles
from lexiphylo.wordlist.table import leave_out

_SPREADSHEET_ERROR = r"^(#(NAME\?|(REF|VALUE|DIV/0|NUM|NULL|ERROR)!)|Err:\d+)$"
_IS_READ = pl.col("reason").is_null()
_TRANSCRIBER = ("source", "language")


def transcribe_cells(cells: pl.DataFrame, profile: str | Path | None) -> pl.DataFrame:
    """A row for each word of each cell, or for the cell if it has none.

    To the cell's columns it adds `form`, `tokens`, `segments`, `asjp`, `unknown`, and a `note` on whatever
    was skipped or decided in reading a word.
    """
    text, longest = pl.col("text"), requirements.MAX_CELL_LENGTH
    cells = leave_out(cells, text.str.len_chars() > longest, f"more than {longest:,} characters")
    cells = leave_out(cells, text.str.contains(_SPREADSHEET_ERROR), "spreadsheet error")
    cells = cells.with_columns(text.str.head(longest)).with_row_index("cell")
    is_text = _IS_READ & (pl.col("notation") == "text")
    spelt = cells.filter(is_text)["language"].unique().sort().to_list()
    profiles = read_profiles(Path(profile), spelt) if profile else {}
    for _, own in cells.filter(is_text, ~pl.col("language").is_in(list(profiles))).group_by("source"):
        requirements.check_not_asjp(own["text"])

    # A dataset's segments are one word as they stand.
    is_ready = pl.col("notation") == "tokens"
    ready = cells.filter(_IS_READ, is_ready).select("cell", form=text, tokens=text)
    found = pl.concat([ready, _split(cells.filter(_IS_READ, ~is_ready), profiles)], how="diagonal")
    words = cells.join(found, on="cell", how="left", maintain_order="left_right").drop("cell")
    words = words.with_columns(form=pl.coalesce("form", text), reason=pl.coalesce("reason", "fault"))
    requirements.check_size(words["tokens"].count(), "words")
    words = words.hstack(read_words(words["tokens"], ("segments", "asjp", "unknown"))).with_columns(
        letters=pl.col("unknown").str.count_matches(r"(?:^| )<?\p{L}"),
        loan=pl.col("loan") | ((pl.col("notation") == "asjp") & pl.col("form").str.starts_with("%")),
    )
    requirements.check_script(words)
    words = leave_out(words, pl.col("letters") > pl.col("asjp").str.len_bytes(), "mostly unknown letters")
    words = words.with_columns(
        reason=pl.coalesce("reason", unusable(pl.col("asjp"))), note=_note(list(profiles))
    )
    return fit_judgements(words.drop("text", "fault", "letters"))


def _split(cells: pl.DataFrame, profiles: Mapping[str, Profile]) -> pl.DataFrame:
    rows: list[tuple[int, str | None, str | None, str | None]] = []
    text = pl.col("text")
    groups = cells.group_by(*_TRANSCRIBER, "notation").agg(
        "cell", text, are_spaced(text).alias("spaced"), *habits(text)
    )
    for _, language, notation, numbers, texts, spaced, *own in groups.iter_rows():
        profile, manner = profiles.get(language) if notation == "text" else None, Habits(*own)
        is_asjp, is_segmented = notation == "asjp", notation == "segmented" or (spaced and not profile)
        for cell, content in zip(numbers, texts, strict=True):
            forms = split_cell(content, segmented=is_segmented, asjp=is_asjp)
            rows += [] if forms else [(cell, None, None, "no word")]
            for form in forms:
                if not is_segmented and is_beside_brackets(form):
                    rows.append((cell, None, None, "IPA or comment in brackets; use /IPA/ or (comment)"))
                elif is_asjp:
                    rows.append((cell, form, " ".join(tokenise_asjp(form, is_segmented)), None))
                else:
                    tokens = (
                        tokenise(profile(form), True) if profile else tokenise(form, is_segmented, manner)
                    )
                    rows.append((cell, form, " ".join(tokens), None))
            if len(rows) > 2 * requirements.LIMITS["words"]:
                requirements.check_size(len(rows), "words")
    schema = pl.Schema({"cell": pl.UInt32, "form": pl.String, "tokens": pl.String, "fault": pl.String})
    return pl.DataFrame(rows, schema=schema, orient="row")


def _note(spelt: list[str]) -> pl.Expr:
    form, tokens = pl.col("form"), pl.col("tokens")
    is_ipa = (pl.col("notation") != "asjp") & ~pl.col("language").is_in(spelt)
    has_digits = is_ipa & tokens.str.contains(r"(^| )[^ /]*[0-9][^ /]*( |$)")
    marks = (
        form.str.count_matches("'", literal=True),
        tokens.str.replace_all("(^| )'/ ", " ").str.count_matches("'"),
    )
    notes = {
        "unknown symbols skipped": pl.col("unknown") != "",
        "7 or an apostrophe read as ʔ": is_ipa & tokens.str.contains("[7'’‘]/ʔ|(^| )['’‘]( |$)"),
        "an apostrophe taken for stress": is_ipa & (marks[0] > marks[1]),
        "digits taken for tones, which few words have": has_digits
        & (has_digits.mean().over(_TRANSCRIBER) < 0.5),
    }
    said = [pl.when(which).then(pl.lit(note)) for note, which in notes.items()]
    return pl.concat_str(said, separator="; ", ignore_nulls=True).replace("", None)
