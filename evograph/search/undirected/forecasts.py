"""What flipping each edge of an undirected graph would gain, without a fit for each.

One Gaussian fit gives the score statistic of every addition and the Wald statistic of every
removal. For other families that fit is of a stand-in. What a stand-in cannot see, interactions of
three and variances that differ, is added from the closed-form fit of the edge's own clique.
"""

import math
from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Bools, Floats, Masks
from evograph.foundation.masks import unpack
from evograph.graphs.chordal import Rows, members, rows_of
from evograph.scores.undirected.cache import Cache
from evograph.scores.undirected.covariance import select_covariance
from evograph.scores.undirected.families import UndirectedScore
from evograph.search.undirected.information import unexplained_variances
from evograph.search.undirected.stand_in import stand_in

__all__ = ["FEW_VARIABLES", "Forecast", "Forecaster"]

FEW_VARIABLES = 8
"""With no more than these, every flip counts as doubtful."""


class Forecast(NamedTuple):
    """The flips that might improve a graph, the most promising first."""

    pairs: list[list[int]]
    gains: list[float]
    """The expected fall in the score. A flip with a negative one is only worth a last check."""


class Forecaster:
    """Forecasts for the graphs of one score."""

    def __init__(self, score: UndirectedScore, free: Bools) -> None:
        self.score, self.free, self.stand_in = score, np.triu(free), stand_in(score.dataset)
        prices, widths = score.prices, self.stand_in.widths
        self._columns = [
            range(end - width, end) for end, width in zip(widths.cumsum(), widths, strict=True)
        ]
        self.prices = prices.parameter * np.outer(widths, widths) + prices.edge
        # The share of its price by which a flip's forecast may fall short, and it still be good.
        self.margin = 0.5 if score.dataset.n_discrete else min(0.1 + 30 / score.dataset.n, 0.5)
        self._forecasts: Cache[Forecast] = Cache()
        self._excesses: Cache[tuple[float, float]] = Cache()
        self._cliques: Cache[tuple[float, float]] = Cache()

    def __call__(self, masks: Masks) -> Forecast:
        """Give the forecast for a graph."""
        key = masks.tobytes()
        if (known := self._forecasts.get(key)) is None:
            known = self._forecast(masks)
            self._forecasts.keep(key, known, len(key) + 150 * len(known.gains))
        return known

    def _forecast(self, masks: Masks) -> Forecast:
        gains, size = self.gains(masks), len(masks)
        doubtful = gains > -self.margin * self.prices
        if size <= FEW_VARIABLES:
            doubtful[:] = True
        elif self.score.dataset.n_discrete:
            doubtful |= unpack(masks)
            ranks = np.where(self.free & ~doubtful, -gains.round(6), np.inf).argsort(None, "stable")
            doubtful.flat[ranks[:size]] = True
        doubtful &= self.free
        pairs, gains = np.array(doubtful.nonzero()).T, gains[doubtful].round(6)
        order = (-gains).argsort(kind="stable")
        return Forecast(pairs[order].tolist(), gains[order].tolist())

    def gains(self, masks: Masks) -> Floats:
        """Give, in the upper triangle, the fall in the score that each flip should bring."""
        adjacent = unpack(masks)
        worth = self._statistics(adjacent) - self.prices
        if self.score.dataset.n_discrete:
            rows, (a, b) = rows_of(masks), self._hidden(adjacent).nonzero()
            pairs = zip(a.tolist(), b.tolist(), strict=True)
            excesses = np.array([self._excess(rows, *pair) for pair in pairs]).reshape(-1, 2)
            worth[a, b] += excesses[:, 0] - self.score.prices.parameter * excesses[:, 1]
        return np.where(adjacent, -worth, worth)

    def _hidden(self, adjacent: Bools) -> Bools:
        """Mark the free pairs whose edge has parameters that the stand-in lacks."""
        dataset = self.score.dataset
        first, linked = dataset.n_discrete, adjacent.astype(np.float32)
        hidden = linked[:, :first] @ linked[:first] > 0
        if self.score.shared:
            hidden[first:, first:] = False
            hidden[:first, :first] |= linked[:first] @ linked[:, :first] > 0
        else:
            hidden[:first] |= linked[:first] @ linked > 0
            hidden[:first, first:] = True
        cut = (dataset.cardinalities > self.stand_in.widths[:first] + 1).nonzero()[0]
        hidden[cut], hidden[:, cut] = True, True
        return hidden & self.free

    def _excess(self, rows: Rows, a: int, b: int) -> tuple[float, float]:
        """Give the gain and the parameters that an edge has in its clique beyond the stand-in's."""
        shared, clique = rows[a] & rows[b], 0
        while shared:
            lowest = shared & -shared
            clique |= lowest
            shared &= rows[lowest.bit_length() - 1]
        if (known := self._excesses.get((a, b, clique))) is None:
            sets = clique | 1 << a, clique | 1 << b, clique, clique | 1 << a | 1 << b
            (f, k), (g, m), (h, q), (whole, count) = map(self._beyond_stand_in, sets)
            known = (f + g - h - whole, count + q - k - m) if whole < math.inf else (-1e300, 0)
            self._excesses.keep((a, b, clique), known, len(rows) // 8)
        return known

    def _beyond_stand_in(self, clique: int) -> tuple[float, float]:
        """Give a clique's fit and parameters less the stand-in's, but for terms that cancel."""
        if (known := self._cliques.get(clique)) is None:
            fit, n_params = self.score.measure_part((), clique, complete=True)
            own = [column for node in members(clique) for column in self._columns[node]]
            correlation = self.stand_in.correlation.take(own, 0).take(own, 1)
            if fit < math.inf:
                fit -= self.score.dataset.n * float(np.linalg.slogdet(correlation)[1])
            known = self._cliques.keep(clique, (fit, n_params - len(own) ** 2 / 2), 0)
        return known

    def _statistics(self, adjacent: Bools) -> Floats:
        """Estimate, for each pair, how far the fits with and without its edge lie apart."""
        observed, _, owners = self.stand_in
        joined = adjacent
        if len(owners) > len(adjacent):
            joined = adjacent[owners][:, owners] | (owners[:, None] == owners)
            np.fill_diagonal(joined, False)
        fitted = select_covariance(observed, joined, 1e-4 / self.score.dataset.n)
        if fitted is None:
            return self.prices.copy()
        n, (_, covariance, precision) = self.score.dataset.n, fitted
        # The variances of the saturated model make both statistics err towards a flip.
        scales = precision.diagonal() * precision.diagonal()[:, None] + precision**2
        statistics = n * (precision**2 / scales + (observed - covariance) ** 2 * scales)
        hopeful = self.stand_in.by_variable(statistics) > (1 - self.margin) * self.prices
        hopeful &= self.free & ~adjacent
        if len(owners) > len(adjacent):
            hopeful = hopeful[owners][:, owners]
        edges, others = np.array(joined.nonzero()), np.array(hopeful.nonzero())
        a, b = edges = np.ascontiguousarray(edges[:, edges[0] < edges[1]])
        c, d = others
        present, absent = unexplained_variances(covariance, joined, edges, others)
        statistics[a, b] = np.maximum(statistics[a, b], n * precision[a, b] ** 2 * present)
        sharper = n * (observed[c, d] - covariance[c, d]) ** 2 / np.maximum(absent, 1e-300)
        statistics[c, d] = np.minimum(statistics[c, d], sharper)
        return self.stand_in.by_variable(statistics)
