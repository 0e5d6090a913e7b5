"""How well two words fit the sound correspondences that their languages show in other concepts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexiphylo.alignment.cognates.matching import best_matching
from lexiphylo.alignment.cognates.segments import CONSONANT, Indices
from lexiphylo.kernels.compiling import kernel

Singles = NDArray[np.float32]

#: What `describe_pairs` says of two words, before the lesser and the greater of each of their `traits`.
#: The first four are log-odds of the matches and gaps, by the two languages' own correspondences.
MEASURES = (
    *("consonants", "vowels", "tones", "gaps", "onset", "unadapted", "best_stretch", "matched_consonants"),
    *("identical", "log_odds", "shared_neighbours", "same_language"),
)
#: `Lexicon.squares` holds its values times these.
PER_NAT, PER_SHARE = 4, 127

#: General knowledge of a sound counts for this many sightings of it.
_PRIOR_SIGHTINGS = 4.0
#: What a match gains over two gaps, beyond its log-odds.
_TWO_GAPS = 2.0
_COUNT = len(MEASURES)


class Lexicon(NamedTuple):
    """Entries are sorted by language and concept. A form is one of a concept's distinct words."""

    starts: Indices  # by language and concept, and one more: the first entry
    forms: Indices  # by entry
    offsets: Indices  # by entry: its first segment
    classes: Indices  # by segment
    codes: Indices  # by segment: its number in the list's inventory
    sounds: Indices  # by segment: its number in its language's inventory, where 0 is a gap
    inventories: Indices  # by language: how many sounds it has
    sound_classes: Indices  # by language and sound
    shares: NDArray[np.float64]  # by language and sound
    class_odds: NDArray[np.float64]  # by two classes, of which a gap's is the last
    class_scores: Singles  # the same, as logarithms
    kinds: Indices  # by class
    rows: Indices  # by form: plus another form of its concept, their cell in `squares`
    squares: NDArray[np.int8]  # by cell: the pair HMM's log-odds, and the share of neighbours in common
    chances: NDArray[np.float64]  # by log-odds as in `squares`, plus 128: roughly the chance of cognacy
    traits: Singles  # by form


@kernel
def describe_pairs(words: Lexicon, one: int, first: int, last: int, out: Singles, pairs: Indices) -> int:
    """Describe the same-concept pairs of language `one` with those from `first` to before `last`.

    Each pair gets a row of `out`, and its two entries in `pairs`. Returns how many there are.
    """
    starts, forms, offsets, classes, sounds = (
        words.starts,
        words.forms,
        words.offsets,
        words.classes,
        words.sounds,
    )
    longest, most, count = 0, words.shares.shape[1], 0
    for entry in range(starts[one, 0], starts[last - 1, -1]):
        longest = max(longest, offsets[entry + 1] - offsets[entry])
    grid = np.zeros((longest + 1, longest + 1), dtype=np.float32)
    seen, prior, sums = np.empty((most, most)), np.empty((most, most)), np.empty((4, most))
    paths, partners = np.empty((0, 2), dtype=np.int32), np.empty(longest, dtype=np.int64)
    for other in range(first, last):
        begin, own, theirs = count, words.shares[one], words.shares[other]
        for concept in range(starts.shape[1] - 1):
            for a in range(starts[one, concept], starts[one, concept + 1]):
                for b in range(max(starts[other, concept], a + 1), starts[other, concept + 1]):
                    pairs[count, 0], pairs[count, 1], pairs[count, 2] = a, b, concept
                    count += 1
        if len(paths) < 2 * longest * (count - begin):
            paths = np.empty((4 * longest * (count - begin), 2), dtype=np.int32)
        sums[:] = 0
        for x in range(words.inventories[one]):
            for y in range(words.inventories[other]):
                odds = words.class_odds[words.sound_classes[one, x], words.sound_classes[other, y]]
                seen[x, y], prior[x, y] = 0, odds
                sums[2, x] += odds * theirs[y]
                sums[3, y] += odds * own[x]

        # Align each pair by general knowledge, and count its steps by the chance that it is cognate.
        ends, weights = np.zeros(count - begin + 1, dtype=np.int64), np.empty(count - begin)
        step = 0
        for pair in range(begin, count):
            a, b = pairs[pair, 0], pairs[pair, 1]
            top, left = offsets[a], offsets[b]
            height, width = offsets[a + 1] - top, offsets[b + 1] - left
            for i in range(height):
                for j in range(width):
                    grid[i + 1, j + 1] = words.class_scores[classes[top + i], classes[left + j]] + _TWO_GAPS
            best_matching(grid, height, width, partners)
            j, run, stretch, matched, identical = 0, 0.0, 0.0, 0, 0
            for i in range(height + 1):
                for _ in range(j, width if i == height else partners[i]):
                    paths[step, 0], paths[step, 1] = 0, sounds[left + j]
                    step, j, run = step + 1, j + 1, max(run - 1, 0.0)
                if i < height:
                    paths[step, 0], paths[step, 1] = sounds[top + i], 0
                    gain = -1.0
                    if partners[i] >= 0:
                        paths[step, 1] = sounds[left + j]
                        gain = words.class_scores[classes[top + i], classes[left + j]]
                        matched += words.kinds[classes[top + i]] == CONSONANT
                        identical += words.codes[top + i] == words.codes[left + j]
                        j += 1
                    step, run = step + 1, max(run + gain, 0.0)
                    stretch = max(stretch, run)
            cell = words.rows[forms[a]] + forms[b]
            out[pair, 6], out[pair, 7], out[pair, 8] = stretch, matched, identical / min(height, width)
            out[pair, 9], out[pair, 10] = words.squares[cell, 0] / PER_NAT, words.squares[cell, 1] / PER_SHARE
            for trait in range(words.traits.shape[1]):
                mine, yours = words.traits[forms[a], trait], words.traits[forms[b], trait]
                out[pair, _COUNT + 2 * trait] = min(mine, yours)
                out[pair, _COUNT + 2 * trait + 1] = max(mine, yours)
            ends[pair - begin + 1], weights[pair - begin] = step, words.chances[words.squares[cell, 0] + 128]
        _tally(paths, ends, weights, 0, count - begin, 1.0, seen, sums)

        # A concept is judged by the others alone, or any pair would vouch for itself.
        start = begin
        while start < count:
            stop = start
            while stop < count and pairs[stop, 2] == pairs[start, 2]:
                stop += 1
            _tally(paths, ends, weights, start - begin, stop - begin, -1.0, seen, sums)
            for pair in range(start, stop):
                consonants = vowels = tones = gaps = unadapted = 1.0
                for step in range(ends[pair - begin], ends[pair - begin + 1]):
                    x, y = paths[step, 0], paths[step, 1]
                    general = prior[x, y] * (sums[2, x] + sums[3, y]) / (2 * sums[2, x] * sums[3, y])
                    pseudo = _PRIOR_SIGHTINGS * (own[x] + theirs[y])
                    chance = sums[0, x] * theirs[y] + sums[1, y] * own[x]
                    odds = max((2 * seen[x, y] + pseudo * general) / (chance + pseudo), 0.02)
                    kind = words.kinds[words.sound_classes[one, x]] if x and y else -1
                    consonants *= odds if kind == 0 else 1.0
                    vowels *= odds if kind == 1 else 1.0
                    tones *= odds if kind == 2 else 1.0
                    gaps *= odds if kind < 0 else 1.0
                    unadapted *= general
                    if step == ends[pair - begin]:
                        out[pair, 4] = odds if kind >= 0 else 0.2
                out[pair, 0], out[pair, 1], out[pair, 2] = consonants, vowels, tones
                out[pair, 3], out[pair, 5] = gaps, unadapted
                out[pair, 11] = one == other
            _tally(paths, ends, weights, start - begin, stop - begin, 1.0, seen, sums)
            start = stop
    return count


@kernel(_nrt=False)
def _tally(
    paths: NDArray[np.int32],
    ends: Indices,
    weights: NDArray[np.float64],
    start: int,
    stop: int,
    sign: float,
    seen: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None:
    for pair in range(start, stop):
        if weights[pair]:
            for step in range(ends[pair], ends[pair + 1]):
                x, y, weight = paths[step, 0], paths[step, 1], sign * weights[pair]
                seen[x, y] += weight
                sums[0, x] += weight
                sums[1, y] += weight
