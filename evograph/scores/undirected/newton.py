"""Newton's method for the canonical parameters of a conditional Gaussian model.

It reaches the fit of modified iterative proportional scaling in about ten steps, however
collinear the measurements. A cell's point ``z`` is some leading indicators and then the continuous
variables, and each statistic is ``gate × z[a] × z[b]``. A homogeneous model has its indicators in
``z``, so that all cells form one group with one covariance matrix. A heterogeneous one has them as
gates, and a group for each cell.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evograph.foundation.arrays import Floats, Ints
from evograph.foundation.compiled import kernel, subroutine
from evograph.scores.undirected.cliques import LEAST_VARIANCE

__all__ = ["Design", "Point", "maximise", "point_at"]

_MOST_STEPS = 80
_CLOSE = 1e-7


class Design(NamedTuple):
    """The statistics of a model, as rows (gate, a, b) with a <= b, and their observed means."""

    gates: Floats
    leading: Floats
    statistics: Ints
    observed: Floats
    n_continuous: int


class Point(NamedTuple):
    """The distribution that some parameters give."""

    likelihood: float
    """The mean log-likelihood, but for constants. Minus infinity if there is no distribution."""
    parameters: Floats
    potentials: Floats
    """Each cell's log weight once the continuous variables are integrated out."""
    shares: Floats
    means: Floats
    covariances: Floats


@subroutine
def _invert(matrix: Floats, inverse: Floats) -> float:
    """Invert by sweeping, and give the log determinant, or NaN unless positive definite."""
    size, log_determinant = len(matrix), 0.0
    for k in range(size):
        pivot, line = matrix[k, k], matrix[k]
        if not 0 < pivot < 1 / LEAST_VARIANCE:
            return np.nan
        log_determinant += math.log(pivot)
        line[k] = 1.0
        for j in range(size):
            line[j] /= pivot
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
    return log_determinant


@subroutine
def _add_rows(weights: Floats, rows: Floats, total: Floats, offset: int) -> None:
    """Add a weighted sum of the rows to ``total``. Both leave out the first ``offset`` places."""
    tail = total[offset:]
    for a in range(len(weights)):
        weight, row = weights[a], rows[offset + a][offset:]
        if weight != 0:
            for b in range(len(tail)):
                tail[b] += weight * row[b]


def point_at(design: Design, base: Floats, parameters: Floats) -> Point:
    """Give the distribution whose cells have the log weights ``base`` before the model's terms."""
    return Point(*_point_fields(design, base, parameters))


@kernel
def _point_fields(
    design: Design, base: Floats, parameters: Floats
) -> tuple[float, Floats, Floats, Floats, Floats, Floats]:
    (n_cells, lead), size = design.leading.shape, design.n_continuous
    potentials, shares = np.zeros(n_cells), np.zeros(n_cells)
    means = np.zeros((n_cells, lead + size))
    covariances = np.zeros((len(design.gates), lead + size, lead + size))
    precision, linear = np.zeros((size, size)), np.zeros(size)
    log_determinant, top, ready = 0.0, -np.inf, -1
    for cell in range(n_cells):
        if base[cell] == -np.inf:
            continue
        group, mean, constant = min(cell, len(covariances) - 1), means[cell], 0.0
        for a in range(lead):
            mean[a] = design.leading[cell, a]
        for a in range(size):
            linear[a] = 0.0
            for b in range(size * (group != ready)):
                precision[a, b] = 0.0
        for number in range(len(parameters)):
            a, b = design.statistics[number, 1], design.statistics[number, 2]
            if a >= lead and group == ready:
                continue
            value = (
                parameters[number] * design.gates[group, np.uint64(design.statistics[number, 0])]
            )
            if b < lead:
                constant += value * mean[np.uint64(a)] * mean[np.uint64(b)]
            elif a < lead:
                linear[np.uint64(b - lead)] += value * mean[np.uint64(a)]
            else:
                precision[a - lead, b - lead] -= value
                precision[b - lead, a - lead] -= value
        if group != ready:
            log_determinant, ready = _invert(precision, covariances[group]), group
            if math.isnan(log_determinant):
                return -np.inf, parameters, potentials, shares, means, covariances
        _add_rows(linear, covariances[group], mean, lead)
        for a in range(size):
            constant += linear[a] * mean[lead + a] / 2
        potentials[cell] = constant - log_determinant / 2
        top = max(top, base[cell] + potentials[cell])
    total, likelihood = 0.0, -top
    for cell in range(n_cells):
        shares[cell] = math.exp(base[cell] + potentials[cell] - top)
        total += shares[cell]
    for cell in range(n_cells):
        shares[cell] /= total
    for number in range(len(parameters)):
        likelihood += parameters[number] * design.observed[number]
    return likelihood - math.log(total), parameters, potentials, shares, means, covariances


@kernel
def _derivatives(design: Design, point: Point) -> tuple[Floats, Floats, Floats]:
    """Give the gradient, and the statistics' covariance within cells and spread between them."""
    statistics, count, n_groups = design.statistics, len(design.statistics), len(design.gates)
    (n_cells, lead), width = design.leading.shape, point.means.shape[1]
    expected, spread = np.zeros(count), np.zeros((n_cells, count))
    within, products = np.zeros((count, count)), np.zeros((width, width))
    active, gated = np.zeros((3, count), np.int64), np.zeros((2, count))
    pairs = np.zeros((2, count), np.uint64)  # unsigned, so that they index without a check
    for s in range(count):
        pairs[0, s], pairs[1, s] = statistics[s, 1], statistics[s, 2]
    for group in range(n_groups):
        covariance, n_active, weight = point.covariances[group], 0, 0.0
        for s in range(count):
            gate, a, b = design.gates[group, np.uint64(statistics[s, 0])], pairs[0, s], pairs[1, s]
            gated[0, s], gated[1, s] = gate, covariance[a, b]
            active[0, n_active], active[1, n_active], active[2, n_active] = s, a, b
            n_active += (gate != 0) & (statistics[s, 2] >= lead)
        for a in range(width):
            for b in range(width):
                products[a, b] = 0.0
        for cell in range(group, n_cells, n_groups):
            share = point.shares[cell]
            if share > 0:
                weight += share
                _add_cell(share, point.means[cell], pairs, gated, spread[cell], expected, products)
        if weight > 0:
            _add_within(active, n_active, weight, covariance, products, within)
    for cell in range(n_cells):
        root = math.sqrt(point.shares[cell])
        for s in range(count):
            spread[cell, s] = root * (spread[cell, s] - expected[s])
    for s in range(count):
        expected[s] = design.observed[s] - expected[s]
    return expected, within, spread


@subroutine
def _add_cell(
    share: float,
    mean: Floats,
    pairs: NDArray[np.uint64],
    gated: Floats,
    own: Floats,
    expected: Floats,
    products: Floats,
) -> None:
    """Write a cell's ``own`` expected statistics, and add its share to the sums."""
    for s in range(len(own)):
        own[s] = gated[0, s] * (gated[1, s] + mean[pairs[0, s]] * mean[pairs[1, s]])
    for s in range(len(own)):
        expected[s] += share * own[s]
    for a in range(len(mean)):
        weight, line = share * mean[a], products[a]
        if weight != 0:  # most indicators are 0
            for b in range(len(mean)):
                line[b] += weight * mean[b]


@subroutine
def _add_within(
    active: Ints, n_active: int, weight: float, covariance: Floats, products: Floats, within: Floats
) -> None:
    """Add one group's covariances of products, by Isserlis' theorem, to the lower triangle."""
    for i in range(n_active):
        line = within[active[0, i]]
        with_a, with_b = covariance[active[1, i]], covariance[active[2, i]]
        times_a, times_b = products[active[1, i]], products[active[2, i]]
        for j in range(i + 1):
            c, d = np.uint64(active[1, j]), np.uint64(active[2, j])
            line[np.uint64(active[0, j])] += (
                with_a[c] * (weight * with_b[d] + times_b[d])
                + with_a[d] * (weight * with_b[c] + times_b[c])
                + with_b[d] * times_a[c]
                + with_b[c] * times_a[d]
            )


def _newton_step(design: Design, point: Point) -> tuple[Floats, float]:
    """Give the step, and about the likelihood that is still to gain."""
    from scipy.linalg import blas, lapack

    gradient, within, spread = _derivatives(design, point)
    information = blas.dsyrk(1.0, spread.T, 1.0, within.T, overwrite_c=True)
    diagonal = information.T.ravel()[:: len(gradient) + 1]
    ridge = 1e-14  # empty cells leave some parameters without information
    while ridge < 1:
        diagonal += ridge * (diagonal + 1e-9)
        _, step, failed = lapack.dposv(information, gradient)
        if not failed:
            return step, float(step @ gradient) / 2
        ridge *= 30
    return gradient, math.nan


def maximise(design: Design, base: Floats, start: Floats, tolerance: float) -> Point | None:
    """Climb until less than ``tolerance`` is left to gain. None if the steps never settle."""
    point, before = point_at(design, base, start), 0.0
    for _ in range(_MOST_STEPS):
        step, left = _newton_step(design, point)
        if left < tolerance:
            return point
        # Near the top, rounding in the likelihood is larger than what a step gains.
        floor = point.likelihood - 1e-14 * float(np.abs(point.parameters).sum())
        length = 1.0
        while not (
            (trial := point_at(design, base, point.parameters + length * step)).likelihood
            > floor + 0.2 * length * left
        ):
            length /= 2
            if length < 1e-9:
                return None
        # Once the gains fall quadratically, the next is known without its derivatives.
        if length == 1 and left < _CLOSE and left**3 < 0.01 * tolerance * before**2:
            return trial
        point, before = trial, left
    return None
