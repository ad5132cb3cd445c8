"""Bringing an undirected graph into a search space."""

import numpy as np

from evograph.foundation.arrays import Masks
from evograph.foundation.errors import EvographError
from evograph.graphs.chordal import (
    flip_keeps_decomposable,
    is_decomposable,
    masks_of,
    rows_of,
    triangulated,
)
from evograph.graphs.space import Space
from evograph.numerics.masks import edges_of

__all__ = ["nearest_in_space"]


def nearest_in_space(masks: Masks, space: Space, rng: np.random.Generator | None = None) -> Masks:
    """Give the graph itself if it lies in the space, and otherwise a near one that does.

    A decomposable graph is rebuilt from the required edges, by those flips towards the given graph
    that keep it decomposable. They come in a random order, or without ``rng`` in a fixed one.
    """
    masks = masks & space.allowed | space.required
    if not space.decomposable or is_decomposable(rows_of(masks), space.n_discrete):
        return masks
    rows = triangulated(rows_of(space.required), rows_of(space.allowed), space.n_discrete)
    if rows is None:
        raise EvographError(
            "Found no decomposable graph with the required edges and without the forbidden ones."
        )
    pairs = edges_of(masks ^ masks_of(rows, len(rows)))
    waiting = (pairs if rng is None else rng.permutation(pairs)).tolist()
    while True:
        refused = []
        for a, b in waiting:
            if flip_keeps_decomposable(rows, space.n_discrete, a, b):
                rows[a] ^= 1 << b
                rows[b] ^= 1 << a
            else:
                refused.append([a, b])
        if len(refused) == len(waiting):
            return masks_of(rows, len(rows))
        waiting = refused
