import networkx as nx
import pytest

import evograph as eg

GRAPHS = [
    eg.Graph(["lone", 2, ("a", 1)], [(2, ("a", 1))]),
    eg.Graph("abcd", [("a", "b")], [("c", "b")]),
    eg.Graph("abc", undirected=[("a", "b")], kind="pattern"),
    eg.Graph("abc", undirected=[("a", "b")]),
    eg.Graph("ab", kind="undirected"),
    eg.Graph("abc", [("a", "b")], [("b", "c")], kind="pdag"),
    eg.Graph("abc", [("a", "b")], kind="pattern"),
    eg.Graph("abc", [("a", "b")], bidirected=[("c", "b")]),
    eg.Graph("abcde", ["ab"], bidirected=["bc"], circle_arrows=["dc"], circles=["ed"]),
]
PAG = GRAPHS[-1]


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


def test_the_kind_is_part_of_the_identity():
    assert len({eg.Graph(directed=["ab"], kind=kind) for kind in ("dag", "pattern", "pdag")}) == 3


def test_each_end_of_an_edge_has_a_mark():
    assert (GRAPHS[-2].kind, PAG.kind, PAG.n_edges) == ("mag", "pag", 4)
    assert str(PAG).splitlines() == ["a -> b", "b <-> c", "d o-> c", "d o-o e"]
    assert list(PAG.edges["kind"]) == ["directed", "bidirected", "circle-arrow", "circles"]
    marks = PAG.adjacency_matrix(marks=True)
    assert list(marks.loc["c"]) == ["", "arrow", "", "circle", ""]
    assert list(marks.loc["b"]) == ["tail", "", "arrow", "", ""]


@pytest.mark.parametrize("graph", GRAPHS)
def test_the_adjacency_matrix_is_that_of_networkx(graph):
    matrix = graph.adjacency_matrix()
    assert tuple(matrix.index) == tuple(matrix.columns) == graph.nodes
    assert (matrix.to_numpy() == nx.to_numpy_array(graph.to_networkx(), graph.nodes)).all()


def test_comparing_counts_every_mark():
    comparison = eg.compare(PAG, eg.Graph("abcde", ["ab", "bc"], circle_arrows=["dc"]))
    assert comparison.differences.to_numpy().tolist() == [
        ["b", "c", "<->", "->"],
        ["d", "e", "o-o", "none"],
    ]
    assert (comparison.arrowhead_precision, comparison.arrowhead_recall) == (0.75, 1)


@pytest.mark.parametrize(
    "use",
    [
        eg.to_dag,
        eg.to_pattern,
        eg.Graph.to_formula,
        lambda graph: graph.to_text("bnlearn"),
        lambda graph: eg.fit(eg.example().iloc[:, :5].set_axis([*"abcde"], axis=1), graph, "mixed"),
        eg.Space.unconstrained("abcde", directed=True).encode,
        eg.Space.unconstrained("abcde", directed=False).encode,
    ],
)
def test_no_mark_is_silently_dropped(use):
    with pytest.raises(eg.EvographError):
        use(eg.Graph("abcde", bidirected=["ab"]))


@pytest.mark.parametrize("format", ["edges", "adjacency", "dot", "gml", "tetrad"])
def test_a_pattern_with_arrows_alone_can_be_written(format):
    assert eg.Graph(directed=["ac", "bc"], kind="pattern").to_text(format)


def test_edge_table():
    assert GRAPHS[1].edges.to_dict("list") == {
        "source": ["a", "b"],
        "target": ["b", "c"],
        "kind": ["directed", "undirected"],
    }


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: eg.Graph(directed=["ab"], bidirected=["ba"]), "two edges"),
        (lambda: eg.Graph(circle_arrows=["ab", "ba"]), "two edges"),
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
