"""An ordered node, as a monotone image of a linear regression with normal noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
lazy from scipy.special import log_ndtr, ndtri

from evograph.families.adaptive.margins import Margin
from evograph.families.gaussian.distribution import (
    Basis,
    LinearGaussian,
    regressors_of,
    standard_design,
)
from evograph.foundation.arrays import Bools, Floats, Ints
from evograph.numerics.concave import Slopes, maximise
from evograph.scores.dag.distribution import Column, Distribution, Estimate

__all__ = ["NormalScores", "Shaped", "Transformed"]

_LOG_ROOT_2_PI = math.log(2 * math.pi) / 2
_HEAPED, _FEWEST_HEAPED = 0.04, 5
_MOST_PIECES, _MOST_STEPS, _TAIL_ROWS = 16, 10_000, 10
_PIECE_PRIOR = 0.25  # rows that each piece is granted, so that an empty one stays possible
_LEVELS_RIDGE, _MEASURED_RIDGE = 0.25, 1e-4


def _spaced(margin: Margin, n_pieces: int) -> Ints:
    """Choose the two extreme values, and others at even steps of the latent scale.

    The end pieces set the slopes of the tails, so they are left several rows.
    """
    reach = -ndtri(min(_TAIL_ROWS / margin.counts.sum(), 0.3))
    marks = np.linspace(margin.scores[0], margin.scores[-1], n_pieces + 1)[1:-1].clip(-reach, reach)
    return np.unique([0, *margin.bounds.searchsorted(marks) - 1, len(margin.values) - 1])


@dataclass(frozen=True)
class NormalScores(Basis):
    """A parent's place on a latent scale, or the regressors that stand for that."""

    values: Floats
    scores: Floats
    inner: Basis

    @classmethod
    def of(cls, term: str, margin: Margin) -> Self:
        """Smooth a margin's scores, unless its values are few."""
        chosen = _spaced(margin, _MOST_PIECES) if len(margin.values) > _MOST_PIECES else slice(None)
        return cls([term], margin.values[chosen], margin.scores[chosen], Basis([term]))

    def __call__(self, column: Column) -> Sequence[Column]:
        """Give each term's values."""
        return self.inner(np.interp(column, self.values, self.scores))


@dataclass(frozen=True)
class Transformed(Distribution):
    """A node of which a rising, piecewise linear function is a sum of effects plus normal noise.

    A level, a whole number or a heaped value stands for an interval of that sum. With a knot
    between each two levels, this is the cumulative probit model.

    References
    ----------
    Hothorn, Möst and Bühlmann (2018). Most likely transformations. Scandinavian Journal of
    Statistics 45.
    """

    knots: Floats
    """In the data's units. One that comes twice is a value with a probability of its own."""
    step: float
    """The values are multiples of this, unless it is 0."""
    floor: float
    ceiling: float
    """All that lies beyond these two is taken as at them."""
    estimates: Floats
    """The function at each knot, and then each term's coefficient."""
    errors: Floats | float = math.nan
    bases: Sequence[Basis] = ()
    levels: Sequence[Any] = ()

    @classmethod
    def laid_out(cls, margin: Margin, levels: Sequence[Any]) -> Self:
        """Give a column of three or more values its knots, and a fit without parents."""
        values, counts, n = margin.values, margin.counts, margin.counts.sum()
        is_heaped = (counts >= max(_HEAPED * n, _FEWEST_HEAPED)) | bool(levels)
        is_whole = (values == values.round()).all() and np.abs(values).max() < 2**53
        step = float(np.gcd.reduce(values.astype(np.int64))) if is_whole else 0.0
        step = step if np.ptp(values) < _MOST_STEPS * step else 0.0
        floor = values[0] if is_heaped[0] else 0.0 if step and values[0] >= 0 else -math.inf
        ceiling = values[-1] if is_heaped[-1] else math.inf
        spaced = values[_spaced(margin, _n_pieces(n))]
        if levels:
            step, floor, ceiling, knots = 1.0, 0, len(levels) - 1, np.arange(1, len(levels)) - 0.5
        elif step:
            below = [values[-1], *values[is_heaped]]
            above = [values[0], *spaced, *values[is_heaped]]
            knots = np.union1d(np.subtract(below, step / 2), np.add(above, step / 2))
            knots = knots[(values[0] < knots) & (knots < values[-1])]
        else:
            inner = values[1:-1][is_heaped[1:-1]]
            knots = np.sort([*np.union1d(spaced, inner), *inner])
        shares = np.interp(knots, values, (counts.cumsum() - counts / 2) / n)
        start = ndtri(shares) + 0.05 * np.arange(len(knots))
        return cls(
            knots.astype(np.float64), step, float(floor), float(ceiling), start, levels=levels
        )

    def fit(
        self, bases: Sequence[Basis], values: Column, parents: Sequence[Column], weights: Floats
    ) -> Self:
        """Fit the function at these knots together with the effects."""
        size, (design, to_units) = len(self.knots), standard_design(bases, parents, weights)
        pieces, shares, is_point = self._ends(values)
        lower, upper = (
            np.hstack([self._hats(*end), -design[:, 1:]])
            for end in zip(pieces, shares, strict=True)
        )
        exact, own = lower[is_point], weights[is_point]
        squares = (exact.T * own) @ exact
        ridge = _LEVELS_RIDGE if self.levels else _MEASURED_RIDGE
        squares += np.diag(np.repeat([1e-9, ridge], [size, design.shape[1] - 1]))
        counts = np.bincount(pieces[0][is_point], own, size - 1) + _PIECE_PRIOR
        rises = np.diff(np.eye(size, len(squares)), axis=0)
        lower, upper, own = lower[~is_point], upper[~is_point], weights[~is_point]
        below, above = (np.where(ends[~is_point], np.inf, 0) for ends in self._beyond(values))

        def objective(point: Floats) -> tuple[float, Slopes]:
            widths, left, right = rises @ point, lower @ point, upper @ point

            def slopes() -> tuple[Floats, Floats]:
                a = np.exp(-((left - below) ** 2) / 2 - _LOG_ROOT_2_PI - logs)
                b = np.exp(-((right + above) ** 2) / 2 - _LOG_ROOT_2_PI - logs)
                scores = upper * b[:, None] - lower * a[:, None]
                information = squares + (rises.T * (counts / widths**2)) @ rises
                information += (scores.T * own) @ scores + (upper.T * (own * b * right)) @ upper
                information -= (lower.T * (own * a * left)) @ lower
                return own @ scores + (counts / widths) @ rises - squares @ point, information

            if widths.min() <= 0:
                return -math.inf, slopes
            logs = _log_between(left - below, right + above)
            value = own @ logs + counts @ np.log(widths) - point @ squares @ point / 2
            return float(value), slopes

        # To the regressors' own units. Their centres move into the function.
        back = np.zeros_like(squares)
        back[:size, :size], back[size:, size:] = np.eye(size), to_units[1:, 1:]
        back[:size, size:] = -to_units[0, 1:]
        is_refit = bases is self.bases
        start = np.append(self.estimates[:size], np.zeros(len(back) - size))
        start[:size] -= 0 if is_refit else start[:size].mean()
        point, covariance = maximise(
            objective, np.linalg.solve(back, self.estimates) if is_refit else start
        )
        errors = np.sqrt(np.vecdot(back @ covariance, back).clip(0))
        return replace(self, estimates=back @ point, errors=errors, bases=bases)

    def _beyond(self, values: Column) -> tuple[Bools, Bools]:
        slack = 1e-10 * np.ptp(self.knots)
        return values <= self.floor + slack, values >= self.ceiling - slack

    def _ends(self, values: Column) -> tuple[list[Ints], list[Floats], Bools]:
        """Place the two ends of each value's interval: their pieces, and how far along those.

        Also mark the values whose interval is a point.
        """
        knots, slack = self.knots, 1e-10 * np.ptp(self.knots)
        values, pieces, shares = np.clip(values, self.floor, self.ceiling), [], []
        for sign in (-1, 1):
            end = values + sign * self.step / 2
            piece = (knots.searchsorted(end + sign * slack) - 1).clip(0, len(knots) - 2)
            pieces.append(piece)
            shares.append((end - knots[piece]) / (knots[piece + 1] - knots[piece]))
        at_floor, at_ceiling = self._beyond(values)
        is_point = (pieces[1] - pieces[0] < 2) & ~(at_floor | at_ceiling | bool(self.step))
        return pieces, shares, is_point

    def _hats(self, pieces: Ints, shares: Floats) -> Floats:
        hats, rows = np.zeros((len(pieces), len(self.knots))), np.arange(len(pieces))
        hats[rows, pieces], hats[rows, pieces + 1] = 1 - shares, shares
        return hats

    def _sums(self, parents: Sequence[Column], n: int) -> Floats:
        sums, slopes = np.zeros(n), self.estimates[len(self.knots) :]
        for slope, regressor in zip(slopes, regressors_of(self.bases, parents), strict=True):
            sums += slope * regressor
        return sums

    def respond(self, parents: Sequence[Column], noise: Floats) -> Floats:
        """Give the values under some standard normal noise."""
        latent, heights = self._sums(parents, len(noise)) + noise, self.estimates[: len(self.knots)]
        pieces = (heights.searchsorted(latent) - 1).clip(0, len(heights) - 2)
        rates = np.diff(self.knots) / np.diff(heights)
        values = self.knots[pieces] + (latent - heights[pieces]) * rates[pieces]
        values = (values / self.step).round() * self.step + 0.0 if self.step else values
        return np.asarray(values.clip(self.floor, self.ceiling))

    def sample(self, parents: Sequence[Column], n: int, rng: np.random.Generator) -> Column:
        """Draw a value for each of ``n`` rows."""
        values = self.respond(parents, rng.standard_normal(n))
        return values.astype(np.int64) if self.levels else values

    def logpdf(self, values: Column, parents: Sequence[Column]) -> Floats:
        """Give each row's log probability, or its log density where a value has none."""
        heights, sums = self.estimates[: len(self.knots)], self._sums(parents, len(values))
        pieces, shares, is_point = self._ends(values)
        rises, (at_floor, at_ceiling) = np.diff(heights), self._beyond(values)
        left, right = (
            heights[k] + t * rises[k] - sums for k, t in zip(pieces, shares, strict=True)
        )
        left[at_floor], right[at_ceiling] = -np.inf, np.inf
        with np.errstate(divide="ignore"):
            logs = np.log(rises / np.diff(self.knots))[pieces[0]] - left**2 / 2 - _LOG_ROOT_2_PI
        logs[~is_point] = _log_between(left[~is_point], right[~is_point])
        return np.asarray(logs)

    def table(self) -> Iterator[Estimate]:
        """Yield the thresholds, each at the value or level up to which it holds, and the slopes."""
        labels: list[tuple[str, Any, Any]]
        labels = [("threshold", None, at) for at in self.levels[:-1] or self.knots.tolist()]
        labels += [("coefficient", term, None) for basis in self.bases for term in basis.terms]
        errors = np.broadcast_to(self.errors, len(labels))
        for label, estimate, error in zip(labels, self.estimates, errors, strict=True):
            yield Estimate(*label, "", estimate, error)


@dataclass(frozen=True)
class Shaped(Distribution):
    """A least-squares regression whose noise has the shape of its residuals."""

    line: LinearGaussian
    noise: Transformed
    """Without parents."""

    @classmethod
    def fit(cls, line: LinearGaussian, residuals: Floats, weights: Floats) -> Self:
        """Give the noise a density, and a mean of zero."""
        margin = Margin.of(residuals, weights)[0]
        chosen = _spaced(margin, _n_pieces(weights.sum()))
        start = margin.scores[chosen]
        noise = Transformed(margin.values[chosen], 0.0, -math.inf, math.inf, start)
        noise = noise.fit([], residuals, [], weights)
        mean = noise.respond([], np.asarray(ndtri(np.arange(0.5, 4000) / 4000), np.float64)).mean()
        return cls(line, replace(noise, knots=noise.knots - mean))

    def respond(self, parents: Sequence[Column], noise: Floats) -> Floats:
        """Give the values under some standard normal noise."""
        return self.line.respond(parents, np.zeros(len(noise))) + self.noise.respond([], noise)

    def sample(self, parents: Sequence[Column], n: int, rng: np.random.Generator) -> Floats:
        """Draw a value for each of ``n`` rows."""
        return self.respond(parents, rng.standard_normal(n))

    def logpdf(self, values: Column, parents: Sequence[Column]) -> Floats:
        """Give each row's log density."""
        return self.noise.logpdf(values - self.line.respond(parents, np.zeros(len(values))), [])

    def table(self) -> Iterator[Estimate]:
        """Yield the regression's estimates, and the thresholds of its noise."""
        yield from self.line.table()
        yield from (estimate._replace(term="noise") for estimate in self.noise.table())

    def slopes(self) -> Iterator[Estimate]:
        """Yield the coefficients of the parents that enter as they are."""
        return self.line.slopes()


def _n_pieces(n: float) -> int:
    return min(round(math.cbrt(n) / 1.5) + 1, _MOST_PIECES)


def _log_between(left: Floats, right: Floats) -> Floats:
    """Give the log of a standard normal variable's chance to lie between two bounds."""
    is_high = left > -right  # the lower tail keeps its digits
    near = log_ndtr(np.where(is_high, -left, right))
    far = log_ndtr(np.where(is_high, -right, left))
    with np.errstate(divide="ignore"):
        return np.asarray(near + np.log(-np.expm1(np.minimum(far - near, 0))))
