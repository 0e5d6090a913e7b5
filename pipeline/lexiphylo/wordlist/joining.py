"""One name for each language and each concept, within an input and across several."""

from collections import Counter

import polars as pl

from lexiphylo.errors import LexiphyloError, some_of
from lexiphylo.wordlist.concepts import match_concepts
from lexiphylo.wordlist.requirements import spelling_key
from lexiphylo.wordlist.table import Table, leave_out

_IS_READ = pl.col("reason").is_null()


def join_inputs(inputs: list[list[Table]], same_name: str | None) -> tuple[pl.DataFrame, list[str]]:
    """The cells of all the inputs, and remarks. An input is one table, or the datasets of a family."""
    names = Counter[str]()
    for table in (table for tables in inputs for table in tables):
        names[table.name] += 1
        table.name += f" ({names[table.name]})" if names[table.name] > 1 else ""
    frames = [
        _tidy(pl.concat([table.cells.with_columns(source=pl.lit(table.name)) for table in tables]))
        for tables in inputs
    ]
    if len(frames) == 1:
        return frames[0], []
    labels = [tables[0].name if len(tables) == 1 else "corpus" for tables in inputs]
    frames, remarks = _share_concepts(_settle_languages(frames, labels, same_name), labels)
    if sum(bool(frame["given_sets"].count()) for frame in frames) > 1:
        sets = pl.col("given_sets", "given_partial_sets")
        frames = [
            frame.with_columns(sets.list.eval(pl.lit(f"{label}:") + pl.element()))
            for frame, label in zip(frames, labels, strict=True)
        ]
        remarks.append("Each input has cognate sets of its own, which say nothing of the others' words.")
    return _one_spelling(pl.concat(frames), "language"), remarks


def _tidy(cells: pl.DataFrame) -> pl.DataFrame:
    for column in ("language", "concept"):
        # A space for each line break or other control character.
        names = cells[column].unique()
        plain = names.str.replace_all(r"\s*[\p{Cc}\u2028\u2029][\s\p{Cc}]*", " ").str.strip_chars()
        cells = _one_spelling(_renamed(cells, column, names, plain), column)
        cells = leave_out(cells, pl.col(column) == "", f"no {column}")
    cells = cells.with_columns(pl.col("concepticon_id").str.extract(r"^0*([1-9]\d*)(?:\.0+)?$"))
    return _pool_concepts(cells)


def _renamed(cells: pl.DataFrame, column: str, old: pl.Series, new: pl.Series) -> pl.DataFrame:
    return cells if old.equals(new) else cells.with_columns(pl.col(column).replace(old, new))


def _one_spelling(cells: pl.DataFrame, column: str) -> pl.DataFrame:
    """Make one name of those that differ only in Unicode's normal form. A lone one stays as it is."""
    names = cells.select(name=pl.col(column).unique()).with_columns(key=pl.col("name").str.normalize("NFC"))
    names = names.filter(pl.col("key").is_duplicated())
    return _renamed(cells, column, names["name"], names["key"])


def _pool_concepts(cells: pl.DataFrame) -> pl.DataFrame:
    """Make one concept of "Hand" and "hand", but not of "May" and "may" if some language has both."""
    names = cells.select(pl.col("concept").unique()).with_columns(key=spelling_key(pl.col("concept")))
    attested = cells.filter(_IS_READ, pl.col("text").str.contains(r"\p{L}")).select("language", "concept")
    variants = (
        attested.join(names.filter(pl.col("key").is_duplicated()), on="concept")
        .unique()
        .filter(pl.col("language").is_unique().all().over("key"))
        .group_by("key", "concept")
        .len()
        .sort("len", "concept", descending=[True, False])
        .with_columns(usual=pl.col("concept").first().over("key"))
    )
    return _renamed(cells, "concept", variants["concept"], variants["usual"])


def _settle_languages(
    frames: list[pl.DataFrame], labels: list[str], choice: str | None
) -> list[pl.DataFrame]:
    """A name in two inputs may be one language or two, and only the user knows."""
    key = spelling_key(pl.col("language"))
    names = pl.concat([frame.filter(_IS_READ).select("language", key=key).unique("key") for frame in frames])
    shared = names.filter(pl.col("key").is_duplicated()).unique("key", keep="first").sort("language")
    if len(shared) and choice is None:
        raise LexiphyloError(
            f"several inputs have a language named {some_of(shared['language'])}; "
            "give --same-name merge to pool its words, or --same-name separate to keep them apart"
        )

    def name(label: str) -> pl.Expr:
        if choice == "merge":
            return key.replace_strict(shared["key"], shared["language"], default=pl.col("language"))
        apart = pl.col("language") + f" [{label}]"
        return pl.when(key.is_in(shared["key"].implode())).then(apart).otherwise("language")

    return [frame.with_columns(language=name(label)) for frame, label in zip(frames, labels, strict=True)]


def _share_concepts(frames: list[pl.DataFrame], labels: list[str]) -> tuple[list[pl.DataFrame], list[str]]:
    """Give each concept the name that it has in the first input with it; inputs with ids come first."""
    frames, targets, remarks = list(frames), dict[str, str](), []
    for at in sorted(range(len(frames)), key=lambda at: not frames[at]["concepticon_id"].count()):
        own = frames[at].filter(_IS_READ).group_by("concept").agg(pl.col("concepticon_id").min())
        concepts = dict(own.sort("concept").iter_rows())
        matched, unmatched = match_concepts(concepts, targets)
        if targets:
            rest = f"; not {some_of(unmatched, 10)}" if unmatched else ""
            remarks.append(
                f"{len(matched):,} of the {len(concepts):,} concepts of {labels[at]} were matched{rest}."
            )
        names, taken = {name: targets[key] for name, key in matched.items()}, set(targets.values())
        for name in unmatched:
            fresh = f"{name} [{labels[at]}]" if name in taken else name
            names[name] = targets.setdefault(concepts[name] or f"={fresh}", fresh)
        frames[at] = frames[at].with_columns(pl.col("concept").replace(names))
    return frames, remarks
