"""Good first orders for Gaussian data, read off the correlation matrix or its inverse."""

import math
from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Floats, Ints
from evograph.numerics.jit.compiled import kernel, lean_kernel, subroutine
from evograph.numerics.randomness import Stream, draw_uniform, scramble

__all__ = ["order_by_elimination", "order_by_least_residual"]

_CLEAR = 9.0  # a chi-squared value from which a partial correlation counts as a whole edge
_MOST_NEIGHBOURS = 48
_FORESIGHT = 0.5  # the share of a precision matrix's edges that is expected to stay in the DAG
_NOISE = 0.25  # edges
_BEAM_WORK = 5e8  # at most about 20 ms
_STALE = -1.0  # in place of a degree that must be counted again


class _Beam(NamedTuple):
    """Rival endings of an order, a row for each, and what each leaves of the other variables."""

    orders: Ints
    """The variables that are left, and then the ending."""
    keys: Ints
    """A hash of the set of variables in the ending."""
    costs: Floats
    """The ending's share of the score, in edges, less the fit that it has with all parents."""
    precisions: Floats
    degrees: Floats
    fills: Floats

    @classmethod
    def allocate(cls, width: int, size: int) -> _Beam:
        """Make room for so many endings, all empty."""
        orders, keys = np.tile(np.arange(size), (width, 1)), np.zeros(width, np.int64)
        degrees, fills = np.full((2, width, size), _STALE)
        return cls(orders, keys, np.zeros(width), np.empty((width, size, size)), degrees, fills)


class _Shortlist(NamedTuple):
    """A hash table of the longer endings on offer, which keeps the best for each set."""

    estimates: Floats
    endings: Ints
    sinks: Ints


class _Scratch(NamedTuple):
    """Room for a list of variables, and for rows of numbers by variable."""

    nodes: Ints
    rows: Floats


@subroutine
def _pivot(
    matrix: Floats, size: int, pivot: int, factor: Floats, row: int, diagonal: Floats
) -> None:
    """Add a row to a Cholesky factor, and update what the factor leaves of the diagonal."""
    entries, scale = factor[row], 1 / math.sqrt(diagonal[pivot])
    for node in range(size):
        entries[node] = scale * matrix[pivot, node]
    for earlier in range(row):
        source, share = factor[earlier], scale * factor[earlier, pivot]
        for node in range(size):
            entries[node] -= share * source[node]
    for node in range(size):
        diagonal[node] -= entries[node] * entries[node]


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
def _degree_and_fill(
    precision: Floats, size: int, node: int, n: float, scratch: _Scratch
) -> tuple[float, float]:
    """Count a node's edges, and those that summing it out would add less those it would remove."""
    neighbours, rows = scratch
    links, before, after = rows[0], rows[1], rows[2]  # the last two are inverse diagonals
    degree, fill, scale = 0.0, 0.0, 1 / math.sqrt(precision[node, node])
    for a in range(_list_neighbours(precision, size, node, n, neighbours)):
        row = precision[neighbours[a]]
        link, diagonal = scale * row[node], row[neighbours[a]]
        links[a], before[a], after[a] = link, 1 / diagonal, 1 / (diagonal - link**2)
        weight_before, weight_after = n * before[a], n * after[a]
        degree += min(weight_before * link**2, _CLEAR)
        for b in range(a):
            entry = row[np.uint64(neighbours[b])]
            was = weight_before * before[b] * entry**2
            becomes = weight_after * after[b] * (entry - link * links[b]) ** 2
            fill += min(becomes, _CLEAR) - min(was, _CLEAR)
    return degree / _CLEAR, fill / _CLEAR


@subroutine
def _cost_as_sink(
    precision: Floats, size: int, node: int, n: float, price: float, rows: Floats
) -> float:
    """Drop parents of the node, the weakest first. Give those left plus the fit lost, in edges."""
    links, diagonal = rows[size], rows[size + 1]
    for other in range(size):
        links[other], diagonal[other] = precision[node, other], precision[other, other]
    diagonal[node] = 0.0
    for dropped in range(size):
        weakest, least = node, links[node] * price / (n + price)
        for other in range(size):
            if links[other] ** 2 < least * diagonal[other]:
                weakest, least = other, links[other] ** 2 / diagonal[other]
        if weakest == node:
            break
        share = links[weakest] / math.sqrt(diagonal[weakest])
        _pivot(precision, size, weakest, rows, dropped, diagonal)
        for other in range(size):
            links[other] -= share * rows[dropped, other]
        diagonal[weakest] = 0.0
    return size - 1 - dropped + n * math.log(precision[node, node] / links[node]) / price


@subroutine
def _offer_sinks(
    beam: _Beam,
    ending: int,
    size: int,
    n: float,
    shortlist: _Shortlist,
    scratch: _Scratch,
    stream: Stream,
) -> None:
    """Estimate the edges of the whole DAG with each variable that is left before the ending."""
    precision, degrees, fills = beam.precisions[ending], beam.degrees[ending], beam.fills[ending]
    edges_left = 0.0
    for node in range(size):
        if degrees[node] == _STALE:
            degrees[node], fill = _degree_and_fill(precision, size, node, n, scratch)
            fills[node] = fill + _NOISE / _FORESIGHT * draw_uniform(stream)
        edges_left += degrees[node] / 2
    for node in range(size):
        edges_after = edges_left - degrees[node] + fills[node]
        estimate = beam.costs[ending] + degrees[node] + _FORESIGHT * edges_after
        estimate = estimate if estimate < 1e9 else 1e9  # rounding can ruin a near-singular matrix
        key = beam.keys[ending] ^ np.int64(scramble(beam.orders[ending, node]))
        slot = key & (len(shortlist.estimates) - 1)
        if estimate < shortlist.estimates[slot]:
            shortlist.estimates[slot] = estimate
            shortlist.endings[slot], shortlist.sinks[slot] = ending, node


@subroutine
def _cutoff(estimates: Floats, most: int) -> float:
    """Find by bisection a value that the least estimate, and at most so many, do not exceed."""
    cutoff, step = np.inf, 8.0
    for estimate in estimates:
        cutoff = min(cutoff, estimate)
    for _ in range(12):
        count = 0
        for slot in range(len(estimates)):
            count += estimates[slot] <= cutoff + step
        cutoff, step = cutoff + step * (count <= most), step / 2
    return cutoff


@subroutine
def _sum_out(beam: _Beam, ending: int, sink: int, last: int, longer: _Beam, row: int) -> None:
    """Write an ending with one more variable, which trades places with the last one left."""
    for place in range(beam.orders.shape[1]):
        origin = last if place == sink else sink if place == last else place
        longer.orders[row, place] = beam.orders[ending, origin]
    longer.keys[row] = beam.keys[ending] ^ np.int64(scramble(beam.orders[ending, sink]))
    pivots = beam.precisions[ending, sink]
    for node in range(last):
        origin = last if node == sink else node
        longer.degrees[row, node] = beam.degrees[ending, origin]
        longer.fills[row, node] = beam.fills[ending, origin]
        source, target = beam.precisions[ending, origin], longer.precisions[row, node]
        share = pivots[origin] / pivots[sink]
        for other in range(last):
            target[other] = source[other] - share * pivots[other]
        target[sink] = source[last] - share * pivots[last]


@lean_kernel
def _eliminate(
    beam: _Beam,
    longer: _Beam,
    n: float,
    price: float,
    shortlist: _Shortlist,
    scratch: _Scratch,
    order: Ints,
    stream: Stream,
) -> None:
    """Lengthen the endings until they are whole orders, and write the best."""
    width, count = len(beam.costs), 1
    for size in range(len(order), 0, -1):
        for slot in range(len(shortlist.estimates)):
            shortlist.estimates[slot] = np.inf
        for ending in range(count):
            _offer_sinks(beam, ending, size, n - size, shortlist, scratch, stream)
        cutoff, count = _cutoff(shortlist.estimates, width), 0
        for slot in range(len(shortlist.estimates)):
            if shortlist.estimates[slot] <= cutoff and count < width:
                ending, sink = shortlist.endings[slot], shortlist.sinks[slot]
                precision = beam.precisions[ending]
                _sum_out(beam, ending, sink, size - 1, longer, count)
                n_neighbours = _list_neighbours(precision, size, sink, n - size, scratch.nodes)
                for node in scratch.nodes[:n_neighbours]:
                    longer.degrees[count, sink if node == size - 1 else node] = _STALE
                if width > 1:
                    cost = _cost_as_sink(precision, size, sink, n, price, scratch.rows)
                    longer.costs[count] = beam.costs[ending] + cost
                count += 1
        beam, longer = longer, beam
    for place in range(len(order)):
        order[place] = beam.orders[0, place]


def _beam_width(precision: Floats, n: float) -> int:
    """Follow more endings the fewer zeros there are to tell a true sink by, as time allows."""
    size, diagonal = len(precision), precision.diagonal()
    clear = np.count_nonzero(n * precision**2 > _CLEAR * np.outer(diagonal, diagonal))
    density = min((clear - size) / size**2, 2 / 3)
    return max(min(int(_BEAM_WORK * (density / size) ** 4), size**2 // 2), 1)


def order_by_elimination(precision: Floats, n: float, price: float, stream: Stream) -> Ints:
    """Build an order from its end, by a beam search for the fewest edges at this price each.

    A true sink has few neighbours in the precision matrix. Summing it out joins none of them, and
    parts its parents.
    """
    size, width = len(precision), _beam_width(precision, n)
    beam, longer = _Beam.allocate(width, size), _Beam.allocate(width, size)
    beam.precisions[0] = precision
    slots = 4 << width.bit_length()
    shortlist = _Shortlist(np.empty(slots), *np.empty((2, slots), np.int64))
    scratch = _Scratch(np.empty(size + 1, np.int64), np.empty((size + 2, size)))
    order = np.empty(size, np.int64)
    _eliminate(beam, longer, n, price, shortlist, scratch, order, stream)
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
            _pivot(correlation, size, pivot, factor, row, variances)
            row += 1
        variances[pivot] = np.inf
        for node in range(size):
            if variances[node] < variances[pivot] - 1e-10:
                pivot = node
    return order
