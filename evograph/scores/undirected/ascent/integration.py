"""Integrating the continuous variables out of a conditional Gaussian density.

The log density is a sparse quadratic form in the continuous variables and some *leads*, which stay.
Eliminating one variable after another leaves a form in the leads, and going back gives the mean of
each product in the form. If all cells share a covariance matrix, the leads are the indicators and
this is done once. Otherwise each connected group of variables has the constant for its only lead,
and is done for every cell of its border, many cells side by side.
"""

import math
from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Bools, Floats, Ints
from evograph.numerics.cholesky import LEAST_VARIANCE
from evograph.numerics.jit.compiled import inline, kernel, subroutine
from evograph.scores.undirected.ascent.cell_tree import CellTree, place_of, transform

__all__ = ["Plan", "add_means", "integrate", "plan_integration"]

_LANES = 64
_PIVOTS_A_LOGARITHM = 16  # no product of so many variances underflows


class Plan(NamedTuple):
    """The order of elimination. A *slot* holds the coefficient of one product of two variables."""

    groups: Ints
    """Each group's first row, its first lead's row, its end and its number of cells."""
    row_starts: Ints
    """Where each row's slots begin: its square, then its products with the later rows."""
    partners: Ints
    slots: Ints
    places: Ints
    """For a slot of two leads, where in the tree's tables it belongs."""
    statistic_slots: Ints
    gate_starts: Ints
    gates: Floats
    """Whether a statistic counts in each cell of its group, from its start on."""
    possible: Bools
    """The tree's own array. An impossible cell needs no proper covariance matrix."""
    coefficients: Floats
    means: Floats
    sums: Floats


def plan_integration(tree: CellTree, indicators: Ints, statistics: Ints, groups: Ints) -> Plan:
    """Plan for statistics that each involve a continuous variable.

    ``groups`` gives each such variable's border in the tree, or 0 for all if it has no borders.
    """
    n_borders, n_leads = len(tree.widths) - tree.n_cliques, len(indicators)
    gate, a, b = statistics.T
    n_cells, owners = np.ones(1, np.int64), np.zeros(n_leads, np.int64)
    if n_borders:
        gate, own = np.where(a < n_leads, a, gate), groups[b - n_leads]
        a, b = np.where(a < n_leads, own, a + n_borders - n_leads), b + n_borders - n_leads
        n_cells, owners = tree.widths[tree.n_cliques :], np.arange(n_borders)
        gate_starts, gates = _open_gates(tree, indicators, own, gate)
    else:
        gate_starts, gates = np.zeros(len(statistics), np.int64), np.ones(1)
    adjacent = np.zeros((len(owners) + len(groups),) * 2, np.int64)
    adjacent[a, b] = adjacent[b, a] = 1
    ranks = np.concatenate([2 * owners + 1, 2 * groups])
    row_starts, partners, slots, places = _order_rows(tree, indicators, adjacent, ranks)
    ends = np.bincount(ranks, minlength=2 * len(n_cells)).cumsum().tolist()
    bounds = np.array([[0, *ends[1:-1:2]], ends[::2], ends[1::2], n_cells]).T.copy()
    lanes = min(int(n_cells.max()), _LANES)
    coefficients, means = np.empty((2, len(partners) + 2, lanes))
    return Plan(
        *(bounds, row_starts, partners, slots, places, slots[a, b], gate_starts, gates),
        *(tree.possible, coefficients, means, np.empty((len(a), lanes))),
    )


@kernel
def _open_gates(tree: CellTree, indicators: Ints, groups: Ints, gates: Ints) -> tuple[Ints, Floats]:
    known = np.zeros((len(tree.widths), len(indicators)), np.int64)
    starts, end = np.zeros(len(gates), np.int64), 1
    for s in range(len(gates)):
        border = tree.n_cliques + groups[s]
        if not known[border, gates[s]]:
            known[border, gates[s]] = end
            end += tree.widths[border]
        starts[s] = known[border, gates[s]]
    values = np.zeros(end)
    for border in range(len(known)):
        for gate in range(len(indicators)):
            start = known[border, gate]
            if start:
                table, cell = values[start : start + tree.widths[border]], 0
                for node in range(len(tree.levels)):
                    cell += indicators[gate, node] * tree.strides[border, node]
                table[cell] = 1.0
                transform(table, tree.strides[border], tree.levels, to_first=False, sign=1.0)
    return starts, values


@kernel
def _order_rows(
    tree: CellTree, indicators: Ints, adjacent: Ints, ranks: Ints
) -> tuple[Ints, Ints, Ints, Ints]:
    """Go by rank, which is odd for a lead, and then by least degree. The constant comes last."""
    size, has_borders = len(ranks), len(tree.widths) > tree.n_cliques
    row_starts, costs = np.zeros(size + 1, np.int64), np.zeros(size, np.int64)
    partners, places = np.zeros(size * size, np.int64), np.zeros(size * size, np.int64)
    slots, end, done = np.zeros((size, size), np.int64), 0, 1 << 60
    for node in range(size):
        adjacent[node, node], costs[node] = 0, (ranks[node] << 32) + ((node == 0) << 24)
        for other in range(size):
            costs[node] += adjacent[node, other]
    for row in range(size):
        node, first = 0, end
        for other in range(size):
            node = other if costs[other] < costs[node] else node
        costs[node], partners[end] = done, node
        end += 1
        for other in range(size):
            if adjacent[node, other] and costs[other] < done:
                partners[end] = other
                costs[other] -= 1
                end += 1
        row_starts[row + 1] = end
        for slot in range(first, end):
            other = partners[slot]
            slots[node, other] = slots[other, node] = slot
            if ranks[node] % 2 and has_borders:
                places[slot] = tree.starts[tree.n_cliques + node]
            elif ranks[node] % 2:
                places[slot] = place_of(tree, indicators[node], indicators[other])
            elif slot > first:
                for third in partners[first + 1 : end]:
                    costs[other] += third != other and not adjacent[other, third]
                    adjacent[other, third] = 1
    return row_starts, partners[:end], slots, places[:end]


@inline
def _clear(values: Floats, lanes: int) -> None:
    for lane in range(lanes):
        values[lane] = 0.0


@inline
def _add_products(sums: Floats, factor: float, one: Floats, other: Floats, lanes: int) -> None:
    if lanes == 1:  # spares the checks before a vector loop
        sums[0] += factor * one[0] * other[0]
    else:
        for lane in range(lanes):
            sums[lane] += factor * one[lane] * other[lane]


@subroutine
def _eliminate(plan: Plan, parameters: Floats, group: int, cell: int, lanes: int) -> bool:
    """Leave in each row its variance and slopes given the later ones. Tell if they are proper."""
    values, starts, partners = plan.coefficients, plan.row_starts, plan.partners
    top, leads, end = plan.groups[group, 0], plan.groups[group, 1], plan.groups[group, 2]
    slope, product, constant = values[-1], values[-2], values[starts[end] - 1]
    # Without borders there is one lane, for all cells, and the first place is always possible.
    possible = plan.possible[(plan.places[starts[end] - 1] + cell) * (plan.groups[group, 3] > 1) :]
    for slot in range(starts[top], starts[end]):
        _clear(values[slot], lanes)
    for s in range(len(parameters)):
        if starts[top] <= plan.statistic_slots[s] < starts[end]:
            gate, sums = plan.gates[plan.gate_starts[s] + cell :], values[plan.statistic_slots[s]]
            _add_products(sums, parameters[s], gate, gate, lanes)
    for row in range(top, leads):
        variance, proper, turn = values[starts[row]], True, (row - top) % _PIVOTS_A_LOGARITHM
        for lane in range(lanes):
            value = -0.5 / variance[lane] if possible[lane] else 1.0
            proper &= (value > LEAST_VARIANCE) & (value < np.inf)
            product[lane] = value * (product[lane] if turn else 1.0)
            variance[lane] = value if possible[lane] else 0.0
        if not proper:
            return False
        if turn == _PIVOTS_A_LOGARITHM - 1 or row == leads - 1:
            for lane in range(lanes):
                constant[lane] += math.log(product[lane]) / 2
        for i in range(starts[row] + 1, starts[row + 1]):
            line, own = plan.slots[partners[i]], values[i]
            for lane in range(lanes):
                slope[lane] = own[lane] * variance[lane]
            for j in range(i, starts[row + 1]):
                sums = values[np.uint64(line[np.uint64(partners[np.uint64(j)])])]
                _add_products(sums, 0.5 if i == j else 1.0, slope, values[np.uint64(j)], lanes)
            for lane in range(lanes):
                own[lane] = slope[lane]
    return True


@subroutine
def integrate(plan: Plan, parameters: Floats, tables: Floats) -> bool:
    """Add what is left of the form to the tree's tables, or tell that its integral is infinite."""
    starts = plan.row_starts
    for group in range(len(plan.groups)):
        for cell in range(0, plan.groups[group, 3], _LANES):
            lanes = min(_LANES, plan.groups[group, 3] - cell)
            if not _eliminate(plan, parameters, group, cell, lanes):
                return False
            for slot in range(starts[plan.groups[group, 1]], starts[plan.groups[group, 2]]):
                for lane in range(lanes):
                    tables[plan.places[slot] + cell + lane] += plan.coefficients[slot, lane]
    return True


@subroutine
def _substitute(plan: Plan, tables: Floats, group: int, cell: int, lanes: int) -> None:
    """Give each slot the mean of its product, times the cell's share."""
    means, slopes, starts, partners = plan.means, plan.coefficients, plan.row_starts, plan.partners
    top, leads, end = plan.groups[group, 0], plan.groups[group, 1], plan.groups[group, 2]
    for slot in range(starts[top], starts[end]):
        _clear(means[slot], lanes)
        for lane in range(lanes * (slot >= starts[leads])):
            means[slot, lane] = tables[plan.places[slot] + cell + lane]
    for row in range(leads - 1, top - 1, -1):
        square = means[starts[row]]
        _add_products(square, 1.0, slopes[starts[row]], means[starts[end] - 1], lanes)
        for i in range(starts[row] + 1, starts[row + 1]):
            line, own = plan.slots[partners[i]], means[i]
            for j in range(starts[row] + 1, starts[row + 1]):
                later = means[np.uint64(line[np.uint64(partners[np.uint64(j)])])]
                _add_products(own, 1.0, slopes[np.uint64(j)], later, lanes)
            _add_products(square, 1.0, slopes[i], own, lanes)


@subroutine
def add_means(plan: Plan, parameters: Floats, tables: Floats, totals: Floats) -> None:
    """Go on from `integrate`, once the tables hold means: add each statistic's to ``totals``."""
    starts, sums = plan.row_starts, plan.sums
    for s in range(len(sums)):
        _clear(sums[s], sums.shape[1])
    for group in range(len(plan.groups)):
        for cell in range(0, plan.groups[group, 3], _LANES):
            lanes = min(_LANES, plan.groups[group, 3] - cell)
            if plan.groups[group, 3] > _LANES:  # only the last cells' slopes were kept
                _eliminate(plan, parameters, group, cell, lanes)
            _substitute(plan, tables, group, cell, lanes)
            for s, slot in enumerate(plan.statistic_slots):
                if starts[plan.groups[group, 0]] <= slot < starts[plan.groups[group, 2]]:
                    gate = plan.gates[plan.gate_starts[s] + cell :]
                    _add_products(sums[s], 1.0, gate, plan.means[slot], lanes)
    for s in range(len(sums)):
        for value in sums[s]:
            totals[s] += value
