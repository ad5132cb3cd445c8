"""Iterative fits of the connected parts of a graph that have no closed form."""

import math
from collections.abc import Callable, Sequence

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
from evograph.scores.undirected.blocks import Block
from evograph.scores.undirected.cliques import LOG_2_PI, count_cells
from evograph.scores.undirected.covariance import select_covariance
from evograph.scores.undirected.newton import maximise
from evograph.scores.undirected.parts import (
    MOST_NUMBERS,
    Factor,
    NoFitError,
    PartFit,
    named,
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
    blocks = [Block(dataset, rows, group, table.terms, shared=shared) for group in groups]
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
    cause = "There are too few rows for so many edges."
    if nodes >> dataset.n_discrete:
        cause = (
            "The likelihood is unbounded, or all but: there are too few rows for so many edges, or "
            "a column is almost a function of others."
        )
    return NoFitError(
        f"The fit of the edges among {named(dataset, nodes)} does not converge. {cause}"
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


def _take_turns(table: _Table, blocks: list[Block], tolerance: float) -> float:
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
