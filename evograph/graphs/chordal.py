"""Chordal structure: closed-form pieces, decomposability and junction trees.

A set of nodes is a Python integer with one bit a node, and a graph is each node's set of
neighbours. The first ``n_discrete`` nodes are discrete. A graph is decomposable if it is chordal
once an extra node is joined to all of those (Leimer 1989).
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Masks

__all__ = [
    "JunctionTree",
    "Regions",
    "Rows",
    "complete_sets",
    "components",
    "eliminate_simplicial",
    "flip_keeps_decomposable",
    "is_decomposable",
    "junction_tree",
    "masks_of",
    "members",
    "neighbours_of",
    "rows_of",
    "triangulated",
]

type Rows = Sequence[int]
type Regions = dict[int, list[int]]
"""For some sets of nodes, connected components of the graph without them."""

_MOST_DEAD_ENDS = 20_000


def rows_of(masks: Masks) -> list[int]:
    """Turn masks into one integer a node."""
    if masks.shape[1] == 1:
        rows: list[int] = masks.view(np.uint64).ravel().tolist()
        return rows
    data, step = masks.tobytes(), 8 * masks.shape[1]
    return [int.from_bytes(data[i * step : (i + 1) * step], "little") for i in range(len(masks))]


def masks_of(sets: Rows, n_nodes: int) -> Masks:
    """Undo `rows_of`, for any number of sets."""
    words = (n_nodes + 63) // 64
    data = bytearray().join([nodes.to_bytes(8 * words, "little") for nodes in sets])
    return np.frombuffer(data, np.int64).reshape(len(sets), words)


@lru_cache(maxsize=1 << 13)
def members(nodes: int) -> tuple[int, ...]:
    """List a set's nodes in rising order."""
    found = []
    while nodes:
        lowest = nodes & -nodes
        found.append(lowest.bit_length() - 1)
        nodes ^= lowest
    return tuple(found)


def neighbours_of(rows: Rows, nodes: int) -> int:
    """Give the nodes adjacent to any of the set."""
    reached = 0
    for node in members(nodes):
        reached |= rows[node]
    return reached


def _is_complete(rows: Rows, nodes: int) -> bool:
    for node in members(nodes):  # noqa: SIM110 (a generator takes twice as long)
        if nodes & ~rows[node] != 1 << node:
            return False
    return True


def _reach(rows: Rows, start: int, within: int) -> int:
    reached = front = start
    while front:
        front = neighbours_of(rows, front) & within & ~reached
        reached |= front
    return reached


def components(rows: Rows, within: int) -> Iterator[int]:
    """Yield the connected components of the subgraph on a set."""
    while within:
        component = _reach(rows, within & -within, within)
        within ^= component
        yield component


def eliminate_simplicial(rows: Rows, n_discrete: int) -> tuple[list[tuple[int, int]], int]:
    """Take off simplicial nodes, whose neighbours are all adjacent, while there are any.

    Such nodes have a closed-form fit given their neighbours. A discrete node must wait until it
    has no continuous neighbour.

    Returns
    -------
    steps
        Each step's clique, and the part of it that stays in the graph.
    core
        The nodes that are left, which are none if the graph is decomposable.
    """
    left = pending = (1 << len(rows)) - 1
    steps = []
    while pending:
        batch, pending = pending, 0
        for node in members(batch):
            around = rows[node] & left
            if not left >> node & 1 or (node < n_discrete and around >> n_discrete):
                continue
            if not around & around - 1 or _is_complete(rows, around):
                clique, staying = around | 1 << node, around
                for other in members(around):
                    if not rows[other] & left & ~clique and (other < n_discrete) == (
                        node < n_discrete
                    ):
                        staying ^= 1 << other
                steps.append((clique, staying))
                left ^= clique ^ staying
                pending |= staying
    return steps, left


def is_decomposable(rows: Rows, n_discrete: int) -> bool:
    """Tell whether the whole graph has a closed-form fit."""
    return not eliminate_simplicial(rows, n_discrete)[1]


def flip_keeps_decomposable(
    rows: Rows, n_discrete: int, a: int, b: int, regions: Regions | None = None
) -> bool:
    """Tell whether a decomposable graph stays so when the edge is added or removed.

    To ask often about one graph, pass the same ``regions``, which remembers what was searched.
    """
    shared, discrete = rows[a] & rows[b], (1 << n_discrete) - 1
    both_discrete = max(a, b) < n_discrete
    if rows[a] >> b & 1:
        return _is_complete(rows, shared) and not (both_discrete and shared & ~discrete)
    known = [] if regions is None else regions.setdefault(shared, [])
    for reached in known:
        if reached & (1 << a | 1 << b):
            a, b = (a, b) if reached >> a & 1 else (b, a)
            break
    else:
        known.append(reached := _reach(rows, 1 << a, ~shared))
    if reached >> b & 1:
        return False
    if both_discrete or not reached & discrete:
        return True
    return not _reach(rows, 1 << b, ~shared) & discrete  # a path through the extra node


def triangulated(rows: Rows, allowed: Rows, n_discrete: int) -> list[int] | None:
    """Add allowed edges to make the graph decomposable, or give None if no way is found.

    The problem is NP-hard. This tries orders of elimination, fewest new edges first, and gives up
    after many dead ends.
    """
    dead_ends: set[int] = set()
    trail = [(list(rows), eliminate_simplicial(rows, n_discrete)[1])]
    while trail and len(dead_ends) < _MOST_DEAD_ENDS:
        filled, left = trail[-1]
        if not left:
            return filled
        options = []
        for node in members(left):
            around = filled[node] & left
            if left ^ 1 << node in dead_ends or (node < n_discrete and around >> n_discrete):
                continue
            if _is_complete(allowed, around):
                new = sum((around & ~filled[other]).bit_count() - 1 for other in members(around))
                options.append((new, node))
        if options:
            node = min(options)[1]
            trail.append((_completed(filled, filled[node] & left), left ^ 1 << node))
        else:
            dead_ends.add(trail.pop()[1])
    return None


def _completed(rows: Rows, nodes: int) -> list[int]:
    filled = list(rows)
    for node in members(nodes):
        filled[node] |= nodes ^ 1 << node
    return filled


def complete_sets(rows: Rows, within: int) -> list[tuple[int, int]]:
    """List each complete subset of a set, the empty one first, with the nodes adjacent to all."""
    found = [(0, (1 << len(rows)) - 1)]
    for nodes, shared in found:
        top = nodes.bit_length()
        if later := (shared & within) >> top << top:
            found += [(nodes | 1 << node, shared & rows[node]) for node in members(later)]
    return found


class JunctionTree(NamedTuple):
    """The cliques of a triangulation, depth first, and for each node the first that holds it."""

    cliques: list[int]
    parents: list[int]
    homes: dict[int, int]

    def host(self, nodes: int) -> int:
        """Give the number of a clique that holds a complete set."""
        return max(map(self.homes.__getitem__, members(nodes)), default=0)


def junction_tree(rows: Rows, within: int, joined: Sequence[int] = ()) -> JunctionTree:
    """Triangulate a subgraph by minimum degree, with each set of ``joined`` made complete."""
    for nodes in joined:
        rows = _completed(rows, nodes)
    around = {node: rows[node] & within for node in members(within)}
    degrees = {node: others.bit_count() for node, others in around.items()}
    eliminated = []
    while degrees:
        node = min(degrees, key=degrees.__getitem__)
        del degrees[node]
        others = around[node]
        eliminated.append((node, others))
        for other in members(others):
            around[other] = (around[other] | others) ^ (1 << node | 1 << other)
            degrees[other] = around[other].bit_count()
    tree = JunctionTree([0], [0], {})
    for node, others in reversed(eliminated):
        home = tree.host(others)
        if tree.cliques[home] != others:
            tree.cliques.append(others)
            tree.parents.append(home)
            home = len(tree.cliques) - 1
        tree.cliques[home] |= 1 << node
        tree.homes[node] = home
    return _depth_first(tree)


def _depth_first(tree: JunctionTree) -> JunctionTree:
    order = [0]
    for clique in range(1, len(tree.cliques)):
        order.insert(order.index(tree.parents[clique]) + 1, clique)
    place = {clique: number for number, clique in enumerate(order)}
    return JunctionTree(
        [tree.cliques[clique] for clique in order],
        [place[tree.parents[clique]] for clique in order],
        {node: place[home] for node, home in tree.homes.items()},
    )
