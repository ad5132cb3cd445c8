"""The most that each flip of a Gaussian graph can gain, so that a greedy step fits only a few.

A fitted covariance matrix has the largest determinant of all that agree with the data on the graph.
Regressing one end of a pair on its new neighbours gives another such matrix for the flipped graph,
whose fit therefore cannot be better than that determinant says.
"""

import math

import numpy as np

from evograph.foundation.arrays import Bools, Floats, Masks
from evograph.foundation.overtime import OvertimeError
from evograph.numerics.jit.compiled import kernel
from evograph.numerics.masks import unpack
from evograph.scores.score import Score
from evograph.scores.undirected.fits.covariance import select_covariance
from evograph.scores.undirected.parts import TOLERANCE
from evograph.scores.undirected.pseudo import PseudoLikelihood
from evograph.scores.undirected.score import UndirectedScore
from evograph.search.budget import Budget
from evograph.search.undirected.nodewise import proposed_gains

__all__ = ["greatest_gains"]

_SLACK = 1e-3  # more than the error of any Gaussian fit


def greatest_gains(score: Score, masks: Masks, budget: Budget | None = None) -> Floats | None:
    """Bound the fall in the score from flipping each pair, or give None if there are no bounds."""
    if isinstance(score, PseudoLikelihood):
        return proposed_gains(score, masks, budget or Budget())
    dataset, adjacent = score.dataset, unpack(masks)
    if not isinstance(score, UndirectedScore) or dataset.n_discrete:
        return None
    try:
        fitted = select_covariance(dataset.correlation, adjacent, TOLERANCE / dataset.n)
    except OvertimeError:
        return None
    if fitted is None:
        return None
    falls = _log_variance_falls(dataset.correlation, fitted.covariance, adjacent)
    price = np.where(adjacent, -1, 1) * sum(score.penalties)
    return np.asarray(dataset.n * np.minimum(falls, falls.T) - price + _SLACK, np.float64)


@kernel
def _log_variance_falls(observed: Floats, fitted: Floats, adjacent: Bools) -> Floats:
    """Give what each row's log residual variance loses as it takes in, or drops, each column."""
    size = len(fitted)
    falls, swept = np.zeros((size, size)), np.zeros((size, size))
    around, variances = np.zeros(size, np.int64), np.zeros(size)
    for node in range(size):
        degree = 0
        for other in range(size):
            around[degree], variances[other] = other, fitted[other, other]
            degree += adjacent[node, other]
        for i in range(degree):
            for other in range(size):
                swept[i, other] = fitted[around[i], other]
        for k in range(degree):  # leaves slopes, and in the neighbours' columns their inverse
            line, scale = swept[k], 1 / swept[k, around[k]]
            for other in range(size):
                variances[other] -= scale * line[other] ** 2
            line[around[k]] = 1.0
            for other in range(size):
                line[other] *= scale
            for i in range(degree):
                row, weight = swept[i], swept[i, around[k]]
                if i != k:
                    row[around[k]] = 0.0
                    for other in range(size):
                        row[other] -= weight * line[other]
        for other in range(size):
            misfit = (observed[node, other] - fitted[node, other]) ** 2
            share = misfit / (variances[node] * variances[other])
            falls[node, other] = -math.log(1 - share) if 0 <= share < 1 else np.inf
        for i in range(degree):
            lost = swept[i, node] ** 2 / swept[i, around[i]]
            falls[node, around[i]] = -math.log(1 + lost / variances[node])
    return falls
