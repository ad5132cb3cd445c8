"""Counting the edges of many DAGs, and the arrows of their patterns."""

from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Ints, Masks
from evograph.numerics import bits
from evograph.numerics.jit.compiled import inline, lean_kernel

__all__ = ["Counts", "count_marks"]


class Counts(NamedTuple):
    """By child and parent, how many graphs have an arc, and in how many it is compelled."""

    arcs: Ints
    compelled: Ints


@inline
def _is_compelled(graph: Masks, adjacent: Masks, firm: Masks, a: int, b: int) -> bool:
    """Tell whether a collider or one of Meek's four rules directs a -> b, given the firm arcs."""
    for word in range(graph.shape[1]):
        if graph[b, word] & ~adjacent[a, word] or firm[a, word] & ~adjacent[b, word]:
            return True
    for index in range(graph.shape[1]):
        rest = firm[b, index]
        while rest:
            c, rest = 64 * index + bits.lowest_bit(rest), rest & (rest - 1)
            if bits.contains(firm[c], a):
                return True
            for word in range(graph.shape[1]):
                rivals = firm[b, word] & ~adjacent[c, word]
                if bits.contains(graph[a], c):  # a collider at a that is there already is not new
                    rivals &= ~graph[a, word]
                if (rivals | firm[c, word] & ~adjacent[b, word]) & adjacent[a, word]:
                    return True
    return False


@lean_kernel
def _count(graphs: Masks, known: Masks, spare: Masks, arcs: Ints, counts: Counts) -> None:
    adjacent, firm = spare[0], spare[1]
    for number in range(len(graphs)):
        graph, n_open = graphs[number], 0
        for node in range(len(graph)):
            for word in range(graph.shape[1]):
                adjacent[node, word] = graph[node, word]
                firm[node, word] = graph[node, word] & known[node, word]
            bits.add(adjacent[node], node)
        for node in range(len(graph)):
            for _ in range(bits.list_members(graph[node], arcs[0, n_open:])):
                bits.add(adjacent[arcs[0, n_open]], node)
                counts.arcs[node, arcs[0, n_open]] += 1
                arcs[1, n_open] = node
                n_open += 1
        n_before = -1
        while n_open != n_before:
            n_before, n_open = n_open, 0
            for place in range(n_before):
                a, b = arcs[0, place], arcs[1, place]
                if bits.contains(firm[b], a) or _is_compelled(graph, adjacent, firm, a, b):
                    bits.add(firm[b], a)
                    counts.compelled[b, a] += 1
                else:
                    arcs[0, n_open], arcs[1, n_open] = a, b
                    n_open += 1


def count_marks(graphs: Masks, known: Masks, counts: Counts) -> None:
    """Add a stack of DAGs to the counts. An arc of ``known`` is compelled wherever it occurs."""
    spare, arcs = np.empty((2, *known.shape), np.int64), np.empty((2, len(known) ** 2), np.int64)
    _count(graphs, known, spare, arcs, counts)
