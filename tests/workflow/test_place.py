import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from tests.conftest import CHECKOUT
from typer.testing import CliRunner

import lexiphylo.cli.place  # noqa: F401
from lexiphylo import LexiphyloError, load_job, open_run, read_tree, read_wordlist, run_job
from lexiphylo.analysis.placement import place_among
from lexiphylo.cli.app import app
from lexiphylo.workflow.place import place, reference_of


@pytest.fixture(scope="module")
def runs(job, corpus, undisturbed, tmp_path_factory):
    settings = {"methods": ["default"], "training.pinned": "packaged", "inference.bootstrap": 0}
    grouped = run_job(job(settings), tmp_path_factory.mktemp("default"), data=corpus, quiet=True)
    return {"default": grouped, "msa": undisturbed}


@pytest.fixture(scope="module")
def run(runs):
    return runs["default"]


def own_list(run, name="Mine", number=0):
    """One of the run's languages as a user's list, and its glottocode."""
    code = run.languages()[number]
    words = run.read("entries").filter(glottocode=code)
    return words.select(DOCULECT=pl.lit(name), CONCEPT="concept", TOKENS="segments"), code


@pytest.mark.parametrize("kind", ["default", "msa"])
def test_a_language_of_the_run_is_placed_beside_itself(runs, kind):
    words, code = own_list(runs[kind])
    found = place(words, runs[kind])
    known = runs[kind].read("languoids").row(by_predicate=pl.col("glottocode") == code, named=True)
    assert found.method == ("default" if kind == "default" else "msa")
    assert found.languages["family", "family_name"].row(0) == (known["family"], known["family_name"])
    assert found.nearest["glottocode"][0] == code
    assert found.places["sisters"][0].to_list() == [code]
    assert found.places["support"].sum() == pytest.approx(1)
    shared = found.shared.filter(glottocode=code)
    assert len(shared) == found.nearest["alike"][0] > 10
    assert shared["known_word"].null_count() == 0
    for tree, sister in ((found.tree, code), (found.excerpts["Mine"], known["name"])):
        assert tree.parents[tree.leaves.index("Mine")] == tree.parents[tree.leaves.index(sister)]
    assert (
        found.tree.select(runs[kind].tree(found.method).leaves).splits()
        <= runs[kind].tree(found.method).splits()
    )


def test_shuffled_words_and_a_thin_list_get_no_family_and_no_place(run):
    words, _ = own_list(run)
    shuffled = words.with_columns(pl.col("TOKENS").shuffle(1), DOCULECT=pl.lit("Shuffled"))
    found = place(pl.concat([words, shuffled, own_list(run, "Thin")[0].head(5)]), run)
    assert found.languages["related"].to_list() == [True, False, False]
    assert [row["family"] is None for row in found.to_json()["placements"]] == [False, True, True]
    assert set(found.places["language"]) == found.excerpts.keys() == {"Mine"}
    assert set(found.tree.leaves) - set(run.languages()) == {"Mine"}
    assert "Shuffled: No relative found" in repr(found)
    assert "Thin: Too few concepts" in repr(found)
    assert found.places.equals(place(words, run).places)


def test_glottolog_only_names_what_was_found(run):
    words, reference = read_wordlist(own_list(run)[0], for_tree=False), reference_of(run)
    unnamed = reference.languages.with_columns(
        pl.lit(None, pl.String).alias(column) for column in ("family", "family_name")
    )
    named, found = place_among(words, reference), place_among(words, replace(reference, languages=unnamed))
    assert found.places.equals(named.places)
    assert found.languages["family", "related"].row(0) == (None, True)
    assert found.languages["family_name"].item().startswith(f"the group of {found.nearest['name'][0]}")


def test_concepts_go_by_id_or_gloss_and_the_others_are_listed(run):
    words, _ = own_list(run)
    ids = dict(run.read("entries", ["concept", "concepticon_id"]).unique().rows())
    linked = words.with_columns(
        CONCEPTICON_ID=pl.col("CONCEPT").replace_strict(ids),
        CONCEPT="Begriff " + pl.col("CONCEPT").rank("dense").cast(str),
    )
    assert place(linked, run).nearest.equals(place(words, run).nearest)
    extra = words.head(1).with_columns(CONCEPT=pl.lit("steam engine"))
    assert "steam engine" in place(pl.concat([words, extra]), run).unmatched
    with pytest.raises(LexiphyloError, match=r"at most 0 match; .*CONCEPTICON_ID"):
        place(linked.drop("CONCEPTICON_ID"), run)


@pytest.mark.parametrize("archive", ["format-1.zip", "format-1-default.zip"])
def test_an_old_run_is_read_though_it_lacks_segments_and_groups(archive, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(archive), tmp_path)
    reference = reference_of(open_run(tmp_path))
    assert reference.words["word"].equals(reference.words["asjp"])
    assert reference.languages["group"].is_null().all()
    assert list(reference.tree.leaves) == reference.known.languages
    assert len(reference.tree.children[reference.tree.root]) == 2
    with pytest.raises(LexiphyloError, match=r"the run has \d; give a run with more"):
        place(own_list(open_run(tmp_path))[0], tmp_path)


def test_a_run_on_a_word_list_names_the_group_by_its_members(job, tmp_path):
    europe = pl.read_csv(CHECKOUT / "examples/europe.csv", comment_prefix="#")
    europe.drop("Dutch").write_csv(tmp_path / "known.csv")
    (tmp_path / "job.toml").write_text('wordlists = ["known.csv"]\nmethods = ["default"]')
    own = load_job(tmp_path / "job.toml", {"cluster.scheduler": job().cluster.scheduler})
    found = place(europe["Concept", "Dutch"], run_job(own, tmp_path / "run", quiet=True))
    assert found.languages["family", "related"].row(0) == (None, True)
    assert found.languages["family_name"].item().startswith("the group of German, ")
    assert found.places["sisters"][0].to_list() == ["German"]


def test_a_run_without_the_tree_is_refused(job, corpus, run, tmp_path):
    words, _ = own_list(run)
    with pytest.raises(LexiphyloError, match="no tree by 'cc'; choose from default"):
        place(words, run, method="cc")
    with pytest.raises(LexiphyloError, match="no tree of all its languages; run"):
        place(words, run_job(job(), tmp_path, data=corpus, until="ingest", quiet=True))


def test_the_command_keeps_names_as_text_and_edited_files_as_they_are(run, tmp_path):
    odd, code = "=<b>(a), 'b';", run.languages()[1]
    pl.concat([own_list(run, odd)[0], own_list(run, code, 1)[0]]).write_csv(tmp_path / "words.csv")
    arguments = ["place", str(tmp_path / "words.csv"), "--run", run.store.url, "--out", str(tmp_path / "out")]
    placements = json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)["placements"]
    assert [(row["language"], row["nearest"][0]) for row in placements] == [
        (odd, run.languages()[0]),
        (code, code),
    ]
    assert {odd, code, f"{code} (new)"} < set(read_tree(tmp_path / "out/tree.nwk").leaves)
    for name in ("placements", "nearest", "shared", "places"):
        assert pl.read_csv(tmp_path / f"out/{name}.csv")["language"][0] == f"'{odd}"
    assert "=<b>" not in (page := (tmp_path / "out/report.html").read_text("utf-8"))
    assert "=&lt;b&gt;" in page
    (tmp_path / "out/nearest.csv").write_text("mine")
    assert "edited since" in str(CliRunner().invoke(app, arguments).exception)
    assert (tmp_path / "out/nearest.csv").read_text() == "mine"


def test_placing_imports_no_dask():
    code = (
        "import sys, lexiphylo.workflow.place; sys.exit(bool({'dask', 'distributed'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
