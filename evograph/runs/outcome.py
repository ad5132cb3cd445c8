"""From a run to its result."""

import copy

from evograph.results.result import Result
from evograph.results.search_record import Search
lazy from evograph.runs.run import Run

__all__ = ["result_of"]


def result_of(run: Run) -> Result:
    """Sum up a run that has a best individual. The run may go on without changing the result."""
    problem, masks, details = run.problem, run.best.masks(), dict(run.details)
    if caveats := problem.caveats(masks):
        details["summary"] = [*details.get("summary", ()), *caveats]
    return Result(
        score=run.best_score,
        stop_reason=run.stop_reason or "interrupted",
        generations=run.generation,
        evaluations=run.budget.evaluations,
        seconds=run.budget.seconds,
        space=problem.space,
        equivalent=problem.score.equivalent,
        masks=masks,
        models=copy.copy(run.frontier),
        records=list(run.records),
        tallies=list(map(copy.copy, run.variation.tallies)),
        population=list(run.population),
        details=details,
        _search=Search(problem, run.algorithm, run.template, type(run.best), run.stop, run.seed),
    )
