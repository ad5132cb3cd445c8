"""The iterative fit of a connected part that has both discrete and continuous variables."""

import math
from functools import cached_property
from itertools import accumulate

import numpy as np

from evograph.foundation.arrays import Codes, Floats, Ints
from evograph.foundation.compiled import kernel
from evograph.graphs.chordal import (
    JunctionTree,
    Rows,
    complete_sets,
    components,
    junction_tree,
    members,
    neighbours_of,
)
from evograph.scores.undirected.cliques import LOG_2_PI, count_cells
from evograph.scores.undirected.curvature import factored_curvature
from evograph.scores.undirected.newton import Ascent, Design
from evograph.scores.undirected.parts import (
    MOST_NUMBERS,
    TOLERANCE,
    Factor,
    PartFit,
    too_wide,
    unsettled,
)
from evograph.scores.undirected.summaries import Summaries

__all__ = ["fit_mixed"]

_SMALL_TABLE = 256
_FEW_COVARIANCES = 16
_ROUGH_ROUNDS = 4
_EMPTY = -300.0  # the log weight of a cell in an empty margin


def fit_mixed(summaries: Summaries, rows: Rows, nodes: int, *, shared: bool) -> PartFit:
    """Fit the subgraph on a connected set of nodes, or raise `NoFitError`."""
    dataset, part = summaries.dataset, _Part(summaries, rows, nodes, shared=shared)
    n_cells, n_params = count_cells(dataset, members(part.discrete)), len(part.design.observed)
    ascent = None if n_cells <= _SMALL_TABLE else part.climb(whole=False)
    if ascent is None and (n_cells <= _SMALL_TABLE or 8 * n_cells * n_params <= MOST_NUMBERS):
        ascent = part.climb(whole=True)
    if ascent is None:
        raise unsettled(dataset, nodes)
    fit, parameters = len(part.continuous) * LOG_2_PI - 2 * ascent.likelihood, ascent.parameters
    return PartFit(dataset.n * fit, n_params, lambda: part.factors(parameters))


@kernel
def _indicate(indicators: Ints, codes: Codes) -> Floats:
    """Give the value of each indicator in each of some cells."""
    values = np.ones((codes.shape[1], len(indicators)))
    for number in range(len(indicators)):
        for node in range(len(codes)):
            level = indicators[number, node]
            if level:
                for cell in range(len(values)):
                    values[cell, number] *= codes[node, cell] == level
    return values


class _Part:
    """The statistics of a subgraph. A *term* is a complete set of its discrete nodes."""

    def __init__(self, summaries: Summaries, rows: Rows, nodes: int, *, shared: bool) -> None:
        self.summaries, self.dataset, self.rows, self.shared = (
            summaries,
            summaries.dataset,
            rows,
            shared,
        )
        self.nodes, self.discrete = nodes, nodes & (1 << self.dataset.n_discrete) - 1
        self.continuous = members(nodes ^ self.discrete)
        self.groups = list(components(rows, nodes ^ self.discrete))
        self.borders = [neighbours_of(rows, group) & self.discrete for group in self.groups]
        self.tree = junction_tree(rows, self.discrete, self.borders)
        cells = sum(count_cells(self.dataset, members(clique)) for clique in self.tree.cliques)
        if 4 * cells > MOST_NUMBERS:
            raise too_wide(self.dataset, nodes)
        self.terms = complete_sets(rows, self.discrete)
        sizes = [summaries.count_indicators(term) for term, _ in self.terms]
        ends = list(accumulate(sizes))
        # The numbers of each term's indicators, and the products that these multiply.
        self.spans = {
            term: range(end - size, end)
            for (term, _), size, end in zip(self.terms, sizes, ends, strict=True)
        }
        self.blocks: list[tuple[int, tuple[int, ...]]] = [(term, ()) for term, _ in self.terms[1:]]
        for term, around in self.terms:
            measured = around & nodes & ~self.discrete
            for a in members(measured):
                self.blocks.append((term, (a,)))
                if not (shared and term):
                    partners = members((rows[a] | 1 << a) & measured >> a << a)
                    self.blocks += [(term, (a, b)) for b in partners]
        n_params = sum([len(self.spans[term]) for term, _ in self.blocks])
        if n_params**2 > MOST_NUMBERS or (not shared and cells * ends[-1] > MOST_NUMBERS):
            raise too_wide(self.dataset, nodes)
        self.design = self._design(ends[-1])

    def _design(self, n_indicators: int) -> Design:
        place = {node: number for number, node in enumerate(self.continuous, n_indicators)}
        statistics: list[int] = []
        observed: list[float] = []
        for term, multiplied in self.blocks:
            observed += self.summaries.means(term, multiplied)
            for number in self.spans[term]:
                if len(multiplied) == 2:
                    statistics += number, place[multiplied[0]], place[multiplied[1]]
                else:
                    statistics += (
                        (0, number, place[multiplied[0]]) if multiplied else (0, 0, number)
                    )
        indicators = np.concatenate([self.summaries.indicators(term) for term, _ in self.terms])
        return Design(indicators, np.array(statistics).reshape(-1, 3), np.array(observed))

    @cached_property
    def _gaps(self) -> list[tuple[int, Floats]]:
        """The maximal terms that have empty cells, each with its margin."""
        margins = [
            (term, self.summaries.margin(term))
            for term, around in self.terms
            if not around & self.discrete
        ]
        return [(term, shares) for term, shares in margins if not shares.all()]

    def _independence(self) -> Floats:
        """Give the parameters of independent variables, but with no weight in empty margins."""
        gate, a, b = self.design.statistics.T
        start = -0.5 * ((a == b) & (gate == 0))
        for node in members(self.discrete):
            first, *others = self.summaries.margin(1 << node).tolist()
            for number, share in zip(self.spans[1 << node], others, strict=True):
                start[number - 1] = math.log(share / first)
        for term, shares in self._gaps:
            logs = _EMPTY * (shares == 0).reshape(self.summaries.shape(term))
            for axis in range(logs.ndim):
                np.moveaxis(logs, axis, 0)[1:] -= logs.take(0, axis)
            for inner, span in self.spans.items():
                if inner and not inner & ~term:
                    at = [slice(1, None) if inner >> node & 1 else 0 for node in members(term)]
                    start[span.start - 1 : span.stop - 1] += logs[*at].ravel()
        return np.asarray(start, np.float64)

    def climb(self, *, whole: bool) -> Ascent | None:
        """Fit, with Hessians from the ``whole`` table or else from its occupied cells."""
        dataset, design, own = self.dataset, self.design, list(members(self.discrete))
        groups, tree = np.zeros(len(self.continuous), np.int64), self.tree
        if not self.shared:
            number_of = {node: n for n, group in enumerate(self.groups) for node in members(group)}
            groups[:] = [number_of[node] for node in self.continuous]
        if whole:
            tree = JunctionTree([self.discrete], [0], dict.fromkeys(own, 0))
            shape = self.summaries.shape(self.discrete)
            codes = np.zeros((dataset.n_discrete, math.prod(shape)), dataset.codes.dtype)
            codes[own] = np.indices(shape).reshape(len(own), -1)
        else:
            rows, shares = self.summaries.occupied(self.discrete)
            some = slice(None, None, 1 + 8 * len(rows) * len(design.observed) // MOST_NUMBERS)
            codes, shares = dataset.codes.take(rows[some], 1), shares[some] / shares[some].sum()
        cells = _indicate(design.indicators, codes)
        ascent = Ascent(
            design, tree, dataset.cardinalities, groups, [] if self.shared else self.borders
        )

        def curvature(turn: int) -> Floats:
            pooled = self.shared or (len(cells) > _FEW_COVARIANCES and turn < _ROUGH_ROUNDS)
            weights, slack = (ascent.shares(), 0.0) if whole else (shares, 0.1 / dataset.n)
            return factored_curvature(
                design.statistics, ascent.parameters, cells, weights, pooled=pooled, slack=slack
            )

        ascent.start_at(self._independence())
        return ascent if ascent.reach_top(curvature, TOLERANCE / dataset.n) else None

    def factors(self, parameters: Floats) -> list[Factor]:
        """Give the fitted density, with a factor for each term."""
        factors, gaps = {}, dict(self._gaps)
        for term, around in self.terms:
            measured = around & self.nodes & ~self.discrete
            n_cells, size = count_cells(self.dataset, members(term)), measured.bit_count()
            constant = np.where(gaps[term] > 0, 0, -np.inf) if term in gaps else np.zeros(n_cells)
            precision = np.zeros((1 if self.shared else n_cells, size, size))
            factors[term] = Factor(term | measured, constant, np.zeros((n_cells, size)), precision)
        ends = accumulate(len(self.spans[term]) for term, _ in self.blocks)
        for (term, multiplied), end in zip(self.blocks, ends, strict=True):
            nodes, constant, linear, precision = factors[term]
            values, shape = (
                parameters[end - len(self.spans[term]) : end],
                self.summaries.shape(term),
            )
            levels = self.summaries.indicators(term)[:, list(members(term))]
            cells = np.ravel_multi_index(tuple(levels.T), shape) if term else [0]
            at = [members(nodes ^ term).index(node) for node in multiplied]
            if len(at) == 2:
                precision[cells, at[0], at[1]] -= values
                precision[cells, at[1], at[0]] -= values
            else:
                (linear if at else constant)[cells, *at] += values
        return list(factors.values())
