import math

import numpy as np
import pandas as pd
import pytest

import evograph as eg
from evograph.models.simulation.dags import simulate_conditional_gaussian, simulate_mixed
from tests.dag_cases import make_score, small_families, terms, with_counts

FAMILY = "conditional-gaussian"
FRAME = simulate_mixed(eg.random_dag(5, 3), 400, discrete=["x1", "x2"], levels=(2, 3))


def fit_by_cell(frame, node, parents):
    factors = [name for name in parents if frame[name].dtype == "category"]
    fit = 0.0
    for _, cell in frame.groupby(factors, observed=True) if factors else [(None, frame)]:
        design = np.column_stack([np.ones(len(cell)), *(cell[p] for p in {*parents} - {*factors})])
        errors = cell[node] - design @ np.linalg.lstsq(design, cell[node])[0]
        fit += len(cell) * (math.log(2 * math.pi * np.mean(errors**2)) + 1)
    return fit


def test_fits_match_a_regression_in_each_cell_with_or_without_counts():
    table, rows = with_counts(FRAME)
    scores = make_score(table, family=FAMILY), make_score(rows, family=FAMILY)
    for node, parents in small_families(list(FRAME), 3):
        if node not in ("x1", "x2"):
            expected = [fit_by_cell(rows, node, parents)] * 2
            assert [terms(score, node, parents)[0] for score in scores] == pytest.approx(expected)


def test_forgetting_the_products_changes_nothing():
    score, families = make_score(FRAME, family=FAMILY), list(small_families(list(FRAME), 3))
    before = [terms(score, *family) for family in families]
    score.own_model.state[0] = len(score.own_model.products)
    assert [terms(score, *family) for family in families] == before
    assert score.own_model.state[0] < 10_000


def test_a_regressor_that_is_constant_in_one_cell_is_passed_over():
    frame = FRAME.assign(x3=FRAME.x3.where(FRAME.x1 != "L1", 0.3))
    fit = terms(make_score(frame, family=FAMILY), "x4", ["x1", "x3"])[0]
    assert fit == pytest.approx(fit_by_cell(frame, "x4", ["x1", "x3"]))


@pytest.mark.parametrize("in_cell", [[5.0] * 3, [0.1] * 30], ids=["tiny", "constant"])
def test_an_exact_fit_in_a_cell_never_wins(in_cell):
    sizes = [*np.random.default_rng(0).normal(size=100), *in_cell]
    kinds = ["a", "b"] * 50 + ["c"] * len(in_cell)
    frame = pd.DataFrame({"kind": kinds, "size": sizes})
    result = eg.learn_dag(frame, family=FAMILY)
    assert result.graph.n_edges == 0
    assert math.isfinite(result.score)
    with pytest.raises(eg.EvographError, match=r"unbounded.*'size'"):
        eg.fit(frame, eg.Graph(directed=[("kind", "size")]), FAMILY)


def test_discrete_nodes_get_only_discrete_parents():
    frame = simulate_mixed(eg.Graph(directed=["xd", "yd"]), 500, discrete=["d"])
    assert eg.learn_dag(frame, family=FAMILY).dag.parents()["d"] == []
    with pytest.raises(eg.EvographError, match="continuous 'x' cannot be a parent"):
        eg.fit(frame, eg.Graph(directed=["xd"]), FAMILY)
    assert eg.fit(frame, eg.Graph(["x"], [("d", "y")], [("x", "d")]), FAMILY).graph.n_edges == 2


def test_a_large_sample_gives_the_true_skeleton():
    dag = eg.random_dag(10, 2, seed=1)
    result = eg.learn_dag(simulate_conditional_gaussian(dag, 20_000, seed=1), family=FAMILY)
    assert result.graph.adjacencies() == dag.adjacencies()
