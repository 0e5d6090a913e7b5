"""Several inputs, families of the corpus, and choosing among them."""

import pytest
from tests.wordlist.lists import ACROSS, IDS, LONG, NAMES, ROWS, dataset, said, save

from lexiphylo.corpus.glottolog import Glottolog, read_glottolog
from lexiphylo.corpus.lexibank import read_dataset
from lexiphylo.corpus.simulation.simulate import simulate_corpus
from lexiphylo.errors import LexiphyloError
from lexiphylo.wordlist.concepts import match_concepts
from lexiphylo.wordlist.reading import read_wordlist

TARGETS = {code: name.upper() for name, code in IDS.items()} | {
    "1209": "I",
    "1215": "THOU",
    "683": "PERSON",
    "1441": "FLY (MOVE THROUGH AIR)",
    "1504": "FLY (INSECT)",
}


@pytest.mark.parametrize(
    ("gloss", "code"),
    [
        *((gloss, "1336") for gloss in ("to eat", "eat (v.)", "Eat", "EAT", "To eat", "to_eat")),
        *(("the sun", "1343"), ("I", "1209"), ("thou", "1215"), ("you (sg.)", "1215")),
        *(("to fly", "1441"), ("fly (n.)", "1504")),
        *((gloss, None) for gloss in ("fly", "man", "sunflower", "left hand", "", "()", "12")),
    ],
)
def test_ordinary_glosses(gloss, code):
    expected = ({gloss: code}, []) if code else ({}, [gloss])
    assert match_concepts({gloss: None}, TARGETS) == expected


def test_an_id_decides_and_a_gloss_never_takes_anothers_target():
    concepts = {"luna": "1313", "moon": None, "sun": "999", "hand (left)": None, "hand": None}
    assert match_concepts(concepts, TARGETS) == (
        {"luna": "1313", "hand": "1277"},
        ["moon", "sun", "hand (left)"],
    )
    assert match_concepts({"fly": None, "to fly": None}, TARGETS).matched == {"to fly": "1441", "fly": "1504"}


OWN = [["Concept", "Fala"], ["the hand", "kam"], ["to eat", "man"], ["Sun", "lar"], ["outrigger pin", "sam"]]


@pytest.mark.parametrize("kind", ["table", "dataset"])
def test_inputs_are_joined_by_their_concepts(tmp_path, kind):
    other = save(tmp_path / "other.csv", LONG) if kind == "table" else dataset(tmp_path / "other")
    wordlist = read_wordlist([save(tmp_path / "own.csv", OWN), other])
    assert wordlist.languages == [*NAMES, "Fala"]
    assert sorted(wordlist.words["concept"].value_counts()["count"]) == [1, 5, 5, 5, 6, 6, 6]
    assert wordlist.sources.select("source", "words").rows() == [("own", 4), ("other", 30)]
    assert len(said(wordlist, "concept", "concept", fate="merged")) == 3


def test_one_name_for_two_concepticon_concepts_stays_two(tmp_path):
    rows = [["Fala", "sun", "la"], ["Fala", "eat", "ma"]]
    inputs = [
        dataset(tmp_path / "a", glosses=False),
        dataset(tmp_path / "b", rows, {"sun": "1", "eat": "1336"}, False),
    ]
    assert read_wordlist(inputs).words.filter(language="Fala")["concept"].to_list() == ["eat", "sun [b]"]


def test_a_name_in_two_inputs_needs_the_users_word(tmp_path):
    inputs = [save(tmp_path / "a.csv", LONG), save(tmp_path / "b.csv", [["Concept", "ahu"], ["sun", "la"]])]
    with pytest.raises(LexiphyloError, match="language named 'Ahu'; give --same-name"):
        read_wordlist(inputs)
    assert read_wordlist(inputs, same_name="merge").languages == NAMES
    assert read_wordlist(inputs, same_name="separate").languages == ["Ahu [a]", *NAMES[1:], "ahu [b]"]


def test_the_sets_of_two_inputs_stay_apart(tmp_path):
    def judged(name, rows):
        return save(tmp_path / name, [[*LONG[0], "COGID"], *([*row, 1] for row in rows)])

    wordlist = read_wordlist([judged("a.csv", ROWS), judged("b.csv", [["Fala", "sun", "la"]])])
    assert set(wordlist.words["given_sets"].list.first()) == {"a:1", "b:1"}


def test_keeping_and_dropping(read, tmp_path):
    assert read(LONG, languages=["ahu, Bena", "Colo", "Dira"]).languages == NAMES[:4]
    assert read(LONG, concepts="sun,eat,fire", drop_concepts="fire").concepts == ["eat", "sun"]
    chosen = read_wordlist(dataset(tmp_path / "toy"), drop_languages="esku1234", concepts=["948", "sun"])
    assert (chosen.languages, chosen.concepts) == (NAMES[:4], ["SUN", "WATER"])
    foreign = [*LONG, *(["Ru, N.", concept, "глазь"] for concept in IDS)]
    assert read(foreign, drop_languages="Ru, N.").languages == NAMES
    with pytest.raises(LexiphyloError, match=r"no usable word \(concept not chosen\)"):
        read(LONG, concepts="sun", drop_concepts="sun")
    with pytest.raises(LexiphyloError, match="no language 'Benna'; did you mean 'Bena'"):
        read(LONG, drop_languages="Benna")


def test_least_coverage(read):
    rows = [
        [*ACROSS[0], "Fala"],
        *([*row, "ka" if at < 3 else "?"] for at, row in enumerate(ACROSS[1:])),
        ["dog", "su"],
    ]
    assert read(rows, min_coverage=0.5).languages == NAMES
    assert (
        read(rows, min_coverage=0.5, min_concept_coverage=0.5).words.select("language", "concept").n_unique()
        == 33
    )
    with pytest.raises(LexiphyloError, match="no language has 100% of the concepts; the best has 88%"):
        read([*rows, ["cat", "", "mi"]], min_coverage=1)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    simulate_corpus(folder := tmp_path_factory.mktemp("corpus"), seed=1, languages=20, concepts=8)
    return folder


def test_a_family_has_the_words_that_a_job_has(corpus):
    members = read_glottolog(corpus / "glottolog").languoids.filter(family_name="North")
    entries = [read_dataset(folder).entries for folder in (corpus / "lexibank").iterdir()]
    expected = {
        row
        for one in entries
        for row in one["language", "concept", "asjp"].rows()
        if row[0] in members["glottocode"]
    }
    for name in ("north", members["family"][0]):
        wordlist = read_wordlist(family=name, data=corpus)
        rows = wordlist.words["language", "concept", "asjp"].rows()
        assert {(wordlist.glottocodes[language], *rest) for language, *rest in rows} == expected
    assert len(wordlist.sources) == 2


def test_a_family_with_ones_own_list(corpus, tmp_path):
    family = read_wordlist(family="North", data=corpus)
    own = save(
        tmp_path / "Mine.csv", [["Concept", "IPA"], *([one.lower(), "kama"] for one in family.concepts)]
    )
    joined = read_wordlist(own, family="North", data=corpus)
    assert (joined.languages, joined.concepts) == (["Mine", *family.languages], family.concepts)


def test_an_unknown_family_or_corpus(corpus, tmp_path):
    with pytest.raises(LexiphyloError, match=r"no family or subgroup 'Norht'; .*such as 'North'"):
        read_wordlist(family="Norht", data=corpus)
    with pytest.raises(LexiphyloError, match="run `lexiphylo fetch`, or give --data"):
        read_wordlist(family="North", data=tmp_path)


def test_glottologs_coordinates(shared):
    glottolog = read_glottolog(shared / "data/glottolog")
    assert glottolog.coordinates().filter(glottocode="icel1247").row(0)[1:] == pytest.approx((64, -19), abs=2)
    assert Glottolog(glottolog.languoids.drop("latitude", "longitude")).coordinates().is_empty()
