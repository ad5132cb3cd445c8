"""Checking the model behind an arrow that only the shape of the distributions could direct.

A score that tells equivalent DAGs apart prefers one of them even where none fits, and the more
firmly the worse they fit. An additive noise model earns its arrow only if the residuals are
independent of the causes that way, and not the other way.

References
----------
Hoyer, Janzing, Mooij, Peters and Schölkopf (2008). Nonlinear causal discovery with additive noise
models. NIPS 21.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import chdtrc

from evograph.families.adaptive.columns import Columns, standardised
from evograph.families.adaptive.curves import Splines, most_curves
from evograph.families.adaptive.design import lines_of
from evograph.foundation.arrays import Bools, Floats
from evograph.scores.reading import Scale

__all__ = ["check_residuals"]

_FITS, _FAILS = 0.005, 0.0001  # the p-values above and below which a model does so
_MOST_ROWS = 2000  # with more, no spline would be near enough to the true curve
_N_WAVES = 3
_SCALES: tuple[Scale, ...] = ("values", "ranks")


def check_residuals(columns: Columns, parents: Bools) -> tuple[Bools, Bools]:
    """Tell which nodes' models fit on some scale, and which of their arcs fit reversed on none."""
    fitting, by_shape = np.zeros(len(parents), np.bool_), np.zeros_like(parents)
    if not most_curves(columns.n):
        return fitting, by_shape
    check = _Check(columns.sample(_MOST_ROWS))
    for effect in filter(check.is_fine, np.flatnonzero(parents.any(axis=1)).tolist()):
        causes = np.flatnonzero(parents[effect]).tolist()
        fitting[effect] = any(
            check.p_values(effect, causes, causes, scale).min() * len(causes) > _FITS
            for scale in _SCALES
        )
        for cause in filter(check.is_fine, causes if fitting[effect] else ()):
            rivals = np.flatnonzero(parents[effect] | parents[cause]).tolist()
            rivals[rivals.index(cause)] = effect
            by_shape[effect, cause] = all(
                check.p_values(cause, rivals, [effect], scale)[0] < _FAILS for scale in _SCALES
            )
    return fitting, by_shape


def _waves(values: Floats) -> Floats:
    """Give slow cosines of the ranks, which are nearly orthonormal where there are no ties."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    shares = (counts.cumsum() - counts / 2) / len(values)
    return standardised(np.cos(np.pi * np.arange(1, _N_WAVES + 1)[:, None] * shares)[:, places])


class _Check:
    """Additive regressions on a sample of the rows, and tests of their residuals."""

    def __init__(self, rows: Columns) -> None:
        self._rows = rows
        self._regressors, self._probes = cache(self._make_regressors), cache(self._make_probes)

    def is_fine(self, node: int) -> bool:
        """Tell whether a column has enough distinct values to show its noise."""
        return node >= self._rows.dataset.n_discrete and not self._rows.margin(node).is_coarse

    def _make_regressors(self, node: int, scale: Scale) -> Floats:
        if node < self._rows.dataset.n_discrete:
            return lines_of(self._rows, node, "levels")
        line = standardised(lines_of(self._rows, node, scale))
        return np.vstack([line, Splines.fit(line, most_curves(self._rows.n) + 2)(line)[0]])

    def _make_probes(self, node: int) -> Floats:
        """Give orthonormal functions of a cause, with which no residual may go together."""
        lines = self._regressors(node, "ranks")
        probes = lines if node < self._rows.dataset.n_discrete else _waves(lines[0])
        axes, sizes, _ = np.linalg.svd(standardised(probes).T, full_matrices=False)
        return np.asarray(axes.T[sizes > 1e-6] * np.sqrt(len(axes)))

    def p_values(
        self, node: int, causes: Sequence[int], tested: Sequence[int], scale: Scale
    ) -> Floats:
        """Test a node's residuals for independence of some causes. NaN means too few rows."""
        known = ~np.isnan([self._rows.values(each) for each in (node, *causes)]).any(axis=0)
        design = np.vstack([self._regressors(each, scale) for each in causes])[:, known]
        if known.sum() < 3 * len(design):
            return np.full(len(tested), np.nan)
        design, own = standardised(design), self._regressors(node, scale)[0, known]
        slopes = np.linalg.solve(design @ design.T + 1e-6 * np.eye(len(design)), design @ own)
        waves = _waves(own - slopes @ design)
        links = [waves @ self._probes(each)[:, known].T for each in tested]
        return np.array([chdtrc(link.size, np.square(link).sum() / len(own)) for link in links])
