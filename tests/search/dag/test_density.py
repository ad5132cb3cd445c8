import math

import numpy as np
import pytest

import evograph as eg
from evograph.numerics.masks import count_arcs

FRAME = eg.simulate_linear(eg.random_dag(30, 4), 300)


def test_the_edge_cost_follows_from_the_pilots_edges():
    score = eg.dag_problem(FRAME).score
    n_edges = count_arcs(score.pilot_dag)
    assert n_edges == pytest.approx(60, abs=12)
    assert score.edge_cost == pytest.approx(2 * math.log((30 * 29 - n_edges + 1) / (n_edges + 1)))


def test_only_the_first_individual_of_a_run_is_the_pilots_dag():
    toolbox = eg.dag_toolbox(FRAME)
    first, second = eg.Run(eg.Memetic(), toolbox).newcomers(2)
    assert np.array_equal(first.masks(), toolbox.problem.score.pilot_dag)
    assert not second.masks().any()


def test_a_pilot_that_runs_out_of_time_leaves_the_plain_cost_and_an_answer(monkeypatch):
    monkeypatch.setattr("evograph.search.dag.descent._GRACE_SECONDS", 0.0)
    monkeypatch.setattr("evograph.search.dag.descent._GRACE_SHARE", 0.0)
    knowledge = eg.Knowledge(max_parents=2)
    result = eg.learn_dag(FRAME, time_limit=0, knowledge=knowledge)
    assert result.problem.score.edge_cost == 2 * math.log(30)
    assert result.evaluations < 200
    assert max(map(len, result.dag.parents().values())) <= 2


def test_a_time_limit_that_is_not_met_changes_nothing():
    free, limited = (
        eg.learn_dag(FRAME, time_limit=limit, stop=eg.Stop(generations=3)) for limit in (None, 600)
    )
    assert (free.score, free.evaluations) == (limited.score, limited.evaluations)
