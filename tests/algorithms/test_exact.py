from functools import cache
from itertools import combinations, product

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg

NAMES = ["x1", "x2", "x3", "x4"]
KNOWLEDGE = [
    None,
    eg.Knowledge(max_parents=1),
    eg.Knowledge(required=[("x1", "x2")], forbidden=[("x3", "x2")]),
    eg.Knowledge(required_adjacencies=[("x1", "x2"), ("x2", "x3")], max_parents=1),
    eg.Knowledge(tiers=[["x4"], ["x1", "x2"]]),
]


@cache
def all_dags():
    options = [((), ((a, b),), ((b, a),)) for a, b in combinations(NAMES, 2)]
    graphs = [sum(choice, ()) for choice in product(*options)]
    return [eg.Graph(NAMES, g) for g in graphs if nx.is_directed_acyclic_graph(nx.DiGraph(g))]


@given(st.integers(0, 10**6), st.sampled_from(KNOWLEDGE), st.sampled_from(["aic", "bic"]))
def test_no_dag_beats_the_exact_or_the_default_search(seed, knowledge, score):
    frame = eg.simulate_linear(eg.random_dag(4, 2, seed=seed), 60, seed=seed)
    problem = eg.dag_problem(frame, score=score, knowledge=knowledge)
    encoded = map(problem.space.encode, all_dags())
    best = min(problem.score.evaluate(m)[0] for m in encoded if not problem.space.violation(m))
    for algorithm, reason in (("exact", "optimal"), ("memetic", "stall")):
        result = eg.learn_dag(frame, score=score, knowledge=knowledge, algorithm=algorithm)
        assert result.score == pytest.approx(best, abs=1e-6)
        assert (result.stop_reason, problem.space.violation(result.masks)) == (reason, None)


@pytest.mark.parametrize("seed", range(10))
def test_the_default_search_matches_it_on_ten_variables(seed):
    frame = eg.simulate_linear(eg.random_dag(10, 3, seed=seed), 200, seed=seed)
    exact = eg.learn_dag(frame, algorithm="exact")
    assert eg.learn_dag(frame).score == pytest.approx(exact.score, abs=1e-5)


def test_a_search_cut_short_is_not_called_optimal():
    frame = eg.simulate_linear(eg.random_dag(16, 3), 200)
    result = eg.learn_dag(frame, algorithm="exact", stop=eg.Stop(evaluations=5000))
    assert result.stop_reason == "evaluations"
    assert result.dag.n_edges > 10


def test_too_many_variables_are_refused():
    with pytest.raises(eg.EvographError, match="at most 24 variables, not 25"):
        eg.learn_dag(eg.simulate_linear(eg.random_dag(25), 100), algorithm="exact")
