import joblib
import numpy as np
import pytest

import evograph as eg
from evograph.studies.stability import METHODS, _draw_weights, edge_stability
from tests.result_cases import linear, mixed, survey


@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
@pytest.mark.parametrize("frame", [survey(), mixed()], ids=["discrete", "mixed"])
def test_strong_edges_are_stable(learn, frame):
    result = learn(frame)
    stability = edge_stability(result, 10)
    assert result.stability is stability
    assert result.edges["adjacency"].tolist() == [1.0, 1.0]
    assert stability.consensus().adjacencies() == result.graph.adjacencies()


def test_adjacencies_rated_high_are_true_and_weak_ones_vary():
    truth = eg.random_dag(20, 3, seed=3)
    edges = edge_stability(eg.learn_dag(eg.simulate_linear(truth, 200)), 30).edges
    true = np.array([frozenset(e) in truth.adjacencies() for e in edges.to_numpy()[:, :2]])
    assert (edges["adjacency"] >= 0.9).sum() >= 8
    assert true[edges["adjacency"] >= 0.9].all()
    assert edges["adjacency"].between(0.1, 0.8).any()


@pytest.mark.parametrize(("method", "n"), [("subsample", 300), ("bootstrap", 600)])
def test_a_frequency_tables_observations_are_drawn_and_not_its_rows(method, n):
    dataset, rng = eg.Dataset(survey().value_counts().reset_index()), np.random.default_rng(0)
    draws = np.array([_draw_weights(dataset, method, rng) for _ in range(2000)])
    shares = dataset.weights / 600
    assert (draws.sum(axis=1) == n).all()
    assert draws.mean(axis=0) == pytest.approx(n * shares, rel=0.05)
    assert draws.var(axis=0) == pytest.approx(n * n / 600 * shares * (1 - shares), rel=0.15)


def test_billions_of_observations():
    table = survey().value_counts().mul(10**7).reset_index()
    assert edge_stability(eg.learn_undirected(table), 2).edges["adjacency"].min() == 1


@pytest.mark.parametrize("method", METHODS)
def test_the_seed_alone_decides(method):
    result = eg.learn_dag(linear(8, 60))
    first = edge_stability(result, 8, method=method)
    with joblib.parallel_config(backend="threading"):
        assert edge_stability(result, 8, method=method, n_jobs=2) == first
    assert edge_stability(result, 8, method=method, seed=1) != first


def test_other_processes_give_the_same():
    result = eg.learn_dag(linear(8, 60))
    assert edge_stability(result, 6, n_jobs=2) == edge_stability(result, 6)


def test_every_resample_keeps_the_knowledge_and_the_penalty():
    knowledge = eg.Knowledge(required=[("x1", "x2")])
    result = eg.learn_dag(linear(5), knowledge=knowledge, penalty=1000)
    assert edge_stability(result, 5).edges.to_numpy().tolist() == [["x1", "x2", 1, 1, 0, 0]]
    assert result.edges[["adjacency", "direction"]].to_numpy().tolist() == [[1, 1]]


@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
def test_a_resample_may_lose_a_level_or_all_of_a_columns_spread(learn):
    frame = mixed(40).assign(spike=[0.0] * 39 + [9.5], rare=["no"] * 38 + ["yes", "no"])
    frame["few"] = ["a"] + ["b", "c", "b"] * 13
    result = learn(eg.Dataset(frame, continuous=["spike"]))
    edges = edge_stability(result, 8).edges
    assert {"dose", "effect"} in map(set, edges.query("adjacency == 1").to_numpy()[:, :2])


@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
def test_a_resample_may_come_from_a_single_row(learn):
    table = eg.Dataset({"a": ["x", "y"], "b": ["u", "v"], "n": [30, 1]}, counts="n")
    shares = edge_stability(learn(table, score="aic"), 20).edges["adjacency"]
    assert 0.2 < shares.item() < 0.8


def test_what_cannot_be_resampled_is_refused():
    frame = linear(4)
    with pytest.raises(eg.EvographError, match="covariance"):
        edge_stability(eg.learn_dag(eg.Dataset.from_covariance(frame.cov(), 300)))
    toolbox = eg.dag_toolbox(frame, improve=False)
    toolbox.register("evaluate", lambda individual: (float(sum(individual)),))
    with pytest.raises(eg.EvographError, match="own score"):
        edge_stability(eg.Elitist().run(toolbox, stop=eg.Stop(generations=1)))
    for options in ({"resamples": 0}, {"method": "jackknife"}, {"n_jobs": 0}, {"seed": -1}):
        with pytest.raises(eg.EvographError, match=next(iter(options))):
            edge_stability(eg.learn_dag(frame), **options)
