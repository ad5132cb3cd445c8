"""Cells that lie so far beyond the rest of their column that they cannot be taken at face value."""

import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from scipy.special import ndtri

from evograph.families.adaptive.columns import Columns
from evograph.families.adaptive.margins import Margin
from evograph.foundation.arrays import Floats

__all__ = ["Discounts", "find_codes", "find_fences"]

_CODE = re.compile(r"-?(9*[789]|9+\.9+|88+|77+)|-1")
_MOST_LISTED = 10_000
_FEWEST_ROWS = 20
_FARTHEST_ROWS = 5000  # more would carry the fence out among the wild cells themselves
_STEP = 0.85  # between the latent values at which a tail's growth is measured
_CHANCE = 0.02  # that a column whose tail goes on as it began has a cell past its fence
_FAR = 1.5  # times the fence's distance from the median; a long tail's middle is nearer
_LEAST_GAP = 0.75  # of the distance from the median to the last tame value


class Discounts:
    """Makes suspect cells of the columns unknown, and keeps the record."""

    def __init__(self, columns: Columns) -> None:
        self._columns, self._dataset = columns, columns.dataset
        self._codes: dict[Hashable, list[Any]] = {}
        self._fences: dict[Hashable, tuple[float, float]] = {}
        self._wild: list[tuple[int, Hashable, float]] = []
        self._n_wild = 0

    def screen(self, ordered: Iterable[int], unordered: Iterable[int]) -> None:
        """Look for codes and wild cells in some variables, and for one-off answers in others."""
        dataset, first = self._dataset, self._dataset.n_discrete
        for node in ordered:
            if node >= first:
                self._screen_measurement(node)
            elif all(isinstance(level, int | float) for level in dataset.levels[node]):
                margin = self._columns.margin(node)
                numbers = np.array(dataset.levels[node], float)[margin.values.astype(int)]
                if (np.diff(numbers) > 0).all():
                    self._discount_levels(node, margin.values[find_codes(numbers, margin.counts)])
        unordered = list(unordered)
        for node, rare in dataset.one_offs.items() if unordered else ():
            if node in unordered:
                self._discount_levels(node, np.intersect1d(rare, self._columns.margin(node).values))

    def _discount_levels(self, node: int, codes: Floats) -> None:
        if len(codes):
            levels = [self._dataset.levels[node][int(code)] for code in codes]
            self._codes.setdefault(self._dataset.names[node], []).extend(levels)
            self._columns.discount(node, np.isin(self._columns.cells[node], codes))

    def _screen_measurement(self, node: int) -> None:
        columns, dataset = self._columns, self._dataset
        name, cells, margin = dataset.names[node], columns.cells[node], columns.margin(node)
        unit, origin = (each[node - dataset.n_discrete] for each in (dataset.scales, dataset.means))
        if codes := find_codes(numbers := margin.values * unit + origin, margin.counts):
            self._codes[name] = [_as_typed(number) for number in numbers[codes]]
            columns.discount(node, np.isin(cells, margin.values[codes]))
        low, high = find_fences(columns.margin(node))
        if (is_wild := (columns.cells[node] < low) | (columns.cells[node] > high)).any():
            rows = np.flatnonzero(is_wild)[:_MOST_LISTED].tolist()
            self._wild += [(row, name, _as_typed(cells[row] * unit + origin)) for row in rows]
            self._fences[name] = float(low * unit + origin), float(high * unit + origin)
            self._n_wild += int(dataset.weights[is_wild].sum())
            columns.discount(node, is_wild)

    def found(self) -> dict[str, Any]:
        """Give the fields of a `Reading` that say what was discounted."""
        places = {name: place for place, name in enumerate(self._dataset.columns)}
        cells = sorted(self._wild, key=lambda cell: (cell[0], places[cell[1]]))[:_MOST_LISTED]
        labels = self._dataset.index[[row for row, _, _ in cells]].tolist()
        return {
            "codes": {
                name: self._codes[name] for name in sorted(self._codes, key=places.__getitem__)
            },
            "fences": self._fences,
            "wild": tuple((label, *cell[1:]) for label, cell in zip(labels, cells, strict=True)),
            "n_wild": self._n_wild,
        }


def _as_typed(number: float) -> float:
    """Undo the rounding error of standardising."""
    rounded = float(f"{number:.10g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded


def find_codes(values: Floats, counts: Floats) -> list[int]:
    """Give the places of values such as -999 or 99 at either end, well apart from the others."""
    places, found = np.arange(len(values)), []
    for sign in (1, -1):
        ordered, sizes = sign * values[::sign], counts[::sign]
        for first in range(max(len(ordered) - 3, 2), len(ordered)):
            labels = [f"{sign * value:.8g}" for value in ordered[first:]]
            if not all(map(_CODE.fullmatch, labels)) or (labels[0][0] == "-") == (sign > 0):
                continue
            gap, rest, count = (
                ordered[first] - ordered[first - 1],
                ordered[:first],
                sizes[first:].sum(),
            )
            is_apart = gap > 1.5 * np.diff(rest[-4:]).max()
            if labels[0] == "-1":
                is_code = is_apart and count > 1 and rest[-1] < 1e-6
            elif len(labels[0]) == 1:  # only beside a short scale that is counted off
                is_scale = np.allclose(np.diff(rest), 1) and -0.5 < rest[0] < 1.5
                is_code = is_scale and gap > 2.5 and 2 < count < counts.sum() / 4
            else:
                is_code = is_apart and gap > (0.2 if count > 1 else 1) * np.ptp(rest)
            if is_code:
                found += places[::sign][first:].tolist()
                break
    return found


def find_fences(margin: Margin) -> tuple[float, float]:
    """Give the least and the greatest tame value.

    A wild one lies past where the tail would end if it went on growing as it began, and across a
    gap. So the long tail of a skewed column is tame.
    """
    n, values, scores = margin.counts.sum(), margin.values, margin.scores
    if n < _FEWEST_ROWS or len(values) < 10:
        return -np.inf, np.inf
    reach = -ndtri(_CHANCE / min(n, _FARTHEST_ROWS)) / _STEP
    low = -_last_tame(-values[::-1], -scores[::-1], reach)
    return low, _last_tame(values, scores, reach)


def _last_tame(values: Floats, scores: Floats, reach: float) -> float:
    # Where most cells are tied, the tail begins at the tie.
    start = min(max(scores[0], 0.0), max(scores[-1] - 3 * _STEP, 0.0))
    median, near, far = np.interp(start + _STEP * np.arange(3), scores, values)
    if not median < near < far:
        return float(values[-1])
    growth = np.clip((far - near) / (near - median), 1.001, 6.0)
    fence = far + (far - near) * growth * (growth ** (reach - 2) - 1) / (growth - 1)
    first = int(np.searchsorted(values, fence, side="right"))
    if first < len(values) and values[(first + len(values)) // 2] - median > _FAR * (
        fence - median
    ):
        return float(values[first - 1])
    gaps = np.diff(values[first - 1 :]) > _LEAST_GAP * (values[first - 1 : -1] - median)
    return float(values[first - 1 + gaps.argmax()] if gaps.any() else values[-1])
