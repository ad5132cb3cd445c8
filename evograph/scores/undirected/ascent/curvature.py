"""The covariance matrix of a conditional Gaussian model's statistics, over some of its cells."""

import numpy as np
lazy from scipy.linalg import blas, lapack

from evograph.foundation.arrays import Floats, Ints
from evograph.numerics.jit.algebra import add_scaled
from evograph.numerics.jit.compiled import kernel, subroutine

__all__ = ["factored_curvature"]


def factored_curvature(
    statistics: Ints,
    parameters: Floats,
    cells: Floats,
    shares: Floats,
    *,
    pooled: bool,
    slack: float,
) -> Floats:
    """Give the Cholesky factor of minus the likelihood's Hessian, in the form of `factorise`.

    Parameters
    ----------
    statistics, parameters
        As in `newton`.
    cells, shares
        The value of each indicator in some cells, and the weights that these get. With every cell
        at its fitted share, the Hessian is exact.
    pooled
        Whether to take the mean of the cells' precision matrices for each.
    slack
        What to add to the indicators' variances, for the cells that are left out.
    """
    n_pools, width = 1 if pooled else len(cells), int(statistics[:, 2].max()) + 1
    within, spread = _covariances(statistics, parameters, cells, shares, n_pools, width)
    curvature = blas.dsyrk(1.0, spread.T, beta=1.0, c=within.T, overwrite_c=True)
    diagonal = curvature.T.ravel()[:: len(parameters) + 1]
    diagonal[: cells.shape[1] - 1] += slack
    for ridge in 1e-14, 1e-12, 1e-9, 1e-6, 1e-3:  # empty cells leave parameters without information
        diagonal += ridge * (diagonal + 0.1)
        factor, failed = lapack.dpotrf(curvature, clean=False)
        if not failed:
            break
    with np.errstate(divide="ignore"):
        np.fill_diagonal(factor, 1 / factor.diagonal())
    return np.asarray(factor.T, np.float64)


@subroutine
def _invert(matrix: Floats, inverse: Floats) -> None:
    """Invert by sweeping, into the last rows and columns of ``inverse``."""
    size = len(matrix)
    for k in range(size):
        scale, line = 1 / matrix[k, k], matrix[k]
        line[k] = 1.0
        for j in range(size):
            line[j] *= scale
        for i in range(size):
            other = matrix[i]
            weight = other[k]
            if i != k and weight != 0:
                other[k] = 0.0
                for j in range(size):
                    other[j] -= weight * line[j]
    offset = len(inverse) - size
    for i in range(size):
        for j in range(size):
            inverse[offset + i, offset + j] = (matrix[i, j] + matrix[j, i]) / 2


@subroutine
def _add_multiple(sums: Floats, weight: float, values: Floats) -> None:
    if weight != 0:  # most indicators are 0
        add_scaled(sums, values, weight, len(sums))


@kernel
def _covariances(
    statistics: Ints, parameters: Floats, cells: Floats, shares: Floats, n_pools: int, width: int
) -> tuple[Floats, Floats]:
    """Give the statistics' covariances within cells, and their spread between the cells."""
    count, lead = len(statistics), cells.shape[1]
    within, spread = np.zeros((count, count)), np.zeros((len(cells), count))
    covariance, expected = np.zeros((width, width)), np.zeros(count)
    active = np.zeros((4, count), np.int64)
    for pool in range(n_pools):
        gates, products, n_active = np.zeros(lead), np.zeros((width, width)), 0
        for cell in range(pool, len(cells), n_pools):
            _add_multiple(gates, shares[cell], cells[cell])
        if not gates[0] > 1e-18:
            continue
        precision = np.zeros((width - lead, width - lead))
        for s in range(lead - 1, count):
            gate, a, b = statistics[s, 0], statistics[s, 1], statistics[s, 2]
            if a >= lead:
                precision[a - lead, b - lead] -= parameters[s] * gates[gate] / gates[0]
                precision[b - lead, a - lead] -= parameters[s] * gates[gate] / gates[0]
            active[0, n_active], active[1, n_active], active[2, n_active] = gate, a, b
            active[3, n_active] = s
            n_active += gates[a if a < lead else gate] > 0
        _invert(precision, covariance)
        mean, linear = np.zeros(width), np.zeros(width)
        for cell in range(pool, len(cells), n_pools):
            for a in range(width):
                mean[a], linear[a] = cells[cell, a] if a < lead else 0.0, 0.0
            _expect(statistics, parameters, lead, covariance, mean, linear, spread[cell])
            _add_multiple(expected, shares[cell], spread[cell])
            for a in range(width):
                _add_multiple(products[a], shares[cell] * mean[a], mean)
        _add_within(active, n_active, covariance, products, within)
    for cell in range(len(cells)):
        root, own = shares[cell] ** 0.5, spread[cell]
        for s in range(count):
            own[s] = root * (own[s] - expected[s])
    return within, spread


@subroutine
def _expect(
    statistics: Ints,
    parameters: Floats,
    lead: int,
    covariance: Floats,
    mean: Floats,
    linear: Floats,
    expected: Floats,
) -> None:
    """Complete a cell's ``mean``, which begins with its indicators, and write its statistics'."""
    for s in range(lead - 1, len(statistics)):
        linear[np.uint64(statistics[s, 2])] += parameters[s] * mean[np.uint64(statistics[s, 1])]
    for a in range(lead, len(mean)):
        _add_multiple(mean[lead:], linear[a], covariance[a, lead:])
    for s in range(len(statistics)):
        c, d = np.uint64(statistics[s, 1]), np.uint64(statistics[s, 2])
        expected[s] = mean[np.uint64(statistics[s, 0])] * (covariance[c, d] + mean[c] * mean[d])


@subroutine
def _add_within(
    active: Ints, n_active: int, covariance: Floats, products: Floats, within: Floats
) -> None:
    """Add one pool's covariances of products, by Isserlis' theorem, to the lower triangle."""
    weight = products[0, 0]
    for i in range(n_active):
        line, open_with = within[active[3, i]], products[active[0, i]]
        with_a, with_b = covariance[active[1, i]], covariance[active[2, i]]
        times_a, times_b = products[active[1, i]], products[active[2, i]]
        for j in range(i + 1):
            c, d = np.uint64(active[1, j]), np.uint64(active[2, j])
            line[np.uint64(active[3, j])] += (open_with[np.uint64(active[0, j])] * (1 / weight)) * (
                with_a[c] * (weight * with_b[d] + times_b[d])
                + with_a[d] * (weight * with_b[c] + times_b[c])
                + with_b[d] * times_a[c]
                + with_b[c] * times_a[d]
            )
