import networkx as nx
import pytest

import evograph as eg

GRAPHS = [
    eg.Graph(["lone", 2, ("a", 1)], [(2, ("a", 1))]),
    eg.Graph("abcd", [("a", "b")], [("c", "b")]),
    eg.Graph("abc", undirected=[("a", "b")], kind="pattern"),
    eg.Graph("abc", undirected=[("a", "b")]),
    eg.Graph("ab", kind="undirected"),
]


@pytest.mark.parametrize("graph", GRAPHS)
def test_networkx_round_trip(graph):
    converted = graph.to_networkx()
    assert converted.is_directed() == (graph.kind != "undirected")
    back = eg.Graph.from_networkx(converted)
    assert (back, back.kind, back.nodes) == (graph, graph.kind, graph.nodes)


def test_equality_ignores_order_but_not_direction():
    assert eg.Graph("abc", undirected=[("a", "b")]) == eg.Graph("cba", undirected=[("b", "a")])
    assert len({eg.Graph("ab", [("a", "b")]), eg.Graph("ba", [("a", "b")])}) == 1
    assert eg.Graph("ab", [("a", "b")]) != eg.Graph("ab", [("b", "a")])


def test_edge_table():
    assert GRAPHS[1].edges.to_dict("list") == {
        "source": ["a", "b"],
        "target": ["b", "c"],
        "kind": ["directed", "undirected"],
    }


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: eg.Graph("aa"), "two nodes called 'a'"),
        (lambda: eg.Graph(directed=["ab", "bc", "ca"]), "cycle: a -> b -> c -> a"),
        (lambda: eg.Graph(undirected=["aa"]), "to itself"),
        (lambda: eg.Graph(directed=["ab"], undirected=["ba"]), "two edges: directed and"),
        (lambda: eg.Graph(undirected=["ab"], kind="dag"), "A DAG cannot"),
        (lambda: eg.Graph.from_networkx(nx.DiGraph(["ab", "ba"])), "cycle"),
    ],
)
def test_bad_graphs_are_refused(make, message):
    with pytest.raises(eg.EvographError, match=message):
        make()
