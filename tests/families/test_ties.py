import itertools

import pytest

import evograph as eg
from evograph.families.registry import tied_arrows


@pytest.mark.parametrize("family", ["mixed", "additive"])
@pytest.mark.parametrize("seed", range(12))
def test_tied_arrows_are_those_that_some_equal_score_turns(family, seed):
    dag = eg.random_dag(6, 2, seed=seed)
    problem = eg.dag_problem(eg.simulate_mixed(dag, 300, seed=seed), score="bic", family=family)
    score, turned = problem.score.evaluate(problem.space.encode(dag))[0], set()
    for flips in itertools.product([1, -1], repeat=dag.n_edges):
        arcs = [edge[::flip] for edge, flip in zip(dag.directed, flips, strict=True)]
        try:
            masks = problem.space.encode(eg.Graph(directed=arcs))
        except eg.EvographError:  # a cycle
            continue
        if abs(problem.score.evaluate(masks)[0] - score) < 1e-4:
            turned |= set(dag.directed) - set(arcs)
    assert set(tied_arrows(dag, problem.space, family)) == turned
