import shutil

import pytest
from distributed import LocalCluster
from tests.workflow.runs import SMALL

from lexiphylo.corpus.simulation.simulate import simulate_corpus
from lexiphylo.workflow.demo import DEMO_JOB
from lexiphylo.workflow.job import load_job
from lexiphylo.workflow.run import run_job


@pytest.fixture(scope="session")
def scheduler():
    """A cluster inside this process: it starts at once, and sees what a test patches."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        processes=False, n_workers=1, threads_per_worker=1, protocol="tcp://", **options
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(scope="session")
def job(scheduler):
    """Makes a small job, with overrides."""
    return lambda overrides=(): load_job(DEMO_JOB, SMALL | {"cluster.scheduler": scheduler} | dict(overrides))


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    simulate_corpus(folder, seed=3, languages=24, concepts=30)
    return folder


@pytest.fixture(scope="session")
def undisturbed(job, corpus, tmp_path_factory):
    return run_job(job(), tmp_path_factory.mktemp("undisturbed"), data=corpus, quiet=True)


@pytest.fixture
def finished(undisturbed, tmp_path):
    """A copy of the undisturbed run's directory, to damage."""
    return shutil.copytree(undisturbed.store.url, tmp_path / "run")
