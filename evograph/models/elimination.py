"""An undirected model's density, rewritten exactly as a product of conditional distributions."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from evograph.data.dataset import Dataset
from evograph.families.conditional.distribution import CellRegressions
from evograph.families.discrete.distribution import Configurations, ProbabilityTable
from evograph.families.gaussian.distribution import Basis, LinearGaussian
from evograph.foundation.arrays import Floats
from evograph.graphs.chordal import Rows, members
from evograph.models.mechanisms import Mechanism, in_causal_order
from evograph.models.variables import Variable
from evograph.scores.dag.distribution import Distribution
from evograph.scores.undirected.parts import MOST_NUMBERS, Factor, split, too_wide

__all__ = ["as_mechanisms", "eliminations"]


def eliminations(rows: Rows, first: int = 0) -> Iterator[tuple[int, int]]:
    """Yield each node with its neighbours that are left, which its going joins to each other.

    The nodes from ``first`` on go before the others. A chordal graph gains no edge by it.
    """
    left = list(rows)

    def missing_edges(node: int) -> int:
        return sum((left[node] & ~left[other]).bit_count() - 1 for other in members(left[node]))

    costs = {node: missing_edges(node) for node in range(len(left))}
    while costs:
        node = min(costs, key=lambda v: (v < first, costs[v], -v))
        del costs[node]
        yield node, (around := left[node])
        for other in members(around):
            left[other] = (left[other] | around) & ~(1 << other | 1 << node)
        costs |= {other: missing_edges(other) for other in members(around)}


def as_mechanisms(
    dataset: Dataset, rows: Rows, signed: Iterable[tuple[int, Factor]]
) -> list[Mechanism]:
    """Integrate out the continuous variables one by one, and then sum out the discrete ones."""
    factors = [part for sign, factor in signed for part in _parts(dataset, rows, sign, factor)]
    scopes = [0] * len(rows)
    for factor in factors:
        for node in members(factor.nodes):
            scopes[node] |= factor.nodes & ~(1 << node)
    variables = Variable.all_of(dataset)
    parts: list[tuple[Variable, Sequence[Hashable], Distribution]] = []
    for node, around in eliminations(tuple(scopes), dataset.n_discrete):
        joint = _joined(dataset, [f for f in factors if f.nodes >> node & 1], around | 1 << node)
        parents = [variables[parent] for parent in members(around)]
        eliminate = _sum_out if node < dataset.n_discrete else _integrate_out
        distribution, rest = eliminate(dataset, joint, node, parents)
        factors = [*(factor for factor in factors if not factor.nodes >> node & 1), rest]
        parts.append((variables[node], [parent.name for parent in parents], distribution))
    return in_causal_order(parts)


def _parts(dataset: Dataset, rows: Rows, sign: int, factor: Factor) -> Iterator[Factor]:
    """Yield a factor with its sign taken in. A purely continuous one comes edge by edge."""
    # A cell that is empty in a separator is empty in its clique too.
    constant = np.where(factor.constant > -np.inf, sign * factor.constant, -np.inf)
    linear, precision = sign * np.nan_to_num(factor.linear), sign * np.nan_to_num(factor.precision)
    if split(dataset, factor.nodes)[0]:
        yield Factor(factor.nodes, constant, linear, precision)
        return
    nodes, zero = list(enumerate(members(factor.nodes))), np.zeros(1)
    for i, node in nodes:
        yield Factor(1 << node, zero, linear[:, [i]], precision[:, i, i, None, None])
    for (i, a), (j, b) in combinations(nodes, 2):
        if rows[a] >> b & 1:
            block = precision[:, i, j, None, None] * (1 - np.eye(2))
            yield Factor(1 << a | 1 << b, zero, np.zeros((1, 2)), block)


def _joined(dataset: Dataset, factors: Iterable[Factor], nodes: int) -> Factor:
    """Add up factors over all the cells of some nodes."""
    discrete, measured = split(dataset, nodes)
    shape, size = [len(dataset.levels[node]) for node in discrete], len(measured)
    if (n_cells := math.prod(shape)) * (size + 1) ** 2 > MOST_NUMBERS >> 5 * bool(shape):
        raise too_wide(dataset, nodes)
    constant, linear = np.zeros(n_cells), np.zeros((n_cells, size))
    precision = np.zeros((n_cells, size, size))
    for factor in factors:
        spread = [k if factor.nodes >> v & 1 else 1 for v, k in zip(discrete, shape, strict=True)]
        cells = np.broadcast_to(np.arange(len(factor.constant)).reshape(spread), shape).ravel()
        own = np.searchsorted(measured, split(dataset, factor.nodes)[1])
        constant += factor.constant[cells]
        linear[:, own] += factor.linear[cells]
        varies = len(factor.precision) > 1
        precision[:, own[:, None], own] += factor.precision[cells if varies else [0]]
    return Factor(nodes, constant, linear, precision)


def _sum_out(
    dataset: Dataset, joint: Factor, node: int, parents: Sequence[Variable]
) -> tuple[Distribution, Factor]:
    nodes, levels = members(joint.nodes), dataset.levels[node]
    logs = joint.constant.reshape([len(dataset.levels[each]) for each in nodes])
    logs = np.moveaxis(logs, nodes.index(node), -1).reshape(-1, len(levels))
    totals = np.logaddexp.reduce(logs, axis=1)
    shares, possible = np.full(logs.shape, 1 / len(levels)), totals > -np.inf
    shares[possible] = np.exp(logs[possible] - totals[possible, None])
    found, given = Configurations.every([(parent.name, parent.levels) for parent in parents])
    rest = Factor(joint.nodes ^ 1 << node, totals, np.zeros((len(totals), 0)), np.zeros((1, 0, 0)))
    return ProbabilityTable(found, shares, given=given, levels=levels), rest


def _integrate_out(
    dataset: Dataset, joint: Factor, node: int, parents: Sequence[Variable]
) -> tuple[Distribution, Factor]:
    measured = np.array(split(dataset, joint.nodes)[1])
    own = int(measured.searchsorted(node - dataset.n_discrete))
    others = np.delete(np.arange(len(measured)), own)
    variances = 1 / np.where(joint.constant > -np.inf, joint.precision[:, own, own], 1.0)
    links = joint.precision[:, own, others]
    intercepts, slopes = joint.linear[:, own] * variances, -links * variances[:, None]
    rest = Factor(
        joint.nodes ^ 1 << node,
        joint.constant + (intercepts**2 / variances + np.log(variances)) / 2,
        joint.linear[:, others] - links * intercepts[:, None],
        joint.precision[:, others[:, None], others] + links[:, :, None] * slopes[:, None],
    )
    means, scales = dataset.means[measured], dataset.scales[measured]
    slopes = slopes * scales[own] / scales[others]
    intercepts = means[own] + scales[own] * intercepts - slopes @ means[others]
    estimates: Floats = np.column_stack([intercepts, slopes, variances * scales[own] ** 2])
    bases = [Basis([parent.name]) for parent in parents if not parent.levels]
    regressions = [LinearGaussian(row, bases=bases) for row in estimates]
    return CellRegressions.over([(p.name, p.levels) for p in parents], regressions), rest
