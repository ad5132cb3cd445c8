"""Ancestral graphs, shown as PAGs. A node's mask holds the ends of the edges that point at it."""

from collections.abc import Hashable, Iterable
from typing import override

import numpy as np

from evograph.foundation.arrays import Bools, Ints, Masks
from evograph.graphs.ancestral import maximal, split
from evograph.graphs.chordal import rows_of
from evograph.graphs.graph import Edge, Graph, GraphLike, as_graph
from evograph.graphs.kinds.dag import DAG
from evograph.graphs.kinds.kind import Kind
from evograph.graphs.orientation import Marks, marks_in
from evograph.graphs.pags import graph_of_heads, graph_of_marks, to_mag
from evograph.graphs.pair_states import BACKWARD, PairStates
from evograph.numerics.masks import pack, row_sizes, unpack
lazy from evograph.graphs.knowledge import Knowledge
lazy from evograph.graphs.space import Space

__all__ = ["PAG"]


class Pag(Kind):
    """A move puts an arrowhead on a pair or takes it off, so ``u <-> v`` is two moves from none.

    References
    ----------
    Richardson and Spirtes (2002). Ancestral graph Markov models. Annals of Statistics 30.
    """

    name, plural, edge_kind, bits_an_edge = "pag", "ancestral graphs", "directed", 1
    has_hidden = True
    genomes = ("edge-marks",)

    @override
    def default_limits(self, size: int) -> dict[str, int]:
        # The marks gain more from sampling than from a better graph to start it from.
        return {"stall": 6, "generations": max(200 // size, 5)}

    @override
    def graph(self, nodes: Iterable[Hashable], arcs: Iterable[Edge]) -> Graph:
        return graph_of_heads(nodes, arcs)

    @override
    def arcs[Node](self, edges: Iterable[tuple[Node, Node]]) -> list[tuple[Node, Node]]:
        return list(edges)

    @override
    def arcs_in(self, graph: Graph) -> list[Edge]:
        graph.check_edges(["directed", "bidirected"], "An ancestral graph")
        return [end for end, mark in graph.marks().items() if mark == "arrow"]

    @override
    def count_edges(self, arcs: Ints) -> int:
        return len({frozenset(arc) for arc in arcs.tolist()})

    @override
    def count_parents(self, masks: Masks) -> Ints:
        return row_sizes(masks & ~pack(unpack(masks).T))

    @override
    def forbidden(self, masks: Masks, space: Space) -> Masks:
        """Let a hidden cause join any pair that may be adjacent, unless an arrow is required."""
        confounded = pack((unpack(masks) & unpack(space.allowed & ~space.required)).T)
        return masks & ~(space.allowed | confounded)

    @override
    def sparsest(self, space: Space) -> Masks:
        return DAG.sparsest(space)

    @override
    def check_knowledge(self, knowledge: Knowledge, space: Space) -> None:
        DAG.check_knowledge(knowledge, space)

    @override
    def moves(self, masks: Masks, space: Space) -> Bools:
        graph, moves = PairStates(masks, space), ~np.eye(len(space), dtype=np.bool_)
        for node, other in np.argwhere(moves).tolist():
            state = graph.state(node, other)
            moves[node, other] = graph.change(node, other, state ^ BACKWARD)
            graph.force(node, other, state)
        return moves

    @override
    def moves_affected(self, before: Masks, after: Masks) -> Bools:
        changed: Bools = (before != after).any(axis=1)
        return changed[:, None] | changed

    @override
    def pattern(self, graph: Graph, space: Space) -> Graph:
        mag = maximal(*split(rows_of(space.encode(graph))))
        marks = marks_in(mag, space)
        return graph_of_marks(space.columns, space.names, marks)

    @override
    def class_key(self, masks: Masks) -> Hashable:
        marks = Marks(maximal(*split(rows_of(masks))))
        return tuple(marks.adjacent), tuple(marks.heads)

    @override
    def member(self, pattern: GraphLike) -> Graph:
        graph = as_graph(pattern)
        return graph if graph.kind in ("dag", "mag") else to_mag(graph)


PAG: Kind = Pag()
