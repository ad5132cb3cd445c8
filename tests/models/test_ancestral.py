import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import evograph as eg
from tests.reference import reference_cases

DAG = eg.Graph(directed=["ax", "hx", "hy", "by", "yz"])
TABLE = eg.simulate_linear(DAG, 2000, seed=1).drop(columns="h") * [1, 10, 0.1, 3, 1] + 5
MAG = eg.to_mag(DAG, ["h"])


@pytest.mark.parametrize("case", reference_cases("latent/ancestral_fits.json", "fits"))
def test_the_reference_fits(case):
    matrix = reference_cases("latent/ancestral_fits.json", "matrices", case["matrix"])
    names = matrix["names"]
    data = eg.Dataset.from_covariance(matrix["covariance"], matrix["n"], names=names, ddof=0)
    arrows = [
        (a, b)[:: 1 if text == "-->" else -1] for a, text, b in case["edges"] if text != "<->"
    ]
    both = [(a, b) for a, text, b in case["edges"] if text == "<->"]
    model = eg.fit(data, eg.Graph(names, arrows, bidirected=both, kind="mag"))
    assert model.loglik == pytest.approx(case["log_likelihood_best_bfgs"], abs=1e-6)
    if case["name"] == "two_maxima":  # the other figures are those of the lower maximum
        return
    assert model.deviance == pytest.approx(case["deviance"], abs=1e-6)
    assert (model.df, model.n_params) == (case["df"], case["parameters"])
    assert np.allclose(model.covariance, case["fitted_covariance"], rtol=1e-6, atol=1e-6)
    found = {frozenset(row[:2]): row[3] for row in model.parameters.itertuples(index=False)}
    estimates = [found[frozenset((a, b))] for a, _, b in case["edges"]]
    assert estimates == pytest.approx(case["estimates"], rel=1e-6, abs=1e-6)


def test_no_general_optimiser_finds_a_higher_likelihood():
    standard = (TABLE - TABLE.mean()) / TABLE.std(ddof=0)
    model, sample, place = eg.fit(standard, MAG), standard.corr().to_numpy(), TABLE.columns.get_loc

    def fit(values):
        slopes, errors = np.eye(5), np.diag(values[-5:])
        for (a, b, kind), value in zip(MAG.edge_list(), values, strict=False):
            if kind == "directed":
                slopes[place(b), place(a)] = -value
            else:
                errors[place(a), place(b)] = errors[place(b), place(a)] = value
        inner = np.linalg.solve(errors, slopes @ sample @ slopes.T)
        return np.linalg.slogdet(errors)[1] + np.trace(inner) + 5 * np.log(2 * np.pi)

    best = minimize(fit, [0] * 4 + [1] * 5, bounds=[(-1, 1)] * 4 + [(0.3, 2)] * 5, tol=1e-13)
    assert model.loglik == pytest.approx(-1000 * best.fun, abs=1e-5)


def test_the_model_scores_and_draws_rows_in_the_data_s_units():
    model = eg.fit(TABLE, eg.to_pag(MAG))
    assert model.loglik == pytest.approx(eg.fit(TABLE, MAG).loglik)
    assert model.log_likelihood(TABLE).sum() == pytest.approx(model.loglik)
    drawn = model.sample(20_000)
    assert np.allclose(drawn.corr(), TABLE.corr(), atol=0.06)
    assert np.allclose(drawn.std(), TABLE.std(), rtol=0.03)
    assert "error covariance" in model.summary()
    with pytest.raises(eg.EvographError, match=r"eg\.effect"):
        model.sample(5, do={"x": 1})


def test_ratings_are_fitted_on_the_latent_scale():
    ratings = TABLE.apply(lambda column: pd.qcut(column, 4, labels=False))
    fitted, exact = eg.fit(ratings, MAG), eg.fit((TABLE - TABLE.mean()) / TABLE.std(), MAG)
    assert fitted.is_latent
    assert fitted.p_value is None
    assert np.allclose(fitted.parameters["estimate"], exact.parameters["estimate"], atol=0.06)


def test_an_effect_is_given_only_where_the_pag_identifies_it():
    pag = eg.to_pag(MAG)
    slope = np.polyfit(TABLE["y"], TABLE["z"], 1)[0]
    assert eg.effect(TABLE, pag, "y", "z")["estimate"].tolist() == pytest.approx([slope])
    assert eg.effect(TABLE, pag, "x", "y")[["estimate", "adjusted_for"]].values.tolist() == [
        [0, None]
    ]
    with pytest.raises(eg.EvographError, match=r"not identify.*hidden cause of 'a' and 'x'"):
        eg.effect(TABLE, pag, "a", "x")
