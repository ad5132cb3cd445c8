"""The graph that users get and give."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Any, Protocol, cast

import numpy as np
import pandas as pd
lazy import networkx as nx

from evograph.foundation.errors import EvographError, check_choice, quote, suggest
from evograph.graphs.kinds.forms import EDGE_KINDS, FORMS, Form, Mark
lazy from evograph.graphs.formats import graph_to_text, write_graph
lazy from evograph.graphs.formulas import from_formula, to_formula
lazy from evograph.report.drawing import draw
lazy from evograph.report.notebook import inline_drawing

__all__ = ["Edge", "Graph", "GraphLike", "as_graph"]

type Edge = tuple[Hashable, Hashable]
type NetworkxGraph = nx.Graph[Any]
type GraphLike = Graph | NetworkxGraph | _HasGraph

_EDGE_OPTIONS = ("directed", "undirected", "bidirected", "circle_arrows", "circles")


class _HasGraph(Protocol):
    @property
    def graph(self) -> Graph: ...


class Graph:
    """An immutable graph over named nodes, with a tail, arrow or circle at each end of an edge.

    Two graphs are equal when they are of one kind and have the same nodes and edges, in any order.

    Parameters
    ----------
    nodes
        The names, in the order in which to show them. Ends of edges are added if missing.
    directed
        (source, target) pairs, which must not form a cycle.
    undirected
        Pairs without a direction.
    bidirected, circle_arrows, circles
        Pairs joined as ``a <-> b``, ``a o-> b`` and ``a o-o b``.
    kind
        ``"dag"``, ``"undirected"``, ``"pattern"`` (a CPDAG), ``"pdag"`` (a DAG with some arrows
        left open), ``"mag"`` or ``"pag"``. By default the first that can hold the edges.

    Examples
    --------
    >>> graph = eg.Graph(directed=[("rain", "wet")], undirected=[("rain", "cloud")])
    >>> print(graph)
    rain -> wet
    rain -- cloud
    >>> graph.kind
    'pattern'
    """

    _whole: Graph | None = None  # the DAG that `leave_open` made it from

    def __init__(
        self,
        nodes: Iterable[Hashable] = (),
        directed: Iterable[Edge] = (),
        undirected: Iterable[Edge] = (),
        *,
        bidirected: Iterable[Edge] = (),
        circle_arrows: Iterable[Edge] = (),
        circles: Iterable[Edge] = (),
        kind: str | None = None,
    ) -> None:
        given = list(nodes)
        index = {node: place for place, node in enumerate(given)}
        if len(index) < len(given):
            repeated = [node for node, times in Counter(given).items() if times > 1]
            raise EvographError(f"A graph cannot have two nodes called {quote(repeated)}.")

        def place(node: Hashable) -> int:
            return index.setdefault(node, len(index))

        places: dict[str, set[tuple[int, int]]] = {}
        lists = directed, undirected, bidirected, circle_arrows, circles
        for (name, ends), pairs in zip(EDGE_KINDS.items(), lists, strict=True):
            places[name] = {(place(a), place(b)) for a, b in pairs}
            if ends.source == ends.target:
                places[name] = {(a, b) if a < b else (b, a) for a, b in places[name]}
        self.nodes: tuple[Hashable, ...] = tuple(index)
        self._edges = {
            name: tuple((self.nodes[a], self.nodes[b]) for a, b in sorted(pairs))
            for name, pairs in places.items()
            if pairs
        }
        self.directed: tuple[Edge, ...] = self._edges.get("directed", ())
        self.undirected: tuple[Edge, ...] = self._edges.get("undirected", ())
        fitting = (name for name, form in FORMS.items() if {*self._edges} <= {*form.edge_kinds})
        self.kind = kind or next(fitting)
        self._check()

    def _check(self) -> None:
        check_choice("kind of graph", self.kind, FORMS)
        subject = self.form.indefinite
        self.check_edges(self.form.edge_kinds, subject[0].upper() + subject[1:])
        joined = dict.fromkeys(self.directed, "directed")
        for a, b, kind in self.edge_list()[len(self.directed) :]:
            if a == b:
                raise EvographError(f"An edge joins {a!r} to itself.")
            if other := joined.get((a, b)) or joined.get((b, a)):
                raise EvographError(f"{a!r} and {b!r} have two edges: {other} and {kind}.")
            joined[a, b] = kind
        try:
            TopologicalSorter(self.parents()).prepare()
        except CycleError as error:
            cycle = " -> ".join(map(str, error.args[1]))
            raise EvographError(f"The graph has a cycle: {cycle}.") from None

    @property
    def form(self) -> Form:
        """What the ``kind`` stands for: its name in prose, and the kinds of edge that it has."""
        return FORMS[self.kind]

    @property
    def n_edges(self) -> int:
        """The number of edges of any kind."""
        return sum(map(len, self._edges.values()))

    def edge_list(self) -> list[tuple[Hashable, Hashable, str]]:
        """List the rows of `edges`."""
        return [(a, b, kind) for kind, pairs in self._edges.items() for a, b in pairs]

    @property
    def pairs(self) -> tuple[Edge, ...]:
        """The source and target of each row of `edges`."""
        return sum(self._edges.values(), ())

    @property
    def edges(self) -> pd.DataFrame:
        """A table of ``source``, ``target`` and ``kind``.

        The kinds are ``"directed"``, ``"undirected"``, ``"bidirected"``, ``"circle-arrow"``
        (source o-> target) and ``"circles"``.
        """
        return pd.DataFrame(self.edge_list(), columns=["source", "target", "kind"])

    def marks(self) -> dict[Edge, Mark]:
        """Map each adjacent pair, in both orders, to the mark at its second node.

        Examples
        --------
        >>> eg.Graph(circle_arrows=[("a", "b")]).marks()
        {('a', 'b'): 'arrow', ('b', 'a'): 'circle'}
        """
        marks: dict[Edge, Mark] = {}
        for a, b, kind in self.edge_list():
            marks[a, b], marks[b, a] = EDGE_KINDS[kind].target, EDGE_KINDS[kind].source
        return marks

    def adjacency_matrix(self, *, marks: bool = False) -> pd.DataFrame:
        """Give a table with 1 for an edge from the row's node to the column's, and otherwise 0.

        Parameters
        ----------
        marks
            Whether to give the mark at the column's end instead, or ``""`` without an edge. Ones
            cannot tell apart ``--``, ``<->`` and ``o-o``, which all count in both directions.

        Examples
        --------
        >>> eg.Graph(directed=[("a", "b")], undirected=[("b", "c")]).adjacency_matrix()
           a  b  c
        a  0  1  0
        b  0  0  1
        c  0  1  0
        """
        place, ends = {node: number for number, node in enumerate(self.nodes)}, self.marks()
        matrix = np.zeros((len(place), len(place)), "U6" if marks else np.int64)
        for (a, b), mark in ends.items():
            matrix[place[a], place[b]] = mark if marks else mark == "arrow" or ends[b, a] != "arrow"
        labels = pd.Index(self.nodes, tupleize_cols=False)
        return pd.DataFrame(matrix, labels, labels)

    def parents(self) -> dict[Hashable, list[Hashable]]:
        """Map each node to the sources of the directed edges into it.

        Examples
        --------
        >>> eg.Graph(directed=[("a", "b")]).parents()
        {'a': [], 'b': ['a']}
        """
        parents: dict[Hashable, list[Hashable]] = {node: [] for node in self.nodes}
        for source, target in self.directed:
            parents[target].append(source)
        return parents

    def adjacencies(self) -> set[frozenset[Hashable]]:
        """Give the pairs of nodes that an edge of any kind joins.

        Examples
        --------
        >>> eg.Graph(directed=[("a", "b")]).adjacencies() == {frozenset("ab")}
        True
        """
        return set(map(frozenset, self.pairs))

    def check_nodes(self, known: Iterable[Hashable], owner: str = "the data") -> None:
        """Refuse a graph with a node outside ``known``, and suggest the nearest name."""
        names = set(known)
        for node in self.nodes:
            if node not in names:
                raise EvographError(
                    f"The graph's node {node!r} is not in {owner}.{suggest(node, names)}"
                )

    def check_edges(self, kinds: Iterable[str], owner: str) -> None:
        """Refuse a graph with an edge of another kind, which ``owner`` cannot have."""
        for kind, pairs in self._edges.items():
            if kind not in kinds:
                raise EvographError(f"{owner} cannot have the {kind} edge {pairs[0]}.")

    def to_networkx(self) -> NetworkxGraph:
        """Convert to a ``DiGraph``, or to an ``nx.Graph`` if the kind is ``"undirected"``.

        Each edge keeps its ``kind``, and one with the same mark at both ends becomes two arcs.

        Examples
        --------
        >>> list(eg.Graph(directed=[("a", "b")]).to_networkx().edges)
        [('a', 'b')]
        """
        graph: nx.Graph[Any] = nx.DiGraph() if self.form.has_arrows else nx.Graph()
        graph.graph["kind"] = self.kind
        graph.add_nodes_from(self.nodes)
        for kind, pairs in self._edges.items():
            graph.add_edges_from(pairs, kind=kind)
            if EDGE_KINDS[kind].source == EDGE_KINDS[kind].target:
                graph.add_edges_from(((b, a) for a, b in pairs), kind=kind)
        return graph

    @classmethod
    def from_networkx(cls, graph: nx.Graph[Any]) -> Graph:
        """Undo `to_networkx`. Opposite arcs that have no ``kind`` are a cycle.

        Examples
        --------
        >>> import networkx as nx
        >>> eg.Graph.from_networkx(nx.path_graph(3)).undirected
        ((0, 1), (1, 2))
        """
        if not graph.is_directed():
            return cls(graph.nodes, undirected=graph.edges(), kind="undirected")
        edges: dict[str, list[Edge]] = {kind: [] for kind in EDGE_KINDS}
        for a, b, data in graph.edges(data=True):
            edges.get(str(data.get("kind")), edges["directed"]).append((a, b))
        present = {kind for kind in edges if edges[kind]}
        names = [str(graph.graph.get("kind")), "dag", "pattern", "mag", "pag"]
        kind = next(k for k in names if k in FORMS and present <= {*FORMS[k].edge_kinds})
        lists = dict(zip(_EDGE_OPTIONS, edges.values(), strict=True))
        return cls(graph.nodes, **lists, kind=kind)

    # The modules behind the methods below import this one.

    def to_formula(self) -> str:
        """Write an undirected graph as its maximal cliques, as in ``smoke:phys + family``."""
        return to_formula(self)

    @staticmethod
    def from_formula(text: str, nodes: Iterable[Hashable]) -> Graph:
        """Undo `to_formula`. The nodes that the formula leaves out are unconnected."""
        return from_formula(text, nodes)

    def to_text(self, format: str) -> str:
        """Give what `write` would put into a file of this format."""
        return graph_to_text(self, format)

    def write(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Save the graph for another program, in the format of the path's ending or that given."""
        write_graph(self, path, format)

    def draw(self, path: str | os.PathLike[str]) -> None:
        """Draw the graph as SVG, PNG or PDF, as the path ends. This needs the ``plot`` extra."""
        draw(self, path)

    def _repr_svg_(self) -> str | None:
        return inline_drawing(self)

    def _identity(self) -> Hashable:
        return self.kind, frozenset(self.nodes), frozenset(self.marks().items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __str__(self) -> str:
        lines = [f"{a} {EDGE_KINDS[kind].symbol} {b}" for a, b, kind in self.edge_list()]
        joined = {node for edge in self.pairs for node in edge}
        if alone := [str(node) for node in self.nodes if node not in joined]:
            lines.append(f"unconnected: {', '.join(alone)}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Graph ({self.kind}): {len(self.nodes)} nodes, {self.n_edges} edges>"


def as_graph(graph: GraphLike) -> Graph:
    """Accept a `Graph`, a networkx graph, or a result or fitted model, for its ``graph``."""
    if isinstance(graph, Graph):
        return graph
    if isinstance(held := getattr(graph, "graph", None), Graph):
        return held
    if not hasattr(graph, "is_directed"):
        raise EvographError(
            f"Expected an eg.Graph, a result or a networkx graph, not {type(graph).__name__}."
        )
    return Graph.from_networkx(cast("nx.Graph[Any]", graph))
