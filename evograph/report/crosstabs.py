"""The data behind each edge, as counts on a grid. So a page is small, and holds no row."""

import math
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib.ticker import LogLocator, MaxNLocator

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Floats
from evograph.graphs.graph import Edge
from evograph.report.drawing import printable
from evograph.scores.reading import Reading

__all__ = ["crosstabs"]

_MOST_BINS = 20
_TAIL = 0.005  # the share at each end that may be drawn at the rim, so as not to squeeze the rest
_SKEWED = 0.15  # a median this low in the range asks for a logarithmic axis


class Axis(NamedTuple):
    """A column cut into ``size`` bins. Bin ``k`` is at place ``k``, and bin ``size`` is missing."""

    bins: np.ndarray[Any, np.dtype[np.uint8]]
    size: int
    ticks: list[tuple[float, str]]
    ordered: bool
    discrete: bool = False
    logarithmic: bool = False


def crosstabs(
    dataset: Dataset, reading: Reading | None, edges: Iterable[Edge]
) -> tuple[dict[Hashable, dict[str, Any]], list[list[list[int]]]]:
    """Describe the axis of each column at an edge, and count the observations of each edge.

    ``counts[i][j]`` has the source in bin ``i`` and the target in bin ``j``. The last bin of each
    holds the cells that are missing, or that the reading discounted.
    """
    edges, reading = list(edges), reading or Reading({})
    joined = {name for edge in edges for name in edge}
    axes = {
        name: (_levels if node < dataset.n_discrete else _measurements)(dataset, reading, node)
        for node, name in enumerate(dataset.names)
        if name in joined
    }
    tables = [_count(axes[a], axes[b], dataset.weights) for a, b in edges]
    return {
        name: dict(zip(Axis._fields[1:], axis[1:], strict=True)) for name, axis in axes.items()
    }, tables


def _count(first: Axis, second: Axis, weights: Floats) -> list[list[int]]:
    shape = first.size + 1, second.size + 1
    counts = np.bincount(
        np.ravel_multi_index((first.bins, second.bins), shape), weights, math.prod(shape)
    )
    table: list[list[int]] = counts.reshape(shape).astype(np.int64).tolist()
    return table


def _levels(dataset: Dataset, reading: Reading, node: int) -> Axis:
    name, levels, codes = dataset.names[node], dataset.levels[node], dataset.codes[node]
    dropped = reading.codes.get(name, ())
    kept = [code for code, level in enumerate(levels) if level not in dropped]
    ordered = (
        len(kept) == 2 or dataset.ordered[node] or reading.scales.get(name, "levels") != "levels"
    )
    rare: list[int] = []
    if len(kept) > _MOST_BINS:
        totals = np.bincount(codes + 1, dataset.weights, len(levels) + 1)[1:]
        rare = sorted(kept, key=lambda code: -totals[code])[_MOST_BINS - 1 :]
        kept = sorted(set(kept) - set(rare))
    labels = [printable(levels[code]) for code in kept] + [f"{len(rare)} others"] * bool(rare)
    places = np.full(len(levels) + 1, len(labels), np.uint8)  # the code -1 finds the last
    places[kept], places[rare] = range(len(kept)), len(kept)
    return Axis(
        places[codes], len(labels), list(enumerate(labels)), bool(ordered and not rare), True
    )


def _measurements(dataset: Dataset, reading: Reading, node: int) -> Axis:
    values = _trusted_values(dataset, reading, node)
    seen = ~np.isnan(values)
    values, weights = values[seen], dataset.weights[seen]
    low, median, high = np.quantile(
        values, [_TAIL, 0.5, 1 - _TAIL], weights=weights, method="inverted_cdf"
    )
    logarithmic = bool(
        values.min() > 0 and high > 10 * low and median - low < _SKEWED * (high - low)
    )
    if logarithmic:
        values, low, high = np.log10(values), math.log10(low), math.log10(high)
    room = (high - low) / 4 or math.inf
    low, high = max(values.min(), low - room), min(values.max(), high + room)
    if not logarithmic and high - low >= 1 and np.abs(values - values.round()).max() < 1e-6:
        # Each bin takes equally many whole numbers, or the plot would show stripes.
        low, span = round(low) - 0.5, round(high) - round(low) + 1
        size = math.ceil(span / (width := float(math.ceil(span / _MOST_BINS))))
    else:
        size, width = _MOST_BINS, (high - low) / _MOST_BINS or 1.0
    bins = np.full(len(seen), size, np.uint8)
    bins[seen] = np.clip((values - low) // width, 0, size - 1)
    high = low + size * width
    if logarithmic:
        locator = LogLocator(subs=(1, 2, 5) if high - low < 2.3 else (1,), numticks=6)
        marks = np.asarray(locator.tick_values(10**low, 10**high))
    else:
        marks = np.asarray(
            MaxNLocator(7, steps=[1, 2, 5, 10], integer=width == 1).tick_values(low, high)
        )
    places = ((np.log10(marks) if logarithmic else marks) - low) / width - 0.5
    ticks = [
        (round(place, 2), f"{mark + 0:.10g}".replace("-", "−"))
        for place, mark in zip(places.tolist(), marks.tolist(), strict=True)
        if -0.51 <= place <= size - 0.49
    ]
    return Axis(bins, size, ticks, ordered=True, logarithmic=logarithmic)


def _trusted_values(dataset: Dataset, reading: Reading, node: int) -> Floats:
    """Give a column in its own units, with NaN for the cells that the search did not use."""
    name, row = dataset.names[node], node - dataset.n_discrete
    values: Floats = dataset.values[row] * dataset.scales[row] + dataset.means[row]
    rounding = 1e-12 * np.nanmax(np.abs(values))
    low, high = reading.fences.get(name, (-math.inf, math.inf))
    discounted = (values < low - rounding) | (values > high + rounding)
    for code in reading.codes.get(name, ()):
        discounted |= np.abs(values - code) <= rounding
    values[discounted] = math.nan
    return values
