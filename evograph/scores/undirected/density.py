"""A fitted density, put together from its factors in the data's own units."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Floats
from evograph.graphs.chordal import Rows, complete_sets, members
from evograph.scores.undirected.fits.cliques import count_cells
from evograph.scores.undirected.parts import Factor, split

__all__ = ["canonical_parameters", "joint_factor"]


def _shape(dataset: Dataset, nodes: int) -> tuple[int, ...]:
    return tuple(len(dataset.levels[node]) for node in split(dataset, nodes)[0])


def joint_factor(dataset: Dataset, factors: Iterable[tuple[int, Factor]], groups: int) -> Factor:
    """Add up signed factors over the whole table, with a precision for each of ``groups``."""
    everything = (1 << len(dataset.names)) - 1
    shape, size = _shape(dataset, everything), len(dataset.names) - dataset.n_discrete
    n_cells = count_cells(dataset, range(dataset.n_discrete))
    constant, linear = np.zeros(n_cells), np.zeros((n_cells, size))
    precision = np.zeros((groups, size, size))
    for sign, factor in factors:
        spread = [count if factor.nodes >> node & 1 else 1 for node, count in enumerate(shape)]
        cells = np.broadcast_to(np.arange(len(factor.constant)).reshape(spread), shape).ravel()
        own = np.array(split(dataset, factor.nodes)[1], np.int64)
        # A cell that is empty in a separator is empty in its clique too.
        constant += np.where(factor.constant > -np.inf, sign * factor.constant, -np.inf)[cells]
        linear[:, own] += sign * factor.linear[cells]
        varies = len(factor.precision) > 1
        precision[:, own[:, None], own] += sign * factor.precision[cells if varies else [0]]
    return Factor(everything, constant, linear, precision)


def _in_own_units(dataset: Dataset, factor: Factor) -> Factor:
    own = list(split(dataset, factor.nodes)[1])
    means, scales = dataset.means[own], dataset.scales[own]
    precision, linear = factor.precision / np.outer(scales, scales), factor.linear / scales
    shift = np.nan_to_num(linear @ means + precision @ means @ means / 2)
    return Factor(factor.nodes, factor.constant - shift, linear + precision @ means, precision)


def _contrasts(values: Floats, shape: tuple[int, ...]) -> Floats:
    """Turn a value for each cell into interactions, with each first level as the baseline."""
    table = np.zeros((int(np.prod(shape)), *values.shape[1:]))
    table += values
    table = table.reshape(shape + values.shape[1:])
    for axis in range(len(shape)):
        levels = np.moveaxis(table, axis, 0)
        levels[1:] -= levels[0]
    return table


def canonical_parameters(
    dataset: Dataset, rows: Rows, factors: Iterable[tuple[int, Factor]], *, shared: bool
) -> pd.DataFrame:
    """List the free parameters of the density that signed factors add up to."""
    # Each key is the continuous nodes of a term, its discrete nodes and their levels.
    estimates: dict[tuple[tuple[int, ...], ...], float] = defaultdict(float)
    discrete = (1 << dataset.n_discrete) - 1
    for sign, factor in factors:
        shape, nodes = _shape(dataset, factor.nodes), members(factor.nodes)
        place = {node: number for number, node in enumerate(nodes[len(shape) :])}
        with np.errstate(invalid="ignore"):
            tables = [_contrasts(part, shape) for part in _in_own_units(dataset, factor)[1:]]
        for term, around in complete_sets(rows, factor.nodes & discrete):
            measured = members(around & factor.nodes & ~discrete)
            products: list[tuple[int, ...]] = [()] if term else []
            products += [(node,) for node in measured]
            if not (shared and term):
                pairs = combinations_with_replacement(measured, 2)
                products += [(a, b) for a, b in pairs if a == b or rows[a] >> b & 1]
            spans = [
                range(1, count) if term >> node & 1 else [0]
                for node, count in zip(nodes, shape, strict=False)
            ]
            for cell, multiplied in product(product(*spans), products):
                value = tables[len(multiplied)][(*cell, *[place[node] for node in multiplied])]
                key = multiplied, members(term), tuple(filter(None, cell))
                estimates[key] += sign * float(value)
    column = {name: number for number, name in enumerate(dataset.columns)}
    listed = []
    for (multiplied, nodes, cell), estimate in estimates.items():
        at = sorted(zip(nodes, cell, strict=True), key=lambda pair: column[dataset.names[pair[0]]])
        names = [dataset.names[node] for node, _ in at]
        names += sorted((dataset.names[node] for node in multiplied), key=column.__getitem__)
        order = len(multiplied), len(names), [column[name] for name in names], [i for _, i in at]
        kind = ("log-linear", "linear", "precision")[len(multiplied)]
        levels = ":".join(str(dataset.levels[node][level]) for node, level in at)
        listed.append((order, (kind, ":".join(map(str, names)), levels, estimate)))
    return pd.DataFrame(
        [row for _, row in sorted(listed)], columns=["kind", "term", "levels", "estimate"]
    )
