import polars as pl
from tests.analysis.lists import family, side_by_side
from tests.workflow.runs import computed

from lexiphylo import load_job, run_job

WIDE = side_by_side(family("a", 4, 1, 40), family("b", 4, 2, 40), family("c", 1, 3, 40))


def test_a_job_lists_its_suspects_until_they_are_corrected(scheduler, corpus, tmp_path):
    words = WIDE.drop("c0").unpivot(index="Concept", variable_name="Doculect", value_name="IPA")
    codes = {
        f"{own}{n}": f"{name}000{n + 1}" for own, name in (("a", "nort"), ("b", "sout")) for n in range(4)
    }
    words.with_columns(Glottocode=pl.col("Doculect").replace(codes | {"a3": "sout0005"})).write_csv(
        tmp_path / "own.csv"
    )
    (tmp_path / "job.toml").write_text("wordlists = ['own.csv']")

    def run(data=corpus, **settings):
        job = load_job(tmp_path / "job.toml", {"cluster.scheduler": scheduler} | settings)
        return run_job(job, tmp_path / "run", data=data, until="suspects", quiet=True)

    (row,) = (found := run()).read("suspects").to_dicts()
    assert [row[key] for key in ("doculect", "name", "family_name")] == ["a3", "South 5", "South"]
    assert [row[key] for key in ("resembles", "resembles_name", "resembles_family_name")] == [
        "a2",
        "North 3",
        "North",
    ]
    assert row["own_score"] < 4 < 15 < row["score"]
    assert "own/a3" in found.manifest["findings"]["Suspects"]
    corrected = run(corrections=[{"dataset": "own", "doculect": "a3", "glottocode": "nort0004"}])
    assert (computed(corrected)["suspects"], len(corrected.read("suspects"))) == (1, 0)
    assert "Suspects" not in corrected.manifest["findings"]
    assert run(data=tmp_path / "nothing").manifest["stages"]["suspects"]["tasks"] == 0
