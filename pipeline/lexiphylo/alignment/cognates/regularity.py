"""How well two words fit the sound correspondences that their languages show in other concepts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexiphylo.alignment.cognates.matching import ZERO, best_matching
from lexiphylo.alignment.cognates.segments import CONSONANT, TONE, VOWEL, Indices
from lexiphylo.kernels.compiling import FAST_MATH, inner_kernel, kernel

Singles = NDArray[np.float32]

#: What `describe_pairs` says of two words, before the lesser and the greater of each of their `traits`.
MEASURES = (
    *("consonants", "vowels", "tones", "gaps", "onset", "unadapted", "best_stretch", "matched_consonants"),
    *("identical", "log_odds", "shared_neighbours", "same_language"),
)
#: The first so many are odds of matches and gaps: all but the last by the languages' own correspondences.
ODDS = 6
#: `Lexicon.squares` holds its values times these.
PER_NAT, PER_SHARE = 4, 127

#: General knowledge of a sound counts for this many sightings of it.
_PRIOR_SIGHTINGS = 4.0
#: What a match gains over two gaps, beyond its log-odds.
_TWO_GAPS = 2.0
_LEAST_ODDS, _GAPPED_ONSET = 0.02, 0.2
_CONSONANTS, _VOWELS, _TONES, _GAPS, _ONSET, _UNADAPTED = range(ODDS)
_STRETCH, _MATCHED, _IDENTICAL, _LOG_ODDS, _NEIGHBOURS, _SAME_LANGUAGE, _TRAITS = range(
    ODDS, len(MEASURES) + 1
)


class Lexicon(NamedTuple):
    """Entries are sorted by language and concept. A form is one of a concept's distinct words."""

    starts: Indices  # by language and concept, and one more: the first entry
    forms: Indices  # by entry
    offsets: Indices  # by entry: its first segment
    classes: NDArray[np.uint8]  # by segment
    codes: Indices  # by segment: its number in the list's inventory
    sounds: NDArray[np.uint16]  # by segment: its number in its language's inventory, where 0 is a gap
    inventories: Indices  # by language: how many sounds it has
    sound_classes: NDArray[np.uint8]  # by language and sound
    shares: NDArray[np.float64]  # by language and sound
    class_odds: NDArray[np.float64]  # by two classes, of which a gap's is the last
    class_scores: Singles  # the same, as logarithms
    kinds: Indices  # by class
    rows: Indices  # by form: plus another form of its concept, their cell in `squares`
    squares: NDArray[np.int8]  # by cell: the pair HMM's log-odds, and the share of neighbours in common
    chances: NDArray[np.float64]  # by log-odds as in `squares`, plus 128: roughly the chance of cognacy
    traits: Singles  # by form


class Scratch(NamedTuple):
    """Working space for one pair of languages. Path `p` has the steps from `ends[p]` to before the next."""

    grid: Singles
    partners: Indices
    steps: NDArray[np.uint16]  # by step: its two sounds
    ends: Indices
    weights: NDArray[np.float64]  # by path: roughly the chance that its words are cognate
    seen: NDArray[np.float64]  # by two sounds: their weighted matches
    general: NDArray[np.float64]  # by two sounds: their odds, before any is seen
    sightings: NDArray[np.float64]  # by side and sound: the sums of `seen`

    @staticmethod
    def for_pairs(words: Lexicon, count: int) -> "Scratch":
        longest, sounds = np.diff(words.offsets).max(), words.shares.shape[1]
        return Scratch(
            np.zeros((longest + 1, longest + 1), dtype=np.float32),
            np.empty(longest, dtype=np.int64),
            np.empty((2 * longest * count + 1, 2), dtype=np.uint16),
            np.zeros(count + 1, dtype=np.int64),
            np.empty(count),
            np.empty((sounds, sounds)),
            np.empty((sounds, sounds)),
            np.empty((2, sounds)),
        )


@kernel(_nrt=False, fastmath=FAST_MATH)
def describe_pairs(
    words: Lexicon, one: int, first: int, last: int, scratch: Scratch, out: Singles, pairs: Indices
) -> int:
    """Describe the same-concept pairs of language `one` with those from `first` to before `last`.

    Each pair gets a row of `out`, and its two entries and concept in `pairs`. Returns how many there are.
    """
    starts, count = words.starts, 0
    for other in range(first, last):
        begin = count
        for concept in range(starts.shape[1] - 1):
            for a in range(starts[one, concept], starts[one, concept + 1]):
                for b in range(max(starts[other, concept], a + 1), starts[other, concept + 1]):
                    pairs[count, 0], pairs[count, 1], pairs[count, 2] = a, b, concept
                    _align(words, a, b, scratch, count - begin, out[count])
                    count += 1
        _begin_counting(words, one, other, scratch)
        _tally(scratch, ZERO, count - begin, 1.0)
        # A concept is judged by the others alone, or any pair would vouch for itself.
        start = stop = begin
        while start < count:
            while stop < count and pairs[stop, 2] == pairs[start, 2]:
                stop += 1
            _tally(scratch, start - begin, stop - begin, -1.0)
            for pair in range(start, stop):
                _judge(words, one, other, scratch, pair - begin, out[pair])
            _tally(scratch, start - begin, stop - begin, 1.0)
            start = stop
    return count


@inner_kernel
def _align(words: Lexicon, a: int, b: int, scratch: Scratch, path: int, out: Singles) -> None:
    """Align two entries by general knowledge, and note all that needs no more."""
    top, left, classes, steps = words.offsets[a], words.offsets[b], words.classes, scratch.steps
    height, width = words.offsets[a + 1] - top, words.offsets[b + 1] - left
    for i in range(height):
        for j in range(width):
            scratch.grid[i + 1, j + 1] = words.class_scores[classes[top + i], classes[left + j]] + _TWO_GAPS
    best_matching(scratch.grid, height, width, scratch.partners)
    step, j, run, stretch, matched, identical = scratch.ends[path], 0, 0.0, 0.0, 0, 0
    for i in range(height + 1):
        for _ in range(j, width if i == height else scratch.partners[i]):
            steps[step, 0], steps[step, 1] = 0, words.sounds[left + j]
            step, j, run = step + 1, j + 1, max(run - 1, 0.0)
        if i < height:
            steps[step, 0], steps[step, 1], gain = words.sounds[top + i], 0, -1.0
            if scratch.partners[i] >= 0:
                steps[step, 1] = words.sounds[left + j]
                gain = words.class_scores[classes[top + i], classes[left + j]]
                matched += words.kinds[classes[top + i]] == CONSONANT
                identical += words.codes[top + i] == words.codes[left + j]
                j += 1
            step, run = step + 1, max(run + gain, 0.0)
            stretch = max(stretch, run)
    own, other = words.forms[a], words.forms[b]
    log_odds, neighbours = (
        words.squares[words.rows[own] + other, 0],
        words.squares[words.rows[own] + other, 1],
    )
    scratch.ends[path + 1], scratch.weights[path] = step, words.chances[log_odds + 128]
    out[_STRETCH], out[_MATCHED], out[_IDENTICAL] = stretch, matched, identical / min(height, width)
    out[_LOG_ODDS], out[_NEIGHBOURS] = log_odds / PER_NAT, neighbours / PER_SHARE
    for trait in range(words.traits.shape[1]):
        out[_TRAITS + 2 * trait] = min(words.traits[own, trait], words.traits[other, trait])
        out[_TRAITS + 2 * trait + 1] = max(words.traits[own, trait], words.traits[other, trait])


@inner_kernel
def _begin_counting(words: Lexicon, one: int, other: int, scratch: Scratch) -> None:
    """The classes' odds are scaled to a mean of 1 over the sounds that these two languages use."""
    height, width, means = words.inventories[one], words.inventories[other], scratch.sightings
    for sound in range(max(height, width)):
        means[0, sound] = means[1, sound] = 0
    for x in range(height):
        for y in range(width):
            odds = scratch.general[x, y] = words.class_odds[
                words.sound_classes[one, x], words.sound_classes[other, y]
            ]
            means[0, x] += odds * words.shares[other, y]
            means[1, y] += odds * words.shares[one, x]
    for x in range(height):
        for y in range(width):
            scratch.general[x, y] *= (means[0, x] + means[1, y]) / (2 * means[0, x] * means[1, y])
            scratch.seen[x, y] = 0
    for sound in range(max(height, width)):
        scratch.sightings[0, sound] = scratch.sightings[1, sound] = 0


@inner_kernel
def _tally(scratch: Scratch, start: int, stop: int, sign: float) -> None:
    for path in range(start, stop):
        if scratch.weights[path]:
            for step in range(scratch.ends[path], scratch.ends[path + 1]):
                x, y, weight = scratch.steps[step, 0], scratch.steps[step, 1], sign * scratch.weights[path]
                scratch.seen[x, y] += weight
                scratch.sightings[0, x] += weight
                scratch.sightings[1, y] += weight


@inner_kernel
def _judge(words: Lexicon, one: int, other: int, scratch: Scratch, path: int, out: Singles) -> None:
    consonants = vowels = tones = gaps = unadapted = 1.0
    for step in range(scratch.ends[path + 1] - 1, scratch.ends[path] - 1, -1):
        x, y = scratch.steps[step, 0], scratch.steps[step, 1]
        own, theirs = words.shares[one, x], words.shares[other, y]
        pseudo = _PRIOR_SIGHTINGS * (own + theirs)
        chance = scratch.sightings[0, x] * theirs + scratch.sightings[1, y] * own
        odds = max((2 * scratch.seen[x, y] + pseudo * scratch.general[x, y]) / (chance + pseudo), _LEAST_ODDS)
        kind = words.kinds[words.sound_classes[one, x]] if (x > 0) & (y > 0) else -1
        consonants *= odds if kind == CONSONANT else 1.0
        vowels *= odds if kind == VOWEL else 1.0
        tones *= odds if kind == TONE else 1.0
        gaps *= odds if kind < 0 else 1.0
        unadapted *= scratch.general[x, y]
        out[_ONSET] = odds if kind >= 0 else _GAPPED_ONSET
    out[_CONSONANTS], out[_VOWELS], out[_TONES], out[_GAPS] = consonants, vowels, tones, gaps
    out[_UNADAPTED], out[_SAME_LANGUAGE] = unadapted, one == other
