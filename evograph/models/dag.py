"""One DAG, fitted to data."""

import itertools
import math
from collections.abc import Iterator
from functools import cached_property
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from scipy.special import chdtrc

from evograph.data.dataset import Dataset
from evograph.families.registry import likelihood_score
from evograph.foundation.errors import EvographError, quote
from evograph.graphs.graph import Graph, GraphLike, as_graph
from evograph.graphs.patterns import to_dag, to_pattern
from evograph.graphs.space import Space
from evograph.models.summary import fit_lines
from evograph.scores.dag.estimates import Estimate
from evograph.scores.dag.score import terms_of
from evograph.scores.undirected.deviance import DevianceTest
from evograph.scores.undirected.score import undirected_score

__all__ = ["DagModel", "fit_dag"]

_MOST_LISTED, _MOST_SHOWN = 1_000_000, 40


class _Saturated(NamedTuple):
    """The model to test against: its fit above ours, its parameters, and what bars a p-value."""

    deviance: float | None
    n_params: int
    obstacle: str | None


class DagModel:
    """The maximum-likelihood fit of a DAG, as `eg.fit` gives it.

    Attributes
    ----------
    graph
        The DAG, over every column.
    family
        The family of distributions.
    n
        The number of observations.
    loglik
        The maximised log-likelihood, with all its constants.
    n_params
        The free parameters, with intercepts, variances and unseen configurations.
    bic, aic
        -2 ``loglik`` + ``n_params`` × log ``n``, or × 2.
    nodes
        A table of each variable's ``parents``, ``loglik`` and ``n_params``.

    Examples
    --------
    >>> model = eg.fit(eg.example(), eg.Graph(directed=[("altitude", "rainfall")]))
    >>> model.n_params, model.df
    (17, 27)
    """

    def __init__(self, dataset: Dataset, graph: GraphLike, family: str | None) -> None:
        self._score = score = likelihood_score(dataset, "bic", 1.0, family)
        self.dataset, self.family, self.n = dataset, score.family, dataset.n
        space = Space.unconstrained(dataset.names, directed=True, columns=dataset.columns)
        self._space = score.restrict(space)
        self.graph: Graph = space.decode(space.encode(self._one_dag(as_graph(graph))))
        named = {node: ps for node, ps in self.graph.parents().items() if node in space.index}
        self._parents = {
            space.index[node]: [space.index[parent] for parent in parents]
            for node, parents in named.items()
        }
        fits, counts = self._terms(self._parents)
        if unfit := [node for node, fit in zip(named, fits, strict=True) if fit == math.inf]:
            raise EvographError(
                f"The likelihood is unbounded or has no single maximum: the parents of "
                f"{quote(unfit)} predict it, or each other, exactly, in the whole table or in a "
                "small or constant cell, or it has a logistic regression of over 2048 parameters. "
                "Give it fewer parents."
            )
        self.nodes = pd.DataFrame(
            {"parents": list(map(tuple, named.values())), "loglik": -np.array(fits) / 2},
            pd.Index(list(named), name="node", tupleize_cols=False),
        ).assign(n_params=counts)
        self.loglik, self.n_params = -math.fsum(fits) / 2, sum(counts)
        self.bic = -2 * self.loglik + self.n_params * math.log(self.n)
        self.aic = -2 * self.loglik + self.n_params * 2

    def _one_dag(self, graph: Graph) -> Graph:
        space = self._space
        graph.check_nodes(space.columns)

        def barred(source: object, target: object) -> bool:
            return {source, target} <= space.index.keys() and not space.allows(source, target)

        dag = graph
        if graph.undirected:
            if not self._score.equivalent:
                raise EvographError(
                    f"The family {self.family!r} fits each DAG of a pattern differently, so the "
                    f"edge {graph.undirected[0]} needs a direction."
                )
            forced = [(b, a) if barred(a, b) else (a, b) for a, b in graph.undirected]
            links = [(a, b) for a, b in forced if not barred(b, a)]
            arcs = [*graph.directed, *(edge for edge in forced if edge not in links)]
            dag = to_dag(Graph(graph.nodes, arcs, links, kind="pattern"))
            if to_pattern(dag) != to_pattern(to_dag(graph)):
                dag = to_dag(graph)
        for source, target in dag.directed:
            if barred(source, target):
                raise EvographError(
                    f"In the family {self.family!r}, the continuous {source!r} cannot be a parent "
                    f"of the discrete {target!r}. The family 'mixed' allows that."
                )
        return dag

    def _terms(self, parents: dict[int, list[int]]) -> tuple[list[float], list[int]]:
        terms = [
            terms_of(self._score.own_model, node, np.array(sorted(others), np.int64))
            for node, others in parents.items()
        ]
        return [fit for fit, _ in terms], [int(count) for _, count in terms]

    @cached_property
    def _saturated(self) -> _Saturated:
        if self._score.equivalent:
            test = DevianceTest(undirected_score(self.dataset, family="heterogeneous"))
            return _Saturated(test.deviance(-2 * self.loglik), test.n_params, test.obstacle)
        order = list(TopologicalSorter(self._parents).static_order())
        fits, counts = self._terms({node: order[:place] for place, node in enumerate(order)})
        if sum(fits) == math.inf:
            return _Saturated(None, sum(counts), "the complete DAG has no fit on so few rows")
        is_sparse = self.n < 5 * max(counts, default=0)
        obstacle = "the complete DAG has too many parameters for the rows" if is_sparse else None
        return _Saturated(max(-2 * self.loglik - sum(fits), 0.0), sum(counts), obstacle)

    @property
    def deviance(self) -> float | None:
        """Twice the log-likelihood ratio of a complete DAG to this one, if that has a fit.

        In the mixed and additive families the complete DAG follows a causal order of this one.
        """
        return self._saturated.deviance

    @property
    def df(self) -> int:
        """How many more parameters the complete DAG has."""
        return self._saturated.n_params - self.n_params

    @property
    def p_value(self) -> float | None:
        """The chance of so large a deviance if the DAG holds, or None if the rows are too few."""
        if self.deviance is None or self._saturated.obstacle:
            return None
        return float(chdtrc(self.df, self.deviance)) if self.df else 1.0

    def _estimates(self) -> Iterator[Estimate]:
        for node, parents in self._parents.items():
            yield from self._score.estimates(node, parents)

    @staticmethod
    def _table(estimates: list[Estimate]) -> pd.DataFrame:
        table = pd.DataFrame(estimates, columns=list(Estimate._fields), dtype=object)
        return table.astype({"estimate": float, "standard_error": float})

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """Each ``estimate`` in the data's units, with its ``standard_error``.

        A row's ``kind`` is ``"probability"`` (of the ``node``'s ``level``), ``"intercept"``,
        ``"coefficient"`` (of a ``term``) or ``"variance"``. It holds in the configuration of
        discrete parents that is ``given``; unseen ones are left out. In a logistic regression,
        a row is for the log odds of ``level`` against the node's first level.
        """
        estimates = list(itertools.islice(self._estimates(), _MOST_LISTED + 1))
        if len(estimates) > _MOST_LISTED:
            raise EvographError(f"The model has over {_MOST_LISTED:,} estimates, too many to list.")
        return self._table(estimates)

    @property
    def coefficients(self) -> pd.DataFrame:
        """The edges that have one slope: ``source``, ``target``, ``estimate``, its error.

        These are the edges between continuous variables, unless the effect is a curve or differs
        from cell to cell.
        """
        measured = set(self.dataset.names[self.dataset.n_discrete :])
        edges = {(a, b) for a, b in self.graph.directed if {a, b} <= measured}
        edges = set() if self.family == "additive" else edges
        rows = [
            (row.term, row.node, row.estimate, row.standard_error)
            for row in (self._estimates() if edges else ())
            if row.kind == "coefficient" and not row.given and (row.term, row.node) in edges
        ]
        return pd.DataFrame(rows, columns=["source", "target", "estimate", "standard_error"])

    def summary(self) -> str:
        """Describe the model, its fit and its first 40 estimates.

        Examples
        --------
        >>> print(eg.fit(eg.example(), eg.Graph(directed=[("pests", "harvest")])).summary())
        DAG model (gaussian) with 1 edge, on 500 observations
        ...
        """
        edges = f"{self.graph.n_edges} edge{'s' * (self.graph.n_edges != 1)}"
        lines = [
            f"DAG model ({self.family}) with {edges}, on {self.n:,} observations",
            *fit_lines(self, self._saturated.obstacle),
        ]
        if estimates := list(itertools.islice(self._estimates(), _MOST_SHOWN + 1)):
            table = self._table(estimates[:_MOST_SHOWN]).map(lambda x: "" if x is None else x)
            table = table.loc[:, (table != "").any()]
            lines += ["", table.to_string(index=False, float_format="{:.4g}".format)]
        if len(estimates) > _MOST_SHOWN:
            lines.append("... and more in `parameters`")
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return f"<DagModel ({self.family}): {self.graph.n_edges} edges, BIC {self.bic:.2f}>"


def fit_dag(dataset: Dataset, graph: GraphLike, *, family: str | None = None) -> DagModel:
    """Fit a DAG, or one DAG of a pattern. Columns that it leaves out are unconnected.

    Raises
    ------
    EvographError
        If the family cannot hold the graph, or the likelihood is unbounded.
    """
    return DagModel(dataset, graph, family)
