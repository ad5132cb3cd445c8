"""Discrete, mixed and nonlinear data from a DAG."""

from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd

from evograph.families.discrete.distribution import Configurations, ProbabilityTable
from evograph.families.gaussian.distribution import LinearGaussian
from evograph.families.regression.distribution import Logistic
from evograph.foundation.arrays import Floats, Ints
from evograph.foundation.errors import EvographError, check_choice, check_count, check_number
from evograph.graphs.graph import Graph, GraphLike, as_graph
from evograph.graphs.patterns import to_dag
from evograph.models.simulation.linear import Seed
from evograph.scores.dag.distribution import Column

__all__ = [
    "simulate_additive",
    "simulate_conditional_gaussian",
    "simulate_discrete",
    "simulate_mixed",
]


def _is_discrete(column: Column) -> bool:
    return column.dtype.kind == "i"


def _standardised(values: Floats) -> Floats:
    centred: Floats = values - values.mean()
    return centred / (float(centred.std()) or 1.0)


@dataclass
class _Mechanisms:
    """Ways to draw a node from its parents, each with freshly drawn parameters."""

    n: int
    rng: np.random.Generator
    concentration: float = 0.5

    def _weights(self, size: int | None = None) -> Any:
        return (2 * self.rng.integers(2, size=size) - 1) * self.rng.uniform(0.5, 1.0, size)

    def _effect(self, parent: Column) -> Floats:
        if _is_discrete(parent):
            parent = _standardised(self.rng.normal(size=parent.max() + 1)[parent])
        return np.asarray(self._weights() * parent)

    def _wave(self, parent: Column) -> Floats:
        # Random waves add up to a draw from a Gaussian process with length scale 1.
        rates, phases = self.rng.normal(size=(20, 1)), self.rng.uniform(0, 2 * np.pi, (20, 1))
        return _standardised(np.cos(rates * parent + phases).sum(axis=0))

    def _sum(self, effects: Iterable[Floats], deviation: float) -> Floats:
        noise, terms = self.rng.standard_normal(self.n), list(effects)
        return LinearGaussian(np.array([0, *[1] * len(terms), deviation**2])).respond(terms, noise)

    def _configurations(self, factors: list[Column]) -> Configurations:
        return Configurations.of(factors, [codes.max() + 1 for codes in factors], self.n)

    def linear(self, parents: list[Column]) -> Floats:
        return self._sum(map(self._effect, parents), 1.0)

    def curved(self, parents: list[Column]) -> Floats:
        return self._sum(map(self._effect, map(self._wave, parents)), self.rng.uniform(0.4, 0.8))

    def linear_by_cell(self, parents: list[Column]) -> Floats:
        found = self._configurations(list(filter(_is_discrete, parents)))
        noise = self.rng.normal(self.rng.normal(size=found.count)[found.cells], 1)
        variances = self.rng.uniform(0.7, 1.4, found.count) ** 2
        measured = list(filterfalse(_is_discrete, parents))
        slopes = [self._weights(found.count) for _ in measured]
        by_cell = np.array([np.zeros(found.count), *slopes, variances])
        return LinearGaussian(by_cell.take(found.cells, 1)).respond(measured, noise)

    def table(self, parents: list[Column], levels: int) -> Ints:
        factors = [p if _is_discrete(p) else np.digitize(p, [-0.43, 0.43]) for p in parents]
        found = self._configurations(factors)
        concentration = self.concentration if parents else 5.0  # roots show all their levels
        shares = self.rng.dirichlet([concentration] * levels, found.count)
        return ProbabilityTable(found, shares).sample(factors, self.n, self.rng)

    def logistic(self, parents: list[Column], levels: int) -> Ints:
        effects, terms = [self.rng.normal(0, 0.3, levels)], []
        noise = self.rng.gumbel(size=(self.n, levels))
        for parent in parents:
            terms.append(self._effect(parent))
            effects.append(_standardised(self.rng.normal(size=levels)))
        return np.asarray(Logistic(np.array(effects)).utilities(terms, noise).argmax(axis=1))

    def threshold(self, parents: list[Column], levels: int) -> Ints:
        latent, shares = self.linear(parents), self.rng.dirichlet([5.0] * levels)
        return np.digitize(latent, np.quantile(latent, shares.cumsum()[:-1]))


def _causal_order(dag: Graph) -> list[Hashable]:
    return list(TopologicalSorter(dag.parents()).static_order())


def _chosen(dag: Graph, discrete: float | Collection[Hashable], order: list[Any]) -> list[Hashable]:
    """Give the named nodes, or that share of the nodes from the start of ``order``."""
    if isinstance(discrete, Collection):
        names = [discrete] if isinstance(discrete, str) else list(discrete)
        Graph(set(names)).check_nodes(dag.nodes, "the DAG")
        return list(names)
    check_number("discrete", discrete, 0, 1)
    return order[: round(discrete * len(order))]


def _sample(
    dag: Graph,
    mechanisms: _Mechanisms,
    discrete: Collection[Hashable],
    levels: int | tuple[int, int],
    draw_levels: Callable[[list[Column], int], Ints],
    draw_values: Callable[[list[Column]], Floats],
) -> pd.DataFrame:
    check_count("n", mechanisms.n, 2)
    fewest, most = levels if isinstance(levels, tuple | list) else (levels, levels)
    check_count("levels", fewest, 2)
    check_count("The most levels", most, fewest)
    parents = dag.parents()
    columns: dict[Hashable, Column] = {}
    shown: dict[Hashable, Any] = {}
    for node in _causal_order(dag):
        causes = [columns[parent] for parent in parents[node]]
        if node in discrete:
            size = int(mechanisms.rng.integers(fewest, most + 1))
            columns[node] = draw_levels(causes, size)
            labels = pd.Index([f"L{level + 1}" for level in range(size)])
            shown[node] = pd.Categorical.from_codes(columns[node], labels)
        else:
            shown[node] = columns[node] = _standardised(draw_values(causes))
    frame = pd.DataFrame({place: shown[node] for place, node in enumerate(dag.nodes)})
    return frame.set_axis(pd.Index(dag.nodes, tupleize_cols=False), axis=1)


def simulate_discrete(
    dag: GraphLike,
    n: int,
    *,
    levels: int | tuple[int, int] = (2, 4),
    concentration: float = 0.5,
    seed: Seed = 0,
) -> pd.DataFrame:
    """Draw a table of probabilities for each node of a DAG, and a sample from them.

    Parameters
    ----------
    dag
        The causal graph.
    n
        The number of rows.
    levels
        Each variable's number of levels, or the range to draw it from.
    concentration
        Of the Dirichlet distribution behind each configuration of a node's parents. Lower makes
        the effects stronger.
    seed
        A number or a NumPy generator.

    Examples
    --------
    >>> simulate_discrete(eg.random_dag(5), 100, levels=2)["x1"].cat.categories.tolist()
    ['L1', 'L2']
    """
    check_number("concentration", concentration, 1e-3)
    dag, draws = to_dag(as_graph(dag)), _Mechanisms(n, np.random.default_rng(seed), concentration)
    return _sample(dag, draws, dag.nodes, levels, draws.table, draws.linear)


def simulate_mixed(
    dag: GraphLike,
    n: int,
    *,
    discrete: float | Collection[Hashable] = 0.5,
    levels: int | tuple[int, int] = (2, 4),
    mechanism: str = "logistic",
    seed: Seed = 0,
) -> pd.DataFrame:
    """Draw a sample in which either type of variable may cause the other.

    The parameters not listed here are those of `simulate_discrete`.

    Parameters
    ----------
    discrete
        The discrete nodes, or the share to choose at random. The others are standardised.
    mechanism
        ``"logistic"`` has multinomial logistic and linear regressions. ``"threshold"`` cuts a
        hidden linear variable into levels instead. ``"cells"`` has a table, or a regression, for
        each cell of the parents, where continuous parents of a discrete node are cut into three.

    Examples
    --------
    >>> frame = simulate_mixed(eg.Graph(directed=[("dose", "cured")]), 100, discrete=["cured"])
    >>> frame.dtypes.astype(str).tolist()
    ['float64', 'category']
    """
    dag, draws = to_dag(as_graph(dag)), _Mechanisms(n, np.random.default_rng(seed))
    choices = {"logistic": draws.logistic, "threshold": draws.threshold, "cells": draws.table}
    check_choice("mechanism", mechanism, choices)
    chosen = _chosen(dag, discrete, [dag.nodes[i] for i in draws.rng.permutation(len(dag.nodes))])
    draw_values = draws.linear_by_cell if mechanism == "cells" else draws.linear
    return _sample(dag, draws, chosen, levels, choices[mechanism], draw_values)


def simulate_conditional_gaussian(
    dag: GraphLike,
    n: int,
    *,
    discrete: float | Collection[Hashable] = 0.5,
    levels: int | tuple[int, int] = (2, 4),
    seed: Seed = 0,
) -> pd.DataFrame:
    """Draw a sample with a regression for each configuration of a node's discrete parents.

    The parameters not listed here are those of `simulate_discrete`.

    Parameters
    ----------
    discrete
        The discrete nodes, which must have no continuous parent, or the share to take from the
        start of a causal order.

    Examples
    --------
    >>> simulate_conditional_gaussian(eg.random_dag(6), 100).select_dtypes("category").shape
    (100, 3)
    """
    dag, draws = to_dag(as_graph(dag)), _Mechanisms(n, np.random.default_rng(seed))
    chosen = _chosen(dag, discrete, _causal_order(dag))
    for source, target in dag.directed:
        if target in chosen and source not in chosen:
            raise EvographError(
                f"The continuous {source!r} cannot be a parent of the discrete {target!r} here. "
                "simulate_mixed allows that."
            )
    return _sample(dag, draws, chosen, levels, draws.table, draws.linear_by_cell)


def simulate_additive(dag: GraphLike, n: int, *, seed: Seed = 0) -> pd.DataFrame:
    """Draw a sample in which each node is a sum of smooth curves of its parents, plus noise.

    The curves come from a Gaussian process, the noise is normal, and the columns are
    standardised. The parameters are those of `simulate_discrete`.

    Examples
    --------
    >>> simulate_additive(eg.random_dag(5), 100).shape
    (100, 5)
    """
    dag, draws = to_dag(as_graph(dag)), _Mechanisms(n, np.random.default_rng(seed))
    return _sample(dag, draws, (), 2, draws.table, draws.curved)
