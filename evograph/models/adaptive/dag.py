"""A DAG of the observed columns, each on the scale that a reading gave it."""

import math
from collections.abc import Hashable, Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from evograph.data.table import check_known
from evograph.graphs.graph import Graph
from evograph.graphs.kinds import DAG
from evograph.graphs.patterns import to_dag
from evograph.graphs.space import Space
from evograph.models.adaptive.imputation import Imputer
from evograph.models.adaptive.regressions import Regression
from evograph.models.adaptive.table import ReadTable
from evograph.models.dag import DagModel
from evograph.models.model import FittedModel
from evograph.models.variables import Variable
from evograph.scores.dag.distribution import Distribution
from evograph.scores.undirected.deviance import DevianceTest

__all__ = ["AdaptiveModel", "quick_slopes"]

_MOST_TESTED = 30
_MOST_LOST = 0.1


class AdaptiveModel(DagModel):
    """The default family's fit of a DAG, with the attributes of a `DagModel`.

    With missing cells, ``loglik`` is that of the known ones, and there is no ``deviance``. A row of
    ``nodes`` then counts only the rows in which the node and its parents are known.

    Examples
    --------
    >>> table = eg.example().assign(pests=lambda t: t["pests"].mask(t.index % 4 == 0))
    >>> eg.fit(table, eg.Graph(directed=[("pests", "harvest")])).n
    500
    """

    def __init__(self, table: ReadTable, graph: Graph) -> None:
        dataset = table.dataset
        FittedModel.__init__(self, dataset, "adaptive")
        graph.check_nodes(dataset.columns)
        self._space = space = Space.unconstrained(dataset.names, kind=DAG, columns=dataset.columns)
        self.graph, self.reading = space.decode(space.encode(to_dag(graph))), table.reading
        self._parents = _numbered(self.graph, space.index)
        self._table, self._imputer = table, Imputer(table, self._parents)
        self._imputer.fit()
        regressions = [self._imputer.regressions[node] for node in self._parents]
        self.nodes = pd.DataFrame(
            [
                (tuple(dataset.names[p] for p in each.parents), self._loglik(each), each.n_params)
                for each in regressions
            ],
            pd.Index(
                [each.variable.name for each in regressions], name="node", tupleize_cols=False
            ),
            ["parents", "loglik", "n_params"],
        )
        self.n_params = sum(regression.n_params for regression in regressions)

    def _loglik(self, regression: Regression) -> float:
        rows = self._imputer.rows_of(regression.node)
        *parents, own = (self._table.columns[node][rows] for node in regression.family)
        return float(self._table.weights[rows] @ regression.fitted.logpdf(own, parents))

    @cached_property
    def loglik(self) -> float:  # type: ignore[override]
        """The log-likelihood of the known cells."""
        if not self._table.missing.any() or self.dataset.excluded:
            return math.fsum(self.nodes["loglik"])
        columns = [self._table.columns[self._space.index[m.variable.name]] for m in self.mechanisms]
        return float(self._table.weights @ self._log_likelihoods(columns))

    @property
    def _variables(self) -> list[Variable]:
        return self._table.variables

    def distribution(self, node: Hashable) -> Distribution:
        """Give a variable's fitted distribution, given its parents as `nodes` lists them."""
        check_known("node", [node], self.dataset.names)
        return self._imputer.regressions[self._space.index[node]].fitted

    @cached_property
    def _test(self) -> DevianceTest:
        """Give each node every earlier one too, on its own scale."""
        table, saturated = self._table, list[Regression]()
        for own in self._imputer.regressions.values():
            added = [other.node for other in saturated if other.node not in own.parents]
            saturated.append(own.with_parents(added))
        counts = [regression.n_params for regression in saturated]
        if table.missing.any() or len(counts) > _MOST_TESTED or self.n < 5 * max(counts):
            cause = "cells are missing" if table.missing.any() else "the complete DAG is too large"
            return DevianceTest(None, sum(counts), f"{cause}. eg.independences tests the graph")
        for full in saturated:
            rows = self._imputer.rows_of(full.node)
            full.fit({v: table.columns[v][rows] for v in full.family}, table.weights[rows])
        return DevianceTest(-2 * math.fsum(map(self._loglik, saturated)), sum(counts), None)


def _numbered(dag: Graph, index: dict[Hashable, int]) -> dict[int, list[int]]:
    return {index[v]: [index[p] for p in ps] for v, ps in dag.parents().items() if v in index}


def quick_slopes(
    table: ReadTable, dag: Graph
) -> Iterator[tuple[Hashable, Hashable, float, float, float]]:
    """Yield each edge that has one slope, with that slope, its error and its degrees of freedom.

    Nothing is imputed, so a node is passed over if that would lose many rows.
    """
    names, dataset = table.dataset.names, table.dataset
    for node, parents in _numbered(dag, {name: v for v, name in enumerate(names)}).items():
        if min(node, max(parents, default=-1)) < dataset.n_discrete:
            continue
        incomplete = table.missing[[*parents, node]].any(axis=0)
        rows = ~incomplete & ~dataset.excluded.get(node, np.False_)
        regression, weights = Regression(table, node, parents), table.weights[rows]
        if (
            table.weights @ incomplete > _MOST_LOST * dataset.n
            or weights.sum() <= regression.n_params
        ):
            continue
        cells = {member: table.columns[member][rows] for member in regression.family}
        if not regression.choose_line(cells, weights):
            continue
        for slope in regression.fit(cells, weights).slopes():
            freedom = weights.sum() + 1 - regression.n_params
            yield slope.term, names[node], slope.estimate, slope.standard_error, freedom
