import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.simulated_words import compared, family, handful

from lexiphylo.alignment.cognates.compare import align_together, compare_words
from lexiphylo.errors import LexiphyloError
from lexiphylo.evaluation.bcubed import bcubed


def sets_of(*tokens, **columns):
    """Each word's set, named by the first word in it."""
    found = compare_words(handful(*tokens, **columns)).words["cognate_set"].to_list()
    return [found.index(one) for one in found]


def test_simulated_sets_come_back():
    assert bcubed(compared()["true_set"], compared()["cognate_set"]).f_score > 0.97


def test_the_order_of_rows_changes_nothing():
    words = family(6, 40)[2].with_row_index()
    words = words.with_columns(pl.col("tokens").str.replace(" a ", " a + "))
    one, other = compare_words(words), compare_words(words.sample(fraction=1, shuffle=True, seed=1))
    assert one.words.equals(other.words.sort("index"))
    assert all(np.array_equal(square, other.scores[concept]) for concept, square in one.scores.items())


def test_scores_are_probabilities_that_tell_cognates_from_others():
    found = compare_words(family(6, 40)[2])
    pairs = found.words.join(found.words, on="concept").filter(pl.col("tokens") != pl.col("tokens_right"))
    cells = pairs.select("concept", "score_row", "score_row_right").rows()
    scores = np.array([found.scores[concept][one, other] for concept, one, other in cells])
    cognate = (pairs["true_set"] == pairs["true_set_right"]).to_numpy()
    assert 0 <= scores[~cognate].mean() < 0.15 and 0.85 < scores[cognate].mean() <= 1
    assert all(np.array_equal(square, square.T) for square in found.scores.values())


def test_a_regular_correspondence_speaks_for_words_with_unlike_sounds():
    rng = np.random.default_rng(1)
    stems = [" ".join(rng.choice(list(kind)) for kind in ("aiu", "mnlsp", "aiu", "mnlsp")) for _ in range(40)]

    def score(onsets):
        rows = [("A", "x", "t a t a"), ("B", "x", "ʔ a ʔ a")]
        rows += [
            (name, str(concept), f"{onset} {stem}")
            for concept, stem in enumerate(stems)
            for name, onset in zip("AB", onsets[concept % 2], strict=True)
        ]
        return compare_words(pl.DataFrame(rows, ["language", "concept", "tokens"], orient="row")).scores["x"][
            0, 1
        ]

    assert score(["tʔ", "tʔ"]) > 3 * score(["tt", "ʔʔ"])


def test_shuffled_words_echo_no_pairing_of_languages():
    """If sets were drawn towards some pairs of languages, two halves of the concepts would agree on them."""
    words = family(20, 400)[2].unique(["language", "concept"], maintain_order=True)
    found = compare_words(words.with_columns(pl.col("tokens").shuffle(1))).words
    sets = found.sort("language", "concept")["cognate_set"].to_numpy().reshape(20, -1)
    shared = (sets[:, None] == sets)[np.triu_indices(20, 1)]
    assert shared.mean() < 0.05
    assert np.corrcoef(shared[:, ::2].sum(axis=1), shared[:, 1::2].sum(axis=1))[0, 1] < 0.2


segments = st.sampled_from(["t", "tʰ", "a", "ai", "n", "⁵⁵", "+", "_", "-", "h₂/", "N/ŋ", "§"])
spoken = st.lists(segments, max_size=5).filter(lambda word: set(word) - set("+_-"))
rows = st.tuples(st.sampled_from("ABC"), st.sampled_from("xy"), spoken)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(rows, min_size=1, max_size=8))
def test_any_words_keep_their_segments_in_rows_of_one_width(rows):
    words = pl.DataFrame(rows, ["language", "concept", "tokens"], orient="row")
    found = compare_words(words.with_columns(pl.col("tokens").list.join(" "))).words
    for (_, _, tokens), row in zip(rows, found.iter_rows(named=True), strict=True):
        cells = row["aligned_tokens"].split(" ")
        assert [cell for cell in cells if cell != "-"] == [one.replace("-", "+") for one in tokens]
        assert len(cells) == len(row["alignment"])
        assert len(row.get("partial_sets", [1])) == 1 + row["alignment"].count("+")
    for part in found.partition_by("cognate_set"):
        assert part["concept"].n_unique() == 1
        for column in zip(*part["alignment"], strict=True):
            assert len({cell if cell in "^+" else "sound" for cell in column if cell != "-"}) == 1
    assert found.n_unique(["concept", "tokens", "cognate_set", "aligned_tokens"]) == found.n_unique(
        ["concept", "tokens"]
    )


@pytest.mark.parametrize("words", [handful("a").clear(), handful(" "), handful("+"), handful("a", None)])
def test_no_words_is_one_line(words):
    with pytest.raises(LexiphyloError, match="nothing to compare"):
        compare_words(words)


def test_segments_tones_and_boundaries_stay_in_place():
    found = align_together(handful("tʰ a n ⁵⁵ + ts i ²¹", "ʈ aː ³³ + ts i ²¹", "tʼ ãi n ⁵⁵"))
    assert found["aligned_tokens"].to_list() == [
        "tʰ a n ⁵⁵ + ts i ²¹",
        "ʈ aː - ³³ + ts i ²¹",
        "tʼ ãi n ⁵⁵ - - - -",
    ]
    assert found["alignment"][1] == "ta-^+ci^"


def test_compounds_share_their_morphemes():
    found = compare_words(handful("m a t a + s u l i", "m a t a", "k o ŋ o + s u r i", "+ s u l i")).words
    (eye, water), alone, (other, same), affix = found["partial_sets"].to_list()
    assert (alone, same, affix) == ([eye], water, [0, water]) and other not in (eye, water)
    assert found["partial_alignment"][2] == "k o ŋ o + s u r i"


def test_given_sets_win_and_the_rest_is_inferred_around_them():
    words = ("m a t a", "m a t a", "k u l i", "k u l i", "k u r i", "s o ŋ")
    assert sets_of(*words) == [0, 0, 2, 2, 2, 5]
    judged = [["1"], ["2"], ["3"], None, None, ["1"]]
    assert sets_of(*words, given_sets=judged) == [0, 1, 2, 2, 2, 0]
    found = compare_words(handful(*words, given_sets=judged)).words
    assert found["set_by"].to_list() == ["given"] * 3 + ["inferred"] * 2 + ["given"]


def test_sets_of_different_sources_say_nothing_about_each_other():
    judged = [["1"], ["2"], ["1"]]
    assert sets_of("m a t a", "m a d a", "k u l i", given_sets=judged, source=["a", "b", "c"]) == [0, 0, 2]


def test_given_partial_sets_hold_for_morphemes_and_bind_whole_words():
    words = handful(
        *("m a + t a", "s o + k u", "m a + t a", "m a + l i"),
        given_sets=[["1", "2"], ["1", "2"], ["3", "4"], ["1", None]],
    )
    found = compare_words(words).words
    one, same, other, half = found["partial_sets"].to_list()
    assert one == same and not set(one) & set(other) and half[0] == one[0]
    assert found["cognate_set"][0] == found["cognate_set"][1] != found["cognate_set"][2]
    assert found["partial_sets_by"].to_list() == ["given", "given", "given", "both"]


def test_a_given_alignment_stays_and_a_stale_row_is_aligned_anew():
    words = handful(
        *("m a t a", "m a t", "m a d a", "m a t i", "m o t a"),
        given_sets=[["1"]] * 5,
        given_alignment=["m a t a - -", "m a - - t -", "m a d a", None, "x a t a - -"],
    )
    found = compare_words(words).words
    assert found["aligned_tokens"].to_list() == [
        "m a t a -",
        "m a - - t",
        "m a d a -",
        "m a t i -",
        "m o t a -",
    ]
    assert found["alignment_by"].to_list() == ["given"] * 2 + ["inferred"] * 3
