"""The best of two DAGs, node by node, which a score that adds up over nodes makes a minimum cut.

Each node keeps its own parents or takes the donor's. A cycle is ruled out by an implication: if
this node takes the donor's parents, so must that one. The set of nodes that saves most under such
implications is a maximum closure. Savings flow along the implications to the nodes
that would lose, and whatever a saving that is left over can still reach is taken.
"""

from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Bools, Floats, Ints, Masks
from evograph.numerics import bits
from evograph.numerics.jit.compiled import inline, lean_kernel, subroutine
from evograph.numerics.masks import count_arcs

__all__ = ["fuse"]

_NONE = 0  # links are numbered from 2, and each pair's second is the way back
_UNSEEN, _DONE = 0, -1  # any other mark is a node's depth on the path
_LEAST_SAVING = 1e-9


class _Network(NamedTuple):
    """The implications as linked lists, with the flow along them and room for searches."""

    first_links: Ints
    next_links: Ints
    heads: Ints
    capacities: Floats
    surpluses: Floats
    """What is left of each node's saving or, below zero, of its loss."""
    arrivals: Ints
    """The link by which a search reached each node."""
    marks: Ints
    nodes: Ints


@subroutine
def _imply(network: _Network, link: int, taker: int, follower: int) -> None:
    first_links, next_links, heads, capacities = network[:4]
    heads[link], next_links[link], capacities[link] = follower, first_links[taker], np.inf
    heads[link + 1], next_links[link + 1] = taker, first_links[follower]
    first_links[taker], first_links[follower] = link, link + 1


@subroutine
def _pay_a_loss(network: _Network, source: int, taken: Bools) -> None:
    """Send a node's surplus to the nearest loss or, failing that, take all that it reaches."""
    first_links, next_links, heads, capacities, surpluses, arrivals, _, queue = network
    queue[0], taken[source], front, length = source, True, 0, 1
    while front < length and surpluses[queue[front]] >= 0:
        link = first_links[queue[front]]
        while link != _NONE:
            if capacities[link] > 0 and not taken[heads[link]]:
                queue[length], taken[heads[link]], arrivals[heads[link]] = heads[link], True, link
                length += 1
            link = next_links[link]
        front += 1
    if front == length:
        return
    node = sink = queue[front]
    flow = min(surpluses[source], -surpluses[sink])
    while node != source:
        flow, node = min(flow, capacities[arrivals[node]]), heads[arrivals[node] ^ 1]
    surpluses[source] -= flow
    surpluses[sink] += flow
    while sink != source:
        capacities[arrivals[sink]] -= flow
        capacities[arrivals[sink] ^ 1] += flow
        sink = heads[arrivals[sink] ^ 1]
    for place in range(length):
        taken[queue[place]] = False


@inline
def _open_parent(parents: Ints, marks: Ints) -> int:
    """Give a parent whose ancestors are still to be searched, or -1."""
    for word in range(len(parents)):
        rest = parents[word]
        while rest:
            parent: int = 64 * word + bits.lowest_bit(rest)
            if marks[parent] != _DONE:
                return parent
            rest &= rest - 1
    return -1


@subroutine
def _find_cycle(network: _Network, own: Masks, donor: Masks, taken: Bools) -> tuple[int, int]:
    """Give the range of ``nodes`` in which each has the next as a parent, round a cycle."""
    marks, path = network.marks, network.nodes
    for node in range(len(own)):
        marks[node] = _UNSEEN
    for root in range(len(own)):
        path[0], depth = root, int(marks[root] == _UNSEEN)
        while depth:
            node = path[depth - 1]
            marks[node] = depth
            path[depth] = parent = _open_parent(donor[node] if taken[node] else own[node], marks)
            if parent < 0:
                marks[node] = _DONE
                depth -= 1
            elif marks[parent] == _UNSEEN:
                depth += 1
            else:
                return marks[parent] - 1, depth
    return 0, 0


@lean_kernel
def _choose(
    own: Masks, donor: Masks, required: Masks, savings: Floats, network: _Network, taken: Bools
) -> bool:
    """Mark the nodes that take the donor's parents, or return False if the links run out."""
    nodes, link = network.nodes, 2
    for child in range(len(own)):
        for place in range(bits.list_members(own[child], nodes)):
            if bits.contains(donor[nodes[place]], child):
                _imply(network, link, nodes[place], child)
                link += 2
                if bits.contains(required[child], nodes[place]):  # so neither end may drop it
                    _imply(network, link, child, nodes[place])
                    link += 2
    while link < len(network.heads):
        for node in range(len(own)):
            taken[node] = False
        for node in range(len(own)):
            while network.surpluses[node] > _LEAST_SAVING and not taken[node]:
                _pay_a_loss(network, node, taken)
        start, stop = _find_cycle(network, own, donor, taken)
        if start == stop:
            return True
        # Where several nodes on either side could break the cycle, tie the two with least at stake.
        taker = follower = -1
        for place in range(start, stop):
            node, parent = nodes[place], nodes[place + 1]
            if not bits.contains(own[node], parent):
                taker = node if taker < 0 or savings[node] < savings[taker] else taker
            elif not bits.contains(donor[node], parent):
                follower = node if follower < 0 or savings[node] > savings[follower] else follower
        _imply(network, link, taker, follower)
        link += 2
    return False


def fuse(own: Masks, donor: Masks, savings: Floats, required: Masks | None = None) -> Bools:
    """Choose the nodes that take the donor's parents, to save the most without making a cycle.

    ``savings`` says by how much each node's local score is lower in the donor, and is finite. The
    choice is no worse than either DAG, and the best there is unless a cycle passes several arrows
    that only one of them has. The ``required`` adjacencies, which both DAGs have, are kept.
    """
    size, n_links = len(own), 4 * count_arcs(own & ~donor) + 4
    taken, required = np.zeros(size, np.bool_), np.zeros_like(own) if required is None else required
    while True:
        first_links, arrivals, marks, nodes = np.zeros((4, size + 1), np.int64)
        next_links, heads = np.empty((2, n_links), np.int64)
        flows = np.zeros(n_links), savings.copy()
        network = _Network(first_links, next_links, heads, *flows, arrivals, marks, nodes)
        if _choose(own, donor, required, savings, network, taken):
            return taken
        n_links *= 4
