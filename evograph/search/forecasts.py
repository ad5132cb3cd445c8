"""What flipping each edge of an undirected graph would gain, without a fit for each.

One Gaussian fit gives the score statistic of every addition and the Wald statistic of every
removal. For other families that fit is of a stand-in, so it only says which flips to try first.
"""

from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Bools, Floats, Ints, Masks
from evograph.foundation.compiled import kernel
from evograph.foundation.masks import unpack
from evograph.scores.undirected.covariance import Selection, select_covariance
from evograph.scores.undirected.families import UndirectedScore
from evograph.search.stand_in import stand_in

__all__ = ["Forecast", "Forecaster"]

_MOST_PARAMETERS = 1500
_CACHE_BYTES = 1 << 25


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
        self.prices = prices.parameter * np.outer(widths, widths) + prices.edge
        # The share of its price by which a flip's forecast may fall short, and it still be good.
        self.margin = 0.5 if score.dataset.n_discrete else min(0.1 + 30 / score.dataset.n, 0.5)
        self._known: dict[bytes, Forecast] = {}
        self._used = 0

    def __call__(self, masks: Masks) -> Forecast:
        """Give the forecast for a graph."""
        key = masks.tobytes()
        if key not in self._known:
            if self._used > _CACHE_BYTES:
                self._known, self._used = {}, 0
            self._known[key] = self._forecast(unpack(masks))
            self._used += len(key) + 150 * len(self._known[key].gains)
        return self._known[key]

    def _forecast(self, adjacent: Bools) -> Forecast:
        dataset, size = self.score.dataset, len(adjacent)
        statistics = self._statistics(adjacent)
        gains = np.where(adjacent, self.prices - statistics, statistics - self.prices)
        doubtful = gains > -self.margin * self.prices
        if dataset.n_discrete:
            # The stand-in is blind to interactions of three, and to variances that differ.
            unseen = self._parameters(adjacent) - np.outer(*[self.stand_in.widths] * 2)
            gains += self.score.prices.parameter * unseen * adjacent
            blind = np.flatnonzero((unseen > 0) & ~adjacent & self.free)
            doubtful.flat[blind[np.argsort(-gains.flat[blind], kind="stable")[: 4 * size]]] = True
            doubtful |= adjacent
        if size <= 8:
            doubtful[:] = True
        pairs = np.argwhere(doubtful & self.free)
        gains = gains[pairs[:, 0], pairs[:, 1]]
        order = np.argsort(-gains.round(6), kind="stable")
        return Forecast(pairs[order].tolist(), gains[order].tolist())

    def _parameters(self, adjacent: Bools) -> Floats:
        """Give the parameters that go with each edge, if its ends' shared neighbours are joined."""
        dataset = self.score.dataset
        first, levels = dataset.n_discrete, dataset.cardinalities
        discrete, continuous = adjacent[:, :first] * 1.0, adjacent[:, first:] * 1.0
        cells = np.exp(np.minimum(discrete * np.log(levels) @ discrete.T, 30)).round()
        shared, free = continuous @ continuous.T, np.ones(len(adjacent))
        free[:first] = levels - 1
        counts: Floats = cells * np.outer(free, free)
        counts[:first, :first] *= 1 + shared[:first, :first]
        if self.score.shared:
            counts[first:, first:] = 1
        else:
            counts[:first] *= 2 + shared[:first] * np.where(np.arange(len(free)) < first, 0.5, 1)
            counts[:first, :first] /= 2 - (shared[:first, :first] > 0) * 0.5
        return counts

    def _statistics(self, adjacent: Bools) -> Floats:
        """Estimate, for each pair, how far the fits with and without its edge lie apart."""
        observed, _, owners = self.stand_in
        joined = adjacent
        if len(owners) > len(adjacent):
            joined = adjacent[owners][:, owners] | (owners[:, None] == owners)
            np.fill_diagonal(joined, False)
        fitted = select_covariance(observed, joined, 1e-4 / self.score.dataset.n)
        if fitted is None:
            return self.prices
        # The variances of the saturated model make both statistics err towards a flip.
        _, covariance, precision = fitted
        n, scales = self.score.dataset.n, np.outer(*[precision.diagonal()] * 2)
        statistics = n * (precision**2 / (scales + precision**2))
        statistics += n * (observed - covariance) ** 2 * (scales + precision**2)
        if len(owners) + np.count_nonzero(joined) // 2 <= _MOST_PARAMETERS:
            hopeful = self.stand_in.by_variable(statistics) > (1 - self.margin) * self.prices
            hopeful &= self.free & ~adjacent
            if len(owners) > len(adjacent):
                hopeful = hopeful[owners][:, owners]
            _sharpen(statistics, n, observed, fitted, joined, hopeful)
        return self.stand_in.by_variable(statistics)


@kernel
def _covariances(covariance: Floats, a: Ints, b: Ints, c: Ints, d: Ints) -> Floats:
    """Give the covariance of each product x[a] x[b] with each x[c] x[d]."""
    with_c, with_d = np.empty((len(covariance), len(c))), np.empty((len(covariance), len(c)))
    for node in range(len(covariance)):
        for j in range(len(c)):
            with_c[node, j], with_d[node, j] = covariance[node, c[j]], covariance[node, d[j]]
    products = np.empty((len(a), len(c)))
    for i in range(len(a)):
        ac, ad, bc, bd, line = with_c[a[i]], with_d[a[i]], with_c[b[i]], with_d[b[i]], products[i]
        for j in range(len(c)):
            line[j] = ac[j] * bd[j] + ad[j] * bc[j]
    return products


def _sharpen(
    statistics: Floats, n: int, observed: Floats, fitted: Selection, joined: Bools, hopeful: Bools
) -> None:
    """Replace bounds by the statistics that the graph's own information matrix gives."""
    from scipy.linalg import blas, lapack

    _, covariance, precision = fitted
    a, b = np.array(np.triu(joined | np.eye(len(joined), dtype=np.bool_)).nonzero())
    factor, failed = lapack.dpotrf(_covariances(covariance, a, b, a, b).T, True, overwrite_a=True)
    if failed:
        return
    inverse, _ = lapack.dtrtri(factor, True, overwrite_c=True)
    statistics[a, b] = n * precision[a, b] ** 2 / np.einsum("ij,ij->j", inverse, inverse)
    c, d = np.array(hopeful.nonzero())
    if 0 < len(c) * len(a) <= 4 * _MOST_PARAMETERS**2:
        explained = _covariances(covariance, a, b, c, d).T
        explained = blas.dtrmm(1.0, inverse, explained, 1, True, True, overwrite_b=True)
        variances = covariance[c, c] * covariance[d, d] + covariance[c, d] ** 2
        variances -= np.einsum("ij,ij->i", explained, explained)
        sharper = n * (observed[c, d] - covariance[c, d]) ** 2 / np.maximum(variances, 1e-300)
        statistics[c, d] = np.minimum(statistics[c, d], sharper)
