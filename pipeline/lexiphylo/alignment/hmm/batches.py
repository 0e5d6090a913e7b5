"""Word pairs, sorted into batches of equal lengths for the pair HMM's vector kernels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexiphylo.alignment.encoding import EncodedWords
from lexiphylo.errors import LexiphyloError
from lexiphylo.kernels.compiling import kernel
from lexiphylo.kernels.simd import prefetch, splat, store
from lexiphylo.sounds.alphabet import MAX_WORD_LENGTH, SOUND_BITS

#: The pairs in a batch.
LANES = 32
#: Pairs are best batched this many at a time: few lanes are spare, and the batches stay in the cache.
SLICE = 2**17
_LENGTH_SHIFT = 56
#: A word of up to `INLINE` sounds fits in its key, below the byte that holds its length.
INLINE = _LENGTH_SHIFT // SOUND_BITS

_SIDE = MAX_WORD_LENGTH + 1
#: How many pairs ahead words are fetched.
_AHEAD = 64


class Vocabulary(NamedTuple):
    """Words as one number each, so that a random word costs one cache miss.

    A key holds the word's length and either its sounds or, if it is too long, their place in `sounds`.
    """

    sounds: NDArray[np.uint8]
    keys: NDArray[np.int64]


class Batches(NamedTuple):
    """Word pairs in batches of equal lengths. Spare lanes have the key 0, and are ignored."""

    sounds: NDArray[np.uint8]
    lengths: NDArray[np.int64]  # by batch and side
    keys: NDArray[np.int64]  # by side and slot, without their lengths
    slots: NDArray[np.intp]  # by pair: its batch * LANES + its lane


def pack_vocabulary(words: EncodedWords) -> Vocabulary:
    # NumPy's copy gets huge pages, which suit random look-ups.
    return Vocabulary(words.sounds, _keys(words.sounds, words.offsets).copy())


def batch_pairs(words: Vocabulary, first: ArrayLike, second: ArrayLike) -> Batches:
    """Batch the pairs (`first[i]`, `second[i]`) of word ids."""
    one, other = (np.ascontiguousarray(ids, np.uint32).view() for ids in (first, second))
    one.flags.writeable = other.flags.writeable = False  # One signature for the kernel, without a copy.
    if len(one) != len(other) or (len(one) and max(one.max(), other.max()) >= len(words.keys)):
        raise LexiphyloError("the word pairs do not belong to this vocabulary; make them again")
    room = len(one) // LANES + min(len(one), _SIDE * _SIDE // 2)
    lengths, keys = np.empty((room, 2), dtype=np.int64), np.empty((2, room * LANES), dtype=np.int64)
    slots = np.empty(len(one), dtype=np.intp)
    count = _batch(words.keys, one, other, Batches(words.sounds, lengths, keys, slots))
    return Batches(words.sounds, lengths[:count], keys, slots)


def place_labels(batches: Batches, labels: ArrayLike) -> NDArray[np.int8]:
    """The pairs' labels by slot, with -1 in spare lanes."""
    placed = np.full(len(batches.lengths) * LANES, -1, dtype=np.int8)
    placed[batches.slots] = np.asarray(labels).astype(np.int8)
    return placed


@kernel
def _keys(sounds: NDArray[np.uint8], offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    keys = np.empty(len(offsets) - 1, dtype=np.int64)
    for word in range(len(keys)):
        key, length = offsets[word], offsets[word + 1] - offsets[word]
        if length <= INLINE:
            key = 0
            for place in range(length):
                key |= np.int64(sounds[offsets[word] + place]) << SOUND_BITS * place
        keys[word] = length << _LENGTH_SHIFT | key
    return keys


@kernel(_nrt=False, forceinline=True)
def fetch_batch(keys: NDArray[np.int64], batch: int) -> None:
    """Start bringing a batch's keys into the cache, where a line holds eight."""
    for slot in range(batch * LANES, (batch + 1) * LANES, 8):
        prefetch(keys, slot)
        prefetch(keys, keys.shape[1] + slot)


@kernel
def _batch(
    words: NDArray[np.int64], first: NDArray[np.uint32], second: NDArray[np.uint32], out: Batches
) -> int:
    """Each pair joins the open batch of its lengths. The lower key comes first, so scores are symmetric."""
    _, lengths, keys, slots = out
    free, count, mask = np.zeros(_SIDE * _SIDE, dtype=np.uint32), 0, (1 << _LENGTH_SHIFT) - 1
    for pair in range(len(first)):
        if pair + _AHEAD < len(first):
            prefetch(words, first[pair + _AHEAD])
            prefetch(words, second[pair + _AHEAD])
        one, other = words[first[pair]], words[second[pair]]
        short, long = min(one, other), max(one, other)
        height, width = short >> _LENGTH_SHIFT, long >> _LENGTH_SHIFT
        slot: Any = np.int64(free[np.uint64(height * _SIDE + width)])
        if slot % LANES == 0:
            slot, lengths[count, 0], lengths[count, 1] = count * LANES, height, width
            for side in range(2):
                store(keys, side * keys.shape[1] + slot, splat(0, keys, LANES))
            fetch_batch(keys, count + 4)
            count += 1
        free[np.uint64(height * _SIDE + width)], slots[pair] = slot + 1, slot
        keys[0, np.uint64(slot)], keys[1, np.uint64(slot)] = short & mask, long & mask
    return count
