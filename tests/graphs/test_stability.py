import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg
from evograph.graphs.stability import Stability


def counted(kind, *edge_lists):
    return Stability.of([eg.Graph("abc", edges, kind=kind) for edges in edge_lists], "subsample")


def test_adjacency_and_direction_are_counted_apart():
    row = counted("dag", ["ab"], ["ba"], ["ba"], ["ba"], []).edges.iloc[0]
    assert row.tolist() == ["b", "a", 0.8, 0.75, 0.25, 0.0]


def test_undirected_graphs_have_no_directions():
    graphs = [
        eg.Graph("abc", undirected=edges, kind="undirected") for edges in (["ab"], ["ba"], [])
    ]
    stability = Stability.of(graphs, "bootstrap")
    assert stability.edges.to_numpy().tolist() == [["a", "b", 2 / 3]]
    assert stability.consensus() == graphs[0]
    assert stability.consensus(0.7) == graphs[2]


@pytest.mark.parametrize(("kind", "links"), [("dag", ()), ("pattern", (("a", "c"),))])
def test_the_rarest_arrow_of_a_majority_cycle_gives_way(kind, links):
    graphs = [["ab", "bc"]] * 3 + [["bc", "ca"]] * 2 + [["ca", "ab"]] * 2
    consensus = counted(kind, *graphs).consensus()
    assert consensus.directed == (("a", "b"), ("b", "c"))
    assert consensus.undirected == links


@given(st.lists(st.integers(0, 999), min_size=1, max_size=8), st.floats(0.01, 1))
def test_a_consensus_of_patterns_has_just_the_frequent_pairs(seeds, threshold):
    graphs = [eg.to_pattern(eg.random_dag(6, 4, seed=seed)) for seed in seeds]
    pairs = [pair for graph in graphs for pair in graph.adjacencies()]
    frequent = {pair for pair in pairs if pairs.count(pair) / len(graphs) >= threshold}
    assert Stability.of(graphs, "subsample").consensus(threshold).adjacencies() == frequent


def test_no_edges_at_all():
    stability = counted("dag", [], [])
    assert repr(stability).endswith("none")
    assert stability.consensus() == eg.Graph("abc")
    with pytest.raises(eg.EvographError, match="threshold"):
        stability.consensus(50)
