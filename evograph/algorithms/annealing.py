"""Annealing on model complexity (Harwood and Scheines 2002, section 3)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, Self

from evograph.algorithms.schedule import Schedule, checked_factors
from evograph.foundation.errors import EvographError, check_choice, check_count, check_number
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.numerics.masks import symmetrised
from evograph.results.frontier import Model
from evograph.runs.run import Run

__all__ = ["Annealing"]

_OPENING = 2  # the shares of a limit for seeding and for the first stage; later stages get 1 each
# Dense models are slow to settle and are only a means, while a confined space is cheap to search.
_INITIAL_PATIENCE, _CONFINED_PATIENCE = 0.35, 1.4


@dataclass(frozen=True, kw_only=True)
class Annealing(Schedule):
    """Searches under a rising penalty, on ever fewer adjacencies.

    1. Differently seeded searches run at the first of the ``penalties``.
    2. Their populations go on at each later one. A stage is confined, for good, to the
       adjacencies of the general frontier's models that are best at some penalty between the
       one just searched and the full one.
    3. One search goes on at the full penalty. After each round the most complex of those models
       is dropped, until it is the best.

    A limit on time or evaluations is shared among the stages, and ``result.details["stages"]``
    lists them.

    Parameters
    ----------
    penalties
        Rising factors on the problem's penalty, of at most 1.
    searches
        How many populations go through the first two phases.
    seeding
        Each population is seeded by a search of its own at this factor on the penalty, which
        counts towards the first stage. With None they start from new individuals. The frontier
        then has only the sparse models met in passing, and confinement loses more good edges.
    confinement
        Whose adjacencies stay allowed: those of the ``"winners"`` as above, or of the whole
        ``"frontier"``. ``Annealing.as_published()`` takes the latter, and no seeding.
    search
        The algorithm of each search: by default `Truncation`, or `Memetic` if the toolbox has
        ``improve``.

    References
    ----------
    Harwood and Scheines (2002). Genetic algorithm search over causal models. Technical report CMU-
    PHIL-131, section 3.

    Examples
    --------
    >>> stages = eg.learn_dag(eg.example(), algorithm="annealing").details["stages"]
    >>> [(stage["phase"], stage["adjacencies"]) for stage in (stages[0], stages[-1])]
    [('initial', 28), ('final', 9)]
    """

    penalties: Sequence[float] = (1 / 3, 1 / 2, 2 / 3, 5 / 6)
    searches: int = 3
    seeding: float | None = 1.25
    confinement: str = "winners"

    @classmethod
    def as_published(cls, **settings: Any) -> Self:
        """Give the paper's own annealing: every frontier model's adjacencies, and no seeding.

        Examples
        --------
        >>> eg.Annealing.as_published().confinement
        'frontier'
        """
        return cls(**{"seeding": None, "confinement": "frontier", **settings})

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("searches", self.searches, 1)
        check_choice("confinement", self.confinement, ["winners", "frontier"])
        if self.seeding is not None:
            check_number("seeding", self.seeding)
        object.__setattr__(self, "penalties", checked_factors(self.penalties, 1))
        if any(later < earlier for earlier, later in pairwise(self.penalties)):
            raise EvographError(f"Annealing needs rising penalties, not {self.penalties}.")

    def advance(self, run: Run) -> list[Genome]:
        """Run the next stage."""
        stage = run.state.get("stage", 0)
        run.state["stage"] = stage + 1
        if stage == 0:
            self._begin(run)
        elif stage < len(self.penalties):
            self._iterate(run, stage)
        else:
            return self.conclude(run, is_last=self._narrow_down(run))
        return self.conclude(run, is_last=False)

    def _begin(self, run: Run) -> None:
        run.state["allowed"] = run.problem.space.allowed
        run.state["populations"] = [list(map(run.admit, run.start))] * self.searches
        later, pilots = len(self.penalties), []
        if self.seeding is not None:
            problem = run.problem.with_penalty(self.seeding * run.problem.score.penalty)
            pilots = self._go_on(run, problem, _OPENING / (2 * _OPENING + later))
        problem = run.problem.with_penalty(self._penalty(run, 0))
        subruns = self._go_on(run, problem, _OPENING / (_OPENING + later), _INITIAL_PATIENCE)
        self.record(run, "initial", pilots + subruns)

    def _iterate(self, run: Run, stage: int) -> None:
        problem = self._confined(run, self._contenders(run, stage - 1))
        problem = problem.with_penalty(self._penalty(run, stage))
        populations = run.state["populations"]
        run.state["populations"] = [_carried(run, members, problem) for members in populations]
        share = 1 / (len(self.penalties) - stage + 1)
        self.record(run, "iteration", self._go_on(run, problem, share, _CONFINED_PATIENCE))

    def _narrow_down(self, run: Run) -> bool:
        """Run a round of the final phase, and say whether it was the last."""
        contenders = self._contenders(run, -1)
        problem = self._confined(run, contenders)
        contenders = _from_the_best(contenders, run)
        members = [run.encode(run.frontier.masks(model)) for model in contenders]
        members += chain(*run.state["populations"])
        run.state["populations"] = [_carried(run, members, problem)]
        share = 1 / max(len(contenders), 1)
        self.record(run, "final", self._go_on(run, problem, share, _CONFINED_PATIENCE))
        remaining = _from_the_best(self._contenders(run, -1), run)
        if len(remaining) > 1:
            run.state["dropped"] = remaining[-1].complexity
        return len(remaining) <= 1

    def _go_on(self, run: Run, problem: Problem, share: float, patience: float = 1.0) -> list[Run]:
        """Evolve each population on a problem."""
        searches = [(problem, members) for members in run.state["populations"]]
        if subruns := self.run_searches(run, searches, share, patience):
            run.state["populations"] = [subrun.population for subrun in subruns]
        return subruns

    def _penalty(self, run: Run, stage: int) -> float:
        return self.penalties[stage] * run.problem.score.penalty

    def _contenders(self, run: Run, stage: int) -> list[Model]:
        """List the models whose adjacencies stay allowed, from the simplest."""
        models = run.frontier.winners(self._penalty(run, stage), run.problem.score.penalty)
        best, dropped = models[:1], run.state.get("dropped", math.inf)
        if self.confinement == "frontier":
            models = [model for _, model in sorted(run.frontier.models.items())]
        return [m for m in models if m.complexity < dropped or m.complexity <= best[0].complexity]

    @staticmethod
    def _confined(run: Run, models: list[Model]) -> Problem:
        if models:
            run.state["allowed"] = run.state["allowed"] & symmetrised(run.frontier.masks(*models))
        return run.problem.confined(run.state["allowed"])


def _from_the_best(models: list[Model], run: Run) -> list[Model]:
    """Leave out the models that are simpler than the best."""
    penalty = run.problem.score.penalty
    best = run.frontier.winners(penalty, penalty)[:1]
    return [model for model in models if model.complexity >= best[0].complexity]


def _carried(run: Run, members: list[Genome], problem: Problem) -> list[Genome]:
    """Give the individuals without the edges that the problem no longer allows."""
    space = problem.space
    carried = [run.genome.from_masks(member.masks() & space.allowed, space) for member in members]
    for individual in carried:
        individual.repair()
    return carried
