import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg


@given(st.integers(0, 999), st.integers(0, 999))
def test_shd_counts_the_pairs_on_which_adjacency_matrices_differ(first, second):
    graphs = [eg.to_pattern(eg.random_dag(7, 3, seed=seed)) for seed in (first, second)]
    a, b = (nx.to_numpy_array(graph.to_networkx(), graphs[0].nodes) for graph in graphs)
    comparison = eg.compare(*graphs)
    assert comparison.shd == ((a != b) | (a != b).T).sum() // 2 == eg.shd(*graphs[::-1])
    assert len(comparison.differences) == comparison.shd


def test_precision_and_recall():
    truth = eg.Graph(directed=["ac", "bc", "cd", "de"])
    comparison = eg.compare(eg.Graph("abcde", ["ac", "cb", "ae"]), truth)
    assert (comparison.adjacency_precision, comparison.adjacency_recall) == (2 / 3, 2 / 4)
    assert (comparison.arrowhead_precision, comparison.arrowhead_recall) == (1 / 3, 1 / 4)
    assert ["a", "e", "->", "none"] in comparison.differences.to_numpy().tolist()


def test_a_pattern_is_not_blamed_for_directions_that_no_data_show():
    chain = eg.Graph(directed=["ab", "bc"])
    assert eg.shd(eg.to_pattern(chain), chain) == 0
    assert eg.shd(eg.to_pattern(chain), chain, patterns=False) == 2


def test_a_misspelt_node_is_named():
    with pytest.raises(eg.EvographError, match=r"'rian'.*Did you mean 'rain'"):
        eg.compare(eg.Graph(["rian", "wet"]), eg.Graph(["rain", "wet"]))


@given(st.integers(0, 999), st.integers(1, 4))
def test_directions_from_knowledge_are_no_errors(seed, count):
    dag = eg.random_dag(7, 2, seed=seed)
    pattern = eg.to_pattern(dag, known=dag.directed[:count])
    assert eg.shd(pattern, dag) == eg.shd(dag, pattern) == 0


def test_wrong_knowledge_is_an_error():
    backwards = eg.to_pattern(eg.Graph("abc", ["cb", "ba"]), known=["cb"])
    assert eg.shd(backwards, eg.Graph(directed=["ab", "bc"])) == 2
