import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evograph as eg
from evograph.cli import main
from tests.reference import REFERENCE, needs_reference

FORK = eg.Graph(directed=["zx", "zy", "xy"])


def confounded(n=500, seed=0):
    z, a, b = np.random.default_rng(seed).normal(size=(3, n))
    return pd.DataFrame({"z": z, "x": z + a, "y": 2 * (z + a) + 3 * z + b})


def test_an_effect_is_the_adjusted_regression_with_hc3_errors():
    frame = confounded()
    design = np.column_stack([frame["x"], frame["z"], np.ones(500)])
    pulls = np.linalg.pinv(design)
    slopes = pulls @ frame["y"]
    residuals = (frame["y"] - design @ slopes) / (1 - np.diag(design @ pulls))
    margin = stats.t.ppf(0.95, 497) * np.linalg.norm(pulls[0] * residuals)
    (found,) = eg.effect(frame, FORK, "x", "y", confidence=0.9).itertuples()
    assert (found.estimate, found.high - found.estimate) == pytest.approx((slopes[0], margin))
    assert (found.adjusted_for, found.weight, found.change) == (("z",), 1, "+1")
    matrix = eg.Dataset.from_covariance(frame.cov(), 500)
    assert eg.effect(matrix, FORK, "x", "y")["estimate"].item() == pytest.approx(slopes[0])


def test_open_directions_give_every_answer_with_its_weight():
    frame = confounded()
    answers = eg.effect(frame, eg.to_pattern(FORK), "x", "y")
    # Of the six orders, three put y before x, and one puts z before both.
    weights = dict(zip(answers["adjusted_for"], answers["weight"], strict=True))
    assert weights == pytest.approx({None: 3 / 6, (): 2 / 6, ("z",): 1 / 6})
    assert answers["estimate"].tolist() == pytest.approx([0, 3.5, 2], abs=0.2)
    sampled = eg.effect(frame, eg.learn_dag(frame, score="bic"), "x", "y")
    assert sampled["weight"].tolist() == pytest.approx(answers["weight"].tolist(), abs=0.07)
    known = eg.learn_dag(frame, knowledge=eg.Knowledge(tiers=[["z"], ["x"], ["y"]]))
    assert eg.effect(frame, known, "x", "y")["adjusted_for"].tolist() == [("z",)]


@pytest.mark.parametrize("family", ["discrete", "mixed"])
def test_effects_among_categories_match_a_simulated_intervention(family):
    rng, n = np.random.default_rng(0), 6000
    z = rng.normal(size=n)
    x = (np.outer(z, [0, 1, -1]) + rng.gumbel(size=(n, 3))).argmax(axis=1)
    y = (np.outer(z + x, [0, 0.5, 1]) + rng.gumbel(size=(n, 3))).argmax(axis=1)
    frame = pd.DataFrame({"z": z, "x": np.array(list("abc"))[x], "y": np.array(list("uvw"))[y]})
    frame["z"] = z if family == "mixed" else np.where(z > 0, "high", "low")
    model = eg.fit(frame, FORK, family)
    shares = {
        level: model.sample(10**5, do={"x": level})["y"].value_counts(normalize=True)
        for level in "abc"
    }
    answers = eg.effect(frame, model, "x", "y")
    assert answers["change"].tolist() == ["a -> b"] * 3 + ["a -> c"] * 3
    expected = [shares[to][level] - shares["a"][level] for to in "bc" for level in "uvw"]
    assert answers["estimate"].tolist() == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("is_binary", [False, True])
def test_intervals_are_as_wide_as_the_estimates_vary(is_binary):
    tables = (confounded(200, seed) for seed in range(150))
    noise = np.random.default_rng(0).logistic(size=(150, 200))
    if is_binary:
        tables = (t.assign(y=t["y"] / 5 + e > 0) for t, e in zip(tables, noise, strict=True))
    model = eg.fit(confounded().assign(y=lambda t: t["y"] > 0 if is_binary else t["y"]), FORK)
    found = pd.concat(eg.effect(table, model, "x", "y") for table in tables)
    error = (found["high"] - found["low"]).mean() / 2 / 1.96
    assert error == pytest.approx(found["estimate"].std(), rel=0.15)


def test_missing_cells_are_imputed():
    frame = confounded(2000).assign(
        y=lambda t: t["y"] + 3 * np.random.default_rng(1).normal(size=2000)
    )
    whole = eg.effect(frame, FORK, "x", "y").iloc[0]
    frame["z"] = frame["z"].mask((frame["y"].abs() > 3) & (frame.index % 4 > 0))
    found = eg.effect(frame, FORK, "x", "y").iloc[0]
    assert found["low"] < 2 < found["high"]
    assert found["high"] - found["low"] > whole["high"] - whole["low"]
    assert eg.effect(frame, FORK, "x", "y", missing="drop")["high"].item() < 2


def test_a_frequency_table_gives_the_answer_of_its_rows():
    rows = (confounded(900) + np.random.default_rng(1).normal(size=(900, 3)) > 0).astype(int)
    expected = eg.effect(rows, FORK, "x", "y")
    found = eg.effect(rows.value_counts().reset_index(), FORK, "x", "y")
    pd.testing.assert_frame_equal(found, expected)


@needs_reference
def test_quitting_smoking_adds_about_three_and_a_half_kilograms():
    frame = pd.read_csv(REFERENCE.parent / "yardstick" / "real" / "nhefs.csv")
    knowledge = eg.Knowledge(tiers=[list(frame.columns[2:]), ["qsmk"], ["wt82_71"]])
    answers = eg.effect(frame, eg.learn_dag(frame, knowledge=knowledge), "qsmk", "wt82_71")
    assert answers["estimate"] @ answers["weight"] == pytest.approx(3.4, abs=0.3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((FORK, "x", "w"), "outcome names 'w'"),
        ((FORK, "x", "x"), "both"),
        ((FORK, "same", "y"), "set aside as constant"),
        ((eg.Graph(undirected=["xy"], kind="undirected"), "x", "y"), "undirected"),
        ((eg.Graph(directed=["wx", "wy", "xy"]), "x", "y"), "'w', which is not a column"),
    ],
)
def test_a_bad_question_is_refused(arguments, message):
    with pytest.raises(eg.EvographError, match=message):
        eg.effect(confounded().assign(same=1), *arguments)


def test_the_command_prints_a_sentence(tmp_path, capsys):
    confounded().to_csv(table := tmp_path / "table.csv", index=False)
    FORK.write(graph := tmp_path / "graph.dot")
    assert main(["effect", str(table), "x", "y", "--graph", str(graph)]) == 0
    estimate = eg.effect(confounded(), FORK, "x", "y")["estimate"].item()
    printed = capsys.readouterr().out
    assert printed.startswith(f"Raising 'x' by 1 changes 'y' by +{str(estimate)[:3]}")
    assert "adjusted for 'z'" in printed
    assert main(["effect", str(table), "x", "y", "--tiers", "z < x < y"]) == 0
    assert capsys.readouterr().out == printed
    assert main(["effect", str(table), "x", "y"]) == 0
    assert "%: 'x' has no effect on 'y'." in capsys.readouterr().out


@pytest.mark.parametrize("simulate", [eg.simulate_linear, eg.simulate_discrete])
def test_independences_hold_in_the_true_graph_and_find_a_missed_edge(simulate):
    dag = eg.random_dag(14, 2, seed=2)
    frame = simulate(dag, 2000, seed=2)
    tests = eg.independences(frame, dag)
    assert len(tests) == 14 * 13 // 2 - dag.n_edges
    assert tests["p_holm"].min() > 0.05
    assert stats.kstest(tests["p_value"], "uniform").pvalue > 0.001
    worst = eg.independences(frame, eg.Graph(dag.nodes, dag.directed[1:])).iloc[0]
    assert {worst["a"], worst["b"]} == set(dag.directed[0])


def test_independences_of_a_covariance_matrix_are_those_of_its_rows():
    frame, chain = confounded(), eg.Graph(directed=["zx", "xy"])
    matrix = eg.Dataset.from_covariance(frame.cov(), 500)
    found, expected = (eg.independences(data, chain)["correlation"] for data in (matrix, frame))
    assert found.item() == pytest.approx(expected.item())
