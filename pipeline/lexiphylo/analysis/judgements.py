"""Which of a list's own cognate sets, alignments and loans an analysis follows."""

from typing import Literal, get_args

import polars as pl

from lexiphylo.errors import LexiphyloError
from lexiphylo.wordlist.wordlist import Wordlist

Judge = Literal["given", "inferred"]

_GIVEN = pl.col("^given_.*$")
#: Only a table that lexiphylo wrote has this column.
_OUR_COLUMN = "COGID_BY"


def chosen_words(wordlist: Wordlist, cognates: Judge | None, loans: bool) -> pl.DataFrame:
    """The words to compare. Unless `cognates` says otherwise, only a file of ours keeps its judgements."""
    if cognates not in (None, *get_args(Judge)):
        raise LexiphyloError(f"cognates is {cognates!r}; choose 'given' or 'inferred'")
    words = wordlist.words if loans else wordlist.words.filter(~pl.col("loan"))
    if words["language"].n_unique() < len(wordlist.languages):
        raise LexiphyloError(
            "all of a language's words are marked as loans; keep loans, or drop the language"
        )
    if cognates == "given" and not _judged(words):
        raise LexiphyloError("the list has no cognate sets; name their column with --column cognates=HEADING")
    ours = wordlist.account.filter(pl.col("form").str.to_uppercase() == _OUR_COLUMN, unit="column")
    followed = pl.lit(cognates == "given") if cognates else pl.col("source").is_in(ours["source"].to_list())
    return words.with_columns(pl.when(followed).then(_GIVEN))


def describe_judgements(wordlist: Wordlist, compared: pl.DataFrame) -> str:
    """Whose cognate sets and alignments these words have, and which loans they lack."""
    remedy = "To use the list's own, give --cognates given." if _judged(wordlist.words) else ""
    return whose_judgements(compared, len(wordlist.words) - len(compared), remedy)


def whose_judgements(compared: pl.DataFrame, loans_left_out: int, remedy: str = "") -> str:
    """The `remedy` is told if none is the list's own."""
    given = len(
        compared.filter(pl.any_horizontal(pl.col("^(set|partial_sets)_by$").is_in(["given", "both"])))
    )
    rows = int((compared["alignment_by"] == "given").sum())
    if (compared["set_by"] == "concept").all():
        told = ["No cognate sets: each concept's words are aligned together."]
    elif given:
        told = [
            f"The list's own cognate sets are used for {given:,} of {len(compared):,} words, and its own "
            f"alignments for {rows:,}." + " The rest are inferred." * (min(given, rows) < len(compared))
        ]
        if "partial_sets_by" in compared and compared["partial_sets_by"].count():
            told.append("The tree and the matrix follow whole words' sets (COGID), not morphemes' (COGIDS).")
    else:
        told = ["All cognate sets and alignments are inferred."]
        told += [remedy] * bool(remedy)
    if loans_left_out:
        told.append(f"{loans_left_out:,} words marked as loans are left out.")
    return " ".join(told)


def _judged(words: pl.DataFrame) -> int:
    return len(words.filter(pl.any_horizontal(pl.col("^given_.*sets$").is_not_null())))
