"""A multinomial logistic regression."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy.special import log_softmax

from evograph.families.gaussian.distribution import Basis, regressors_of
from evograph.foundation.arrays import Floats, Ints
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
        return np.asarray(log_softmax(odds, axis=1)[np.arange(len(values)), values])

    def table(self) -> Iterator[Estimate]:
        """Yield the effects on the log odds of each level against the first."""
        terms = [None, *(term for basis in self.bases for term in basis.terms)]
        shown = np.array(np.broadcast_arrays(self.effects, self.errors))
        shown[:, np.isnan(shown[1])] = np.nan
        for code, level in enumerate(self.levels[1:], 1):
            for place, term in enumerate(terms):
                kind = "coefficient" if place else "intercept"
                yield Estimate(kind, term, level, "", *shown[:, place, code])
