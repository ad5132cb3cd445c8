"""From a DAG to its pattern (CPDAG) and back."""

from collections.abc import Hashable, Iterable
from itertools import combinations

from evograph.foundation.errors import EvographError, quote
from evograph.graphs.graph import Edge, Graph, GraphLike, as_graph

__all__ = ["implied_arrows", "leave_open", "to_dag", "to_pattern"]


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

    def is_childless(self, node: Hashable) -> bool:
        return len(self.adjacent[node]) == len(self.parents[node]) + len(self.linked[node])

    def can_be_last(self, node: Hashable) -> bool:
        """Tell whether all the node's edges can point at it without a new collider."""
        others = self.adjacent[node]
        return self.is_childless(node) and all(
            others - {neighbour} <= self.adjacent[neighbour] for neighbour in self.linked[node]
        )

    def take_last(self, node: Hashable) -> list[Edge]:
        """Remove a node, and give its edges as arrows into it."""
        others = self.adjacent.pop(node)
        for other in others:
            self.adjacent[other].discard(node)
            self.linked[other].discard(node)
        return [(other, node) for other in others]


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
    parents = {node: set(others) for node, others in dag.parents().items()}
    for a, b in dag.directed:
        if any(c != a and a not in parents[c] for c in parents[b] - parents[a]):
            fixed.add((a, b))
    arrows = implied_arrows(dag, fixed)
    return Graph(dag.nodes, arrows, set(dag.directed) - arrows, kind="pattern")


def implied_arrows(dag: Graph, arrows: Iterable[Edge]) -> set[Edge]:
    """Give some arrows of a DAG together with those that follow from them by Meek's rules.

    Examples
    --------
    >>> sorted(implied_arrows(eg.Graph(directed=["ab", "bc", "cd"]), [("b", "c")]))
    [('b', 'c'), ('c', 'd')]
    """
    graph, implied = _PartlyDirected(dag.nodes, dag.directed), set(arrows)
    open_edges = set(dag.directed)
    while implied:
        for edge in implied:
            graph.direct(*edge)
        open_edges -= implied
        # The rules are sound, so they can only ever imply the direction that the DAG has.
        implied = {edge for edge in open_edges if graph.is_implied(*edge)}
    return set(dag.directed) - open_edges


def leave_open(dag: Graph, arrows: Iterable[Edge]) -> Graph:
    """Give a DAG with only some of its arrows, and its other edges undirected.

    Examples
    --------
    >>> collider = eg.Graph(directed=[("a", "c"), ("b", "c")])
    >>> print(opened := leave_open(collider, [("a", "c")]))
    a -> c
    c -- b
    >>> eg.to_dag(opened) == collider
    True
    """
    kept = set(arrows)
    graph = Graph(dag.nodes, kept, set(dag.directed) - kept, kind="pdag")
    graph._whole = dag
    return graph


def to_dag(pattern: GraphLike) -> Graph:
    """Give one DAG of a pattern, with no cycle and no new collider (Dor and Tarsi 1992).

    Parameters
    ----------
    pattern
        A pattern, or a ``"pdag"``. The second may have lost the arrows of colliders, so gets new
        ones where it must. A result's own ``graph`` gives back the result's ``dag``.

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
    if pattern._whole is not None:
        return pattern._whole
    graph = _PartlyDirected(pattern.nodes, pattern.pairs)
    for edge in pattern.directed:
        graph.direct(*edge)
    arcs: list[Edge] = []
    while graph.adjacent:
        remaining = len(graph.adjacent)
        for node in reversed(list(graph.adjacent)):
            if graph.can_be_last(node):
                arcs += graph.take_last(node)
        if len(graph.adjacent) == remaining and pattern.kind == "pdag":
            childless = filter(graph.is_childless, graph.adjacent)
            arcs += graph.take_last(min(childless, key=lambda node: len(graph.adjacent[node])))
        elif len(graph.adjacent) == remaining:
            stuck = quote(node for node in graph.adjacent if graph.linked[node])
            raise EvographError(
                f"No DAG has this pattern: directing the edges among {stuck} makes a cycle "
                "or a new collider."
            )
    return Graph(pattern.nodes, arcs, kind="dag")
