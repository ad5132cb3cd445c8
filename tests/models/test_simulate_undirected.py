import networkx as nx
import numpy as np
import pytest

import evograph as eg
from evograph.models.simulation.undirected import random_graph, simulate_undirected

RING = eg.Graph(undirected=["ab", "bc", "cd", "de", "ea"])
MIXED = {"a": 3, "c": 2}


@pytest.mark.parametrize(
    ("family", "levels"),
    [("gaussian", None), ("discrete", 3), ("homogeneous", MIXED), ("heterogeneous", MIXED)],
)
def test_the_graph_holds_and_needs_each_edge(family, levels):
    heterogeneous = family == "heterogeneous"
    table = eg.Dataset(simulate_undirected(RING, 8000, levels=levels, heterogeneous=heterogeneous))
    model = eg.fit(table, RING, family)
    assert model.p_value > 0.001
    for edge in RING.undirected:
        smaller = eg.Graph(undirected=set(RING.undirected) - {edge})
        assert eg.fit(table, smaller, family).bic > model.bic
    if levels == MIXED:
        other = "homogeneous" if heterogeneous else "heterogeneous"
        assert eg.fit(table, RING, other).bic > model.bic


def test_strength_is_the_partial_correlation():
    table = simulate_undirected(nx.path_graph(4), 20_000, strength=(0.3, 0.3))
    found = eg.fit(table, nx.path_graph(4)).partial_correlations
    assert np.abs(np.diag(found, 1)) == pytest.approx(0.3, abs=0.03)


def test_a_dense_strong_graph_still_has_a_distribution():
    table = simulate_undirected(random_graph(12, 9), 500, strength=(0.8, 0.9))
    assert table.std().max() < 3


def test_the_seed_decides():
    first, again, other = (simulate_undirected(RING, 50, levels=MIXED, seed=s) for s in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (eg.Graph(directed=["ab"]), {}, "arrows"),
        (RING, {"levels": 1}, "levels"),
        (RING, {"levels": {"z": 2}}, "'z'"),
        (RING, {"strength": (0.5, 0.1)}, "strength"),
    ],
)
def test_bad_options(graph, options, message):
    with pytest.raises(eg.EvographError, match=message):
        simulate_undirected(graph, 10, **options)
