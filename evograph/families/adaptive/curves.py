"""Natural cubic splines of many columns at once, the smoothest first."""

from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Floats

__all__ = ["Splines", "most_curves"]


def most_curves(n: float) -> int:
    """Give how many curves may follow a line, which grows at the usual rate for smoothing."""
    return min(round(0.85 * n**0.25) - 1, 8) if n >= 40 else 0


class Splines(NamedTuple):
    """For each column, curves that are orthonormal, and orthogonal to its straight lines.

    A column with too few values for them all has curves that are zero at the end.
    """

    knots: Floats
    coefficients: Floats

    @classmethod
    def fit(cls, columns: Floats, count: int) -> Splines:
        """Put knots at the quantiles of standardised columns, which lie along rows."""
        n = columns.shape[1]
        places = (np.linspace(0.02, 0.98, count + 2) * n).astype(np.int64)
        knots = np.sort(columns, axis=1)[:, places]
        basis = _basis(columns, knots)
        gram = basis @ basis.mT / n
        straight = np.linalg.solve(gram[:, :2, :2] + 1e-12 * np.eye(2), gram[:, :2, 2:])
        beyond = np.concatenate([-straight.mT, np.tile(np.eye(count), (len(knots), 1, 1))], axis=2)
        sizes, axes = np.linalg.eigh(beyond @ gram @ beyond.mT)
        whitened = (axes * np.where(sizes > 1e-9, sizes.clip(1e-9) ** -0.5, 0)[:, None]).mT @ beyond
        inner = columns.clip(knots[:, :1], knots[:, -1:])[:, None]
        powers = np.repeat(inner, count, axis=1).cumprod(axis=1) * inner
        turn = np.linalg.qr(whitened @ (basis @ powers.mT)).Q
        return cls(knots, turn.mT @ whitened)

    def __call__(self, columns: Floats) -> Floats:
        """Give the curves by column, curve and row."""
        return self.coefficients @ _basis(columns, self.knots)


def _basis(columns: Floats, knots: Floats) -> Floats:
    cubes = (columns[:, None] - knots[..., None]).clip(0)
    cubes *= cubes * cubes  # many times faster than a power
    ramps = cubes[:, :-1] - cubes[:, -1:]
    ramps /= (knots[:, -1:] - knots[:, :-1]).clip(1e-9)[..., None]
    cubes[:, 0], cubes[:, 1], cubes[:, 2:] = 1.0, columns, ramps[:, :-1] - ramps[:, -1:]
    return cubes
