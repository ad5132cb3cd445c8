"""The best model seen at each complexity."""

import copy
import math
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evograph.foundation.arrays import Ints, Masks
from evograph.foundation.errors import EvographError, check_number
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.graphs.graph import Graph
from evograph.graphs.space import Space
from evograph.numerics.masks import arcs_of, masks_from_arcs

__all__ = ["Frontier", "Model"]

_CROWDED = 4096  # models; a family with fractional parameters has complexities without end


class Model(NamedTuple):
    """A graph, as (parent, child) pairs of node numbers, with the two terms of its score."""

    fit: float
    complexity: float
    arcs: Ints

    def score(self, penalty: float) -> float:
        """Give the score under a penalty."""
        return self.fit + penalty * self.complexity


class Frontier:
    """The best-fitting model at each complexity met, as a sequence of graphs from the simplest.

    Equivalent DAGs tie, so only the first is kept. ``frontier[i]`` is the DAG or undirected graph
    in row ``i`` of `table`, and ``a | b`` is the general frontier of two searches.

    Parameters
    ----------
    problem
        What is searched.

    Attributes
    ----------
    models
        Each `Model`, by complexity.
    penalty
        The search's own penalty. It is None for a score without a complexity term, where the
        whole score stands in for the fit and the edges for the complexity.

    Examples
    --------
    >>> lenient = eg.learn_dag(eg.example(), score="bic", penalty=0.1).models
    >>> strict = eg.learn_dag(eg.example(), score="bic", penalty=100).models
    >>> general = lenient | strict | eg.learn_dag(eg.example(), score="bic").models
    >>> general[0].n_edges < general.best(penalty=5).n_edges < general[-1].n_edges
    True
    """

    def __init__(self, problem: Problem) -> None:
        self.space, self._score = problem.space, problem.score
        self.models: dict[float, Model] = {}
        self.penalty = problem.score.penalty if problem.score.penalised else None
        self._tolerance = problem.score.tolerance

    @cached_property
    def _basis(self) -> dict[str, Any]:
        """What two frontiers must share for their fits and complexities to be comparable."""
        score = self._score
        return {
            "data": score.source.fingerprint,
            "kind of graph": self.space.kind.edge_kind
            + " and bidirected" * self.space.kind.has_hidden,
            "family": score.family,
            "score": score.name,
            "complexity term": [score.parameter_cost, round(score.edge_cost, 9)],
        }

    # Filling it.

    def offer(self, individual: Genome, fit: float, complexity: float) -> None:
        """Keep the individual's graph if none of its complexity fits as well."""
        if self._would_take(fit, complexity):
            self._take(Model(float(fit), complexity, arcs_of(individual.masks())))

    def offer_score(self, individual: Genome, score: float) -> None:
        """Offer a graph that the user's own ``evaluate`` has scored in one piece."""
        self.penalty, self._basis = None, self._basis | {"score": "the toolbox's own"}
        self.offer(individual, score, self.space.kind.count_edges(arcs_of(individual.masks())))

    def merge(self, other: Frontier) -> None:
        """Take in the better models of another search, whose penalty may differ.

        Raises
        ------
        EvographError
            If that search had other data or another criterion.
        """
        if not isinstance(other, Frontier):
            raise EvographError(
                f"Expected a frontier, such as result.models, not {type(other).__name__}."
            )
        for aspect, own in self._basis.items():
            if other._basis[aspect] != own:
                raise EvographError(f"Frontiers cannot be merged if they differ in their {aspect}.")
        for model in list(other.models.values()):
            if self._would_take(model.fit, model.complexity):
                self._take(model)

    def __or__(self, other: Frontier) -> Frontier:
        general = copy.copy(self)
        general.merge(other)
        return general

    def __copy__(self) -> Frontier:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), models=dict(self.models))
        return twin

    def _would_take(self, fit: float, complexity: float) -> bool:
        holder = self.models.get(complexity)
        return -math.inf < fit < (math.inf if holder is None else holder.fit - self._tolerance)

    def _take(self, model: Model) -> None:
        is_new = model.complexity not in self.models
        self.models[model.complexity] = model
        if is_new and len(self.models) % _CROWDED == 0:
            self.models = {kept.complexity: kept for kept in self._undominated()}

    # Reading it.

    def table(self, penalty: float | None = None) -> pd.DataFrame:
        """List ``edges``, ``complexity``, ``fit`` and ``score``, from the simplest model.

        Parameters
        ----------
        penalty
            The penalty for the ``score`` column. By default it is the search's own.

        Examples
        --------
        >>> eg.learn_dag(eg.example()).models.table(penalty=2).columns.tolist()
        ['edges', 'complexity', 'fit', 'score']
        """
        penalty = self._checked(penalty)
        rows = [
            (self._count_edges(model), model.complexity, model.fit, model.score(penalty))
            for model in self._in_order()
        ]
        return pd.DataFrame(rows, columns=["edges", "complexity", "fit", "score"])

    def best(self, penalty: float | None = None) -> Graph:
        """Give the graph that scores best under a penalty, by default the search's own.

        Examples
        --------
        >>> eg.learn_dag(eg.example()).models.best()
        <Graph (dag): 8 nodes, 9 edges>
        """
        penalty = self._checked(penalty)
        if not self.models:
            raise EvographError("The frontier has no models yet.")
        return self.space.decode(self.masks(self.winners(penalty, penalty)[0]))

    def winners(self, lowest: float = 0.0, highest: float = math.inf) -> list[Model]:
        """List the models that are best at some penalty in a range, from the simplest.

        They are corners of the lower convex hull of fit against complexity.

        Examples
        --------
        >>> len(eg.learn_dag(eg.example()).models.winners(1, 1))
        1
        """
        hull: list[Model] = []
        for model in self._undominated():
            while len(hull) > 1 and _break_even(*hull[-2:]) <= _break_even(hull[-1], model):
                hull.pop()
            hull.append(model)
        bounds = [math.inf, *(_break_even(*pair) for pair in pairwise(hull)), 0.0]
        return [
            model
            for model, (upper, lower) in zip(hull, pairwise(bounds), strict=False)
            if lower <= highest and lowest <= upper
        ]

    def masks(self, *models: Model) -> Masks:
        """Give a model's graph as bit masks, or the union of several."""
        return masks_from_arcs(len(self.space), np.concatenate([model.arcs for model in models]))

    def __len__(self) -> int:
        return len(self.models)

    def __getitem__(self, row: int) -> Graph:
        return self.space.decode(self.masks(self._in_order()[row]))

    def __iter__(self) -> Iterator[Graph]:
        return (self.space.decode(self.masks(model)) for model in self._in_order())

    def __repr__(self) -> str:
        sizes = [self._count_edges(model) for model in self.models.values()]
        span = f" with {min(sizes)} to {max(sizes)} edges" if sizes else ""
        return f"<Frontier: {len(self)} model{'s' * (len(self) != 1)}{span}>"

    def _in_order(self) -> list[Model]:
        return [self.models[complexity] for complexity in sorted(self.models)]

    def _undominated(self) -> list[Model]:
        """List the models that fit better than all simpler ones."""
        kept: list[Model] = []
        for model in self._in_order():
            if not kept or model.fit < kept[-1].fit:
                kept.append(model)
        return kept

    def _count_edges(self, model: Model) -> int:
        return self.space.kind.count_edges(model.arcs)

    def _checked(self, penalty: float | None) -> float:
        if penalty is None:
            return self.penalty or 0.0
        check_number("penalty", penalty)
        if penalty and self.penalty is None:
            raise EvographError("This score has no complexity term for a penalty to scale.")
        return penalty

    # Keeping it.

    def to_data(self) -> dict[str, Any]:
        """Give the frontier as plain data that JSON can hold.

        Examples
        --------
        >>> models = eg.learn_dag(eg.example()).models
        >>> Frontier.from_data(models.to_data(), models.space).best() == models.best()
        True
        """
        return {
            "basis": dict(self._basis),
            "penalty": self.penalty,
            "tolerance": self._tolerance,
            "models": [
                {"fit": model.fit, "complexity": model.complexity, "arcs": model.arcs.tolist()}
                for model in self._in_order()
            ],
        }

    @classmethod
    def from_data(cls, data: dict[str, Any], space: Space) -> Frontier:
        """Undo `to_data`, given the space whose variables the models number."""
        frontier = object.__new__(cls)
        frontier.space, frontier._basis = space, dict(data["basis"])
        frontier.penalty, frontier._tolerance = data["penalty"], data["tolerance"]
        frontier.models = {}
        for entry in data["models"]:
            arcs = np.array(entry["arcs"], np.int64).reshape(-1, 2)
            frontier.models[entry["complexity"]] = Model(entry["fit"], entry["complexity"], arcs)
        return frontier


def _break_even(simpler: Model, richer: Model) -> float:
    """Give the penalty at which two models score the same."""
    return (simpler.fit - richer.fit) / (richer.complexity - simpler.complexity)
