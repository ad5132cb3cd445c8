import numpy as np
import pytest
from scipy.stats import multivariate_t

import evograph as eg
from evograph import BDeu, BGe
from evograph.models.simulation.dags import simulate_discrete
from tests.dag_cases import graph_score, make_score, one_by_one, scanned, small_families

FRAME = eg.simulate_linear(eg.random_dag(5, 3), 40, standardise=False) * [1, 10, 0.1, 3, 1]


def complete(names):
    return eg.Graph(directed=[(a, b) for i, b in enumerate(names) for a in names[:i]])


def test_bge_of_a_complete_dag_is_a_product_of_predictive_densities():
    rows, size, weight, df = FRAME.to_numpy(), FRAME.shape[1], 3.0, 9.0
    mean, scale = rows.mean(axis=0), np.eye(size) * weight * (df - size - 1) / (weight + 1)
    prior, log_evidence = BGe(weight, df), 0.0
    for row in rows:
        shape = scale * (weight + 1) / (weight * (df - size + 1))
        log_evidence += multivariate_t(mean, shape, df - size + 1).logpdf(row)
        scale = scale + np.outer(row - mean, row - mean) * weight / (weight + 1)
        mean, weight, df = (weight * mean + row) / (weight + 1), weight + 1, df + 1
    value = graph_score(FRAME, complete(list(FRAME)), score=prior)
    assert value == pytest.approx(-2 * log_evidence, abs=1e-7)


@pytest.mark.parametrize(
    ("name", "frame"), [("bge", FRAME), ("bdeu", simulate_discrete(eg.random_dag(5), 100))]
)
def test_equivalent_dags_tie(name, frame):
    forwards, backwards = complete(list(frame)[:3]), complete(list(frame)[2::-1])
    expected = graph_score(frame, backwards, score=name)
    assert graph_score(frame, forwards, score=name) == pytest.approx(expected, abs=1e-8)


def test_a_bge_scan_matches_one_score_for_each_change():
    score = make_score(FRAME, "bge")
    for family in small_families(list(FRAME), 3):
        for got, expected in zip(scanned(score, *family), one_by_one(score, *family), strict=True):
            assert got == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("name", "frame"), [("bge", FRAME), ("bdeu", simulate_discrete(eg.random_dag(7, 3), 300))]
)
def test_the_search_matches_the_exact_one(name, frame):
    best = eg.learn_dag(frame, score=name, algorithm="exact").score
    assert eg.learn_dag(frame, score=name).score == pytest.approx(best, abs=1e-6)


def test_improper_priors_are_refused():
    with pytest.raises(eg.EvographError, match="sample_size"):
        BDeu(0)
    with pytest.raises(eg.EvographError, match="mean_sample_size"):
        BGe(-1)
    with pytest.raises(eg.EvographError, match="must exceed 6"):
        eg.learn_dag(FRAME, score=BGe(wishart_df=6))
