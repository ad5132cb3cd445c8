"""Neighbourhood selection: a first guess at an undirected graph."""

import math

import numpy as np

from evograph.foundation.arrays import Floats, Masks
from evograph.graphs.kinds.undirected import nearest_in_space
from evograph.graphs.space import Space
from evograph.numerics.jit.compiled import kernel
from evograph.numerics.masks import pack, row_sizes, unpack
from evograph.scores.score import Score
from evograph.search.budget import Budget
from evograph.search.undirected.surrogate import surrogate_of

__all__ = ["Neighbourhoods", "neighbour_limit", "within_limit"]

_COLUMNS_A_TURN = 32


def neighbour_limit(score: Score) -> int:
    """Bound a node's neighbours where rows are few, since noise alone would then fit perfectly."""
    n, size = score.dataset.n, len(score.dataset.names)
    if n > size - score.dataset.n_discrete:
        return size
    return max(2, int(n / (2 if score.name == "ebic" else 2 * math.log(n))))


def within_limit(masks: Masks, limit: int, space: Space) -> Masks:
    """Drop the last edges of any node that has too many."""
    if row_sizes(masks).max(initial=0) <= limit:
        return masks
    adjacent = unpack(masks)
    adjacent &= adjacent.cumsum(axis=1, dtype=np.int32) <= limit
    return nearest_in_space(pack(adjacent & adjacent.T), space)


@kernel
def _select_forwards(
    correlation: Floats, first: int, most: int, least_gain: float, gains: Floats
) -> None:
    """Regress some columns on those that explain most, and write each one's gain as it entered."""
    size = len(correlation)
    factor = np.zeros((most, size))
    variances, covariances = np.zeros(size), np.zeros(size)
    for node in range(first, min(first + _COLUMNS_A_TURN, size)):
        for other in range(size):
            variances[other], covariances[other] = (
                correlation[other, other],
                correlation[node, other],
            )
        for step in range(most):
            best, explained = 0, 0.0
            for other in range(size):
                beats = covariances[other] ** 2 > explained * variances[other]
                if beats and other != node and variances[other] > 1e-9:
                    best, explained = other, covariances[other] ** 2 / variances[other]
            gain = -math.log(max(1 - explained / variances[node], 1e-9))
            if not gain > least_gain:
                break
            gains[node, best], row = gain, factor[step]
            for other in range(size):
                row[other] = correlation[best, other]
            for earlier in range(step):
                weight = factor[earlier, best]
                for other in range(size):
                    row[other] -= weight * factor[earlier, other]
            inverse_root = 1 / math.sqrt(variances[best])
            for other in range(size):
                row[other] *= inverse_root
            for other in range(size):
                variances[other] -= row[other] ** 2
                covariances[other] -= row[node] * row[other]


class Neighbourhoods:
    """Each variable's best predictors among all the others, from which to draw starting graphs.

    If a ``budget`` runs out of time, the last variables have none.
    """

    def __init__(self, score: Score, space: Space, budget: Budget | None = None) -> None:
        self.space = space
        columns, n = surrogate_of(score.dataset), score.dataset.n
        parameter, edge = score.penalties if score.penalised else (math.log(n), 0.0)
        most = min(len(columns.owners) - 1, max(1, n // 6), 60)
        gains, least_gain = np.zeros_like(columns.correlation), (parameter + edge) / (2 * n)
        for first in range(0, len(gains), _COLUMNS_A_TURN):
            if budget and first and budget.out_of_time():
                break
            _select_forwards(columns.correlation, first, most, least_gain, gains)
        freedoms = np.ones(len(space))
        freedoms[: score.dataset.n_discrete] = score.dataset.cardinalities - 1
        gains = columns.by_variable(gains)
        a, b = self.pairs = np.nonzero(np.triu((chosen := gains > 0) | chosen.T, 1))
        penalties = parameter * freedoms[a] * freedoms[b] + edge + 1e-9
        self.merits = np.sort([gains[a, b], gains[b, a]], axis=0) * n / penalties

    def agreed(self) -> Masks:
        """Give the graph of the edges that are worth their price to both ends."""
        return self._graph(self.merits[0], None)

    def proposed(self) -> Masks:
        """Give the graph of the edges that are worth their price to either end."""
        return self._graph(self.merits[1], None)

    def draw(self, rng: np.random.Generator) -> Masks:
        """Give a graph that also has some edges of one end's choosing, and some left to chance."""
        weight = rng.random(self.merits.shape[1]) < rng.random() / 2
        merits = np.where(weight, self.merits[1], self.merits[0])
        return self._graph(merits * rng.lognormal(0, 0.5, len(merits)), rng)

    def _graph(self, merits: Floats, rng: np.random.Generator | None) -> Masks:
        upper = np.zeros((len(self.space),) * 2, np.bool_)
        upper[self.pairs] = merits > 1
        return nearest_in_space(pack(upper | upper.T), self.space, rng)
