import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency, linregress

import evograph as eg
from evograph.models.simulation.dags import simulate_additive, simulate_mixed

FRAME = eg.example()
MIXED = simulate_mixed(eg.Graph(directed=["dx", "xy", "dy", "ye"]), 500, discrete=["d", "e"])


def check_line(rows, x, y):
    line = linregress(x, y)
    assert rows.kind.tolist() == ["intercept", "coefficient", "variance"]
    variance = np.var(y - line.slope * x)
    assert rows.estimate.tolist() == pytest.approx([line.intercept, line.slope, variance])
    assert rows.standard_error[:2].tolist() == pytest.approx([line.intercept_stderr, line.stderr])


def test_a_line_has_the_usual_estimates_and_errors():
    frame = FRAME.assign(pests=FRAME.pests * 40 + 1000)
    model = eg.fit(frame, nx.DiGraph([("pests", "harvest")]))
    check_line(model.parameters.query("node == 'harvest'"), frame.pests, frame.harvest)
    line = linregress(frame.pests, frame.harvest)
    (row,) = model.coefficients.itertuples(index=False)
    assert row == ("pests", "harvest", pytest.approx(line.slope), pytest.approx(line.stderr))


def test_each_cell_has_its_own_line():
    model = eg.fit(MIXED, eg.Graph(directed=["xy", "dy"]), "conditional-gaussian")
    for level, cell in MIXED.groupby("d"):
        check_line(model.parameters.query(f"node == 'y' and given == 'd={level}'"), cell.x, cell.y)
    assert model.coefficients.empty


def test_a_mixed_regression_has_a_shift_for_each_level():
    model = eg.fit(MIXED, eg.Graph(directed=["xy", "dy"]))
    design = pd.get_dummies(MIXED[["x", "d"]], prefix_sep="=", drop_first=True, dtype=float)
    expected = np.linalg.lstsq(design.assign(one=1), MIXED.y)[0][:-1]
    got = model.parameters.query("node == 'y'").set_index("term").estimate[design.columns]
    assert got.tolist() == pytest.approx(expected)
    assert model.coefficients[["source", "target"]].to_numpy().tolist() == [["x", "y"]]


def test_probabilities_are_shares_within_each_configuration():
    table = eg.fit(MIXED[["d", "e"]], eg.Graph(directed=["de"])).parameters.query("node == 'e'")
    shares = pd.crosstab(MIXED.d, MIXED.e, normalize="index").to_numpy()
    errors = np.sqrt(shares * (1 - shares) / MIXED.d.value_counts(sort=False).to_numpy()[:, None])
    assert table.estimate.tolist() == pytest.approx(shares.ravel())
    assert table.standard_error.tolist() == pytest.approx(errors.ravel())


@pytest.mark.parametrize("family", ["discrete", "mixed"])
def test_the_deviance_of_independence_is_the_g_test(family):
    model = eg.fit(MIXED[["d", "e"]], eg.Graph(), family)
    test = chi2_contingency(pd.crosstab(MIXED.d, MIXED.e), False, "log-likelihood")
    assert (model.deviance, model.df) == (pytest.approx(test.statistic, abs=1e-5), test.dof)
    assert model.p_value == pytest.approx(test.pvalue, rel=1e-4)


@pytest.mark.parametrize("family", ["mixed", "conditional-gaussian", "additive"])
def test_a_complete_dag_has_no_deviance(family):
    model = eg.fit(MIXED, eg.Graph(directed=["de", "dx", "dy", "ex", "ey", "xy"]), family)
    assert (model.deviance, model.df) == (pytest.approx(0, abs=1e-6), 0)
    assert len(model.parameters) >= model.n_params
    assert f"BIC {model.bic:.3f}" in model.summary()


def test_a_pattern_fits_as_its_dags_do():
    result = eg.learn_dag(FRAME, score="bic")
    assert result.graph.undirected
    assert eg.fit(FRAME, result.graph).bic == pytest.approx(result.score)
    with pytest.raises(eg.EvographError, match="needs a direction"):
        eg.fit(FRAME, result.graph, "additive")


@pytest.mark.parametrize("family", ["conditional-gaussian", "additive"])
def test_a_result_brings_its_family(family):
    result = eg.learn_dag(MIXED, score="bic", family=family)
    model = eg.fit(MIXED, result)
    assert (model.family, model.bic) == (family, pytest.approx(result.score))
    assert eg.fit(MIXED, model).family == family


def test_curves_have_no_single_slope():
    dag = eg.Graph(directed=["xy"])
    model = eg.fit(simulate_additive(dag, 300), dag, "additive")
    assert model.coefficients.empty
    assert len(model.parameters) == model.n_params


def test_a_covariance_matrix_has_slopes_but_no_intercepts():
    graph = eg.Graph(directed=[("pests", "harvest")])
    model = eg.fit(eg.Dataset.from_covariance(FRAME.cov(), len(FRAME)), graph)
    pd.testing.assert_frame_equal(model.coefficients, eg.fit(FRAME, graph).coefficients)
    assert model.parameters.query("kind == 'intercept'").estimate.isna().all()


def test_few_rows_leave_no_deviance():
    model = eg.fit(FRAME.head(6), eg.Graph(directed=[("pests", "harvest")]))
    assert math.isfinite(model.bic)
    assert (model.deviance, model.p_value) == (None, None)
    assert "No p-value" in str(model)


def test_an_unknown_node_is_named():
    with pytest.raises(eg.EvographError, match="Did you mean 'pests'"):
        eg.fit(FRAME, eg.Graph(directed=[("pest", "harvest")]))
