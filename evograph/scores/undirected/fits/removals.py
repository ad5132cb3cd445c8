"""The fits of a mixed part without each of its edges, all from the fit with them.

Removing an edge fixes some parameters at zero. So the part's tables and Hessian serve again, and
the climb starts where a quadratic likelihood would have its top.
"""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
lazy from scipy.linalg import cho_solve, lapack

from evograph.foundation.arrays import Floats, Ints
from evograph.scores.undirected.fits.mixed import MixedPart

__all__ = ["fits_without"]

_TOLERANCE = 1e-3
_STALE_ROUNDS = 3  # on the Hessian of the whole part


def fits_without(
    part: MixedPart, pairs: Iterable[tuple[int, int]]
) -> Iterator[tuple[tuple[int, int], float, int]]:
    """Yield the rise in the fit and the parameters saved, for the edges where this way works."""
    ascent, n = part.climb(rough=True), part.dataset.n
    top, highest = ascent.parameters.copy(), ascent.likelihood
    lower = _lower(part.curvature(ascent, 0))
    hessian = lower @ lower.T
    sets = [term | sum(1 << node for node in {*own}) for term, own in part.blocks]
    widths = [len(part.spans[term]) for term, _ in part.blocks]

    def curvature(fixed: Ints, turn: int) -> Floats:
        if turn < _STALE_ROUNDS:
            return _factor_without(hessian, fixed)
        present = _lower(part.curvature(ascent, turn - _STALE_ROUNDS))
        return _factor_without(present @ present.T, fixed)

    for a, b in pairs:
        both = 1 << a | 1 << b
        if any(term & both == both for term, _ in part.sparse_margins):
            continue  # cells that are ruled out might come back
        fixed = np.flatnonzero(np.repeat([nodes & both == both for nodes in sets], widths))
        units = np.zeros((len(top), len(fixed)))
        units[fixed, np.arange(len(fixed))] = 1
        pulls = cho_solve((lower.T, False), units, check_finite=False)
        start = top - pulls @ np.linalg.lstsq(pulls[fixed], top[fixed])[0]
        start[fixed] = 0
        if ascent.start_at(start) and ascent.reach_top(
            partial(curvature, fixed), _TOLERANCE / n, fixed
        ):
            yield (a, b), 2 * n * (highest - ascent.likelihood), len(fixed)


def _lower(factor: Floats) -> Floats:
    lower = np.tril(factor)
    np.fill_diagonal(lower, 1 / factor.diagonal())
    return lower


def _factor_without(hessian: Floats, fixed: Ints) -> Floats:
    """Factorise so that no step changes some parameters."""
    free = hessian.copy()
    free[fixed], free[:, fixed], free[fixed, fixed] = 0, 0, 1
    factor = np.asarray(lapack.dpotrf(free.T, clean=False, overwrite_a=True)[0].T, np.float64)
    np.fill_diagonal(factor, 1 / factor.diagonal())
    factor[fixed, fixed] = 0
    return factor
