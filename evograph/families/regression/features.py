"""The regressors that stand for each variable when it is a parent."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from evograph.data.dataset import Dataset
from evograph.families.gaussian.distribution import Basis, moments_of
from evograph.foundation.arrays import Floats, Ints
from evograph.scores.dag.distribution import Column

__all__ = [
    "MOST_LEVELS",
    "Features",
    "Indicators",
    "Spline",
    "expand",
    "size_fault",
    "spline_size",
    "with_clipped",
]

MOST_LEVELS = 256
_MOST_NUMBERS = 1 << 27
_SAMPLED_ROWS = 2000
_TAILS = 0.05, 0.95


class Indicators(Basis):
    """A regressor for each level but the first."""

    def __call__(self, column: Column) -> Sequence[Column]:
        """Give each term's values."""
        return [column == code for code in range(1, len(self.terms) + 1)]


@dataclass(frozen=True)
class Spline(Basis):
    """A measurement, and natural cubic splines of its standard score."""

    centre: float
    scale: float
    knots: Floats
    mixtures: Floats
    """Each curve in terms of `_truncated_powers`."""

    @classmethod
    def fit(cls, name: Hashable, values: Floats, weights: Floats, count: int) -> Self:
        """Give a column up to ``count`` curves."""
        (centre,), ((variance,),) = moments_of(values[None], weights)
        knots, mixtures, _ = _curves((values - centre) / variance**0.5, weights, count)
        return cls(_terms(name, len(mixtures)), centre, variance**0.5, knots, mixtures)

    def __call__(self, column: Column) -> Sequence[Column]:
        """Give each term's values."""
        powers = _truncated_powers((column - self.centre) / self.scale, self.knots)
        return [column, *self.mixtures @ powers]


class Features(NamedTuple):
    """A constant, and then a block of regressors for each variable."""

    values: Floats
    """By regressor and row. A block has the indicators of all levels but the first, or else the
    standardised measurement and any curves."""
    firsts: Ints
    """Where each variable's block begins, and where the last one ends."""
    bases: list[Basis]
    """For each variable, what makes its block from a column in the data's units."""
    centres: Floats
    scales: Floats
    """In the data's units, a regressor is its centre plus its scale times its value."""


def spline_size(n: int) -> int:
    """Give the degrees of freedom of a curve, which grow at the usual rate for smoothing."""
    return min(round(n**0.2) + 1, 10)


def size_fault(dataset: Dataset, family: str, n_curves: int) -> str | None:
    """Say why a table's regressors would be too many to fit or to hold, if they would."""
    for name, levels in zip(dataset.names, dataset.levels, strict=False):
        if len(levels) > MOST_LEVELS:
            return (
                f"The column {name!r} has {len(levels):,} levels, and the family {family!r} takes "
                f"at most {MOST_LEVELS}. Merge levels, leave the column out, or learn a DAG of the "
                "family 'conditional-gaussian'."
            )
    width = int((dataset.cardinalities - 1).sum()) + len(dataset.values) * (1 + n_curves)
    if width * max(len(dataset.weights), width) > _MOST_NUMBERS:
        return (
            f"The family {family!r} would need {width:,} regressors over {len(dataset.weights):,} "
            "rows, which is more than 1 GB. Use fewer rows or columns."
        )
    return None


def _terms(name: Hashable, n_curves: int) -> list[Hashable]:
    return [name, *(f"{name} (curve {number + 1})" for number in range(n_curves))]


def _truncated_powers(values: Floats, knots: Floats) -> Floats:
    """Span the natural cubic splines, beginning with the constant and the straight line."""
    cubes = (values - knots[:, None]).clip(0)
    cubes *= cubes * cubes  # many times faster than a power
    ramps = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
    return np.vstack([np.ones(len(values)), values, ramps[:-1] - ramps[-1:]])


def _curves(values: Floats, weights: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """Give knots at quantiles, and curves orthonormal to the lines: as mixtures and as values."""
    shares = weights / weights.sum()
    places = np.linspace(0.02, 0.98, count + 2)
    knots = np.unique(np.quantile(values, places, weights=weights, method="inverted_cdf"))
    powers = _truncated_powers(values, knots)
    basis, mixtures = powers[:2], np.eye(2, len(powers))
    for rest, mixture in zip(powers[2:], np.eye(len(powers))[2:], strict=True):
        whole = shares @ rest**2
        for _ in range(2):  # again, against rounding
            overlaps = basis @ (shares * rest)
            rest[:] -= overlaps @ basis
            mixture[:] -= overlaps @ mixtures
        if (left := shares @ rest**2) > 1e-20 * whole:
            basis = np.vstack([basis, rest / np.sqrt(left)])
            mixtures = np.vstack([mixtures, mixture / np.sqrt(left)])
    return knots, mixtures[2:], basis[2:]


def expand(dataset: Dataset, n_curves: int) -> Features:
    """Make the regressors, with up to ``n_curves`` curves for each continuous variable."""
    columns: list[Column] = [np.ones(len(dataset.weights))]
    bases: list[Basis] = []
    for name, levels, codes in zip(dataset.names, dataset.levels, dataset.codes, strict=False):
        bases.append(Indicators([f"{name}={level}" for level in levels[1:]]))
        columns += bases[-1](codes)
    measured = dataset.names[dataset.n_discrete :], dataset.values, dataset.means, dataset.scales
    for name, values, centre, scale in zip(*measured, strict=True):
        columns.append(values)
        bases.append(Basis([name]))
        if n_curves:
            knots, mixtures, curves = _curves(values, dataset.weights, n_curves)
            columns += list(curves)
            bases[-1] = Spline(_terms(name, len(curves)), centre, scale, knots, mixtures)
    firsts = np.cumsum([1, *(len(basis.terms) for basis in bases)])
    centres, scales = np.zeros(len(columns)), np.ones(len(columns))
    lines = firsts[dataset.n_discrete : -1]
    centres[lines], scales[lines] = dataset.means, dataset.scales
    return Features(np.array(columns, np.float64), firsts, bases, centres, scales)


def with_clipped(features: Features, n_discrete: int) -> tuple[Features, Ints]:
    """Add a block with the tails clipped for each measurement whose variance lies mostly in them.

    Returns the features, and by variable the number of that block, or 0.
    """
    values, firsts = features.values, features.firsts
    twins = np.zeros(len(firsts) - 1, np.int64)
    clipped: list[Floats] = []
    for node in range(n_discrete, len(twins)):
        column = values[firsts[node]]
        sample = column[:: 1 + len(column) // _SAMPLED_ROWS]
        distinct = np.unique(sample)  # so that a heap of zeros cannot hide the other values
        low, high = (distinct[int(share * (len(distinct) - 1))] for share in _TAILS)
        if 0 < (variance := sample.clip(low, high).var()) < 0.5:  # the column's own is 1
            twins[node] = len(twins) + len(clipped)
            clipped.append((column.clip(low, high) - low) / np.sqrt(variance))
    if not clipped:
        return features, twins
    firsts = np.r_[firsts, firsts[-1] + 1 + np.arange(len(clipped))]
    return features._replace(values=np.vstack([values, *clipped]), firsts=firsts), twins
