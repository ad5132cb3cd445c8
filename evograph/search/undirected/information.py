"""How much the product of two Gaussian variables says beyond a graph's other statistics.

That variance turns a misfit into a score statistic, and a parameter into a Wald statistic.
"""

import numpy as np
lazy from scipy.linalg import blas, lapack

from evograph.foundation.arrays import Bools, Floats, Ints
from evograph.numerics.cholesky import regress_last
from evograph.numerics.jit.compiled import kernel

__all__ = ["unexplained_variances"]

_MOST_STATISTICS = 1500
_MOST_NEAR = 120


def unexplained_variances(
    covariance: Floats, joined: Bools, edges: Ints, others: Ints
) -> tuple[Floats, Floats]:
    """Regress the product of each pair on the squares, and the products along the other edges.

    In a large sparse graph only the statistics near the pair matter, and only they are used.

    Parameters
    ----------
    covariance
        The fitted covariance matrix.
    joined
        The adjacency matrix.
    edges, others
        Some edges, and some pairs that are none, each as two rows of nodes.

    Returns
    -------
    tuple
        The residual variance for each of those edges, and for each of the other pairs.
    """
    size, n_asked, n_edges = len(joined), edges.shape[1], np.count_nonzero(joined) // 2
    count = size + n_edges
    is_large = count > _MOST_STATISTICS or count * others.shape[1] > 4 * _MOST_STATISTICS**2
    if is_large or (size > 24 and n_edges < (3 if size > 64 else 2) * size):
        variances = _regress_on_near(covariance, joined, np.hstack([edges, others]))
        return variances[:n_asked], variances[n_asked:]
    unasked = joined.copy()
    unasked[*edges] = False
    np.fill_diagonal(unasked, True)
    a, b = unasked.nonzero()
    model = np.hstack([np.array([a[a <= b], b[a <= b]]), edges])
    factor, failed = lapack.dpotrf(_covariances(covariance, model, model).T, lower=1, overwrite_a=1)
    if failed:
        return np.zeros(n_asked), np.zeros(others.shape[1])
    inverse, _ = lapack.dtrtri(factor, lower=1, overwrite_c=True)
    c, d = others
    absent = covariance[c, c] * covariance[d, d] + covariance[c, d] ** 2
    if len(absent):
        explained = _covariances(covariance, model, others).T
        explained = blas.dtrmm(
            1.0, inverse, explained, side=1, lower=1, trans_a=1, overwrite_b=True
        )
        absent -= np.einsum("ij,ij->i", explained, explained)
    own = inverse[count - n_asked :, count - n_asked :]
    return 1 / np.einsum("ij,ij->j", own, own), absent


@kernel
def _covariances(covariance: Floats, first: Ints, second: Ints) -> Floats:
    """Give the covariance of the product of each first pair with that of each second pair."""
    size, count = len(covariance), second.shape[1]
    with_c, with_d = np.empty((size, count)), np.empty((size, count))
    for node in range(size):
        for j in range(count):
            with_c[node, j] = covariance[node, second[0, j]]
            with_d[node, j] = covariance[node, second[1, j]]
    products = np.empty((first.shape[1], count))
    for i in range(first.shape[1]):
        a, b, line = first[0, i], first[1, i], products[i]
        ac, ad, bc, bd = with_c[a], with_d[a], with_c[b], with_d[b]
        for j in range(count):
            line[j] = ac[j] * bd[j] + ad[j] * bc[j]
    return products


@kernel
def _regress_on_near(covariance: Floats, joined: Bools, pairs: Ints) -> Floats:
    """Use the statistics among each pair and its neighbours. Gives 0 where they are too many."""
    variances, near = np.zeros(pairs.shape[1]), np.zeros(len(joined) + 1, np.int64)
    system, slopes = np.zeros((_MOST_NEAR + 1, _MOST_NEAR + 1)), np.zeros(_MOST_NEAR)
    ends = np.zeros((_MOST_NEAR + 1, 2), np.int64)
    for number in range(len(variances)):
        a, b = pairs[0, number], pairs[1, number]
        near[0], near[1], size, count = a, b, 2, 0
        for node in range(len(joined)):
            near[size] = node
            size += (joined[a, node] | joined[b, node]) & (node != a) & (node != b)
        for i in range(size):
            for j in range(i, size):
                if count < _MOST_NEAR and (i == j or (j > 1 and joined[near[i], near[j]])):
                    ends[count, 0], ends[count, 1] = near[i], near[j]
                    count += 1
        ends[count, 0], ends[count, 1] = a, b
        for i in range(count + 1 if count < _MOST_NEAR else 0):
            one, other = covariance[ends[i, 0]], covariance[ends[i, 1]]
            for j in range(i, count + 1):
                c, d = ends[j, 0], ends[j, 1]
                system[i, j] = one[c] * other[d] + one[d] * other[c]
        if count < _MOST_NEAR:
            variances[number] = regress_last(system, count, slopes)
    return variances
