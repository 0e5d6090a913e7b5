"""A word list as it was read."""

from dataclasses import dataclass, replace
from html import escape

import polars as pl

from lexiphylo.errors import some_of
from lexiphylo.wordlist.account import counted, tell


@dataclass(frozen=True, eq=False, repr=False)
class Wordlist:
    """The usable words of a list, sorted, and an account of everything else in it.

    `words` has `language`, `concept`, `form`, `segments` (single sounds, separated by spaces), `asjp` (a
    letter for each), `tokens` (the user's own segments, tones and boundaries; see `read_token`),
    `given_sets` (the list's cognate set, or one for each morpheme; else null), `given_alignment` (the
    tokens with the list's gaps, or null), `loan` and `source`. Where a table has both whole and partial
    sets, `given_sets` has the whole ones and `given_partial_sets` the others.

    `account` has a row for each `unit` of the inputs (word, row, column, concept, language), with its
    `source`, `row`, `column`, `language`, `concept` and `form`, its `fate` (used, merged or left out) and
    the `reason`. `rejected` holds the words left out: `row`, `language`, `concept`, `form` and `reason`.

    `language_table` has `language`, `glottocode`, `latitude` and `longitude`; `concept_table` has `concept`
    and `concepticon_id`; `sources` has `source`, `title`, `citation`, `licence`, `url` and `words`.
    """

    name: str
    words: pl.DataFrame
    rejected: pl.DataFrame
    unknown_segments: pl.DataFrame
    glottocodes: dict[str, str]
    remarks: tuple[str, ...]
    account: pl.DataFrame
    language_table: pl.DataFrame
    concept_table: pl.DataFrame
    sources: pl.DataFrame

    @property
    def languages(self) -> list[str]:
        return self.words["language"].unique(maintain_order=True).to_list()

    @property
    def concepts(self) -> list[str]:
        return self.words["concept"].unique().sort().to_list()

    def without_loans(self) -> "Wordlist":
        """With the words that are marked as loans left out, and accounted for."""
        word = ["source", "language", "concept", "form"]
        loans = self.words.filter("loan").select(*word, is_loan=True).unique()
        marked = self.account.join(loans, word, "left", maintain_order="left")
        is_loan = (
            pl.col("is_loan").fill_null(False) & (pl.col("unit") == "word") & (pl.col("fate") != "left out")
        )
        rejected = marked.filter(is_loan).with_columns(reason=pl.lit("loan")).select(self.rejected.columns)
        account = marked.with_columns(
            fate=pl.when(is_loan).then(pl.lit("left out")).otherwise("fate"),
            reason=pl.when(is_loan).then(pl.lit("loan")).otherwise("reason"),
        )
        return replace(
            self,
            words=self.words.filter(~pl.col("loan")),
            rejected=pl.concat([self.rejected, rejected]),
            account=account.drop("is_loan"),
        )

    def summary(self, most: int = 50) -> list[str]:
        """What was read, merged and left out, a sentence a line, with up to `most` names in each."""
        languages, concepts = counted(self.languages, "language"), counted(self.concepts, "concept")
        lines = [f"Read {counted(self.words, 'word')} in {languages} for {concepts}."]
        lines += tell(self.account, most)
        if len(self.unknown_segments):
            total = self.unknown_segments["count"].sum()
            lines.append(
                f"Skipped {total:,} unknown symbols: {some_of(self.unknown_segments['segment'], most // 5)}."
            )
        return [*lines, *self.remarks]

    def __repr__(self) -> str:
        return f"Wordlist({self.name!r}: {len(self.words)} words in {len(self.languages)} languages)"

    def _repr_html_(self) -> str:
        lines = [*self.summary(), f"Languages: {some_of(self.languages, 50)}."]
        return "".join(f"<p>{escape(line)}</p>" for line in lines) + self.words._repr_html_()
