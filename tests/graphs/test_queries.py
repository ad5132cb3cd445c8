from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg
from evograph.graphs.adjustment import dags_of
from evograph.graphs.queries import implied_independences


@st.composite
def dags(draw, size=6):
    order = draw(st.permutations(range(size)))
    return eg.Graph(range(size), [pair for pair in combinations(order, 2) if draw(st.booleans())])


def subsets(nodes):
    return [set(some) for size in range(len(nodes) + 1) for some in combinations(nodes, size)]


def is_valid(dag, nodes):
    """The adjustment criterion for the effect of node 0 on node 1, by networkx."""
    network = dag.to_networkx()
    on_paths = {node for path in nx.all_simple_paths(network, 0, 1) for node in path[1:]}
    below = on_paths.union(*(nx.descendants(network, node) for node in on_paths))
    network.remove_edges_from([(0, node) for node in on_paths])
    return not nodes & below and nx.is_d_separator(network, {0}, {1}, nodes)


@given(dags())
def test_adjustment_sets_match_brute_force_and_the_optimal_one_has_least_variance(dag):
    valid = [nodes for nodes in subsets(range(2, 6)) if is_valid(dag, nodes)]
    assert [s for s in subsets(range(2, 6)) if eg.is_adjustment_set(dag, 0, 1, s)] == valid
    optimal = eg.adjustment_set(dag, 0, 1)
    assert (optimal is not None) == nx.has_path(dag.to_networkx(), 0, 1)
    if optimal is None:
        return
    weights = dag.adjacency_matrix().to_numpy() * np.random.default_rng(0).uniform(0.3, 1, (6, 6))
    totals = np.linalg.inv(np.eye(6) - weights)

    def regress(nodes):
        precision = np.linalg.inv((totals.T @ totals)[np.ix_([0, 1, *nodes], [0, 1, *nodes])])
        slope = -precision[0, 1] / precision[1, 1]
        return slope, precision[0, 0] / precision[1, 1] - slope**2

    assert set(optimal) in valid
    assert [regress(nodes)[0] for nodes in valid] == pytest.approx([totals[0, 1]] * len(valid))
    assert regress(optimal)[1] == pytest.approx(min(regress(nodes)[1] for nodes in valid))


@given(dags(5))
def test_a_pattern_stands_for_each_way_to_direct_the_ancestors(dag):
    pattern, expected = eg.to_pattern(dag), set()
    for turns in product([1, -1], repeat=len(pattern.undirected)):
        arcs = [
            *pattern.directed,
            *(e[::t] for e, t in zip(pattern.undirected, turns, strict=True)),
        ]
        if nx.is_directed_acyclic_graph(nx.DiGraph(arcs)):
            other = eg.Graph(range(5), arcs)
            if eg.to_pattern(other) == pattern:
                expected.add(tuple(sum(1 << p for p in ps) for ps in other.parents().values()))
    above = sorted({1, *nx.ancestors(pattern.to_networkx(), 1)})
    found = [tuple(parents[node] for node in above) for parents in dags_of(pattern, 1)]
    assert sorted(found) == sorted({tuple(each[node] for node in above) for each in expected})


@given(dags())
def test_blankets_and_implied_independences_separate(dag):
    moral = eg.Graph.from_networkx(nx.moral_graph(dag.to_networkx()))
    for graph in (dag, eg.to_pattern(dag), moral):
        blanket = eg.markov_blanket(graph, 0)
        assert eg.d_separated(graph, 0, set(range(1, 6)) - set(blanket), blanket)
        assert not any(eg.d_separated(graph, 0, v, set(range(1, 6)) - {v}) for v in blanket)
        claims = list(implied_independences(graph))
        assert len(claims) == 15 - graph.n_edges
        assert all(eg.d_separated(graph, *claim) for claim in claims)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda g: eg.d_separated(g, "rain", "wett"), "Did you mean 'wet'"),
        (lambda g: eg.d_separated(g, "rain", "wet", ["wet"]), "more than one"),
        (lambda g: eg.adjustment_set(g, "rain", "rain"), "both"),
        (lambda g: eg.adjustment_set(eg.to_pattern(g), "rain", "wet"), "eg.effect"),
        (lambda g: eg.adjustment_set(nx.path_graph(2), 0, 1), "undirected"),
    ],
)
def test_bad_questions_are_refused(ask, message):
    with pytest.raises(eg.EvographError, match=message):
        ask(eg.Graph(directed=[("rain", "wet")]))
