import pickle
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.characters.test_msa import family  # noqa: F401
from tests.plain_alignment import word_frame
from tests.strategies import numbered, seeds

from lexiphylo.alignment.encoding import GAP
from lexiphylo.alignment.guide import Guide
from lexiphylo.alignment.pretrained import load_model
from lexiphylo.characters import guides
from lexiphylo.characters.aligner import Aligned, Aligner
from lexiphylo.characters.assemble import _WordList, code_with_guide, code_wordlist, join_codings
from lexiphylo.characters.method import SEARCH_GUIDE, search_guide
from lexiphylo.characters.methods import default, msa
from lexiphylo.characters.synonyms import NEIGHBOURS, typical_words
from lexiphylo.errors import LexiphyloError
from lexiphylo.inference.infer import infer
from lexiphylo.sounds.alphabet import ASJP
from lexiphylo.trees.clustering import upgma
from lexiphylo.trees.newick import parse_newick


def plain_likeness(alignment, rows, attestations):
    sets = [{(column, sound) for column, sound in enumerate(word) if sound != GAP} for word in alignment]
    totals, likeness = Counter(np.repeat(rows, attestations).tolist()), []
    for own, row in zip(sets, rows, strict=True):
        likeness.append(0)
        for other, place, count in zip(sets, rows, attestations, strict=True):
            weight = 2 * NEIGHBOURS if place == row else abs(place - row) <= NEIGHBOURS
            likeness[-1] += weight * count / totals[place] * len(own & other) / (len(own) * len(other)) ** 0.5
    return np.array(likeness)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 4), min_size=1, max_size=14), st.integers(0, 2**30))
def test_each_language_keeps_its_likeliest_word(synonyms, seed):
    rng, rows = np.random.default_rng(seed), np.repeat(np.arange(len(synonyms)), synonyms)
    alignment = rng.choice([0, 1, 2, GAP], (len(rows), 5)).astype(np.uint8)
    alignment[:, 2] = rng.integers(0, 3, len(rows))
    attestations = rng.integers(1, 4, len(rows))
    kept, likeness = (
        typical_words(alignment, rows, attestations),
        plain_likeness(alignment, rows, attestations),
    )
    assert rows[kept].tolist() == list(range(len(synonyms)))
    assert likeness[kept] == pytest.approx([likeness[rows == row].max() for row in rows[kept]])


def recoded(alignments, recipe, repeated=()):
    """The cells by label. Languages are A to D, of which D lacks the concept."""
    aligned = []
    for alignment in alignments:
        words = [(name, row.replace("-", "")) for name, row in alignment]
        codes = np.array([[f"{ASJP}-".index(sound) for sound in row] for _, row in alignment], dtype=np.uint8)
        rows, counts = np.array([("ABCD".index(word[0]), 1 + repeated.count(word)) for word in words]).T
        aligned.append(Aligned(words, codes, rows, counts))
    coding = default.code_alignments(aligned, 4, recipe)
    assert coding.words.select("language", "alignment").rows() == alignments[0]
    matrix = join_codings("ABCD", {"eye": coding})
    assert len(set(matrix.labels)) == matrix.columns
    spelt = ("".join("01?"[cell] for cell in column) for column in matrix.cells.T)
    return dict(zip(matrix.labels, spelt, strict=True))


def test_neighbours_choose_between_synonyms_unless_one_is_attested_more():
    alignment = [("A", "ma"), ("B", "ku"), ("B", "ma"), ("C", "mi")]
    assert recoded([alignment], default.Recipe())["eye:1:m"] == "111?"
    assert recoded([alignment], default.Recipe(), [("B", "ku")] * 2)["eye:1:m"] == "101?"


def test_both_alignments_count_and_rare_characters_go():
    first, second = [("A", "ma-"), ("B", "-am"), ("C", "-u-")], [("B", "am-"), ("A", "-ma"), ("C", "u--")]
    assert recoded([first, second], default.Recipe(least_languages=2)) == {
        "eye:2": "111?",
        "eye:2:a": "110?",
        "eye:m": "110?",
        "eye:a": "110?",
        "eye:4": "011?",
        "eye:5": "110?",
        "eye:5:m": "110?",
    }


def test_a_concept_of_one_language_keeps_its_characters():
    assert recoded([[("A", "m")]], default.Recipe(least_languages=4)).keys() == {"eye:1", "eye:1:m", "eye:m"}


def test_small_studies_keep_rare_characters_and_only_aligned_sounds():
    assert default.Recipe.for_size(40) == default.Recipe(True, False, 1)
    assert default.Recipe.for_size(1002) == default.Recipe.for_size(4200) == default.Recipe(True, True, 4)


def test_a_guide_has_the_shape_of_its_tree():
    guide = Guide.from_tree(parse_newick("((a,b),(c,(d,e)));"))
    assert (guide.languages, guide.depths.tolist()) == (tuple("decab"), [3, 2, 1, 2, 0])


@given(st.integers(1, 30), seeds)
def test_a_guide_gives_back_its_tree(leaves, seed):
    tree = upgma(numbered(leaves), np.random.default_rng(seed).random((leaves, leaves)))
    back = Guide.from_frame(Guide.from_tree(tree).to_frame()).to_tree()
    assert set(back.select(tree.leaves).clades()) == set(tree.clades())


def test_guides_do_not_depend_on_the_blocks_and_coders_pickle(family, monkeypatch):  # noqa: F811
    model, data, languages = load_model(), _WordList(family, family), sorted(set(family["language"]))
    calibration = default.calibrate(model, data, map, 1)
    assert set(calibration["second"]) == {"upgma", "nj"}
    monkeypatch.setattr(guides, "_BLOCK", 3)
    assert default.calibrate(model, data, map, 1).equals(calibration)
    words = family.filter(concept="c1")
    one = default.coder(model, calibration, languages)(words, 1)
    other = pickle.loads(pickle.dumps(default.coder(model, calibration.reverse(), languages)))(words, 1)
    assert np.array_equal(one.cells, other.cells)


def test_the_recipe_finds_a_sound_change_in_any_order_of_rows(family):  # noqa: F811
    family = pl.concat([family, word_frame([("L1", "c1", "sulu"), ("L1", "own", "a")])])
    matrix, aligned = code_wordlist(family, load_model(), method="default")
    again, _ = code_wordlist(family.reverse(), load_model(), method="default")
    assert np.array_equal(matrix.cells, again.cells)
    assert sorted(aligned.select(family.columns).rows()) == sorted(family.rows())
    tree = infer(matrix, searches=1).tree
    assert tree.leaves == matrix.taxa
    assert {0b00001111, 0b11110000} & set(tree.clades())


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_a_few_languages_with_no_concept_in_common_are_coded(count):
    words = word_frame([(f"L{number}", f"c{number}", "mata") for number in range(count)])
    matrix, aligned = code_wordlist(words, load_model(), method="default")
    assert aligned["alignment"].to_list() == ["mata"] * count
    assert (matrix.cells == 1).any(axis=1).all()


def test_along_the_same_guide_the_plain_recipe_is_msa(family):  # noqa: F811
    model, languages = load_model(), sorted(set(family["language"]))
    calibration = msa.calibrate(model, _WordList(family, family), map, 1)
    aligner, words = Aligner.of(model, calibration, languages), family.filter(pl.col("concept") < "c12")
    ours = default.code_alignments(aligner.align(words), len(languages), default.Recipe(False, False))
    theirs = msa.coder(model, calibration, languages)(words, 1)
    assert np.array_equal(ours.cells, theirs.cells)
    assert ours.characters.equals(theirs.characters)
    assert ours.words.equals(theirs.words)
    assert default.coder(model, calibration, languages)(words.clear(), 1).cells.shape == (8, 0)
    with pytest.raises(LexiphyloError, match="'L0' have words but no row"):
        Aligner.of(model, calibration, languages[1:]).align(words)


@pytest.fixture(scope="module")
def many():
    """Thirteen families of ten languages. A language changes one sound in a third of its family's words."""
    rng, rows = np.random.default_rng(0), []
    for group in range(13):
        roots = ["".join(rng.choice(list(ASJP), 5)) for _ in range(20)]
        for member in range(10):
            for concept, root in enumerate(roots):
                word = root[:4] + rng.choice(list(ASJP)) if rng.random() < 1 / 3 else root
                rows.append((f"L{group:02}{member}", f"c{concept}", word))
    return word_frame(rows)


def test_a_large_study_has_one_guide_which_searches_lean_towards(many, monkeypatch):
    model, data = load_model(), _WordList(many, many)
    calibration = default.calibrate(model, data, map, 1)
    assert set(calibration["second"]) == {SEARCH_GUIDE}
    guide = search_guide(calibration)
    assert {0b1111111111 << 10 * group for group in range(13)} <= set(
        guide.select(sorted(guide.leaves)).clades()
    )
    monkeypatch.setattr(guides, "_BLOCK", 50)
    assert default.calibrate(model, _WordList(many.reverse(), many), map, 1).equals(calibration)
    few = many.filter(pl.col("language") != "L000")
    assert search_guide(default.calibrate(model, _WordList(few, few), map, 1)) is None


def test_a_large_list_leans_on_its_guide_even_with_a_language_that_shares_nothing(many):
    words = pl.concat([many, word_frame([("Z", "own", "mata")])])
    matrix, _, guide = code_with_guide(words, load_model(), 1, "default")
    tree = infer(matrix, searches=1, guide=guide).tree.select(matrix.taxa[:-1])
    families = {0b1111111111 << 10 * group for group in range(1, 13)}
    assert families <= tree.splits()
