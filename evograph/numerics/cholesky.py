"""Normal equations that are solved a few rows at a time, so that they can be extended."""

import math

import numpy as np

from evograph.foundation.arrays import Floats
from evograph.numerics.jit.algebra import add_scaled, dot
from evograph.numerics.jit.compiled import subroutine

__all__ = [
    "ALIASED",
    "EXACT_FIT",
    "LEAST_VARIANCE",
    "factorise",
    "regress_last",
    "substitute_back",
    "substitute_forward",
    "wald_test",
]

ALIASED = 1e-11
"""A share of a sum of squares below which what a regression leaves of it is rounding error."""
LEAST_VARIANCE = 1e-12
"""A standardised residual variance below this is zero but for rounding."""
EXACT_FIT = 1e-13
"""The same for the response, and below the share at which `Dataset` refuses collinear columns."""


@subroutine
def factorise(matrix: Floats, start: int, stop: int, damping: float) -> None:
    """Turn some rows of a lower triangle into rows of its Cholesky factor.

    The earlier rows must be done. The diagonal is stored inverted, and as 0 for an unknown that
    the earlier ones determine, unless ``damping`` adds that share to the matrix's diagonal.
    """
    for column in range(stop):
        pivots = matrix[column]
        if column >= start:
            left = pivots[column] * (1 + damping) - dot(pivots, pivots, column)
            least = pivots[column] * (damping / 2 if damping else ALIASED)
            pivots[column] = 1 / math.sqrt(left) if left > least > 0 else 0.0
        for row in range(max(start, column + 1), stop):
            entries = matrix[row]
            entries[column] = (entries[column] - dot(entries, pivots, column)) * pivots[column]


@subroutine
def substitute_forward(factor: Floats, vector: Floats, start: int, stop: int) -> float:
    """Solve in place for some more unknowns, and give the sum of squares that they explain."""
    explained = 0.0
    for row in range(start, stop):
        vector[row] = (vector[row] - dot(factor[row], vector, row)) * factor[row, row]
        explained += vector[row] * vector[row]
    return explained


@subroutine
def substitute_back(factor: Floats, vector: Floats, size: int) -> None:
    """Finish in place what `substitute_forward` began."""
    for row in range(size - 1, -1, -1):
        vector[row] *= factor[row, row]
        add_scaled(vector, factor[row], -vector[row], row)


@subroutine
def wald_test(
    factor: Floats, solution: Floats, start: int, stop: int, size: int, spare: Floats
) -> float:
    """Give what some of ``size`` unknowns explain beyond the rest, or 0 if a later one is aliased.

    ``spare`` is room for two matrices like the factor.
    """
    inverse, covariance, length, width = spare[0], spare[1], size - start, stop - start
    for place in range(length):  # each row of ``inverse`` becomes a column of the factor's inverse
        entries = factor[start + place][start:]
        if entries[place] == 0:
            return 0.0
        for row in range(width):
            rest = (row == place) - dot(entries, inverse[row], place)
            inverse[row, place] = rest * entries[place]
    for row in range(width):
        for earlier in range(row + 1):
            covariance[row, earlier] = dot(inverse[row], inverse[earlier], length)
    factorise(covariance, 0, width, 0.0)
    for row in range(width):
        inverse[0, row] = solution[start + row]
    return substitute_forward(covariance, inverse[0], 0, width)


@subroutine
def regress_last(system: Floats, size: int, solution: Floats) -> float:
    """Regress the last of ``size + 1`` variables on the rest, and give its residual variance.

    Reads and overwrites the upper triangle of their covariance matrix. Gives 0 if that is singular.
    Otherwise the first ``size`` places of the diagonal are left with the inverses of the pivots.
    """
    for i in range(size + 1):
        line, whole = system[i], i - i % 4
        for k in range(0, whole, 4):  # four earlier rows at once, to store less often
            a, b, c, d = system[k], system[k + 1], system[k + 2], system[k + 3]
            p, q, r, s = a[i] * a[k], b[i] * b[k + 1], c[i] * c[k + 2], d[i] * d[k + 3]
            for j in range(np.uint64(i), np.uint64(size + 1)):
                line[j] -= p * a[j] + q * b[j] + r * c[j] + s * d[j]
        for k in range(whole, i):
            a = system[k]
            p = a[i] * a[k]
            for j in range(np.uint64(i), np.uint64(size + 1)):
                line[j] -= p * a[j]
        if i < size:
            if not line[i] > LEAST_VARIANCE:
                return 0.0
            line[i] = 1 / line[i]
    for k in range(size - 1, -1, -1):
        total = system[k, size]
        for j in range(k + 1, size):
            total -= system[k, np.uint64(j)] * solution[np.uint64(j)]
        solution[k] = total * system[k, k]
    return float(system[size, size])
