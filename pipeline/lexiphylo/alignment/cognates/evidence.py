"""The measures by which every two words of a concept are judged."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lexiphylo.alignment.cognates.regularity import (
    MEASURES,
    ODDS,
    PER_NAT,
    PER_SHARE,
    Lexicon,
    Scratch,
    Singles,
    describe_pairs,
)
from lexiphylo.alignment.cognates.segments import (
    BOUNDARY,
    CONSONANT,
    KINDS,
    TONE,
    Indices,
    Segmented,
    numbered,
)
from lexiphylo.alignment.encoding import SOUNDS, encode_words
from lexiphylo.alignment.hmm.batches import SLICE, pack_vocabulary
from lexiphylo.alignment.hmm.forward import log_odds
from lexiphylo.alignment.hmm.model import PairHMM

#: What is known of each word alone. `chance` is its mean log-odds with words for other concepts, which is
#: high if it has a common shape or affix. `company` is the share of its concept's words that resemble it.
TRAITS = ("own_log_odds", "length", "consonant_count", "morphemes", "chance", "company")
FEATURES = (*MEASURES, *(f"{end}_{trait}" for trait in TRAITS for end in ("least", "most")))

#: How many words of other concepts each word is compared with.
_STRANGERS = 32
_GAP_SHARE = 0.2
#: Pairs are described about this many at a time, which stay in the cache.
_BLOCK = 2**13
_CHANCES = (1 / (1 + np.exp(1.5 - np.arange(-128, 128) / PER_NAT))).round(2)


def build_lexicon(words: pl.DataFrame, model: PairHMM) -> tuple[Lexicon, Indices]:
    """Also each form's concept. Words have `language`, `concept`, `tokens`, and a number for each `form`."""
    distinct = words.unique("form").sort("form")
    forms, concepts = Segmented.of(distinct["tokens"]), distinct.select(numbered("concept")).to_numpy()[:, 0]
    entries = words.select(numbered("language").alias("language"), "form").unique().sort(pl.all())
    language, form = entries.to_numpy().T.copy()
    languages, firsts = language[-1] + 1, np.searchsorted(concepts, np.arange(concepts[-1] + 2))
    keys = language * len(firsts) + concepts[form]
    lengths = np.diff(forms.offsets)[form]
    offsets = np.append(0, np.cumsum(lengths))
    codes = forms.codes[np.arange(offsets[-1]) + np.repeat(forms.offsets[form] - offsets[:-1], lengths)]

    speakers = np.repeat(language, lengths)
    used, which, uses = np.unique(
        speakers * len(forms.inventory) + codes, return_inverse=True, return_counts=True
    )
    user, code = np.divmod(used, len(forms.inventory))
    sound = 1 + np.arange(len(used)) - np.searchsorted(user, user)
    shares = np.full((languages, sound.max() + 1), _GAP_SHARE)
    shares[user, sound] = (1 - _GAP_SHARE) * uses / np.bincount(speakers)[user]
    sound_classes = np.full(shares.shape, len(KINDS), dtype=np.uint8)
    sound_classes[user, sound] = forms.classes[code]

    scores = np.zeros((len(KINDS) + 1,) * 2)
    scores[:SOUNDS, :SOUNDS] = model.log_odds
    scores[:-1, :-1] -= 4 * ((KINDS[:, None] != KINDS) & (np.maximum.outer(KINDS, KINDS) >= TONE))
    sizes = np.diff(firsts)
    rows = (np.cumsum(sizes**2) - sizes**2 - firsts[:-1] * (sizes + 1))[concepts]
    rows += np.arange(len(concepts)) * sizes[concepts]
    squares, traits = _resemblances(forms, firsts, rows, model)
    lexicon = Lexicon(
        np.searchsorted(keys, np.arange(languages * len(firsts))).reshape(languages, -1),
        form,
        offsets,
        forms.classes[codes].astype(np.uint8),
        codes,
        sound[which].astype(np.uint16),
        np.bincount(user) + 1,
        sound_classes,
        shares,
        np.exp(scores),
        scores.astype(np.float32),
        KINDS,
        rows,
        squares,
        _CHANCES,
        traits,
    )
    return lexicon, concepts


def describe(words: Lexicon) -> Iterator[tuple[Singles, Indices, Indices]]:
    """Every two entries of a concept, in blocks: their `FEATURES` and entries, soon overwritten."""
    sizes = np.diff(words.starts).astype(np.float64)
    loads = np.triu(sizes @ sizes.T).astype(np.int64)
    room, scratch = _BLOCK + loads.max(), Scratch.for_pairs(words, loads.max())
    features, pairs = np.empty((room, len(FEATURES)), dtype=np.float32), np.empty((room, 3), dtype=np.int64)
    for one, load in enumerate(loads):
        cuts = one + np.flatnonzero(np.diff(np.cumsum(load[one:]) // _BLOCK, prepend=-1))
        for first, last in zip(cuts.tolist(), [*cuts[1:].tolist(), len(loads)], strict=True):
            count = describe_pairs(words, one, first, last, scratch, features, pairs)
            features[:count, :ODDS] = np.log(features[:count, :ODDS].clip(1e-9, 1e9))
            yield features[:count], pairs[:count, 0], pairs[:count, 1]


def _resemblances(
    forms: Segmented, firsts: Indices, rows: Indices, model: PairHMM
) -> tuple[np.ndarray, Singles]:
    """`Lexicon.squares` and `Lexicon.traits`."""
    count, sizes = len(rows), np.diff(firsts)
    vocabulary, each = pack_vocabulary(encode_words(forms.in_asjp())), np.arange(count)
    concepts = np.repeat(np.arange(len(sizes)), sizes)
    squares = np.empty((int((sizes**2).sum()), 2), dtype=np.int8)
    # Each form with itself and the earlier forms of its concept, for many small concepts in one call.
    loads = each - firsts[concepts] + 1
    for block in np.split(each, np.flatnonzero(np.diff(np.cumsum(loads) // SLICE)) + 1):
        one = np.repeat(block, loads[block])
        other = np.arange(len(one)) - np.repeat(np.cumsum(loads[block]) - block - 1, loads[block])
        found = np.rint(log_odds(model, vocabulary, one, other) * PER_NAT).clip(-128, 127)
        squares[rows[one] + other, 0] = squares[rows[other] + one, 0] = found

    company = np.empty(count)
    for first, size in zip(firsts.tolist(), sizes.tolist(), strict=False):
        square = squares[rows[first] + first :][: size * size].reshape(size, size, 2)
        near = _CHANCES.astype(np.float32)[square[..., 0].astype(np.int16) + 128]
        np.fill_diagonal(near, 1)
        company[first : first + size] = (near.sum(axis=1) - 0.5) / (size + 1)
        near /= np.linalg.norm(near, axis=1, keepdims=True)
        square[..., 1] = np.rint(near @ near.T * PER_SHARE)

    chance = np.full(count, -3.0)
    if len(sizes) > 1:
        others = count - sizes[concepts, None]
        steps = ((np.arange(_STRANGERS) + 0.5) / _STRANGERS * others).astype(np.int64)
        strangers = (firsts[concepts + 1, None] + steps) % count
        found = log_odds(model, vocabulary, each.repeat(_STRANGERS), strangers.ravel())
        chance = found.reshape(count, -1).mean(axis=1)
    kinds, owners = KINDS[forms.classes[forms.codes]], forms.owners
    tallies = [np.bincount(owners, which) for which in (kinds < TONE, kinds == CONSONANT, kinds == BOUNDARY)]
    traits = [squares[rows + each, 0] / PER_NAT, *tallies, chance, company]
    return squares, np.stack(traits, axis=1, dtype=np.float32)
