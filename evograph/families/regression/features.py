"""The regressors that stand for each variable when it is a parent."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Floats, Ints
from evograph.foundation.errors import EvographError

__all__ = ["MOST_LEVELS", "Features", "check_size", "expand", "spline_size"]

MOST_LEVELS = 256
_MOST_NUMBERS = 1 << 27


class Features(NamedTuple):
    """A constant, and then a block of regressors for each variable."""

    values: Floats
    """By regressor and row. A block has the indicators of all levels but the first, or else the
    standardised measurement and any curves."""
    firsts: Ints
    """Where each variable's block begins, and where the last one ends."""
    terms: list[Hashable]
    centres: Floats
    scales: Floats
    """In the data's units, a regressor is its centre plus its scale times its value."""


def spline_size(n: int) -> int:
    """Give the degrees of freedom of a curve, which grow at the usual rate for smoothing."""
    return min(round(n**0.2) + 1, 10)


def check_size(dataset: Dataset, family: str, n_curves: int) -> None:
    """Refuse a table whose regressors would be too many to fit or to hold."""
    for name, levels in zip(dataset.names, dataset.levels, strict=False):
        if len(levels) > MOST_LEVELS:
            raise EvographError(
                f"The column {name!r} has {len(levels):,} levels, and the family {family!r} takes "
                f"at most {MOST_LEVELS}. Merge levels, leave the column out, or choose the family "
                "'conditional-gaussian'."
            )
    width = int((dataset.cardinalities - 1).sum()) + len(dataset.values) * (1 + n_curves)
    if width * max(len(dataset.weights), width) > _MOST_NUMBERS:
        raise EvographError(
            f"The family {family!r} would need {width:,} regressors over {len(dataset.weights):,} "
            "rows, which is more than 1 GB. Use fewer rows or columns."
        )


def _curves(values: Floats, weights: Floats, count: int) -> list[Floats]:
    """Span the natural cubic splines with knots at quantiles, orthonormal to the straight lines."""
    shares = weights / weights.sum()
    places = np.linspace(0.02, 0.98, count + 2)
    knots = np.unique(np.quantile(values, places, weights=weights, method="inverted_cdf"))
    cubes = (values - knots[:, None]).clip(0)
    cubes *= cubes * cubes  # many times faster than a power
    ramps = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
    basis = np.array([np.ones(len(values)), values])
    for curve in ramps[:-1] - ramps[-1:]:
        rest = curve - (basis @ (shares * curve)) @ basis
        rest -= (basis @ (shares * rest)) @ basis  # again, against rounding
        if shares @ rest**2 > 1e-20 * (shares @ curve**2):
            basis = np.vstack([basis, rest / np.sqrt(shares @ rest**2)])
    return list(basis[2:])


def expand(dataset: Dataset, n_curves: int) -> Features:
    """Make the regressors, with up to ``n_curves`` curves for each continuous variable."""
    columns: list[np.typing.ArrayLike] = [np.ones(len(dataset.weights))]
    terms: list[Hashable] = [None]
    firsts = [1]
    for name, levels, codes in zip(dataset.names, dataset.levels, dataset.codes, strict=False):
        columns += [codes == code for code in range(1, len(levels))]
        terms += [f"{name}={level}" for level in levels[1:]]
        firsts.append(len(terms))
    for name, values in zip(dataset.names[dataset.n_discrete :], dataset.values, strict=True):
        curves = _curves(values, dataset.weights, n_curves) if n_curves else []
        columns += [values, *curves]
        terms += [name, *(f"{name} (curve {number + 1})" for number in range(len(curves)))]
        firsts.append(len(terms))
    centres, scales, measured = (
        np.zeros(len(terms)),
        np.ones(len(terms)),
        firsts[len(dataset.levels) : -1],
    )
    centres[measured], scales[measured] = dataset.means, dataset.scales
    return Features(np.array(columns, np.float64), np.array(firsts), terms, centres, scales)
