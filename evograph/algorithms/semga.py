"""SEMGA (Harwood and Scheines 2002, section 2): independent searches under different penalties."""

from collections.abc import Sequence
from dataclasses import dataclass

from evograph.algorithms.schedule import Schedule, checked_factors
from evograph.genomes.genome import Genome
from evograph.runs.run import Run

__all__ = ["Semga"]

_BATCH = 8  # searches to a generation, which is what workers share and a checkpoint can lose


@dataclass(frozen=True, kw_only=True)
class Semga(Schedule):
    """Independent searches under different penalties, merged into a general frontier.

    The result is the frontier's best model at the full penalty. A limit on time or evaluations
    is shared equally among the searches, and ``result.details["stages"]`` lists them.

    Parameters
    ----------
    penalties
        One factor on the problem's penalty for each search: by default 15 from a third to 3, in
        equal ratios. They run eight to a generation, those nearest to 1 first.
    search
        The algorithm of each search: by default `Truncation`, or `Memetic` if the toolbox has
        ``improve``.

    References
    ----------
    Harwood and Scheines (2002). Genetic algorithm search over causal models. Technical report CMU-
    PHIL-131, section 2.

    Examples
    --------
    >>> result = eg.learn_dag(eg.example(), algorithm=Semga(penalties=[0.5, 1, 4]))
    >>> [stage["penalty"] for stage in result.details["stages"]]
    [0.5, 1.0, 4.0]
    """

    penalties: Sequence[float] = tuple(round(3 ** (step / 7), 2) for step in range(-7, 8))

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "penalties", checked_factors(self.penalties))

    def advance(self, run: Run) -> list[Genome]:
        """Run the next few searches."""
        done, full = run.state.get("searches", 0), run.problem.score.penalty
        waiting = sorted(self.penalties, key=lambda factor: abs(factor - 1))[done:]
        if batch := sorted(waiting[:_BATCH]):  # the slowest first, so that workers end together
            searches = [(run.problem.with_penalty(full * factor), run.start) for factor in batch]
            for subrun in self.run_searches(run, searches, len(batch) / len(waiting)):
                self.record(run, "search", [subrun])
        run.state["searches"] = done + len(batch)
        return self.conclude(run, is_last=len(batch) == len(waiting))
