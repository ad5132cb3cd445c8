"""The iterative fit of a connected part that has both discrete and continuous variables."""

import math
from functools import cached_property, partial
from itertools import accumulate

import numpy as np

from evograph.foundation.arrays import Floats
from evograph.graphs.chordal import (
    JunctionTree,
    Rows,
    complete_sets,
    components,
    junction_tree,
    members,
    neighbours_of,
)
from evograph.scores.undirected.ascent.curvature import factored_curvature
from evograph.scores.undirected.ascent.newton import Ascent, Design
from evograph.scores.undirected.fits.cliques import LOG_2_PI, count_cells
from evograph.scores.undirected.fits.summaries import Summaries
from evograph.scores.undirected.fits.support import Support
from evograph.scores.undirected.parts import (
    MOST_NUMBERS,
    TOLERANCE,
    Factor,
    PartFit,
    too_wide,
    unsettled,
)

__all__ = ["MixedPart", "fit_mixed"]

_POOLED_ROUNDS = 4
_MANY_CELLS, _ROUGH_TOLERANCE = 1 << 15, 2e-3
_EMPTY = -100.0  # the log weight of a cell in an empty margin


def fit_mixed(
    summaries: Summaries, rows: Rows, nodes: int, *, shared: bool, rough: bool = False
) -> PartFit:
    """Fit the subgraph on a connected set of nodes, or raise `NoFitError`.

    A ``rough`` fit of a large table leaves out the last digits, which take most of the time.
    """
    dataset, part = summaries.dataset, MixedPart(summaries, rows, nodes, shared=shared)
    ascent = part.climb(rough=rough)
    fit, parameters = len(part.continuous) * LOG_2_PI - 2 * ascent.likelihood, ascent.parameters
    return PartFit(dataset.n * fit, len(parameters), lambda: part.factors(parameters))


class MixedPart:
    """The statistics of a subgraph. A *term* is a complete set of its discrete nodes.

    Attributes
    ----------
    spans
        The numbers of each term's indicators.
    blocks
        Each term and up to two continuous nodes, whose product with any indicator is a statistic.
    """

    def __init__(self, summaries: Summaries, rows: Rows, nodes: int, *, shared: bool) -> None:
        self.summaries, self.dataset = summaries, summaries.dataset
        self.rows, self.shared = rows, shared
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
        self.spans = {
            term: range(end - size, end)
            for (term, _), size, end in zip(self.terms, sizes, ends, strict=True)
        }
        self.blocks = self._list_blocks()
        n_params = sum([len(self.spans[term]) for term, _ in self.blocks])
        if n_params**2 > MOST_NUMBERS or (not shared and cells * ends[-1] > MOST_NUMBERS):
            raise too_wide(self.dataset, nodes)
        self.design = self._design(ends[-1])

    def _list_blocks(self) -> list[tuple[int, tuple[int, ...]]]:
        blocks: list[tuple[int, tuple[int, ...]]] = [(term, ()) for term, _ in self.terms[1:]]
        for term, around in self.terms:
            measured = around & self.nodes & ~self.discrete
            if measured and not self.shared and self.summaries.has_lone_row(term):
                raise unsettled(self.dataset, self.nodes)  # its variance would shrink without end
            for a in members(measured):
                blocks.append((term, (a,)))
                if not (self.shared and term):
                    partners = members((self.rows[a] | 1 << a) & measured >> a << a)
                    blocks += [(term, (a, b)) for b in partners]
        return blocks

    def _design(self, n_indicators: int) -> Design:
        place = {node: number for number, node in enumerate(self.continuous, n_indicators)}
        statistics: list[int] = []
        observed: list[float] = []
        for term, multiplied in self.blocks:
            observed += self.summaries.means(term, multiplied)
            for number in self.spans[term]:
                if len(multiplied) == 2:
                    statistics += number, place[multiplied[0]], place[multiplied[1]]
                elif multiplied:
                    statistics += 0, number, place[multiplied[0]]
                else:
                    statistics += 0, 0, number
        indicators = np.concatenate([self.summaries.indicators(term) for term, _ in self.terms])
        return Design(indicators, np.array(statistics).reshape(-1, 3), np.array(observed))

    @cached_property
    def sparse_margins(self) -> list[tuple[int, Floats]]:
        """The maximal terms that have empty cells, each with its margin."""
        margins = [
            (term, self.summaries.margin(term))
            for term, around in self.terms
            if not around & self.discrete
        ]
        return [(term, shares) for term, shares in margins if not shares.all()]

    def _uniform(self) -> Floats:
        """Give the parameters of equal cells and standard normal variables."""
        gate, a, b = self.design.statistics.T
        return np.where((a == b) & (gate == 0), -0.5, 0.0)

    def _independence(self) -> Floats:
        """Give the parameters of independent variables."""
        start = self._uniform()
        for node in members(self.discrete):
            first, *others = self.summaries.margin(1 << node).tolist()
            for number, share in zip(self.spans[1 << node], others, strict=True):
                start[number - 1] = math.log(share / first)
        return start

    def _without_empty_cells(self) -> Floats:
        """Give parameters that leave no weight in the empty margins."""
        start = self._uniform()
        for term, shares in self.sparse_margins:
            logs = _EMPTY * (shares == 0).reshape(self.summaries.shape(term))
            for axis in range(logs.ndim):
                np.moveaxis(logs, axis, 0)[1:] -= logs.take(0, axis)
            for inner, span in self.spans.items():
                if inner and not inner & ~term:
                    at = [slice(1, None) if inner >> node & 1 else 0 for node in members(term)]
                    start[span.start - 1 : span.stop - 1] += logs[*at].ravel()
        return start

    @cached_property
    def _support(self) -> Support:
        return Support(self.summaries, self.discrete, self.design)

    def curvature(self, ascent: Ascent, turn: int) -> Floats:
        """Give a factor of minus the Hessian, for a round of an ascent."""
        design, (cells, shares, slack) = self.design, self._support.cells(ascent, turn)
        # A covariance matrix for each cell saves half the passes, but may cost more than they.
        costly = len(cells) * len(design.observed) > 20 * ascent.tree.starts[-1] + 1000
        pooled = self.shared or (costly and turn < _POOLED_ROUNDS)
        return factored_curvature(
            design.statistics, ascent.parameters, cells, shares, pooled=pooled, slack=slack
        )

    def climb(self, *, rough: bool) -> Ascent:
        """Find the maximum of the likelihood."""
        dataset, design, tree = self.dataset, self.design, self.tree
        if self._support.is_whole:
            tree = JunctionTree([self.discrete], [0], dict.fromkeys(members(self.discrete), 0))
        groups = np.zeros(len(self.continuous), np.int64)
        borders = [] if self.shared else self.borders
        if len(borders) > 1:
            number_of = {node: n for n, group in enumerate(self.groups) for node in members(group)}
            groups[:] = [number_of[node] for node in self.continuous]
        ascent = Ascent(design, tree, dataset.cardinalities, groups, borders)
        if self.sparse_margins:
            ascent.rule_out(self._without_empty_cells())
        ascent.start_at(self._independence())
        is_large = rough and ascent.tree.starts[-1] > _MANY_CELLS
        if not ascent.reach_top(
            partial(self.curvature, ascent),
            (_ROUGH_TOLERANCE if is_large else TOLERANCE) / dataset.n,
        ):
            raise unsettled(dataset, self.nodes)
        return ascent

    def factors(self, parameters: Floats) -> list[Factor]:
        """Give the fitted density, with a factor for each term."""
        factors, sparse = {}, dict(self.sparse_margins)
        for term, around in self.terms:
            measured = around & self.nodes & ~self.discrete
            n_cells, size = count_cells(self.dataset, members(term)), measured.bit_count()
            constant = (
                np.where(sparse[term] > 0, 0, -np.inf) if term in sparse else np.zeros(n_cells)
            )
            precision = np.zeros((1 if self.shared else n_cells, size, size))
            factors[term] = Factor(term | measured, constant, np.zeros((n_cells, size)), precision)
        ends = accumulate(len(self.spans[term]) for term, _ in self.blocks)
        for (term, multiplied), end in zip(self.blocks, ends, strict=True):
            nodes, constant, linear, precision = factors[term]
            values = parameters[end - len(self.spans[term]) : end]
            shape = self.summaries.shape(term)
            levels = self.summaries.indicators(term)[:, list(members(term))]
            cells = np.ravel_multi_index(tuple(levels.T), shape) if term else [0]
            at = [members(nodes ^ term).index(node) for node in multiplied]
            if len(at) == 2:
                precision[cells, at[0], at[1]] -= values
                precision[cells, at[1], at[0]] -= values
            else:
                (linear if at else constant)[cells, *at] += values
        return list(factors.values())
