"""Jobs on a user's own word lists, and without the references."""

import shutil

import polars as pl
import pytest
from tests.analysis.lists import family, side_by_side
from tests.workflow.runs import computed, traces

from lexiphylo import export, load_job, open_run, read_tree, read_wordlist, run_job, tree_from_wordlist
from lexiphylo.analysis.judgements import chosen_words
from lexiphylo.errors import LexiphyloError
from lexiphylo.inference.constraint import respects
from lexiphylo.workflow.job import Job
from lexiphylo.workflow.update import update

QUICK = {"inference.bootstrap": 10}
POOLED = {
    "methods": ["default"],
    "training.pinned": "packaged",
    "languages": "all",
    "subsets.samples": 0,
} | QUICK
#: What `export` and `tree` call the same file.
SHARED_FILES = {".nwk": "tree.nwk", ".nex": "matrix.nex", "-safe/replicates.nwk": "safe/replicates.nwk"}


@pytest.fixture
def run_own(scheduler, tmp_path):
    """Runs a job file with this text, which lies in `tmp_path`."""

    def run(text, data=tmp_path / "nothing", settings=()):
        (tmp_path / "job.toml").write_text(text, encoding="utf-8")
        job = load_job(tmp_path / "job.toml", QUICK | {"cluster.scheduler": scheduler} | dict(settings))
        return run_job(job, tmp_path / "run", data=data, quiet=True)

    return run


@pytest.fixture
def dialects(corpus, tmp_path):
    """One dataset alone, in which two doculects share a glottocode and one has none."""
    data = tmp_path / "data"
    file = shutil.copytree(corpus / "lexibank/north", data / "lexibank/north") / "cldf/languages.csv"
    languages = pl.read_csv(file)
    codes = [None, languages["Glottocode"][2], *languages["Glottocode"][2:]]
    languages.with_columns(Glottocode=pl.Series(codes)).write_csv(file)
    return data


@pytest.fixture
def table(tmp_path):
    """Two unrelated families with odd names, morphemes, loans, and a set that spans both."""
    wide = side_by_side(family("Saint Léon's (a) ", 5, 1, 30), family("b", 4, 2, 30))
    words = wide.unpivot(index="Concept", variable_name="Doculect", value_name="IPA")
    concept, is_second = pl.col("Concept"), pl.col("Doculect").str.starts_with("b")
    words.with_columns(
        IPA=pl.when(is_second, concept == "c3").then(pl.col("IPA") + "+ka").otherwise("IPA"),
        COGID=pl.when(concept == "c0").then(70).when(concept == "c1").then(80 + pl.int_range(pl.len()) % 4),
        LOAN=(concept == "c2") & is_second,
        Latitude=pl.when(is_second).then(-3.5),
        Longitude=pl.when(is_second).then(140.0),
    ).write_csv(tmp_path / "my words.csv")
    return tmp_path / "my words.csv"


def assert_same_as_tree(run, folder, wordlist, **options):
    found = tree_from_wordlist(wordlist, folder / "tree", bootstrap=10, **options)
    export(run, folder / "export")
    for ours, theirs in SHARED_FILES.items():
        assert (folder / f"export/default-full{ours}").read_text() == (folder / "tree" / theirs).read_text()
    ours, theirs = (
        chosen_words(read_wordlist(file), "given", options.get("loans", True)).select(
            "language",
            "concept",
            "form",
            "tokens",
            "given_alignment",
            "loan",
            pl.int_range(pl.len()).min().over("given_sets"),
        )
        for file in (folder / "export/default-full-alignments.tsv", folder / "tree/alignments.tsv")
    )
    assert ours.equals(theirs)
    assert run.manifest["findings"]["Cognates"] in found.provenance["Cognates"].replace(
        " To use the list's own, give --cognates given.", ""
    )
    return found


def test_a_dataset_alone_keeps_every_dialect_and_gives_tree_s_result(run_own, dialects, tmp_path):
    run = run_own('wordlists = ["north"]', dialects)
    assert_same_as_tree(run, tmp_path, dialects / "lexibank/north")
    listed = pl.read_csv(dialects / "lexibank/north/cldf/languages.csv").sort("Name")
    assert (
        run.read("languages", ["glottocode", "languoid"]).rows() == listed.select("Name", "Glottocode").rows()
    )
    assert run.read("evaluations", ["gqd", "aic"]).rows() == [(None, None)]
    assert computed(run_own('wordlists = ["north"]', dialects)) == {}


def test_doculects_are_scored_and_grouped_by_their_glottocodes(run_own, corpus, dialects, tmp_path):
    text = (
        f"wordlists = ['{dialects}/lexibank/north', 'south']\nsubsets = {{families = true, family_size = 4}}"
    )
    run = run_own(text, corpus, {"reading.same_name": "separate"})
    found = tree_from_wordlist(
        [dialects / "lexibank/north", corpus / "lexibank/south"],
        same_name="separate",
        bootstrap=0,
        glottolog=corpus / "glottolog",
    )
    gqd, aic = run.read("evaluations", ["gqd", "aic"], subset="full").row(0)
    assert gqd == found.gqd is not None
    assert aic > 0
    assert {"North 2", "North 3"} <= set(run.read("subsets").filter(pl.col("subset") != "full")["glottocode"])


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({}, {}),
        ({"cognates": "given", "loans": False}, {"cognates": "given", "loans": False}),
        (
            {"reading.drop_languages": ["b1"], "inference.outgroup": ["b2"]},
            {"drop_languages": ["b1"], "outgroup": "b2"},
        ),
    ],
)
def test_a_table_gives_tree_s_result(run_own, table, tmp_path, monkeypatch, settings, options):
    monkeypatch.setattr("lexiphylo.workflow.stages.batches._BATCH", 3)
    run = run_own('wordlists = ["my words.csv"]', settings=settings)
    found = assert_same_as_tree(run, tmp_path, table, **options)
    assert len(found.groups) == 2
    assert ("given" in run.words()["set_by"]) == ("cognates" in options)
    assert len(run.read("rejected").filter(reason="loan")) == 4 * ("loans" in options)
    assert run.words().filter(language="b0", concept="c3")["partial_sets"].list.len().item() == 2
    assert set(run.matrix("default", "group-2").taxa) == set(found.groups[1])
    assert run.read("languages").filter(name="b0").select("latitude", "longitude").row(0) == (-3.5, 140)
    assert traces(run.store.url, [str(tmp_path)]) == set()


def test_every_method_respects_a_constraint_and_says_so(run_own, tmp_path):
    family("a", 7, 1, 30).write_csv(tmp_path / "words.csv")
    (tmp_path / "known.nwk").write_text("((a0,a6),a1,(a2,a5));")
    run = run_own(
        'wordlists = ["words.csv"]\nmethods = ["default", "msa"]\ninference.constraint = "known.nwk"'
    )
    assert_same_as_tree(run, tmp_path, tmp_path / "words.csv", constraint=tmp_path / "known.nwk")
    for method in "default", "msa":
        assert respects(run.tree(method), read_tree(tmp_path / "known.nwk"))
        assert "constraint tree was used" in (tmp_path / f"export/{method}-full-notes.txt").read_text()


def test_a_corpus_needs_no_reference(job, dialects, tmp_path):
    run = run_job(job(POOLED), tmp_path / "run", data=dialects, quiet=True)
    assert run.read("languages").filter(glottocode="nort0003")["doculects"].to_list() == [
        ["North 2", "North 3"]
    ]
    assert run.manifest["findings"].keys() >= {"Grambank", "Glottolog"}
    assert set(run.words()["set_by"]) == {"inferred"}
    assert run.read("entries")["given_sets"].count() == 0


def test_chosen_datasets_can_be_corrected_and_their_sets_followed(job, corpus, tmp_path):
    corrections = [
        {"dataset": "north", "doculect": "North 1", "exclude": True},
        {"dataset": "north", "doculect": "nort0002", "glottocode": "sout0001"},
        {"dataset": "gone", "doculect": "x", "exclude": True, "optional": True},
    ]
    settings = {"corpus.datasets": ["north", "south"], "corrections": corrections, "cognates": "given"}
    run = run_job(job(POOLED | settings), tmp_path, data=corpus, quiet=True)
    assert "nort0002" not in run.languages()
    assert run.read("languages").filter(glottocode="nort0001")["datasets"].to_list() == [["south"]]
    assert run.read("languages").filter(glottocode="sout0001")["datasets"].to_list() == [["north", "south"]]
    assert set(run.read("datasets")["dataset"]) == {"north", "south"}
    assert "doculect excluded" in run.read("rejected")["reason"]
    assert "own cognate sets are used" in run.manifest["findings"]["Cognates"]
    word = ["dataset", "glottocode", "concept"]
    judged = run.read("evaluated").filter(pl.len().over(word) == 1).drop_nulls("given_sets")
    both = judged.join(run.read("alignments"), word).select("dataset", "concept", "given_sets", "cognate_set")
    assert both.n_unique() == both.drop("cognate_set").n_unique() == both.drop("given_sets").n_unique() > 30


def test_a_list_s_doculects_can_be_corrected(run_own, dialects):
    corrections = [
        {"dataset": "north", "doculect": "North 1", "glottocode": "abcd1234"},
        {"dataset": "north", "doculect": "North 2", "exclude": True},
    ]
    codes = dict(
        run_own('wordlists = ["north"]', dialects, {"corrections": corrections})
        .read("languages", ["name", "languoid"])
        .rows()
    )
    assert (codes["North 1"], "North 2" in codes) == ("abcd1234", False)


def test_cc_needs_cognate_sets(run_own, tmp_path):
    family("a", 4, 1, 12).write_csv(tmp_path / "words.csv")
    with pytest.raises(LexiphyloError, match="`cc` needs their cognate sets"):
        run_own("wordlists = ['words.csv']\nmethods = ['cc']")


def test_a_corrected_code_must_be_glottolog_s(run_own, corpus):
    with pytest.raises(LexiphyloError, match="'abcd1234', which Glottolog lacks"):
        run_own(OWN + correction("north", "North 1", "glottocode = 'abcd1234'"), corpus)


def test_an_update_follows_a_table_s_content(job, table, tmp_path):
    settings = Job(wordlists=[str(table)], cluster=job().cluster, inference={"bootstrap": 0})
    statuses = [update(settings, tmp_path / "out", data=tmp_path, quiet=True).status for _ in range(2)]
    table.write_text("".join(table.read_text("utf-8").splitlines(keepends=True)[:-1]), "utf-8")
    done = update(settings, tmp_path / "out", data=tmp_path, quiet=True)
    assert [*statuses, done.status] == ["published", "unchanged", "published"]
    assert done.changes["datasets"]["changed"] == ["wordlists/my words"]


def correction(dataset, doculect, rest="exclude = true"):
    return f"\n[[corrections]]\ndataset = '{dataset}'\ndoculect = '{doculect}'\n{rest}"


OWN, ALL = "wordlists = ['north']\n", "languages = 'all'\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", 'grambank, which a job without languages = "all" needs'),
        (OWN + "[syntax]", "grambank, which `syntax` needs"),
        (OWN + "subsets.families = true", "glottolog, which subsets.families needs"),
        ("wordlists = ['nroth']", "'nroth', which is neither a file nor a dataset"),
        (ALL + "corpus.datasets = ['nroth']", "corpus.datasets names 'nroth'"),
        (OWN + "corpus.exclude = ['north']", "which `wordlists` replaces"),
        ("reading.asjp = true", "`reading` applies to `wordlists`"),
        (OWN + "reading.drop_language = ['x']", "did you mean 'reading.drop_languages'"),
        (OWN + "reading.layout = 'tall'", "unknown layout 'tall'"),
        (OWN + "reading.drop_languages = ['Klingon']", "no language 'Klingon'"),
        (OWN + "inference.constraint = 'known.nwk'", "the constraint tree names 'Klingon'"),
        ("wordlists = ['north', 'north']", "give --same-name .*a job has these options in `reading`"),
        (OWN + "inference.outgroup = ['Klingon']", "Klingon"),
        (OWN + correction("north", "North 1", ""), "either a glottocode or exclude"),
        (OWN + correction("north", "North 1", "glottocode = 'Dutch'"), "corrections.0.glottocode"),
        (OWN + correction("nroth", "North 1"), "a correction names 'nroth'"),
        (ALL + correction("nroth", "North 1"), "a correction names 'nroth'"),
        (OWN + correction("north", "Nort 1"), "did you mean 'North 1'"),
        (ALL + correction("north", "Nort 1", "exclude = true\noptional = true"), "no doculect 'Nort 1'"),
    ],
)
def test_mistakes_get_one_line(run_own, dialects, tmp_path, text, message):
    (tmp_path / "known.nwk").write_text("(('North 1',Klingon),'North 2','North 3');")
    with pytest.raises(LexiphyloError, match=message) as raised:
        run_own(text, dialects)
    assert "\n" not in str(raised.value)
    assert (
        not (tmp_path / "run/manifest.json").exists() or open_run(tmp_path / "run").read("trees").is_empty()
    )
