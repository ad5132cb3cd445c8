import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evograph as eg
from evograph.families.adaptive.adaptation import adapt
from evograph.families.adaptive.wild import find_codes
from recipes.benchmarks import flaws, tables


def adjacencies(graph):
    return {frozenset(pair) for pair in graph.pairs}


def links(*pairs):
    return set(map(frozenset, pairs))


def chain(n=1500, seed=0, weight=0.75):
    values = np.random.default_rng(seed).normal(size=(n, 3))
    for column in (1, 2):
        values[:, column] = (
            weight * values[:, column - 1] + (1 - weight**2) ** 0.5 * values[:, column]
        )
    return pd.DataFrame(values, columns=list("xyz"))


@pytest.mark.parametrize("kind", tables.KINDS)
def test_each_kind_of_flaw_leaves_few_wrong_adjacencies(kind):
    frame, truth = tables.table(kind, 7, p=10, n=800)
    before = frame.copy()
    true = links(*frame.columns.to_numpy()[np.argwhere(truth)])
    assert len(adjacencies(eg.learn_dag(frame).dag) ^ true) <= 2 < len(true) / 3
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
def test_a_clean_table_gets_the_gaussian_score(learn):
    assert learn(eg.example()).score == learn(eg.example(), family="gaussian").score


def test_interactions_get_tables_and_their_missing_cells_are_filled():
    a, b, noise = np.random.default_rng(0).random((3, 600)) < [[0.5], [0.4], [0.05]]
    frame = pd.DataFrame({"a": a, "b": b, "c": a ^ b ^ noise}).astype(float)
    assert eg.learn_dag(frame).score == eg.learn_dag(frame, family="discrete").score
    frame = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.1).dropna(how="all")
    result = eg.learn_dag(frame)
    assert result.reading.has_tables
    assert (result.dag.n_edges, result.data.n) == (2, len(frame))


@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
@pytest.mark.parametrize(
    "flaw",
    [
        lambda f: f.assign(y=np.digitize(f.y, [-0.6, 0.6])),
        lambda f: f.assign(y=f.y.clip(0)),
        lambda f: f.assign(
            y=f.y.mask(np.random.default_rng(1).random(len(f)) < 0.3 + 0.3 * (f.x > 0))
        ),
        lambda f: f.assign(y=np.exp(2 * f.y)),
    ],
    ids=["rating", "floor", "missing at random", "skewed"],
)
def test_a_flawed_mediator_still_separates(learn, flaw):
    frame = flaw(chain())
    found = learn(frame)
    assert adjacencies(found.graph) == links("xy", "yz")
    assert eg.learn_dag(frame.fillna(0), family="gaussian", discrete=[]).dag.n_edges == 3


def test_latent_correlations_are_those_behind_the_ratings():
    frame = chain(4000)
    summary = adapt(eg.Dataset(frame.apply(np.digitize, bins=[-1, 0, 0.7]))).data.summary
    expected = frame[list(summary.names)].corr()
    np.testing.assert_allclose(summary.correlation, expected, atol=0.02)


def test_a_yes_no_cause_acts_itself():
    rng = np.random.default_rng(0)
    treated = rng.integers(2, size=2000)
    frame = pd.DataFrame({name: treated + rng.normal(size=2000) for name in "xyz"}).assign(
        t=treated
    )
    result = eg.learn_dag(frame)
    assert result.reading.scales["t"] == "levels"
    assert adjacencies(result.dag) == links("tx", "ty", "tz")


def test_the_score_tells_codes_from_ratings_unless_overruled():
    rng = np.random.default_rng(0)
    code = rng.integers(5, size=600)
    frame = pd.DataFrame(
        {"code": code, "x": np.array([0, 1, -1, 1, 0])[code] + rng.normal(size=600)}
    )
    frame["rating"] = np.digitize(frame.x + rng.normal(size=600), [-1, 0, 1])
    result = eg.learn_dag(frame)
    assert (result.reading.scales["code"], result.reading.scales["rating"]) == ("levels", "latent")
    assert adjacencies(result.dag) == links(("code", "x"), ("x", "rating"))
    scales = eg.learn_dag(frame, ordinal=["code"], discrete=["rating"]).reading.scales
    assert scales["code"] != "levels" == scales["rating"]


@pytest.mark.parametrize(
    "effect",
    [lambda x, rng: x**2 + rng.normal(size=800), lambda x, rng: x + rng.exponential(size=800)],
)
def test_a_curve_or_skewed_noise_gives_the_direction(effect):
    rng = np.random.default_rng(0)
    cause = rng.uniform(-2, 2, 800)
    result = eg.learn_dag({"b": cause, "a": effect(cause, rng)})
    assert list(result.dag.directed) == [("b", "a")]


def test_skewed_noise_invents_no_curve():
    noise = np.random.default_rng(0).exponential(size=(800, 3))
    model = eg.dag_problem(noise.cumsum(axis=1)).score
    assert set(model.reading.scales.values()) == {"values"}
    assert model.reading.has_shape
    assert not model.reading.curved


def test_wild_cells_and_codes_are_listed_and_saved(tmp_path):
    frame = chain(400).set_axis([f"r{k}" for k in range(400)])
    frame.loc["r5", "x"], frame.loc[["r7", "r9"], "z"] = 40.5, -999
    result = eg.learn_dag(frame)
    assert result.reading.discounted.to_numpy().tolist() == [["r5", "x", 40.5]]
    assert result.reading.codes == {"z": [-999]}
    assert "40.5 in 'x' (row r5)" in str(result)
    assert adjacencies(result.dag) == links("xy", "yz")
    result.save(tmp_path / "r.json")
    assert eg.Result.load(tmp_path / "r.json").reading == result.reading


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([1, 2, 3, 4, 5, 9], [9]),
        ([-1, 1, 2, 3, 4, 5, 98, 99], [-1, 98, 99]),
        ([-1, 0, 1], []),
        ([4, 6, 8], []),
        ([90, 93, 96, 99], []),
        ([-999, 0.5, 1.7, 2.2], [-999]),
    ],
)
def test_codes(values, codes):
    values = np.array(values, float)
    assert sorted(values[find_codes(values, np.full(len(values), 20.0))]) == codes


@pytest.mark.parametrize(
    "frame",
    [
        np.random.default_rng(0).normal(size=(200, 8)) * np.r_[10, np.ones(199)][:, None],
        np.random.default_rng(0).normal(5, 1, (200, 8)) * np.r_[10, np.ones(199)][:, None],
        np.random.default_rng(0).lognormal(0, 1.5, (300, 60)),
        np.random.default_rng(0).random((1000, 40)) < 0.006,
        np.random.default_rng(0).normal(size=(10, 200)),
    ],
    ids=["one row times ten", "the same off centre", "lognormal", "rare", "ten rows"],
)
def test_independent_columns_get_almost_no_edges(frame):
    most = 1 + frame.shape[1] // 50
    assert eg.learn_dag(frame).dag.n_edges <= most
    assert eg.learn_undirected(frame).graph.n_edges <= most


@pytest.mark.parametrize("family", [None, "gaussian"])
def test_ten_rows_are_no_dense_graph_in_any_family(family):
    assert (
        eg.learn_dag(np.random.default_rng(1).normal(size=(10, 200)), family=family).dag.n_edges < 5
    )


@pytest.mark.parametrize("family", [None, "mixed", "additive", "conditional-gaussian"])
@pytest.mark.parametrize("spread", [300, 1000])
def test_a_rounded_multiple_keeps_its_edge(family, spread):
    rng = np.random.default_rng(0)
    net = rng.normal(10 * spread, spread, 300).round(2)
    frame = {"net": net, "gross": (1.19 * net).round(2), "shop": rng.choice(list("abc"), 300)}
    assert adjacencies(eg.learn_dag(frame, family=family).dag) == links(("net", "gross"))


@pytest.mark.parametrize("family", [None, "discrete"])
def test_one_off_answers_do_not_erase_an_edge(family):
    frame = (chain(300, weight=0.55)[["x", "y"]] > 0).map({True: "yes", False: "no"}.get)
    frame.loc[:2, "x"], frame.loc[3:5, "y"] = ["maybe", "dunno", "later"], ["what", "maybe", "hm"]
    result = eg.learn_dag(frame, family=family)
    assert result.dag.n_edges == 1
    assert "'dunno'" in str(result)


@pytest.mark.parametrize(
    ("learn", "family"),
    [(eg.learn_dag, "conditional-gaussian"), (eg.learn_undirected, "heterogeneous")],
)
def test_a_level_with_one_row_does_not_erase_an_edge(learn, family):
    frame = chain(300).assign(x=lambda f: np.where(f.x > 0, "a", "b"))
    frame.loc[0, "x"] = "c"
    assert frozenset("xy") in adjacencies(learn(frame, family=family, score="bic").graph)


@settings(max_examples=4)
@given(seed=st.integers(0, 50))
def test_the_layout_and_the_units_change_nothing(seed):
    frame = tables.table("everything", seed, p=6, n=200)[0]
    other = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    other = other.apply(lambda column: column if column.nunique() <= 10 else 8 * column)
    assert eg.learn_dag(other).score == pytest.approx(eg.learn_dag(frame).score, abs=1e-3)


def test_a_frequency_table_is_read_like_its_rows():
    frame = chain(3000).apply(np.digitize, bins=[-1, 0, 0.7])
    result = eg.learn_dag(frame.value_counts().reset_index())
    assert set(result.reading.scales.values()) == {"latent"}
    assert adjacencies(result.dag) == links("xy", "yz")


@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
def test_stability_knowledge_and_studies_take_missing_cells(learn):
    frame = flaws.table("categories", 3, p=5, n=150)[0]
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    result = learn(frame, knowledge=eg.Knowledge(required=[("v0", "v1")]))
    assert sum(eg.edge_stability(result, 3).counts("v0", "v1")) == 3
    study = eg.run_study({"e": "elitist"}, result.problem, seeds=1, budget=eg.Stop(evaluations=60))
    assert np.isfinite(study.runs["score"]).all()
