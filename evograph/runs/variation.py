"""Applying a toolbox's operators for a run: drawn, checked and counted."""

import math
import time
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from deap import base

from evograph.foundation.errors import EvographError
from evograph.genomes.binding import is_built_in, named_choices, operator_name
from evograph.genomes.choice import OneOf
from evograph.genomes.genome import Genome
from evograph.results.search_record import Tally

__all__ = ["VARYING_SLOTS", "Variation", "check_offspring", "checked_fitness"]

VARYING_SLOTS = ("mate", "mutate", "improve")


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


def checked_fitness(operator: Callable[..., Any], fitness: Any) -> float:
    """Give the score in what a user's ``evaluate`` returned, or infinity if it is not finite."""
    if isinstance(fitness, tuple | list | np.ndarray) and np.shape(fitness) == (1,):
        (fitness,) = fitness
    if not isinstance(fitness, Real):
        raise EvographError(
            f"The evaluate operator {operator_name(operator)} must return one score, as in "
            f"(score,), not {fitness!r}. For several objectives, use DEAP's own loops."
        )
    return float(fitness) if math.isfinite(fitness) else math.inf


class Variation:
    """The ``mate``, ``mutate`` and ``improve`` of a toolbox that is bound to a run."""

    def __init__(self, toolbox: base.Toolbox, rng: np.random.Generator) -> None:
        self._toolbox, self._rng = toolbox, rng
        self._tallies: dict[tuple[str, str], Tally] = {}
        self._known: dict[Callable[..., Any], tuple[Tally, bool]] = {}
        for slot in VARYING_SLOTS:
            self._enrol(slot)
        # For each unevaluated child: itself (so its id stays its own), its parents' best merit
        # and the operators that made it.
        self._lineage: dict[int, tuple[Genome, tuple[float, ...], tuple[Tally, ...]]] = {}

    @property
    def tallies(self) -> list[Tally]:
        """Each operator's record, in the toolbox's order."""
        return list(self._tallies.values())

    def _enrol(self, slot: str) -> None:
        if hasattr(self._toolbox, slot):
            for name, operator in named_choices(getattr(self._toolbox, slot)).items():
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
        while isinstance(operator, OneOf):
            operator = operator.pick(self._rng.random())
        if operator not in self._known:
            self._enrol(slot)
        tally, trusted = self._known[operator]
        merit: tuple[float, ...] = ()
        makers: tuple[Tally, ...] = (tally,)
        for parent in individuals:
            _, inherited, earlier = self._lineage.pop(id(parent), (parent, (), ()))
            merit, makers = max(merit, inherited, parent.fitness.wvalues), makers + earlier
        started = time.perf_counter()
        offspring: tuple[Genome, ...] = operator(*individuals)
        tally.seconds += time.perf_counter() - started
        tally.calls += 1
        if not trusted:
            check_offspring(slot, operator, offspring)
        for child in offspring:
            child.fitness.wvalues = ()
            self._lineage[id(child)] = child, merit, makers
        return offspring

    def credit(self, child: Genome, tolerance: float) -> None:
        """Count a child that has just been evaluated for the operators that made it."""
        _, merit, makers = self._lineage.pop(id(child), (child, (), ()))
        if merit:
            improved = child.fitness.wvalues[0] > merit[0] + tolerance
            for tally in makers:
                tally.offspring += 1
                tally.improved += improved

    def forget_unevaluated(self) -> None:
        """Let go of children that the algorithm discarded."""
        self._lineage.clear()
