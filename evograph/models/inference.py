"""The likelihood of rows with missing cells, and the distribution of one cell given the rest.

A row's missing cells fall into groups that are independent given its known ones. Each group is
integrated out over a set of points: all its configurations if they are few, with a grid for one
measurement, and otherwise particles (sequential Monte Carlo).
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from evograph.foundation.arrays import Floats, Ints
from evograph.models.mechanisms import Mechanism, matters
from evograph.models.normal import JointNormal
from evograph.models.variables import is_missing
from evograph.scores.dag.distribution import Column

__all__ = ["log_likelihoods", "predictions"]

_GRID, _REACH = 141, 7.0
_REFINEMENT = 16
_PEAKED = 0.3  # a point with this share of the weight means that the grid is too coarse
_LEAST_LISTED = 4096
_ALL_PARTICLES, _FEWEST_PARTICLES, _MOST_PARTICLES = 1 << 21, 256, 1 << 17
_BATCH = 1 << 19
_IMPOSSIBLE = -1e9  # finite, so that a cell that is impossible whatever the target is cancels


def log_likelihoods(mechanisms: Sequence[Mechanism], columns: Sequence[Column]) -> Floats:
    """Give the log density of each row's known cells."""
    totals = np.zeros(len(columns[0]))
    if any(is_missing(column).any() for column in columns):
        if (normal := JointNormal.of(mechanisms)) is None:
            return _Groups(mechanisms, columns).log_likelihoods()
        columns, totals = normal.completed(columns)
    for mechanism, own in zip(mechanisms, columns, strict=True):
        totals += mechanism.logpdf(own, columns, slice(None))
    return totals


def predictions(mechanisms: Sequence[Mechanism], columns: Sequence[Column], target: int) -> Floats:
    """Give by row the mean of a column that is all missing, or the probability of each level."""
    if (normal := JointNormal.of(mechanisms)) is not None:
        return normal.completed(columns)[0][target][:, None]
    return _Groups(mechanisms, columns, target).predictions(target)


class _Points(NamedTuple):
    """Weighted values of some groups' missing cells."""

    groups: Ints
    values: Floats
    """By a cell's slot, group and point."""
    weights: Floats
    logs: Floats
    """The log of each group's integral."""


class _Groups:
    """The groups of missing cells in some rows."""

    def __init__(
        self, mechanisms: Sequence[Mechanism], columns: Sequence[Column], target: int | None = None
    ) -> None:
        self.mechanisms, self.columns = mechanisms, columns
        self.rng = np.random.default_rng(0)
        missing = np.array([is_missing(column) for column in columns])
        wanted = ~missing | (np.arange(len(columns)) == target)[:, None]
        self.counted = matters([mechanism.parents for mechanism in mechanisms], wanted)
        self.hidden = missing & self.counted
        nodes, rows = np.nonzero(self.hidden)
        labels, self.owners = self._link(len(nodes))
        n_cells = np.bincount(labels)
        self.rows = np.zeros(len(n_cells), np.int64)
        self.rows[labels] = rows
        order = np.argsort(labels, kind="stable")
        self.slots = np.zeros(missing.shape, np.int32)
        firsts = n_cells.cumsum() - n_cells
        self.slots[nodes[order], rows[order]] = np.arange(len(order)) - firsts[labels[order]]
        sizes = np.array([len(mechanism.variable.levels) for mechanism in mechanisms])[nodes]
        self.n_cells, self.n_measured = n_cells, np.bincount(labels, sizes == 0)
        self.n_configurations = np.exp(np.bincount(labels, np.log(sizes.clip(1))).clip(0, 40))

    def _link(self, n_cells: int) -> tuple[Ints, Ints]:
        """Give each hidden cell's group, and by node and row the group that its density is in."""
        cells = np.full(self.hidden.shape, -1, np.int32)
        cells[self.hidden] = np.arange(n_cells)
        anchors, links = np.empty_like(cells), []
        for node, mechanism in enumerate(self.mechanisms):
            family = np.where(self.counted[node], cells[[*mechanism.parents, node]], -1)
            anchors[node] = family.max(axis=0)
            links.append([family[family >= 0], anchors[node, np.nonzero(family >= 0)[1]]])
        ends = np.concatenate(links, axis=1)
        graph = coo_array((np.ones(ends.shape[1]), (ends[0], ends[1])), (n_cells, n_cells))
        labels = np.asarray(connected_components(graph, directed=False)[1], np.int64)
        return labels, np.append(labels, -1)[anchors]

    def log_likelihoods(self) -> Floats:
        totals = np.zeros(self.hidden.shape[1])
        for node, mechanism in enumerate(self.mechanisms):
            rows = self.counted[node] & (self.owners[node] < 0)
            totals[rows] += mechanism.logpdf(self.columns[node], self.columns, rows)
        logs = np.zeros(len(self.rows))
        for points in self._integrate(np.arange(len(self.rows))):
            logs[points.groups] = np.where(points.logs > _IMPOSSIBLE / 2, points.logs, -np.inf)
        return totals + np.bincount(self.rows, logs, len(totals))

    def predictions(self, target: int) -> Floats:
        n_levels = len(self.mechanisms[target].variable.levels)
        means = np.empty((self.hidden.shape[1], n_levels or 1))
        for groups, values, weights, _ in self._integrate(self.owners[target]):
            rows, places = self.rows[groups], np.arange(len(groups))
            own = values[self.slots[target, rows], places]
            if n_levels:
                cells = own.astype(np.int64) + n_levels * places[:, None]
                shares = np.bincount(cells.ravel(), weights.ravel(), n_levels * len(rows))
                means[rows] = shares.reshape(-1, n_levels)
            else:
                means[rows, 0] = np.vecdot(own, weights)
        return means

    def _integrate(self, groups: Ints) -> Iterator[_Points]:
        """Yield the groups in batches. One that comes again is then more exact."""
        affordable = _ALL_PARTICLES // max(len(groups), 1)
        n_particles = int(np.clip(affordable, _FEWEST_PARTICLES, _MOST_PARTICLES))
        n_measured = self.n_measured[groups].clip(0, 2)
        counts = (self.n_configurations[groups] * _GRID**n_measured).round()
        is_listed = (n_measured < 2) & (counts <= max(n_particles, _LEAST_LISTED))
        yield from self._batches(groups[~is_listed], n_particles, None)
        for count in np.unique(counts[is_listed]).astype(np.int64).tolist():
            for points in self._batches(groups[is_listed & (counts == count)], count, _GRID):
                yield points
                is_peaked = points.weights.max(axis=1) > _PEAKED
                again = points.groups[is_peaked & (self.n_measured[points.groups] > 0)]
                yield from self._batches(again, count * _REFINEMENT, _GRID * _REFINEMENT)

    def _batches(self, groups: Ints, n_points: int, n_grid: int | None) -> Iterator[_Points]:
        groups = groups[np.argsort(-self.n_cells[groups], kind="stable")]
        while len(groups):
            size = max(_BATCH // n_points // (1 + self.n_cells[groups[0]] // 8), 1)
            yield self._sweep(groups[:size], n_points, n_grid)
            groups = groups[size:]

    def _sweep(self, groups: Ints, n_points: int, n_grid: int | None) -> _Points:
        """Go through the nodes, listing or drawing hidden cells and weighing known ones."""
        rows, strides = self.rows[groups], np.ones((len(groups), 1), np.int64)
        values = np.zeros((self.n_cells[groups].max(), len(groups), n_points))
        logs = np.full(values.shape[1:], 0.0 if n_grid else -np.log(n_points))

        def cells(node: int, some: Ints) -> Column:
            known = self.columns[node][rows[some], None]
            found = np.repeat(known.astype(np.promote_types(known.dtype, np.int32)), n_points, 1)
            hidden = self.hidden[node, rows[some]]
            found[hidden] = values[self.slots[node, rows[some[hidden]]], some[hidden]]
            return found.ravel()

        def weigh(some: Ints, terms: Floats) -> None:
            logs[some] += np.where(terms > _IMPOSSIBLE, terms, _IMPOSSIBLE).reshape(-1, n_points)

        involved = self.owners[:, rows] == groups
        for node in np.flatnonzero(involved.any(axis=1)).tolist():
            variable, parents, distribution = self.mechanisms[node]
            if len(some := np.flatnonzero(involved[node] & ~self.hidden[node, rows])):
                given = [cells(parent, some) for parent in parents]
                weigh(some, distribution.logpdf(cells(node, some), given))
            if not len(some := np.flatnonzero(involved[node] & self.hidden[node, rows])):
                continue
            if n_grid is None:
                self._resample(values, logs, some)
            given = [cells(parent, some) for parent in parents]
            if n_grid is None:
                own = distribution.sample(given, len(some) * n_points, self.rng)
            else:
                size = len(variable.levels) or n_grid
                own = (np.arange(n_points) // strides[some] % size).ravel()
                strides[some] *= size
                if variable.levels:
                    weigh(some, distribution.logpdf(own, given))
                else:
                    noise = np.linspace(-_REACH, _REACH, n_grid)
                    weigh(some, np.log(_normalised(-(noise**2) / 2)[0])[own])
                    own = distribution.respond(given, noise[own])
            values[self.slots[node, rows[some]], some] = own.reshape(-1, n_points)
        return _Points(groups, values, *_normalised(logs))

    def _resample(self, values: Floats, logs: Floats, some: Ints) -> None:
        """Copy the heavy particles over the light ones, where few have most of the weight."""
        (weights, totals), n_points = _normalised(logs[some]), logs.shape[1]
        is_thin = np.vecdot(weights, weights) > 2 / n_points
        some, shifts = some[is_thin], np.arange(np.count_nonzero(is_thin))[:, None]
        marks = shifts + (np.arange(n_points) + self.rng.random(shifts.shape)) / n_points
        chosen = (weights[is_thin].cumsum(axis=1) + shifts).ravel().searchsorted(marks)
        chosen = (chosen - n_points * shifts).clip(0, n_points - 1)
        values[:, some] = values[:, some[:, None], chosen]
        logs[some] = totals[is_thin, None] - np.log(n_points)


def _normalised(logs: Floats) -> tuple[Floats, Floats]:
    """Give the shares along the last axis, and the log of the total."""
    top = logs.max(axis=-1, keepdims=True)
    weights = np.exp(logs - top)
    totals = weights.sum(axis=-1, keepdims=True)
    return weights / totals, (top + np.log(totals))[..., 0]
