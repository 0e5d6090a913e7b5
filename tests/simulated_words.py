"""A family evolved along a known tree, as the frame that `compare_words` takes."""

import functools
from random import Random

import polars as pl

from lexiphylo.alignment.cognates.compare import compare_words
from lexiphylo.corpus.simulation.evolution import evolve, random_tree


@functools.cache
def family(languages=12, concepts=150, seed=1):
    """The tree, the languages at its leaves, and their words with the `true_set` and `origin` of each."""
    random = Random(seed)
    tree = random_tree([[f"L{number:02}" for number in range(languages)]], random)
    evolved = evolve(tree, concepts, 0, random)
    rows = [
        (name, f"c{concept:03}", " ".join(word.sounds), word.cognate_set, word.origin)
        for name, language in evolved.items()
        for concept, words in enumerate(language.lexicon)
        for word in words
    ]
    return (
        tree,
        evolved,
        pl.DataFrame(rows, ["language", "concept", "tokens", "true_set", "origin"], orient="row"),
    )


@functools.cache
def compared(*arguments):
    return compare_words(family(*arguments)[2]).words


def handful(*tokens, **columns):
    """One concept, with a language for each word."""
    names = [f"L{number}" for number in range(len(tokens))]
    return pl.DataFrame({"language": names, "concept": "hand", "tokens": tokens, **columns})
