"""The edge-state genome in compiled form: decoding, repair and crossover."""

import numpy as np
from numpy.typing import NDArray

from evograph.foundation.arrays import Ints, Masks
from evograph.numerics import bits
from evograph.numerics.jit.compiled import inline, kernel, lean_kernel, subroutine
from evograph.numerics.randomness import Stream, draw_uniform, scramble, shuffle

__all__ = [
    "BACKWARD",
    "Genes",
    "decode",
    "encode",
    "list_arcs",
    "mend",
    "trade_genes",
    "trade_parent_sets",
    "try_to_add",
    "try_to_join",
]

type Genes = NDArray[np.int8]

ABSENT, FORWARD, BACKWARD = range(3)


@inline
def _place(size: int, low: int, high: int) -> int:
    return low * (2 * size - low - 3) // 2 + high - 1


@inline
def _write_arc(genes: Genes, size: int, parent: int, child: int) -> None:
    place = _place(size, min(parent, child), max(parent, child))
    genes[place] = FORWARD if parent < child else BACKWARD


@kernel
def decode(genes: Genes, size: int) -> Masks:
    """Give each node's parents."""
    if len(genes) != size * (size - 1) // 2:
        raise ValueError("An edge-state genome needs one gene for each pair of variables.")
    parents, place = np.zeros((size, (size + 63) >> 6), np.int64), 0
    for low in range(size):
        for high in range(low + 1, size):
            state = genes[np.uint64(place)]
            if state != ABSENT:
                if state == FORWARD:
                    bits.add(parents[high], low)
                elif state == BACKWARD:
                    bits.add(parents[low], high)
            place += 1
    return parents


@lean_kernel
def encode(parents: Masks, genes: Genes) -> None:
    """Undo `decode`."""
    for place in range(len(genes)):
        genes[place] = ABSENT
    for child in range(len(parents)):
        for word in range(parents.shape[1]):
            rest = parents[child, word]
            while rest:
                _write_arc(genes, len(parents), 64 * word + bits.lowest_bit(rest), child)
                rest &= rest - 1


@kernel
def list_arcs(parents: Masks) -> Ints:
    """List the arcs, each as ``child * size + parent``."""
    size, count = len(parents), 0
    for child in range(size):
        count += bits.count(parents[child])
    arcs, start = np.empty(count, np.int64), 0
    for child in range(size):
        for _ in range(bits.list_members(parents[child], arcs[start:])):
            arcs[start] += child * size
            start += 1
    return arcs


@subroutine
def try_to_add(
    parents: Masks, parent: int, child: int, allowed: Masks, max_parents: int, scratch: Masks
) -> bool:
    """Add the arc unless it is forbidden, is one parent too many, or closes a cycle."""
    if not bits.contains(allowed[child], parent) or bits.count(parents[child]) >= max_parents:
        return False
    width = parents.shape[1]
    ancestors, visited = scratch[0], scratch[1]
    for word in range(width):
        ancestors[word], visited[word] = parents[parent, word], 0
    word = 0
    while word < width:
        waiting = ancestors[word] & ~visited[word]
        if not waiting:
            word += 1
            continue
        node = 64 * word + bits.lowest_bit(waiting)
        if node == child:
            return False
        bits.add(visited, node)
        for word in range(width):
            ancestors[word] |= parents[node, word]
        word = 0
    bits.add(parents[child], parent)
    return True


@subroutine
def try_to_join(
    parents: Masks, parent: int, child: int, allowed: Masks, max_parents: int, scratch: Masks
) -> bool:
    """Add the arc, or else its opposite."""
    for _ in range(2):
        if try_to_add(parents, parent, child, allowed, max_parents, scratch):
            return True
        parent, child = child, parent
    return False


@kernel
def mend(genes: Genes, allowed: Masks, required: Masks, max_parents: int, feasible: Ints) -> None:
    """Rebuild the graph edge by edge, turning round or leaving out each edge that does not fit.

    Required edges go first. The order of the rest is a hash of the genes, so that no variable is
    favoured and yet the same genes always give the same DAG. A valid genome is left as it is.
    """
    size, width = allowed.shape
    wanted = decode(genes, size)
    parents, scratch = np.zeros((size, width), np.int64), np.zeros((2, width), np.int64)
    stuck = False
    for arc in list_arcs(required):
        child, parent = divmod(arc, size)
        if parent < child:
            if bits.contains(wanted[parent], child):
                parent, child = child, parent
            bits.discard(wanted[child], parent)
            stuck |= not try_to_join(parents, parent, child, allowed, max_parents, scratch)
    if stuck:  # some order is known to suit all the required edges
        earlier = np.zeros(width, np.int64)
        for node in feasible:
            for word in range(width):
                parents[node, word] = required[node, word] & earlier[word]
            bits.add(earlier, node)
    arcs, stream = list_arcs(wanted), np.zeros(1, np.uint64)
    for arc in arcs:
        stream[0] ^= scramble(arc)
    shuffle(stream, arcs)
    n_misfits = 0
    for arc in arcs:
        child, parent = divmod(arc, size)
        if not try_to_add(parents, parent, child, allowed, max_parents, scratch):
            arcs[n_misfits] = arc
            n_misfits += 1
    for arc in arcs[:n_misfits]:
        parent, child = divmod(arc, size)
        try_to_add(parents, parent, child, allowed, max_parents, scratch)
    encode(parents, genes)


@lean_kernel
def trade_genes(first: Genes, second: Genes, start: int, share: float, stream: Stream) -> None:
    """Swap each gene from ``start`` on with probability ``share``."""
    for place in range(start, min(len(first), len(second))):
        if first[place] != second[place] and draw_uniform(stream) < share:
            first[place], second[place] = second[place], first[place]


@kernel
def trade_parent_sets(first: Genes, second: Genes, size: int, share: float, stream: Stream) -> None:
    """Swap each node's parents with probability ``share``. An incoming arc ousts its opposite."""
    ours, theirs = decode(first, size), decode(second, size)
    members = np.empty(size, np.int64)
    for node in range(size):
        if draw_uniform(stream) < share:
            for genes, own, donor in ((first, ours, theirs), (second, theirs, ours)):
                for parent in members[: bits.list_members(own[node], members)]:
                    place = _place(size, min(parent, node), max(parent, node))
                    if genes[place] == (FORWARD if parent < node else BACKWARD):
                        genes[place] = ABSENT
                for parent in members[: bits.list_members(donor[node], members)]:
                    _write_arc(genes, size, parent, node)
