"""Good first orders for Gaussian data, read off the correlation matrix."""

import numpy as np

from evograph.foundation.arrays import Floats, Ints
from evograph.foundation.compiled import kernel, subroutine
from evograph.foundation.randomness import Stream, draw_uniform

__all__ = ["order_by_least_fill", "order_by_least_residual"]

_CLEAR = 14.0  # a chi-squared value from which a partial correlation counts as a whole edge
_MOST_NEIGHBOURS = 48


@subroutine
def _list_neighbours(precision: Floats, size: int, node: int, n: float, found: Ints) -> int:
    """List the nodes most clearly dependent on this one, given all the others."""
    threshold, count = 0.5 * _CLEAR * precision[node, node] / n, size
    for _ in range(64):
        count = 0
        for other in range(size):
            found[count] = other
            strong = precision[node, other] ** 2 > threshold * precision[other, other]
            count += strong & (other != node)
        if count <= _MOST_NEIGHBOURS:
            break
        threshold *= 2
    return count


@subroutine
def _fill(precision: Floats, size: int, node: int, n: float, scratch: Ints) -> float:
    """Count the edges that summing out a node would add among its neighbours, less those lost."""
    count, fill = _list_neighbours(precision, size, node, n, scratch), 0.0
    for index in range(count):
        a = scratch[index]
        share = precision[node, a] / precision[node, node]
        before, after = n / precision[a, a], n / (precision[a, a] - share * precision[node, a])
        for b in scratch[:index]:
            rest = precision[b, b] - precision[node, b] ** 2 / precision[node, node]
            fill += min(after * (precision[a, b] - share * precision[node, b]) ** 2 / rest, _CLEAR)
            fill -= min(before * precision[a, b] ** 2 / precision[b, b], _CLEAR)
    return fill


@kernel
def order_by_least_fill(precision: Floats, n: float, stream: Stream) -> Ints:
    """Put last, each time, the variable whose removal leaves the sparsest precision matrix.

    Summing out a true sink joins none of its neighbours, and parts its parents. The matrix is
    used up.
    """
    total = len(precision)
    order, scratch = np.empty(total, np.int64), np.empty(total + 1, np.int64)
    fills, stale = np.empty(total), np.empty(total, np.bool_)
    for node in range(total):
        order[node], stale[node] = node, True
    for last in range(total - 1, 0, -1):
        size, sink = last + 1, 0
        for node in range(size):
            if stale[node]:
                fills[node] = _fill(precision, size, node, n - size, scratch)
                fills[node] += 0.5 * _CLEAR * draw_uniform(stream)
                stale[node] = False
            if fills[node] < fills[sink]:
                sink = node
        for node in scratch[: _list_neighbours(precision, size, sink, n - size, scratch)]:
            stale[node] = True
        order[sink], order[last] = order[last], order[sink]
        fills[sink], stale[sink] = fills[last], stale[last]
        for a in range(size):
            precision[a, sink], precision[a, last] = precision[a, last], precision[a, sink]
        for a in range(size):
            precision[sink, a], precision[last, a] = precision[last, a], precision[sink, a]
        pivots = precision[last]
        for a in range(last):
            row, share = precision[a], pivots[a] / pivots[last]
            for b in range(last):
                row[b] -= share * pivots[b]
    return order


@kernel
def order_by_least_residual(correlation: Floats, first: int, depth: int) -> Ints:
    """Put next, each time, the variable that the first ``depth`` of those before predict best."""
    size = len(correlation)
    factor, variances = np.empty((depth, size)), np.empty(size)
    order, pivot, row = np.empty(size, np.int64), first, 0
    for node in range(size):
        variances[node] = 1.0
    for place in range(size):
        order[place] = pivot
        if row < depth and variances[pivot] > 1e-10:
            entries, scale = factor[row], variances[pivot] ** -0.5
            for node in range(size):
                entries[node] = scale * correlation[pivot, node]
            for earlier in range(row):
                source, share = factor[earlier], scale * factor[earlier, pivot]
                for node in range(size):
                    entries[node] -= share * source[node]
            for node in range(size):
                variances[node] -= entries[node] ** 2
            row += 1
        variances[pivot] = np.inf
        for node in range(size):
            if variances[node] < variances[pivot] - 1e-10:
                pivot = node
    return order
