"""Normal equations that are solved a few rows at a time, so that they can be extended."""

import math

from numba.extending import register_jitable

from evograph.foundation.arrays import Floats
from evograph.foundation.compiled import LEAN, subroutine

__all__ = ["ALIASED", "dot", "eliminate", "substitute_back", "substitute_forward", "summing"]

ALIASED = 1e-11
"""A share of a sum of squares below which what a regression leaves of it is rounding error."""

summing = register_jitable(**LEAN | {"fastmath": {"contract", "reassoc"}})
"""Marks a subroutine that may add up in any order, so that it can use vector instructions."""


@summing  # type: ignore[untyped-decorator]
def dot(left: Floats, right: Floats) -> float:
    """Sum the products over the length of ``left``."""
    total = 0.0
    for place in range(len(left)):
        total += left[place] * right[place]
    return total


@subroutine
def eliminate(matrix: Floats, right: Floats, start: int, stop: int) -> float:
    """Turn some rows of a lower triangle into rows of its Cholesky factor, and solve forward.

    The earlier rows must be done. The diagonal is stored inverted, and as 0 for an unknown that
    the earlier ones determine. Returns the sum of squares that these rows explain.
    """
    explained = 0.0
    for row in range(start, stop):
        entries = matrix[row]
        left, solved = entries[row], right[row]
        for column in range(row):
            entry, pivots = entries[column], matrix[column]
            for earlier in range(column):
                entry -= entries[earlier] * pivots[earlier]
            entries[column] = entry = entry * pivots[column]
            left -= entry * entry
            solved -= entry * right[column]
        entries[row] = 1 / math.sqrt(left) if left > ALIASED * entries[row] > 0 else 0.0
        right[row] = solved * entries[row]
        explained += right[row] ** 2
    return explained


@subroutine
def substitute_forward(matrix: Floats, start: int, vector: Floats, size: int, stride: int) -> float:
    """Solve in place with the block of a factor from ``start``, and give the sum of squares."""
    squares = 0.0
    for row in range(size):
        entries, solved = matrix[start + row][start:], vector[row * stride]
        for column in range(row):
            solved -= entries[column] * vector[column * stride]
        vector[row * stride] = solved * entries[row]
        squares += vector[row * stride] ** 2
    return squares


@subroutine
def substitute_back(matrix: Floats, right: Floats, size: int, solution: Floats) -> None:
    """Finish what `eliminate` began."""
    for row in range(size):
        solution[row] = right[row]
    for row in range(size - 1, -1, -1):
        solution[row] *= matrix[row, row]
        for column in range(row):
            solution[column] -= matrix[row, column] * solution[row]
