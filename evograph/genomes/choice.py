"""Random choices: among operators, and among individuals."""

import bisect
import itertools
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from evograph.foundation.errors import EvographError, check_number
from evograph.numerics.randomness import Rng, generator_from

__all__ = ["OneOf", "select_tournament"]


class OneOf:
    """An operator that calls one of several, drawn anew each time.

    Parameters
    ----------
    *operators
        Equally likely operators, or one mapping from operator to weight. Give an operator its
        options with `functools.partial`.

    Examples
    --------
    >>> from evograph.genomes.ordering_operators import mutate_flip, mutate_swap
    >>> toolbox = eg.dag_toolbox(eg.example())
    >>> toolbox.register("mutate", eg.OneOf({mutate_flip: 3, mutate_swap: 1}))
    >>> (child,) = toolbox.mutate(toolbox.individual())
    """

    def __init__(self, *operators: Callable[..., Any] | Mapping[Any, float]) -> None:
        self.weights: dict[Callable[..., Any], float] = {}
        for operator in operators:
            if isinstance(operator, list):
                raise EvographError("OneOf takes operators one by one, or a dict of their weights.")
            self.weights.update(operator if isinstance(operator, Mapping) else {operator: 1.0})
        for operator, weight in self.weights.items():
            if not callable(operator):
                raise EvographError(f"OneOf takes operators, and {operator!r} cannot be called.")
            check_number("An operator's weight", weight)
        if not any(self.weights.values()):
            raise EvographError("OneOf needs an operator with a weight above zero.")
        self._operators = list(self.weights)
        self._bounds = list(itertools.accumulate(self.weights.values()))

    def pick(self, uniform: float) -> Callable[..., Any]:
        """Give the operator that a draw from [0, 1) stands for."""
        return self._operators[bisect.bisect(self._bounds, uniform * self._bounds[-1])]

    def __call__(self, *individuals: Any, **options: Any) -> Any:
        """Call one operator. A run draws for itself, so this serves DEAP's own loops."""
        return self.pick(random.random())(*individuals, **options)


def select_tournament[Individual: Any](
    population: Sequence[Individual], k: int, *, size: int = 2, rng: Rng = None
) -> list[Individual]:
    """Choose ``k`` individuals, each the best of ``size`` drawn with replacement.

    Examples
    --------
    >>> population = eg.dag_toolbox(eg.example()).population(n=5)
    >>> len(select_tournament(population, 2))
    2
    """
    merits = [individual.fitness.wvalues for individual in population]
    draws = (generator_from(rng).random((k, size)) * len(population)).astype(int).tolist()
    return [population[max(rivals, key=merits.__getitem__)] for rivals in draws]
