import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg
from evograph.numerics.masks import empty_masks
from evograph.search.dag.descent import OrderSearch


@given(st.integers(1, 30), st.sampled_from([4, 45, 500]), st.integers(0, 10**6))
def test_a_promising_order_is_a_permutation_that_the_generator_decides(size, n, seed):
    dag = eg.random_dag(size, min(seed % 20, size - 1), seed=seed)
    score = eg.dag_problem(eg.simulate_linear(dag, n, seed=seed), score="bic").score
    first, second = (score.promising_order(np.random.default_rng(seed)).tolist() for _ in range(2))
    assert first == second
    assert sorted(first) == list(range(size))


def after_one_descent(problem):
    order, masks = problem.score.promising_order(np.random.default_rng(0)), empty_masks(25)
    search = OrderSearch(problem.score, problem.space)
    search.improve(order, masks, kicks=0, stream=np.ones(1, np.uint64), budget=None)
    return problem.score.evaluate(masks)[0]


def test_on_dense_graphs_the_beam_beats_one_greedy_elimination(monkeypatch):
    frames = [eg.simulate_linear(eg.random_dag(25, 16, seed=s), 1000, seed=s) for s in range(6)]
    problems = [eg.dag_problem(frame, score="bic", penalty=2) for frame in frames]
    wide = np.array(list(map(after_one_descent, problems)))
    monkeypatch.setattr("evograph.families.gaussian.orders._BEAM_WORK", 0)
    assert np.mean(list(map(after_one_descent, problems)) - wide) > 50


@pytest.mark.parametrize("seed", range(5))
def test_a_collider_comes_after_its_parents(seed):
    dag = eg.Graph(directed=[(parent, "y") for parent in "abcd"])
    score = eg.dag_problem(eg.simulate_linear(dag, 2000, seed=seed), score="bic").score
    assert score.dataset.names[score.promising_order(np.random.default_rng(seed))[-1]] == "y"
