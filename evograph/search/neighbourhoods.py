"""Neighbourhood selection: a first guess at an undirected graph, and the price of its edges."""

import math

import numpy as np

from evograph.foundation.arrays import Floats, Masks
from evograph.foundation.compiled import kernel
from evograph.foundation.masks import count_arcs, pack
from evograph.graphs.space import Space
from evograph.scores.score import Score
from evograph.search.repair import nearest_in_space
from evograph.search.stand_in import stand_in

__all__ = ["Neighbourhoods", "calibrated"]


@kernel
def _select_forwards(correlation: Floats, most: int, least_gain: float) -> Floats:
    """Regress each column on those that explain most, and give each one's gain as it entered."""
    size = len(correlation)
    gains, factor = np.zeros((size, size)), np.zeros((most, size))
    variances, covariances = np.zeros(size), np.zeros(size)
    for node in range(size):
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
    return gains


class Neighbourhoods:
    """Each variable's best predictors among all the others, from which to draw starting graphs."""

    def __init__(self, score: Score, space: Space) -> None:
        self.space = space
        columns, n = stand_in(score.dataset), score.dataset.n
        parameter, edge = score.prices if score.penalised else (math.log(n), 0.0)
        most = min(len(columns.owners) - 1, max(1, n // 6), 60)
        gains = _select_forwards(columns.correlation, most, (parameter + edge) / (2 * n))
        prices = parameter * np.outer(columns.widths, columns.widths) + edge + 1e-9
        merits = n * columns.by_variable(gains) / prices
        self.pairs = np.nonzero(np.triu(merits + merits.T, 1))
        self.merits = np.sort([merits[self.pairs], merits.T[self.pairs]], axis=0)

    def agreed(self) -> Masks:
        """Give the graph of the edges that are worth their price to both ends."""
        return self._graph(self.merits[0], None)

    def draw(self, rng: np.random.Generator) -> Masks:
        """Give a graph that also has some edges of one end's choosing, and some left to chance."""
        weight = rng.random(self.merits.shape[1]) < rng.random() / 2
        merits = np.where(weight, self.merits[1], self.merits[0])
        return self._graph(merits * rng.lognormal(0, 0.5, len(merits)), rng)

    def _graph(self, merits: Floats, rng: np.random.Generator | None) -> Masks:
        upper = np.zeros((len(self.space),) * 2, np.bool_)
        upper[self.pairs] = merits > 1
        return nearest_in_space(pack(upper | upper.T), self.space, rng)


def calibrated(score: Score, space: Space) -> Score:
    """Price an edge at twice the log of the odds against it."""
    size = len(space)
    if not score.edge_cost:
        return score
    free = Space.unconstrained(space.names, directed=False)
    n_edges = count_arcs(Neighbourhoods(score.repriced(penalty=1), free).agreed()) // 2
    odds = (size * (size - 1) / 2 - n_edges + 1) / (n_edges + 1)
    return score.repriced(edge_cost=2 * math.log(max(odds, 1)))
