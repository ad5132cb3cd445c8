import itertools

import numpy as np
import pytest

import evograph as eg
from evograph.numerics.jit.compiled import lean_kernel
from evograph.numerics.masks import empty_masks
from evograph.search.dag.clusters import reorder_cluster
from evograph.search.dag.descent import OrderSearch, _conclude
from evograph.search.dag.memo import start_turn
from tests.dag_cases import local


@lean_kernel
def reorder(model, memo, state, cluster, sink, stream):
    start_turn(memo)
    return reorder_cluster(model, memo, state, cluster, sink, stream)


def put_last(problem, sink, monkeypatch):
    """Descend, then reorder a cluster. Give the change, its members, and the DAGs on both sides."""
    monkeypatch.setattr("evograph.search.dag.memo._TURN_NANOSECONDS", 1 << 62)
    size, stream = len(problem.space), np.ones(1, np.uint64)
    search, before = OrderSearch(problem.score, problem.space), empty_masks(size)
    search.improve(np.arange(size), before, kicks=0, stream=stream, budget=None)
    descent, after = search._descent, empty_masks(size)
    change, _, count = reorder(search._model, search._memo, *descent[:2], sink, stream)
    _conclude(search._memo.words, descent, 0.0, after)
    state = descent.state
    return change, state.changed[:count].tolist(), state.order.tolist(), before, after


@pytest.mark.parametrize("seed", range(12))
def test_the_order_stays_valid_and_only_members_change(seed, monkeypatch):
    frame = eg.simulate_linear(eg.random_dag(15, 4, seed=seed), 200, seed=seed)
    problem = eg.dag_problem(frame, score="bic")
    change, members, order, before, after = put_last(problem, seed, monkeypatch)
    scores = [problem.score.evaluate(masks)[0] for masks in (before, after)]
    assert change == pytest.approx(scores[1] - scores[0], abs=1e-5)
    assert set(np.flatnonzero(before != after)) <= set(members)
    assert max(members, key=order.index) == seed
    assert sorted(order) == list(range(15))
    for place, node in enumerate(order):
        assert not any(after[node, 0] >> later & 1 for later in order[place:])


@pytest.mark.parametrize("sink", range(5))
def test_a_cluster_of_all_nodes_gets_the_best_order_with_that_sink(sink, monkeypatch):
    problem = eg.dag_problem(eg.simulate_linear(eg.random_dag(5, 3), 500), score="bic")
    names = problem.space.names
    _, members, _, _, after = put_last(problem, sink, monkeypatch)
    assert len(members) == 5

    def best(node, earlier):
        sets = (s for k in range(len(earlier) + 1) for s in itertools.combinations(earlier, k))
        return min(local(problem.score, node, parents) for parents in sets)

    orders = (order for order in itertools.permutations(names) if order[-1] == names[sink])
    optimum = min(sum(best(order[k], order[:k]) for k in range(5)) for order in orders)
    assert problem.score.evaluate(after)[0] == pytest.approx(optimum, abs=1e-5)
