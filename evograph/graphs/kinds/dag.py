"""Directed acyclic graphs. A node's mask holds its parents."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import override

import numpy as np

from evograph.foundation.arrays import Bools, Masks
from evograph.foundation.errors import EvographError
from evograph.graphs.chordal import masks_of, members, rows_of
from evograph.graphs.graph import Edge, Graph, GraphLike, as_graph
from evograph.graphs.kinds.kind import Kind
from evograph.graphs.patterns import to_dag, to_pattern
from evograph.numerics.masks import row_sizes, toggled, unpack
lazy from evograph.graphs.knowledge import Knowledge
lazy from evograph.graphs.orders import orient, sort_topologically
lazy from evograph.graphs.pags import to_pag
lazy from evograph.graphs.space import Space

__all__ = ["DAG", "as_pattern"]


class Dag(Kind):
    """A move adds, removes or reverses an arrow.

    References
    ----------
    Verma and Pearl (1990). Equivalence and synthesis of causal models. UAI.
    """

    name, plural, edge_kind, bits_an_edge, has_dag = "dag", "DAGs", "directed", 1, True
    genomes = ("ordering", "edge-states")
    algorithms = (*Kind.algorithms, "exact")

    @override
    def default_limits(self, size: int) -> dict[str, int]:
        # A stall may be shorter where each generation does more.
        return {"stall": min(max(900 // size, 15), 36), "generations": max(50_000 // size, 10)}

    @override
    def graph(self, nodes: Iterable[Hashable], arcs: Iterable[Edge]) -> Graph:
        return Graph(nodes, directed=arcs, kind=self.name)

    @override
    def arcs[Node](self, edges: Iterable[tuple[Node, Node]]) -> list[tuple[Node, Node]]:
        return list(edges)

    @override
    def sparsest(self, space: Space) -> Masks:
        return orient(space.feasible_order, space.required, space.allowed)

    @override
    def check_knowledge(self, knowledge: Knowledge, space: Space) -> None:
        _ = space.feasible_order  # refuses required edges that no DAG can hold together

    @override
    def moves(self, masks: Masks, space: Space) -> Bools:
        size, parents = len(space), rows_of(masks)
        order = np.empty(size, np.int64)
        sort_topologically(masks, np.arange(size), order)
        distant = [0] * size  # the ancestors of each node's parents
        for node in order.tolist():
            for parent in members(parents[node]):
                distant[node] |= distant[parent] | parents[parent]
        has_room = row_sizes(masks)[:, None] < space.max_parents
        can_point = unpack(space.allowed) & has_room & ~unpack(masks_of(distant, size)).T
        return np.where(unpack(masks), ~unpack(space.required), can_point)

    @override
    def moved(self, masks: Masks, node: int, other: int) -> Masks:
        reverses = masks.item(other, node >> 6) >> (node & 63) & 1
        return toggled(masks, [(other, node), (node, other)][: 1 + reverses])

    @override
    def moves_affected(self, before: Masks, after: Masks) -> Bools:
        changed: Bools = (before != after).any(axis=1)
        # Reversing an edge also changes the node that it pointed to.
        return changed[:, None] | changed & unpack(before | after).T

    @override
    def pattern(self, graph: Graph, space: Space) -> Graph:
        return to_pattern(
            graph, known=[(a, b) for a, b in graph.directed if not space.allows(b, a)]
        )

    @override
    def class_key(self, masks: Masks) -> Hashable:
        """Give the adjacencies and the colliders."""
        parents = rows_of(masks)
        arcs = [(parent, child) for child, row in enumerate(parents) for parent in members(row)]
        adjacent, colliding = list(parents), [0] * len(parents)
        for parent, child in arcs:
            adjacent[parent] |= 1 << child
        for parent, child in arcs:
            if parents[child] & ~adjacent[parent] != 1 << parent:
                colliding[child] |= 1 << parent
        return tuple(adjacent), tuple(colliding)

    @override
    def member(self, pattern: GraphLike) -> Graph:
        return to_dag(pattern)


DAG: Kind = Dag()


def as_pattern(graph: GraphLike, like: Graph | None = None) -> Graph:
    """Give a DAG's pattern, with the arrows that ``like`` has from knowledge. Others pass as is.

    Beside a PAG it gives the PAG, in which the nodes that ``like`` lacks are hidden.
    """
    graph = as_graph(graph)
    if like is not None and like.kind == "pag" and graph.kind in ("dag", "pattern", "mag"):
        return to_pag(graph, hidden=set(graph.nodes) - set(like.nodes))
    if graph.kind != DAG.name:
        return graph
    known: set[Edge] = set()
    if like is not None and like.form.is_class:
        with suppress(EvographError):  # a graph that stands for no DAG shows no knowledge
            known = set(like.directed) - set(to_pattern(to_dag(like)).directed)
    return to_pattern(graph, known=known & set(graph.directed))
