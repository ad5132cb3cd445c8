"""Gaussian covariance selection.

Each node in turn is regressed on its neighbours, which updates its row of the fitted covariance
matrix. That costs next to nothing on a sparse graph, but crawls on collinear data, where Newton's
method takes over.

References
----------
Hastie, Tibshirani and Friedman (2009). The Elements of Statistical Learning, algorithm 17.1.
"""

import math
from typing import NamedTuple

import numpy as np
lazy from scipy.linalg import lapack

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Bools, Floats
from evograph.graphs.chordal import Rows, junction_tree, masks_of, members
from evograph.numerics.cholesky import LEAST_VARIANCE, regress_last
from evograph.numerics.jit.compiled import kernel, subroutine
from evograph.numerics.masks import unpack
from evograph.scores.undirected.ascent.curvature import factored_curvature
from evograph.scores.undirected.ascent.newton import Ascent, Design
from evograph.scores.undirected.fits.cliques import LOG_2_PI
from evograph.scores.undirected.parts import MOST_NUMBERS, TOLERANCE, Factor, PartFit, unsettled

__all__ = ["Selection", "fit_gaussian", "select_covariance"]


class Selection(NamedTuple):
    """A fitted covariance matrix and its inverse, which is zero off the graph."""

    log_determinant: float
    covariance: Floats
    precision: Floats


@subroutine
def _next_relaxation(relaxation: float, rate: float) -> float:
    """Choose how far to overshoot from the rate of convergence, by Young's formula.

    A node's residual variance is quadratic in its row, so any factor below 2 still ascends.
    """
    if not (relaxation - 1) ** 0.75 < rate < 1:
        return relaxation
    plain_rate = (rate + relaxation - 1) ** 2 / (rate * relaxation**2)
    return min(2 / (1 + math.sqrt(max(1 - plain_rate, 0.0))), relaxation + 0.4, 1.85)


@kernel
def _regress_in_turn(
    covariance: Floats, adjacent: Bools, most_sweeps: int, tolerance: float
) -> tuple[bool, Floats]:
    """Turn the observed covariances into the fitted ones. Tell if they settled, and the inverse."""
    size = len(covariance)
    starts, neighbours = np.zeros(size + 1, np.int64), np.zeros(size * size + 1, np.uint32)
    widest = 0
    for node in range(size):
        end = starts[node]
        for other in range(size):
            neighbours[end] = other
            end += adjacent[node, other]
        neighbours[end] = node
        starts[node + 1], widest = end + 1, max(widest, end + 1 - starts[node])
    system, row = np.zeros((widest, widest)), np.zeros(size)
    slopes, inverse_variances = np.zeros(starts[size]), np.ones(size)
    precision, settled = np.zeros((size, size)), False
    relaxation, earlier = 1.0, 0.0
    for sweep in range(most_sweeps):
        change = 0.0
        for node in range(size):
            family, own = neighbours[starts[node] : starts[node + 1]], slopes[starts[node] :]
            degree = len(family) - 1
            for i in range(degree + 1):
                for j in range(i, degree + 1):
                    system[i, np.uint64(j)] = covariance[family[i], family[np.uint64(j)]]
            variance = regress_last(system, degree, own)
            if not variance > LEAST_VARIANCE:
                return False, precision
            inverse_variances[node], own[degree] = 1 / variance, -1.0
            for other in range(size):
                row[other] = 0.0
            for i in range(degree):
                slope, source = own[i], covariance[family[i]]
                for other in range(size):
                    row[other] += slope * source[other]
            line, moved = covariance[node], 0.0
            for other in family:
                row[other] = line[other]
            for other in range(size):
                moved += (row[other] - line[other]) ** 2 * inverse_variances[other]
                line[other] += relaxation * (row[other] - line[other])
                covariance[other, node] = line[other]
            change += moved / variance
        if change < tolerance:
            settled = True
            break
        if sweep % 6 == 2:
            earlier = change
        elif sweep % 6 == 5:
            relaxation = _next_relaxation(relaxation, (change / earlier) ** (1 / 6))
    for node in range(size):
        for place in range(starts[node], starts[node + 1]):
            half = slopes[place] * inverse_variances[node] / 2
            precision[node, neighbours[place]] -= half
            precision[neighbours[place], node] -= half
    return settled, precision


def select_covariance(observed: Floats, adjacent: Bools, tolerance: float) -> Selection | None:
    """Fit a graph to a correlation matrix, to within ``tolerance`` of the mean log-likelihood.

    Gives None if the likelihood has no maximum that can be reached.
    """
    size, covariance = len(observed), observed.copy()
    n_free = size + int(np.count_nonzero(adjacent)) // 2
    affordable = n_free**2 <= MOST_NUMBERS
    most_sweeps = min(200 + n_free**3 // (100 * size**2), 2000)  # what a few Newton steps cost
    settled, precision = _regress_in_turn(covariance, adjacent, most_sweeps, tolerance)
    if settled:
        factor, failed = lapack.dpotrf(covariance.T, clean=False)
        if not failed and (roots := factor.diagonal()).min() > math.sqrt(LEAST_VARIANCE):
            return Selection(2 * float(np.log(roots).sum()), covariance, precision)
    return _finish_by_newton(observed, adjacent, precision, tolerance) if affordable else None


def _finish_by_newton(
    observed: Floats, adjacent: Bools, precision: Floats, tolerance: float
) -> Selection | None:
    size, unit = len(observed), np.eye(len(observed))
    a, b = np.triu(adjacent + unit).nonzero()
    statistics = np.column_stack([0 * a, 1 + a, 1 + b])
    design = Design(np.zeros((1, 0), np.int64), statistics, observed[a, b])
    nothing, one_cell = np.zeros(0, np.int64), np.ones((1, 1))
    ascent = Ascent(design, junction_tree([], 0), nothing, np.zeros(size, np.int64), [])
    halved, diagonal = np.where(a == b, -0.5, -1.0), np.maximum(precision * unit, unit)
    # The regressions of an unfinished fit need not form a positive definite matrix.
    for shrinkage in 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1:
        if ascent.start_at(halved * ((1 - shrinkage) * precision + shrinkage * diagonal)[a, b]):
            break

    def curvature(_: int) -> Floats:
        at = ascent.parameters
        return factored_curvature(statistics, at, one_cell, one_cell[0], pooled=True, slack=0)

    if not ascent.reach_top(curvature, tolerance):
        return None
    precision[a, b] = precision[b, a] = ascent.parameters / halved
    covariance = np.asarray(np.linalg.inv(precision), np.float64)
    return Selection(-2 * ascent.likelihood - size, (covariance + covariance.T) / 2, precision)


def fit_gaussian(dataset: Dataset, rows: Rows, nodes: int) -> PartFit:
    """Fit the subgraph on a connected set of continuous nodes, or raise `NoFitError`."""
    chosen = np.array(members(nodes))
    adjacent = unpack(masks_of(rows, len(rows))).take(chosen, 0).take(chosen, 1)
    chosen -= dataset.n_discrete
    observed = dataset.correlation.take(chosen, 0).take(chosen, 1)
    fitted = select_covariance(observed, adjacent, TOLERANCE / dataset.n)
    if fitted is None:
        raise unsettled(dataset, nodes)
    size = len(chosen)
    return PartFit(
        dataset.n * (size * (1 + LOG_2_PI) + fitted.log_determinant),
        2 * size + int(np.count_nonzero(adjacent)) // 2,
        lambda: [Factor(nodes, np.zeros(1), np.zeros((1, size)), fitted.precision[None])],
    )
