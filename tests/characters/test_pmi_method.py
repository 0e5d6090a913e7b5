import pickle
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from lexiphylo.alignment.learning import PARAMETERS
from lexiphylo.characters.method import CHARACTERS
from lexiphylo.characters.methods import pmi
from lexiphylo.characters.methods.pmi import clusters as cognate_clusters
from lexiphylo.characters.methods.pmi.classifier import (
    UNTRAINED,
    assign_folds,
    fit_machine,
    sample_judgements,
)
from lexiphylo.characters.methods.pmi.clusters import Clusterer
from lexiphylo.evaluation.bcubed import bcubed
from lexiphylo.matrix import MISSING

COLUMNS = ["dataset", "language", "concept", "asjp", "cognate_sets"]


def simulate(datasets=4, languages=5, concepts=30):
    """A family to each dataset, two roots to each concept, and one sound in ten replaced."""
    rng, sounds, rows = np.random.default_rng(0), list("ptkbdgmnslrwaeiou"), []
    for dataset in "abcdefgh"[:datasets]:
        for concept in range(concepts):
            roots = rng.choice(sounds, (2, rng.integers(4, 8)))
            for language, root in enumerate(rng.integers(2, size=languages)):
                word = "".join(rng.choice(sounds) if rng.random() < 0.1 else sound for sound in roots[root])
                rows.append(
                    (dataset, f"{dataset}{language}", f"C{concept}", word, [f"{dataset}:{concept}:{root}"])
                )
    return pl.DataFrame(rows, schema=COLUMNS, orient="row")


@dataclass
class Data:
    entries: pl.DataFrame
    rounds = shards = 2

    def words(self):
        return self.entries

    def vocabulary(self):
        return self.entries["asjp"].unique().sort()

    def word_pairs(self, round_, shard):
        """The last of the four parts is empty."""
        numbered = self.entries.with_columns(word=pl.col("asjp").rank("dense") - 1)
        pairs = numbered.join(numbered, on="dataset").filter(pl.col("language") < pl.col("language_right"))
        pairs = pairs.select(
            word_a="word",
            word_b="word_right",
            label=(pl.col("concept") == pl.col("concept_right")).cast(pl.UInt8),
        )
        return pairs.filter(pl.col("word_a") % 3 == 2 * round_ + shard)


def as_on_a_cluster(function, items):
    """Last task first, through pickles."""
    return [pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(function))(item))) for item in items[::-1]][
        ::-1
    ]


def shuffled(frame):
    return frame.sample(fraction=1, shuffle=True, seed=0)


@pytest.fixture(scope="module")
def words():
    return simulate()


@pytest.fixture(scope="module")
def model(words):
    return pmi.train(Data(words), map, 1)


def make_coder(model, words, languages=None):
    return pmi.coder(
        model, pmi.calibrate(model, Data(words), map, 1), languages or words["language"].unique().to_list()
    )


def f_score(code, words):
    found = pl.concat(
        part.join(code(part, 1).words, on=["language", "asjp"]) for part in words.partition_by("concept")
    )
    return bcubed(found["cognate_sets"].list.first(), found.select("concept", "cluster").rows()).f_score


def test_clusters_recover_simulated_cognates(model, words):
    assert f_score(make_coder(model, words), words) > 0.95


def test_a_lone_dataset_is_clustered_without_any_label(model, words):
    alone = words.filter(dataset="a")
    clusterer = Clusterer.learn(pmi._scoring(model), Data(alone), map, 1)
    assert clusterer.weights[:, 0, 0] == pytest.approx(UNTRAINED)
    assert f_score(make_coder(model, alone), alone) > 0.9


def test_characters_are_the_clusters_and_sounds_of_each_languages_words(model, words):
    extra = [("a", "a0", "C0", "zzzz", []), ("b", "a0", "C0", "zzzz", ["b:0:9"])]
    words = pl.concat([words, pl.DataFrame(extra, schema=words.schema, orient="row")])
    languages = ["lacks it", *words["language"].unique().sort(descending=True)]
    entries = words.filter(concept="C0")
    coding = make_coder(model, words, languages)(entries, 1)
    assert coding.characters.schema == CHARACTERS
    assert coding.words.columns == ["language", "asjp", "cluster"]
    assert sorted(coding.words.drop("cluster").rows()) == sorted(
        set(entries.select("language", "asjp").rows())
    )
    expected = {(language, "cluster", cluster) for language, _, cluster in coding.words.rows()}
    expected |= {(language, "sound", sound) for language, word, _ in coding.words.rows() for sound in word}
    names = coding.characters.select("kind", pl.coalesce("cluster", "sound")).rows()
    assert {(languages[row], *names[column]) for row, column in np.argwhere(coding.cells == 1)} == expected
    assert len({name for _, name in names}) == len(names)
    assert (coding.cells[0] == MISSING).all()
    assert (coding.cells[1:] != MISSING).all()


def test_results_depend_neither_on_row_order_nor_on_how_tasks_run(model, words, monkeypatch):
    monkeypatch.setattr(cognate_clusters, "_PAIRS_PER_TASK", 50_000)
    monkeypatch.setattr("lexiphylo.alignment.pmi.calibration._BLOCK_WORDS", 200)
    assert_frame_equal(pmi.train(Data(shuffled(words)), as_on_a_cluster, 1), model, check_exact=True)
    calibration = pmi.calibrate(model, Data(words), map, 1)
    again = pmi.calibrate(shuffled(model), Data(shuffled(words)), as_on_a_cluster, 1)
    assert_frame_equal(again, calibration, check_exact=True)
    assert model.schema == calibration.schema == PARAMETERS
    languages, entries = words["language"].unique().to_list(), words.filter(concept="C1")
    one = pmi.coder(model, calibration, languages)(entries, 7)
    other = pmi.coder(shuffled(model), shuffled(calibration), languages)(shuffled(entries), 7)
    assert (one.cells == other.cells).all()
    assert_frame_equal(one.words, other.words)


def test_stored_parameters_give_back_the_same_probabilities(model, words):
    learned = Clusterer.learn(pmi._scoring(model), Data(words), map, 1)
    restored = Clusterer.from_parameters(learned.scoring, learned.to_parameters())
    entries = pl.concat([words.filter(concept="C2")] * 3)
    probabilities = learned.probabilities(entries)
    assert (restored.probabilities(entries) == probabilities).all()
    assert probabilities == pytest.approx(np.tile(probabilities[:20, :20], (3, 3)), abs=1e-6)


@pytest.mark.parametrize("language", ["a0", "c1"])
def test_a_words_labels_never_reach_the_classifiers_that_judge_it(model, words, language):
    """Dataset b codes some of a0's words a second time, and is in another fold than a."""
    copied = words.filter(language="a0").head(25).drop("cognate_sets")
    copied = copied.join(words.filter(language="b0").select("concept", "cognate_sets"), on="concept")
    words = pl.concat([words, copied.with_columns(dataset=pl.lit("b"))])
    spoilt = (pl.col("language") == language) | (pl.col("dataset") == language[0])
    lumped = words.with_columns(
        cognate_sets=pl.when(spoilt).then(pl.concat_list("concept")).otherwise("cognate_sets")
    )
    entries = words.filter(concept="C3")
    before, after = (
        Clusterer.learn(pmi._scoring(model), Data(labelled), map, 1).probabilities(entries)
        for labelled in (words, lumped)
    )
    own = entries["language"].str.starts_with(language[0]).to_numpy()
    assert (before[own] == after[own]).all()
    assert (before[~own] != after[~own]).any()


def test_a_small_dataset_gives_each_of_its_pairs_once():
    rows = [
        ("d", "x", "A", "pa", ["1", "2"]),
        ("d", "x", "A", "ta", ["3"]),
        ("d", "y", "A", "fa", ["2"]),
        ("d", "z", "A", "da", ["3"]),
        ("d", "z", "A", "unjudged", []),
        ("d", "z", "B", "ku", ["4"]),
        ("e", "w", "A", "pa", ["5"]),
    ]
    pairs = sample_judgements(pl.DataFrame(rows, schema=COLUMNS, orient="row"), seed=1)
    assert sorted(pairs.select(pl.col("asjp") + pl.col("asjp_b"), "cognate").rows()) == [
        ("fada", False), ("pada", False), ("pafa", True), ("tada", True), ("tafa", False),
    ]  # fmt: skip


def test_more_datasets_than_folds_share_them():
    datasets, languages = assign_folds(simulate(datasets=7, languages=2, concepts=1))
    assert datasets["fold"].to_list() == [0, 1, 2, 3, 4, 0, 1]
    assert languages["fold"].to_list() == np.repeat(datasets["fold"], 2).tolist()


def test_a_machines_weights_are_log_odds():
    rng = np.random.default_rng(0)
    features = np.vstack([np.ones(20_000), rng.normal(3, 2, (len(UNTRAINED) - 1, 20_000))])
    truth = np.array([-1.5, 1, -0.5, *[0] * (len(UNTRAINED) - 3)])
    assert fit_machine(features, truth @ features > rng.logistic(size=20_000)) == pytest.approx(
        truth, abs=0.15
    )


def test_words_without_expert_labels_are_clustered_too(model, words):
    code = make_coder(model, words.with_columns(pl.col("cognate_sets").list.head(0)))
    assert f_score(code, words) > 0.9
    assert code(words.head(1), 1).words["cluster"].to_list() == ["c1"]


def test_a_lookalike_in_an_unrelated_language_stays_apart(model, words):
    entries = words.filter(concept="C4")
    lookalike = entries.filter(language="a0").with_columns(language=pl.lit("b0"))
    clusters = make_coder(model, words)(pl.concat([entries, lookalike]), 1).words
    assert clusters.filter(asjp=lookalike["asjp"].item())["cluster"].n_unique() == 2
