"""A data set's columns as the adaptive family handles them: all alike, with NaN for the unknown."""

import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from evograph.data.dataset import Dataset
from evograph.families.adaptive.blocks import contrasts, departure
from evograph.families.adaptive.margins import Margin
from evograph.foundation.arrays import Bools, Floats, Ints
from evograph.scores.reading import Reading

__all__ = ["MOST_INSPECTED", "Columns", "shape_statistics", "standardised"]

MOST_INSPECTED, _MOST_DRAWN = 20_000, 100_000


def standardised(rows: Floats) -> Floats:
    """Give each row a mean of 0 and, unless it is constant, a variance of 1."""
    centred: Floats = rows - rows.mean(axis=-1, keepdims=True)
    squares = np.vecdot(centred, centred)[..., None] / rows.shape[-1]
    centred *= squares.clip(1e-24) ** -0.5
    return centred


def shape_statistics(rows: Floats) -> Floats:
    """Test standardised rows for normality. For a normal one this is chi-squared on 2."""
    odd, even = contrasts(rows)
    return np.asarray(rows.shape[1] * departure(odd.mean(axis=1), even.mean(axis=1)))


class Columns:
    """Every variable's cells: a level's number, a standardised measurement, or NaN."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.weights = dataset, dataset.weights
        self.cells = [*np.where(dataset.codes < 0, np.nan, dataset.codes), *dataset.values]
        self._margins: dict[int, tuple[Margin, Ints]] = {}
        self._rows: Ints | slice = slice(None)
        self._partial = {n for n, cells in enumerate(self.cells) if np.isnan(cells.sum())}

    @classmethod
    def as_read(cls, dataset: Dataset, reading: Reading | None) -> Self:
        """Give the columns without the codes and wild cells that a reading has found."""
        columns, first = cls(dataset), dataset.n_discrete
        for node, name in enumerate(dataset.names):
            if reading is None or (name not in reading.codes and name not in reading.fences):
                continue
            cells, codes = columns.cells[node], reading.codes.get(name, [])
            if node < first:
                columns.discount(node, np.isin(cells, list(map(dataset.levels[node].index, codes))))
                continue
            ends = [*reading.fences.get(name, (-np.inf, np.inf)), *codes]
            low, high, *marks = (ends - dataset.means[node - first]) / dataset.scales[node - first]
            is_code = np.isclose(cells[:, None], marks, 0, 1e-9).any(axis=1)
            columns.discount(node, is_code | (cells < low - 1e-9) | (cells > high + 1e-9))
        return columns

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def n(self) -> float:
        """The number of observations."""
        return float(self.weights.sum())

    @property
    def index(self) -> pd.Index[Any]:
        """The rows' labels."""
        return self.dataset.index[self._rows]

    @property
    def has_unknown(self) -> bool:
        """Whether any cell of the whole table is missing or discounted."""
        return bool(self._partial)

    def unknown(self, node: int) -> Ints:
        """List the rows in which a column's cell is unknown."""
        return np.flatnonzero(np.isnan(self.values(node)) if node in self._partial else [])

    def n_values(self, node: int) -> int:
        """Count a column's distinct values."""
        return len(self.margin(node).values)

    def look_normal(self) -> Bools:
        """Find the measurements that are complete, and have no ties, far cells or other shape."""
        values, n = self.dataset.values, self.dataset.n
        if not len(values):
            return np.zeros(0, np.bool_)
        some = values[:, :: 1 + values.shape[1] // MOST_INSPECTED]
        ordered = np.sort(some, axis=1)
        is_varied = ~(
            ordered[:, 1 + some.shape[1] // 20 :] == ordered[:, : -1 - some.shape[1] // 20]
        ).any(axis=1)
        farthest = np.maximum(values.max(axis=1), -values.min(axis=1))
        is_near = farthest < -ndtri(0.01 / n / len(values) ** 0.5)
        is_even = shape_statistics(standardised(some)) < 2 * np.log(50 * len(values))
        return np.asarray(is_varied & is_near & is_even)

    def margin(self, node: int) -> Margin:
        """Give a column's margin in the whole table."""
        if node not in self._margins:
            self._margins[node] = Margin.of(self.cells[node], self.dataset.weights)
        return self._margins[node][0]

    def places(self, node: int) -> Ints:
        """Give each row's place in the column's margin, which is past its end if unknown."""
        self.margin(node)
        return self._margins[node][1][self._rows]

    def values(self, node: int) -> Floats:
        """Give each row's cell."""
        return np.asarray(self.cells[node][self._rows])

    def discount(self, node: int, rows: Bools) -> None:
        """Make some cells of the whole table unknown."""
        self.cells[node] = np.where(rows, np.nan, self.cells[node])
        self._margins.pop(node, None)
        self._partial.add(node)

    def _taken(self, rows: Ints, weights: Floats) -> Self:
        """Give some rows of the whole table, under the same margins."""
        other = copy.copy(self)
        other._rows, other.weights = rows, weights
        return other

    @cached_property
    def row_order(self) -> Ints:
        """An order of the rows that follows from their content, for random draws to go by."""
        key, rng = np.zeros(len(self.dataset.weights)), np.random.default_rng(0)
        for node, cells in enumerate(self.cells):
            if node < self.dataset.n_discrete:  # by frequency, as the labels are arbitrary
                cells = np.append(self.margin(node).counts / self.n, -1)[self._margins[node][1]]
            key += rng.random() * np.nan_to_num(np.abs(cells), nan=-1.0)
        return np.argsort(key.round(9), kind="stable")

    def in_order(self) -> Self:
        """Give all rows, in `row_order`."""
        return self._taken(self.row_order, self.weights[self.row_order])

    def sample(self, most: int = MOST_INSPECTED) -> Self:
        """Give up to so many observations, evenly spread and each of weight 1."""
        size = int(min(self.n, most))
        order = self.row_order if len(self.weights) < 20 * size else np.arange(len(self.weights))
        marks = (np.arange(size) + np.random.default_rng(0).random(size)) * (self.n / size)
        return self._taken(
            order[self.weights[order].cumsum().searchsorted(marks, side="right")], np.ones(size)
        )

    def repeated(self, fewest: int) -> Self:
        """Give all rows, with the heavy ones split so that each part can have its own draws."""
        order = self.row_order
        unit = self.n / np.clip(self.n, fewest, max(_MOST_DRAWN, len(order)))
        copies = np.ceil(self.weights[order] / unit).astype(np.int64)
        totals = (self.weights[order] / copies).repeat(copies).cumsum()
        return self._taken(
            order.repeat(copies), np.diff(totals.round() if unit >= 1 else totals, prepend=0)
        )
