"""Searches and studies on a real Dask cluster, which listens on loopback alone."""

import joblib
import pytest

import evograph as eg
from evograph.studies.running import run_study
from tests.search_cases import outcome, table, timeless, toolbox_of

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    # Two threads in one process are the harder case: they must not share a score's scratch space.
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def tasks_done(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count).popitem()[1]


@pytest.mark.parametrize("genome", ["ordering", "triangle"])
def test_islands_on_a_cluster_equal_the_serial_run(client, genome):
    def search(n_jobs):
        toolbox, stop = toolbox_of(genome, improve=True), eg.Stop(generations=20)
        return outcome(eg.Memetic().run(toolbox, islands=3, stop=stop, n_jobs=n_jobs))

    before = tasks_done(client)
    with joblib.parallel_config(backend="dask"):
        on_cluster = search(-1)
    assert tasks_done(client) - before >= 2 * 3
    assert on_cluster == search(1)


def test_a_study_on_a_cluster_equals_the_serial_one(client, tmp_path):
    def study(**options):
        variants = {"memetic": "memetic", "elitist": toolbox_of("ordering")}
        return run_study(variants, table(), budget=eg.Stop(evaluations=500), seeds=3, **options)

    before = tasks_done(client)
    with joblib.parallel_config(backend="dask"):
        on_cluster = study(n_jobs=-1, store=tmp_path / "store")
    assert tasks_done(client) - before >= 6
    assert timeless(on_cluster) == timeless(study())
