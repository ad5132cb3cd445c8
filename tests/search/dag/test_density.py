import itertools
import math
import signal

import numpy as np
import pytest

import evograph as eg
from evograph.numerics.masks import count_arcs
from evograph.search.preparation import Preparation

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
    monkeypatch.setattr("evograph.search.preparation._GRACE_SECONDS", 0.0)
    knowledge = eg.Knowledge(max_parents=2)
    result = eg.learn_dag(FRAME, family="gaussian", time_limit=0, knowledge=knowledge)
    assert "(provisional gaussian ebic" in str(result)
    assert result.call.startswith("# This call cannot repeat the run: the clock ended it")
    assert result.problem.score.edge_cost == 2 * math.log(30)
    assert result.evaluations < 200
    assert max(map(len, result.dag.parents().values())) <= 2


def test_a_time_limit_that_is_not_met_changes_nothing():
    free, limited = (
        eg.learn_dag(FRAME, time_limit=limit, stop=eg.Stop(generations=3)) for limit in (None, 600)
    )
    assert (free.score, free.evaluations) == (limited.score, limited.evaluations)


def test_a_small_table_has_its_proper_score_under_any_time_limit(monkeypatch):
    monkeypatch.setattr("evograph.search.preparation._GRACE_SECONDS", 60.0)  # on any machine
    result = eg.learn_dag(FRAME, time_limit=0)
    assert result.score == eg.dag_problem(FRAME).score.evaluate(result.masks)[0]
    assert "provisional" not in str(result)


def test_ctrl_c_in_the_pilot_gives_its_graph(monkeypatch):
    allowance, turns = Preparation.allowance, itertools.count()

    def interrupting(self):
        if next(turns) == 3:
            signal.raise_signal(signal.SIGINT)
        return allowance(self)

    monkeypatch.setattr("evograph.search.preparation._GRACE_SECONDS", 0.0)
    monkeypatch.setattr(Preparation, "allowance", interrupting)
    result = eg.learn_dag(FRAME, family="gaussian")
    assert result.interrupted
    assert result.dag.n_edges
    assert result.problem.score.provisional
