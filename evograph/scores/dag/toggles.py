"""What adding or removing each single parent would do to a DAG's score."""

from typing import Any

import numpy as np

from evograph.foundation.arrays import Floats, Ints, Masks
from evograph.graphs.space import Space
from evograph.numerics import bits
from evograph.numerics.jit.compiled import lean_kernel
from evograph.numerics.masks import row_sizes
from evograph.scores.dag.local import local_score
from evograph.scores.dag.score import DagScore
from evograph.scores.score import Penalties

__all__ = ["ToggleCosts"]


@lean_kernel
def _score_toggles(
    model: Any,
    penalties: Penalties,
    node: int,
    parents: Ints,
    free: Ints,
    room: Ints,
    scores: Floats,
) -> None:
    """Score the node with each free parent toggled, and at its own place with none."""
    for other in range(len(scores)):
        bit = bits.contains(free, other) << (other & 63)
        if bit or other == node:
            parents[other >> 6] ^= bit
            trial = room[: bits.list_members(parents, room)]
            scores[other] = local_score(model, penalties, node, trial)
            parents[other >> 6] ^= bit


class ToggleCosts:
    """Gives a DAG's table of costs, working only on the parent sets that it has not seen."""

    def __init__(self, score: DagScore, space: Space) -> None:
        self._score, self._space = score, space
        self._rows: dict[tuple[int, bytes], Floats] = {}

    def __call__(self, masks: Masks) -> Floats:
        """Give in row ``v``, column ``u`` the rise in the score if ``u -> v`` came or went.

        Cycles are not minded. A parent that the space does not let ``v`` add costs infinity.
        """
        has_room = row_sizes(masks) < self._space.max_parents
        free = masks | self._space.allowed * has_room[:, None]
        return np.array([self._row(node, row, free) for node, row in enumerate(masks)])

    def _row(self, node: int, parents: Ints, free: Masks) -> Floats:
        if (key := (node, parents.tobytes())) not in self._rows:
            model, penalties = self._score.model, self._score.penalties
            room, scores = np.empty(len(free), np.int64), np.full(len(free), np.inf)
            _score_toggles(model, penalties, node, parents.copy(), free[node], room, scores)
            self._rows[key] = scores - scores[node]
        return self._rows[key]
