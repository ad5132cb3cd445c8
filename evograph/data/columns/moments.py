"""Means, scales and correlations of the continuous variables."""

from collections.abc import Hashable, Sequence

import numpy as np

from evograph.foundation.arrays import Bools, Floats
from evograph.foundation.errors import EvographError, quote

__all__ = ["centre", "check_scales", "correlate", "fill_with_means"]

_EXTREME = 1e140


def fill_with_means(values: Floats, weights: Floats | None) -> tuple[Bools | None, Floats]:
    """Replace NaN in place. Give where it was, if anywhere, and what mends the spreads."""
    if not np.isnan(values.sum()):
        return None, np.ones(len(values))
    missing = np.isnan(values)
    sizes = ~missing * (1.0 if weights is None else weights)
    totals = sizes.sum(axis=1).clip(1)
    np.copyto(values, (np.nansum(values * sizes, axis=1) / totals)[:, None], where=missing)
    return missing, np.sqrt((values.shape[1] if weights is None else weights.sum()) / totals)


def centre(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Subtract each row's mean in place, and give the means and the standard deviations."""
    n = values.shape[1] if weights is None else weights.sum()
    # These sums avoid BLAS, whose rounding changes with the number of threads.
    with np.errstate(over="ignore", invalid="ignore", under="ignore"):
        means = (values if weights is None else values * weights).sum(axis=1) / n
        values -= means[:, None]
        squares = np.einsum("ij,ij->i", values, values if weights is None else values * weights)
    return means, np.sqrt(squares / n)


def check_scales(names: Sequence[Hashable], scales: Floats) -> None:
    """Refuse variables whose squares do not fit in floating point."""
    if not (usable := (scales > 1 / _EXTREME) & (scales < _EXTREME)).all():
        extreme = quote(names[i] for i in np.flatnonzero(~usable).tolist())
        raise EvographError(
            f"The spread of {extreme} is not from {1 / _EXTREME:g} to {_EXTREME:g}. Rescale it."
        )


def correlate(standardised: Floats, weights: Floats | None) -> Floats:
    """Give the correlation matrix of standardised rows."""
    rows = standardised if weights is None else standardised * np.sqrt(weights)
    correlation = rows @ rows.T
    correlation /= standardised.shape[1] if weights is None else weights.sum()
    np.fill_diagonal(correlation, 1.0)
    return correlation
