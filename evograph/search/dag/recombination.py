"""Taking the better parts of two DAGs, which a score that adds up over nodes makes cheap."""

import numpy as np

from evograph.foundation.arrays import Floats, Ints, Masks
from evograph.graphs.orders import sort_topologically
from evograph.numerics import bits
from evograph.numerics.jit.compiled import inline, kernel

__all__ = ["take_better_groups"]


@inline
def _root(groups: Ints, node: int) -> int:
    while groups[node] != node:
        groups[node] = groups[groups[node]]
        node = groups[node]
    return node


@inline
def _copy_group(groups: Ints, root: int, source: Masks, target: Masks) -> None:
    for node in range(len(groups)):
        if groups[node] == root:
            for word in range(source.shape[1]):
                target[node, word] = source[node, word]


@kernel
def take_better_groups(own: Masks, donor: Masks, savings: Floats, order: Ints) -> tuple[Masks, int]:
    """Give the DAG ``own`` with the donor's parent sets where they are better and make no cycle.

    Nodes joined by an edge that the two DAGs direct oppositely change together. ``savings`` says
    by how much each node's local score is lower in the donor. Also returns the groups taken.
    """
    size = len(own)
    groups, scratch = np.empty(size, np.int64), np.empty(size, np.int64)
    for node in range(size):
        groups[node] = node
    for node in range(size):
        for parent in scratch[: bits.list_members(own[node], scratch)]:
            if bits.contains(donor[parent], node):
                groups[_root(groups, node)] = _root(groups, parent)
    totals, child, taken = np.zeros(size), own.copy(), 0
    for node in range(size):
        groups[node] = _root(groups, node)
        totals[groups[node]] += savings[node]
    for root in range(size):
        if totals[root] > 1e-6:
            _copy_group(groups, root, donor, child)
            if sort_topologically(child, order, scratch):
                taken += 1
            else:
                _copy_group(groups, root, own, child)
    return child, taken
