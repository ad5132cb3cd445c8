"""Between DAGs, skeletons and orders of the nodes, in compiled form."""

import numpy as np

from evograph.foundation.arrays import Ints, Masks
from evograph.numerics import bits
from evograph.numerics.jit.compiled import kernel, lean_kernel
from evograph.numerics.randomness import Stream, draw_below

__all__ = ["mirror", "orient", "scramble_regions", "sort_topologically"]


@kernel
def orient(order: Ints, skeleton: Masks, allowed: Masks) -> Masks:
    """Point each edge of the skeleton along the order, and drop it where that is not allowed."""
    parents, earlier = np.zeros(skeleton.shape, np.int64), np.zeros(skeleton.shape[1], np.int64)
    for node in order:
        for word in range(len(earlier)):
            parents[node, word] = skeleton[node, word] & earlier[word] & allowed[node, word]
        bits.add(earlier, node)
    return parents


@lean_kernel
def mirror(parents: Masks, skeleton: Masks) -> None:
    """Write the skeleton of a DAG."""
    for node in range(len(parents)):
        for word in range(parents.shape[1]):
            skeleton[node, word] = parents[node, word]
    for node in range(len(parents)):
        for word in range(parents.shape[1]):
            rest = parents[node, word]
            while rest:
                bits.add(skeleton[64 * word + bits.lowest_bit(rest)], node)
                rest &= rest - 1


@kernel
def scramble_regions(
    order: Ints, skeleton: Masks, regions: int, steps: int, stream: Stream
) -> None:
    """Shuffle among their own places the nodes that a random walk meets, once for each region."""
    size = len(order)
    places, neighbours = np.empty(size, np.int64), np.empty(size, np.int64)
    for place in range(size):
        places[order[place]] = place
    met = np.empty(steps + 1, np.int64)
    for _ in range(regions):
        met[0] = draw_below(stream, size)
        for step in range(1, steps + 1):
            degree = bits.list_members(skeleton[met[step - 1]], neighbours)
            met[step] = neighbours[draw_below(stream, degree)] if degree else met[step - 1]
        for step in range(1, steps + 1):
            a, b = met[step], met[draw_below(stream, step + 1)]
            places[a], places[b] = places[b], places[a]
    for node in range(size):
        order[places[node]] = node


@kernel
def sort_topologically(parents: Masks, preferred: Ints, order: Ints) -> bool:
    """Write the preferred order with ancestors pulled forward, or return False on a cycle."""
    size, width = parents.shape
    placed, stack = np.zeros(width, np.int64), np.empty(size + 1, np.int64)
    n_placed = 0
    for root in preferred:
        stack[0], depth = root, 0 if bits.contains(placed, root) else 1
        while depth:
            if depth > size:
                return False
            node = stack[depth - 1]
            for word in range(width):
                waiting = parents[node, word] & ~placed[word]
                if waiting:
                    stack[depth] = 64 * word + bits.lowest_bit(waiting)
                    depth += 1
                    break
            else:
                bits.add(placed, node)
                order[n_placed] = node
                n_placed += 1
                depth -= 1
    return True
