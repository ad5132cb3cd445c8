"""A signed strength for each edge that means the same in every family."""

import math
from collections.abc import Sequence

import numpy as np

from evograph.families.adaptive.columns import Columns
from evograph.families.adaptive.design import lines_of
from evograph.foundation.arrays import Floats, Masks
from evograph.numerics.masks import unpack
from evograph.scores.score import Score

__all__ = ["strengths"]

_RIDGE = 1e-9


def strengths(score: Score, masks: Masks, arcs: Sequence[tuple[int, int]]) -> Floats:
    """Give each arc's partial correlation of normal scores, given its child's other parents.

    It is NaN if either end has more than two levels and no order. Missing cells leave their rows
    out of that child's regression.
    """
    dataset, reading, parents = score.source, score.reading, unpack(masks)
    size = len(dataset.names)
    has_order = np.ones(size, np.bool_)
    has_order[: dataset.n_discrete] = [
        len(levels) == 2 or (reading.scales[name] != "levels" if reading else order is not False)
        for name, order, levels in zip(dataset.names, dataset.ordered, dataset.levels, strict=False)
    ]
    rows = Columns.as_read(dataset, reading).sample() if dataset.has_rows else None
    lines = [
        lines_of(rows, node, "ranks" if has_order[node] else "levels") if rows else np.empty((1, 0))
        for node in range(size)
    ]
    found: dict[tuple[int, int], float] = {}
    for child in {child for parent, child in arcs if has_order[parent] and has_order[child]}:
        nodes = [child, *np.flatnonzero(parents[child]).tolist()]
        if rows is None:
            covariance = dataset.correlation[np.ix_(nodes, nodes)]
        else:
            complete = ~np.isnan([rows.values(node) for node in nodes]).any(axis=0)
            cells = np.vstack([lines[node] for node in nodes])[:, complete]
            if cells.shape[1] <= len(cells):
                continue
            covariance = np.cov(cells)
        precision = np.linalg.inv(covariance + _RIDGE * np.eye(len(covariance)))
        partials = -precision[0] / np.sqrt(precision[0, 0] * precision.diagonal())
        places = np.cumsum([len(lines[node]) for node in nodes])
        for parent, place in zip(nodes[1:], places, strict=False):
            found[parent, child] = partials[place] if has_order[parent] else math.nan
    return np.array([found.get(arc, math.nan) for arc in arcs], np.float64)
