"""A crossover that leaves the joint distribution of two members as it is.

The nodes on whose parents two graphs differ fall into groups. Exchanging a group changes neither
the differences nor the groups, so the proposal is symmetric. A whole hot graph of many nodes is
never good enough to pass to a colder member, but a part of it often is.

References
----------
Liang and Wong (2000). Evolutionary Monte Carlo: applications to Cp model sampling and change point
problem. Statistica Sinica 10.
"""

import math
from typing import Any

from evograph.foundation.arrays import Floats, Ints, Masks
from evograph.numerics import bits
from evograph.numerics.jit.compiled import inline, subroutine
from evograph.numerics.randomness import Stream, draw_below, draw_uniform
from evograph.sampling.target import Target, energy, is_legal

__all__ = ["exchange_parts"]

_ALIKE = -1


@inline
def _root(groups: Ints, node: int) -> int:
    while groups[node] != node:
        groups[node] = groups[groups[node]]
        node = groups[node]
    return node


@inline
def _find_groups(first: Masks, second: Masks, is_loose: bool, groups: Ints, rings: Ints) -> None:
    """Join the ends of each reversed edge or, if loose, of each edge that differs at all.

    ``rings`` leads round each group from node to node.
    """
    for node in range(len(first)):
        groups[node], rings[node] = node, _ALIKE
        for word in range(first.shape[1]):
            if first[node, word] != second[node, word]:
                rings[node] = node
    for node in range(len(first)):
        for word in range(first.shape[1]):
            rest = first[node, word] ^ second[node, word]
            while rest:
                other, rest = 64 * word + bits.lowest_bit(rest), rest & (rest - 1)
                is_reversed = bits.contains(first[other], node) | bits.contains(second[other], node)
                if is_reversed or (is_loose and rings[other] != _ALIKE):
                    own, theirs = _root(groups, node), _root(groups, other)
                    groups[own], rings[own], rings[theirs] = theirs, rings[theirs], rings[own]


@inline
def _swap_rows(first: Masks, second: Masks, nodes: Ints) -> None:
    for node in nodes:
        for word in range(first.shape[1]):
            first[node, word], second[node, word] = second[node, word], first[node, word]


@subroutine
def exchange_parts(
    model: Any, target: Target, coldness: Floats, pair: Masks, spare: Ints, stream: Stream
) -> None:
    """Offer each group in turn for exchange between two members. ``spare`` has three rows."""
    groups, rings, nodes = spare[0], spare[1], spare[2]
    _find_groups(pair[0], pair[1], draw_below(stream, 2) == 1, groups, rings)
    for root in range(len(groups)):
        if groups[root] != root or rings[root] == _ALIKE:
            continue
        size, node, fall = 0, root, 0.0
        while not size or node != root:
            for case in range(4):
                member, source = case >> 1, case & 1
                value = energy(model, target, coldness[member], node, pair[source, node])
                fall += value if member == source else -value
            nodes[size], size, node = node, size + 1, rings[node]
        # Barker's rule, or members that are equally hot would swap all their parts.
        if draw_uniform(stream) * (1 + math.exp(-fall)) < 1:
            _swap_rows(pair[0], pair[1], nodes[:size])
            for place in range(2 * size):
                node, member = nodes[place >> 1], place & 1
                if not is_legal(target, pair[member], node, pair[1 - member, node]):
                    _swap_rows(pair[0], pair[1], nodes[:size])
                    break
