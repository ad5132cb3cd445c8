import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize
from scipy.special import log_softmax

import evograph as eg
from evograph.models.simulation.dags import simulate_additive, simulate_mixed
from evograph.numerics.records import Records
from evograph.scores.undirected.pseudo import PseudoLikelihood
from tests.dag_cases import make_score, one_by_one, scanned, small_families, terms, with_counts

FRAME = simulate_mixed(eg.random_dag(6, 3, seed=1), 600, discrete=["x1", "x2", "x3"], seed=1)


def design(frame, parents):
    columns = frame[list(parents)].assign(one=1.0)[["one", *parents]]
    return pd.get_dummies(columns, drop_first=True, dtype=float)


def logistic_by_scipy(frame, node, parents):
    """The least -2 log-likelihood, with the effects and their covariances by level."""
    x, y = design(frame, parents).to_numpy(), pd.get_dummies(frame[node]).to_numpy(float)

    def loss(effects):
        logs = log_softmax(np.pad(x @ effects.reshape(-1, x.shape[1]).T, [(0, 0), (1, 0)]), axis=1)
        return -(y * logs).sum(), ((np.exp(logs) - y).T[1:] @ x).ravel()

    best = minimize(loss, np.zeros(x.shape[1] * (y.shape[1] - 1)), jac=True, tol=1e-9)
    steps = 1e-6 * np.eye(len(best.x))
    information = [(loss(best.x + step)[1] - loss(best.x - step)[1]) / 2e-6 for step in steps]
    return 2 * best.fun, best.x, np.linalg.pinv(information)


def test_fits_match_scipy_and_least_squares():
    score = make_score(FRAME)
    for node, parents in small_families(list(FRAME)):
        x = design(FRAME, parents)
        if FRAME[node].dtype == "category":
            expected = logistic_by_scipy(FRAME, node, parents)[0]
            n_params = x.shape[1] * (FRAME[node].nunique() - 1)
        else:
            variance = np.linalg.lstsq(x, FRAME[node])[1][0] / len(x)
            expected, n_params = len(x) * (math.log(2 * math.pi * variance) + 1), x.shape[1] + 1
        assert terms(score, node, parents) == pytest.approx((expected, n_params), abs=1e-5)


def test_logistic_estimates_are_in_the_units_of_the_data():
    frame = FRAME.assign(x4=3 * FRAME.x4 + 2)
    table = eg.fit(frame, eg.Graph(directed=[("x4", "x1"), ("x2", "x1")]), "mixed").parameters
    table = table[table.node == "x1"].fillna({"term": "one"}).set_index(["level", "term"])
    named = design(frame, ["x4", "x2"]).columns.str.replace("_", "=")
    table = table.loc[[(level, term) for level in frame.x1.cat.categories[1:] for term in named]]
    _, effects, covariance = logistic_by_scipy(frame, "x1", ["x4", "x2"])
    assert table.estimate.to_numpy() == pytest.approx(effects, abs=1e-4)
    assert table.standard_error.to_numpy() == pytest.approx(covariance.diagonal() ** 0.5, rel=1e-3)


@given(st.integers(0, 1 << 30))
def test_rare_levels_outliers_and_near_separation_still_converge(seed):
    rng = np.random.default_rng(seed)
    n = rng.choice([30, 200, 1500])
    x, rare = rng.lognormal(0, rng.uniform(0.3, 2), n), np.arange(n) < rng.integers(2, 8)
    y = np.where(np.log(x) * rng.choice([1, 5, 50]) + rng.logistic(size=n) > 1, "b", "a")
    y[rare & (rng.random(n) < 0.8)], y[-3:] = "c", ["a", "b", "c"]
    frame = pd.DataFrame({"x": x / x.std(), "rare": np.where(rare, "u", "v"), "y": y})
    fit = terms(make_score(frame), "y", ["x", "rare"])[0]
    assert 0 <= fit <= logistic_by_scipy(frame, "y", ["x", "rare"])[0] + 0.01


def test_separated_levels_have_a_likelihood_of_one():
    frame = FRAME.assign(sign=np.where(FRAME.x4 > 0, "plus", "minus"))
    assert terms(make_score(frame), "sign", ["x4"])[0] == pytest.approx(0, abs=1e-3)
    assert ("x4", "sign") in eg.learn_dag(frame, family="mixed").dag.directed


@pytest.mark.parametrize("family", ["mixed", "additive"])
def test_a_scan_finds_the_changes_that_pay(family):
    score = make_score(FRAME, family=family)
    for node, parents in small_families(list(FRAME), 3):
        value, gains, losses = scanned(score, node, parents)
        expected_value, expected_gains, expected_losses = one_by_one(score, node, parents)
        assert value == pytest.approx(expected_value, abs=1e-9)
        assert gains.keys() == expected_gains.keys()
        assert all(gains[other] <= expected_gains[other] + 1e-3 for other in gains)
        assert all((losses[parent] < 0) == (expected_losses[parent] < 0) for parent in parents)


@pytest.mark.parametrize("family", ["mixed", "additive"])
def test_counts_stand_for_rows(family):
    counted, listed = (make_score(data, family=family) for data in with_counts(FRAME))
    for case in small_families(list(FRAME), 1):
        assert terms(counted, *case) == pytest.approx(terms(listed, *case), abs=1e-5)


def test_a_measurement_can_cause_a_yes_or_no():
    dag = eg.Graph(directed=[("dose", "cured"), ("age", "cured"), ("cured", "cost")])
    result = eg.learn_dag(simulate_mixed(dag, 2000, discrete=["cured"], levels=2), family="mixed")
    assert result.dag == dag
    assert result.graph.marks() == dag.marks()


def test_a_curve_is_a_natural_cubic_spline():
    frame = simulate_additive(eg.Graph(directed=["xy"]), 1000)
    knots = np.quantile(frame.x, np.linspace(0.02, 0.98, 6), method="inverted_cdf")
    splines, inside = (
        CubicSpline(knots, np.eye(6), bc_type="natural"),
        frame.x.clip(*knots[[0, -1]]),
    )
    basis = splines(inside) + splines(inside, 1) * (frame.x - inside).to_numpy()[:, None]
    variance = np.linalg.lstsq(basis, frame.y)[1][0] / 1000
    expected = 1000 * (math.log(2 * math.pi * variance) + 1), 7
    assert terms(make_score(frame, family="additive"), "y", ["x"]) == pytest.approx(expected)


def test_a_measurement_with_few_values_gets_fewer_curves():
    frame = FRAME[["x4", "x5"]].assign(x4=np.sign(FRAME.x4.round()))
    score = make_score(eg.Dataset(frame, discrete=[]), family="additive")
    assert terms(score, "x5", ["x4"])[1] == 4


def test_splines_at_least_halve_the_errors_on_curved_data():
    errors = {"additive": 0, "gaussian": 0}
    for seed in range(3):
        dag = eg.random_dag(12, 3, seed=seed)
        frame = simulate_additive(dag, 800, seed=seed)
        for family in errors:
            errors[family] += eg.shd(
                eg.to_pattern(eg.learn_dag(frame, family=family).dag), eg.to_pattern(dag)
            )
    assert errors["additive"] <= errors["gaussian"] / 2


def test_few_rows_do_not_end_in_an_exact_fit():
    frame = simulate_additive(eg.random_dag(15), 30)
    assert eg.learn_dag(frame, family="additive").graph.n_edges < 30


def test_too_many_levels_are_refused_by_name():
    frame = FRAME.assign(town=np.arange(len(FRAME)) % 300)
    with pytest.raises(eg.EvographError, match="'town' has 300 levels"):
        eg.learn_dag(frame, discrete=["town"], family="mixed")


@pytest.mark.parametrize("family", ["mixed", "additive"])
def test_a_scan_is_the_same_whatever_was_scanned_before(family):
    used, cases = make_score(FRAME, family=family), list(small_families(list(FRAME), 2))
    for case in cases:
        scanned(used.repriced(penalty=3.0), *case)
    for case in cases[::3]:
        fresh = scanned(make_score(FRAME, family=family), *case)
        assert scanned(used, *case) == fresh
        assert scanned(used, *case) == fresh


def test_a_level_that_some_parents_separate_does_not_trap_a_larger_fit():
    for seed in range(6):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(400, 8))
        y = np.digitize(x[:, :4].sum(axis=1) + 2 * rng.normal(size=400), [-1, 1])
        y[np.argsort(x[:, :3].sum(axis=1))[[-1, -4, -12]]] = 3
        frame = pd.DataFrame(x, columns=list("abcdefgh")).assign(y=pd.Categorical(y))
        fit = terms(make_score(frame), "y", "abcdefgh")[0]
        assert fit <= logistic_by_scipy(frame, "y", "abcdefgh")[0] + 0.01


def test_a_parent_that_others_determine_adds_nothing_and_can_go():
    frame = FRAME.assign(coarse=pd.Categorical(FRAME.x2 == "L1"))
    score = make_score(frame)
    for node in ("x1", "x4"):
        assert terms(score, node, ["x2", "coarse", "x5"])[0] == pytest.approx(
            terms(score, node, ["x2", "x5"])[0], abs=1e-5
        )
        assert scanned(score, node, ["x2", "coarse", "x5"])[2]["coarse"] < 0


def test_a_long_list_of_parents_is_fitted_as_well_as_a_short_one():
    frame = simulate_mixed(eg.random_dag(18, 4, seed=2), 500, discrete=["x1", "x2"], seed=2)
    others = list(frame)[1:]
    expected = logistic_by_scipy(frame, "x1", others)[0]
    assert terms(make_score(frame), "x1", others)[0] == pytest.approx(expected, abs=1e-4)


def test_forgetting_fits_changes_no_scan():
    roomy, cramped = make_score(FRAME), make_score(FRAME)
    model = cramped.own_model
    small = {"fits": Records.allocate(80, 2), "tests": Records.allocate(30, 2)}
    cramped.own_model = model._replace(logistic=model.logistic._replace(**small))
    for case in small_families(list(FRAME), 3):
        assert scanned(cramped, *case) == scanned(roomy, *case)


@pytest.mark.parametrize("spread", [2, 3, 4])
def test_a_scan_sees_a_very_skewed_parent(spread):
    rng = np.random.default_rng(spread)
    latent = rng.normal(size=(6, 400))
    frame = pd.DataFrame(np.exp(spread * latent.T)).add_prefix("x")
    frame["y"] = latent[:3].sum(axis=0) + rng.normal(size=400) > 0
    score = PseudoLikelihood(make_score(frame, family="mixed"))
    alone = score.node_score(0, 0)
    paying = {other for other in range(1, 7) if score.node_score(0, 1 << other) < alone}
    assert paying
    assert paying <= set(score.proposals(0, 0))
