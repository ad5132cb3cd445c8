"""What a result claims, and the probabilities behind it."""

import signal

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evograph as eg
from evograph.results.posterior import Posterior
from evograph.sampling.population import Population
from tests.result_cases import linear, mixed


def normal(n, count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, n))


def chain(n=500):
    x, y, z = normal(n, 3).cumsum(axis=0)
    return pd.DataFrame({"x": x, "y": y, "z": z})


def test_a_chain_stays_open_beside_an_unrelated_text_column():
    frame = chain().assign(site=np.random.default_rng(1).choice(list("abc"), 500))
    for options in ({}, {"family": "mixed"}, {"family": "additive"}):
        graph = eg.learn_dag(frame, **options).graph
        assert (graph.directed, graph.undirected) == ((), (("x", "y"), ("y", "z")))


def test_a_long_chain_stays_open_although_most_of_its_dags_agree_at_the_ends():
    columns = normal(2000, 14)
    for place in range(1, 14):
        columns[place] += 0.7 * columns[place - 1]
    result = eg.learn_dag(columns.T)
    assert (result.graph.n_edges, result.graph.directed) == (13, ())
    assert "roots=" in str(result)


def test_knowledge_directs_a_chain():
    result = eg.learn_dag(chain(5000), knowledge=eg.Knowledge(tiers=[["x"], ["y", "z"]]))
    assert result.graph.directed == (("x", "y"), ("y", "z"))
    assert "roots=" not in str(result)


def test_arrows_are_drawn_just_where_they_are_firm():
    result = eg.learn_dag(linear(12, n=120, degree=3, seed=4))
    edges, graph = result.edges, result.graph
    assert graph.kind == "pdag"
    assert graph.adjacencies() == result.dag.adjacencies()
    assert set() < set(graph.directed) < set(result.pattern.directed)
    assert ((edges["p_direction"] >= 0.9) == (edges["kind"] == "directed")).all()
    assert len(result.leaning) == edges["p_direction"].between(0.7, 0.9, "left").sum() > 0
    assert result.expected_wrong_edges == pytest.approx((1 - edges["p_edge"]).sum())
    assert f"Expect {result.expected_wrong_edges:.1f} " in str(result)
    assert eg.to_dag(graph) == result.dag


def test_a_named_family_keeps_its_pattern_and_samples_only_when_asked():
    result = eg.learn_dag(linear(6), family="gaussian")
    assert result.graph == result.pattern
    assert str(result)
    assert "posterior" not in vars(result)


def test_the_best_guess_and_a_study_need_no_sample(monkeypatch):
    monkeypatch.delattr(Population, "evolve")
    frame, truth = linear(5), eg.random_dag(5, 2, seed=0)
    result = eg.learn_dag(frame)
    assert result.dag.n_edges == result.pattern.n_edges == result.best_guess.n_edges
    assert len(result.alternatives)
    eg.edge_stability(result, 2)
    eg.run_study({"m": "memetic"}, frame, truth=truth, budget=eg.Stop(evaluations=50), seeds=1)


@pytest.mark.parametrize("family", [None, "mixed", "additive"])
def test_a_treatment_is_not_caused_by_its_skewed_outcome(family):
    for seed in range(3):
        arm, noise = normal(400, 2, seed)
        frame = pd.DataFrame(
            {"arm": np.where(arm > 0, "t", "c"), "cost": np.exp((arm > 0) + noise)}
        )
        graph = eg.learn_dag(frame, family=family).graph
        assert graph.n_edges == 1
        assert ("cost", "arm") not in graph.directed


@pytest.mark.parametrize("family", [None, "additive"])
def test_a_curve_directs_an_edge_only_if_its_noise_is_additive(family):
    x, noise = normal(600, 2)
    additive = eg.learn_dag({"y": x**2 + 0.5 * noise, "x": x}, family=family)
    assert additive.graph.directed == (("x", "y"),)
    scaled = eg.learn_dag({"y": x**2 + np.exp(-x) * noise, "x": x}, family=family)
    assert (scaled.dag.n_edges, scaled.graph.directed) == (1, ())


def test_a_seed_repeats_the_draws():
    first, again, other = (eg.learn_dag(linear(5), seed=s).posterior.masks for s in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_tribes_that_disagree_claim_less():
    space = eg.Space.unconstrained("abc")
    collider, path = (space.encode(eg.Graph("abc", e)) for e in (["ab", "cb"], ["ab", "bc"]))
    population = Population.found([collider], 0 * collider, 0 * collider, 8, [1])
    population.record(np.array([[collider]] * 7 + [[path]]), is_mirrored=False)
    posterior = Posterior.of(population, space)
    assert not posterior.converged
    assert posterior.probabilities([("a", "b")]).tolist() == [[1.0, 0.5]]


def test_a_score_of_your_own_has_no_posterior():
    result = eg.learn_dag(linear(3), score=lambda graph: -graph.n_edges, algorithm="greedy")
    assert "p_edge" not in result.edges
    with pytest.raises(eg.EvographError, match="built-in score"):
        _ = result.posterior


@pytest.mark.parametrize("size", [1, 2])
@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
def test_unrelated_columns_have_a_posterior(learn, size, tmp_path):
    result = learn(normal(50, size).T)
    assert (result.posterior.converged, result.expected_wrong_edges) == (True, 0)
    result.save(tmp_path / "result.json")
    assert repr(eg.Result.load(tmp_path / "result.json").posterior) == repr(result.posterior)


@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
def test_a_saved_result_keeps_its_posterior(learn, tmp_path):
    result = learn(linear(7, n=100))
    result.save(tmp_path / "result.json")
    loaded = eg.Result.load(tmp_path / "result.json")
    assert (loaded.graph, loaded.leaning, str(loaded)) == (
        result.graph,
        result.leaning,
        str(result),
    )
    assert loaded.posterior.edges.equals(result.posterior.edges)
    assert np.array_equal(loaded.posterior.masks, result.posterior.masks)


def test_the_claimed_graph_fits_as_the_dag_does():
    frame = mixed()
    result = eg.learn_dag(frame, family="mixed")
    assert result.graph.undirected
    assert eg.fit(frame, result.graph, family="mixed").graph == result.dag


def test_a_partly_directed_cycle_gets_a_dag():
    cycle = eg.Graph(directed=["ab"], undirected=["bc", "cd", "da"], kind="pdag")
    dag = eg.to_dag(cycle)
    assert dag.adjacencies() == cycle.adjacencies()
    assert ("a", "b") in dag.directed


def test_strength_is_signed_for_ordered_columns_of_any_type():
    x, y, z, w = normal(3000, 4)
    frame = pd.DataFrame(
        {
            "skewed": np.exp(x),
            "rating": np.digitize(y - x, [-1, 0, 1]),
            "flag": np.where(z + x > 0, "yes", "no"),
            "colour": np.array(list("rgb"))[np.digitize(w + x, [-1, 1])],
        }
    )
    star = eg.Knowledge(required=[("skewed", name) for name in frame.columns[1:]], max_parents=1)
    strength = eg.learn_dag(frame, knowledge=star).edges.set_index("target")["strength"]
    assert strength["flag"] == pytest.approx(stats.pearsonr(x, frame["flag"] == "yes")[0], abs=0.02)
    assert strength["rating"] == pytest.approx(stats.pearsonr(x, frame["rating"])[0], abs=0.02)
    assert np.isnan(strength["colour"])


def test_after_ctrl_c_nothing_is_sampled_or_claimed_unasked():
    result = eg.learn_dag(eg.example(), callbacks=[lambda run: signal.raise_signal(signal.SIGINT)])
    assert result.interrupted
    assert "->" not in str(result)
    assert "posterior" not in vars(result)
    assert len(result.posterior.edges) >= result.dag.n_edges > 0
