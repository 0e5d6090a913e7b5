"""Levenshtein distance over the longer length, from one word to thousands at once.

Myers's bit-parallel algorithm keeps a column of the distance table in one bit per sound. Nearly all words
have at most 8 sounds, so a word takes one byte of a vector; longer ones take wider lanes.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexiphylo.alignment.encoding import SOUNDS, EncodedWords
from lexiphylo.kernels.compiling import kernel
from lexiphylo.kernels.simd import convert, count_bits, lanes_in, load, minimum, splat, store
from lexiphylo.sounds.alphabet import MAX_WORD_LENGTH

#: Distances 0 to 1 are given as the levels 0 to 254. Fractions whose denominators are at most 16 lie
#: at least 1/240 apart, so for words of up to 16 sounds the levels order and tie exactly as they do.
LEVELS = 254
#: Above every level.
NO_LEVEL = 255

_BLOCK_BYTES = 128
#: By length: the level is the number of edits, times this, over 256.
_SCALES = np.ceil(LEVELS * 256 / np.arange(MAX_WORD_LENGTH + 1).clip(1)).astype(np.uint16)


class Tier(NamedTuple):
    """Words in lanes of one width. Their levels go to the columns from `base` on."""

    occurrences: NDArray[Any]  # by sound and word: a bit for each place that has the sound
    places: NDArray[Any]  # by word: a bit for each place
    scales: NDArray[np.uint16]
    base: int


class Targets(NamedTuple):
    """The words to compare with. Every word has a column in `short`; a longer one is copied to it."""

    short: Tier
    medium: Tier
    long: Tier
    copy_from: NDArray[np.int64]
    copy_to: NDArray[np.int64]
    columns: int


def pack_targets(words: EncodedWords) -> Targets:
    lengths = words.lengths
    owners = np.repeat(np.arange(len(words)), lengths)
    bits = np.uint64(1) << (np.arange(len(owners)) - words.offsets[owners]).astype(np.uint64)
    tiers, copy_from, copy_to, base = [], [], [], 0
    for dtype, chosen in (
        (np.uint8, lengths > 0),
        (np.uint16, (lengths > 8) & (lengths <= 16)),
        (np.uint64, lengths > 16),
    ):
        homes, inside, block = np.flatnonzero(chosen), chosen[owners], _BLOCK_BYTES // dtype().itemsize
        lanes = -(-len(homes) // block) * block
        occurrences, scales = np.zeros(SOUNDS * lanes, dtype=dtype), np.zeros(lanes, dtype=np.uint16)
        cells = words.sounds[inside].astype(np.int64) * lanes + (np.cumsum(chosen) - 1)[owners[inside]]
        np.add.at(occurrences, cells, bits[inside].astype(dtype))
        scales[: len(homes)] = _SCALES[lengths[homes]]
        places = occurrences.reshape(SOUNDS, lanes).sum(axis=0, dtype=dtype)
        tiers.append(Tier(occurrences, places, scales, base))
        copy_from.append(base + np.arange(len(homes)))
        copy_to.append(homes)
        base += lanes
    short, medium, long = tiers
    return Targets(short, medium, long, np.concatenate(copy_from[1:]), np.concatenate(copy_to[1:]), base)


@kernel
def _lower_tier(word: NDArray[np.uint8], tier: Tier, levels: NDArray[np.uint8]) -> None:
    occurrences, places, scales, base = tier
    lanes = lanes_in(places, _BLOCK_BYTES)
    for block in range(0, len(places), lanes):
        falls = splat(0, places, lanes)
        rises = ~falls
        for place in range(len(word)):
            equal = load(occurrences, word[place] * len(places) + block, lanes)
            level_diagonal = (((equal & rises) + rises) ^ rises) | equal | falls
            rises_across = ((falls | ~(level_diagonal | rises)) << 1) | 1
            falls_across = (level_diagonal & rises) << 1
            rises = falls_across | ~(level_diagonal | rises_across)
            falls = rises_across & level_diagonal
        used = load(places, block, lanes)
        edits = convert(count_bits(rises & used) - count_bits(falls & used) + len(word), np.uint16)
        found = convert((edits * minimum(load(scales, block, lanes), _SCALES[len(word)])) >> 8, np.uint8)
        store(levels, base + block, minimum(found, load(levels, base + block, lanes)))


@kernel
def least_levels(
    sounds: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    rows: NDArray[np.int64],
    targets: Targets,
    levels: NDArray[np.uint8],
) -> None:
    """Set `levels[r, t]` to the least level between target `t` and the words that have `r` in `rows`."""
    for row in range(len(levels)):
        for column in range(levels.shape[1]):
            levels[row, column] = NO_LEVEL
    for index in range(len(rows)):
        word, least = sounds[offsets[index] : offsets[index + 1]], levels[rows[index]]
        _lower_tier(word, targets.short, least)
        _lower_tier(word, targets.medium, least)
        _lower_tier(word, targets.long, least)
    for row in range(len(levels)):
        for index in range(len(targets.copy_to)):
            levels[row, np.uint64(targets.copy_to[index])] = levels[row, np.uint64(targets.copy_from[index])]
