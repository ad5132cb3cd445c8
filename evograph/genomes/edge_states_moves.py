"""The mutations of the edge-state genome in compiled form. Each keeps the DAG in its space."""

from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Ints, Masks
from evograph.genomes.edge_states_kernels import (
    Genes,
    decode,
    encode,
    list_arcs,
    try_to_add,
    try_to_join,
)
from evograph.numerics import bits
from evograph.numerics.jit.compiled import kernel, subroutine
from evograph.numerics.randomness import Stream, draw_below, draw_uniform

__all__ = [
    "ADD",
    "DELETE",
    "REVERSE",
    "REVERSE_AND_SHARE",
    "REVERSE_COVERED",
    "REVERSE_PATHS",
    "SLIDE",
    "edit",
]

ADD, DELETE, REVERSE, REVERSE_COVERED, REVERSE_PATHS, REVERSE_AND_SHARE, SLIDE = range(7)
_GAIN, _LOSS = 0.6, 0.15  # the chances that an end gains the other's parent, or loses a shared one


class _Draft(NamedTuple):
    """A DAG that is being changed, with its constraints and room to work."""

    parents: Masks
    allowed: Masks
    required: Masks
    max_parents: int
    scratch: Masks
    nodes: Ints


@subroutine
def _add(draft: _Draft, parent: int, child: int) -> bool:
    return try_to_add(draft.parents, parent, child, draft.allowed, draft.max_parents, draft.scratch)


@subroutine
def _join(draft: _Draft, parent: int, child: int) -> bool:
    """Make two nodes adjacent if they are not, and the other way round if need be."""
    parents = draft.parents
    if bits.contains(parents[child], parent) or bits.contains(parents[parent], child):
        return False
    return try_to_join(parents, parent, child, draft.allowed, draft.max_parents, draft.scratch)


# The moves below start with the arc from tail to head taken out, and say whether they succeeded.


@subroutine
def _is_covered(parents: Masks, tail: int, head: int) -> bool:
    differences = 0
    for word in range(parents.shape[1]):
        differences |= parents[tail, word] ^ parents[head, word]
    return differences == 0


@subroutine
def _reverse_paths(draft: _Draft, tail: int, head: int) -> bool:
    parents, nodes, seen = draft.parents, draft.nodes, draft.scratch[0]
    for word in range(len(seen)):
        seen[word] = 0
    nodes[0], n_ancestors, place = head, 1, 0
    while place < n_ancestors:
        for word in range(len(seen)):
            fresh = parents[nodes[place], word] & ~seen[word]
            seen[word] |= fresh
            while fresh:
                nodes[n_ancestors] = 64 * word + bits.lowest_bit(fresh)
                n_ancestors += 1
                fresh &= fresh - 1
        place += 1
    n_turned = 1
    for node in nodes[1:n_ancestors]:
        if bits.contains(parents[node], tail):
            if not bits.contains(draft.allowed[tail], node):
                return False
            nodes[n_turned] = node
            n_turned += 1
    if bits.count(parents[tail]) + n_turned > draft.max_parents:
        return False
    if not bits.contains(draft.allowed[tail], head):
        return False
    for node in nodes[:n_turned]:
        bits.discard(parents[node], tail)
        bits.add(parents[tail], node)
    return True


@subroutine
def _reverse_and_share(draft: _Draft, tail: int, head: int, stream: Stream) -> bool:
    parents, either = draft.parents, draft.scratch[0]
    if _is_covered(parents, tail, head) or not _add(draft, head, tail):
        return False
    for word in range(len(either)):
        either[word] = parents[tail, word] | parents[head, word]
    bits.discard(either, head)
    for node in draft.nodes[: bits.list_members(either, draft.nodes)]:
        at_tail, draw = bits.contains(parents[tail], node), draw_uniform(stream)
        if at_tail and bits.contains(parents[head], node):
            loser = tail if draw < _LOSS else head
            if draw < 2 * _LOSS and not bits.contains(draft.required[loser], node):
                bits.discard(parents[loser], node)
        elif draw < _GAIN:
            _add(draft, node, head if at_tail else tail)
    return True


@subroutine
def _slide(draft: _Draft, tail: int, head: int, stream: Stream) -> bool:
    parents, moving = draft.parents, head if draw_below(stream, 2) else tail
    for _ in range(2):
        count = 0
        for node in range(len(parents)):
            draft.nodes[count] = node
            count += bits.contains(parents[moving], node) | bits.contains(parents[node], moving)
        for left in range(count, 0, -1):
            drawn = draw_below(stream, left)
            node, draft.nodes[drawn] = draft.nodes[drawn], draft.nodes[left - 1]
            if _join(draft, node if moving == tail else tail, head if moving == tail else node):
                return True
        moving = tail + head - moving
    return False


@subroutine
def _move_an_arc(draft: _Draft, move: int, arcs: Ints, stream: Stream) -> None:
    """Try the arcs in a random order. A plain reversal keeps the list of arcs up to date."""
    size = len(draft.parents)
    for last in range(len(arcs) - 1, -1, -1):
        drawn = draw_below(stream, last + 1)
        arcs[drawn], arcs[last] = arcs[last], arcs[drawn]
        head, tail = divmod(arcs[last], size)
        bits.discard(draft.parents[head], tail)
        if move in (REVERSE, REVERSE_COVERED):
            done = move == REVERSE or _is_covered(draft.parents, tail, head)
            done = done and _add(draft, head, tail)
        elif move == REVERSE_PATHS:
            done = _reverse_paths(draft, tail, head)
        elif move == REVERSE_AND_SHARE:
            done = _reverse_and_share(draft, tail, head, stream)
        else:
            done = not bits.contains(draft.required[head], tail)
            done = done and (move == DELETE or _slide(draft, tail, head, stream))
        if done:
            arcs[last] = tail * size + head
            return
        bits.add(draft.parents[head], tail)


@kernel
def edit(
    genes: Genes,
    move: int,
    walk: int,
    allowed: Masks,
    required: Masks,
    max_parents: int,
    open_pairs: Ints,
    stream: Stream,
) -> None:
    """Reverse ``walk`` covered edges, then make the move at a random place where it is possible."""
    size, width = allowed.shape
    parents, scratch = decode(genes, size), np.zeros((2, width), np.int64)
    draft = _Draft(parents, allowed, required, max_parents, scratch, np.empty(size + 1, np.int64))
    arcs, count = list_arcs(parents), len(open_pairs)
    for step in range(walk + (move != ADD)):
        _move_an_arc(draft, REVERSE_COVERED if step < walk else move, arcs, stream)
    if move == ADD:
        for attempt in range(2 * count):  # draws, then a sweep in case few pairs are left
            pair = draw_below(stream, count) if attempt < count else attempt - count
            side = draw_below(stream, 2)
            if _join(draft, open_pairs[pair, side], open_pairs[pair, 1 - side]):
                break
    encode(parents, genes)
