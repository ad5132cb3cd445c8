from itertools import combinations, product

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg
from tests.reference import reference_cases


def colliders(dag):
    adjacent = dag.adjacencies()
    return {
        (frozenset(pair), child)
        for child, parents in dag.parents().items()
        for pair in combinations(parents, 2)
        if frozenset(pair) not in adjacent
    }


def equivalent_dags(dag):
    for flips in product((1, -1), repeat=dag.n_edges):
        arcs = [arc[::flip] for arc, flip in zip(dag.directed, flips, strict=True)]
        if nx.is_directed_acyclic_graph(nx.DiGraph(arcs)):
            other = eg.Graph(dag.nodes, arcs)
            if colliders(other) == colliders(dag):
                yield other


@given(st.integers(0, 10**6), st.sampled_from([1.5, 2.5, 3]), st.integers(0, 2))
def test_an_arrow_stays_just_if_every_equivalent_dag_has_it(seed, degree, n_known):
    dag = eg.random_dag(6, degree, seed=seed)
    known = set(dag.directed[:n_known])
    members = [set(d.directed) for d in equivalent_dags(dag) if known <= set(d.directed)]
    pattern = eg.to_pattern(dag, known=known)
    assert set(pattern.directed) == set.intersection(*members)
    assert pattern.adjacencies() == dag.adjacencies()
    assert set(eg.to_dag(pattern).directed) in members


@pytest.mark.parametrize(
    "case",
    reference_cases("dag/cpdag.json", "cases")
    + reference_cases("dag/cpdag.json", "with_knowledge"),
)
def test_reference_patterns(case):
    dag = eg.Graph(case["nodes"], case["dag"])
    pattern = eg.to_pattern(dag, known=case.get("known_arcs", ()))
    assert pattern == eg.Graph(case["nodes"], case["directed"], case["undirected"], kind="pattern")
    assert eg.to_pattern(eg.to_dag(pattern)) == eg.to_pattern(dag)


def test_what_has_no_pattern_or_no_dag_is_refused():
    with pytest.raises(eg.EvographError, match="No DAG has this pattern"):
        eg.to_dag(nx.cycle_graph(4))
    with pytest.raises(eg.EvographError, match="has no direction"):
        eg.to_pattern(nx.path_graph(3))
    with pytest.raises(eg.EvographError, match="not in the DAG"):
        eg.to_pattern(nx.DiGraph([(0, 1)]), known=[(1, 0)])
