"""The distribution that each member of the population samples, as kernels see it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evograph.foundation.arrays import Floats, Ints, Masks
from evograph.graphs.space import Space
from evograph.numerics import bits
from evograph.numerics.jit.compiled import inline, lean_kernel, subroutine
from evograph.numerics.masks import empty_masks
from evograph.numerics.randomness import scramble
from evograph.scores.dag.local import local_score
from evograph.scores.score import Penalties

__all__ = ["Target", "energy", "is_legal", "toggle_rises"]

# Finite, so that a proposal can pass through a parent set that it may not end on.
_BARRED = 1e12
_SPREAD = np.uint64(0xD1342543DE82EF95)


class Target(NamedTuple):
    """A score that adds up over the rows of the masks, and the space that confines it."""

    penalties: Penalties
    prices: NDArray[np.float32]
    """By node and parent, what an arc costs beyond the penalties."""
    is_mirrored: bool
    """Whether each edge stands in both its rows, as in an undirected graph."""
    allowed: Masks
    required: Masks
    max_parents: int
    likely: Masks
    """The pairs that proposals favour, and that heat makes cheaper."""
    surcharge: float
    """The part of any other arc's cost that heat leaves, or hot members would fill with them."""
    keys: NDArray[np.uint64]
    scores: Floats
    """The latest local scores, in the slots of their keys."""
    n_fits: Ints
    nodes: Ints
    seen: Ints

    @classmethod
    def of(cls, space: Space, penalties: Penalties, n: int) -> Target:
        """Set up a target without prices or likely pairs, for so many observations."""
        size = len(space)
        slots, likely = 1 << min((8192 * size).bit_length(), 22), empty_masks(size)
        return cls(
            penalties,
            np.zeros((size, size), np.float32),
            space.kind.bits_an_edge == 2,
            np.ascontiguousarray(space.allowed),
            np.ascontiguousarray(space.required),
            int(space.max_parents),
            likely,
            surcharge=max(sum(penalties), math.log(n * size)),
            keys=np.zeros(slots, np.uint64),
            scores=np.empty(slots),
            n_fits=np.zeros(1, np.int64),
            nodes=np.empty(size + 1, np.int64),
            seen=np.empty(likely.shape[1], np.int64),
        )


@subroutine
def _score_row(model: Any, target: Target, node: int, row: Ints) -> float:
    size, score = 0, 0.0
    for place in range(bits.list_members(row, target.nodes)):
        parent = target.nodes[place]
        if bits.contains(target.allowed[node], parent):
            target.nodes[size] = parent
            size, score = size + 1, score + target.prices[node, parent]
        else:
            score += _BARRED
    if size > target.max_parents:
        return score + _BARRED * (size - target.max_parents)
    target.n_fits[0] += 1
    local = local_score(model, target.penalties, node, target.nodes[:size])
    score += local if local < _BARRED else _BARRED
    return score / 2 if target.is_mirrored else score


@inline
def energy(model: Any, target: Target, coldness: float, node: int, row: Ints) -> float:
    """Give minus the log of a parent set's weight, for a member of this inverse temperature."""
    key, n_unlikely = np.uint64(node + 1), 0
    for word in range(len(row)):
        if row[word]:
            key = scramble(key * _SPREAD + np.uint64(word)) ^ np.uint64(row[word])
            n_unlikely += bits.popcount(row[word] & ~target.likely[node, word])
    key = scramble(key)
    slot = key & np.uint64(len(target.keys) - 1)
    if target.keys[slot] != key:
        target.scores[slot] = _score_row(model, target, node, row)
        target.keys[slot] = key
    score: float = target.scores[slot]
    return (coldness * score + (1 - coldness) * target.surcharge * n_unlikely) / 2


@subroutine
def is_legal(target: Target, graph: Masks, node: int, former: Ints) -> bool:
    """Tell whether a node's new parents leave the required edges in place, and close no cycle."""
    stack, seen, depth = target.nodes, target.seen, 0
    for word in range(len(former)):
        lost = former[word] & ~graph[node, word] & target.required[node, word]
        while lost:
            if not bits.contains(graph[64 * word + bits.lowest_bit(lost)], node):
                return False
            lost &= lost - 1
        seen[word] = graph[node, word] & ~former[word]
    if not target.is_mirrored:
        depth = bits.list_members(seen, stack)
    while depth:
        depth -= 1
        ancestor = stack[depth]
        if ancestor == node:
            return False
        for word in range(len(seen)):
            new = graph[ancestor, word] & ~seen[word]
            seen[word] |= new
            while new:
                stack[depth] = 64 * word + bits.lowest_bit(new)
                depth, new = depth + 1, new & (new - 1)
    return True


@lean_kernel
def _rate_toggles(model: Any, target: Target, graph: Masks, energies: Floats) -> None:
    for node in range(len(graph)):
        row = graph[node]
        for other in range(len(graph)):
            bit = (other != node) << (other & 63)
            row[other >> 6] ^= bit
            energies[node, other] = energy(model, target, 1.0, node, row)
            row[other >> 6] ^= bit


def toggle_rises(model: Any, target: Target, graph: Masks) -> Floats:
    """Give by node and parent the rise in the node's energy if that arc came or went."""
    energies = np.empty((len(graph), len(graph)))
    _rate_toggles(model, target, graph.copy(), energies)
    return energies - energies.diagonal()[:, None]
