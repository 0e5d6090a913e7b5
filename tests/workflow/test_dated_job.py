import pytest
from tests.analysis.lists import family, side_by_side
from tests.workflow.runs import computed

from lexiphylo import LexiphyloError, export, load_job, run_job, tree_from_wordlist


@pytest.fixture
def run_dated(scheduler, tmp_path):
    side_by_side(family("a", 6, 1, 30), family("b", 4, 2, 30), family("c", 3, 3, 30)).write_csv(
        tmp_path / "words.csv"
    )
    (tmp_path / "job.toml").write_text('wordlists = ["words.csv"]\ninference.calibrations = "ages.csv"')

    def run(rows, **settings):
        (tmp_path / "ages.csv").write_text(f"languages,youngest,oldest\n{rows}")
        job = load_job(
            tmp_path / "job.toml", {"inference.bootstrap": 10, "cluster.scheduler": scheduler} | settings
        )
        return run_job(job, tmp_path / "run", data=tmp_path / "nothing", quiet=True)

    return run


def test_a_job_gives_the_dates_of_tree_and_redoes_only_a_changed_group(run_dated, tmp_path):
    run = run_dated("a0;a5,3000,4000\na1,500,600\nc0;c2,800,900")
    found = tree_from_wordlist(
        tmp_path / "words.csv", tmp_path / "tree", calibrations=tmp_path / "ages.csv", bootstrap=10
    )
    assert run.read("ages").drop("method").equals(found.dates.table)
    assert run.manifest["findings"]["Dates"] == found.provenance["Dates"]
    assert run.manifest["settings"]["inference"]["calibrations"] == "ages.csv"
    export(run, tmp_path / "export")
    for name in "ages.csv", "dated.svg", "dated.nex", "dated-group-3.nwk":
        assert (tmp_path / f"export/default-full-{name}").read_text() == (
            tmp_path / "tree" / name
        ).read_text()
    assert computed(run_dated("a0;a5,3000,4000\na1,500,600\nc0;c2,700,900")) == {"dates": 1}


@pytest.mark.parametrize(
    ("names", "message"), [("a0;Klingon", "'Klingon'"), ("a0;b0", "joins 'a0' with 'b0'")]
)
def test_faulty_calibrations_stop_a_job_before_its_trees(run_dated, tmp_path, names, message):
    with pytest.raises(LexiphyloError, match=message):
        run_dated(f"{names},1000,2000")
    assert not (tmp_path / "run/group_trees").exists()


def test_only_the_default_method_is_dated(run_dated):
    with pytest.raises(LexiphyloError, match="only the method `default` is dated"):
        run_dated("a0;a5,1000,2000", methods=["msa"])


def test_every_tree_is_also_scored_with_its_own_lengths(undisturbed):
    for method, refitted, kept in (
        undisturbed.read("evaluations", subset="full").select("method", "aic", "aic_kept_lengths").rows()
    ):
        # The refitted tree has a parameter for each branch, where the other has one for all.
        saved = 2 * (2 * len(undisturbed.tree(method).leaves) - 4)
        assert refitted - saved < kept < refitted + saved
