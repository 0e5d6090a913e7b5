import itertools
import pickle
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from tests.plain_alignment import random_words, word_frame

from lexiphylo.alignment.encoding import GAP
from lexiphylo.alignment.hmm.model import PairHMM
from lexiphylo.alignment.hmm.pairs import Lexicon, training_pairs
from lexiphylo.alignment.learning import PARAMETERS
from lexiphylo.alignment.pairwise import align_pair
from lexiphylo.alignment.pretrained import load_model
from lexiphylo.characters.assemble import code_wordlist, matrix_of
from lexiphylo.characters.binarise import binarise_alignment
from lexiphylo.characters.method import CHARACTERS, Coding
from lexiphylo.characters.methods import msa
from lexiphylo.errors import LexiphyloError
from lexiphylo.matrix import MISSING
from lexiphylo.sounds.alphabet import ASJP

#: Table 4 of Jäger (2025): "louse" in Even, Kilen, Negidal, Oroch, Udihe, Nanai, Orok and Ulch.
LOUSE = ["k-u-m-ke", "qhu-mIkI", "k-u-m-kI", "k-u-m--I", "k-u-muxI", "t-ikt--I", "t-ikt--I", "t-iqt--I"]


def binarised(alignment, rows, languages):
    codes = np.array([[GAP if s == "-" else ASJP.index(s) for s in row] for row in alignment], dtype=np.uint8)
    characters, cells = binarise_alignment(codes, np.array(rows), languages)
    assert characters.schema == CHARACTERS
    return {row[:3]: column for row, column in zip(characters.rows(), cells.T.tolist(), strict=True)}


def test_table_4_binarises_as_printed():
    assert {key: cells for key, cells in binarised(LOUSE, range(8), 8).items() if key[1] == 4} == {
        ("presence", 4, None): [0, 0, 0, 0, 0, 1, 1, 1],
        ("sound", 4, "k"): [0, 0, 0, 0, 0, 1, 1, 0],
        ("sound", 4, "q"): [0, 0, 0, 0, 0, 0, 0, 1],
    }


def test_synonyms_count_by_their_maximum_and_a_lacking_language_is_missing():
    assert binarised(["p-", "ba", "p-"], [0, 0, 2], 3) == {
        ("presence", 1, None): [1, MISSING, 1],
        ("sound", 1, "p"): [1, MISSING, 1],
        ("sound", 1, "b"): [1, MISSING, 0],
        ("presence", 2, None): [1, MISSING, 0],
        ("sound", 2, "a"): [1, MISSING, 0],
    }


@pytest.fixture(scope="module")
def family():
    """Eight languages. Half turned p into h, some lost a final a, and each replaced a third of its words."""
    rng, rows = np.random.default_rng(1), []
    for concept, ancestor in enumerate(random_words(rng, 80, 6, "ptkmsnaiu")):
        for language in range(8):
            word = ancestor if rng.random() < 0.67 else random_words(rng, 1, 6, "ptkmsnaiu")[0]
            word = word.replace("p", "h") if language < 4 else word
            word = word.removesuffix("a") if language % 2 else word
            rows += [(f"L{language}", f"c{concept}", word)] if word else []
    return word_frame(rows)


@dataclass
class Corpus:
    frame: pl.DataFrame
    rounds: int = 2
    shards: int = 3

    def vocabulary(self):
        return Lexicon.from_frame(self.frame).vocabulary

    def word_pairs(self, round_, shard):
        """The last shard is empty."""
        pairs = list(itertools.combinations(self.frame["language"].unique().sort(), 2))
        chosen = pairs[2 * round_ + shard :: 4] if shard < 2 else []
        related = pl.DataFrame(chosen, schema={"language_a": str, "language_b": str}, orient="row")
        return training_pairs(Lexicon.from_frame(self.frame), related, round_ + shard)

    def core_words(self):
        return self.frame


def backwards(function, items):
    """Like a cluster: the function travels by pickle, and tasks run in another order."""
    return [pickle.loads(pickle.dumps(function))(item) for item in items[::-1]][::-1]


def test_training_on_a_few_thousand_pairs_finds_the_sound_change(family):
    model = msa.train(Corpus(family), map, 1)
    odds = model.filter(parameter="log_odds", first="p").sort("value", descending=True)
    assert model.schema == PARAMETERS
    assert set(odds["second"][:2]) == {"p", "h"}
    assert align_pair("pisapu", "hisahu", model).probability > 0.9
    assert align_pair("pisapu", "kuntim", model).probability < 0.5
    assert model.equals(msa.train(Corpus(family), backwards, 1))
    assert not model.equals(msa.train(Corpus(family), map, 2))


def test_without_related_languages_the_model_still_favours_identity(family):
    model = msa.train(Corpus(family.filter(language="L0")), map, 1)
    assert PairHMM.from_frame(model).log_odds.argmax(axis=1).tolist() == list(range(len(ASJP)))


def test_the_guide_tree_does_not_depend_on_the_blocks(family, monkeypatch):
    family = pl.concat([family, family.filter(language="L2").with_columns(language=pl.lit("twin"))])
    whole = msa.calibrate(load_model(), Corpus(family), map, 1)
    monkeypatch.setattr(msa, "_BLOCK", 3)
    assert whole.equals(msa.calibrate(load_model(), Corpus(family), backwards, 1))
    order = whole.filter(parameter="guide_position").sort("value")["first"]
    assert abs(order.index_of("twin") - order.index_of("L2")) == 1


def test_the_coder_takes_any_languages_and_an_empty_concept(family):
    model = load_model()
    calibration = msa.calibrate(model, Corpus(family), map, 1)
    code = pickle.loads(pickle.dumps(msa.coder(model, calibration, ["new", "L3", "L1"])))
    coding = code(word_frame([("L3", "eye", "ata"), ("new", "eye", "mata")]), 1)
    assert coding.words.rows() == [("L3", "ata", "-ata"), ("new", "mata", "mata")]
    assert coding.cells[:, 0].tolist() == [1, 0, MISSING]
    assert code(family.clear(), 1).cells.shape == (3, 0)
    with pytest.raises(LexiphyloError, match="'L0' have words but no row"):
        code(family.filter(language="L0"), 1)


def test_a_word_list_codes_alike_in_any_order_and_with_repeats(family):
    family = pl.concat([family, word_frame([("L1", "c1", "sulu"), ("O'odham, N.", "own", "a")])])
    matrix, aligned = code_wordlist(family, load_model())
    again, realigned = code_wordlist(
        pl.concat([family, family]).sample(fraction=1, shuffle=True, seed=1), load_model()
    )
    assert (matrix.taxa, matrix.labels) == (again.taxa, again.labels)
    assert np.array_equal(matrix.cells, again.cells)
    assert aligned.equals(realigned)
    assert sorted(aligned.select(family.columns).rows()) == sorted(family.rows())
    assert (aligned["alignment"].str.replace_all("-", "") == aligned["asjp"]).all()


@pytest.mark.parametrize("rows", [[], [("A", None, "mata")], [("A", "eye", "mʌtʌ")]])
def test_a_list_that_cannot_be_coded_is_refused(rows):
    with pytest.raises(LexiphyloError):
        code_wordlist(word_frame(rows), load_model())


def test_codings_join_in_order_of_concept_with_labels_and_groups():
    def coding(*rows):
        return Coding(pl.DataFrame(rows, schema=CHARACTERS, orient="row"), np.ones((1, len(rows)), np.uint8))

    eye, ear = (
        coding(("presence", 1, None, None), ("sound", 1, "m", None)),
        coding(("cluster", None, None, "7")),
    )

    def named(found, concept):
        return Coding(found.characters.with_columns(concept=pl.lit(concept)), found.cells)

    matrix = matrix_of(["A"], [named(eye, "eye"), named(ear, "ear"), named(coding(), "egg")])
    assert matrix.labels == ("ear:7", "eye:1", "eye:1:m")
    assert matrix.groups.tolist() == [0, 1, 1]
    assert matrix_of(["A"], [named(coding(), "egg")]).cells.shape == (1, 0)
