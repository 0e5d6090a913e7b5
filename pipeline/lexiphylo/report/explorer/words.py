"""A method's words, their sets and alignments, and what they say of a tree's branches."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from lexiphylo.report.explorer.packing import pack, pack_numbers, position
from lexiphylo.report.page import printable
from lexiphylo.report.sounds import SOUND_EXAMPLES
from lexiphylo.sounds.tokens import read_words


@dataclass(frozen=True, eq=False)
class Words:
    """`frame` has `concept`, `language`, `alignment` (a letter for each column) and `aligned_tokens`.

    Without `aligned_tokens`, the letters stand for the word's `segments`, or else for typical sounds. Without
    `cognate_set`, a concept's words are one alignment. It may also have `dataset`, `form` and `set_by`.
    `correspondences` are those of `sound_correspondences` for all pairs; `advice` stands in for them.
    """

    frame: pl.DataFrame
    note: str = ""
    is_aligned: bool = True
    correspondences: pl.DataFrame | None = None
    advice: str = ""

    @cached_property
    def concepts(self) -> list[str]:
        return sorted(self.frame["concept"].unique(), key=lambda name: (name.casefold(), name))

    @property
    def has_sets(self) -> bool:
        is_whole = "set_by" in self.frame and (self.frame["set_by"] == "concept").any()
        return "cognate_set" in self.frame and not is_whole

    @cached_property
    def _sets(self) -> pl.DataFrame:
        """Each concept's sets, with a `rank` from 0 for the one that most languages have."""
        sizes = self._in_sets.group_by("concept", "cognate_set").agg(size=pl.col("language").n_unique())
        ranked = sizes.sort("size", "cognate_set", descending=[True, False])
        return ranked.select("concept", "cognate_set", rank=pl.int_range(pl.len()).over("concept"))

    @property
    def _in_sets(self) -> pl.DataFrame:
        return self.frame if "cognate_set" in self.frame else self.frame.with_columns(cognate_set=0)

    def packed(self, languages: Sequence[str], datasets: Sequence[str]) -> dict[str, object]:
        """The words in order of concept, set and language, and their cells without the gaps."""
        source = position("dataset", datasets) + 1 if "dataset" in self.frame else pl.lit(0)
        texts = [name for name in ("alignment", "aligned_tokens", "segments", "form") if name in self.frame]
        words = self._in_sets.join(self._sets, ["concept", "cognate_set"]).select(
            position("concept", self.concepts),
            "rank",
            position("language", languages),
            source.fill_null(0).alias("dataset"),
            *texts,
        )
        words = words.sort(pl.all())
        cells = _cells(words)
        symbols = cells.group_by("token", "letter").len().sort("len", "token", "letter", descending=True)
        cells = cells.join(symbols.with_row_index("symbol"), ["token", "letter"], maintain_order="left")
        # As in `aligned_cells`, the sound of `source/target` is the target.
        symbols = symbols.select("token", "letter", sound=pl.col("token").str.replace_all(r"[^./]*\.?/", ""))
        numbers: dict[str, ArrayLike] = {
            "concept": words["concept"],
            "set": words["rank"],
            "language": words["language"],
            "dataset": words["dataset"],
            "size": np.bincount(cells["word"].to_numpy(), minlength=len(words)),
            "column": cells["column"],
            "symbol": cells["symbol"],
        }
        return {
            "concepts": list(map(printable, self.concepts)),
            "note": self.note,
            "advice": self.advice,
            "hasSets": self.has_sets,
            "isAligned": self.is_aligned,
            "hasSounds": "aligned_tokens" in self.frame,
            "numbers": {name: pack_numbers(column) for name, column in numbers.items()},
            "texts": pack(
                {
                    "symbols": [
                        (printable(token), printable(sound), chr(letter))
                        for token, letter, sound in symbols.rows()
                    ],
                    "forms": words["form"].to_list() if "form" in words else None,
                    "significant": self._significant(languages),
                }
            ),
        }

    def _significant(self, languages: Sequence[str]) -> dict[str, list[object]] | None:
        if self.correspondences is None:
            return None
        rows = self.correspondences.filter("significant").select(
            a=position("language_a", languages),
            b=position("language_b", languages),
            soundA="sound_a",
            soundB="sound_b",
        )
        return rows.to_dict(as_series=False)

    def traits(self, branch_words: pl.DataFrame, places: Sequence[int]) -> dict[str, list[object]]:
        """The rows of `branch_evidence`, as columns. `places` are the nodes' numbers on the page."""
        if "cognate_set" not in self.frame:
            branch_words = branch_words.with_columns(cognate_set=0)
        rows = branch_words.join(self._sets, ["concept", "cognate_set"], maintain_order="left")
        return rows.select(
            node=pl.lit(pl.Series(places)).gather(pl.col("node")),
            against=(pl.col("verdict") == "against").cast(pl.Int8),
            concept=position("concept", self.concepts),
            set="rank",
            column=pl.col("column") - 1,
            sound="sound",
            inside="inside",
            insideOf="inside_of",
            outside="outside",
            outsideOf="outside_of",
        ).to_dict(as_series=False)


def _cells(words: pl.DataFrame) -> pl.DataFrame:
    """Each cell that is no gap: its `word`, its `column` from 0, its `letter`'s code and its `token`."""
    letters = np.frombuffer(words["alignment"].str.join().item().encode(), np.uint8)
    widths = words["alignment"].str.len_bytes().to_numpy().astype(np.int64)
    filled, stops = np.flatnonzero(letters != ord("-")), widths.cumsum()
    word = np.searchsorted(stops, filled, side="right")
    if "aligned_tokens" in words:
        tokens = words["aligned_tokens"].str.split(" ").explode().gather(filled)
    else:
        tokens = _spelt_out(words).explode().drop_nulls()
    columns = {"word": word, "column": filled - (stops - widths)[word], "letter": letters[filled]}
    return pl.DataFrame(columns).with_columns(token=tokens)


def _spelt_out(words: pl.DataFrame) -> pl.Series:
    """A sound for each letter: the word's own where its segments fit, as they may not in an older run."""
    typical = {letter: sounds.split()[0] for letter, sounds in SOUND_EXAMPLES.items()}
    spelt = words["alignment"].str.extract_all("[^-]").list.eval(pl.element().replace(typical))
    if "segments" not in words:
        return spelt
    own = read_words(words["segments"].fill_null(""), ("segments",))["segments"].str.split(" ")
    fits = (own.list.len() == spelt.list.len()) & words["segments"].is_not_null()
    return pl.select(pl.when(fits).then(own).otherwise(spelt)).to_series()
