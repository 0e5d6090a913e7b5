import pytest
from tests.github_mirror import Mirror, serving

from lexiphylo.corpus.fetch import download
from lexiphylo.corpus.fetch.lock import LOCK_FILE, read_lock
from lexiphylo.workflow.run import run_job
from lexiphylo.workflow.update import update


@pytest.fixture
def repositories(corpus):
    names = sorted(path.name for path in (corpus / "lexibank").iterdir())
    return download.REFERENCES | {f"lexibank/{name}": f"lexibank/{name}" for name in names}


@pytest.fixture
def publish(corpus, repositories, tmp_path, monkeypatch):
    """Releases the whole corpus under a tag, on a mirror that fetching uses."""
    monkeypatch.setattr(download, "extra_repositories", dict)
    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path / "cache")
    with serving(Mirror()) as mirror:
        monkeypatch.setenv("LEXIPHYLO_GITHUB", mirror.address)

        def release(tag):
            mirror.publish_list(tag, sorted(path.name for path in (corpus / "lexibank").iterdir()))
            for name, repository in repositories.items():
                files = {
                    f"cldf/{path.name}": path.read_bytes() for path in (corpus / name / "cldf").iterdir()
                }
                mirror.publish(repository, tag, files)

        yield release


def test_a_run_without_data_fetches_and_keeps_the_lock_file(job, publish, repositories, tmp_path):
    publish("v1.0")
    run = run_job(job(), tmp_path / "run", until="ingest", quiet=True)
    assert run.manifest["stages"]["ingest"]["computed"] == len(repositories)
    assert read_lock(tmp_path / "run" / LOCK_FILE).sources.keys() == repositories.keys()


def test_new_tags_with_the_same_content_publish_nothing(job, publish, tmp_path):
    small, root = job({"methods": ["cc"]}), tmp_path / "updates"
    publish("v1.0")
    assert update(small, root, quiet=True).status == "published"
    publish("v1.1")
    assert update(small, root, quiet=True).status == "unchanged"
    assert "v1.1" in (download.data_folder() / LOCK_FILE).read_text()
    assert len(list((root / "results").iterdir())) == 1
