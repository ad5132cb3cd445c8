"""What the multi-penalty algorithms share: stages of searches that feed one general frontier."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from evograph.algorithms.algorithm import Algorithm
from evograph.algorithms.memetic import Memetic
from evograph.algorithms.truncation import Truncation
from evograph.foundation.errors import EvographError, check_number
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.numerics.masks import count_arcs, symmetrised
from evograph.runs.parallel import count_workers
from evograph.runs.run import Run
from evograph.search.budget import UNLIMITED, Stop

__all__ = ["Schedule", "Search", "checked_factors"]

Search = tuple[Problem, Sequence[Any]]
"""The problem of one search, and its starting graphs."""


def checked_factors(penalties: Any, most: float = math.inf) -> tuple[float, ...]:
    """Give factors on the penalty as a tuple, or refuse them."""
    if not hasattr(penalties, "__len__") or not len(penalties):
        raise EvographError(f"penalties must be a list of numbers, not {penalties!r}.")
    for factor in penalties:
        check_number("Each of the penalties", factor, 0, most)
    return tuple(map(float, penalties))


@dataclass(frozen=True, kw_only=True)
class Schedule(Algorithm):
    """The base of algorithms whose generations are whole stages of searches at other penalties.

    The run's frontier is the general one, and its population is the frontier's best model.
    """

    search: Algorithm | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.search, Algorithm | None):
            raise EvographError(f"search must be an eg.Algorithm, not {self.search!r}.")

    def initialise(self, run: Run) -> list[Genome]:
        """Check that the score has a penalty to vary, and run the first stage."""
        if run.frontier.penalty is not None:
            run.evaluate(run.genome.sparsest(run.problem.space))
        if run.frontier.penalty is None:
            raise EvographError(
                f"{type(self).__name__} varies the penalty, so it needs a score of the form "
                'fit + penalty × complexity, such as "ebic", "bic" or "aic". '
                'For any other, use algorithm="memetic" or "elitist".'
            )
        run.details["stages"] = []
        return self.advance(run)

    def run_searches(
        self, run: Run, searches: Sequence[Search], share: float, patience: float = 1.0
    ) -> list[Run]:
        """Run searches, and merge their frontiers into the run's.

        They get a ``share`` of the run's remaining time or evaluations. If it has no such limit
        they stop in their own way, with ``patience`` as a factor on any stall.
        """
        algorithm = self.search or (Memetic() if hasattr(run.toolbox, "improve") else Truncation())
        stop = _limits(run, share, len(searches))
        if stop.evaluations == 0 or run.budget.exhausted():
            return []
        if not stop.limits():
            stop = algorithm.default_stop(searches[0][0])
            stop = replace(stop, stall=stop.stall and math.ceil(patience * stop.stall))
        subruns = run.finish_all(
            run.subrun(algorithm, problem, stop=stop, start=start) for problem, start in searches
        )
        for subrun in subruns:
            run.frontier.merge(subrun.frontier)
        penalty = run.problem.score.penalty
        for best in run.frontier.winners(penalty, penalty)[:1]:
            if best.score(penalty) < run.best_score - run.tolerance:
                run.evaluate(run.encode(run.frontier.masks(best)))
        return subruns

    @staticmethod
    def record(run: Run, phase: str, subruns: Sequence[Run]) -> None:
        """Note a stage in ``run.details["stages"]``, with the problem of its last search."""
        if subruns:
            problem = subruns[-1].problem
            run.details["stages"].append(
                {
                    "phase": phase,
                    "penalty": problem.score.penalty,
                    "adjacencies": count_arcs(symmetrised(problem.space.allowed)) // 2,
                    "evaluations": sum(subrun.budget.evaluations for subrun in subruns),
                    "score": run.best_score,
                }
            )

    @staticmethod
    def conclude(run: Run, *, is_last: bool) -> list[Genome]:
        """End a generation, and the run with its last stage."""
        if is_last:
            run.end(run.budget.exhausted() or "finished")
        return [run.best] if run.best_score < math.inf else []


def _limits(run: Run, share: float, n_searches: int) -> Stop:
    """Give the limits of each search of a stage, which are none if the run has none."""
    on_clock, on_cpu = run.budget.time_left()
    evaluations = run.budget.evaluations_to_share()
    limits: dict[str, Any] = {}
    if evaluations < UNLIMITED:  # one is kept back to score the stage's best model
        limits["evaluations"] = int(max(evaluations - 1, 0) * share) // n_searches
    if (local_scores := run.budget.local_scores_left(in_force=False)) < UNLIMITED:
        limits["local_scores"] = int(max(local_scores, 0) * share) // n_searches
    if on_clock < math.inf:
        n_workers = count_workers(run.n_jobs, n_searches)
        limits["seconds"] = max(on_clock, 0) * share * n_workers / n_searches
    if on_cpu < math.inf:
        limits["cpu_seconds"] = max(on_cpu, 0) * share / n_searches
    return Stop(**limits)
