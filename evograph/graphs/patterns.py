"""From a DAG to its pattern (CPDAG) and back."""

from collections.abc import Hashable, Iterable
from itertools import combinations

from evograph.foundation.errors import EvographError, quote
from evograph.graphs.graph import Edge, Graph, GraphLike, as_graph

__all__ = ["to_dag", "to_pattern"]


class _PartlyDirected:
    """A graph whose undirected edges can be given directions one by one."""

    def __init__(self, nodes: Iterable[Hashable], edges: Iterable[Edge]) -> None:
        self.adjacent: dict[Hashable, set[Hashable]] = {node: set() for node in nodes}
        for a, b in edges:
            self.adjacent[a].add(b)
            self.adjacent[b].add(a)
        self.linked = {node: set(others) for node, others in self.adjacent.items()}
        self.parents: dict[Hashable, set[Hashable]] = {node: set() for node in self.adjacent}

    def direct(self, source: Hashable, target: Hashable) -> None:
        self.linked[source].discard(target)
        self.linked[target].discard(source)
        self.parents[target].add(source)

    def is_implied(self, a: Hashable, b: Hashable) -> bool:
        """Tell whether one of Meek's four rules turns a -- b into a -> b."""
        adjacent, parents, linked = self.adjacent, self.parents, self.linked
        return (
            not parents[a] <= adjacent[b]
            or any(a in parents[c] for c in parents[b])
            or any(c not in adjacent[d] for c, d in combinations(parents[b] & linked[a], 2))
            or any((parents[c] & linked[a]) - adjacent[b] for c in parents[b] & adjacent[a])
        )

    def can_be_last(self, node: Hashable) -> bool:
        """Tell whether all the node's edges can point at it without a new collider."""
        others = self.adjacent[node]
        return len(others) == len(self.parents[node]) + len(self.linked[node]) and all(
            others - {neighbour} <= self.adjacent[neighbour] for neighbour in self.linked[node]
        )


def to_pattern(dag: GraphLike, *, known: Iterable[Edge] = ()) -> Graph:
    """Give the pattern of a DAG: an edge keeps its arrow if all equivalent DAGs share it.

    Parameters
    ----------
    dag
        A DAG.
    known
        Edges of the DAG whose direction is known. Only equivalent DAGs that have them count.

    Returns
    -------
    Graph
        The completed partially directed graph, by the four rules of Meek (1995).

    References
    ----------
    Meek (1995). Causal inference and causal explanation with background knowledge. UAI.

    Examples
    --------
    >>> chain = eg.Graph(directed=[("a", "b"), ("b", "c")])
    >>> print(eg.to_pattern(chain))
    a -- b
    b -- c
    >>> print(eg.to_pattern(chain, known=[("a", "b")]))
    a -> b
    b -> c
    """
    dag = as_graph(dag)
    if dag.undirected:
        raise EvographError(f"Expected a DAG, but the edge {dag.undirected[0]} has no direction.")
    dag.check_edges(["directed"], "A DAG")
    fixed = {(a, b) for a, b in known}
    if strangers := fixed - set(dag.directed):
        raise EvographError(f"The known edges {quote(strangers)} are not in the DAG.")
    graph, parents = _PartlyDirected(dag.nodes, dag.directed), dag.parents()
    open_edges = []
    for a, b in dag.directed:
        if (a, b) in fixed or any(c != a and c not in graph.adjacent[a] for c in parents[b]):
            graph.direct(a, b)
        else:
            open_edges.append((a, b))
    # The rules are sound, so they can only ever imply the direction that the DAG has.
    while implied := {edge for edge in open_edges if graph.is_implied(*edge)}:
        for edge in implied:
            graph.direct(*edge)
        open_edges = [edge for edge in open_edges if edge not in implied]
    return Graph(dag.nodes, set(dag.directed) - set(open_edges), open_edges, kind="pattern")


def to_dag(pattern: GraphLike) -> Graph:
    """Give one DAG of a pattern, with no cycle and no new collider (Dor and Tarsi 1992).

    Parameters
    ----------
    pattern
        A partly directed graph.

    Raises
    ------
    EvographError
        If no such DAG exists, as for an undirected cycle of four.

    References
    ----------
    Dor and Tarsi (1992). A simple algorithm to construct a consistent extension of a partially
    oriented graph. Technical report R-185, UCLA.

    Examples
    --------
    >>> print(eg.to_dag(eg.Graph(undirected=[("a", "b"), ("b", "c")])))
    a -> b
    b -> c
    """
    pattern = as_graph(pattern)
    pattern.check_edges(["directed", "undirected"], "A pattern of DAGs")
    graph = _PartlyDirected(pattern.nodes, pattern.pairs)
    for edge in pattern.directed:
        graph.direct(*edge)
    arcs: list[Edge] = []
    while graph.adjacent:
        remaining = len(graph.adjacent)
        for node in reversed(list(graph.adjacent)):
            if graph.can_be_last(node):
                for other in graph.adjacent.pop(node):
                    arcs.append((other, node))
                    graph.adjacent[other].discard(node)
                    graph.linked[other].discard(node)
        if len(graph.adjacent) == remaining:
            stuck = quote(node for node in graph.adjacent if graph.linked[node])
            raise EvographError(
                f"No DAG has this pattern: directing the edges among {stuck} makes a cycle "
                "or a new collider."
            )
    return Graph(pattern.nodes, arcs, kind="dag")
