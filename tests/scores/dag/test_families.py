import pandas as pd
import pytest

import evograph as eg
from evograph.scores.dag.bayesian import BDeu, BGe
from tests.reference import REFERENCE, reference_cases

CASES = reference_cases("dag/dag_scores.json", "datasets")
PRIORS = {
    "bdeu_iss1": "bdeu",
    "bdeu_iss10": BDeu(sample_size=10),
    "bge": "bge",
    "bge_iss_mu10_iss_w20": BGe(mean_sample_size=10, wishart_df=20),
}


def load(case):
    frame = pd.read_csv(REFERENCE / "dag" / case["file"], sep=case["separator"])[case["variables"]]
    discrete = [name for name in case["variables"] if name not in case["continuous"]]
    family = "conditional-gaussian" if case["kind"] == "mixed" else None
    return eg.Dataset(frame, discrete=discrete), family


def score_of(data, graph, **options):
    problem = eg.dag_problem(data, **options)
    return problem.score.evaluate(problem.space.encode(graph))[0]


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
            assert score_of(dataset, graph, score=name, family=family) == expected
        for key in PRIORS.keys() & dag["bnlearn"].keys():
            expected = pytest.approx(dag["bnlearn"][key], abs=1e-6, rel=0)
            assert score_of(dataset, graph, score=PRIORS[key]) / -2 == expected
