"""Sums over vectors of numbers, for kernels."""

from numba.extending import register_jitable

from evograph.foundation.arrays import Floats
from evograph.numerics.jit.compiled import LEAN, subroutine

__all__ = ["add_scaled", "dot"]


# It may add up in any order, so that it can use vector instructions.
@register_jitable(**LEAN | {"fastmath": {"contract", "reassoc"}})  # type: ignore[untyped-decorator]
def dot(left: Floats, right: Floats, size: int) -> float:
    """Sum the first ``size`` products."""
    total = 0.0
    for place in range(size):
        total += left[place] * right[place]
    return total


@subroutine
def add_scaled(target: Floats, source: Floats, factor: float, size: int) -> None:
    """Add a multiple of the first ``size`` numbers of one vector to another."""
    for place in range(size):
        target[place] += factor * source[place]
