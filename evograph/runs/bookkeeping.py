"""What a run checks and writes down between two generations."""

import math
import statistics
from collections.abc import Mapping

import numpy as np

from evograph.numerics.masks import arcs_of
lazy from evograph.runs.run import Run

__all__ = ["call_back", "diversity", "idle_after", "limit_met", "log"]

_FULL_LOG = 10_000  # generations; from then on the log thins out, so that memory stays bounded
_MOST_IDLE = 10_000  # a search that has settled might never use up its limit
_EVALUATIONS_A_LOCAL_SCORE = 4


def idle_after(run: Run, evaluations: int, local_scores: int) -> int:
    """Count the generations since the last evaluation, given what was used before this one.

    Under a limit on local scores, count instead the evaluations since the last better graph,
    less a few for each local score: a settled search meets new ones ever more rarely.
    """
    made = run.budget.evaluations - evaluations
    if run.stop.local_scores is None:
        return 0 if made else run.idle + run.stride
    earned = _EVALUATIONS_A_LOCAL_SCORE * (run.budget.local_scores - local_scores)
    return max(0, run.idle + max(made, 1) - earned) if run.stalled else 0


def limit_met(run: Run) -> str | None:
    """Name the limit that ends the run, if any does."""
    stop, limits = run.stop, run.stop.limits().keys()
    if stop.target is not None and run.best_score <= stop.target + run.tolerance:
        return "target"
    if reason := run.budget.exhausted():
        return reason
    if stop.generations is not None and run.generation >= stop.generations:
        return "generations"
    if run.idle >= _MOST_IDLE and limits <= {"evaluations", "local_scores", "target"}:
        return "stall"
    return "stall" if stop.stall is not None and run.stalled >= stop.stall else None


def log(run: Run) -> None:
    """Add the generation's row to the log, unless that has thinned out."""
    spacing = 1 if run.generation < _FULL_LOG else 1 << run.generation.bit_length() - 10
    if run.stalled and run.generation % spacing and not run.stop_reason:
        return
    scores = [] if run.front.members else [-each.fitness.wvalues[0] for each in run.population]
    run.records.append(
        {
            "generation": run.generation,
            "evaluations": run.budget.evaluations,
            "seconds": run.budget.seconds,
            "best": run.best_score,
            "median": statistics.median(scores or [math.nan]),
        }
    )


def call_back(run: Run) -> None:
    """Call the callbacks. True ends the run, and a dict joins the generation's row of the log."""
    for callback in run.callbacks:
        answer = callback(run)
        if isinstance(answer, bool | np.bool_) and answer:
            run.stop_reason = run.stop_reason or "callback"
        elif isinstance(answer, Mapping) and run.records[-1]["generation"] == run.generation:
            run.records[-1] = run.records[-1] | dict(answer)


def diversity(run: Run) -> dict[str, float]:
    """Log how far apart the population is. Pass this among a run's ``callbacks``.

    Returns
    -------
    dict
        The ``diversity``: the mean number of adjacencies that only one of two members has.
        Equivalent DAGs thus count as the same.

    Examples
    --------
    >>> result = eg.learn_dag(eg.example(), algorithm="elitist", callbacks=eg.diversity)
    >>> result.records[0]["diversity"] > result.records[-1]["diversity"]
    True
    """
    size, n_nodes = len(run.population), len(run.problem.space)
    if size < 2:
        return {"diversity": 0.0}
    parents, rows = arcs_of(np.concatenate([member.masks() for member in run.population])).T
    members, children = np.divmod(rows, n_nodes)
    pairs = np.minimum(parents, children) * n_nodes + np.maximum(parents, children)
    once_each = np.unique_counts(pairs * size + members).values // size
    holders = np.unique_counts(once_each).counts
    return {"diversity": float(holders @ (size - holders)) / math.comb(size, 2)}
