import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree

import evograph as eg
from evograph import BDeu, BGe
from evograph.families.family import Family
from evograph.families.registry import FAMILIES
from evograph.models.simulation.dags import simulate_mixed
from evograph.scores.dag.score import DagScore
from tests.dag_cases import graph_score, make_score
from tests.reference import REFERENCE, reference_cases

CASES = reference_cases("dag/dag_scores.json", "datasets")
PRIORS = {
    "bdeu_iss1": "bdeu",
    "bdeu_iss10": BDeu(sample_size=10),
    "bge": "bge",
    "bge_iss_mu10_iss_w20": BGe(mean_sample_size=10, wishart_df=20),
}
MIXED = simulate_mixed(eg.Graph("abcd", [("a", "c"), ("c", "b")]), 200, discrete=["a", "b"])


def load(case):
    frame = pd.read_csv(REFERENCE / "dag" / case["file"], sep=case["separator"])[case["variables"]]
    discrete = [name for name in case["variables"] if name not in case["continuous"]]
    family = "conditional-gaussian" if case["kind"] == "mixed" else None
    return eg.Dataset(frame, discrete=discrete), family


@pytest.mark.parametrize("case", CASES, ids=lambda case: case and case["name"])
def test_scores_match_the_reference(case):
    dataset, family = load(case)
    for dag in case["dags"]:
        graph = eg.Graph(directed=dag["arcs"])
        model = eg.fit(dataset, graph, family)
        assert model.n_params == dag["nparams"]
        assert model.loglik == pytest.approx(dag["loglik"], abs=1e-6, rel=0)
        for node, terms in dag.get("by_node", {}).items():
            assert model.nodes.loglik[node] == pytest.approx(terms["loglik"], abs=1e-6, rel=0)
        for name in ("bic", "aic"):
            expected = pytest.approx(dag[name], abs=1e-6, rel=0)
            assert getattr(model, name) == expected
            assert graph_score(dataset, graph, score=name, family=family) == expected
        for key in PRIORS.keys() & dag["bnlearn"].keys():
            expected = pytest.approx(dag["bnlearn"][key], abs=1e-6, rel=0)
            assert graph_score(dataset, graph, score=PRIORS[key]) / -2 == expected


def has_optimum(case):
    return not isinstance(case, dict) or case["dags"][-1]["name"] == "bic_optimum"


@pytest.mark.parametrize("case", [*filter(has_optimum, CASES)], ids=lambda c: c and c["name"])
def test_every_seed_finds_the_optimum(case):
    dataset, family = load(case)
    scores = [eg.learn_dag(dataset, score="bic", family=family, seed=s).score for s in range(20)]
    assert scores == pytest.approx([case["dags"][-1]["bic"]] * 20, abs=1e-5, rel=0)


@pytest.mark.parametrize(
    ("columns", "family"), [("ab", "discrete"), ("cd", "gaussian"), ("abcd", "mixed")]
)
def test_the_columns_choose_the_family(columns, family):
    assert make_score(MIXED[list(columns)]).family == family


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "gaussian"}, "discrete columns '[ab]', '[ab]'"),
        ({"family": "discrete"}, "continuous columns '[cd]', '[cd]'"),
        ({"family": "homogeneous"}, "Choose from .*'conditional-gaussian'"),
        ({"score": "k2"}, "Choose from .*'bdeu', 'bge'"),
        ({"score": 3}, "Unknown score 3"),
        ({"score": "bdeu"}, "BDeu cannot model the continuous"),
        ({"score": "bge"}, "BGe cannot model the discrete"),
        ({"score": "bdeu", "penalty": 2}, "no complexity term"),
        ({"score": "bge", "family": "additive"}, "does not go with the family 'additive'"),
    ],
)
def test_unsuitable_options_are_refused(options, message):
    with pytest.raises(eg.EvographError, match=message):
        eg.learn_dag(MIXED, **options)


def test_a_covariance_matrix_has_no_curves():
    with pytest.raises(eg.EvographError, match="needs the rows"):
        eg.learn_dag(eg.Dataset.from_covariance(np.eye(3), 50), family="additive")


@pytest.mark.parametrize("family", ["mixed", "conditional-gaussian", "additive"])
def test_results_ignore_column_order_and_units(family):
    frame = simulate_mixed(eg.random_dag(6, seed=2), 300, seed=2)
    changed = frame.iloc[:, ::-1].apply(lambda x: x if x.dtype == "category" else 1e4 * x + 7e5)
    assert eg.learn_dag(frame, family=family).dag == eg.learn_dag(changed, family=family).dag


@pytest.mark.parametrize("family", ["mixed", "conditional-gaussian", "additive"])
def test_the_default_search_matches_the_exact_one(family):
    frame = simulate_mixed(eg.random_dag(7, 3, seed=3), 400, seed=3)
    best = eg.learn_dag(frame, family=family, algorithm="exact").score
    assert eg.learn_dag(frame, family=family).score == pytest.approx(best, abs=1e-3)


class BestParentModel(NamedTuple):
    correlation: np.ndarray
    n: float

    def local_terms(self, node, parents):
        explained = 0.0
        for parent in parents:
            explained = max(explained, self.correlation[node, parent] ** 2)
        return self.n * math.log(1 - explained), 2.0 + len(parents)


class BestParentScore(DagScore):
    equivalent = False

    def build_model(self):
        return BestParentModel(np.array(self.dataset.correlation), float(self.dataset.n))


def test_a_new_family_is_a_model_a_score_and_a_name(monkeypatch):
    family = Family("best parent", {"continuous"}, {"dag": lambda _: BestParentScore})
    monkeypatch.setitem(FAMILIES, family.name, family)
    frame = eg.example()
    result = eg.learn_dag(frame, family="best parent", score="bic")
    tree = minimum_spanning_tree(np.log(1 - np.triu(frame.corr() ** 2, 1)))
    expected = {frozenset(frame.columns[list(pair)]) for pair in zip(*tree.nonzero(), strict=True)}
    assert set(map(frozenset, result.dag.directed)) == expected
    assert eg.fit(frame, result.dag, family="best parent").bic == pytest.approx(result.score)
    with pytest.raises(eg.EvographError, match="'best parent' cannot model the discrete"):
        eg.learn_dag(MIXED, family="best parent")


def test_a_family_can_be_the_default_under_one_criterion(monkeypatch):
    family = replace(FAMILIES["gaussian"], name="first", priors={}, default_under=["ebic"])
    monkeypatch.setattr("evograph.families.registry.FAMILIES", {"first": family} | FAMILIES)
    for problem in eg.dag_problem, eg.undirected_problem:
        assert problem(eg.example()).score.family == "first"
        assert problem(eg.example(), score="bic").score.family == "gaussian"
