"""Putting a node after a few linked ones, and those in their best order.

This turns several edges round at once, where moving any one node would make the score worse. The
order comes from dynamic programming over the sets of members. All other nodes keep their parents,
and each may be a member's parent once every member that it descends from has been placed.
"""

from typing import Any, NamedTuple

import numpy as np

from evograph.foundation.arrays import Floats, Ints
from evograph.numerics import bits
from evograph.numerics.jit.compiled import subroutine
from evograph.numerics.randomness import Stream, draw_uniform
from evograph.search.dag.memo import Memo, entry_of, grow_shrink, parent_places, score_of
from evograph.search.dag.reinsertion import OrderState

__all__ = ["Cluster", "reorder_cluster"]

_MOST_MEMBERS = 5
_NOISE = 1.5  # links
_SINK = 1  # the bit of the first member, which goes last


class Cluster(NamedTuple):
    """Scratch space. A set of members is a word with a bit for each."""

    own_bits: Ints
    """For each node, its bit if it is a member, and otherwise zero."""
    links: Ints
    """For each node, its edges to members."""
    awaited: Ints
    """For each node, the members that must be placed before it can be a parent."""
    unplaced: Ints
    """Ranks for `grow_shrink`: zero for the nodes that await no more members, else one."""
    parents: Ints
    changes: Floats
    """For each set of members, the least change in the score with which they can come first."""
    last_members: Ints
    last_entries: Ints

    @classmethod
    def allocate(cls, n_nodes: int, mask_words: int) -> Cluster:
        """Make room for so many nodes."""
        own_bits, links, awaited, unplaced = np.zeros((4, n_nodes), np.int64)
        parents, changes = np.zeros(mask_words, np.int64), np.zeros(1 << _MOST_MEMBERS)
        lasts = np.zeros((2, len(changes)), np.int64)
        return cls(own_bits, links, awaited, unplaced, parents, changes, *lasts)


@subroutine
def _gather(memo: Memo, state: OrderState, cluster: Cluster, node: int, stream: Stream) -> int:
    """Grow a cluster of nodes without required edges, list it as ``changed``, and give its size.

    Nodes with many links to it join first, as edges that point the wrong way draw in further ones.
    """
    words, own_bits, links = memo.words, cluster.own_bits, cluster.links
    for other in range(len(links)):
        own_bits[other] = links[other] = 0
    size, most_appeal = 0, 1.0
    while size < _MOST_MEMBERS and most_appeal and not bits.count(memo.required[node]):
        state.changed[size], own_bits[node] = node, 1 << size
        size += 1
        for child in range(len(links)):
            for place in range(*parent_places(words, state.entries[child])):
                links[child] += words[place] == node
                links[words[place]] += child == node
        most_appeal = 0.0
        for other in range(len(links)):
            if links[other] and not own_bits[other]:
                appeal = links[other] + _NOISE * draw_uniform(stream)
                if appeal > most_appeal:
                    node, most_appeal = other, appeal
    return size


@subroutine
def _trace_descent(words: Ints, state: OrderState, cluster: Cluster) -> None:
    for node in state.order:
        awaited = cluster.own_bits[node]
        if not awaited:
            for place in range(*parent_places(words, state.entries[node])):
                awaited |= cluster.awaited[words[place]]
        cluster.awaited[node] = awaited


@subroutine
def _list_placed_neighbours(
    memo: Memo, state: OrderState, cluster: Cluster, node: int, placed: int
) -> None:
    """Write a member's first parents. Its children are among them, as they may pay only jointly."""
    words, parents = memo.words, cluster.parents
    for word in range(len(parents)):
        parents[word] = 0
    for place in range(*parent_places(words, state.entries[node])):
        if not cluster.unplaced[words[place]]:
            bits.add(parents, words[place])
    while placed and bits.count(parents) < memo.max_parents:
        child = state.changed[bits.lowest_bit(placed)]
        placed &= placed - 1
        for place in range(*parent_places(words, state.entries[child])):
            if words[place] == node and bits.contains(memo.allowed[node], child):
                bits.add(parents, child)


@subroutine
def _adopt(state: OrderState, cluster: Cluster, placed: int) -> None:
    """Order the members as found, each other node as early as it can be, and take the entries."""
    order, ranks, entries, members, old_entries = state
    place = len(order)
    while place:
        member = cluster.last_members[placed]
        for index in range(len(order) - 1, -1, -1):
            node = order[index]
            awaited = cluster.awaited[node]
            is_due = awaited & ~placed == 0 and (awaited >> member & 1 or not placed)
            if is_due and not cluster.own_bits[node]:
                place -= 1
                ranks[node] = 2 * place
        if placed:
            place, node = place - 1, members[member]
            ranks[node], old_entries[member] = 2 * place, entries[node]
            entries[node] = cluster.last_entries[placed]
            placed ^= 1 << member
    for node in range(len(order)):
        order[ranks[node] >> 1] = node


@subroutine
def reorder_cluster(
    model: Any, memo: Memo, state: OrderState, cluster: Cluster, sink: int, stream: Stream
) -> tuple[float, int, int]:
    """Put a node after some that are linked to it, for better or worse. Returns as `reinsert`."""
    words, changes, unplaced = memo.words, cluster.changes, cluster.unplaced
    size = _gather(memo, state, cluster, sink, stream)
    _trace_descent(words, state, cluster)
    everyone, scored = (1 << size) - 1, 0
    for placed in range(everyone + 1):
        changes[placed] = np.inf if placed else 0.0
    for placed in range(0, everyone, 2 * _SINK):
        for other in range(len(unplaced)):
            unplaced[other] = cluster.awaited[other] & ~placed != 0
        for member in range(size):
            node, wider = state.changed[member], placed | 1 << member
            if wider != placed and (node != sink or wider == everyone):
                _list_placed_neighbours(memo, state, cluster, node, placed)
                entry = grow_shrink(
                    model, memo, entry_of(model, memo, node, cluster.parents), unplaced
                )
                change = score_of(words, entry) - score_of(words, state.entries[node])
                scored += 1
                tie_break = memo.tolerance * (draw_uniform(stream) - 0.5)
                if changes[placed] + change < changes[wider] + tie_break:
                    changes[wider] = changes[placed] + change
                    cluster.last_members[wider], cluster.last_entries[wider] = member, entry
    _adopt(state, cluster, everyone)
    return changes[everyone] if abs(changes[everyone]) > memo.tolerance else 0.0, scored, size
