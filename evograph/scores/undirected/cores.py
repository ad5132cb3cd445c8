"""Iterative fits of the connected parts of a graph that have no closed form."""

import math
from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Floats
from evograph.foundation.masks import unpack
from evograph.graphs.chordal import (
    Rows,
    complete_sets,
    components,
    junction_tree,
    masks_of,
    members,
    neighbours_of,
)
from evograph.scores.undirected.cliques import LOG_2_PI, cell_moments, count_cells
from evograph.scores.undirected.covariance import select_covariance
from evograph.scores.undirected.newton import Design, maximise
from evograph.scores.undirected.parts import (
    MOST_NUMBERS,
    Factor,
    NoFitError,
    PartFit,
    named,
    split,
    too_wide,
)
from evograph.scores.undirected.scaling import lay_out, scale

__all__ = ["TOLERANCE", "fit_core"]

TOLERANCE = 1e-9
"""A fit has converged when a step gains less log-likelihood than this."""

_SMALL_TABLE = 256
_MOST_ROUNDS = 500


def fit_core(
    dataset: Dataset, rows: Rows, nodes: int, margin: Callable[[int], Floats], *, shared: bool
) -> PartFit:
    """Fit the subgraph on a connected set of nodes.

    The discrete variables are scaled on a junction tree. To that tree, each connected group of
    continuous variables is one more potential, on its discrete neighbours. Scaling and Newton's
    method on those groups take turns until neither gains.
    """
    discrete = nodes & (1 << dataset.n_discrete) - 1
    if not discrete:
        return _fit_gaussian(dataset, rows, nodes)
    groups = [
        group | neighbours_of(rows, group) & discrete
        for group in components(rows, nodes ^ discrete)
    ]
    if groups and count_cells(dataset, members(discrete)) <= _SMALL_TABLE:
        groups = [nodes]
    table = _Table(dataset, rows, discrete, [group & discrete for group in groups], margin)
    blocks = [_Block(dataset, rows, group, table.terms, shared=shared) for group in groups]
    likelihood = _take_turns(table, blocks, TOLERANCE / dataset.n)
    if math.isnan(likelihood):
        raise _unsettled(dataset, nodes)
    n_params = sum(block.n_params for block in blocks) + sum(
        math.prod([len(dataset.levels[node]) - 1 for node in members(term)])
        for term, _ in table.terms[1:]
    )
    return PartFit(
        dataset.n * ((nodes ^ discrete).bit_count() * LOG_2_PI - 2 * likelihood),
        n_params,
        lambda: table.factors() + [block.factor() for block in blocks],
    )


def _unsettled(dataset: Dataset, nodes: int) -> NoFitError:
    cause = (
        "the likelihood is unbounded, or nearly" if nodes >> dataset.n_discrete else "empty cells"
    )
    return NoFitError(
        f"The fit of the edges among {named(dataset, nodes)} does not converge ({cause}). "
        "There are too few rows for so many edges."
    )


def _fit_gaussian(dataset: Dataset, rows: Rows, nodes: int) -> PartFit:
    chosen = np.array(members(nodes))
    adjacent = unpack(masks_of(rows, len(rows))).take(chosen, 0).take(chosen, 1)
    chosen -= dataset.n_discrete
    observed = dataset.correlation.take(chosen, 0).take(chosen, 1)
    fitted = select_covariance(observed, adjacent, TOLERANCE / dataset.n)
    if fitted is None:
        raise _unsettled(dataset, nodes)
    size = len(chosen)
    return PartFit(
        dataset.n * (size * (1 + LOG_2_PI) + fitted.log_determinant),
        2 * size + int(np.count_nonzero(adjacent)) // 2,
        lambda: [Factor(nodes, np.zeros(1), np.zeros((1, size)), fitted.precision[None])],
    )


class _Table:
    """A log-linear model on a junction tree, with room for potentials that are set from outside."""

    def __init__(
        self,
        dataset: Dataset,
        rows: Rows,
        nodes: int,
        outside: Sequence[int],
        margin: Callable[[int], Floats],
    ) -> None:
        tree = junction_tree(rows, nodes, outside)
        sizes = [count_cells(dataset, members(clique)) for clique in tree.cliques]
        if 16 * sum(sizes) > MOST_NUMBERS:
            raise too_wide(dataset, nodes)
        self.nodes, self.terms = nodes, complete_sets(rows, nodes)
        maximal = [term for term, shared in self.terms if not shared & nodes]
        hosted = [(tree.host(term), term, -1) for term in maximal]
        hosted += [(tree.host(term), term, number) for number, term in enumerate(outside)]
        hosts, self.generators, self.owners = zip(*sorted(hosted), strict=True)
        sources = [*range(len(sizes)), *tree.parents, *hosts]
        if sum(map(sizes.__getitem__, sources)) > 2 * MOST_NUMBERS:  # these take four bytes each
            raise too_wide(dataset, nodes)
        separators = [a & tree.cliques[b] for a, b in zip(tree.cliques, tree.parents, strict=True)]
        sets = masks_of([*tree.cliques, *separators, *self.generators], dataset.n_discrete)
        self.layout = lay_out(
            sets, np.array(tree.parents), np.array(sources), dataset.cardinalities
        )
        self.observed = np.concatenate(
            [
                margin(term) if owner < 0 else -np.ones_like(margin(term))
                for term, owner in zip(self.generators, self.owners, strict=True)
            ]
        )
        self.logs, self.fitted = np.zeros((2, len(self.observed)))

    def scale(self, tolerance: float) -> float:
        """Fit the margins under the present outside potentials, and give the likelihood."""
        return scale(self.layout, self.observed, self.logs, self.fitted, tolerance)

    def cells_of(self, generator: int) -> slice:
        """Locate a generator in the flat arrays."""
        return slice(*self.layout.generator_starts[generator : generator + 2])

    def factors(self) -> list[Factor]:
        """Give the potentials that were fitted here."""
        logs = [self.logs[self.cells_of(number)] for number in range(len(self.generators))]
        return [
            Factor(term, values, np.zeros((len(values), 0)), np.zeros((1, 0, 0)))
            for term, owner, values in zip(self.generators, self.owners, logs, strict=True)
            if owner < 0
        ]


class _Block:
    """Continuous variables with their discrete neighbours, and all the parameters among them."""

    def __init__(
        self,
        dataset: Dataset,
        rows: Rows,
        nodes: int,
        terms: list[tuple[int, int]],
        *,
        shared: bool,
    ) -> None:
        self.nodes, self.shared = nodes, shared
        discrete, continuous = split(dataset, nodes)
        shape = tuple(len(dataset.levels[node]) for node in discrete)
        axis_of = {node: axis for axis, node in enumerate(discrete)}
        place = {dataset.n_discrete + node: number for number, node in enumerate(continuous)}
        measured = nodes >> dataset.n_discrete << dataset.n_discrete
        # One indicator for each complete set of discrete nodes at each of its later levels.
        indicators = [
            (axes, levels, around & measured)
            for term, around in terms
            if not term & ~nodes
            for axes in [[axis_of[node] for node in members(term)]]
            for levels in product(*[range(1, shape[axis]) for axis in axes])
        ]
        lead = len(indicators) if shared else 1
        statistics = []
        for number, (_, _, around) in enumerate(indicators):
            gate, first = (0, number) if shared else (number, 0)
            statistics += [(gate, 0, first)] if number else []
            for a in members(around):
                statistics.append((gate, first, lead + place[a]))
                if not first:
                    partners = members((rows[a] | 1 << a) & around >> a << a)
                    statistics += [(gate, lead + place[a], lead + place[b]) for b in partners]
        self.n_params = len(statistics) - len(indicators) + 1
        if len(statistics) * max(len(statistics), 2 * math.prod(shape)) > MOST_NUMBERS:
            raise too_wide(dataset, nodes)
        columns = np.zeros((*shape, len(indicators)))
        for number, (axes, levels, _) in enumerate(indicators):
            where: list[int | slice] = [slice(None)] * len(shape)
            for axis, level in zip(axes, levels, strict=True):
                where[axis] = level
            columns[(*where, number)] = 1
        self.design = self._design(dataset, columns.reshape(-1, len(indicators)), statistics)
        gate, a, b = self.design.statistics.T
        self.parameters = -0.5 * ((gate == 0) & (a == b) & (a >= lead))

    def _design(
        self, dataset: Dataset, columns: Floats, listed: list[tuple[int, int, int]]
    ) -> Design:
        continuous, statistics = split(dataset, self.nodes)[1], np.array(listed)
        moments = cell_moments(dataset, self.nodes, shared=self.shared, dense=True)
        gate, a, b = statistics.T
        if not self.shared:
            observed = (columns[:, gate] * moments[:, a, b]).sum(axis=0)
            return Design(
                columns, np.ones((len(columns), 1)), statistics, observed, len(continuous)
            )
        lead = columns.shape[1]
        joint = np.zeros((lead + len(continuous),) * 2)
        sums = columns.T @ moments[:, 0]
        joint[0, :lead], joint[:lead, lead:] = sums[:, 0], sums[:, 1:]
        joint[lead:, lead:] = dataset.correlation.take(continuous, 0).take(continuous, 1)
        return Design(np.ones((1, 1)), columns, statistics, joint[a, b], len(continuous))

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


def _take_turns(table: _Table, blocks: list[_Block], tolerance: float) -> float:
    """Give the mean log-likelihood, but for the term in pi, or NaN without convergence."""
    likelihood, previous = table.scale(tolerance), -math.inf
    if not blocks:
        return likelihood
    for _ in range(_MOST_ROUNDS):
        for number, block in enumerate(blocks):
            cells = table.cells_of(table.owners.index(number))
            with np.errstate(divide="ignore"):
                base = np.log(table.fitted[cells]) - table.logs[cells]
            point = maximise(block.design, base, block.parameters, tolerance)
            if point is None or math.isnan(likelihood):
                return math.nan
            block.parameters, table.logs[cells] = point.parameters, point.potentials
            likelihood = table.scale(tolerance)
        total = likelihood + sum(float(b.parameters @ b.design.observed) for b in blocks)
        if total - previous < tolerance or (len(blocks) == 1 and not table.nodes & ~block.nodes):
            return total
        previous = total
    return math.nan
