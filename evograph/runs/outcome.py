"""From a run to its result."""

import copy

from evograph.genomes.binding import is_built_in, rebound
from evograph.genomes.problem import evaluate
from evograph.results.result import Result
from evograph.results.search_record import Search
from evograph.scores.dag.score import DagScore
lazy from evograph.runs.run import Run

__all__ = ["result_of"]


def result_of(run: Run) -> Result:
    """Sum up a run that has a best individual. The run may go on without changing the result."""
    problem, masks, details = run.problem, run.best.masks(), dict(run.details)
    if caveats := problem.score.caveats:
        details["summary"] = [*details.get("summary", ()), *caveats]
    toolbox = run.template
    if members := sorted(run.front.members, key=lambda member: member.fitness.values):
        names = ["fit", "complexity"]
        if not is_built_in(toolbox.evaluate):
            names = [f"objective {place + 1}" for place in range(len(members[0].fitness.values))]
            toolbox = rebound(toolbox, problem)
            toolbox.register("evaluate", evaluate, problem=problem)  # which gave the result's score
        points = zip(*(member.fitness.values for member in members), strict=True)
        details["front"] = dict(zip(names, map(list, points), strict=True))
        details["front"]["graph"] = [member.masks() for member in members]
    start = tuple(run.admit(given).to_graph() for given in run.given_start)
    chains = copy.deepcopy(run.state.get("chains"))
    search = Search(problem, run.algorithm, toolbox, type(run.best), run.stop, run.seed, start)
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
        local_scores=run.budget.local_scores if isinstance(problem.score, DagScore) else None,
        _search=search._replace(chains=chains),
    )
