"""From a graph with hidden nodes to its MAG and its PAG, and back."""

from collections.abc import Hashable, Iterable, Sequence
from graphlib import TopologicalSorter

import numpy as np

from evograph.foundation.arrays import Floats, Ints
from evograph.foundation.errors import EvographError, suggest
from evograph.graphs.ancestral import closure, maximal, projected, reach, union
from evograph.graphs.chordal import Rows, members
from evograph.graphs.graph import Edge, Graph, GraphLike, as_graph
from evograph.graphs.orientation import ARROW, CIRCLE, NO_EDGE, TAIL, Marks
from evograph.graphs.patterns import to_dag

__all__ = [
    "EDGE_STATES",
    "covering_dag",
    "graph_of_heads",
    "graph_of_marks",
    "likeliest_marks",
    "rows_of_graph",
    "to_mag",
    "to_pag",
]

EDGE_STATES = {
    "->": (TAIL, ARROW),
    "<-": (ARROW, TAIL),
    "<->": (ARROW, ARROW),
    "o->": (CIRCLE, ARROW),
    "<-o": (ARROW, CIRCLE),
    "o-o": (CIRCLE, CIRCLE),
}
"""The edges of a PAG, with the marks at their ends. A tie goes to the later, which says less."""


def rows_of_graph(graph: Graph, nodes: Sequence[Hashable]) -> tuple[list[int], list[int]]:
    """Give each node's parents and spouses, as bits by the places in ``nodes``."""
    place = {node: number for number, node in enumerate(nodes)}
    parents, spouses = [0] * len(nodes), [0] * len(nodes)
    for a, b, kind in graph.edge_list():
        (parents if kind == "directed" else spouses)[place[b]] |= 1 << place[a]
        spouses[place[a]] |= (kind != "directed") << place[b]
    return parents, spouses


def graph_of_heads(nodes: Iterable[Hashable], arcs: Iterable[Edge]) -> Graph:
    """Make the graph with an arrowhead at the second node of each pair."""
    heads = set(arcs)
    both = {(a, b) for a, b in heads if (b, a) in heads}
    return Graph(nodes, heads - both, bidirected=both, kind="mag")


def graph_of_marks(nodes: Iterable[Hashable], names: Sequence[Hashable], marks: Ints) -> Graph:
    """Make the PAG whose edge between ``names[v]`` and ``names[u]`` has ``marks[v, u]`` at v."""

    def edges(source: int, target: int) -> list[Edge]:
        found = np.argwhere((marks == source) & (target == marks.T)).tolist()
        return [(names[a], names[b]) for a, b in found]

    return Graph(
        nodes,
        edges(TAIL, ARROW),
        bidirected=edges(ARROW, ARROW),
        circle_arrows=edges(CIRCLE, ARROW),
        circles=edges(CIRCLE, CIRCLE),
        kind="pag",
    )


def likeliest_marks(shares: Floats) -> Ints:
    """Choose the marks that are wrong least often, given ``shares[v, u, mark at v, mark at u]``.

    A directed edge that would close a cycle with likelier ones gets a circle for its tail.
    """
    near, far = np.array([(NO_EDGE, NO_EDGE), *reversed(EDGE_STATES.values())]).T
    best = (shares.sum(axis=3)[..., near] + shares.sum(axis=2)[..., far]).round(9).argmax(axis=2)
    marks: Ints = np.triu(near[best], 1) + np.triu(far[best], 1).T
    parents, tails = [0] * len(marks), np.argwhere(marks == TAIL).tolist()
    for source, target in sorted(tails, key=lambda pair: -shares[*pair, TAIL, ARROW]):
        if reach(parents, 1 << source) >> target & 1:
            marks[source, target] = CIRCLE
        else:
            parents[target] |= 1 << source
    return marks


def covering_dag(mag: Graph) -> Graph:
    """Give a DAG that holds every distribution of a graph with bidirected edges."""
    nodes = list(TopologicalSorter(mag.parents()).static_order())
    (parents, spouses), arcs = rows_of_graph(mag, nodes), []
    for place, node in enumerate(nodes):
        district = reach(spouses, 1 << place, (1 << place) - 1)
        arcs += [
            (nodes[u], node) for u in members((district | union(parents, district)) ^ 1 << place)
        ]
    return Graph(mag.nodes, arcs)


def to_mag(graph: GraphLike, hidden: Iterable[Hashable] = ()) -> Graph:
    """Give the maximal ancestral graph (MAG) over the nodes that are not hidden.

    It joins two nodes if no set of the others separates them. An arrowhead at a node says that it
    is no ancestor of the other end. The parameters are those of `to_pag`, and of a PAG this gives
    one member.

    Examples
    --------
    >>> print(eg.to_mag(eg.Graph(directed=["ha", "hb", "bc"]), hidden=["h"]))
    b -> c
    a <-> b
    """
    nodes, heads = _maximal(as_graph(graph), hidden)
    arcs = [(nodes[u], node) for node, row in zip(nodes, heads, strict=True) for u in members(row)]
    return graph_of_heads(nodes, arcs)


def to_pag(graph: GraphLike, hidden: Iterable[Hashable] = ()) -> Graph:
    """Give the partial ancestral graph (PAG): all that independences can tell of a causal graph.

    Parameters
    ----------
    graph
        A DAG, a pattern, or a graph with directed and bidirected edges.
    hidden
        The nodes that are not observed.

    Returns
    -------
    Graph
        The edges of `to_mag`, with a circle wherever equivalent MAGs differ.

    References
    ----------
    Zhang (2008). On the completeness of orientation rules for causal discovery in the presence of
    latent confounders and selection bias. Artificial Intelligence 172.

    Examples
    --------
    >>> print(eg.to_pag(eg.Graph(directed=["ax", "hx", "hy", "by"]), hidden=["h"]))
    x <-> y
    a o-> x
    b o-> y
    """
    nodes, heads = _maximal(as_graph(graph), hidden)
    return graph_of_marks(nodes, nodes, Marks(heads).matrix())


def _maximal(graph: Graph, hidden: Iterable[Hashable]) -> tuple[list[Hashable], Rows]:
    unseen = dict.fromkeys([hidden] if isinstance(hidden, str) else hidden)
    for node in unseen:
        if node not in graph.nodes:
            raise EvographError(f"The graph has no node {node!r}.{suggest(node, graph.nodes)}")
    if graph.kind != "mag":
        graph = _member(graph) if graph.kind == "pag" else to_dag(graph)
    nodes = [node for node in graph.nodes if node not in unseen]
    return nodes, maximal(*projected(*rows_of_graph(graph, [*nodes, *unseen]), len(nodes)))


def _member(pag: Graph) -> Graph:
    """Make tails of circles, and direct the rest by maximum cardinality search (Zhang, theorem 2).

    Marks that were chosen one by one may fit no MAG. The arrows that are drawn then go first.
    """
    pag.check_edges(
        ["directed", "bidirected", "circle-arrow", "circles"], "A PAG without selection"
    )
    edges, nodes = pag.edge_list(), pag.nodes
    ancestors = closure(rows_of_graph(Graph(nodes, pag.directed), nodes)[0])
    neighbours: dict[Hashable, list[Hashable]] = {node: [] for node in nodes}
    for a, b, kind in edges:
        if kind == "circles":
            neighbours[a].append(b)
            neighbours[b].append(a)
    wanted = [(a, b) for a, b, kind in edges if kind == "circle-arrow"]
    counts = dict.fromkeys(nodes, 0)
    while counts:
        del counts[node := max(counts, key=counts.__getitem__)]
        for other in filter(counts.__contains__, neighbours[node]):
            counts[other] += 1
            wanted.append((node, other))
    place, arcs = {node: number for number, node in enumerate(nodes)}, list(pag.directed)
    for pair in wanted:
        source, target = pair[::-1] if ancestors[place[pair[0]]] >> place[pair[1]] & 1 else pair
        arcs.append((source, target))
        above, child = ancestors[place[source]], place[target]
        ancestors = [row | above if row >> child & 1 else row for row in ancestors]
    both = [(a, b) for a, b, kind in edges if kind == "bidirected"]
    return Graph(nodes, arcs, bidirected=both, kind="mag")
