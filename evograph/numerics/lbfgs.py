"""Limited-memory BFGS, which corrects an old Hessian by the steps taken since.

References
----------
Nocedal and Wright (2006). Numerical Optimization, second edition, algorithm 7.4. Springer.
"""

from typing import NamedTuple

from evograph.foundation.arrays import Floats
from evograph.numerics.cholesky import substitute_back, substitute_forward
from evograph.numerics.jit.algebra import add_scaled, dot
from evograph.numerics.jit.compiled import subroutine

__all__ = ["History", "find_step", "remember"]


class History(NamedTuple):
    """The steps of an ascent, a row for each."""

    s: Floats
    y: Floats
    """What each step took off the gradient."""
    rho: Floats
    alpha: Floats


@subroutine
def find_step(
    factor: Floats, history: History, count: int, gradient: Floats, step: Floats, size: int
) -> float:
    """Write the next step by the two-loop recursion, and give its product with the gradient.

    ``factor`` is that of minus a Hessian, as `factorise` leaves it, from ``count`` steps ago.
    """
    s, y, rho, alpha = history
    for place in range(size):
        step[place] = gradient[place]
    for k in range(count - 1, -1, -1):
        alpha[k] = rho[k] * dot(s[k], step, size)
        add_scaled(step, y[k], -alpha[k], size)
    substitute_forward(factor, step, 0, size)
    substitute_back(factor, step, size)
    for k in range(count):
        add_scaled(step, s[k], alpha[k] - rho[k] * dot(y[k], step, size), size)
    slope: float = dot(gradient, step, size)
    return slope


@subroutine
def remember(
    history: History, k: int, length: float, step: Floats, before: Floats, after: Floats, size: int
) -> bool:
    """Store a step and the change of the gradient, and tell if they show positive curvature."""
    s, y = history.s[k], history.y[k]
    for place in range(size):
        s[place], y[place] = length * step[place], before[place] - after[place]
    curvature: float = dot(s, y, size)
    history.rho[k] = 1 / curvature
    return curvature > 0
