"""Scores of discrete variables: the multinomial likelihood, and BDeu."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from evograph.data.dataset import Dataset
from evograph.families.discrete.cells import (
    COUNT,
    GROUP,
    PLACES,
    START,
    STOP,
    WEIGHTS,
    Cells,
    first_row,
    lay_out,
    level_in,
    list_rows,
    split_rows,
)
from evograph.families.discrete.distribution import ProbabilityTable
from evograph.foundation.arrays import Floats, Ints
from evograph.numerics import bits
from evograph.numerics.jit.compiled import inline, subroutine
from evograph.numerics.jit.tally import Flags, flag_levels, tally_rows
from evograph.numerics.randomness import scramble
from evograph.scores.dag.distribution import Distribution
from evograph.scores.dag.local import Changes, local_score
from evograph.scores.dag.score import DagScore
from evograph.scores.score import Penalties

__all__ = ["DiscreteModel", "DiscreteScore", "count_configurations"]

_MOST_FLAGGED = 64  # a variable with more levels is tried as a parent on its own
_WORDS_AT_ONCE = 128
_MOST_TO_SCAN, _SKETCH_ROWS = 60_000, 20_000
_TABULATED = 1 << 16
_LEVELS, _FIRST_COUNTER = range(2)
_ALL, _REST, _CELL, _GROUP, _ACTIVE = range(5)
_CELL_KEYS, _GROUP_KEYS, _SLOT_KEYS, _SLOT_COUNTS = range(4)


class DiscreteModel(NamedTuple):
    """A table of counts for each node, of which only the observed cells are ever made.

    The log-likelihood, marginal or maximised, is a sum of `_term` over the cells of a node and its
    parents, less the same sum over the cells of the parents.
    """

    cells: Cells
    flags: Flags
    layout: Ints
    """Each variable's number of levels, and its first counter."""
    counters: Ints
    sums: Floats
    """By counter, its level's share of the log-likelihood, and the levels of its variable."""
    scratch: Ints
    known_terms: Floats
    sample_size: float
    """BDeu's equivalent sample size, or 0 for maximum likelihood."""

    @classmethod
    def build(
        cls, dataset: Dataset, rows: Ints, weights: Ints, sample_size: float = 0.0
    ) -> DiscreteModel:
        """Store the discrete variables of a data set, in the rows that `lay_out` gives."""
        levels, codes = dataset.cardinalities, dataset.codes.take(rows, axis=1)
        flagged = np.where(levels <= _MOST_FLAGGED, levels, 0)
        layout = np.array([[*levels, 0], np.cumsum([0, *flagged])], np.int64)
        width = -(-flagged.sum() // 32) * 32
        counters, sums = np.zeros((5, width), np.int64), np.zeros((2, width))
        for column, first, size in zip(codes, layout[_FIRST_COUNTER], flagged, strict=False):
            if size:
                counters[_ALL, first : first + size] = np.bincount(column, weights, size)
                sums[1, first : first + size] = size
        counts = np.arange(min(dataset.n + 1.0, _TABULATED), dtype=np.float64)
        known: Floats = np.zeros(3 * _TABULATED) if sample_size else counts * np.log(counts.clip(1))
        scratch = np.empty((4, max(4 * len(weights), 64 * _WORDS_AT_ONCE + 8)), np.int64)
        cells = Cells.build(codes, levels, weights)
        flags = flag_levels(codes, layout[_FIRST_COUNTER])
        return cls(cells, flags, layout, counters, sums, scratch, known, float(sample_size))

    def local_terms(self, node: int, parents: Ints) -> tuple[float, float]:
        """Give the node's fit and free parameters."""
        found, n_cells = split_rows(self.cells, parents, node)
        levels, n_groups = self.layout[_LEVELS, node], count_configurations(self, parents)
        return _fit(self, found, n_cells, n_groups, levels), n_groups * (levels - 1)

    def scan_changes(
        self, penalties: Penalties, node: int, size: int, candidates: Ints, changes: Changes
    ) -> tuple[float, int]:
        """Rate every one-parent change in a single pass over the rows."""
        parents, layout, firsts = changes.parents[:size], self.layout, self.layout[_FIRST_COUNTER]
        found, n_cells = split_rows(self.cells, parents, node)
        levels, n_groups = layout[_LEVELS, node], count_configurations(self, parents)
        fit = _fit(self, found, n_cells, n_groups, levels)
        price = penalties.parameter * n_groups * (levels - 1)
        score = fit + price + penalties.edge * size
        _fit_without_each(self, found, n_cells, node, parents, changes.losses)
        for place in range(size):
            saved = price * (1 - 1 / layout[_LEVELS, parents[place]]) + penalties.edge
            changes.losses[place] -= fit + saved
        n_hopeful, n_active = 0, 0
        for other in changes.additions[: bits.list_members(candidates, changes.additions)]:
            if price * (layout[_LEVELS, other] - 1) + penalties.edge < fit:
                changes.additions[n_hopeful] = other
                n_hopeful += 1
                for counter in range(firsts[other], firsts[other + 1]):
                    self.counters[_ACTIVE, n_active], self.sums[0, counter] = counter, 0.0
                    n_active += 1
        if n_active:
            _sum_terms_by_level(self, found, n_cells, n_groups, levels, n_active)
        kept = 0
        for other in changes.additions[:n_hopeful]:
            if layout[_LEVELS, other] > _MOST_FLAGGED:
                for place in range(size + 1):
                    changes.trial[place] = parents[place] if place < size else other
                gain = score - local_score(self, penalties, node, changes.trial[: size + 1])
            else:
                gain = fit - price * (layout[_LEVELS, other] - 1) - penalties.edge
                for counter in range(firsts[other], firsts[other + 1]):
                    gain += 2 * self.sums[0, counter]
            changes.additions[kept], changes.gains[kept] = other, gain
            kept += gain > 0
        return score, kept


def _distinct_rows(dataset: Dataset) -> tuple[Ints, Floats]:
    """Give rows and their weights, sorted so that a cell's rows share words.

    Equal rows are merged where that saves much.
    """
    keys, span = [np.zeros(len(dataset.weights), np.int64)], 1
    for column, levels in zip(dataset.codes, dataset.cardinalities.tolist(), strict=True):
        if (span := span * levels) >= 1 << 63:
            keys, span = [np.zeros_like(keys[0]), *keys], levels
        keys[0] *= levels
        keys[0] += column
    order = np.lexsort(keys)
    firsts = np.flatnonzero(np.diff(np.array(keys)[:, order], prepend=-1).any(axis=0))
    if len(firsts) > 0.7 * len(order):
        return order, dataset.weights[order]
    return order[firsts], np.add.reduceat(dataset.weights[order], firsts)


@inline
def count_configurations(model: DiscreteModel, parents: Ints) -> float:
    """Count the configurations of discrete parents, seen or not."""
    product = 1.0
    for parent in parents:
        product = min(product * model.layout[_LEVELS, parent], 1e250)
    return product


@inline
def _x_log_x(table: Floats, count: int) -> float:
    return table[np.uint64(count)] if count < len(table) else count * math.log(count)


@inline
def _term(model: DiscreteModel, count: int, n_cells: float) -> float:
    """Give the term of a cell with this count in a table of so many cells."""
    known = model.known_terms
    if not model.sample_size:
        return _x_log_x(known, count)
    table = np.float64(n_cells).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(48)
    slot = np.uint64(3 * ((np.int64(table) + count) & (_TABULATED - 1)))
    entry = known[slot:]
    if entry[0] != count or entry[1] != n_cells:
        prior = model.sample_size / n_cells
        entry[0], entry[1] = count, n_cells
        entry[2] = math.lgamma(prior + count) - math.lgamma(prior)
    term: float = entry[2]
    return term


@subroutine
def _fit(model: DiscreteModel, found: Ints, n_cells: int, n_groups: float, levels: int) -> float:
    loglik, total = 0.0, 0
    for cell in range(n_cells):
        total += found[COUNT, cell]
        loglik += _term(model, found[COUNT, cell], n_groups * levels)
        if cell + 1 == n_cells or found[GROUP, cell + 1] != found[GROUP, cell]:
            loglik -= _term(model, total, n_groups)
            total = 0
    return -2 * loglik


@subroutine
def _sum_merged(model: DiscreteModel, keys: Ints, counts: Ints, table_size: float) -> float:
    """Sum the terms of a table in which cells with the same key are merged."""
    slot_keys, slot_counts, n_slots = model.scratch[_SLOT_KEYS], model.scratch[_SLOT_COUNTS], 2
    while n_slots < 2 * len(counts):
        n_slots *= 2
    for slot in range(n_slots):
        slot_counts[slot] = 0
    for cell in range(len(counts)):
        slot = keys[cell] & (n_slots - 1)
        while slot_counts[slot] and slot_keys[slot] != keys[cell]:
            slot = (slot + 1) & (n_slots - 1)
        slot_keys[slot] = keys[cell]
        slot_counts[slot] += counts[cell]
    total = 0.0
    for slot in range(n_slots):
        total += _term(model, slot_counts[slot], table_size)
    return total


@subroutine
def _toggle_in_keys(cells: Cells, found: Ints, variable: int, source: Ints, target: Ints) -> None:
    for cell in range(len(source)):
        level = level_in(cells, variable, first_row(found, cell))
        target[cell] = source[cell] ^ np.int64(scramble(variable << 32 | level))


@subroutine
def _fit_without_each(
    model: DiscreteModel, found: Ints, n_cells: int, node: int, parents: Ints, fits: Floats
) -> None:
    """Write the fit without each parent, from the cells' counts alone."""
    cells, counts = model.cells, found[COUNT][:n_cells]
    whole, keys = model.scratch[_GROUP_KEYS][:n_cells], model.scratch[_CELL_KEYS][:n_cells]
    for cell in range(n_cells):
        whole[cell] = 0
    for parent in parents:
        _toggle_in_keys(cells, found, parent, whole, whole)
    for place in range(len(parents)):
        n_groups = count_configurations(model, parents) / model.layout[_LEVELS, parents[place]]
        _toggle_in_keys(cells, found, parents[place], whole, keys)
        fits[place] = 2 * _sum_merged(model, keys, counts, n_groups)
        _toggle_in_keys(cells, found, node, keys, keys)
        fits[place] -= 2 * _sum_merged(model, keys, counts, n_groups * model.layout[_LEVELS, node])


@subroutine
def _count_levels(model: DiscreteModel, found: Ints, cell: int) -> None:
    """Count the levels of all variables within a cell, which uses up its words."""
    counts, rows, weights = model.counters[_CELL], model.scratch[0], model.cells.planes[WEIGHTS]
    for counter in range(len(counts)):
        counts[counter] = 0
    start = found[START, cell]
    while start < found[STOP, cell]:
        weight, stop = weights[found[PLACES, start]], min(start + _WORDS_AT_ONCE, found[STOP, cell])
        if weights[found[PLACES, stop - 1]] != weight:
            stop = start + 1
            while weights[found[PLACES, stop]] == weight:
                stop += 1
        n_rows = list_rows(found, start, stop, rows)
        tally_rows(model.flags, rows, n_rows, bits.lowest_bit(weight), counts)
        start = stop


@subroutine
def _add_terms(
    model: DiscreteModel, counts: Ints, n_active: int, sign: float, table_size: float
) -> None:
    active, sums, known = model.counters[_ACTIVE][:n_active], model.sums[0], model.known_terms
    if model.sample_size:
        for counter in active:
            if counts[counter]:
                n_cells = table_size * model.sums[1, counter]
                sums[counter] += sign * _term(model, counts[counter], n_cells)
    else:
        for counter in active:
            sums[np.uint64(counter)] += sign * _x_log_x(known, counts[np.uint64(counter)])


@inline
def _is_alone(found: Ints, n_cells: int, cell: int) -> bool:
    group = found[GROUP, cell]
    is_first = cell == 0 or found[GROUP, cell - 1] != group
    return bool(is_first and (cell + 1 == n_cells or found[GROUP, cell + 1] != group))


@subroutine
def _sum_terms_by_level(
    model: DiscreteModel, found: Ints, n_cells: int, n_groups: float, levels: int, n_active: int
) -> None:
    """Sum the log-likelihood of the rows with each active level, as if its variable were a parent.

    One of two short cuts applies, whichever saves more rows. Groups in which the node is constant
    add nothing to a maximised likelihood. Or else the largest cell holds what the others leave.
    """
    largest, in_constant_groups = 0, 0
    for cell in range(n_cells):
        largest = cell if found[COUNT, cell] > found[COUNT, largest] else largest
        in_constant_groups += found[COUNT, cell] * _is_alone(found, n_cells, cell)
    skips_constant = not model.sample_size and in_constant_groups >= found[COUNT, largest]
    counters = model.counters
    rest, counts, totals = counters[_REST], counters[_CELL], counters[_GROUP]
    for counter in range(len(rest)):
        rest[counter], totals[counter] = counters[_ALL, counter], 0
    last = largest
    while last + 1 < n_cells and found[GROUP, last + 1] == found[GROUP, last]:
        last += 1
    for step in range(1, n_cells + 1):  # so that the largest cell comes last
        place = (last + step) % n_cells
        cell = largest if place == last else last if place == largest else place
        adds_nothing = not model.sample_size and _is_alone(found, n_cells, cell)
        if adds_nothing and skips_constant:
            continue
        if cell == largest and not skips_constant:
            counts = rest
        else:
            _count_levels(model, found, cell)
            for counter in range(len(rest)):
                rest[counter] -= counts[counter]
        if adds_nothing:
            continue
        _add_terms(model, counts, n_active, 1.0, n_groups * levels)
        for counter in range(len(rest)):
            totals[counter] += counts[counter]
        if place + 1 == n_cells or found[GROUP, place + 1] != found[GROUP, place]:
            _add_terms(model, totals, n_active, -1.0, n_groups)
            for counter in range(len(rest)):
                totals[counter] = 0


class DiscreteScore(DagScore):
    """Each node has its own probabilities in every configuration of its parents."""

    sample_size = 0.0
    """BDeu's equivalent sample size, or 0 for maximum likelihood."""

    @cached_property
    def _distinct(self) -> tuple[Ints, Floats]:
        return _distinct_rows(self.dataset)

    @cached_property
    def sketch(self) -> Self | None:
        """The same score on a fixed sample, where there are many distinct rows."""
        dataset = self.dataset
        if dataset.excluded or len(self._distinct[0]) <= _MOST_TO_SCAN:
            return None
        (distinct, counts), weights = self._distinct, np.zeros(len(dataset.weights))
        weights[distinct] = np.random.default_rng(0).binomial(
            counts.astype(np.int64), _SKETCH_ROWS / dataset.n
        )
        other = object.__new__(type(self))
        vars(other).update(self.__getstate__(), dataset=dataset.resampled(weights))
        other.parameter_cost = min(self.parameter_cost, math.log(_SKETCH_ROWS))
        return other

    def build_model(self) -> DiscreteModel:
        """Make the family's own named tuple."""
        distinct, counts = self._distinct
        rows, weights = lay_out(counts)
        return DiscreteModel.build(self.dataset, distinct[rows], weights, self.sample_size)

    def least_fit(self, node: int) -> float:
        """Give the fit with all other variables as parents. A marginal likelihood is below 1."""
        return 0.0 if self.sample_size else self.saturated_fit(node)

    def distribution(self, node: int, parents: Sequence[int]) -> Distribution:
        """Fit a node's table."""
        return ProbabilityTable.observed(self.dataset, node, parents)
