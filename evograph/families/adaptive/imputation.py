"""The expected moments of a table with unknown cells and ties, by stochastic EM.

Each sweep draws what is unknown of a variable given its Markov blanket: a tie within its interval
on the latent scale [1]_, and a missing cell's whole block of features without bounds [2]_. The
blankets come from a graph with more edges than any answer, so the draws favour no answer.

References
----------
.. [1] Hoff (2007). Extending the rank likelihood for semiparametric copula estimation. Annals of
   Applied Statistics 1.
.. [2] von Hippel (2009). How to impute interactions, squares, and other transformed variables.
   Sociological Methodology 39.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from evograph.families.adaptive.columns import Columns
from evograph.families.adaptive.design import Design
from evograph.foundation.arrays import Bools, Floats, Ints
from evograph.foundation.overtime import is_overtime
from evograph.scores.reading import Scale

__all__ = ["Imputation"]

_LEAST_VARIANCE = 1e-7


class Imputation:
    """A Gibbs sampler that draws into a design's rows."""

    def __init__(self, design: Design, columns: Columns, scales: Sequence[Scale]) -> None:
        self.design, self._rng = design, np.random.default_rng(0)
        self._missing: dict[int, Ints] = {}
        self._intervals: dict[int, tuple[Floats, Floats]] = {}
        self.hidden = np.zeros(len(design))
        """For each variable, the share of its variance given its blanket that ties hide."""
        self.n_draws = np.inf
        """How many independent draws an observation has had."""
        for node, scale in enumerate(scales):
            if (unknown := columns.unknown(node)).size:
                self._missing[node] = unknown
            if scale == "latent":
                margin, places = columns.margin(node), columns.places(node)
                lows = np.append(margin.bounds[:-1], -np.inf)[places]
                self._intervals[node] = lows, np.append(margin.bounds[1:], np.inf)[places]
                self.hidden[node] = 1 - margin.reliability

    @property
    def _slowness(self) -> float:
        """The inverse of the least share of a variable that is known, which sets EM's pace."""
        known = 1 - self.hidden
        for node, rows in self._missing.items():
            known[node] *= 1 - len(rows) / len(self.design.weights)
        return float(1 / max(known.min(), 0.25))

    def run(self, blankets: Bools, n_averaged: int | None = None) -> None:
        """Sweep, and leave the design with the average moments of the last sweeps."""
        design, nodes = self.design, sorted({*self._missing, *self._intervals})
        if not nodes:
            return
        n_settling, weights = round(1.5 * self._slowness**2), design.weights
        # A long table's draws even out among its rows, so there fewer sweeps do.
        n_averaged = n_averaged or round(np.clip(3e5 / len(weights), 3, 10) * self._slowness)
        self.n_draws = float(n_averaged / self._slowness * weights.sum() / (weights @ weights))
        given = {node: design.features(np.flatnonzero(blankets[node])) for node in nodes}
        means, products = design.raw_moments()
        sums, hidden = [np.zeros_like(means), np.zeros_like(products)], np.zeros(len(design))
        for sweep in range(-n_settling, n_averaged):
            if is_overtime():
                design.moments = means, products
                return
            covariance = products - np.outer(means, means)
            covariance.flat[:: len(means) + 1] += _LEAST_VARIANCE
            for node in nodes:
                hidden[node] += (sweep >= 0) * self._draw(node, given[node], means, covariance)
            means, products = design.raw_moments()
            if sweep >= 0:
                sums[0] += means
                sums[1] += products
        design.moments = sums[0] / n_averaged, sums[1] / n_averaged
        self.hidden = hidden / n_averaged

    def _draw(self, node: int, given: Ints, means: Floats, covariance: Floats) -> float:
        rows, first = self.design.rows, self.design.firsts[node]
        block = slice(first, self.design.firsts[node + 1])
        links = covariance[given, block]
        slopes = np.linalg.solve(covariance[given[:, None], given], links)
        intercepts = means[block] - means[given] @ slopes
        left, hidden = covariance[block, block] - links.T @ slopes, 0.0
        if node in self._intervals:
            centres, spread = slopes[:, 0] @ rows[given] + intercepts[0], np.sqrt(left[0, 0])
            drawn = self._truncated(centres, spread, *self._intervals[node])
            steps = drawn - rows[first]
            known = len(steps)
            if node in self._missing:
                steps[self._missing[node]], known = 0, known - len(self._missing[node])
            rows[first], hidden = drawn, float(steps @ steps) / (2 * max(known, 1) * left[0, 0])
        if node in self._missing and (len(left) > 1 or node not in self._intervals):
            unknown = self._missing[node]
            noise = np.linalg.cholesky(left) @ self._rng.standard_normal((len(left), len(unknown)))
            rows[block, unknown] = (
                slopes.T @ rows[given[:, None], unknown] + intercepts[:, None] + noise
            )
        return hidden

    def _truncated(self, centres: Floats, spread: float, lows: Floats, highs: Floats) -> Floats:
        below, above = ndtr((lows - centres) / spread), ndtr((highs - centres) / spread)
        shares = below + (above - below) * self._rng.random(len(centres))
        # Far out in a tail the shares round to 0 or 1, and the nearer bound is then right.
        drawn: Floats = centres + spread * ndtri(1e-15 + (1 - 2e-15) * shares)
        return np.minimum(np.maximum(drawn, lows), highs)
