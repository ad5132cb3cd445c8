"""One DAG, fitted to data."""

import math
from collections.abc import Hashable
from functools import cached_property
from graphlib import TopologicalSorter
from typing import cast

import numpy as np
import pandas as pd

from evograph.data.dataset import Dataset
from evograph.data.table import check_known
from evograph.families.registry import score_for
from evograph.foundation.errors import EvographError, quote
from evograph.graphs.graph import Graph, GraphLike, as_graph
from evograph.graphs.kinds import DAG
from evograph.graphs.patterns import to_dag, to_pattern
from evograph.graphs.space import Space
from evograph.models.mechanisms import Mechanism, in_causal_order
from evograph.models.model import MOST_SHOWN, FittedModel
from evograph.models.network import list_estimates
from evograph.models.variables import Variable
from evograph.scores.dag.distribution import Distribution
from evograph.scores.dag.score import DagScore, terms_of
from evograph.scores.undirected.deviance import DevianceTest

__all__ = ["DagModel"]


class DagModel(FittedModel):
    """The maximum-likelihood fit of a DAG, as `eg.fit` gives it.

    Its saturated model is a complete DAG. Unless the family is score-equivalent, that follows a
    causal order of this one.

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
    deviance, df, p_value
        The likelihood-ratio test against the saturated model. The deviance is None if that model
        has no fit, and the p-value also if the rows are too few.
    nodes
        A table of each variable's ``parents``, ``loglik`` and ``n_params``.

    Examples
    --------
    >>> model = eg.fit(eg.example(), eg.Graph(directed=[("altitude", "rainfall")]))
    >>> model.n_params, model.df
    (17, 27)
    """

    def __init__(self, dataset: Dataset, graph: GraphLike, family: str | None = None) -> None:
        self._score = score = cast(DagScore, score_for(DAG, dataset, score="bic", family=family))
        dataset = score.dataset
        space = Space.unconstrained(dataset.names, kind=DAG, columns=dataset.columns)
        self._space = score.restrict(space)
        self.graph = space.decode(space.encode(self._one_dag(as_graph(graph))))
        named = {node: ps for node, ps in self.graph.parents().items() if node in space.index}
        self._parents = {
            space.index[node]: [space.index[parent] for parent in parents]
            for node, parents in named.items()
        }
        self._distributions: dict[int, Distribution] = {}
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
        super().__init__(dataset, score.family)
        self.loglik, self.n_params = -math.fsum(fits) / 2, sum(counts)

    def _one_dag(self, graph: Graph) -> Graph:
        space, family = self._space, self._score.family
        graph.check_nodes(space.columns)

        def barred(source: object, target: object) -> bool:
            return {source, target} <= space.index.keys() and not space.allows(source, target)

        dag = graph
        if graph.kind == "pdag":
            dag = to_dag(graph)
        elif graph.undirected:
            if not self._score.equivalent:
                raise EvographError(
                    f"The family {family!r} fits each DAG of a pattern differently, so the "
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
                    f"In the family {family!r}, the continuous {source!r} cannot be a parent "
                    f"of the discrete {target!r}. The family 'mixed' allows that."
                )
        return dag

    def _terms(self, parents: dict[int, list[int]]) -> tuple[list[float], list[int]]:
        terms = [
            terms_of(self._score.of_node(node).own_model, node, np.array(sorted(others), np.int64))
            for node, others in parents.items()
        ]
        return [fit for fit, _ in terms], [int(count) for _, count in terms]

    @cached_property
    def _test(self) -> DevianceTest:
        if self._score.equivalent:
            return DevianceTest.on(self.dataset, shared=False)
        order = list(TopologicalSorter(self._parents).static_order())
        fits, counts = self._terms({node: order[:place] for place, node in enumerate(order)})
        if sum(fits) == math.inf:
            return DevianceTest(None, sum(counts), "the complete DAG has no fit on so few rows")
        is_sparse = self.n < 5 * max(counts, default=0)
        obstacle = "the complete DAG has too many parameters for the rows" if is_sparse else None
        return DevianceTest(sum(fits), sum(counts), obstacle)

    def distribution(self, node: Hashable) -> Distribution:
        """Give a variable's fitted distribution, given its parents as `nodes` lists them."""
        check_known("node", [node], self.dataset.names)
        if (number := self._space.index[node]) not in self._distributions:
            fitted = self._score.of_node(number).distribution(number, self._parents[number])
            self._distributions[number] = fitted
        return self._distributions[number]

    @property
    def _variables(self) -> list[Variable]:
        return Variable.all_of(self.dataset)

    @cached_property
    def mechanisms(self) -> list[Mechanism]:
        """Each variable's distribution given its parents, which come earlier."""
        variables, names = self._variables, self.dataset.names
        return in_causal_order(
            (variables[node], [names[p] for p in parents], self.distribution(names[node]))
            for node, parents in self._parents.items()
        )

    def _estimates(self, most: int | None = None) -> pd.DataFrame:
        return list_estimates(((name, self.distribution(name)) for name in self.nodes.index), most)

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """Each ``estimate`` in the data's units, with its ``standard_error``.

        A row's ``kind`` is ``"probability"`` (of the ``node``'s ``level``), ``"intercept"``,
        ``"coefficient"`` (of a ``term``) or ``"variance"``. It holds in the configuration of
        discrete parents that is ``given``; unseen ones are left out. In a logistic regression,
        a row is for the log odds of ``level`` against the node's first level. A node that is read
        by its order has a ``"threshold"`` for each of several values, given as ``level``: its
        chance to be at most that is Φ(threshold − the sum of its terms' effects).
        """
        return self._estimates()

    @property
    def coefficients(self) -> pd.DataFrame:
        """The edges that have one slope: ``source``, ``target``, ``estimate``, its error.

        These are the edges between continuous variables, unless the effect is a curve or differs
        from cell to cell.
        """
        measured = set(self.dataset.names[self.dataset.n_discrete :])
        rows = [
            (row.term, node, row.estimate, row.standard_error)
            for node, parents in self.graph.parents().items()
            if node in measured and not measured.isdisjoint(parents)
            for row in self.distribution(node).slopes()
        ]
        return pd.DataFrame(rows, columns=["source", "target", "estimate", "standard_error"])

    def _heading(self) -> list[str]:
        edges = f"{self.graph.n_edges} edge{'s' * (self.graph.n_edges != 1)}"
        return [f"DAG model ({self.family}) with {edges}, on {self.n:,} observations"]

    def summary(self) -> str:
        """Describe the model, its fit and its first 40 estimates.

        Examples
        --------
        >>> print(eg.fit(eg.example(), eg.Graph(directed=[("pests", "harvest")])).summary())
        DAG model (gaussian) with 1 edge, on 500 observations
        ...
        """
        lines = [*self._heading(), *self._fit_lines()]
        estimates = self._estimates(MOST_SHOWN + 1)
        table = estimates.head(MOST_SHOWN).map(lambda x: "" if x is None else x)
        table = table.loc[:, (table != "").any()]
        lines += ["", table.to_string(index=False, float_format="{:.4g}".format)]
        if len(estimates) > MOST_SHOWN:
            lines.append("... and more in `parameters`")
        return "\n".join(lines)
