"""Applying a toolbox's operators for a run: drawn, checked and counted."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import base

from evograph.algorithms.binding import innermost, is_built_in
from evograph.foundation.errors import EvographError
from evograph.genomes.choice import OneOf
from evograph.genomes.genome import Genome

__all__ = ["Tally", "Variation", "check_offspring"]


@dataclass
class Tally:
    """One operator's record: how often it ran, for how long, and with what success."""

    slot: str
    operator: str
    calls: int = 0
    seconds: float = 0.0
    offspring: int = 0
    """Offspring that it had a part in and that were evaluated."""
    improved: int = 0
    """Those of them that scored better than their best parent."""


def _name(operator: Callable[..., Any]) -> str:
    function = innermost(operator)
    return getattr(function, "__name__", type(function).__name__)


def check_offspring(slot: str, operator: Callable[..., Any], offspring: Any) -> None:
    """Refuse offspring that are no genomes, or break their genome or the knowledge."""
    culprit = f"The {slot} operator {_name(operator)}"
    if not isinstance(offspring, tuple | list) or not all(isinstance(c, Genome) for c in offspring):
        shape = "an individual" if slot == "individual" else "a tuple of individuals"
        raise EvographError(f"{culprit} must return {shape}.")
    for child in offspring:
        if fault := child.fault():
            raise EvographError(
                f"{culprit} made an individual that {fault}. To have offspring repaired, call "
                f'toolbox.decorate("{slot}", eg.repaired).'
            )


class Variation:
    """The ``mate``, ``mutate`` and ``improve`` of a toolbox that is bound to a run."""

    def __init__(self, toolbox: base.Toolbox, rng: np.random.Generator) -> None:
        self.tallies: list[Tally] = []
        self._toolbox, self._rng = toolbox, rng
        self._known: dict[Callable[..., Any], tuple[Tally, bool]] = {}
        # For each unevaluated child: itself (so its id stays its own), its parents' best merit
        # and the operators that made it.
        self._lineage: dict[int, tuple[Genome, tuple[float, ...], tuple[Tally, ...]]] = {}

    def apply(self, slot: str, *individuals: Genome) -> tuple[Genome, ...]:
        """Change the individuals by the slot's operator, which leaves them unevaluated."""
        operator = getattr(self._toolbox, slot, None)
        if operator is None:
            raise EvographError(f"This algorithm needs a toolbox with a {slot!r} slot.")
        while isinstance(operator, OneOf):
            operator = operator.pick(self._rng.random())
        if operator not in self._known:
            self.tallies.append(Tally(slot, _name(operator)))
            self._known[operator] = self.tallies[-1], is_built_in(operator)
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
