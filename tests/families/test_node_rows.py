import math
import pickle

import numpy as np
import pandas as pd
import pytest

import evograph as eg
from tests.dag_cases import make_score, scanned, small_families, terms
from tests.reference import REFERENCE, reference_cases

DAG = eg.Graph("abcd", [("a", "b"), ("a", "c"), ("b", "d"), ("c", "d")])
CONTINUOUS, DISCRETE = eg.simulate_linear(DAG, 300), eg.simulate_discrete(DAG, 300, levels=2)
MIXED = eg.simulate_mixed(DAG, 300, discrete=["a", "b"])
LEFT_OUT = {"b": np.arange(300) < 90, "c": np.arange(300) < 90, "d": np.arange(300) % 3 == 0}


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (CONTINUOUS, {}),
        (CONTINUOUS, {"score": "bge"}),
        (DISCRETE, {}),
        (DISCRETE, {"score": "bdeu"}),
        *((MIXED, {"family": name}) for name in ("mixed", "additive", "conditional-gaussian")),
    ],
)
def test_a_node_scores_as_on_a_table_of_its_own_rows(frame, options):
    score = pickle.loads(pickle.dumps(make_score(eg.Dataset(frame).excluding(LEFT_OUT), **options)))
    alone = {node: make_score(frame[~rows], **options) for node, rows in LEFT_OUT.items()}
    alone["a"] = make_score(frame, **options)
    for node, parents in small_families("abcd"):
        expected = terms(alone[node], node, parents)
        assert terms(score, node, parents) == pytest.approx(expected, abs=1e-3)
    for node, own in alone.items():
        own.parameter_cost = score.parameter_cost
        (value, gains, _), expected = scanned(score, node, []), scanned(own, node, [])
        assert (value, gains.keys()) == (pytest.approx(expected[0], abs=1e-3), expected[1].keys())


def test_a_fit_uses_each_nodes_rows():
    whole = eg.fit(eg.Dataset(MIXED).excluding(LEFT_OUT), DAG).parameters
    for node, rows in LEFT_OUT.items():
        own = eg.fit(MIXED[~rows], DAG).parameters
        expected = own.estimate[own.node == node].tolist()
        assert whole.estimate[whole.node == node].tolist() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "case", reference_cases("interventions/cases.json", "cases"), ids=lambda c: c and c["name"]
)
def test_interventional_scores_match_the_reference(case):
    frame = pd.read_csv(REFERENCE / "interventions" / case["table"])
    conditions = frame.pop("environment")
    was_set = {node: [node in case["targets"][c] for c in conditions] for node in frame}
    problem = eg.dag_problem(eg.Dataset(frame).excluding(was_set), score="bic")
    scores = problem.score.local_scores(problem.space.encode(eg.Graph(directed=case["dag"])))
    for node, value in zip(problem.dataset.names, scores, strict=True):
        # The reference leaves out log(2 pi) in each row, and the penalty of the variance.
        constants = was_set[node].count(False) * math.log(2 * math.pi) + math.log(len(frame))
        assert (constants - value) / 2 == pytest.approx(case["local_scores"][node], abs=1e-6)


def test_an_experiment_directs_an_edge():
    rng, was_set = np.random.default_rng(0), np.arange(400) < 200
    x = rng.normal(size=400)
    frame = pd.DataFrame({"x": x, "y": rng.normal(np.where(was_set, 2, x))})
    result = eg.learn_dag(eg.Dataset(frame).excluding({"y": was_set}), score="bic")
    assert result.graph.directed == (("x", "y"),)


def test_exclusions_follow_a_resample_and_change_the_fingerprint():
    plain = eg.Dataset(CONTINUOUS)
    fingerprint, dataset = plain.fingerprint, plain.excluding(LEFT_OUT)
    assert dataset.fingerprint != fingerprint == plain.excluding({"a": [0] * 300}).fingerprint
    assert dataset.resampled(np.arange(300) % 2).rows_for(dataset.names.index("b")).n == 105


@pytest.mark.parametrize(
    ("rows", "message"),
    [({"z": [0] * 300}, "'z'"), ({"a": [0]}, "needs 300"), ({"a": [1] * 300}, "left for 'a'")],
)
def test_bad_exclusions_are_refused(rows, message):
    with pytest.raises(eg.EvographError, match=message):
        eg.Dataset(CONTINUOUS).excluding(rows)


def test_an_undirected_graph_refuses_exclusions():
    with pytest.raises(eg.EvographError, match="same rows"):
        eg.learn_undirected(eg.Dataset(CONTINUOUS).excluding(LEFT_OUT), family="gaussian")


@pytest.mark.parametrize("family", ["mixed", "additive", "conditional-gaussian"])
def test_a_level_may_be_absent_from_a_nodes_rows(family):
    kept = (MIXED.a != MIXED.a[0]).to_numpy()
    dataset = eg.Dataset(MIXED).excluding({"b": ~kept, "c": ~kept})
    result = eg.learn_dag(dataset, family=family)
    assert np.isfinite(result.score)
    fit = terms(result.problem.score, "c", ["a"])[0]
    assert fit == pytest.approx(eg.fit(dataset, DAG, family).nodes.loglik["c"] * -2)
    means = MIXED.c[kept].groupby(MIXED.a[kept], observed=True)
    if family != "conditional-gaussian":
        variance = np.mean((MIXED.c[kept] - means.transform("mean")) ** 2)
        assert fit == pytest.approx(kept.sum() * (1 + math.log(2 * math.pi * variance)))
