"""A linear regression with normal noise."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Floats
from evograph.numerics.cholesky import ALIASED
from evograph.scores.dag.distribution import Column, Distribution, Estimate

__all__ = [
    "Basis",
    "Interaction",
    "LinearGaussian",
    "fits_without_parents",
    "moments_of",
    "regressors_of",
    "standard_design",
]


@dataclass(frozen=True)
class Basis:
    """The regressors that stand for a parent. Unless a subclass has others, just the parent."""

    terms: Sequence[Hashable]

    def __call__(self, column: Column) -> Sequence[Column]:
        """Give each term's values."""
        return [column]


@dataclass(frozen=True)
class Interaction(Basis):
    """The products of two parents' regressors. It comes after all the parents' own bases."""

    places: Sequence[int]
    factors: Sequence[Basis]

    def products(self, parents: Sequence[Column]) -> list[Column]:
        """Give each term's values."""
        first, second = (f(parents[p]) for f, p in zip(self.factors, self.places, strict=True))
        return [a * b for a in first for b in second]


def regressors_of(bases: Sequence[Basis], parents: Sequence[Column]) -> Iterator[Column]:
    """Yield the values of every term. Without bases, the parents are the terms."""
    for place, column in enumerate(parents):
        yield from bases[place](column) if bases else [column]
    for basis in bases:
        if isinstance(basis, Interaction):
            yield from basis.products(parents)


def standard_design(
    bases: Sequence[Basis], parents: Sequence[Column], weights: Floats
) -> tuple[Floats, Floats]:
    """Give a constant and the centred regressors by row, with deviation 1 unless indicators.

    Also give the matrix that turns their coefficients into those of the regressors as they came.
    """
    regressors = list(regressors_of(bases, parents))
    design = np.array([np.ones(len(weights)), *regressors], np.float64).T
    centres = np.append(0, weights @ design[:, 1:] / weights.sum())
    design -= centres
    scales = np.sqrt(weights @ design**2 / weights.sum())
    is_indicator = np.array([True, *(each.dtype == np.bool_ for each in regressors)])
    scales[is_indicator | (scales <= 1e-12 * np.abs(centres))] = 1
    to_units = np.diag(1 / scales)
    to_units[0] -= centres / scales
    return design / scales, to_units


def fits_without_parents(dataset: Dataset) -> Floats:
    """Give -2 log-likelihood of each continuous variable's own normal distribution."""
    fits: Floats = dataset.n * (math.log(2 * math.pi) + 1 + 2 * np.log(dataset.scales))
    return fits


def moments_of(columns: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Give the means and the covariance matrix (divisor n) of variables that lie along rows."""
    shares = weights / weights.sum()
    centred = columns - columns[:, :1]  # so that a constant has a variance of exactly zero
    centred -= (centred @ shares)[:, None]
    centred *= np.sqrt(shares)
    return columns @ shares, centred @ centred.T


def _independent(covariance: Floats) -> list[int]:
    """List the variables that the earlier ones do not determine."""
    left, kept = covariance.copy(), []
    for place in range(len(left)):
        if left[place, place] > ALIASED * covariance[place, place]:
            kept.append(place)
            left -= np.outer(left[place], left[place] / left[place, place])
    return kept


@dataclass(frozen=True)
class LinearGaussian(Distribution):
    """A weighted sum of regressors, plus normal noise."""

    estimates: Floats
    """The intercept, each term's coefficient and the variance. Each may be one for every row."""
    errors: Floats | float = math.nan
    """Their standard errors. A term that the earlier ones determine has NaN for both."""
    bases: Sequence[Basis] = ()

    @classmethod
    def from_moments(
        cls, bases: Sequence[Basis], means: Floats, covariance: Floats, n: float
    ) -> Self:
        """Regress the last variable on the others."""
        kept = _independent(covariance[:-1, :-1])
        scales = np.sqrt(covariance.diagonal()[kept])
        units = np.outer(scales, scales)
        inverse = np.linalg.inv(covariance[np.ix_(kept, kept)] / units) / units
        slopes = inverse @ covariance[kept, -1]
        variance = covariance[-1, -1] - slopes @ covariance[kept, -1]
        noise = variance / (n - len(kept) - 1)
        spreads = np.append(1 + means[kept] @ inverse @ means[kept], inverse.diagonal())
        estimates, errors = np.full((2, len(means) + 1), np.nan)
        places = [0, *(place + 1 for place in kept), -1]
        estimates[places] = means[-1] - slopes @ means[kept], *slopes, variance
        errors[places] = *np.sqrt(noise * spreads), variance * math.sqrt(2 / n)
        return cls(estimates, errors, bases)

    @classmethod
    def fit(cls, dataset: Dataset, node: int, parents: Sequence[int]) -> Self:
        """Regress a continuous variable on others. Without rows, the intercept is unknown."""
        measured = np.array([*parents, node]) - dataset.n_discrete
        scales = dataset.scales[measured]
        covariance = dataset.correlation[np.ix_(measured, measured)] * np.outer(scales, scales)
        means = dataset.means[measured] if dataset.has_rows else np.full(len(measured), np.nan)
        bases = [Basis([dataset.names[parent]]) for parent in parents]
        return cls.from_moments(bases, means, covariance, dataset.n)

    @property
    def is_straight(self) -> bool:
        """Whether each parent enters as it is."""
        return all(type(basis) is Basis for basis in self.bases)

    def respond(self, parents: Sequence[Column], noise: Floats) -> Floats:
        """Give the values under some standard normal noise. Zeros give the means."""
        unknown = np.isnan(self.estimates)
        known = np.where(unknown, 0.0, self.estimates) if unknown.any() else self.estimates
        intercept, *coefficients, variance = known
        values: Floats = intercept + np.sqrt(variance) * noise
        for weight, regressor in zip(coefficients, regressors_of(self.bases, parents), strict=True):
            values += weight * regressor
        return values

    def sample(self, parents: Sequence[Column], n: int, rng: np.random.Generator) -> Floats:
        """Draw a value for each of ``n`` rows."""
        return self.respond(parents, rng.standard_normal(n))

    def logpdf(self, values: Column, parents: Sequence[Column]) -> Floats:
        """Give each row's log density. Without noise, the one possible value has probability 1."""
        residuals = values - self.respond(parents, np.zeros(len(values)))
        variance = self.estimates[-1]
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = -(np.log(2 * np.pi * variance) + residuals**2 / variance) / 2
        if np.all(variance):
            return np.asarray(logs)
        return np.where(
            variance, logs, np.where(np.isclose(values, values - residuals), 0, -np.inf)
        )

    def table(self) -> Iterator[Estimate]:
        """Yield the intercept, the coefficients and the variance."""
        terms = [("coefficient", term) for basis in self.bases for term in basis.terms]
        labels = [("intercept", None), *terms, ("variance", None)]
        errors = np.broadcast_to(self.errors, len(labels))
        for (kind, term), estimate, error in zip(labels, self.estimates, errors, strict=True):
            yield Estimate(kind, term, None, "", estimate, error)

    def slopes(self) -> Iterator[Estimate]:
        """Yield the coefficients of the parents that enter as they are."""
        mixed = {p for each in self.bases if isinstance(each, Interaction) for p in each.places}
        is_plain = [
            type(basis) is Basis and place not in mixed
            for place, basis in enumerate(self.bases)
            for _ in basis.terms
        ]
        return compress(self.table(), [False, *is_plain])
