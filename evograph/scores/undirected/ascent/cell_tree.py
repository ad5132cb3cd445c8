"""Summing a log-linear density over its cells, on a junction tree.

An *indicator* is 1 where some discrete nodes take given levels, none of them the first. It is
written as one level a node, with 0 for the nodes that it leaves out, so it has the place of a cell
in a table. One flat array holds the tables: first the coefficient of each indicator in the log
density, and in the end its mean. Terms and messages thus cost nothing like a pass over a table.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Bools, Floats, Ints
from evograph.graphs.chordal import JunctionTree, members
from evograph.numerics.jit.compiled import kernel, subroutine

__all__ = [
    "CellTree",
    "cell_shares",
    "cell_tree",
    "collect",
    "distribute",
    "likeliest_cells",
    "place_of",
    "transform",
]

_TOTAL, _NOWHERE = 0, 1  # the places before the tables


class CellTree(NamedTuple):
    """Where the tables lie. Each varies fastest along its separator, which has ``widths`` cells.

    After the cliques come *borders*, leaves that hold a log weight and then a share for each cell.
    """

    n_cliques: int
    levels: Ints
    homes: Ints
    strides: Ints
    starts: Ints
    widths: Ints
    link_starts: Ints
    links: Ints
    """The place of each separator's cells in the table above."""
    possible: Bools
    """Whether each cell may have any weight."""


def cell_tree(tree: JunctionTree, borders: Sequence[int], levels: Ints) -> CellTree:
    """Lay out a junction tree, with a leaf for each of some complete sets."""
    tables, parents = [*tree.cliques, *borders], [*tree.parents, *map(tree.host, borders)]
    counts, strides = levels.tolist(), np.zeros((len(tables), len(levels)), np.int64)
    starts, link_starts = [_NOWHERE + 1], [0]
    for number, nodes in enumerate(tables):
        separator, size = nodes & tables[parents[number]] if number else 0, 1
        for part, ends in (separator, link_starts), (nodes ^ separator, starts):
            for node in reversed(members(part)):
                strides[number, node], size = size, size * counts[node]
            ends.append(ends[-1] + size)
    homes = np.array([tree.homes.get(node, 0) for node in range(len(levels))], np.int64)
    bounds, links = np.array(link_starts), np.full(link_starts[-1], _TOTAL)
    widths = bounds[1:] - bounds[:-1]
    possible, n_cliques = np.ones(starts[-1], np.bool_), len(tree.cliques)
    laid = CellTree(
        n_cliques, levels, homes, strides, np.array(starts), widths, bounds, links, possible
    )
    _link(laid, np.array(parents))
    return laid


@kernel
def _link(tree: CellTree, parents: Ints) -> None:
    for table in range(1, len(parents)):
        links, parent = tree.links[tree.link_starts[table] :], parents[table]
        links[0] = tree.starts[parent]
        for node in range(len(tree.levels) - 1, -1, -1):
            stride = tree.strides[table, node]
            if 0 < stride < tree.widths[table]:
                for cell in range(stride, stride * tree.levels[node]):
                    links[cell] = links[cell - stride] + tree.strides[parent, node]


@subroutine
def place_of(tree: CellTree, one: Ints, other: Ints) -> int:
    """Locate the product of two indicators, whose nodes together lie in a clique."""
    host = 0
    for node in range(len(one)):
        if one[node] and other[node] and one[node] != other[node]:
            return _NOWHERE
        if one[node] or other[node]:
            host = max(host, tree.homes[node])
    place: int = tree.starts[host]
    for node in range(len(one)):
        place += (one[node] | other[node]) * tree.strides[host, node]
    return place


@subroutine
def transform(table: Floats, strides: Ints, levels: Ints, to_first: bool, sign: float) -> None:
    """Turn coefficients into cells' values, or with ``to_first`` shares into indicators' means.

    A ``sign`` of -1 undoes either. Axes that lie beyond the table are left out.
    """
    for node in range(len(levels)):
        stride = strides[node]
        span = stride * levels[node]
        for shift in range(stride, span if stride < len(table) else 0, max(stride, 1)):
            source, target = (table[shift:], table) if to_first else (table, table[shift:])
            if stride < 16:  # such short runs are not worth a vector loop
                for offset in range(stride):
                    for cell in range(offset, len(table), span):
                        target[np.uint64(cell)] += sign * source[np.uint64(cell)]
            else:
                for start in range(0, len(table), span):
                    added, sums = source[start:], target[start:]
                    for cell in range(stride):
                        sums[cell] += sign * added[cell]


@subroutine
def collect(tree: CellTree, tables: Floats, scratch: Floats) -> float:
    """Turn each table into shares given its separator, and give the log of the total weight."""
    for number in range(len(tree.widths) - 1, -1, -1):
        table, width = tables[tree.starts[number] : tree.starts[number + 1]], tree.widths[number]
        message, links = scratch[:width], tree.links[tree.link_starts[number] :]
        if number < tree.n_cliques:
            transform(table, tree.strides[number], tree.levels, to_first=False, sign=1.0)
        possible = tree.possible[tree.starts[number] :]
        for cell in range(len(table)):
            table[cell] = table[cell] if possible[cell] else -np.inf
        for first in range(width):
            top, total = -1e300, 0.0
            for cell in range(first, len(table), width):
                top = max(top, table[np.uint64(cell)])
            for cell in range(first, len(table), width):
                table[np.uint64(cell)] = weight = math.exp(table[np.uint64(cell)] - top)
                total += weight
            for cell in range(first, len(table) if total else 0, width):
                table[np.uint64(cell)] *= 1 / total
            message[first] = top + math.log(total) if total else 0.0
        transform(message, tree.strides[number], tree.levels, to_first=False, sign=-1.0)
        for cell in range(width):
            tables[links[cell]] += message[cell]
    return float(tables[_TOTAL])


@subroutine
def distribute(tree: CellTree, tables: Floats, scratch: Floats) -> None:
    """Go on from `collect` to the indicators' means, and the shares of the borders' cells."""
    tables[_TOTAL], tables[_NOWHERE] = 1.0, 0.0
    for number in range(len(tree.widths)):
        table, width = tables[tree.starts[number] : tree.starts[number + 1]], tree.widths[number]
        message, links = scratch[:width], tree.links[tree.link_starts[number] :]
        for cell in range(width):
            message[cell] = tables[links[cell]]
        transform(message, tree.strides[number], tree.levels, to_first=True, sign=-1.0)
        for first in range(width):
            for cell in range(first, len(table), width):
                table[np.uint64(cell)] *= message[first]
        if number < tree.n_cliques:
            transform(table, tree.strides[number], tree.levels, to_first=True, sign=1.0)


@kernel
def cell_shares(tree: CellTree, tables: Floats) -> Floats:
    """Go back from what `distribute` leaves to the share of every cell."""
    shares = np.zeros(len(tables))
    for cell in range(len(shares)):
        shares[cell] = tables[cell]
    for number in range(tree.n_cliques):
        table = shares[tree.starts[number] : tree.starts[number + 1]]
        transform(table, tree.strides[number], tree.levels, to_first=True, sign=-1.0)
    for cell in range(len(shares)):
        shares[cell] = max(shares[cell], 0.0) * tree.possible[cell]
    return shares


def likeliest_cells(tree: CellTree, shares: Floats, most: int) -> tuple[Ints, Floats]:
    """Give the levels and shares of heavy cells of the whole table, by a beam down the tree."""
    codes, weights = np.zeros((len(tree.levels), 1), np.int64), np.ones(1)
    for number in range(tree.n_cliques):
        strides, width = tree.strides[number], tree.widths[number]
        table = shares[tree.starts[number] : tree.starts[number + 1]].reshape(-1, width)
        rows = _largest(table.sum(axis=1), most)
        given = table[rows] / np.maximum(table.sum(axis=0), 1e-300)
        weights = (given[:, strides @ codes] * weights).ravel()
        kept = _largest(weights, most)
        row, earlier = np.divmod(kept, codes.shape[1])
        codes, weights, own = codes.take(earlier, 1), weights[kept], strides >= width
        codes[own] = rows[row] * width // strides[own, None] % tree.levels[own, None]
    return codes, weights


def _largest(values: Floats, most: int) -> Ints:
    places = np.flatnonzero(values)
    return places[np.argpartition(-values[places], min(most, len(places) - 1))[:most]]
