"""What flipping each edge of an undirected graph would gain, without a fit for each.

One Gaussian fit gives the score statistic of every addition and the Wald statistic of every
removal. For other families that fit is of a surrogate. What a surrogate cannot see, interactions of
three and variances that differ, is added from the closed-form fit of the edge's own clique.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Bools, Floats, Masks
from evograph.foundation.overtime import overtime_check
from evograph.graphs.chordal import Rows, members, rows_of
from evograph.numerics.masks import edges_of, unpack
from evograph.scores.cache import Cache
from evograph.scores.undirected.fits.cliques import log_determinant
from evograph.scores.undirected.fits.covariance import Selection, select_covariance
from evograph.scores.undirected.score import UndirectedScore
from evograph.search.undirected.information import unexplained_variances
from evograph.search.undirected.surrogate import surrogate_of

__all__ = ["FEW_VARIABLES", "Forecast", "Forecaster"]

FEW_VARIABLES = 7
"""With no more than these, every flip counts as doubtful."""

_ROUGH_TOLERANCE = 1e-4
_STRONG = 6  # penalties of an edge
_NO_FIT = -1e300


class Forecast(NamedTuple):
    """The flips that might improve a graph, the most promising first."""

    pairs: list[list[int]]
    gains: list[float]
    """The expected fall in the score. A flip with a negative one is only worth a last check."""
    scales: list[float]
    """What each gain's error is proportional to: about the price of all the edge's parameters."""


class Forecaster:
    """Forecasts for the graphs of one score.

    Attributes
    ----------
    is_exact
        Whether the surrogate's fits differ from each other as the real ones do. That holds with one
        covariance matrix and at most one discrete variable, all of whose levels the surrogate has.
    """

    def __init__(self, score: UndirectedScore, free: Bools) -> None:
        self.score, self.free, self.surrogate = score, np.triu(free), surrogate_of(score.dataset)
        penalties, widths = score.penalties, self.surrogate.widths
        levels = score.dataset.cardinalities.tolist()
        self.is_exact = not levels or (score.shared and levels == [widths[0] + 1])
        self._columns = [
            range(end - width, end) for end, width in zip(widths.cumsum(), widths, strict=True)
        ]
        self.penalties = penalties.parameter * np.outer(widths, widths) + penalties.edge
        # The share of its price by which a flip's forecast may fall short, and it still be good.
        self.margin = 0.5 if score.dataset.n_discrete else min(0.1 + 30 / score.dataset.n, 0.5)
        self._forecasts: Cache[Forecast] = Cache()
        self._fits: Cache[float] = Cache()
        self._last_selection: tuple[bytes, Selection | None] = b"", None
        self._excesses: Cache[float] = Cache()
        self._cliques: Cache[float] = Cache()

    def __call__(self, masks: Masks, *, thorough: bool) -> Forecast:
        """List a graph's flips that should gain, and if ``thorough`` those that might."""
        key = masks.tobytes(), thorough
        if (known := self._forecasts.get(key)) is None:
            gains, scales = self.gains(masks, thorough=thorough).round(6), self.penalties + 1e-9
            if thorough and not self.is_exact:
                scales *= 1 + self._count_interacting(unpack(masks))
            listed = self.free & (self._doubtful(masks, gains / scales) if thorough else gains > 0)
            order, pairs = (-gains[listed]).argsort(kind="stable"), np.array(listed.nonzero()).T
            known = Forecast(
                *(part[order].tolist() for part in (pairs, gains[listed], scales[listed]))
            )
            self._forecasts.keep(key, known, masks.nbytes + 180 * len(order))
        return known

    def _doubtful(self, masks: Masks, relative_gains: Floats) -> Bools:
        doubtful = (relative_gains > -self.margin) | (len(masks) <= FEW_VARIABLES)
        if self.score.dataset.n_discrete:
            doubtful |= unpack(masks)
            shortfalls = np.where(self.free & ~doubtful, -relative_gains.round(6), np.inf)
            doubtful.flat[shortfalls.argsort(None, "stable")[: len(masks)]] = True
        return doubtful

    def gains(self, masks: Masks, *, thorough: bool = True) -> Floats:
        """Give, in the upper triangle, the fall in the score that each flip should bring.

        Those of hopeless flips are rough, and unless ``thorough`` so are those of near misses.
        """
        adjacent = unpack(masks)
        worth = self._statistics(masks, thorough or len(masks) <= FEW_VARIABLES) - self.penalties
        if not self.is_exact:
            rows, excesses = rows_of(masks), self._lone_excesses.copy()
            for a, b in np.argwhere(self._count_interacting(adjacent) * self.free).tolist():
                # Of two estimates, take the one that favours the flip.
                excesses[a, b] = (min if rows[a] >> b & 1 else max)(self._excess(rows, a, b))
            worth += excesses
        return np.where(adjacent, -worth, worth)

    def gain(self, masks: Masks, other: Masks) -> float:
        """Forecast the fall in the score from one graph to another, by the surrogate's two fits."""
        if (after := self._surrogate_fit(other)) == math.inf:
            return -math.inf
        total, rows = self._surrogate_fit(masks) - after, rows_of(masks)
        discrete = (1 << self.score.dataset.n_discrete) - 1
        for a, b in edges_of(masks ^ other).tolist():
            involved = (1 << a | rows[a] & rows[b]) & discrete
            excess = self._excess(rows, a, b)[1] if involved and not self.is_exact else 0.0
            worth = excess - self.penalties.item(a, b)
            total += -worth if rows[a] >> b & 1 else worth
            rows[a] ^= 1 << b
            rows[b] ^= 1 << a
        return round(total, 6)

    def _joined(self, masks: Masks) -> Bools:
        """Give the graph over the surrogate's columns."""
        joined, owners = unpack(masks), self.surrogate.owners
        if len(owners) > len(joined):
            joined = joined.take(owners, 0).take(owners, 1) | (owners[:, None] == owners)
            np.fill_diagonal(joined, False)
        return joined

    def _select(self, masks: Masks) -> Selection | None:
        if (key := masks.tobytes()) != self._last_selection[0]:
            tolerance = _ROUGH_TOLERANCE / self.score.dataset.n
            fitted = select_covariance(self.surrogate.correlation, self._joined(masks), tolerance)
            self._last_selection = key, fitted
            fit = math.inf if fitted is None else self.score.dataset.n * fitted.log_determinant
            self._fits.keep(key, fit, len(key))
        return self._last_selection[1]

    def _surrogate_fit(self, masks: Masks) -> float:
        if (key := masks.tobytes()) not in self._fits:
            self._select(masks)
        return self._fits[key]

    def _count_interacting(self, adjacent: Bools) -> Floats:
        """Count each pair's shared neighbours that bring parameters which the surrogate lacks."""
        first, linked = self.score.dataset.n_discrete, adjacent.astype(np.float64)
        counts = linked[:, :first] @ linked[:first]
        end = first if self.score.shared else len(linked)
        counts[end:, end:] = 0
        counts[:first, :end] = linked[:first] @ linked[:, :end]
        return counts

    @cached_property
    def _lone_excesses(self) -> Floats:
        """Each free pair's `_excess` where its ends share no neighbour."""
        dataset, lacking = self.score.dataset, np.zeros_like(self.free)
        first = dataset.n_discrete
        lacking[:first, first:] = not self.score.shared
        cut = (dataset.cardinalities > self.surrogate.widths[:first] + 1).nonzero()[0]
        lacking[cut], lacking[:, cut] = True, True
        excesses = np.zeros(lacking.shape)
        for a, b in np.argwhere(lacking & self.free).tolist():
            excesses[a, b] = self._excess_in_clique(a, b, 0)
        return excesses

    def _excess(self, rows: Rows, a: int, b: int) -> tuple[float, float]:
        """Give what an edge is worth beyond the surrogate's, less the price of the parameters.

        The shared neighbours are split into cliques, each of which adds its interactions. One
        estimate counts the first clique, and the other all.
        """
        first = total = alone = self._lone_excesses.item(a, b)
        left = shared = rows[a] & rows[b]
        while left and total > _NO_FIT / 2:
            clique, candidates = 0, left
            while candidates:
                lowest = candidates & -candidates
                clique |= lowest
                candidates &= rows[lowest.bit_length() - 1]
            total += self._excess_in_clique(a, b, clique) - alone
            first, left = total if left == shared else first, left ^ clique
        return first, total

    def _excess_in_clique(self, a: int, b: int, clique: int) -> float:
        if (known := self._excesses.get((a, b, clique))) is None:
            sets = clique | 1 << a, clique | 1 << b, clique, clique | 1 << a | 1 << b
            with_a, with_b, neither, both = map(self._beyond_surrogate, sets)
            known = with_a + with_b - neither - both
            known = known if math.isfinite(known) else _NO_FIT
            self._excesses.keep((a, b, clique), known, len(self.free) // 8)
        return known

    def _beyond_surrogate(self, clique: int) -> float:
        """Give a clique's score less the surrogate's, but for terms that cancel."""
        if (known := self._cliques.get(clique)) is None:
            score, own = self.score, [i for node in members(clique) for i in self._columns[node]]
            fit, n_params = score.measure_part((), clique, complete=True)
            fit -= score.dataset.n * log_determinant(self.surrogate.correlation, own)
            known = fit + score.penalties.parameter * (n_params - len(own) ** 2 / 2)
            self._cliques.keep(clique, known, 0)
        return known

    def _statistics(self, masks: Masks, thorough: bool) -> Floats:
        """Estimate, for each pair, how far the fits with and without its edge lie apart."""
        (observed, _, owners), check_time = self.surrogate, overtime_check()
        adjacent, joined, fitted = unpack(masks), self._joined(masks), self._select(masks)
        if fitted is None:
            return self.penalties.copy()
        n, (_, covariance, precision) = self.score.dataset.n, fitted
        # The variances of the saturated model make both statistics err towards a flip.
        scales = precision.diagonal() * precision.diagonal()[:, None] + precision**2
        statistics = n * (precision**2 / scales + (observed - covariance) ** 2 * scales)
        # Only the flips that these leave a chance are worth a sharper statistic.
        rough = self.surrogate.by_variable(statistics)
        weak, hopeful = (_STRONG, 1 - self.margin) if thorough else (1, 1)
        close = np.where(adjacent, rough < weak * self.penalties, rough > hopeful * self.penalties)
        close &= self.free
        if len(owners) > len(adjacent):
            close = close.take(owners, 0).take(owners, 1)
        a, b = edges = np.array((close & joined).nonzero())
        c, d = others = np.array((close & ~joined).nonzero())
        check_time()
        present, absent = unexplained_variances(covariance, joined, edges, others)
        statistics[a, b] = np.maximum(statistics[a, b], n * precision[a, b] ** 2 * present)
        sharper = n * (observed[c, d] - covariance[c, d]) ** 2 / np.maximum(absent, 1e-300)
        statistics[c, d] = np.minimum(statistics[c, d], sharper)
        return self.surrogate.by_variable(statistics)
