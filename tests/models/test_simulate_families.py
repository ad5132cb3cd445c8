from functools import partial

import pandas as pd
import pytest

import evograph as eg
from evograph.models.simulation.dags import (
    simulate_additive,
    simulate_conditional_gaussian,
    simulate_discrete,
    simulate_mixed,
)

DAG = eg.random_dag(5, 2, seed=1)
SIMULATORS = {
    "discrete": partial(simulate_discrete, concentration=2),
    "mixed": simulate_mixed,
    "conditional-gaussian": partial(simulate_conditional_gaussian, levels=2),
    "additive": simulate_additive,
}


@pytest.mark.parametrize("simulate", SIMULATORS.values(), ids=SIMULATORS)
def test_the_seed_decides_the_sample(simulate):
    frame = simulate(DAG, 50, seed=1)
    assert (tuple(frame), len(frame)) == (DAG.nodes, 50)
    pd.testing.assert_frame_equal(frame, simulate(DAG.to_networkx(), 50, seed=1))
    assert not frame.equals(simulate(DAG, 50, seed=2))


@pytest.mark.parametrize("family", SIMULATORS)
def test_the_dag_fits_its_sample_and_needs_every_edge(family):
    frame = SIMULATORS[family](DAG, 5000)
    model = eg.fit(frame, DAG, family)
    assert model.deviance < 2 * model.df + 20
    for edge in DAG.directed:
        assert (
            eg.fit(frame, eg.Graph(DAG.nodes, set(DAG.directed) - {edge}), family).aic > model.aic
        )


@pytest.mark.parametrize("mechanism", ["logistic", "threshold", "cells"])
def test_each_type_can_cause_the_other(mechanism):
    dag = eg.Graph(directed=["xd", "dy"])
    frame = simulate_mixed(dag, 3000, discrete=["d"], levels=3, mechanism=mechanism)
    assert frame.d.nunique() == 3
    for family in (None, "mixed"):
        assert eg.learn_dag(frame, family=family).dag.adjacencies() == dag.adjacencies()


@pytest.mark.parametrize(
    ("simulate", "options", "message"),
    [
        (simulate_discrete, {"levels": 1}, "levels must be"),
        (simulate_discrete, {"levels": (4, 3)}, "The most levels"),
        (simulate_discrete, {"concentration": 0}, "concentration"),
        (simulate_mixed, {"discrete": 2}, "from 0 to 1"),
        (simulate_mixed, {"discrete": ["effects"]}, "Did you mean 'effect'"),
        (simulate_mixed, {"mechanism": "probit"}, "Choose from"),
        (simulate_conditional_gaussian, {"discrete": ["effect"]}, "'cause' cannot be a parent"),
    ],
)
def test_bad_options_are_refused(simulate, options, message):
    with pytest.raises(eg.EvographError, match=message):
        simulate(eg.Graph(directed=[("cause", "effect")]), 10, **options)
