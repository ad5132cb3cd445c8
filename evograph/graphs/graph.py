"""The graph that users get and give."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal, Protocol, cast

import pandas as pd
lazy import networkx as nx

from evograph.foundation.errors import EvographError, check_choice, quote, suggest
lazy from evograph.graphs.formats import graph_to_text, write_graph
lazy from evograph.graphs.formulas import from_formula, to_formula
lazy from evograph.report.drawing import draw
lazy from evograph.report.notebook import inline_drawing

__all__ = ["Edge", "Graph", "GraphLike", "Kind", "as_graph"]

type Edge = tuple[Hashable, Hashable]
type Kind = Literal["dag", "pattern", "undirected"]
type NetworkxGraph = nx.Graph[Any]
type GraphLike = Graph | NetworkxGraph | _HasGraph


class _HasGraph(Protocol):
    @property
    def graph(self) -> Graph: ...


class Graph:
    """An immutable graph over named nodes: a DAG, a pattern (CPDAG) or an undirected graph.

    Two graphs are equal when they have the same nodes and edges, in any order.

    Parameters
    ----------
    nodes
        The names, in the order in which to show them. Ends of edges are added if missing.
    directed
        (source, target) pairs, which must not form a cycle.
    undirected
        Pairs without a direction.
    kind
        By default ``"pattern"`` with edges of both sorts, ``"undirected"`` with undirected ones
        alone, and otherwise ``"dag"``.

    Examples
    --------
    >>> graph = eg.Graph(directed=[("rain", "wet")], undirected=[("rain", "cloud")])
    >>> print(graph)
    rain -> wet
    rain -- cloud
    >>> graph.kind
    'pattern'
    """

    def __init__(
        self,
        nodes: Iterable[Hashable] = (),
        directed: Iterable[Edge] = (),
        undirected: Iterable[Edge] = (),
        *,
        kind: Kind | None = None,
    ) -> None:
        given = list(nodes)
        index = {node: place for place, node in enumerate(given)}
        if len(index) < len(given):
            repeated = [node for node, times in Counter(given).items() if times > 1]
            raise EvographError(f"A graph cannot have two nodes called {quote(repeated)}.")

        def place(node: Hashable) -> int:
            return index.setdefault(node, len(index))

        arcs = sorted({(place(a), place(b)) for a, b in directed})
        links = sorted({tuple(sorted((place(a), place(b)))) for a, b in undirected})
        self.nodes: tuple[Hashable, ...] = tuple(index)
        self.directed: tuple[Edge, ...] = tuple((self.nodes[a], self.nodes[b]) for a, b in arcs)
        self.undirected: tuple[Edge, ...] = tuple((self.nodes[a], self.nodes[b]) for a, b in links)
        self.kind: Kind = kind or ("dag" if not links else "pattern" if arcs else "undirected")
        self._check()

    def _check(self) -> None:
        check_choice("kind of graph", self.kind, ("dag", "pattern", "undirected"))
        if self.kind == "dag" and self.undirected:
            raise EvographError(f"A DAG cannot have the undirected edge {self.undirected[0]}.")
        if self.kind == "undirected" and self.directed:
            raise EvographError(f"An undirected graph cannot have the arrow {self.directed[0]}.")
        arcs = set(self.directed)
        for a, b in self.undirected:
            if a == b:
                raise EvographError(f"An edge joins {a!r} to itself.")
            if (a, b) in arcs or (b, a) in arcs:
                raise EvographError(f"{a!r} and {b!r} have both a directed and an undirected edge.")
        try:
            TopologicalSorter(self.parents()).prepare()
        except CycleError as error:
            cycle = " -> ".join(map(str, error.args[1]))
            raise EvographError(f"The graph has a cycle: {cycle}.") from None

    @property
    def n_edges(self) -> int:
        """The number of edges of either sort."""
        return len(self.directed) + len(self.undirected)

    @property
    def edges(self) -> pd.DataFrame:
        """A table of ``source``, ``target`` and ``kind`` (``"directed"`` or ``"undirected"``)."""
        rows = [(*edge, "directed") for edge in self.directed]
        rows += [(*edge, "undirected") for edge in self.undirected]
        return pd.DataFrame(rows, columns=["source", "target", "kind"])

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
        """Give the pairs of nodes that an edge of either sort joins.

        Examples
        --------
        >>> eg.Graph(directed=[("a", "b")]).adjacencies() == {frozenset("ab")}
        True
        """
        return set(map(frozenset, self.directed + self.undirected))

    def check_nodes(self, known: Iterable[Hashable], owner: str = "the data") -> None:
        """Refuse a graph with a node outside ``known``, and suggest the nearest name."""
        names = set(known)
        for node in self.nodes:
            if node not in names:
                raise EvographError(
                    f"The graph's node {node!r} is not in {owner}.{suggest(node, names)}"
                )

    def to_networkx(self) -> NetworkxGraph:
        """Convert to a ``DiGraph``, or to an ``nx.Graph`` if the kind is ``"undirected"``.

        A pattern's undirected edge becomes two opposite arcs with ``kind="undirected"``.

        Examples
        --------
        >>> list(eg.Graph(directed=[("a", "b")]).to_networkx().edges)
        [('a', 'b')]
        """
        graph: nx.Graph[Any] = nx.Graph() if self.kind == "undirected" else nx.DiGraph()
        graph.add_nodes_from(self.nodes)
        graph.add_edges_from(self.directed, kind="directed")
        graph.add_edges_from(self.undirected, kind="undirected")
        graph.add_edges_from(((b, a) for a, b in self.undirected), kind="undirected")
        return graph

    @classmethod
    def from_networkx(cls, graph: nx.Graph[Any]) -> Graph:
        """Undo `to_networkx`. Opposite arcs not marked ``kind="undirected"`` are a cycle.

        Examples
        --------
        >>> import networkx as nx
        >>> eg.Graph.from_networkx(nx.path_graph(3)).undirected
        ((0, 1), (1, 2))
        """
        if not graph.is_directed():
            return cls(graph.nodes, undirected=graph.edges(), kind="undirected")
        edges: list[tuple[Any, Any, Any]] = list(graph.edges(data="kind"))
        links = [(a, b) for a, b, kind in edges if kind == "undirected"]
        arcs = [(a, b) for a, b, kind in edges if kind != "undirected"]
        return cls(graph.nodes, arcs, links, kind="pattern" if links else "dag")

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

    def _identity(self) -> tuple[frozenset[Hashable], ...]:
        links = frozenset(map(frozenset, self.undirected))
        return frozenset(self.nodes), frozenset(self.directed), links

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __str__(self) -> str:
        lines = [f"{a} -> {b}" for a, b in self.directed]
        lines += [f"{a} -- {b}" for a, b in self.undirected]
        joined = {node for edge in self.directed + self.undirected for node in edge}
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
