from tests.workflow.runs import computed

from lexiphylo.characters.methods import default
from lexiphylo.inference import guided
from lexiphylo.inference.engines import get_engine
from lexiphylo.trees.newick import read_tree
from lexiphylo.workflow.publish import export
from lexiphylo.workflow.run import run_job


def test_default_pins_the_model_of_msa_and_can_use_words_without_cognates(job, corpus, undisturbed, finished):
    settings = {"methods": ["default"], "training.pinned": undisturbed.store.url, "selection.all_words": True}
    run = run_job(job(settings), finished, data=corpus)
    assert "pairs" not in computed(run)
    assert run.read("models").drop("method").equals(undisturbed.read("models", method="msa").drop("method"))
    judged, columns = undisturbed.read("evaluated"), ["glottocode", "concept", "asjp"]
    expected = (
        run.read("entries").join(judged, on="glottocode", how="semi").join(judged, on="concept", how="semi")
    )
    assert sorted(run.read("evaluated", columns).rows()) == sorted(expected.select(columns).rows())
    assert sorted(run.tree("default").leaves) == sorted(undisturbed.tree("msa").leaves)


def test_searches_lean_towards_the_guide_of_a_large_study(job, corpus, undisturbed, finished, monkeypatch):
    monkeypatch.setattr(default, "_SMALL", 10)
    monkeypatch.setattr(guided, "GUIDE_SHARE", 0.1)
    settings = {"methods": ["default"], "training.pinned": undisturbed.store.url}
    run = run_job(job(settings), finished, data=corpus)
    *_, guide = export(run, finished.parent / "exported")
    assert guide.name == "default-guide.nwk"
    engine = guided.GuidedEngine(get_engine("native"), read_tree(guide))
    for subset, seed, newick in run.read("searches", ["subset", "seed", "newick"]).rows():
        assert newick == engine.search(run.matrix("default", subset), "parsimony", seed).tree.newick
    leaning = run.read("trees", subset="full")["log_likelihood"].item()

    free = run_job(job(settings | {"inference.guided": False}), finished, data=corpus)
    assert computed(free).keys() == {"search", "evaluate"}
    assert free.read("trees", subset="full")["log_likelihood"].item() > leaning + 1
