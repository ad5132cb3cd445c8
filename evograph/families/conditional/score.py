"""The conditional Gaussian score: a regression in each configuration of the discrete parents."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evograph.families.conditional.distribution import CellRegressions
from evograph.families.discrete.cells import (
    COUNT,
    START,
    STOP,
    WEIGHTS,
    lay_out,
    list_rows,
    split_rows,
)
from evograph.families.discrete.distribution import ProbabilityTable
from evograph.families.discrete.score import DiscreteModel, count_configurations
from evograph.families.gaussian.distribution import LinearGaussian, fits_without_parents
from evograph.families.gaussian.score import parent_limit
from evograph.foundation.arrays import Floats, Ints
from evograph.graphs.space import Space
from evograph.numerics.cholesky import ALIASED, EXACT_FIT
from evograph.numerics.jit.compiled import subroutine
from evograph.numerics.masks import pack
from evograph.numerics.randomness import scramble
from evograph.numerics.records import MISSING, Records, add_record, find_record, make_room
from evograph.scores.dag.distribution import Distribution
from evograph.scores.dag.local import local_terms, parent_set_key
from evograph.scores.dag.score import DagScore

__all__ = ["ConditionalModel", "ConditionalScore"]

_LISTED, _N_CELLS = range(2)
_ROWS, _ENDS, _COUNTS = range(3)


class ConditionalModel(NamedTuple):
    """Regressions within cells, from sums of products that are made when first needed and kept."""

    tables: DiscreteModel
    values: Floats
    offsets: Floats
    products: Records
    """For some discrete parents and a pair, the number of cells and each one's sum of products."""
    listing: Ints
    """The rows by cell, each cell's end and count, for the discrete parents that were last met."""
    state: Ints
    starts: Ints
    """Where the products begin for each pair of the regression in hand."""
    factor: Floats

    def local_terms(self, node: int, parents: Ints) -> tuple[float, float]:
        """Give the node's fit and free parameters."""
        n_discrete, split = len(self.tables.cells.first_planes) - 1, 0
        while split < len(parents) and parents[split] < n_discrete:
            split += 1
        factors, size = parents[:split], len(parents) - split
        if node < n_discrete:
            return (np.inf, 0.0) if size else local_terms(self.tables, node, factors)
        n_params = count_configurations(self.tables, factors) * (size + 2)
        needed = ((size + 1) * (size + 2) // 2 + 1) * (self.values.shape[1] // (size + 2) + 2)
        make_room(self.products, needed + self.values.shape[1])
        key = parent_set_key(0, factors)
        counts = _products(self, factors, key, -1, -1)
        n_cells = int(self.products.numbers[counts - 1])
        if n_cells * (size + 2) > self.values.shape[1]:  # some cell has too few rows
            return np.inf, n_params
        for row in range(size + 1):
            one = (parents[split + row] if row < size else node) - n_discrete
            for column in range(row + 1):
                other = parents[split + column] - n_discrete if column < row else one
                low, high = min(one, other), max(one, other)
                self.starts[row, column] = _products(self, factors, key, low, high)
        fit = self.offsets[node - n_discrete]
        for cell in range(n_cells):
            count = self.products.numbers[counts + cell]
            squares = _residual_squares(self, size, cell)
            if count < size + 2 or squares <= 1e-24 * count:
                return np.inf, n_params
            fit += count * math.log(squares / count)
        return fit, n_params


@subroutine
def _list_cells(model: ConditionalModel, factors: Ints, key: np.int64) -> None:
    found, n_cells = split_rows(model.tables.cells, factors, -1)
    listing, end = model.listing, 0
    for cell in range(n_cells):
        end += list_rows(found, found[START, cell], found[STOP, cell], listing[_ROWS][end:])
        listing[_ENDS, cell], listing[_COUNTS, cell] = end, found[COUNT, cell]
    model.state[_LISTED], model.state[_N_CELLS] = key, n_cells


@subroutine
def _products(model: ConditionalModel, factors: Ints, key: np.int64, one: int, other: int) -> int:
    """Find or make each cell's centred sum of products of two variables, or for -1 its count."""
    pair_key = key ^ np.int64(scramble((one + 2 << 32) + other))
    record = find_record(model.products, pair_key)
    if record != MISSING:
        return record + 1
    if model.state[_LISTED] != key:
        _list_cells(model, factors, key)
    listing, n_cells = model.listing, model.state[_N_CELLS]
    start = add_record(model.products, pair_key, 1 + n_cells) + 1
    model.products.numbers[start - 1] = n_cells
    xs, ys, weights, end = model.values[one], model.values[other], model.tables.cells.planes, 0
    for cell in range(n_cells):
        rows, count = listing[_ROWS][end : listing[_ENDS, cell]], listing[_COUNTS, cell]
        end += len(rows)
        model.products.numbers[start + cell] = count
        if one >= 0:
            # Measured from the cell's first row, a constant gives exactly zero.
            first_x, first_y, sum_x, sum_y, sum_xy = xs[rows[0]], ys[rows[0]], 0.0, 0.0, 0.0
            for row in rows:
                weight = weights[WEIGHTS, np.uint64(row >> 6)]
                x, y = weight * (xs[np.uint64(row)] - first_x), ys[np.uint64(row)] - first_y
                sum_x, sum_y, sum_xy = sum_x + x, sum_y + weight * y, sum_xy + x * y
            model.products.numbers[start + cell] = sum_xy - sum_x * sum_y / count
    return int(start)


@subroutine
def _residual_squares(model: ConditionalModel, size: int, cell: int) -> float:
    """Regress within one cell. A regressor that the earlier ones determine there is passed over."""
    # On such small systems, `factorise` makes a whole search a tenth slower.
    factor, left = model.factor, 0.0
    for row in range(size + 1):
        whole = left = model.products.numbers[model.starts[row, row] + cell]
        for column in range(row):
            entry = model.products.numbers[model.starts[row, column] + cell]
            for earlier in range(column):
                entry -= factor[row, earlier] * factor[column, earlier]
            factor[row, column] = entry * factor[column, column]
            left -= factor[row, column] ** 2
        left = left if left > (ALIASED if row < size else EXACT_FIT) * whole else 0.0
        factor[row, row] = 1 / math.sqrt(left) if left > 0 else 0.0
    return left


class ConditionalScore(DagScore):
    """A discrete node has a table and only discrete parents. A continuous one has regressions."""

    def build_model(self) -> ConditionalModel:
        """Make the family's own named tuple."""
        dataset, size = self.dataset, len(self.dataset.values)
        rows, weights = lay_out(dataset.weights)
        return ConditionalModel(
            tables=DiscreteModel.build(dataset, rows, weights),
            values=dataset.values.take(rows, axis=1),
            offsets=fits_without_parents(dataset),
            products=Records.allocate((1 << 21) + (size + 4) * (len(rows) + 2 * size), 1 << 17),
            listing=np.empty((3, len(rows)), np.int64),
            state=np.zeros(2, np.int64),
            starts=np.empty((size, size), np.int64),
            factor=np.empty((size, size)),
        )

    def restrict(self, space: Space) -> Space:
        """Keep continuous variables from being parents of discrete ones."""
        is_discrete = np.arange(len(space)) < self.dataset.n_discrete
        allowed = space.allowed & pack(~is_discrete[:, None] | is_discrete)
        limit = min(space.max_parents, parent_limit(len(space), self.fewest_rows))
        return replace(space, allowed=allowed, max_parents=limit)

    def distribution(self, node: int, parents: Sequence[int]) -> Distribution:
        """Fit a node's table or regressions."""
        if node < self.dataset.n_discrete:
            return ProbabilityTable.observed(self.dataset, node, parents)
        if any(parent < self.dataset.n_discrete for parent in parents):
            return CellRegressions.fit(self.dataset, node, parents)
        return LinearGaussian.fit(self.dataset, node, parents)
