"""From a list's words to their cognate sets and alignments, in one call."""

from dataclasses import dataclass

import polars as pl

from lexiphylo.alignment.cognates.regularity import Singles
from lexiphylo.alignment.cognates.rows import align_rows
from lexiphylo.alignment.cognates.segments import split_morphemes
from lexiphylo.alignment.cognates.sets import THRESHOLD, find_sets
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.pretrained import load_model
from lexiphylo.errors import LexiphyloError

#: Experts part morphemes more readily than whole words, which need share only a root.
PARTIAL_THRESHOLD = 0.65

_IDS = pl.List(pl.String)
_OPTIONAL: dict[str, pl.DataType] = {
    "source": pl.String(),
    "given_sets": _IDS,
    "given_partial_sets": _IDS,
    "given_alignment": pl.String(),
}


@dataclass(frozen=True, eq=False)
class Comparison:
    """The `words` as they came and in their order, with these further columns:

    - `cognate_set`: from 1, and never shared between concepts.
    - `aligned_tokens`: the word's row in its set's alignment, as its own segments and `-`, with spaces.
    - `alignment`: the same with a character for each column: an ASJP letter (a diphthong's first), `^` for
      a tone, `+` for a boundary, `?` for what is unread, and `-`.
    - `set_by`, `alignment_by`: `given` or `inferred`.
    - `score_row`: the word's row in its concept's square of `scores`. Identical words share one.
    - Where morphemes are marked, `partial_sets` has a set for each, `partial_alignment` their rows in those
      sets' alignments with `+` between, and `partial_sets_by` says `given`, `inferred` or `both`.

    `scores` has each concept's probabilities that two words are cognate. Given sets do not affect them.
    """

    words: pl.DataFrame
    scores: dict[str, Singles]


def compare_words(
    words: pl.DataFrame, model: PairHMM | None = None, *, partial: bool = True, threshold: float = THRESHOLD
) -> Comparison:
    """Find and align the cognate sets of words that have `language`, `concept` and `tokens`.

    The columns `given_sets`, `given_partial_sets` and `given_alignment` are honoured where they are filled,
    each within its `source`. Drop them to infer everything. The order of the rows does not matter.
    """
    model, plain = model or PairHMM.from_frame(load_model()), _prepare(words)
    given = pl.col("given_sets")
    judged = (given.list.len() > 0) & (given.list.drop_nulls().list.len() == given.list.len())
    found, squares = find_sets(plain.with_columns(given=pl.when(judged).then(given)), model, threshold)
    added = found.select(
        cognate_set=pl.col("set") + 1,
        set_by=_judge(pl.col("given").is_not_null()),
        score_row=pl.col("form") - pl.col("form").min().over("concept"),
    ).hstack(_aligned(found))
    if partial and (morphemes := split_morphemes(plain["tokens"])).list.len().gt(1).any():
        added = added.hstack(_partial_sets(plain, morphemes, model))
    concepts = plain["concept"].unique().sort().to_list()
    return Comparison(words.with_columns(added), dict(zip(concepts, squares, strict=True)))


def align_together(words: pl.DataFrame) -> pl.DataFrame:
    """Align the `tokens` of each `concept` as one set, adding the alignment's columns of `Comparison`."""
    return words.with_columns(
        _aligned(_prepare(words).with_columns(set=pl.col("concept").rank("dense").cast(pl.Int64)))
    )


def _prepare(words: pl.DataFrame) -> pl.DataFrame:
    absent = {name: pl.lit(None, kind) for name, kind in _OPTIONAL.items() if name not in words}
    # A hyphen would be taken for a gap.
    tokens = pl.col("tokens").str.extract_all(r"\S+").list.eval(pl.element().replace("-", "+")).list.join(" ")
    plain = words.with_columns(**absent).select(
        pl.col("language", "concept").cast(pl.String),
        *(pl.col(name).cast(kind) for name, kind in _OPTIONAL.items()),
        tokens,
        word=pl.int_range(pl.len()),
    )
    unnamed = any(plain[name].has_nulls() for name in ("language", "concept", "tokens"))
    if plain.is_empty() or unnamed or split_morphemes(plain["tokens"]).list.join("").eq("").any():
        raise LexiphyloError(
            "there is nothing to compare; give words that have a language, a concept and sounds"
        )
    cells = pl.col("given_alignment").str.extract_all(r"\S+")
    fits = cells.list.eval(pl.element().filter(pl.element() != "-")).list.join(" ") == pl.col("tokens")
    return plain.with_columns(
        pl.col("source").fill_null(""), given_row=pl.when(fits).then(cells.list.join(" "))
    )


def _aligned(words: pl.DataFrame) -> pl.DataFrame:
    return align_rows(words).select("aligned_tokens", "alignment", alignment_by=_judge(pl.col("kept")))


def _judge(is_given: pl.Expr) -> pl.Expr:
    return pl.when(is_given).then(pl.lit("given")).otherwise(pl.lit("inferred"))


def _partial_sets(words: pl.DataFrame, morphemes: pl.Series, model: PairHMM) -> pl.DataFrame:
    """Morphemes are compared as if they were words. An empty one has the set 0, as in EDICTOR."""
    ids, place = pl.coalesce("given_partial_sets", "given_sets"), pl.col("place")
    pieces = words.with_columns(
        tokens=morphemes,
        place=pl.int_ranges(morphemes.list.len()),
        ids=pl.when(ids.list.len() == morphemes.list.len()).then(ids),
        rows=split_morphemes(words["given_row"]),
    ).explode("tokens", "place")
    own_id = pl.col("ids").list.get(place, null_on_oob=True)
    spoken = pieces.filter(pl.col("tokens") != "").with_columns(
        given=pl.when(own_id.is_not_null()).then(pl.concat_list(own_id)),
        given_row=pl.when(own_id.is_not_null()).then(pl.col("rows").list.get(place, null_on_oob=True)),
    )
    found, _ = find_sets(spoken, model, PARTIAL_THRESHOLD)
    found = found.select("word", "place", "set", "given", align_rows(found)["aligned_tokens"])
    every = pieces.select("word", "place").join(found, ["word", "place"], "left", maintain_order="left")
    is_given = pl.col("given").filter(pl.col("set").is_not_null()).is_not_null()
    return (
        every.group_by("word", maintain_order=True)
        .agg(
            partial_sets=(pl.col("set") + 1).fill_null(0),
            partial_alignment=pl.col("aligned_tokens").fill_null("").str.join(" + ").str.strip_chars(" "),
            partial_sets_by=pl.when(is_given.any() & ~is_given.all())
            .then(pl.lit("both"))
            .otherwise(_judge(is_given.any())),
        )
        .drop("word")
    )
