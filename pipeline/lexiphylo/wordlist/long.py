"""A table with a row for each word, as LingPy, EDICTOR and CLDF's `forms.csv` have."""

from collections import Counter
from itertools import zip_longest

import polars as pl

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.wordlist.headings import CONCEPT, FORM, IPA, LANGUAGE, ROLES, find_heading
from lexiphylo.wordlist.judgements import with_table_judgements
from lexiphylo.wordlist.options import Options
from lexiphylo.wordlist.rows import NAME_THE_COLUMNS, Row, heading_keys, is_skipped, repeats, split_rows
from lexiphylo.wordlist.table import Line, Table, as_cells

#: The apostrophe that keeps a spreadsheet from running a cell, as in the files that we write.
_ESCAPE = r"^'('*\s*[=+\-@＝＋－＠])"


def read_long(name: str, rows: list[Row], start: int, options: Options) -> Table:
    """A table with no column of languages holds one, which takes the table's name."""
    header = rows[start]
    keys = heading_keys(header, options)
    is_data = keys[0] in (*LANGUAGE, *CONCEPT, *FORM, *ROLES["tokens"])
    body, lines = split_rows(rows, start, is_data)
    columns = [one[1:] for one in zip_longest(header.cells, *(row.cells for row in body), fillvalue="")]
    roles = _roles(header, keys, columns, options)
    for at, heading in enumerate(header.cells):
        if used := [role for role, column in roles.items() if column == at]:
            lines += (
                [] if used[0] in ("word", "tokens") else [Line("column", at + 1, heading, "used", used[0])]
            )
        elif heading or any(columns[at]):
            reason = "skipped as asked" if is_skipped(header, at, options) else "not needed"
            lines.append(Line("column", at + 1, heading, "left out", reason))

    frame = pl.DataFrame({role: pl.Series(columns[at], dtype=pl.String) for role, at in roles.items()})
    frame = frame.select(pl.all().str.replace(_ESCAPE, "$1").replace("", None))
    frame = frame.with_columns(pl.lit(None, pl.String).alias(role) for role in ROLES if role not in roles)
    word, tokens = roles.get("word"), roles.get("tokens")
    has_tokens = pl.col("tokens").is_not_null()
    is_asjp = options.asjp or (tokens is None and word is not None and keys[word] == "asjp")
    is_segmented = frame["tokens"].str.contains(" ").any()
    # Beside segments, a FORM or VALUE is often in orthography; only IPA may stand in for them.
    may_stand_in = tokens is None or (word is not None and keys[word] in IPA) or bool(options.profile)
    frame = frame.with_columns(
        row=pl.Series([row.number for row in body]),
        column=pl.when(has_tokens | (word is None)).then((tokens or 0) + 1).otherwise((word or 0) + 1),
        language=pl.col("language") if "language" in roles else pl.lit(name),
        text=pl.coalesce("tokens", "word"),
        notation=pl.when(is_asjp)
        .then(pl.lit("asjp"))
        .when(has_tokens & is_segmented)
        .then(pl.lit("segmented"))
        .otherwise(pl.lit("text")),
        reason=pl.when(~has_tokens, pl.col("word").is_not_null(), not may_stand_in).then(
            pl.lit("no segments")
        ),
        concepticon_id="concepticon",
    )
    if word is not None and word + 1 not in frame["column"]:
        lines.append(Line("column", word + 1, header.at(word), "left out", "not needed"))
    frame, remarks = with_table_judgements(frame, trusted="cognates" in options.columns)
    headings = {*header.cells, *(str(at + 1) for at in range(len(keys)))}
    return Table(name, as_cells(frame), lines, headings, remarks)


def _roles(header: Row, keys: list[str], columns: list[tuple[str, ...]], options: Options) -> dict[str, int]:
    """The column of each of the `ROLES` that the table has."""
    # An empty column, as of IPA or segments, must not hide a full one beside it.
    filled = [key if any(cells) else "" for key, cells in zip(keys, columns, strict=False)]
    found = {role: find_heading(filled, names) for role, names in ROLES.items()}
    found["language"] = find_heading(keys, (*LANGUAGE, "glottocode"))
    if options.asjp and "asjp" in keys:
        found |= {"word": keys.index("asjp"), "tokens": None}
    # Beside a transcription, and with no other column of concepts, "Word" says which word it is.
    others = [key if at != found["word"] else "" for at, key in enumerate(keys)]
    found["concept"] = find_heading(others, (*CONCEPT, "english", "word"))
    roles = {role: at for role, at in found.items() if at is not None}

    lacks = {
        "concept": "concept" not in roles,
        "language": "language" not in roles and repeats(columns[roles.get("concept", 0)]),
        "word": not {"word", "tokens"} & set(roles),
    }
    for role in filter(lacks.get, lacks):
        has_column = role == "word" and find_heading(keys, FORM + ROLES["tokens"]) is not None
        cause = "heads a column of words that is empty" if has_column else f"has no heading for the {role}"
        raise LexiphyloError(f"row {header.number} {cause}; {NAME_THE_COLUMNS}")
    for role in ("language", "concept", "tokens" if "tokens" in roles else "word", "cognates"):
        if role in roles and keys.count(keys[roles[role]]) > 1:
            raise LexiphyloError(
                f"several columns are headed {header.at(roles[role])!r}; --skip all but one, by number"
            )
    variety = find_heading(keys, ("variety", "lect", "dialect"))
    if variety is not None and keys[roles["language"]] != "doculect":
        _check_one_variety(header.at(variety), columns[roles["language"]], columns[variety])
    return roles


def _check_one_variety(heading: str, languages: tuple[str, ...], varieties: tuple[str, ...]) -> None:
    """Dialects in a column of their own would otherwise be pooled as one language's synonyms."""
    counts = Counter(language for language, _ in filter(all, set(zip(languages, varieties, strict=True))))
    if several := sorted(language for language, count in counts.items() if count > 1):
        raise LexiphyloError(
            f"the column {heading!r} divides {some_of(several)}; "
            "say which names the tree should have, with --column language=HEADING"
        )
