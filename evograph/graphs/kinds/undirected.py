"""Undirected graphs. A node's mask holds its neighbours."""

from collections.abc import Hashable, Iterable
from typing import override

import numpy as np

from evograph.foundation.arrays import Bools, Masks
from evograph.foundation.errors import EvographError
from evograph.graphs import chordal
from evograph.graphs.chordal import Regions, Rows, masks_of, rows_of
from evograph.graphs.graph import Edge, Graph
from evograph.graphs.kinds.kind import Kind
from evograph.numerics.masks import edges_of, unpack
lazy from evograph.graphs.knowledge import Knowledge
lazy from evograph.graphs.space import Space

__all__ = ["UNDIRECTED", "can_flip", "keeps_decomposability", "nearest_in_space"]


class Undirected(Kind):
    """A move is a flip: it adds an edge, or removes it. Only the upper triangle lists moves."""

    name, plural, edge_kind, bits_an_edge = "undirected", "graphs", "undirected", 2
    genomes = ("triangle",)
    algorithms = (*Kind.algorithms, "forward", "backward", "edwards-havranek", "exhaustive")

    @override
    def default_limits(self, size: int) -> dict[str, int]:
        return {"stall": 30}

    @override
    def graph(self, nodes: Iterable[Hashable], arcs: Iterable[Edge]) -> Graph:
        return Graph(nodes, undirected=arcs, kind=self.name)

    @override
    def arcs[Node](self, edges: Iterable[tuple[Node, Node]]) -> list[tuple[Node, Node]]:
        return [arc for a, b in edges for arc in ((a, b), (b, a))]

    @override
    def sparsest(self, space: Space) -> Masks:
        return nearest_in_space(space.required, space)

    @override
    def check_knowledge(self, knowledge: Knowledge, space: Space) -> None:
        given = knowledge.to_dict()
        if directed := [
            name for name in ("roots", "sinks", "tiers", "max_parents") if name in given
        ]:
            raise EvographError(
                f"Undirected graphs have no meaning for {' or '.join(directed)}."
                " Give required and forbidden pairs only, or learn a DAG."
            )

    @override
    def moves(self, masks: Masks, space: Space) -> Bools:
        moves = np.triu(unpack(space.allowed & ~space.required))
        if space.decomposable:
            rows, regions = rows_of(masks), dict[int, list[int]]()
            for a, b in space.open_pairs.tolist():
                moves[a, b] = can_flip(space, rows, a, b, regions)
        return moves

    @override
    def moves_affected(self, before: Masks, after: Masks) -> Bools:
        changed: Bools = (before != after).any(axis=1)
        return changed[:, None] | changed


UNDIRECTED: Kind = Undirected()


def can_flip(space: Space, rows: Rows, a: int, b: int, regions: Regions | None = None) -> bool:
    """Tell whether a graph of the space stays in it when one of its open pairs is flipped."""
    return not space.decomposable or chordal.flip_keeps_decomposable(
        rows, space.n_discrete, a, b, regions
    )


def keeps_decomposability(masks: Masks, space: Space) -> bool:
    """Tell whether a graph is decomposable, or need not be."""
    return not space.decomposable or chordal.is_decomposable(rows_of(masks), space.n_discrete)


def nearest_in_space(masks: Masks, space: Space, rng: np.random.Generator | None = None) -> Masks:
    """Give the graph itself if it lies in the space, and otherwise a near one that does.

    A decomposable graph is rebuilt from the required edges, by those flips towards the given graph
    that keep it decomposable. They come in a random order, or without ``rng`` in a fixed one.
    """
    masks = masks & space.allowed | space.required
    if keeps_decomposability(masks, space):
        return masks
    rows = chordal.triangulated(rows_of(space.required), rows_of(space.allowed), space.n_discrete)
    if rows is None:
        raise EvographError(
            "Found no decomposable graph with the required edges and without the forbidden ones."
        )
    pairs = edges_of(masks ^ masks_of(rows, len(rows)))
    waiting = (pairs if rng is None else rng.permutation(pairs)).tolist()
    while True:
        refused = []
        for a, b in waiting:
            if can_flip(space, rows, a, b):
                rows[a] ^= 1 << b
                rows[b] ^= 1 << a
            else:
                refused.append([a, b])
        if len(refused) == len(waiting):
            return masks_of(rows, len(rows))
        waiting = refused
