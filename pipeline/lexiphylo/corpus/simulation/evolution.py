"""A simple model of language change along a tree, for simulated corpora."""

import math
from dataclasses import dataclass
from itertools import count
from random import Random

from lexiphylo.trees.tree import Tree

CONSONANTS = ("p", "t", "k", "b", "d", "g", "m", "n", "ŋ", "s", "ʃ", "tʃ", "h", "l", "r", "w", "j")
VOWELS = ("a", "e", "i", "o", "u")

#: What each sound may become. An empty string is its loss.
SHIFTS = {
    "p": ("f", "f", "f", "b", "b"),
    "b": ("p", "p", "v", "w"),
    "f": ("p", "h", "v"),
    "v": ("b", "w", "f"),
    "w": ("v", ""),
    "t": ("d", "s", "ts", "θ"),
    "d": ("t", "r", "z"),
    "θ": ("t", "s"),
    "ts": ("s", "tʃ"),
    "s": ("ʃ", "h", "z"),
    "z": ("s", "r"),
    "ʃ": ("s", "x"),
    "tʃ": ("ʃ", "ts", "dʒ"),
    "dʒ": ("j", "tʃ"),
    "j": ("dʒ", ""),
    "k": ("g", "x", "tʃ", "ʔ"),
    "g": ("k", "x", "dʒ"),
    "x": ("h", "k"),
    "h": ("", "ʔ"),
    "ʔ": ("",),
    "m": ("n",),
    "n": ("ŋ", "l"),
    "ŋ": ("n", "g"),
    "l": ("r", "j"),
    "r": ("l", "d"),
    "a": ("ɛ", "o", "ə"),
    "e": ("i", "ɛ"),
    "ɛ": ("e", "a"),
    "i": ("e", "ə"),
    "o": ("u", "a"),
    "u": ("o", "i"),
    "ə": ("a", "e"),
}

#: Branch lengths are expected replacements per concept. These rates are per unit of that length.
SOUND_CHANGE_RATE = 14
FEATURE_RATE = 0.6


@dataclass(frozen=True)
class Word:
    """`origin` is the node of the tree on whose branch the word was coined."""

    cognate_set: int
    sounds: tuple[str, ...]
    origin: int


@dataclass(frozen=True)
class Language:
    """The words for each concept, the main one first, and the typological features.

    `changes` are the sound changes since the root, in order: the node below each, its source and its target.
    """

    lexicon: list[list[Word]]
    features: list[int]
    changes: tuple[tuple[int, str, str], ...] = ()


def random_tree(families: list[list[str]], random: Random) -> Tree:
    """Distantly related families, each a binary tree whose branches are all long enough to leave a trace."""
    leaves = [code for family in families for code in family]
    root = len(leaves)
    parents, lengths = [-1] * (root + 1), [0.0] * (root + 1)
    ids = count()
    pending = [([next(ids) for _ in family], root, 0.35) for family in families]
    while pending:
        group, parent, length = pending.pop()
        if len(group) == 1:
            parents[group[0]], lengths[group[0]] = parent, length
            continue
        parents.append(parent)
        lengths.append(length)
        cut = random.randint(math.ceil(len(group) / 4), len(group) * 3 // 4)
        pending += [
            (part, len(parents) - 1, random.uniform(0.05, 0.11)) for part in (group[:cut], group[cut:])
        ]
    return Tree.from_parents(leaves, parents, lengths)


def evolve(tree: Tree, concepts: int, features: int, random: Random) -> dict[str, Language]:
    """The language at each leaf, after word replacement, regular sound change and feature change."""
    cognate_sets = count(1)
    rates = [random.uniform(0.4, 1.6) for _ in range(concepts)]

    def coin(node: int) -> Word:
        syllables = [
            (random.choice(CONSONANTS), random.choice(VOWELS)) for _ in range(random.choice((2, 2, 3)))
        ]
        sounds = tuple(sound for syllable in syllables for sound in syllable)
        return Word(next(cognate_sets), sounds[:-1] if random.random() < 0.3 else sounds, node)

    def happens(expected: float) -> bool:
        return random.random() < -math.expm1(-expected)

    def descend(parent: Language, node: int) -> Language:
        lexicon, changes, length = [], parent.changes, float(tree.lengths[node])
        for words, rate in zip(parent.lexicon, rates, strict=True):
            if happens(rate * length):
                # The old word sometimes lingers as a synonym.
                lexicon.append([coin(node), words[0]] if random.random() < 0.15 else [coin(node)])
            else:
                lexicon.append(words[:1] if happens(4 * length) else words)
        for _ in range(round(SOUND_CHANGE_RATE * length)):
            source = random.choice(list(SHIFTS))
            target = random.choice(SHIFTS[source])
            lexicon = [[_shift(word, source, target) for word in words] for words in lexicon]
            changes += ((node, source, target),)
        values = [value ^ happens(FEATURE_RATE * length) for value in parent.features]
        return Language(lexicon, values, changes)

    ancestor = Language(
        [[coin(tree.root)] for _ in range(concepts)], [random.randrange(2) for _ in range(features)]
    )
    at = {tree.root: ancestor}
    for node in tree.preorder()[1:]:
        at[node] = descend(at[int(tree.parents[node])], node)
    return {code: at[leaf] for leaf, code in enumerate(tree.leaves)}


def _shift(word: Word, source: str, target: str) -> Word:
    shifted = (target if sound == source else sound for sound in word.sounds)
    return Word(word.cognate_set, tuple(filter(None, shifted)), word.origin)
