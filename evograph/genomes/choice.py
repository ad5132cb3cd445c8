"""Random choices: among operators, and among individuals."""

import bisect
import itertools
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from evograph.foundation.errors import EvographError, check_number
from evograph.numerics.randomness import Rng, generator_from

__all__ = ["AdaptiveOneOf", "OneOf", "select_roulette", "select_tournament"]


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

    @property
    def options(self) -> dict[str, float]:
        """What it was made with, besides the operators."""
        return {}

    def among(self, weights: Mapping[Any, float]) -> Self:
        """Give the same kind of choice among other operators."""
        return type(self)(weights, **self.options)

    def pick(self, uniform: float) -> Callable[..., Any]:
        """Give the operator that a draw from [0, 1) stands for."""
        return self._operators[bisect.bisect(self._bounds, uniform * self._bounds[-1])]

    def __call__(self, *individuals: Any, **options: Any) -> Any:
        """Call one operator. A run draws for itself, so this serves DEAP's own loops."""
        return self.pick(random.random())(*individuals, **options)


class AdaptiveOneOf(OneOf):
    """A `OneOf` that learns during a run which operators pay, by probability matching.

    An operator's quality is a moving average of how often its offspring beat their better parent.
    It is drawn in proportion to its weight times that. Each run learns anew.

    Parameters
    ----------
    *operators
        As in `OneOf`.
    rate
        How far one offspring moves the average.
    floor
        The share of the draws that goes by the weights alone, so that no operator dies out.

    References
    ----------
    Thierens (2005). An adaptive pursuit strategy for allocating operator probabilities. GECCO.

    Examples
    --------
    >>> from evograph.genomes.ordering_operators import mutate_flip, mutate_swap
    >>> toolbox = eg.dag_toolbox(eg.example(), genome="ordering", improve=False)
    >>> toolbox.register("mutate", eg.AdaptiveOneOf(mutate_flip, mutate_swap))
    >>> list(eg.Elitist(mutation=1).run(toolbox).operators["operator"])[-2:]
    ['mutate_flip', 'mutate_swap']
    """

    def __init__(
        self,
        *operators: Callable[..., Any] | Mapping[Any, float],
        rate: float = 0.05,
        floor: float = 0.2,
    ) -> None:
        super().__init__(*operators)
        check_number("rate", rate, 0, 1)
        check_number("floor", floor, 0, 1)
        self.rate, self.floor, self.qualities = rate, floor, [0.5] * len(self.weights)

    @property
    def options(self) -> dict[str, float]:
        """What it was made with, besides the operators."""
        return {"rate": self.rate, "floor": self.floor}

    def reward(self, operator: Callable[..., Any], improved: bool) -> None:
        """Learn from one offspring of an operator."""
        place, weights = self._operators.index(operator), self.weights.values()
        self.qualities[place] += self.rate * (improved - self.qualities[place])
        self.qualities[place] = max(self.qualities[place], 1e-12)
        merits = [weight * quality for weight, quality in zip(weights, self.qualities, strict=True)]
        even, earned = self.floor / sum(weights), (1 - self.floor) / sum(merits)
        shares = (even * w + earned * merit for w, merit in zip(weights, merits, strict=True))
        self._bounds = list(itertools.accumulate(shares))


def select_roulette[Individual: Any](
    population: Sequence[Individual], k: int, *, universal: bool = False, rng: Rng = None
) -> list[Individual]:
    """Choose ``k`` individuals, each in proportion to its lead over the worst.

    DEAP's own roulette takes a higher value for better, and so does not suit scores.

    Parameters
    ----------
    population, k
        Whom to choose from, and how many.
    universal
        Whether to space the draws evenly, as in stochastic universal sampling.
    rng
        The source of random numbers.

    Examples
    --------
    >>> toolbox = eg.dag_toolbox(eg.example(), improve=False)
    >>> toolbox.register("select", eg.select_roulette, universal=True)
    >>> eg.Elitist().run(toolbox).generations
    100
    """
    rng, merits = generator_from(rng), np.array([each.fitness.wvalues[0] for each in population])
    finite = np.isfinite(merits)
    leads = np.where(finite, merits, 0) - merits[finite].min(initial=np.inf)
    leads = np.where(finite, leads, 0)
    bounds = np.cumsum(leads if leads.any() else finite | ~finite.any())
    draws = rng.permutation(np.arange(k) + rng.random()) / max(k, 1) if universal else rng.random(k)
    return [population[place] for place in np.searchsorted(bounds, draws * bounds[-1], "right")]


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
