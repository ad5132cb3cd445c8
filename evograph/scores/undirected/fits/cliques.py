"""Closed-form fits of complete sets of variables."""

import math
from collections.abc import Sequence

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Floats, Ints
from evograph.numerics.cholesky import regress_last
from evograph.numerics.jit.compiled import kernel
from evograph.scores.undirected.parts import (
    MOST_NUMBERS,
    Factor,
    NoFitError,
    PartFit,
    named,
    split,
    too_wide,
)

__all__ = [
    "LOG_2_PI",
    "cell_of_rows",
    "count_cells",
    "count_clique_parameters",
    "fit_clique",
    "log_determinant",
]

LOG_2_PI = math.log(2 * math.pi)


def count_cells(dataset: Dataset, discrete: Sequence[int]) -> int:
    """Count the cells of the table of some discrete variables."""
    return math.prod([len(dataset.levels[node]) for node in discrete])


def cell_of_rows(dataset: Dataset, discrete: Sequence[int], *, dense: bool) -> tuple[Ints, int]:
    """Number each row's cell. Unless ``dense``, a large table's empty cells get no number."""
    cells, size = np.zeros(len(dataset.weights), np.int64), 1
    for node in discrete:
        cells *= len(dataset.levels[node])
        cells += dataset.codes[node]
        size *= len(dataset.levels[node])
        if size > 4 * len(cells) and not dense:
            occupied, cells = np.unique(cells, return_inverse=True)
            size = len(occupied)
    return cells, size


@kernel
def _sum_products(
    cells: Ints, weights: Floats, values: Floats, chosen: Ints, moments: Floats
) -> None:
    point = np.ones(len(chosen) + 1)
    for row in range(len(cells)):
        for place in range(len(chosen)):
            point[place + 1] = values[chosen[place], row]
        for a in range(moments.shape[1]):
            weighted, sums = weights[row] * point[a], moments[cells[row], a]
            for b in range(len(point)):
                sums[b] += weighted * point[b]


def _cell_moments(dataset: Dataset, nodes: int, *, shared: bool, dense: bool) -> Floats:
    """Sum the products of (1, x) within each cell, over ``n``.

    If the cells share a covariance matrix, only each cell's first row is needed, and given.
    """
    discrete, continuous = split(dataset, nodes)
    width = len(continuous) + 1
    depth = 1 if shared else width
    cells, size = (None, count_cells(dataset, discrete))
    if not dense or size * depth * width <= MOST_NUMBERS:
        cells, size = cell_of_rows(dataset, discrete, dense=dense)
    if cells is None or size * depth * width > MOST_NUMBERS:
        raise too_wide(dataset, nodes)
    moments = np.zeros((size, depth, width))
    _sum_products(cells, dataset.weights, dataset.values, np.array(continuous, np.int64), moments)
    return moments / dataset.n


def count_clique_parameters(dataset: Dataset, nodes: int, *, shared: bool) -> int:
    """Count the free parameters of the saturated model of a set."""
    discrete, continuous = split(dataset, nodes)
    cells, size = count_cells(dataset, discrete), len(continuous)
    return cells * (1 + size) - 1 + (1 if shared else cells) * size * (size + 1) // 2


@kernel
def _log_determinant(matrix: Floats, chosen: Ints) -> float:
    size = len(chosen)
    own = np.zeros((size + 1, size + 1))  # with a last variable, unrelated to the others
    for a in range(size):
        for b in range(a, size):
            own[a, b] = matrix[chosen[a], chosen[b]]
    own[size, size], total = 1.0, 0.0
    if not regress_last(own, size, own[size]):
        return -np.inf
    for a in range(size):
        total -= math.log(own[a, a])
    return total


def log_determinant(matrix: Floats, chosen: Sequence[int]) -> float:
    """Give that of some standardised variables' covariances, or minus infinity if singular."""
    return _log_determinant(matrix, np.array(chosen, np.int64))


@kernel
def _sum_over_cells(moments: Floats, correlation: Floats, chosen: Ints, n: float) -> float:
    """Give twice the cells' entropy plus the mean log determinant, or -inf if one is singular."""
    size, shared = len(chosen), moments.shape[1] == 1
    covariance, places = np.zeros((size, size)), np.zeros(size, np.int64)
    for a in range(size):
        places[a] = a
        for b in range(size):
            covariance[a, b] = correlation[chosen[a], chosen[b]]
    total, spare = 0.0, n
    for cell in range(len(moments)):
        share, sums = moments[cell, 0, 0], moments[cell, 0, 1:]
        if share > 0:
            total, spare = total - 2 * share * math.log(share), spare - 1
            for a in range(size):
                for b in range(size):
                    if shared:
                        covariance[a, b] -= sums[a] * sums[b] / share
                    else:
                        products = moments[cell, a + 1, b + 1]
                        covariance[a, b] = (products - sums[a] * sums[b] / share) / share
            if not shared:
                if n * share < size + 0.5:
                    return -np.inf
                total += share * _log_determinant(covariance, places)
    if shared:
        return total + _log_determinant(covariance, places) if spare >= size else -np.inf
    return total


def _has_thin_cell(dataset: Dataset, nodes: int) -> bool:
    """Spare a sparse table its covariance matrices if one has too few rows to be regular."""
    discrete, continuous = split(dataset, nodes)
    if (
        not (discrete and continuous)
        or count_cells(dataset, discrete) * len(continuous) < dataset.n
    ):
        return False
    counts = np.bincount(cell_of_rows(dataset, discrete, dense=False)[0], dataset.weights)
    return bool(counts[counts > 0].min() <= len(continuous))


def fit_clique(dataset: Dataset, nodes: int, *, shared: bool) -> PartFit:
    """Fit the saturated model of a set, with one covariance matrix or one for each cell."""
    discrete, continuous = split(dataset, nodes)
    if dataset.n <= len(continuous) or (not shared and _has_thin_cell(dataset, nodes)):
        fit = -math.inf
    elif discrete:
        moments = _cell_moments(dataset, nodes, shared=shared, dense=False)
        chosen = np.array(continuous, np.int64)
        fit = _sum_over_cells(moments, dataset.correlation, chosen, float(dataset.n))
    else:
        fit = log_determinant(dataset.correlation, continuous)
    if fit == -math.inf:
        raise _unbounded(dataset, nodes, shared=shared)
    return PartFit(
        dataset.n * (fit + len(continuous) * (1 + LOG_2_PI)),
        count_clique_parameters(dataset, nodes, shared=shared),
        lambda: [_factor(dataset, nodes, shared=shared)],
    )


def _estimates(dataset: Dataset, nodes: int, *, shared: bool) -> tuple[Floats, Floats, Floats]:
    """Give every cell's probability, and the means and covariances of the occupied ones."""
    discrete, continuous = split(dataset, nodes)
    correlation = dataset.correlation.take(continuous, 0).take(continuous, 1)
    if not discrete:
        return np.ones(1), np.zeros((1, len(continuous))), correlation[None]
    moments = _cell_moments(dataset, nodes, shared=shared, dense=True)
    shares = moments[:, 0, 0]
    moments = moments[shares > 0]
    means = moments[:, 0, 1:] / moments[:, 0, :1]
    if shared:
        return shares, means, (correlation - means.T @ moments[:, 0, 1:])[None]
    products = moments[:, 1:, 1:] / moments[:, :1, :1]
    return shares, means, products - means[:, None] * means[..., None]


def _unbounded(dataset: Dataset, nodes: int, *, shared: bool) -> NoFitError:
    discrete = nodes & (1 << dataset.n_discrete) - 1
    cells = f" within {'the cells' if shared else 'a cell'} of {named(dataset, discrete)}"
    return NoFitError(
        f"The likelihood is unbounded: the scatter matrix of {named(dataset, nodes ^ discrete)}"
        f"{cells if discrete else ''} is singular, from too few distinct rows. Remove an edge "
        "among these variables."
    )


def _factor(dataset: Dataset, nodes: int, *, shared: bool) -> Factor:
    shares, means, covariances = _estimates(dataset, nodes, shared=shared)
    occupied, size = shares > 0, means.shape[1]
    inverses = np.asarray(np.linalg.inv(covariances), np.float64)
    constant, linear = np.full(len(shares), -np.inf), np.full((len(shares), size), np.nan)
    linear[occupied] = (inverses @ means[..., None])[..., 0]
    exponents = (linear[occupied] * means).sum(axis=1) + np.linalg.slogdet(covariances)[1]
    constant[occupied] = np.log(shares[occupied]) - exponents / 2
    if shared:
        return Factor(nodes, constant, linear, inverses)
    precision = np.full((len(shares), size, size), np.nan)
    precision[occupied] = inverses
    return Factor(nodes, constant, linear, precision)
