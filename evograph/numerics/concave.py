"""Maximising a concave function of few unknowns by Newton's method."""

from collections.abc import Callable

import numpy as np

from evograph.foundation.arrays import Floats

__all__ = ["Slopes", "maximise"]

type Slopes = Callable[[], tuple[Floats, Floats]]
"""Works out the gradient and minus the Hessian, which a rejected step never needs."""

_MOST_STEPS, _MOST_HALVINGS, _SETTLED = 100, 40, 1e-7


def maximise(
    objective: Callable[[Floats], tuple[float, Slopes]], start: Floats
) -> tuple[Floats, Floats]:
    """Give the best point, and the inverse of minus the Hessian there.

    The objective is -inf wherever a point is not allowed, and finite at the start.
    """
    point, (value, slopes) = start, objective(start)
    for _ in range(_MOST_STEPS):
        gradient, information = slopes()
        step = np.linalg.solve(information, gradient)
        if step @ gradient < _SETTLED:
            break
        for _ in range(_MOST_HALVINGS):
            if (tried := objective(point + step))[0] > value:
                break
            step /= 2
        else:  # rounding has the last word
            break
        point, (value, slopes) = point + step, tried
    return point, np.asarray(np.linalg.inv(information), np.float64)
