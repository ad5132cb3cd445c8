"""Neighbourhood selection: a first guess at an undirected graph, and the price of its edges."""

import math

import numpy as np

from evograph.foundation.arrays import Floats, Masks
from evograph.graphs.kinds.undirected import nearest_in_space
from evograph.graphs.space import Space
from evograph.numerics.jit.compiled import kernel
from evograph.numerics.masks import count_arcs, pack
from evograph.scores.score import Score
from evograph.search.budget import Budget
from evograph.search.undirected.surrogate import surrogate_of

__all__ = ["Neighbourhoods", "calibrated"]

_REBATE = 2.0  # about minus twice the log of an effect of 0.35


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
        columns, n = surrogate_of(score.dataset), score.dataset.n
        parameter, edge = score.penalties if score.penalised else (math.log(n), 0.0)
        most = min(len(columns.owners) - 1, max(1, n // 6), 60)
        gains = _select_forwards(columns.correlation, most, (parameter + edge) / (2 * n))
        freedoms = np.ones(len(space))
        freedoms[: score.dataset.n_discrete] = score.dataset.cardinalities - 1
        penalties = parameter * np.outer(freedoms, freedoms) + edge + 1e-9
        merits = n * columns.by_variable(gains) / penalties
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


def calibrated(score: Score, space: Space, _: Budget) -> Score:
    """Price an edge by the odds against it, which neighbourhood selection estimates.

    That selection sees neither the seed nor the knowledge, so all runs on one table use the same
    score. BIC's own price expects effects of unit size. Those in doubt are far smaller, so some of
    the price is given back for each parameter: all of it, as a rule, with three levels or more.
    """
    dataset, size, probe = score.dataset, len(space), score.repriced(penalty=1)
    found = Neighbourhoods(probe, Space.unconstrained(space.names, kind=space.kind)).agreed()
    freedoms = [1] * (size - dataset.n_discrete) + sorted(len(own) - 1 for own in dataset.levels)
    threshold = sum(probe.penalties) * max(1 - 2.5 / dataset.n, 0)  # with Bartlett's correction
    by_chance = math.comb(freedoms.count(1), 2) * math.erfc(math.sqrt(threshold / 2))
    n_edges = max(count_arcs(found) / 2 - by_chance, 0)
    odds = (math.comb(size, 2) - n_edges + 1) / (n_edges + 1)
    usual_parameters = freedoms[(size - 1) // 2] ** 2
    return score.repriced(edge_cost=max(2 * math.log(odds) - _REBATE * usual_parameters, 0))
