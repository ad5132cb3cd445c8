"""Applying a toolbox's operators for a run: drawn, checked and counted."""

import time
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from deap import base

from evograph.foundation.errors import EvographError
from evograph.genomes.binding import is_built_in, is_deaps, named_choices, operator_name
from evograph.genomes.choice import AdaptiveOneOf, OneOf
from evograph.genomes.genome import Genome
from evograph.results.search_record import Tally
from evograph.runs.operators import unwatched
from evograph.search.budget import Budget

__all__ = ["VARYING_SLOTS", "Variation", "check_graph", "check_offspring", "checked_fitness"]

VARYING_SLOTS = ("mate", "mutate", "improve")
_FEW_GENES = 3
type _Draw = tuple[AdaptiveOneOf, Callable[..., Any]]


def check_offspring(slot: str, operator: Callable[..., Any], offspring: Any) -> None:
    """Refuse offspring that are no genomes, or break their genome or the knowledge."""
    culprit = f"The {slot} operator {operator_name(operator)}"
    if not isinstance(offspring, tuple | list) or not all(isinstance(c, Genome) for c in offspring):
        shape = "an individual" if slot == "individual" else "a tuple of individuals"
        raise EvographError(f"{culprit} must return {shape}.")
    if not offspring and slot != "individual":
        raise EvographError(f"{culprit} returned no individuals.")
    if slot == "mate" and len(offspring) != 2:
        raise EvographError(f"{culprit} must return two individuals, as DEAP's crossovers do.")
    for child in offspring:
        if fault := child.fault():
            raise EvographError(
                f"{culprit} made an individual that {fault}. To have offspring repaired, call "
                f'toolbox.decorate("{slot}", eg.repaired).'
            )


def check_graph(individual: Genome) -> None:
    """Refuse the masks of a user's genome if they are no graph of the kind that is searched."""
    space, masks = individual.space, individual.masks()
    try:
        if not np.array_equal(space.encode(space.decode(masks)), masks):
            raise EvographError("An edge is set in one of its two rows only.")
    except (EvographError, IndexError) as error:
        culprit = f"{type(individual).__name__}.masks"
        raise EvographError(f"{culprit} gave none of the {space.kind.plural}. {error}") from None


def checked_fitness(operator: Callable[..., Any], fitness: Any, *, several: bool) -> list[float]:
    """Give the objectives that a user's ``evaluate`` returned, which may have to be just one."""
    values = (
        list(fitness)
        if isinstance(fitness, tuple | list | np.ndarray) and np.ndim(fitness)
        else [fitness]
    )
    if (
        not values
        or not all(isinstance(v, Real) for v in values)
        or (len(values) > 1 and not several)
    ):
        raise EvographError(
            f"The evaluate operator {operator_name(operator)} must return one score, as in "
            f"(score,), not {fitness!r}. For several objectives, use eg.Nsga2."
        )
    return list(map(float, values))


class Variation:
    """The ``mate``, ``mutate`` and ``improve`` of a toolbox that is bound to a run.

    Attributes
    ----------
    is_watched
        Whether the run has any code of the user's, which may overrun a strict budget.
    ended_in_time
        Under such a budget, whether the last operator began within it and stopped at its end.
    """

    def __init__(self, toolbox: base.Toolbox, rng: np.random.Generator, budget: Budget) -> None:
        self._toolbox, self._rng, self._budget = toolbox, rng, budget
        self.is_watched = self.ended_in_time = False
        self._tallies: dict[tuple[str, str], Tally] = {}
        self._known: dict[Callable[..., Any], tuple[Tally, bool]] = {}
        for slot in VARYING_SLOTS:
            self._enrol(slot)
        # For each unevaluated child: itself (so its id stays its own), its parents' best merit
        # and the operators that made it.
        self._lineage: dict[int, tuple[Genome, tuple[float, ...], tuple[Tally | _Draw, ...]]] = {}

    @property
    def tallies(self) -> list[Tally]:
        """Each operator's record, in the toolbox's order."""
        return list(self._tallies.values())

    def _enrol(self, slot: str) -> None:
        if hasattr(self._toolbox, slot):
            for name, operator in named_choices(unwatched(getattr(self._toolbox, slot))).items():
                tally = self._tallies.setdefault((slot, name), Tally(slot, name))
                self._known[operator] = tally, is_built_in(operator)

    def count_towards(self, other: Variation) -> None:
        """Keep these operators' records in those of the run that this one is a part of."""
        self._tallies = other._tallies
        self._known.clear()

    def absorb(self, tallies: list[Tally]) -> None:
        """Add records that were kept elsewhere."""
        for tally in tallies:
            key = tally.slot, tally.operator
            own = self._tallies.setdefault(key, Tally(*key))
            own.calls += tally.calls
            own.seconds += tally.seconds
            own.offspring += tally.offspring
            own.improved += tally.improved

    def apply(self, slot: str, *individuals: Genome) -> tuple[Genome, ...]:
        """Change the individuals by the slot's operator, which leaves them unevaluated."""
        operator = getattr(self._toolbox, slot, None)
        if operator is None:
            raise EvographError(f"This algorithm needs a toolbox with a {slot!r} slot.")
        return self.call(slot, unwatched(operator), True, *individuals)

    def call(
        self, slot: str, operator: Any, is_checked: bool, /, *arguments: Any, **options: Any
    ) -> tuple[Genome, ...]:
        """Apply a slot's operator. An algorithm that calls the slot itself checks the offspring."""
        makers: tuple[Tally | _Draw, ...] = ()
        while isinstance(operator, OneOf):
            choice, operator = operator, operator.pick(self._rng.random())
            if isinstance(choice, AdaptiveOneOf):
                makers += ((choice, operator),)
        if operator not in self._known:
            self._enrol(slot)
        if operator not in self._known:  # one that the slot's present operator wraps
            return operator(*arguments, **options)  # type: ignore[no-any-return]
        tally, trusted = self._known[operator]
        merit: tuple[float, ...] = ()
        makers += (tally,)
        parents = arguments if is_checked else [a for a in arguments if isinstance(a, Genome)]
        for parent in parents:
            _, inherited, earlier = self._lineage.pop(id(parent), (parent, (), ()))
            merit, makers = max(merit, inherited, parent.fitness.wvalues), makers + earlier
        budget = self._budget
        began_in_time = self.is_watched and budget.is_strict and not budget.exhausted()
        started = time.perf_counter()
        try:
            offspring: tuple[Genome, ...] = operator(*arguments, **options)
        except ValueError, IndexError, ZeroDivisionError:
            if not is_deaps(operator) or len(parents[0]) >= _FEW_GENES:
                raise
            offspring = tuple(parents)  # there is nowhere to cut so few genes
        tally.seconds += time.perf_counter() - started
        tally.calls += 1
        if began_in_time:
            self.ended_in_time = trusted or not budget.is_overdrawn(0.02, 0.002)
        if not trusted:
            if is_checked:
                check_offspring(slot, operator, offspring)
            elif not isinstance(offspring, tuple | list):
                return offspring
        for child in offspring:
            child.fitness.wvalues = ()
            self._lineage[id(child)] = child, merit, makers
        return offspring

    def credit(self, child: Genome, lead: float) -> None:
        """Count a child for the operators that made it. It beats any merit below ``lead``."""
        _, merit, makers = self._lineage.pop(id(child), (child, (), ()))
        if merit:
            improved = lead > merit[0]
            for maker in makers:
                if isinstance(maker, Tally):
                    maker.offspring += 1
                    maker.improved += improved
                else:
                    maker[0].reward(maker[1], improved)

    def forget_unevaluated(self) -> None:
        """Let go of children that the algorithm discarded."""
        self._lineage.clear()
