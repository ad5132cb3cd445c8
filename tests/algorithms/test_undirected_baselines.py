"""Stepwise selection, exhaustive search and Edwards-Havránek."""

import numpy as np
import pytest
from hypothesis import given, settings

import evograph as eg
from evograph.algorithms.edwards_havranek import EdwardsHavranek
from evograph.algorithms.exhaustive import Exhaustive
from evograph.algorithms.stepwise import Backward, Forward
from evograph.graphs.formulas import from_formula
from evograph.models.simulation.undirected import random_graph, simulate_undirected
from tests.reference import REFERENCE, needs_reference, reference_cases
from tests.undirected_cases import (
    all_graphs,
    assert_in_space,
    constrained_problems,
    reference_data,
    reference_family,
    tangled_table,
)


def run(algorithm, problem, **options):
    return algorithm.run(eg.toolbox_for(problem, improve=False), **options)


def scores_by_edges(problem):
    return {
        frozenset(problem.space.decode(masks).adjacencies()): problem.score.evaluate(masks)[0]
        for masks in all_graphs(problem.space)
    }


@settings(max_examples=20)
@given(constrained_problems(5))
def test_all_keep_to_the_space_and_exhaustive_search_is_exact(problem):
    scores = scores_by_edges(problem)
    for algorithm in Exhaustive(), Exhaustive(prune=False):
        result = run(algorithm, problem)
        assert_in_space(result.graph, problem.space)
        assert (result.score, result.stop_reason) == (
            pytest.approx(min(scores.values())),
            "optimal",
        )
    assert result.evaluations == len(scores) + 1
    for algorithm, step in (Forward(), 1), (Backward(), -1):
        result = run(algorithm, problem)
        edges = frozenset(result.graph.adjacencies())
        nearby = [e for e in scores if len(e ^ edges) == 1 and len(e) - len(edges) == step]
        assert all(scores[other] > scores[edges] for other in nearby)
    assert_in_space(
        run(eg.Elitist(6, mutation=0.5), problem, stop=eg.Stop(generations=3)).graph, problem.space
    )


@pytest.mark.parametrize(("algorithm", "first"), [(Forward(), min), (Backward(), max)])
def test_each_step_is_the_best_one(algorithm, first):
    problem = eg.undirected_problem(tangled_table("gaussian", 5, n=100), score="bic")
    scores = scores_by_edges(problem)
    path = [first(scores, key=len)]
    while True:
        steps = [e for e in scores if len(e ^ path[-1]) == 1 and first(e, path[-1], key=len) != e]
        if scores[best := min(steps, key=scores.get)] >= scores[path[-1]]:
            break
        path.append(best)
    logged = run(algorithm, problem).logbook.select("best")
    assert len(path) > 2
    assert logged[:-1] == [scores[edges] for edges in path]


def test_stepwise_selection_goes_on_from_a_given_graph():
    start = eg.Graph(undirected=[("altitude", "harvest")])
    result = eg.learn_undirected(eg.example(), algorithm="forward", start=[start])
    assert start.adjacencies() < result.graph.adjacencies()


@pytest.mark.parametrize("case", reference_cases("undirected/optima.json", "exhaustive")[:10])
def test_the_reference_optima_are_proven(case):
    options = {"score": "bic", "family": reference_family(case), "algorithm": "exhaustive"}
    result = eg.learn_undirected(reference_data(case), **options)
    assert result.score == pytest.approx(case["top"][0]["bic"], abs=1e-3)


@needs_reference
def test_edwards_havranek_gives_the_published_pair():
    result = eg.learn_undirected(
        REFERENCE / "undirected/data/reinis.csv", algorithm="edwards-havranek"
    )
    expected = reference_cases("undirected/optima.json", "edwards_havranek", "procedure")
    for model, known in zip(result.details["models"], expected["minimal_accepted"], strict=True):
        graph = from_formula(model["formula"], result.graph.nodes)
        assert graph.adjacencies() == set(map(frozenset, known["edges"]))
        assert (model["df"], model["p_value"]) == pytest.approx(
            (known["df"], known["p_value"]), abs=1e-5
        )
    steps = [list(step.values()) for step in result.details["steps"]]
    assert steps == expected["fitted_and_accepted_per_step"]


def naive_edwards_havranek(accepts):
    """The procedure with every undecided graph listed."""
    undecided, accepted = set(accepts), [max(accepts, key=len)]
    undecided.remove(accepted[0])
    is_first = True
    while undecided:
        least = [e for e in undecided if not any(other < e for other in undecided)]
        greatest = [e for e in undecided if not any(other > e for other in undecided)]
        for edges in greatest if is_first or len(greatest) < len(least) else least:
            accepted += [edges] * accepts[edges]
            undecided -= {e for e in undecided if (e >= edges if accepts[edges] else e <= edges)}
        is_first = False
    return {edges for edges in accepted if not any(other < edges for other in accepted)}


@pytest.mark.parametrize("seed", range(4))
def test_edwards_havranek_agrees_with_a_naive_version(seed):
    table = eg.Dataset(simulate_undirected(random_graph(5, 3, seed=seed), 60, seed=seed))
    knowledge = eg.Knowledge(required=[("x1", "x2")], forbidden=[("x3", "x4")])
    problem = eg.undirected_problem(table, knowledge=knowledge)
    graphs = [problem.space.decode(masks) for masks in all_graphs(problem.space)]
    accepts = {frozenset(g.adjacencies()): bool(eg.fit(table, g).p_value >= 0.01) for g in graphs}
    if not accepts[max(accepts, key=len)]:
        with pytest.raises(eg.EvographError, match="rejects every model"):
            run(EdwardsHavranek(0.01), problem)
        return
    result = run(EdwardsHavranek(0.01), problem)
    found = [from_formula(model["formula"], table.columns) for model in result.details["models"]]
    assert {frozenset(graph.adjacencies()) for graph in found} == naive_edwards_havranek(accepts)
    assert result.graph == found[0]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (tangled_table("discrete", 8), {"algorithm": "edwards-havranek"}, "too sparse"),
        (tangled_table("gaussian", 8, n=7), {"algorithm": "edwards-havranek"}, "unbounded"),
        (eg.example(), {"algorithm": "edwards-havranek", "decomposable": True}, "decomposable"),
        (tangled_table("gaussian", 8, n=7), {"algorithm": "backward"}, "cannot begin"),
        (tangled_table("gaussian", 9), {"algorithm": "exhaustive"}, "at most 28 pairs"),
    ],
)
def test_what_cannot_work_is_refused(table, options, message):
    with pytest.raises(eg.EvographError, match=message):
        eg.learn_undirected(table, **options)


def test_dags_are_refused():
    with pytest.raises(eg.EvographError, match="undirected graphs only"):
        Forward().run(eg.dag_toolbox(eg.example(), score="bic"))


@pytest.mark.parametrize("algorithm", [Forward(), Backward(), Exhaustive(), EdwardsHavranek()])
def test_a_budget_ends_the_search_with_an_answer(algorithm):
    problem = eg.undirected_problem(eg.example())
    result = run(algorithm, problem, stop=eg.Stop(evaluations=10))
    assert result.stop_reason == "evaluations"
    assert result.evaluations < 25
    assert np.isfinite(result.score)
