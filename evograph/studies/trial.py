"""One run of a study, wherever it is made."""

import threading
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass, fields
from numbers import Real
from typing import Any

import numpy as np
from deap import base

from evograph.algorithms.algorithm import Algorithm
from evograph.foundation.documents import name_data
from evograph.foundation.errors import EvographError
from evograph.genomes.binding import bind, problem_of, rebound
from evograph.graphs.distances import Comparison, compare
from evograph.graphs.error_rates import ErrorRates, error_rates
from evograph.graphs.graph import Graph
from evograph.results.result import Result
from evograph.runs.bookkeeping import diversity
from evograph.runs.operators import fresh_copy, is_foreign
from evograph.runs.run import Run
from evograph.runs.snapshot import graph_from_data, graph_to_data
from evograph.scores.dag.score import DagScore
from evograph.search.budget import Stop, timing_whole_process

__all__ = ["COSTS", "ERRORS", "Key", "Outcome", "Trial"]

Key = tuple[str, str, int]
"""The names of a variant and a problem, and a seed."""

Outcome = dict[str, Any]
"""Plain data: a run's ``row`` of the table, ``trace``, ``operators``, ``graph`` and so on."""

_DISTANCES = [field.name for field in fields(Comparison) if not field.name.startswith("_")]
ERRORS = (*_DISTANCES, *ErrorRates._fields)
"""The columns that need a true graph."""
COSTS = ("evaluations", "local_scores", "cpu_seconds", "seconds")

_PROCESS = threading.RLock()  # for its clock and its global generators


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """A run to be made. Calling it gives the outcome, which records any error."""

    key: Key
    algorithm: Algorithm
    toolbox: base.Toolbox
    islands: int
    budget: Stop
    truth: Graph | None
    metrics: Mapping[str, Callable[..., float]]
    callbacks: tuple[Callable[[Run], object], ...]
    is_ablated: bool

    def __call__(self) -> tuple[Key, Outcome]:
        """Make the run."""
        is_alone = self.budget.cpu_seconds is not None or is_foreign(self.algorithm, self.toolbox)
        in_main_thread = threading.current_thread() is threading.main_thread()
        is_timed = self.budget.cpu_seconds is not None or in_main_thread
        try:
            with _PROCESS if is_alone else nullcontext(), timing_whole_process(is_timed):
                return self.key, self._perform()
        except Exception as error:  # a user's operator can raise anything
            row = {"error": f"{type(error).__name__}: {error}"}
            return self.key, {"row": row, "trace": [], "operators": []}

    def _perform(self) -> Outcome:
        # Each run starts with empty caches, or the later variants would have the advantage.
        toolbox = rebound(self.toolbox, problem_of(self.toolbox).fresh())
        algorithm, callbacks = fresh_copy((self.algorithm, self.callbacks), self.toolbox)
        options: dict[str, Any] = {
            "islands": self.islands,
            "callbacks": [_pause, *callbacks, _observe],
        }
        run = Run(algorithm, toolbox, seed=self.key[2], stop=self.budget, **options)
        run.budget.is_strict = True
        run.budget.note_answer()  # so that the budget binds even the first descent
        while run.step():  # not `finish`, as Ctrl-C should end the study and not just this run
            pass
        used, result, columns = run.budget.account(), run.result(), run.problem.space.columns
        costs = {name: used[name] for name in COSTS}
        if not isinstance(run.problem.score, DagScore):
            del costs["local_scores"]
        if (given := result.details.get("peer's graph")) and given["kind"] != "dag":
            result.best_guess = graph_from_data(given, columns)
        kept = {
            "nodes": list(map(name_data, columns)),
            "graph": graph_to_data(result.best_guess, columns),
        }
        if run.was_late:
            error = f"a first graph that came only after the budget, {self.budget}, was used up"
            return {"row": costs | {"error": error}, "trace": [], "operators": [], **kept}
        row = {"score": result.score, "edges": result.best_guess.n_edges, **costs}
        row |= {"generations": result.generations, "stop_reason": result.stop_reason}
        points = zip(run.improvements, run.local_scores_spent, strict=True)
        outcome = kept | {
            "row": row | self._errors(result),
            "metrics": {name: self._measure(name, result) for name in self.metrics},
            "trace": [
                [*point, spent if "local_scores" in costs else None] for point, spent in points
            ],
            "operators": list(map(asdict, run.variation.tallies)),
            "log": _by_column(run.records),
            **_front_of(result),
        }
        run.problem.drop_workspaces()
        return outcome

    def _errors(self, result: Result) -> dict[str, float]:
        if self.truth is None:
            return {}
        comparison = compare(result.best_guess, self.truth)
        errors = {name: getattr(comparison, name) for name in _DISTANCES}
        if result.space.kind.has_dag:
            errors |= error_rates(result.best_guess, self.truth)._asdict()
        return errors

    def _measure(self, name: str, result: Result) -> float:
        value = bind(self.metrics[name], {"truth": self.truth})(result)
        if not isinstance(value, Real | np.bool_):
            raise EvographError(f"The metric {name!r} must give a number, not {value!r}.")
        return float(value)


def _pause(run: Run) -> None:
    """Keep the callbacks that follow out of the run's account."""
    run.budget.pause()


def _observe(run: Run) -> dict[str, float]:
    seen = {"cpu_seconds": run.budget.cpu_seconds}
    if isinstance(run.problem.score, DagScore):
        seen["local_scores"] = run.budget.local_scores
    # Diversity can take longer than a generation: 16 times for each doubling of those is enough.
    if run.stop_reason or not run.generation % (1 << max(run.generation.bit_length() - 5, 0)):
        seen |= diversity(run)
    run.budget.resume()
    return seen


def _by_column(records: list[dict[str, float]]) -> dict[str, list[float | None]]:
    columns = dict.fromkeys(name for record in records for name in record)
    try:
        return {
            str(name): [float(row[name]) if name in row else None for row in records]
            for name in columns
        }
    except TypeError, ValueError:
        raise EvographError("A dict that a callback returns must hold numbers.") from None


def _front_of(result: Result) -> Outcome:
    """Give the front's points, which any search has for fit and complexity."""
    if front := result.details.get("front"):
        signs = np.sign(result.population[0].fitness.weights)
        objectives = {name: values for name, values in front.items() if name != "graph"}
        raised = [name for name, sign in zip(objectives, signs, strict=False) if sign > 0]
        return {"front": objectives, "raised": raised, "has_several_objectives": True}
    models = result.models.models.values()
    points = np.array(sorted((model.complexity, model.fit) for model in models)).reshape(-1, 2)
    complexity, fit = points[points[:, 1] == np.minimum.accumulate(points[:, 1])].T.tolist()
    return {"front": {"fit": fit, "complexity": complexity}}
