import tracemalloc
from itertools import combinations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import evograph as eg
from evograph.models.undirected import UndirectedModel
from evograph.scores.undirected.ascent import newton
from evograph.scores.undirected.fits import support
from tests.reference import reference_cases
from tests.undirected_cases import (
    FAMILIES,
    named_graph,
    random_rows,
    reference_data,
    reference_family,
    tangled_table,
)


@pytest.mark.parametrize(
    "case", reference_cases("undirected/undirected.json"), ids=lambda case: case and case["id"]
)
def test_reference_fits(case):
    graph = eg.Graph(undirected=case["edges"], kind="undirected")
    dataset, family = reference_data(case), reference_family(case)
    if case["mle"] == "unbounded":
        with pytest.raises(eg.EvographError, match="unbounded"):
            UndirectedModel(dataset, graph, family=family)
        return
    model = UndirectedModel(dataset, graph, family=family)
    tolerance = 1e-5 if case["mle"] == "exists" else 1e-3
    assert model.loglik == pytest.approx(case["loglik"], abs=tolerance)
    assert model.bic == pytest.approx(case["bic"], abs=2 * tolerance)
    assert model.deviance == pytest.approx(case["deviance"], abs=2 * tolerance)
    assert (model.n_params, model.df) == (case["n_params"], case["df"])
    assert model.decomposable == case["decomposable"]
    if case["dataset"] == "cad1" or case["deviance"] is None:
        assert model.p_value is None


def density_from_parameters(parameters, discrete, continuous, cells):
    """Each cell's probability, mean and covariance, read from the table as its docstring says."""
    g, h = np.zeros(len(cells)), np.zeros((len(cells), len(continuous)))
    precision = np.zeros((len(cells), len(continuous), len(continuous)))
    for kind, term, levels, estimate in parameters.itertuples(index=False):
        names = term.split(":")
        wanted = {
            (name, level) for name, level in zip(names, levels.split(":"), strict=False) if level
        }
        active = [wanted <= set(zip(discrete, cell, strict=True)) for cell in cells]
        at = [continuous.index(name) for name in names if name in continuous]
        if kind == "log-linear":
            g[active] += estimate
        elif kind == "linear":
            h[active, at[0]] += estimate
        else:
            for a, b in {tuple(at), tuple(at[::-1])}:
                precision[active, a, b] += estimate
    covariance = np.linalg.inv(precision)
    mean = np.einsum("cab,cb->ca", covariance, h)
    logs = g + ((h * mean).sum(axis=1) + np.linalg.slogdet(covariance)[1]) / 2
    return special.softmax(logs), mean, covariance


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=12)
@given(rows=random_rows(6, 6), rough=st.booleans())
def test_the_parameters_solve_the_likelihood_equations(family, rows, rough):
    frame = tangled_table(family, 6)
    factors = frame.select_dtypes(exclude=float)
    if len(factors.columns):  # an empty cell would make some parameters infinite
        every_cell = list(product(*[sorted(set(factors[name])) for name in factors]))
        frame.loc[: len(every_cell) - 1, factors.columns] = np.array(every_cell)
    graph = named_graph(rows, frame.columns)
    with pytest.MonkeyPatch.context() as patch:
        if rough:
            patch.setattr(support, "_SMALL_TABLE", 0)
        model = UndirectedModel(eg.Dataset(frame), graph, family=family)
    continuous = list(frame.select_dtypes(float))
    discrete = [name for name in frame if name not in continuous]
    cells = list(product(*[sorted(set(frame[name])) for name in discrete]))
    shares, means, covariances = density_from_parameters(
        model.parameters, discrete, continuous, cells
    )
    assert len(model.parameters) == model.n_params
    for term in model.parameters.term:
        assert all({a, b} in graph.adjacencies() for a, b in combinations({*term.split(":")}, 2))

    cell_of = np.array([cells.index(tuple(row)) for row in frame[discrete].to_numpy()])
    values = frame[continuous].to_numpy()
    loglik = np.log(shares[cell_of]).sum()
    for cell in set(cell_of) if continuous else ():
        normal = stats.multivariate_normal(means[cell], covariances[cell])
        loglik += np.sum(normal.logpdf(values[cell_of == cell]))
    assert model.loglik == pytest.approx(loglik, abs=1e-5)

    for clique in nx.find_cliques(graph.to_networkx()):
        axes = [discrete.index(name) for name in clique if name in discrete]
        at = [continuous.index(name) for name in clique if name in continuous]
        keys = pd.factorize(pd.Series([tuple(cell[axis] for axis in axes) for cell in cells]))[0]
        gaps = []
        for key in set(keys):
            weights, seen = shares * (keys == key), values[keys[cell_of] == key][:, at]
            assert weights.sum() == pytest.approx(len(seen) / len(frame), abs=1e-5)
            assert weights @ means[:, at] == pytest.approx(seen.sum(axis=0) / len(frame), abs=1e-3)
            second = np.tensordot(weights, covariances + means[:, None] * means[..., None], 1)
            gaps.append(second[np.ix_(at, at)] - seen.T @ seen / len(frame))
        assert np.allclose(gaps if family == "heterogeneous" else sum(gaps), 0, atol=1e-2)

    kept = shares > 0
    assert model.probabilities.to_numpy() == pytest.approx(shares[kept])
    assert model.means.to_numpy() == pytest.approx(means[kept])
    if family == "heterogeneous":
        assert model.covariance.sort_index().loc[cells[-1]].to_numpy() == pytest.approx(
            covariances[-1]
        )
    else:
        assert model.covariance.to_numpy() == pytest.approx(covariances[0])


def test_the_test_of_independence_is_scipys():
    frame = tangled_table("discrete", 2)
    model = UndirectedModel(eg.Dataset(frame), "a,b")
    expected = stats.chi2_contingency(pd.crosstab(frame.a, frame.b), lambda_="log-likelihood")
    assert (model.deviance, model.p_value, model.df) == pytest.approx(expected[:3])
    assert UndirectedModel(eg.Dataset(frame), "ab").p_value == 1


def test_a_frequency_table_fits_as_its_rows_do():
    frame = tangled_table("discrete")
    table = eg.Dataset(frame.value_counts().reset_index(), counts="count")
    by_row = UndirectedModel(eg.Dataset(frame), "ab,bc,cd,da")
    assert UndirectedModel(table, "ab,bc,cd,da").loglik == pytest.approx(by_row.loglik)


def test_partial_correlations_of_the_saturated_model():
    frame = tangled_table("gaussian", 3)
    r = frame.corr()
    expected = (r.a.b - r.a.c * r.b.c) / np.sqrt((1 - r.a.c**2) * (1 - r.b.c**2))
    found = UndirectedModel(eg.Dataset(frame), "abc").partial_correlations
    assert (found.a.b, found.a.a) == pytest.approx((expected, 1))


def test_a_supremum_on_the_boundary_is_reached():
    cells = ["0000", "1000", "1100", "1110", "1111", "0111", "0011", "0001"] * 10
    frame = pd.DataFrame(map(list, cells), columns=list("abcd"))
    model = UndirectedModel(eg.Dataset(frame), "ab,bc,cd,da")
    assert model.loglik == pytest.approx(80 * np.log(1 / 8), abs=1e-3)


def test_a_sparse_graph_fits_with_fewer_rows_than_variables():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 70)))
    model = UndirectedModel(eg.Dataset(frame), nx.cycle_graph(70))
    assert (model.deviance, model.p_value) == (None, None)
    observed = frame.cov(ddof=0).to_numpy()
    assert np.diag(model.covariance, 1) == pytest.approx(np.diag(observed, 1), abs=1e-5)
    assert "unbounded" in model.summary()
    with pytest.raises(eg.EvographError, match="unbounded"):
        UndirectedModel(eg.Dataset(frame), nx.complete_graph(9))
    with pytest.raises(eg.EvographError, match="unbounded"):
        UndirectedModel(eg.Dataset(frame), nx.complete_multipartite_graph(*[2] * 9))


def test_collinear_measurements_fit_exactly():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 1)) + 0.003 * rng.normal(size=(200, 8)))
    model = UndirectedModel(eg.Dataset(frame), nx.cycle_graph(8))
    assert np.diag(model.covariance, 1) == pytest.approx(np.diag(frame.cov(ddof=0), 1), abs=1e-6)
    assert np.diag(model.partial_correlations, 2) == pytest.approx(0)


def test_a_constant_cell_is_unbounded_only_if_it_has_its_own_variance():
    frame = tangled_table("homogeneous", 4)
    frame.loc[:2, ["a", "c"]] = "rare", 0.5
    assert np.isfinite(UndirectedModel(eg.Dataset(frame), "ac,cd,db").loglik)
    for formula in ("ac", "ac,cd,db"):
        with pytest.raises(eg.EvographError, match="unbounded"):
            UndirectedModel(eg.Dataset(frame), formula, family="heterogeneous")


def test_an_unfinished_fit_is_refused(monkeypatch):
    monkeypatch.setattr(newton, "_MOST_ROUNDS", 1)
    with pytest.raises(eg.EvographError, match="does not converge"):
        UndirectedModel(eg.Dataset(tangled_table("homogeneous", 4)), "ac,cd,db")


def test_a_long_ring_fits_but_a_wide_graph_is_refused_before_memory_is_taken():
    dataset = eg.Dataset(pd.DataFrame(np.random.default_rng(0).random((300, 80)) < 0.5))
    ring = UndirectedModel(dataset, nx.cycle_graph(80))
    assert ring.n_params == 160
    assert ring.loglik > UndirectedModel(dataset, nx.path_graph(80)).loglik
    assert ring.p_value is None
    with pytest.raises(eg.EvographError, match="too many cells"):
        _ = ring.probabilities
    tracemalloc.start()
    with pytest.raises(eg.EvographError, match="too wide"):
        UndirectedModel(dataset, nx.complete_bipartite_graph(40, 40))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7


def test_the_summary_shows_cliques_and_parameters():
    model = UndirectedModel(eg.Dataset(tangled_table("homogeneous", 4)), "ac,cd")
    assert model.formula == "ac,cd,b"
    assert all(text in str(model) for text in ("homogeneous", "ac,cd,b", "p = ", "a:c"))
