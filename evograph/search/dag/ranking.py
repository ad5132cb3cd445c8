"""The DAGs one move away from a given one, the most promising first."""

from collections.abc import Iterator

import numpy as np

from evograph.foundation.arrays import Masks
from evograph.graphs.space import Space
from evograph.numerics.masks import unpack
from evograph.scores.dag.score import DagScore
from evograph.scores.dag.toggles import ToggleCosts
from evograph.scores.score import Score
from evograph.search.ranking import MOST_UNRANKED, cheapest_first

__all__ = ["Ranking"]


class Ranking:
    """Ranks the moves by the change in local scores, or else puts the removals first."""

    def __init__(self, score: Score, space: Space) -> None:
        self._space, self._tolerance = space, score.tolerance
        self._costs = ToggleCosts(score, space) if isinstance(score, DagScore) else None
        self.lookahead = None if self._costs is None else 1

    def neighbours(self, masks: Masks, count: int, ties: int) -> Iterator[Masks]:
        """Yield ``count`` DAGs of the space, and up to ``ties`` more that score the same."""
        kind, present = self._space.kind, unpack(masks)
        moves = kind.moves(masks, self._space)
        reversals = moves & present.T
        if self._costs is not None:
            costs = self._costs(masks)
            costs[reversals] += costs.T[reversals]
        else:
            costs, count = np.where(present | present.T, -2.0, -1.0), MOST_UNRANKED
        level = reversals & (np.abs(costs) <= self._tolerance)
        for child, parent in cheapest_first(costs, moves):
            if (tied := level.item(child, parent)) and not ties:
                continue
            yield kind.moved(masks, child, parent)
            ties, count = (ties - 1, count) if tied else (ties, count - 1)
            if not count:
                return
