"""A multinomial logistic regression."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from evograph.families.gaussian.distribution import Basis, regressors_of, standard_design
from evograph.foundation.arrays import Floats, Ints
from evograph.numerics.concave import Slopes, maximise
from evograph.scores.dag.distribution import Column, Distribution, Estimate

__all__ = ["Logistic"]


@dataclass(frozen=True)
class Logistic(Distribution):
    """A discrete node whose log odds are weighted sums of regressors."""

    effects: Floats
    """By term, the constant first, and by level. In a fit, those of the first level are 0."""
    errors: Floats | float = math.nan
    """Their standard errors, which are NaN where the earlier terms determine one."""
    bases: Sequence[Basis] = ()
    levels: Sequence[Any] = ()

    @classmethod
    def fit(
        cls,
        bases: Sequence[Basis],
        levels: Sequence[Any],
        values: Column,
        parents: Sequence[Column],
        weights: Floats,
        ridge: float,
    ) -> tuple[Self, Floats]:
        """Fit under a normal prior of precision ``ridge``, which treats all levels alike.

        Also give the covariances of the effects on the levels after the first, term by term.
        """
        (design, to_units), width = standard_design(bases, parents, weights), len(levels) - 1
        ridges = np.diag([1e-3, *[ridge] * (design.shape[1] - 1)])
        prior = np.kron(ridges, 2 * (np.eye(width) - 1 / len(levels)))
        rows, indicators = np.arange(len(values)), values[:, None] == np.arange(1, len(levels))

        def objective(point: Floats) -> tuple[float, Slopes]:
            logs = _log_shares(design @ np.insert(point.reshape(-1, width), 0, 0, axis=1))

            def slopes() -> tuple[Floats, Floats]:
                shares = np.exp(logs[:, 1:])
                gradient = (design.T * weights) @ (indicators - shares)
                information = np.zeros((design.shape[1], width) * 2)
                for level in range(width):
                    weighted = design.T * (weights * shares[:, level])
                    for other in range(level + 1):
                        block = (weighted * ((level == other) - shares[:, other])) @ design
                        information[:, level, :, other] = information[:, other, :, level] = block
                return gradient.ravel() - prior @ point, information.reshape(prior.shape) + prior

            return float(weights @ logs[rows, values] - point @ prior @ point / 2), slopes

        start, totals = np.zeros(len(prior)), np.bincount(values, weights, len(levels)) + 0.5
        start[:width] = np.log(totals[1:] / totals[0])
        point, covariance = maximise(objective, start)
        back = np.kron(to_units, np.eye(width))
        covariance = back @ covariance @ back.T
        found = np.array([back @ point, np.sqrt(covariance.diagonal())]).reshape(2, -1, width)
        effects, errors = np.insert(found, 0, 0.0, axis=2)
        return cls(effects, errors, bases, levels), covariance

    def probabilities(self, parents: Sequence[Column], n: int) -> Floats:
        """Give each of ``n`` rows the probability of every level."""
        return np.exp(_log_shares(self.utilities(parents, np.zeros((n, 1)))))

    def utilities(self, parents: Sequence[Column], noise: Floats) -> Floats:
        """Add each row's log odds to some noise. With Gumbel noise, the largest is a draw."""
        sums: Floats = self.effects[0] + noise
        for effects, values in zip(
            self.effects[1:], regressors_of(self.bases, parents), strict=True
        ):
            sums += np.outer(values, effects)
        return sums

    def sample(self, parents: Sequence[Column], n: int, rng: np.random.Generator) -> Ints:
        """Draw a level for each of ``n`` rows."""
        noise = rng.gumbel(size=(n, self.effects.shape[1]))
        return np.asarray(self.utilities(parents, noise).argmax(axis=1))

    def logpdf(self, values: Column, parents: Sequence[Column]) -> Floats:
        """Give each row's log probability."""
        odds = self.utilities(parents, np.zeros((len(values), 1)))
        return _log_shares(odds)[np.arange(len(values)), values]

    def table(self) -> Iterator[Estimate]:
        """Yield the effects on the log odds of each level against the first."""
        terms = [None, *(term for basis in self.bases for term in basis.terms)]
        shown = np.array(np.broadcast_arrays(self.effects, self.errors))
        shown[:, np.isnan(shown[1])] = np.nan
        for code, level in enumerate(self.levels[1:], 1):
            for place, term in enumerate(terms):
                kind = "coefficient" if place else "intercept"
                yield Estimate(kind, term, level, "", *shown[:, place, code])


def _log_shares(odds: Floats) -> Floats:
    """Normalise log odds in each row. NumPy is many times faster along the long axis."""
    shifted = np.array(odds.T, order="C")
    shifted -= shifted.max(axis=0)
    shifted -= np.log(np.exp(shifted).sum(axis=0))
    return shifted.T
