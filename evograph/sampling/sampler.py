"""Running a population until its tribes agree."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from evograph.foundation.arrays import Floats, Masks
from evograph.foundation.errors import EvographError
from evograph.graphs.space import Space
from evograph.numerics.masks import pack
from evograph.sampling.population import Population
from evograph.sampling.support import support_for
from evograph.sampling.target import Target
from evograph.scores.dag.score import DagScore
from evograph.scores.score import Score
from evograph.scores.undirected.pseudo import PseudoLikelihood
lazy from evograph.sampling.undirected import approximate

__all__ = [
    "AGREEMENT",
    "N_TRIBES",
    "Sampler",
    "local_score_of",
    "standard_errors",
    "worst_error",
]

N_TRIBES = 4
_WARM, _HOT = (1.0, 1.4, 2.2, 4.0), (1.0, 1.5, 2.5, 5.0, 12.0)
AGREEMENT = 0.04
"""The standard error of a probability up to which the tribes count as agreeing."""
_FEW, _AGREEMENT_OF_FEW = 12, 0.009  # with so few variables, more precision is cheap
_STEPS_A_GENERATION = 80_000
_WARM_UP, _LONGEST = 1 / 8, 4.0  # as multiples of the least work
_MOST_WORK = 100e6
_DEAREST_FIT = 200.0  # in steps; dearer ones lengthen the run, or it would learn nothing


def local_score_of(score: Score) -> DagScore | None:
    """Give the score of a node that a score adds up, or None if sampling must approximate it."""
    local = score.local if isinstance(score, PseudoLikelihood) else score
    return local if isinstance(local, DagScore) else None


def standard_errors(shares: Floats) -> Floats:
    """Give the standard errors of the means over the tribes."""
    errors: Floats = shares.std(axis=0, ddof=1) / math.sqrt(len(shares))
    return errors


def worst_error(shares: Floats) -> float:
    """Give the standard error that 99% of the pairs stay within, of those rated above 0.05."""
    errors = standard_errors(shares[:, shares[..., 0].max(axis=0) > 0.05]).max(axis=1)
    return float(np.quantile(errors, 0.99, method="higher")) if len(errors) else 0.0


class Sampler:
    """Evolves a population under a score. Work is counted and not timed, so a seed repeats it."""

    def __init__(self, score: Score, space: Space, population: Population) -> None:
        self.population, size = population, len(space)
        self._model: Any
        if (local := local_score_of(score)) is not None:
            self._model = local.model
            self._target = Target.of(local.restrict(space), score.penalties, score.dataset.n)
            self._fit_cost = min(local.fit_cost, _DEAREST_FIT)
        else:
            self._model, self._target = approximate(score, space, population.start)
            self._fit_cost = 1.0
        slowness = math.sqrt(self._fit_cost)
        self._n_draws = math.ceil(_STEPS_A_GENERATION / population.steps_a_draw / slowness)
        self._least_work = 12_000 * size**2 + 200_000 if size <= _FEW else 40_000 * size
        self._most_work = max(min(_LONGEST * self._least_work, _MOST_WORK), 8e6, self._least_work)
        self._warm_up = _WARM_UP * self._least_work / slowness
        self._next_check = float(self._least_work)
        self._tolerance = _AGREEMENT_OF_FEW if size <= _FEW else AGREEMENT

    @classmethod
    def starting(
        cls,
        score: Score,
        space: Space,
        starts: Sequence[Masks],
        n_tribes: int = N_TRIBES,
        temperatures: Sequence[float] | None = None,
    ) -> Sampler:
        """Found a population on the best graph known, which comes first, and any others."""
        if not score.has_likelihood:
            raise EvographError("A posterior needs a built-in score, which has a likelihood.")
        if temperatures is None:
            # Each further parent multiplies a table, so the valleys between its optima are deep.
            is_hot = len(space) <= _FEW or score.dataset.n_discrete == len(space)
            temperatures = _HOT if is_hot else _WARM
        known, lacking = support_for(score, space, starts[0])
        population = Population.found(starts, pack(known), pack(lacking), n_tribes, temperatures)
        sampler = cls(score, space, population)
        population.favour_neighbours(sampler._model, sampler._target, starts[0])
        return sampler

    def advance(self, rng: np.random.Generator) -> None:
        """Make one generation. The first few only warm the population up."""
        population, model, target = self.population, self._model, self._target
        was_warm = population.n_steps >= self._warm_up
        draws = population.evolve(model, target, self._n_draws, rng)
        if was_warm:
            population.record(draws, is_mirrored=target.is_mirrored)
        elif population.n_steps >= self._warm_up:  # from here on the proposals must stay fixed
            for tribe in population.members:
                population.favour_neighbours(model, target, tribe[0])

    def is_finished(self) -> bool:
        """Tell whether the tribes agree after enough work, or have had all that they get."""
        population = self.population
        work = population.n_steps + self._fit_cost * population.n_fits
        if work < self._next_check or population.n_draws < 32:
            return False
        self._next_check = min(1.2 * work, self._most_work)
        return work >= self._most_work or worst_error(population.shares(0.01)[1]) <= self._tolerance
