import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import evograph as eg

DAG = eg.Graph(directed=[("a", "b"), ("a", "x"), ("b", "y"), ("x", "y"), ("y", "z")])
CYCLE = eg.Graph(undirected=["ab", "by", "yx", "xa", "yz"], kind="undirected")


def table(n=400, seed=0):
    rng = np.random.default_rng(seed)
    a = rng.integers(3, size=n)
    b = rng.random(n) < 0.25 + 0.2 * a
    x = 10 + 2 * a + rng.normal(size=n)
    y = 0.5 * x + 2 * b + rng.normal(size=n)
    labels = np.array(["low", "mid", "top"])
    return pd.DataFrame({"a": labels[a], "b": b, "x": x, "y": y, "z": y + rng.normal(size=n)})


def levels(n=400):
    frame = table(n)
    return frame.assign(**{c: pd.qcut(frame[c], 3, labels=list("pqr")) for c in "xyz"})


def measurements():
    noise = np.random.default_rng(1).normal(size=(2, 400))
    frame = table()
    return frame.assign(a=frame["x"] + noise[0], b=frame["y"] + noise[1])


CASES = {
    "gaussian": (measurements, DAG),
    "discrete": (levels, DAG),
    "mixed": (table, eg.Graph(directed=[("a", "x"), ("x", "y"), ("y", "b"), ("y", "z")])),
    "additive": (table, DAG),
    "conditional-gaussian": (table, DAG),
    "gaussian, undirected": (measurements, CYCLE),
    "discrete, undirected": (levels, CYCLE),
    "homogeneous": (table, CYCLE),
    "heterogeneous": (table, CYCLE),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    make, graph = CASES[request.param]
    return make(), eg.fit(make(), graph, request.param.partition(",")[0])


def test_the_rows_likelihoods_add_up_to_the_fit(case):
    frame, model = case
    assert model.log_likelihood(frame).sum() == pytest.approx(model.loglik, abs=1e-3)


def test_samples_look_like_the_data(case):
    frame, model = case
    drawn = model.sample(40_000, seed=1)
    assert list(drawn) == list(frame)
    numbers, expected = (pd.get_dummies(each).astype(float) for each in (drawn, frame))
    assert numbers.mean().to_numpy() == pytest.approx(expected.mean().to_numpy(), abs=0.06)
    assert numbers.std().to_numpy() == pytest.approx(expected.std().to_numpy(), rel=0.1)
    assert model.sample(9, seed=2).equals(model.sample(9, seed=2))
    assert len(model.sample(0)) == len(model.predict(frame[:0], "y")) == 0


def test_a_saved_model_is_the_same(case, tmp_path):
    frame, model = case
    model.write(tmp_path / "model.json")
    loaded = eg.read_model(tmp_path / "model.json")
    assert (loaded.graph, loaded.family) == (model.graph, model.family)
    assert loaded.sample(50).equals(model.sample(50))
    assert loaded.log_likelihood(frame).equals(model.log_likelihood(frame))
    if model.graph.kind == "dag":
        assert loaded.parameters.equals(model.parameters)


def test_a_missing_cell_is_integrated_out(case):
    frame, model = case
    row = frame.iloc[[3]]
    if frame["y"].dtype == float:
        grid = np.linspace(-5, 20, 2001)
        heights = np.exp(model.log_likelihood(row.iloc[[0] * len(grid)].assign(y=grid)))
        total = integrate.trapezoid(heights, grid)
        expected = [integrate.trapezoid(heights * grid, grid) / total]
    else:
        heights = np.exp(model.log_likelihood(row.iloc[[0] * 3].assign(y=list("pqr"))))
        total, expected = heights.sum(), heights.to_numpy() / heights.sum()
    assert model.log_likelihood(row.assign(y=np.nan)).item() == pytest.approx(math.log(total))
    assert model.predict(row, "y").to_numpy().ravel() == pytest.approx(expected, abs=1e-6)


def test_predictions_from_little_match_a_large_sample(case):
    frame, model = case
    drawn, seen = model.sample(200_000), frame["z"].iloc[0]
    near = (drawn["z"] - seen).abs() < 0.1 if frame["z"].dtype == float else drawn["z"] == seen
    expected = pd.get_dummies(drawn.loc[near, ["x"]]).astype(float).mean()
    predicted = model.predict({"z": [seen]}, "x").to_numpy().ravel()
    assert predicted == pytest.approx(expected.to_numpy(), abs=0.05)
    density = near.mean() / (0.2 if frame["z"].dtype == float else 1)
    assert math.exp(model.log_likelihood({"z": [seen]}).item()) == pytest.approx(density, rel=0.06)


def test_every_pattern_of_missing_levels_is_exact():
    model = eg.fit(levels(), DAG, "discrete")
    own = {name: levels()[name].unique() for name in "abxyz"}
    joint = pd.DataFrame(itertools.product(*own.values()), columns=list(own))
    chances = np.exp(model.log_likelihood(joint))
    gaps = np.array(list(itertools.product([False, True], repeat=5)))
    rows = levels()[:32].mask(gaps)
    agree = [((joint == row) | row.isna()).all(axis=1) for _, row in rows.iterrows()]
    expected = np.log([chances[each].sum() for each in agree])
    assert model.log_likelihood(rows).to_numpy() == pytest.approx(expected, abs=1e-9)


def test_a_gaussian_model_is_a_multivariate_normal():
    frame = measurements()
    model = eg.fit(frame, CYCLE, "gaussian")
    kept = ["b", "z"]
    normal = stats.multivariate_normal(frame[kept].mean(), model.covariance.loc[kept, kept])
    assert model.log_likelihood(frame[kept]).to_numpy() == pytest.approx(normal.logpdf(frame[kept]))


def test_a_column_that_its_child_all_but_copies_is_predicted_closely():
    frame = table().assign(z=lambda t: t["y"] + np.random.default_rng(2).normal(0, 0.01, len(t)))
    assert (eg.fit(frame, DAG, "mixed").predict(frame, "y") - frame["y"]).std() < 0.011


def test_an_intervention_cuts_the_arrows_into_a_node():
    model = eg.fit(table(4000), DAG, "mixed")
    plain, low, high = (model.sample(5000, do=do) for do in ({}, {"x": 0}, {"x": 2}))
    assert low[["a", "b"]].equals(plain[["a", "b"]])
    assert (high["z"] - low["z"]).to_numpy() == pytest.approx(1, abs=0.06)
    assert set(model.sample(20, do={"a": "top"})["a"]) == {"top"}


def test_rows_come_from_a_file_and_keep_their_labels(tmp_path):
    frame = table().set_axis(range(100, 500))
    model = eg.fit(frame, DAG, "mixed")
    frame.loc[100, ["a", "x"]] = None
    frame.to_csv(tmp_path / "rows.csv", index=False, na_rep="NA")
    expected = model.log_likelihood(frame)
    assert expected.index.equals(frame.index)
    assert model.log_likelihood(tmp_path / "rows.csv").to_numpy() == pytest.approx(expected)


def test_evidence_that_the_model_rules_out_still_gives_a_prediction():
    frame = pd.DataFrame({"a": list("uuvv"), "b": list("uuvv"), "c": list("uuvv")})
    model = eg.fit(frame, eg.Graph(directed=["ab", "bc"]), "discrete")
    row = {"a": ["u"], "c": ["v"]}
    assert model.log_likelihood(row).item() == -math.inf
    assert model.predict(row, "b").to_numpy().ravel() == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda m: m.predict(table().assign(a="huge"), "y"), "level 'huge' of 'a'"),
        (lambda m: m.sample(5, do={"a": "huge"}), "level 'huge' of 'a'"),
        (lambda m: m.sample(5, do={"x": "huge"}), "'x' is a measurement"),
        (lambda m: m.sample(5, do={"w": 1}), "do names 'w'"),
        (lambda m: m.sample(-1), "n must be"),
        (lambda m: m.predict(table(), "w"), "target names 'w'"),
        (lambda m: m.predict(table().rename(columns={"x": "X"}), "y"), "no column 'x'.*'X'"),
        (lambda m: m.log_likelihood({"w": [1]}), "none of the model's columns"),
        (lambda m: m.log_likelihood({"x": ["tall"]}), "tall"),
        (lambda m: m.write("model.txt"), ".json or .bif"),
        (lambda m: m.write("model.bif"), "only discrete"),
        (lambda _: eg.fit(levels(), CYCLE).sample(5, do={"a": "low"}), "undirected"),
    ],
)
def test_bad_input_is_named(use, message):
    with pytest.raises(eg.EvographError, match=message):
        use(eg.fit(table(), DAG, "mixed"))


def test_a_fit_to_covariances_draws_centred_rows_and_takes_none():
    frame = measurements()
    model = eg.fit(eg.Dataset.from_covariance(frame.cov(), 400), DAG)
    assert model.sample(20_000).mean().abs().max() < 0.06
    with pytest.raises(eg.EvographError, match="no means"):
        model.predict(frame, "y")
