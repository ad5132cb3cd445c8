"""Residual iterative conditional fitting (RICF) of one district of a linear Gaussian model.

References
----------
Drton, Eichler and Richardson (2009). Computing maximum likelihood estimates in recursive linear
models with correlated errors. Journal of Machine Learning Research 10.
"""

import math
from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Floats, Ints
from evograph.graphs.ancestral import union
from evograph.graphs.chordal import Rows, members
from evograph.numerics.cholesky import factorise, substitute_back
from evograph.numerics.jit.algebra import add_scaled, dot
from evograph.numerics.jit.compiled import lean_kernel

__all__ = ["District", "fit_district"]

_PARENT, _SPOUSE = 1, 2


class District(NamedTuple):
    """The fit of some nodes that bidirected edges connect, given their other parents."""

    variables: list[int]
    """The nodes, then those parents."""
    residuals: Floats
    """Each node's error as a sum of the variables."""
    precision: Floats
    """The inverse of the errors' covariance matrix."""
    fit: float
    """-2 log-likelihood a row, above that of independence. Infinite if it has no bound."""
    converged: bool


def fit_district(
    correlation: Floats,
    parents: Rows,
    spouses: Rows,
    nodes: int,
    tolerance: float = 1e-7,
    most_rounds: int = 400,
) -> District:
    """Fit the nodes in turn, each on its parents and on pseudo-variables for its spouses."""
    own = members(nodes)
    variables = [*own, *members(union(parents, nodes) & ~nodes)]
    size, width, place = len(own), len(variables), {v: i for i, v in enumerate(variables)}
    roles = np.zeros((size, width), np.int64)
    for row, node in enumerate(own):
        for other in members(parents[node] | spouses[node]):
            roles[row, place[other]] = _PARENT if parents[node] >> other & 1 else _SPOUSE
    residuals, precision = np.eye(size, width), np.eye(size)
    local = correlation.take(variables, 0).take(variables, 1)
    room = np.empty((4, width + 2, width + 2))
    fit, converged = _iterate(local, roles, residuals, precision, room, tolerance, most_rounds)
    if size > 1:  # the sum is the number of nodes at the maximum, but not just short of it
        fit += float(np.vdot(precision @ residuals, residuals @ local)) - size
    return District(variables, residuals, precision, fit, converged)


@lean_kernel
def _iterate(
    correlation: Floats,
    roles: Ints,
    residuals: Floats,
    precision: Floats,
    room: Floats,
    tolerance: float,
    most_rounds: int,
) -> tuple[float, bool]:
    size, width = roles.shape
    regressors, products, factor = room[0], room[1], room[2]
    slopes, pulls, before = room[3, 0], room[3, 1], room[3, 2]
    log_determinant = 0.0
    for _ in range(most_rounds):
        change = 0.0
        for node in range(size):
            # Leave the inverse covariance matrix of the other nodes' errors.
            pivot = precision[node, node]
            for other in range(size):
                pulls[other] = precision[node, other]
            for other in range(size):
                add_scaled(precision[other], pulls, -pulls[other] / pivot, size)
            count = 0
            for other in range(width + 1):
                role = roles[node, other] if other < width else _PARENT
                if role:
                    line = regressors[count]
                    for column in range(width):
                        line[column] = 0.0
                    if role == _PARENT:
                        line[other if other < width else node] = 1.0
                    else:
                        for each in range(size):
                            add_scaled(line, residuals[each], precision[other, each], width)
                    for column in range(width):
                        products[count, column] = dot(correlation[column], line, width)
                    for earlier in range(count + 1):
                        factor[count, earlier] = dot(products[count], regressors[earlier], width)
                    count += 1
            factorise(factor, 0, count, 0.0)
            count -= 1
            weight = factor[count, count] ** 2
            if not 0 < weight < 1e13:
                return math.inf, True
            for place in range(count):
                slopes[place] = factor[count, place]
            substitute_back(factor, slopes, count)
            count = 0
            for other in range(size):
                before[other], pulls[other] = pulls[other] / pivot, 0.0
            for other in range(width):
                if roles[node, other] == _PARENT:
                    change = max(change, abs(residuals[node, other] + slopes[count]))
                    residuals[node, other] = -slopes[count]
                elif roles[node, other] == _SPOUSE:
                    add_scaled(pulls, precision[other], -slopes[count], size)
                count += roles[node, other] > 0
            pulls[node] = 1.0
            for other in range(size):
                change = max(change, abs(pulls[other] - before[other]))
                add_scaled(precision[other], pulls, pulls[other] * weight, size)
            log_determinant += math.log(pivot / weight)
            change = max(change, abs(pivot / weight - 1))
        if change < tolerance or size == 1:
            return log_determinant, True
    return log_determinant, False
