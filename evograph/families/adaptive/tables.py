"""For discrete columns alone: whether effects add up or need whole tables, and filling those."""

import copy
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, xlogy

from evograph.data.dataset import Dataset
from evograph.families.adaptive.columns import Columns
from evograph.families.adaptive.design import filled_places
from evograph.foundation.arrays import Bools, Floats, Ints
from evograph.foundation.overtime import is_overtime
from evograph.scores.reading import Scale

__all__ = ["DagFit", "fit_dag", "redraw_unknown", "tabulated"]

_MOST_NUMBERS = 4_000_000
_N_SWEEPS = 6


def tabulated(columns: Columns) -> Dataset:
    """Give the columns' rows as a complete data set, with unknown cells borrowed for a start."""
    dataset, nodes = copy.copy(columns.dataset), range(len(columns))
    vars(dataset).pop("fingerprint", None)
    dataset.codes = np.array([filled_places(columns, node) for node in nodes], np.int32)
    dataset.levels = tuple(
        tuple(levels[int(code)] for code in columns.margin(node).values)
        for node, levels in enumerate(dataset.levels)
    )
    dataset.weights, dataset.n, dataset.measurements = columns.weights, round(columns.n), None
    dataset.values, dataset.index = np.empty((0, len(columns.weights))), columns.index
    return dataset


class DagFit(NamedTuple):
    """A DAG's BIC with a price for each edge, its -2 log-likelihood, and the parameters in use."""

    score: float
    fit: float
    n_used: int


def fit_dag(
    table: Dataset, parents: Bools, columns: Columns, scales: Sequence[Scale] | None
) -> DagFit:
    """Fit a DAG with additive log odds on these scales, or without scales with tables."""
    price, total, n_used = 2 * math.log(len(parents)) * int(parents.sum()), 0.0, 0
    levels = table.cardinalities
    for node, row in enumerate(parents):
        family = np.flatnonzero(row).tolist()
        keys = np.zeros(len(table.weights), np.int64)
        for parent in family:
            keys = np.unique(keys * levels[parent] + table.codes[parent], return_inverse=True)[1]
        cells = keys * levels[node] + table.codes[node]
        shape = int(keys.max()) + 1, int(levels[node])
        counts = np.bincount(cells, table.weights, math.prod(shape)).reshape(shape)
        fit = -2 * float(xlogy(counts, counts / counts.sum(axis=1)[:, None]).sum())
        n_params = math.prod(levels[family].tolist()) * (int(levels[node]) - 1)
        used = shape[0] * (shape[1] - 1)
        if scales is not None and len(family) and not is_overtime():
            rows = np.empty(len(counts), np.int64)
            rows[keys] = np.arange(len(keys))
            given = [_coding(columns, scales, each)[table.codes[each, rows]] for each in family]
            coding, effects = _coding(columns, scales, node), np.hstack(given)
            if counts.size * (size := coding.shape[1] * effects.shape[1]) < _MOST_NUMBERS:
                fit = _fit_additive(counts, coding, effects)
                n_params = used = size + shape[1] - 1
        price, total, n_used = price + n_params * math.log(table.n), total + fit, n_used + used
    return DagFit(total + price, total, n_used)


def _coding(columns: Columns, scales: Sequence[Scale], node: int) -> Floats:
    scores = columns.margin(node).scores
    return np.eye(len(scores))[:, 1:] if scales[node] == "levels" else scores[:, None]


def _fit_additive(counts: Floats, coding: Floats, effects: Floats) -> float:
    """Give -2 log-likelihood where a level's log odds are its coding times a sum of effects."""
    n_cells, n_levels = counts.shape
    slopes = (coding[None, :, :, None] * effects[:, None, None]).reshape(n_cells, n_levels, -1)
    design = np.concatenate([np.tile(np.eye(n_levels), (n_cells, 1, 1)), slopes], axis=2)
    step = np.pad(np.log(counts.sum(axis=0) + 0.1), (0, slopes.shape[2]))
    parameters, fit, totals = 0 * step, math.inf, counts.sum(axis=1)[:, None]
    for _ in range(40):
        logs = log_softmax(design @ (parameters + step), axis=1)
        if (tried := -2 * float((counts * logs).sum())) > fit + 1e-6:
            step /= 2
            continue
        if tried > fit - 0.1:
            return tried
        parameters, fit, chances = parameters + step, tried, np.exp(logs)
        centred = (design - chances[:, None] @ design).reshape(counts.size, -1)
        information = centred.T * (totals * chances).ravel() @ centred
        information.flat[:: len(step) + 1] += 1e-6
        step = np.linalg.solve(information, counts.ravel() @ centred)
    return fit


def redraw_unknown(table: Dataset, columns: Columns, parents: Bools) -> None:
    """Draw the unknown cells in place, by Gibbs sweeps under a DAG's tables (stochastic EM)."""
    codes, levels, rng = table.codes, table.cardinalities, np.random.default_rng(0)
    families = [np.append(np.flatnonzero(row), node) for node, row in enumerate(parents)]
    unknown = [np.flatnonzero(np.isnan(columns.values(node))) for node in range(len(columns))]
    for _ in range(_N_SWEEPS):
        if is_overtime():
            return
        logs = [_log_chances(table, family) for family in families]
        for node, rows in enumerate(unknown):
            if not len(rows):
                continue
            odds = rng.gumbel(size=(levels[node], len(rows)))
            for child in (node, *np.flatnonzero(parents[:, node])):
                every = np.arange(levels[node])[:, None]
                odds += logs[child][
                    tuple(every if each == node else codes[each, rows] for each in families[child])
                ]
            codes[node, rows] = odds.argmax(axis=0)


def _log_chances(table: Dataset, family: Ints) -> Floats:
    shape = table.cardinalities[family]
    cells = np.ravel_multi_index(tuple(table.codes[family]), shape)
    counts = np.bincount(cells, table.weights, shape.prod()).reshape(shape) + 0.1
    return np.asarray(np.log(counts / counts.sum(axis=-1, keepdims=True)))
