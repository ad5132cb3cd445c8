"""Conversions between bit masks, boolean matrices and lists of edges."""

from collections.abc import Iterable, Sequence

import numpy as np

from evograph.foundation.arrays import Bools, Ints, Masks

__all__ = [
    "arcs_of",
    "count_arcs",
    "edges_of",
    "empty_masks",
    "flipped",
    "masks_from_arcs",
    "pack",
    "row_sizes",
    "symmetrised",
    "toggled",
    "unpack",
]


def empty_masks(n_nodes: int) -> Masks:
    """Give the masks of a graph without edges."""
    return np.zeros((n_nodes, (n_nodes + 63) // 64), np.int64)


def pack(matrix: Bools) -> Masks:
    """Turn a square matrix into masks: row ``v`` holds each ``u`` with ``matrix[v, u]``."""
    masks = empty_masks(len(matrix))
    masks.view(np.uint8)[:, : (len(matrix) + 7) // 8] = np.packbits(matrix, 1, bitorder="little")
    return masks


def unpack(masks: Masks) -> Bools:
    """Undo `pack`."""
    return np.unpackbits(masks.view(np.uint8), 1, len(masks), bitorder="little").view(np.bool_)


def arcs_of(masks: Masks) -> Ints:
    """List the (parent, child) pairs. An undirected edge appears once in each direction."""
    children, words = masks.nonzero()
    bits = np.unpackbits(masks[children, words].view(np.uint8), bitorder="little").nonzero()[0]
    occupied = bits >> 6
    return np.array([64 * words[occupied] + (bits & 63), children[occupied]]).T


def masks_from_arcs(n_nodes: int, arcs: Ints) -> Masks:
    """Undo `arcs_of`."""
    masks = empty_masks(n_nodes)
    parents, children = np.asarray(arcs, np.int64).reshape(-1, 2).T
    np.bitwise_or.at(masks, (children, parents >> 6), 1 << (parents & 63))
    return masks


def toggled(masks: Masks, arcs: Iterable[Sequence[int]]) -> Masks:
    """Give a copy of a graph with each (parent, child) pair added, or removed if it is there."""
    masks = masks.copy()
    words = masks.view(np.uint64).data
    for parent, child in arcs:
        words[child, parent >> 6] ^= 1 << (parent & 63)
    return masks


def flipped(masks: Masks, pairs: Iterable[Sequence[int]]) -> Masks:
    """Give a copy of an undirected graph with each edge added, or removed if it is there."""
    return toggled(masks, [arc for a, b in pairs for arc in ((a, b), (b, a))])


def edges_of(masks: Masks) -> Ints:
    """List an undirected graph's edges, each with its lower node first."""
    arcs = arcs_of(masks)
    edges: Ints = arcs[arcs[:, 0] < arcs[:, 1]]
    return edges


def symmetrised(masks: Masks) -> Masks:
    """Give the skeleton: each node's parents and children together."""
    return masks | masks_from_arcs(len(masks), arcs_of(masks)[:, ::-1])


def row_sizes(masks: Masks) -> Ints:
    """Count each node's parents, or neighbours."""
    sizes: Ints = np.bitwise_count(masks.view(np.uint64)).sum(axis=1, dtype=np.int64)
    return sizes


def count_arcs(masks: Masks) -> int:
    """Count the set bits. An undirected edge counts twice."""
    return int(row_sizes(masks).sum())
