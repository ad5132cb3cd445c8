"""Counting a run's evaluations, however they are asked for, and noting what they find."""

import math
from functools import partial
from typing import Any

from evograph.foundation.errors import EvographError
from evograph.genomes.binding import is_built_in
from evograph.genomes.genome import Genome, Minimise
from evograph.genomes.problem import evaluate
from evograph.runs.operators import Watched, unwatched
from evograph.runs.variation import VARYING_SLOTS, checked_fitness
from evograph.scores.score import Evaluation
lazy from evograph.runs.run import Run

__all__ = ["OverBudget", "Referee"]


class OverBudget(BaseException):
    """Ends a generation that goes on past a strict budget, whatever errors its code catches."""


class Referee:
    """Stands between a run and its ``evaluate``.

    Attributes
    ----------
    is_foreign
        Whether the run has code of the user's, which may evaluate for itself or overrun a budget.
    front_changes
        How often the front of several objectives has changed.
    """

    def __init__(self, run: Run, *, is_foreign: bool) -> None:
        self._run, self.is_foreign, self.front_changes = run, is_foreign, 0
        self._is_evaluating = False
        self._splits_score = getattr(run.algorithm, "has_several_objectives", False)
        # The user's own algorithm is trusted to know what to do with several objectives.
        self._takes_several = self._splits_score or not is_built_in(run.algorithm.advance)
        if is_foreign:
            self._watch_toolbox()

    def evaluate(self, individual: Genome) -> Genome:
        """Give an individual its fitness, and count that."""
        run = self._run
        if not self.is_foreign:
            self._count(individual, run.toolbox.evaluate(individual))
            return individual
        self._check_budget()
        self._is_evaluating = True
        try:
            evaluation = unwatched(run.toolbox.evaluate)(individual)
        finally:
            self._is_evaluating = False
        self._count(individual, evaluation)
        return individual

    def _check_budget(self) -> None:
        """Under a strict budget, allow a late evaluation only for work that kept within it."""
        run = self._run
        budget = run.budget
        if budget.is_strict:
            in_time, run.variation.ended_in_time = run.variation.ended_in_time, False
            if budget.exhausted() and not in_time:
                if run.best_score < math.inf:
                    raise OverBudget
                run.was_late = budget.is_overdrawn(0.1, 0.02)

    def _count(self, individual: Genome, evaluation: Any, is_checked: bool = True) -> None:
        run = self._run
        run.budget.spend(1)
        is_legal = is_checked or not individual.fault()
        if type(evaluation) is Evaluation:
            score, objectives = evaluation[0], None
            if self._splits_score:
                objectives = [evaluation.fit, evaluation.complexity]
        else:
            objectives = checked_fitness(
                run.toolbox.evaluate, evaluation, several=self._takes_several
            )
            if len(objectives) == 1:
                score, objectives, evaluation = objectives[0], None, None
            else:
                evaluation = evaluate(individual, problem=run.problem)
                score = evaluation[0]
        if not -math.inf < score < math.inf:
            score = math.inf
        if objectives is None:
            individual.fitness.wvalues, lead = (-score,), -score - run.tolerance
        else:
            _set_objectives(individual, objectives)
            lead = math.inf if is_legal and self.offer_to_front(individual) else -math.inf
        run.variation.credit(individual, lead)
        if is_legal:
            if evaluation is None:
                run.frontier.offer_score(individual, score)
            else:
                run.frontier.offer(individual, evaluation.fit, evaluation.complexity)
        if is_legal and score < run.best_score - run.tolerance:
            run.note_best(individual, score)
        elif not run.budget.answered:
            run.budget.note_answer()

    def _count_aside(self, individual: Genome, evaluation: Any) -> Any:
        """Count an evaluation whose caller sets the fitness, or is only trying a graph out."""
        before = individual.fitness.wvalues
        self._count(individual, evaluation, is_checked=False)
        individual.fitness.wvalues = before
        return evaluation

    def offer_to_front(self, individual: Genome) -> bool:
        """Let an individual into the front if it belongs there, and say whether it does."""
        run = self._run
        if is_taken := run.front.would_take(individual.fitness.wvalues):
            run.front.take(run.toolbox.clone(individual))
            self.front_changes += 1
        return is_taken

    def _watch_toolbox(self) -> None:
        """See to it that what users' code does with the toolbox, in DEAP's idiom, counts."""
        run = self._run
        toolbox, run.variation.is_watched = run.toolbox, True
        for slot in VARYING_SLOTS:
            if operator := getattr(toolbox, slot, None):
                call = partial(run.variation.call, slot, operator, False)
                setattr(toolbox, slot, Watched.by(call, operator))
        scorer, mapper = toolbox.evaluate, getattr(toolbox, "map", map)

        def count(individual: Genome, *arguments: Any, **options: Any) -> Any:
            if self._is_evaluating:  # the slot has since been wrapped
                return scorer(individual, *arguments, **options)
            self._check_budget()
            return self._count_aside(individual, scorer(individual, *arguments, **options))

        def count_all(function: Any, *lists: Any, **options: Any) -> Any:
            if function is not counted:
                return mapper(function, *lists, **options)
            given, answers = list(lists[0]), []  # the workers of a pool cannot reach the run
            evaluations = iter(mapper(scorer, given, *lists[1:], **options))
            for individual in given:
                self._check_budget()
                answers.append(self._count_aside(individual, next(evaluations)))
            return answers

        counted = toolbox.evaluate = Watched.by(count, scorer)
        toolbox.map = count_all

    def look_over_population(self) -> None:
        """Evaluate a leader that got its fitness behind the run's back, as from another toolbox."""
        run = self._run
        known = [each for each in run.population if len(each.fitness.wvalues) == 1]
        leader = max(known, key=lambda each: each.fitness.wvalues, default=None)
        if (
            leader is not None
            and -leader.fitness.wvalues[0] < run.best_score - run.tolerance
            and not leader.fault()
        ):
            twin = run.toolbox.clone(leader)
            twin.fitness.wvalues = ()
            self.evaluate(twin)


def _set_objectives(individual: Genome, objectives: list[float]) -> None:
    fitness = individual.fitness
    if not isinstance(fitness, Minimise) and len(fitness.weights) != len(objectives):
        raise EvographError(
            f"evaluate gave {len(objectives)} objectives for {len(fitness.weights)} weights."
        )
    fitness.values = objectives
    fitness.wvalues = tuple(v if math.isfinite(v) else -math.inf for v in fitness.wvalues)
