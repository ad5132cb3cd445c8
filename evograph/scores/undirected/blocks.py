"""Continuous variables with their discrete neighbours, set up for Newton's method."""

import math
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Floats
from evograph.graphs.chordal import Rows, members
from evograph.scores.undirected.cliques import cell_moments
from evograph.scores.undirected.newton import Design
from evograph.scores.undirected.parts import MOST_NUMBERS, Factor, split, too_wide

__all__ = ["Block"]


class _Indicator(NamedTuple):
    """A complete set of discrete nodes at some levels, none the first."""

    cells: tuple[Any, ...]
    neighbours: int
    """The continuous nodes adjacent to the whole set."""


def _statistics(
    rows: Rows, measured: int, indicators: list[_Indicator], *, shared: bool
) -> list[tuple[int, int, int]]:
    lead = len(indicators) if shared else 1
    place = {node: number for number, node in enumerate(members(measured), lead)}
    listed = []
    for number, (_, around) in enumerate(indicators):
        gate, first = (0, number) if shared else (number, 0)
        if number:
            listed.append((gate, 0, first))
        for a in members(around):
            listed.append((gate, first, place[a]))
            if not first:
                partners = members((rows[a] | 1 << a) & around >> a << a)
                listed += [(gate, place[a], place[b]) for b in partners]
    return listed


class Block:
    """The part of a conditional Gaussian model that lies within a set of nodes.

    Attributes
    ----------
    n_params
        The parameters that involve a continuous variable.
    parameters
        The present estimates, at first those of independent standard normal variables.
    """

    def __init__(
        self,
        dataset: Dataset,
        rows: Rows,
        nodes: int,
        terms: list[tuple[int, int]],
        *,
        shared: bool,
    ) -> None:
        self.nodes = nodes
        discrete, continuous = split(dataset, nodes)
        shape = [len(dataset.levels[node]) for node in discrete]
        measured = nodes >> dataset.n_discrete << dataset.n_discrete
        indicators = [
            _Indicator(cells, around & measured)
            for term, around in terms
            if not term & ~nodes
            for cells in product(
                *[
                    range(1, count) if term >> node & 1 else [slice(None)]
                    for node, count in zip(discrete, shape, strict=True)
                ]
            )
        ]
        statistics = np.array(_statistics(rows, measured, indicators, shared=shared))
        if len(statistics) * max(len(statistics), 2 * math.prod(shape)) > MOST_NUMBERS:
            raise too_wide(dataset, nodes)
        self.n_params = len(statistics) - len(indicators) + 1
        columns = np.zeros((*shape, len(indicators)))
        for number, indicator in enumerate(indicators):
            columns[(*indicator.cells, number)] = 1
        columns = columns.reshape(-1, len(indicators))
        moments = cell_moments(dataset, nodes, shared=shared, dense=True)
        gate, a, b = statistics.T
        lead, size = len(indicators) if shared else 1, len(continuous)
        if shared:
            joint, sums = np.zeros((lead + size, lead + size)), columns.T @ moments[:, 0]
            joint[0, :lead], joint[:lead, lead:] = sums[:, 0], sums[:, 1:]
            joint[lead:, lead:] = dataset.correlation.take(continuous, 0).take(continuous, 1)
            self.design = Design(np.ones((1, 1)), columns, statistics, joint[a, b], size)
        else:
            observed = (columns[:, gate] * moments[:, a, b]).sum(axis=0)
            self.design = Design(columns, np.ones((len(columns), 1)), statistics, observed, size)
        self.parameters: Floats = -0.5 * ((gate == 0) & (a == b) & (a >= lead))

    def factor(self) -> Factor:
        """Give the fitted terms, cell by cell."""
        gates, leading, statistics, _, size = self.design
        lead = leading.shape[1]
        quadratic = np.zeros((len(gates), lead + size, lead + size))
        for (gate, a, b), value in zip(statistics, self.parameters, strict=True):
            quadratic[:, a, b] += value * gates[:, gate]
        led = (leading[:, None] @ quadratic[:, :lead])[:, 0]
        upper = quadratic[:, lead:, lead:]
        constant = (led[:, :lead] * leading).sum(axis=1)
        return Factor(self.nodes, constant, led[:, lead:], -upper - upper.transpose(0, 2, 1))
