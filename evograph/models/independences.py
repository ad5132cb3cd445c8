"""The independences that a graph implies, each tested on the data."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.special import chdtrc

from evograph.data.dataset import DataLike
from evograph.families.discrete.distribution import Configurations
from evograph.families.gaussian.distribution import standard_design
from evograph.foundation.arrays import Bools, Floats
from evograph.foundation.errors import plain_interrupts
from evograph.graphs.graph import GraphLike
from evograph.graphs.queries import implied_independences, scored_graph
from evograph.models.adaptive.table import ReadTable
from evograph.models.effects.contrasts import span_of
from evograph.models.fit import dataset_for, reading_for

__all__ = ["independences"]

type _Test = tuple[float, float, float, int, float]
_COLUMNS = ["a", "b", "given", "n", "correlation", "statistic", "df", "p_value"]
_UNTESTED = math.nan, math.nan, 0, math.nan
_FEWEST_SPARE_ROWS, _MOST_PRODUCTS = 4, 1 << 26


@plain_interrupts()
def independences(data: DataLike, graph: GraphLike, **options: Any) -> pd.DataFrame:
    """Test, for each pair without an edge, the independence that a graph implies.

    Each column of a pair is regressed on the separating set, and the test is whether what is left
    of the two covaries. It takes the rows in which all these columns are known.

    Parameters
    ----------
    data
        A DataFrame, a 2-D array, the path of a table, or a `Dataset`.
    graph
        A DAG, a pattern, an undirected graph, or a result.
    **options
        Those of `Dataset`.

    Returns
    -------
    DataFrame
        ``a``, ``b`` and ``given``; the ``n`` rows used; the partial ``correlation``, unless a
        column has unordered levels; a chi-squared ``statistic`` with its ``df`` and ``p_value``;
        and ``p_holm``, which allows for the number of tests. The worst violation comes first.

    References
    ----------
    Shah and Peters (2020). The hardness of conditional independence testing and the generalised
    covariance measure. The Annals of Statistics 48.

    Examples
    --------
    >>> chain = eg.Graph(directed=[("growth", "pests"), ("pests", "harvest")])
    >>> tests = eg.independences(eg.example(), chain)
    >>> tests[["a", "b", "given"]].assign(holds=tests["p_holm"] > 0.05)
            a        b     given  holds
    0  growth  harvest  (pests,)  False
    """
    dataset = dataset_for(data, graph, options)
    scored_graph(graph).check_nodes(dataset.columns)
    table = ReadTable(dataset, reading_for(dataset, graph))
    number = {name: node for node, name in enumerate(dataset.names)}
    test, rows = _by_residuals if dataset.has_rows else _by_covariances, []
    for a, b, given in implied_independences(graph):
        if number.keys() >= {a, b, *given}:
            found = test(table, number[a], number[b], [number[name] for name in given])
            rows.append((a, b, tuple(given), *found))
    tests = pd.DataFrame(rows, columns=_COLUMNS).astype({"p_value": float})
    tests = tests.sort_values(["p_value", "statistic"], ascending=[True, False], ignore_index=True)
    remaining = tests["p_value"].count() - np.arange(len(tests))
    return tests.assign(p_holm=(tests["p_value"] * remaining).cummax().clip(upper=1))


def _by_covariances(table: ReadTable, a: int, b: int, given: Sequence[int]) -> _Test:
    """Use Fisher's transformation."""
    nodes, n = [a, b, *given], table.dataset.n
    precision = np.linalg.inv(table.dataset.correlation[np.ix_(nodes, nodes)])
    correlation = -precision[0, 1] / math.sqrt(precision[0, 0] * precision[1, 1])
    statistic = max(n - len(given) - 3, 0) * math.atanh(correlation) ** 2
    return n, correlation, statistic, 1, float(chdtrc(1, statistic))


def _by_residuals(table: ReadTable, a: int, b: int, given: Sequence[int]) -> _Test:
    rows = ~table.missing[[a, b, *given]].any(axis=0)
    weights = table.weights[rows]
    if (n := int(weights.sum())) < _FEWEST_SPARE_ROWS:
        return n, *_UNTESTED
    first, second = (table.lines(node, table.columns[node][rows]) for node in (a, b))
    left, n_terms = _residuals(table, np.vstack([first, second]), given, rows)
    n_products = len(first) * len(second)
    if n < n_terms + n_products + _FEWEST_SPARE_ROWS or n_products * len(weights) > _MOST_PRODUCTS:
        return n, *_UNTESTED
    spreads = np.sqrt(left**2 @ weights / n)
    is_left = spreads > 1e-9 * np.abs(np.vstack([first, second])).max(axis=1)
    left *= np.divide(1, spreads, out=np.zeros_like(spreads), where=is_left)[:, None]
    products = (left[: len(first), None] * left[len(first) :]).reshape(n_products, -1)
    if not products.any():
        return n, *_UNTESTED
    directions = span_of((products * np.sqrt(weights)).T)
    # Residuals are too small by the share of the rows that their regressions use up.
    statistic = float(np.sum((np.sqrt(weights) @ directions) ** 2)) * (n - n_terms) / n
    correlation = float(products[0] @ weights / n) if n_products == 1 else math.nan
    df = directions.shape[1]
    return n, correlation, statistic, df, float(chdtrc(df, statistic))


def _residuals(
    table: ReadTable, lines: Floats, given: Sequence[int], rows: Bools
) -> tuple[Floats, int]:
    """Give what some columns leave unexplained, and how many parameters that took."""
    weights, columns = table.weights[rows], [table.columns[node][rows] for node in given]
    sizes = [len(table.variables[node].levels) for node in given]
    if table.reading.has_tables and all(sizes):
        strata = Configurations.of(columns, sizes, len(weights))
        sums = np.array([np.bincount(strata.cells, weights * line) for line in lines])
        return lines - (sums / np.bincount(strata.cells, weights))[:, strata.cells], strata.count
    # Each column enters in all the ways that it can, so that no curve passes for a dependence.
    ways = [
        (basis, column)
        for node, column in zip(given, columns, strict=True)
        for basis in table.choices(node)[:2] + table.choices(node)[2:][-1:]
    ]
    design = standard_design([basis for basis, _ in ways], [c for _, c in ways], weights)[0]
    roots = np.sqrt(weights)
    held = span_of(design * roots[:, None])
    return lines - (lines * roots) @ held @ held.T / roots, held.shape[1]
