"""The default search for undirected graphs, and the forecasts that guide it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import evograph as eg
from evograph.foundation.overtime import watching
from evograph.models.simulation.undirected import random_graph, simulate_undirected
from evograph.numerics.masks import flipped
from evograph.scores import cache
from evograph.scores.undirected.fits import loglinear
from evograph.search.undirected.effort import EASY
from evograph.search.undirected.flips import FlipSearch
from evograph.search.undirected.forecasts import Forecaster
from tests.reference import reference_cases
from tests.undirected_cases import (
    FAMILIES,
    all_graphs,
    assert_in_space,
    constrained_problems,
    reference_data,
    reference_family,
    tangled_table,
)


def name_of(case):
    return case and f"{case['problem']}-{case['family']}"


def simulated(family, size, n, seed=0):
    graph = random_graph(size, 2.5, seed=seed)
    levels = {"gaussian": None, "discrete": 2}.get(family, dict.fromkeys(graph.nodes[::3], 2))
    options = {"levels": levels, "heterogeneous": family == "heterogeneous", "seed": seed}
    return graph, simulate_undirected(graph, n, **options)


def exact_gains(result):
    score, pairs = result.problem.score, result.problem.space.open_pairs.tolist()
    return np.array([result.score - score.evaluate(flipped(result.masks, [p]))[0] for p in pairs])


@pytest.mark.parametrize(
    "case", reference_cases("undirected/optima.json", "exhaustive"), ids=name_of
)
def test_the_exhaustive_optima_are_found(case):
    toolbox = eg.undirected_toolbox(
        reference_data(case), score="bic", family=reference_family(case)
    )
    for seed in range(2):
        score = eg.Memetic().run(toolbox, seed=seed).score
        assert score == pytest.approx(case["top"][0]["bic"], abs=1e-3)


@pytest.mark.parametrize(
    "case",
    [c for c in reference_cases("undirected/optima.json", "peers") if "optimal_bic" not in c],
    ids=name_of,
)
def test_the_best_known_scores_are_reached(case):
    target = case["best_known"]["bic"] + 1e-3
    stop = eg.Stop(target=target, generations=200)
    options = {"score": "bic", "family": reference_family(case), "stop": stop}
    assert eg.learn_undirected(reference_data(case), **options).score <= target


@pytest.mark.parametrize("family", FAMILIES)
def test_the_true_graph_is_found_and_no_flip_improves_it(family):
    graph, table = simulated(family, 12, 4000)
    result = eg.learn_undirected(table, family=family, stop=eg.Stop(generations=3))
    assert result.graph == graph
    assert exact_gains(result).max() < 0
    model = eg.fit(table, result.graph, family)
    assert result.score == pytest.approx(model.bic + result.problem.score.edge_cost * graph.n_edges)


@settings(max_examples=15)
@given(constrained_problems(5))
def test_the_optimum_of_a_constrained_space_is_found(problem):
    result = eg.Memetic().run(eg.toolbox_for(problem))
    assert_in_space(result.graph, problem.space)
    best = min(problem.score.evaluate(masks)[0] for masks in all_graphs(problem.space))
    assert result.score == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize(("family", "size"), [("gaussian", 40), ("gaussian", 70), ("discrete", 10)])
def test_forecasts_of_close_calls_are_close(family, size):
    table = simulated(family, size, 1000)[1]
    result = eg.learn_undirected(table, score="bic", stop=eg.Stop(generations=0))
    score, price = result.problem.score, result.problem.score.penalties.parameter
    gains = result.problem.workspace(FlipSearch).forecaster.gains(result.masks)
    pairs = result.problem.space.open_pairs
    pairs = pairs[np.argsort(-gains[pairs[:, 0], pairs[:, 1]])[:300]].tolist()
    exact = np.array([result.score - score.evaluate(flipped(result.masks, [p]))[0] for p in pairs])
    errors = np.array([gains[a, b] for a, b in pairs]) - exact
    assert errors[exact > -price].min() > -price * (0.1 if family == "gaussian" else 0.5)
    assert np.abs(errors[:2]).max() < price * (0.2 if family == "gaussian" else 0.5)


def test_three_variables_that_are_independent_in_pairs():
    table = pd.DataFrame(np.random.default_rng(0).random((400, 4)) < 0.5, columns=list("abde"))
    table["c"] = table.a ^ table.b
    result = eg.learn_undirected(table, stop=eg.Stop(generations=300))
    assert result.graph == eg.Graph("abcde", undirected=["ab", "ac", "bc"])


def test_a_change_of_variance_alone_is_an_edge_of_a_heterogeneous_model():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(600, 20))).assign(kind=rng.random(600) < 0.5)
    table[3] *= 1 + table["kind"]
    graph = eg.learn_undirected(table, family="heterogeneous", stop=eg.Stop(generations=0)).graph
    assert {3, "kind"} in graph.adjacencies()
    assert graph.n_edges <= 2


def test_variables_with_many_levels_and_duplicates():
    graph = random_graph(10, 1.6, seed=2)
    table = simulate_undirected(graph, 5000, levels=7, strength=(0.4, 0.5))
    assert eg.learn_undirected(table, stop=eg.Stop(generations=2)).graph == graph
    found = eg.learn_undirected(table.assign(copy=table.x1), stop=eg.Stop(generations=2)).graph
    assert {"copy", "x1"} in found.adjacencies()


@pytest.mark.parametrize(("score", "most"), [("ebic", 3), ("bic", 90)])
def test_noise_on_more_variables_than_rows_gives_a_sparse_graph(score, most):
    table = np.random.default_rng(0).normal(size=(20, 60))
    result = eg.learn_undirected(table, score=score, stop=eg.Stop(generations=30))
    assert result.graph.n_edges <= most


def test_costly_fits_without_promise_are_skipped_at_no_loss(monkeypatch):
    graph = random_graph(12, 2.5, seed=3)
    table = eg.Dataset(simulate_undirected(graph, 3000, levels=12, strength=(0.5, 0.6)))
    sizes, scale = [], loglinear.scale

    def recorded(layout, *arguments):
        sizes.append(layout.clique_starts[-1])
        return scale(layout, *arguments)

    def search():
        sizes.clear()
        return eg.learn_undirected(table, score="aic", stop=eg.Stop(generations=10)), sum(sizes)

    monkeypatch.setattr(loglinear, "scale", recorded)
    sparing, few_cells = search()
    monkeypatch.setattr(FlipSearch, "effort", lambda *_: EASY)
    lavish, many_cells = search()
    assert sparing.graph == lavish.graph
    assert few_cells < many_cells / 3


def test_a_start_without_a_fit_is_thinned():
    table = tangled_table("gaussian", 8, n=7)
    start = eg.Graph(undirected=[(a, b) for a in table for b in table if a < b])
    assert np.isfinite(eg.learn_undirected(table, start=[start], stop=eg.Stop(generations=0)).score)
    table = tangled_table("heterogeneous", 8, n=30)
    result = eg.learn_undirected(
        table, family="heterogeneous", start=[start], stop=eg.Stop(generations=0)
    )
    assert np.isfinite(eg.fit(table, result.graph, "heterogeneous").bic)


@pytest.mark.parametrize("algorithm", ["memetic", "elitist", "forward", "backward", "exhaustive"])
@pytest.mark.parametrize("size", [1, 2])
def test_one_or_two_columns(algorithm, size):
    table = eg.example()[["altitude", "rainfall"][:size]]
    assert eg.learn_undirected(table, algorithm=algorithm).graph.n_edges == size - 1


def test_the_result_depends_on_neither_caches_nor_layout_nor_units(monkeypatch):
    table = simulated("homogeneous", 10, 150)[1]
    stop = eg.Stop(generations=10)
    result = eg.learn_undirected(table, stop=stop)
    other = table.assign(x2=table.x2 * 1e9 + 1e9, x3=table.x3 * 1e-9).iloc[:, ::-1]
    assert eg.learn_undirected(other, stop=stop).graph == result.graph
    monkeypatch.setattr(cache, "_CACHE_BYTES", 5000)
    again = eg.learn_undirected(table, stop=stop)
    assert (again.score, again.evaluations) == (result.score, result.evaluations)


def test_a_covariance_matrix_serves_as_the_rows_do():
    table = simulated("gaussian", 10, 500)[1]
    matrix = eg.Dataset.from_covariance(table.cov(), len(table))
    graph = eg.learn_undirected(matrix).graph
    assert graph == eg.learn_undirected(table).graph
    expected = eg.fit(table, graph).partial_correlations
    pd.testing.assert_frame_equal(eg.fit(matrix, graph).partial_correlations, expected, atol=1e-5)


def test_a_score_of_ones_own():
    wanted = eg.Graph("abcde", undirected=["ab", "bc", "de"])
    table = tangled_table("gaussian")
    for algorithm in ("memetic", "forward", "exhaustive"):
        result = eg.learn_undirected(table, score=lambda g: eg.shd(g, wanted), algorithm=algorithm)
        assert (result.graph, result.score) == (wanted, 0)
    with pytest.raises(eg.EvographError, match="no complexity term"):
        eg.learn_undirected(table, score=len, penalty=2)


def test_requirements_that_no_decomposable_graph_meets():
    knowledge = eg.Knowledge(
        required_adjacencies=[*map(tuple, ["ab", "bc", "cd", "da"])],
        forbidden=[("a", "c"), ("b", "d")],
    )
    with pytest.raises(eg.EvographError, match="no decomposable graph"):
        eg.learn_undirected(tangled_table("gaussian"), knowledge=knowledge, decomposable=True)


def test_an_edge_costs_more_the_sparser_the_graph_and_less_with_more_levels():
    def cost(degree, **options):
        table = simulate_undirected(random_graph(20, degree), 1000, **options)
        return eg.undirected_problem(table).score.edge_cost

    assert cost(0) > cost(1) > cost(4) > cost(4, levels=3) == 0


@pytest.mark.parametrize("family", ["homogeneous", "heterogeneous"])
def test_a_wide_mixed_search_fits_few_graphs(family):
    graph, table = simulated(family, 45, 3000)
    result = eg.learn_undirected(table, family=family)
    assert eg.shd(result.graph, graph) <= 1
    assert len(result.problem.score._graphs) < 40


def test_a_start_is_never_made_worse_by_wrong_forecasts(monkeypatch):
    graph, table = simulated("homogeneous", 12, 2000)
    best = eg.learn_undirected(table, start=[graph], stop=eg.Stop(generations=0))
    # Forecasts by which every edge should go.
    monkeypatch.setattr(Forecaster, "_statistics", lambda self, *_: 0 * self.penalties)
    monkeypatch.setattr(Forecaster, "gain", lambda *_: 1.0)
    result = eg.learn_undirected(table, start=[best.graph], stop=eg.Stop(generations=0))
    assert result.score <= best.score


def test_a_graph_too_wide_for_exact_fits_gets_a_pseudo_likelihood():
    graph = random_graph(40, 5, seed=4)
    table = simulate_undirected(graph, 3000, levels=dict.fromkeys(graph.nodes[::3], 3), seed=4)
    result = eg.learn_undirected(
        table, family="homogeneous", islands=2, stop=eg.Stop(generations=2)
    )
    found, true = result.graph.adjacencies(), graph.adjacencies()
    assert len(found & true) >= 0.9 * max(len(found), len(true))
    assert "pseudo-likelihood" in str(result)
    assert result.edges["score_lost"].min() > 0
    assert not eg.undirected_problem(table, family="homogeneous", decomposable=True).score.caveats


def test_a_slow_fit_is_given_up_once_time_is_over_and_not_remembered(monkeypatch):
    graph, table = simulated("homogeneous", 12, 500)
    problem = eg.undirected_problem(table, score="bic")
    monkeypatch.setattr("evograph.foundation.overtime._GRACE_SECONDS", -1)
    with watching(lambda: True):
        assert problem.score.evaluate(problem.space.encode(graph))[0] == np.inf
    assert problem.score.evaluate(problem.space.encode(graph))[0] < np.inf
    assert np.isfinite(eg.learn_undirected(table, score="bic", time_limit=0).score)
