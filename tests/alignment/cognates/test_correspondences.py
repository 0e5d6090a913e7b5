import functools
import itertools

import polars as pl
import pytest
from tests.simulated_words import compared, family, handful

from lexiphylo.alignment.cognates.compare import compare_words
from lexiphylo.alignment.cognates.correspondences import sound_correspondences
from lexiphylo.alignment.cognates.patterns import correspondence_patterns
from lexiphylo.corpus.simulation.evolution import CONSONANTS, SHIFTS, VOWELS
from lexiphylo.errors import LexiphyloError


@functools.cache
def all_pairs():
    return sound_correspondences(compared())


def reflex(language, sound, since=0):
    for _, source, target in family()[1][language].changes[since:]:
        sound = target if sound == source else sound
    return sound or "-"


def planted(one, other, sounds=SHIFTS):
    """What each sound of two languages' last common ancestor has become in them."""
    histories = (family()[1][name].changes for name in (one, other))
    shared = sum(a == b for a, b in zip(*histories, strict=False))
    return {(reflex(one, sound, shared), reflex(other, sound, shared)) for sound in sounds}


def test_significant_correspondences_are_the_planted_ones():
    rows = all_pairs().filter("significant").rows()
    assert all((a, b) in planted(one, other) for one, other, a, b, *_ in rows)
    assert sum(a != b for _, _, a, b, *_ in rows) > 50


def test_planted_changes_are_the_top_differences_of_each_pair():
    found = wanted = 0
    for one, other in itertools.combinations(family()[1], 2):
        changes = {(reflex(one, sound), reflex(other, sound)) for sound in CONSONANTS + VOWELS}
        changes = {(a, b) for a, b in changes if a != b} & planted(one, other)
        rows = all_pairs().filter(pl.col("sound_a") != pl.col("sound_b"), language_a=one, language_b=other)
        top = rows.select("sound_a", "sound_b").head(len(changes) + 1).rows()
        found, wanted = found + len(changes.intersection(top)), wanted + len(changes)
    assert found > 0.9 * wanted > 100


def test_one_pair_alone_has_the_same_figures_and_true_examples():
    alone = sound_correspondences(compared().reverse(), "L02", "L07")
    assert alone.equals(all_pairs().filter(language_a="L02", language_b="L07"))
    assert sound_correspondences(compared(), "L07")["language_b"].n_unique() == 11
    for row in alone.iter_rows(named=True):
        assert len(row["examples"]) == min(row["count"], 3)
        assert all(row["sound_b"] in ["-", *one["word_b"].split()] for one in row["examples"])


@pytest.mark.parametrize("within", [pl.lit(0), "language"])
def test_shuffled_words_give_nothing_significant(within):
    words = family(8, 600)[2]
    order = words.with_row_index().select(pl.col("index").shuffle(1)).to_series()
    words = compare_words(
        words.with_columns(order=order).with_columns(pl.col("tokens").sort_by("order").over(within))
    ).words
    pairs = sound_correspondences(words)
    assert len(pairs) > 50 and not pairs["significant"].any()
    assert not correspondence_patterns(words, pairs)["significant"].any()


def test_the_top_patterns_are_the_reflexes_of_single_sounds():
    patterns = correspondence_patterns(compared(), all_pairs()).filter(pl.col("pattern") <= 12)
    truth = [[reflex(name, sound) for name in family()[1]] for sound in CONSONANTS + VOWELS]
    assert all(part["sound"].to_list() in truth for part in patterns.partition_by("pattern"))
    assert patterns["significant"].all() and patterns["count"].is_sorted(descending=True)


@pytest.mark.parametrize("words", [("m a",), ("m a", "m a"), ("§", "k u")])
def test_the_smallest_lists_give_empty_tables(words):
    found = compare_words(handful(*words)).words
    assert sound_correspondences(found).schema == all_pairs().schema
    assert sound_correspondences(found, "L0").is_empty() and correspondence_patterns(found).is_empty()


@pytest.mark.parametrize("names", [("L00", "Klingon"), ("L00", "L00"), (None, "L00")])
def test_a_pair_needs_two_languages_of_the_list(names):
    with pytest.raises(LexiphyloError, match=names[1]):
        sound_correspondences(compared(), *names)
