from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import evograph as eg
from evograph.families.adaptive.distribution import Transformed
from evograph.families.adaptive.margins import Margin
from evograph.families.gaussian.distribution import Basis

STORED = Path(__file__).parents[1] / "stored"
DAG = eg.Graph(
    directed=[
        *(("age", target) for target in ("income", "rating", "visits", "region")),
        ("region", "income"),
        ("income", "spending"),
        ("rating", "renews"),
    ]
)


def survey(n=600, seed=0):
    rng = np.random.default_rng(seed)
    age, noise = rng.normal(size=n), rng.normal(size=(5, n))
    region = (np.outer(age, [0, 1, -1]) + rng.gumbel(size=(n, 3))).argmax(axis=1)
    income = 0.6 * age + 0.5 * (region == 1) + 0.5 * noise[0]
    rating = np.digitize(age + noise[1], [-1.5, -0.5, 0.3, 1.5]) + 1
    columns = {
        "age": 40 + 10 * age,
        "region": np.array(["north", "south", "west"])[region],
        "income": 1000 * np.exp(income),
        "rating": rating,
        "visits": rng.poisson(np.exp(1 + 0.7 * age)),
        "spending": np.maximum(income + noise[2], 0),
        "renews": rating + noise[3] > 3,
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def model():
    return eg.fit(survey(), DAG, "adaptive")


def test_on_clean_tables_it_is_the_plain_family():
    dag = eg.random_dag(6, 2, seed=1)
    for family, simulate in (("gaussian", eg.simulate_linear), ("discrete", eg.simulate_discrete)):
        result = eg.learn_dag(frame := simulate(dag, 2000, seed=1))
        default, named = eg.fit(frame, result), eg.fit(frame, result.dag, family)
        assert (default.family, default.p_value) == ("adaptive", named.p_value)
        assert default.parameters.equals(named.parameters)


def test_samples_keep_each_columns_type_and_shape(model):
    drawn, fresh = model.sample(20_000), survey(20_000, seed=1)
    assert set(drawn["rating"]) == {1, 2, 3, 4, 5}
    assert drawn["renews"].dtype == bool
    assert (drawn["visits"] == drawn["visits"].round().abs()).all()
    assert (drawn["spending"] == 0).mean() == pytest.approx(
        (fresh["spending"] == 0).mean(), abs=0.05
    )
    for name in ("income", "visits", "rating", "spending"):
        assert stats.ks_2samp(drawn[name], fresh[name]).statistic < 0.06
    ranks = [each.drop(columns="region").corr("spearman").to_numpy() for each in (drawn, fresh)]
    assert ranks[0] == pytest.approx(ranks[1], abs=0.1)


def test_it_is_a_likelihood_and_beats_a_straight_normal_fit(model):
    assert model.log_likelihood(survey()).sum() == pytest.approx(model.loglik)
    fresh = survey(2000, seed=1)[["age", "region", "income"]]
    plain = eg.fit(survey(), DAG, "mixed")
    assert model.log_likelihood(fresh).mean() > plain.log_likelihood(fresh).mean() + 0.2
    assert model.p_value > 0.001
    assert eg.fit(survey(), eg.Graph(directed=DAG.directed[1:]), "adaptive").p_value < 1e-9


@given(st.integers(0, 99), st.sampled_from(["counts", "tens", "smooth", "heaped", "capped"]))
def test_a_transformed_node_has_a_total_probability_of_one(seed, kind):
    rng = np.random.default_rng(seed)
    parent = rng.normal(size=80)
    smooth = np.exp(0.5 * (parent + rng.normal(size=80)))
    heaps = {"heaped": [1.0], "capped": [0.6, 2.0]}.get(kind, [])
    values = {
        "counts": np.floor(3 * smooth),
        "tens": 10 * np.round(3 * smooth) - 40,
        "smooth": smooth,
        "heaped": np.where(abs(smooth - 1) < 0.3, 1, smooth),
        "capped": smooth.clip(0.6, 2.0),
    }[kind]
    laid_out = Transformed.laid_out(Margin.of(values, np.ones(80))[0], ())
    node = laid_out.fit([Basis(["x"])], values, [parent], np.ones(80))
    low, high = node.respond([np.full(2, 0.3)], np.array([-7.0, 7.0]))
    heaps = [heap for heap in heaps if (values == heap).sum() >= 5]
    if node.step:
        points = np.arange(low, high + 1, node.step)
        widths = np.ones(len(points))
    else:
        edges = np.union1d(np.linspace(low, high, 2000), node.knots)
        points = np.append((edges[1:] + edges[:-1]) / 2, heaps)
        widths = np.append(np.diff(edges), np.ones(len(heaps)))
    chances = np.exp(node.logpdf(points, [np.full(len(points), 0.3)])) * widths
    drawn = node.sample([np.full(4000, 0.3)], 4000, rng)
    assert chances.sum() == pytest.approx(1, abs=2e-3)
    assert chances @ points == pytest.approx(drawn.mean(), abs=0.08 * drawn.std())


def test_a_rating_is_a_cumulative_probit():
    frame = survey(3000)[["age", "rating"]]
    fitted = eg.fit(frame, eg.Graph(directed=[("age", "rating")]), ordinal=["rating"])

    def loss(point):
        cuts, sums = np.r_[-np.inf, point[:4], np.inf], point[4] * (frame["age"] - 40) / 10
        below, above = (stats.norm.cdf(cuts[frame["rating"] - k] - sums) for k in (1, 0))
        return -np.log(above - below).sum()

    best = optimize.minimize(loss, [-1.5, -0.5, 0.3, 1.5, 1])
    found = fitted.parameters.query("node == 'rating'")
    assert fitted.nodes.loc["rating", "loglik"] == pytest.approx(-best.fun, abs=0.01)
    assert found["estimate"].iloc[-1] == pytest.approx(best.x[4] / 10, rel=0.002)
    hessian = optimize.approx_fprime(best.x, lambda x: optimize.approx_fprime(x, loss, 1e-4), 1e-4)
    error = np.linalg.inv(hessian)[4, 4] ** 0.5 / 10
    assert found["standard_error"].iloc[-1] == pytest.approx(error, rel=0.01)


def test_a_curve_is_fitted_where_it_pays():
    rng = np.random.default_rng(0)
    x = rng.normal(size=600)
    frame = pd.DataFrame({"x": x, "y": np.sin(2 * x) + 0.3 * rng.normal(size=600)})
    fitted, grid = eg.fit(frame, eg.Graph(directed=["xy"]), "adaptive"), np.linspace(-1.5, 1.5, 9)
    assert np.abs(fitted.predict({"x": grid}, "y") - np.sin(2 * grid)).mean() < 0.1
    assert fitted.coefficients.empty


def test_interactions_and_skewed_noise_are_kept(tmp_path):
    rng = np.random.default_rng(0)
    x, z, group = rng.uniform(-2, 2, 2000), rng.normal(size=2000), rng.random(2000) < 0.5
    y = x * (1 + group) + z + rng.exponential(size=2000)
    frame = pd.DataFrame({"x": x, "z": z, "g": group, "y": y})
    fitted = eg.fit(frame, eg.Graph(directed=["xy", "zy", "gy"]), "adaptive")
    rows = {"x": [1, 1, -1], "z": [0, 0, 0], "g": [False, True, True]}
    assert fitted.predict(rows, "y").tolist() == pytest.approx([2, 3, -1], abs=0.15)
    assert "x" not in fitted.coefficients["source"].tolist()
    assert fitted.sample(20_000, do={"x": 0, "z": 0})["y"].skew() > 1
    fitted.write(tmp_path / "model.json")
    assert eg.read_model(tmp_path / "model.json").sample(9).equals(fitted.sample(9))


def test_cells_that_are_missing_at_random_do_not_bias_the_fit():
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    y = x + rng.normal(size=3000)
    frame = pd.DataFrame({"x": np.where((y > 0) & (rng.random(3000) < 0.7), np.nan, x), "y": y})
    fitted = eg.fit(frame, eg.Graph(directed=["xy"]), "adaptive")
    # The maximum has a closed form, from the margin of y and the regression of x on y.
    known = frame.dropna()
    slope, intercept = np.polyfit(known["y"], known["x"], 1)
    variance = np.var(known["x"] - slope * known["y"]) + slope**2 * y.var()
    assert known["x"].mean() < -0.2
    assert fitted.n == 3000
    assert fitted.sample(10**5)["x"].mean() == pytest.approx(intercept + slope * y.mean(), abs=0.02)
    assert fitted.coefficients["estimate"].item() == pytest.approx(
        slope * y.var() / variance, abs=0.02
    )
    assert fitted.log_likelihood(frame).sum() == pytest.approx(fitted.loglik)


def test_missing_cells_of_every_type_cost_little(model):
    gaps = np.random.default_rng(0).random(survey().shape) < 0.15
    fitted, fresh = eg.fit(survey().astype({"renews": "boolean"}).mask(gaps), DAG), survey(2000, 1)
    assert fitted.log_likelihood(fresh).mean() > model.log_likelihood(fresh).mean() - 0.1
    assert "missing" in fitted.summary()


def test_codes_and_wild_cells_count_as_missing():
    frame = eg.example()
    spoilt = frame.copy()
    spoilt.loc[[3, 4, 5], "rainfall"], spoilt.loc[7, "pests"] = -999, 1e5
    result = eg.learn_dag(spoilt)
    fitted, clean = eg.fit(spoilt, result), eg.fit(frame, result.dag, "adaptive")
    expected = clean.coefficients["estimate"].to_numpy()
    assert fitted.coefficients["estimate"].to_numpy() == pytest.approx(expected, rel=0.06)
    assert (
        abs(fitted.predict(spoilt, "harvest") - frame["harvest"]).max() < 4 * frame["harvest"].std()
    )
    listed = result.edges.dropna(subset="coefficient").merge(
        fitted.coefficients, on=["source", "target"]
    )
    assert len(listed) == len(result.graph.directed)
    assert listed["coefficient"].to_numpy() == pytest.approx(listed["estimate"], rel=0.02)


@pytest.mark.parametrize("family", [None, "mixed"])
def test_a_result_brings_its_types_and_options_even_from_a_file(tmp_path, family):
    frame = survey()[["age", "rating", "visits"]].replace({"visits": {2: 1234}})
    options = {"continuous": ["rating"], "missing_values": [1234], "missing": "drop"}
    eg.learn_dag(frame, family=family, **options).save(tmp_path / "result.json")
    result = eg.Result.load(tmp_path / "result.json")
    fitted = eg.fit(frame, result)
    assert (fitted.dataset.describe(), fitted.n) == (result.data.types, result.data.n)
    assert fitted.reading == result.reading
    few = eg.fit(frame[frame["visits"] < 4], result)  # in which visits would pass for discrete
    assert few.dataset.describe() == result.data.types


def test_fit_takes_the_options_of_a_data_set():
    graph = eg.Graph(directed=[("age", "rating")])
    assert eg.fit(survey(), graph, columns=["age", "rating"]).graph.nodes == ("age", "rating")
    with pytest.raises(eg.EvographError, match="Did you mean 'columns'"):
        eg.fit(survey(), graph, colums=["age"])


def test_an_undirected_result_has_a_fit():
    frame = survey().mask(np.arange(600 * 7).reshape(600, 7) == 100)
    fitted = eg.fit(frame, result := eg.learn_undirected(frame))
    assert fitted.graph == result.graph
    assert fitted.log_likelihood(frame).sum() == pytest.approx(fitted.loglik, abs=0.01)
    assert fitted.partial_correlations.loc["income", "spending"] > 0.2
    assert fitted.predict(frame, "age").corr(frame["age"]) > 0.8
    assert "cliques" in fitted.summary()
    square = eg.Graph(undirected=[*DAG.directed, ("spending", "rating")], kind="undirected")
    assert (
        len(eg.fit(frame, square, "adaptive").fill_in),
        eg.fit(frame, square, "adaptive").decomposable,
    ) == (1, False)


def test_it_survives_a_file(model, tmp_path):
    model.write(tmp_path / "model.json")
    assert eg.read_model(tmp_path / "model.json").sample(99).equals(model.sample(99))


@pytest.mark.parametrize(
    ("name", "expected"), [("model", -85.871059), ("model_cells", -102.995644)]
)
def test_a_file_of_version_1_keeps_its_meaning(name, expected):
    stored = eg.read_model(STORED / f"{name}_version_1.json")
    assert stored.log_likelihood(survey(5, seed=3)).sum() == pytest.approx(expected)
