"""Multiple imputation for an effect."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from evograph.graphs.graph import Graph
from evograph.models.adaptive.imputation import Imputer
from evograph.models.adaptive.table import Cells, ReadTable
from evograph.models.effects.contrasts import Estimates
from evograph.models.mechanisms import causal_order

__all__ = ["completed_tables", "pooled"]

_IMPUTATIONS = 20


def completed_tables(
    table: ReadTable, dag: Graph, ends: Sequence[int], sets: Sequence[Sequence[int]]
) -> list[Cells]:
    """Fill in the columns that the regressions need, several times over.

    The imputer's DAG joins the cause and the outcome to all of those, so that no edge which the
    search missed shrinks the effect. The Markov blankets of incomplete columns inform it too.
    """
    used = set(ends).union(*sets)
    incomplete = {node for node in used if table.missing[node].any()}
    if not (sets and incomplete):
        return [table.columns]
    number = {name: node for node, name in enumerate(table.dataset.names)}
    parents = {node: list[int]() for node in number.values()}
    for source, target in dag.directed:
        if source in number and target in number:
            parents[number[target]].append(number[source])
    families = ({node, *others} for node, others in parents.items())
    kept = used.union(*(family for family in families if family & incomplete))
    order = [node for node in causal_order(parents) if node in kept]
    joined = {
        node: [
            other
            for other in order[:place]
            if other in parents[node] or ({node, other} <= used and {node, other} & set(ends))
        ]
        for place, node in enumerate(order)
    }
    if sum(len(table.variables[node].levels) - 1 for node in used) > np.log(table.dataset.n):
        table = copy.copy(table)  # tables of so many parents would have too few rows in a cell
        table.reading = replace(table.reading, has_tables=False)
    return list(Imputer(table, joined).draws(_IMPUTATIONS))


def pooled(estimates: Iterable[Estimates]) -> Estimates:
    """Join the estimates from imputed tables.

    References
    ----------
    Rubin (1987). Multiple imputation for nonresponse in surveys. Wiley.
    """
    if (count := len(found := list(estimates))) == 1:
        return found[0]
    means, variances, df = map(np.array, zip(*found, strict=True))
    between = (1 + 1 / count) * means.var(axis=0, ddof=1)
    total = variances.mean(axis=0) + between
    share = (between / total.clip(1e-300)).clip(1e-6)
    return Estimates(means.mean(axis=0), total, np.minimum((count - 1) / share**2, df.min()))
