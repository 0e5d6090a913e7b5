"""The sound correspondences between any two languages of a list, tested against chance.

Sets are chosen for resemblance, so even unrelated words leave some matches of t with t. How many is measured
by comparing the list again with each language's words dealt out to the wrong concepts.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiphylo.alignment.cognates.compare import compare_words
from lexiphylo.alignment.cognates.segments import CLASSES, KINDS, numbered
from lexiphylo.alignment.cognates.sites import aligned_cells
from lexiphylo.errors import LexiphyloError, some_of

#: The chance that anything in a list of unrelated words is called significant is at most about this.
LEVEL = 0.05
EXAMPLES = 3

_SYMBOLS = f"{CLASSES}-"
#: The trial with wrong concepts takes at most this many languages.
_TRIAL_LANGUAGES = 24
#: A word's first consonant, second consonant and so on each have a place, as have its vowels and tones.
_PLACES = 8


@dataclass(frozen=True, eq=False)
class _Sounds:
    """Each language's sounds, as `reflexes` that are numbered in order of language."""

    cells: pl.DataFrame
    reflexes: pl.DataFrame
    #: By reflex and place: the share of its language's words that have it there. A gap can be anywhere.
    shares: NDArray[np.float64]
    #: By two languages: how many pairs of words they have for the same concept.
    word_pairs: NDArray[np.float64]

    @staticmethod
    def of(words: pl.DataFrame) -> "_Sounds":
        kind = pl.col("class").replace_strict(list(CLASSES), KINDS.tolist(), default=None)
        word = ("language", "cognate_set", "tokens")
        cells = (
            aligned_cells(words)
            .with_columns(kind=kind)
            .with_columns(
                speaker=numbered("language"),
                meaning=numbered("concept"),
                reflex=numbered("language", "sound"),
                place=pl.int_range(pl.len()).over(*word, "kind").clip(0, _PLACES - 1),
                symbol=pl.col("class").replace_strict(
                    list(_SYMBOLS), list(range(len(_SYMBOLS))), return_dtype=pl.Int64
                ),
            )
        )
        reflexes = (
            cells.unique("reflex", keep="first")
            .sort("reflex")
            .select("language", "sound", "speaker", "symbol")
        )
        speaker, meaning = cells.unique(word).select("speaker", "meaning").to_numpy().T
        attested = np.zeros((speaker.max(initial=0) + 1, meaning.max(initial=0) + 1))
        np.add.at(attested, (speaker, meaning), 1)
        shares = np.zeros((len(reflexes), _PLACES))
        np.add.at(shares, tuple(cells.select("reflex", "place").to_numpy().T), 1)
        shares /= attested.sum(axis=1)[reflexes["speaker"].to_numpy(), None]
        shares[(reflexes["sound"] == "-").to_numpy()] = 1
        return _Sounds(cells.with_row_index("cell"), reflexes, shares, attested @ attested.T)

    def tally(self, one: int, others: list[int]) -> pl.DataFrame:
        """How many concepts match each reflex of `one` with each of the `others`, and the first examples."""
        cells = self.cells.select("site", "meaning", "speaker", "reflex", "cell", gap=pl.col("sound") == "-")
        own, theirs = cells.filter(speaker=one), cells.filter(pl.col("speaker").is_in(others))
        matched = theirs.join(own, "site", suffix="_own", maintain_order="left_right").filter(
            ~(pl.col("gap") & pl.col("gap_own"))
        )
        return (
            matched.unique(["reflex_own", "reflex", "meaning"], keep="first", maintain_order=True)
            .group_by("speaker", "reflex_own", "reflex")
            .agg(pl.col("cell_own", "cell").head(EXAMPLES), count=pl.len().cast(pl.Int64))
        )


def sound_correspondences(
    words: pl.DataFrame, first: str | None = None, second: str | None = None, *, least: int = 2
) -> pl.DataFrame:
    """What corresponds in at least `least` concepts of `Comparison.words`, for each two languages.

    Name a `first` language for its pairs alone, and a `second` for one pair; the figures are the same.
    A row has `language_a`, `language_b`, `sound_a`, `sound_b` (`-` for a gap), the `count` of concepts, the
    count `expected` by chance, its `p_value`, whether that is `significant` after Bonferroni's correction for
    all sounds and languages of the list, and `examples`, each a `concept`, `word_a` and `word_b`.
    Each pair's rows come in order of `p_value`.
    """
    from scipy.special import pdtrc

    names = words["language"].unique().sort().to_list()
    if unknown := [name for name in (first, second) if name is not None and name not in names]:
        raise LexiphyloError(f"the list has no language {some_of(unknown)}; choose from {some_of(names)}")
    if second is not None and first in (None, second):
        raise LexiphyloError(f"{second!r} needs another language to be compared with; name that one first")
    sounds, passing = _Sounds.of(words), _share_passing(words)
    speakers = dict(sounds.reflexes.select("language", "speaker").unique().iter_rows())
    pairs = {one: list(range(one + 1, len(speakers))) for one in range(max(len(speakers), 1))}
    if first is not None:
        others = [number for name, number in speakers.items() if name != first and second in (None, name)]
        pairs = {speakers.get(first, 0): others if first in speakers else []}
    count, symbols, found = pl.col("count"), sounds.reflexes["symbol"].to_numpy(), []
    for one, others in pairs.items():
        # Cognates' sounds might pair up at random, or the words might not be cognate at all.
        unlinked = (
            count.sum().over("speaker", "reflex_own")
            * count.sum().over("reflex")
            / count.sum().over("speaker")
        )
        rows = sounds.tally(one, others).with_columns(expected=unlinked).filter(count >= least)
        other, a, b = rows.select("speaker", "reflex_own", "reflex").to_numpy().T
        facing = sounds.word_pairs[one, other] * (sounds.shares[a] * sounds.shares[b]).sum(axis=1)
        chance = passing[symbols[a], symbols[b]] * facing
        found.append(rows.with_columns(expected=np.maximum(rows["expected"].to_numpy(), chance)))
    rows = pl.concat(found)
    rows = rows.with_columns(p_value=pdtrc(rows["count"].to_numpy() - 1, rows["expected"].to_numpy()))
    inventories = np.bincount(sounds.reflexes["speaker"])
    tests = max((inventories.sum() ** 2 - inventories @ inventories) / 2, 1)
    return _spell(rows.with_columns(significant=pl.col("p_value") < LEVEL / tests), sounds)


def _share_passing(words: pl.DataFrame) -> NDArray[np.float64]:
    """By two classes: of unrelated words that have them in like places, the share that is matched there."""
    distinct = words.select("language", "concept", "tokens").unique().sort(pl.all())
    chosen = distinct["language"].unique().sort().shuffle(1).head(_TRIAL_LANGUAGES)
    distinct = distinct.filter(pl.col("language").is_in(chosen.implode()))
    order = np.lexsort((np.random.default_rng(1).random(len(distinct)), distinct["language"].rank("dense")))
    trial = _Sounds.of(compare_words(distinct.with_columns(distinct["tokens"][order]), partial=False).words)
    speakers, symbols = trial.reflexes.select("speaker", "symbol").to_numpy().T
    matched, count = np.zeros((len(_SYMBOLS),) * 2), len(trial.word_pairs)
    for one in range(count - 1):
        rows = trial.tally(one, list(range(one + 1, count)))
        np.add.at(matched, (symbols[rows["reflex_own"]], symbols[rows["reflex"]]), rows["count"].to_numpy())
    shares = np.zeros((count, len(_SYMBOLS), _PLACES))
    np.add.at(shares, (speakers, symbols), trial.shares)
    facing = np.einsum("ab,axp,byp->xy", np.triu(trial.word_pairs, 1), shares, shares, optimize=True)
    # Classes that the trial seldom met are taken to pass easily.
    return (matched + matched.T + 1) / (facing + facing.T + 4)


def _spell(rows: pl.DataFrame, sounds: _Sounds) -> pl.DataFrame:
    a, b = (sounds.reflexes[rows[side]] for side in ("reflex_own", "reflex"))
    shown = rows.select("cell_own", "cell").with_row_index().explode("cell_own", "cell")
    one, other = (sounds.cells.select("concept", "tokens")[shown[side]] for side in ("cell_own", "cell"))
    examples = shown.select(
        "index", examples=pl.struct(concept=one["concept"], word_a=one["tokens"], word_b=other["tokens"])
    )
    named = rows.with_columns(
        examples.group_by("index", maintain_order=True).agg("examples")["examples"],
        language_a=a["language"],
        language_b=b["language"],
        sound_a=a["sound"],
        sound_b=b["sound"],
    )
    keys = ("language_a", "language_b", "sound_a", "sound_b")
    table = named.select(*keys, "count", "expected", "p_value", "significant", "examples")
    return table.sort(*keys[:2], "p_value", *keys[2:])
