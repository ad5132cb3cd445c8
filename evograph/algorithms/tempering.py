"""The sampler behind ``result.posterior``, as an algorithm to configure and run."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from weakref import WeakKeyDictionary

from evograph.algorithms.algorithm import Algorithm
from evograph.foundation.errors import EvographError, check_count, check_number
from evograph.genomes.binding import is_built_in
from evograph.genomes.genome import Genome
from evograph.runs.run import Run
from evograph.sampling.population import Population
from evograph.sampling.sampler import N_TRIBES, Sampler

__all__ = ["Tempering"]

_SAMPLERS: WeakKeyDictionary[Run, Sampler] = WeakKeyDictionary()  # caches, so never saved


@dataclass(frozen=True)
class Tempering(Algorithm):
    """Evolutionary Monte Carlo: a population that samples graphs in place of seeking the best.

    Members mutate, and exchange parts with their neighbours in temperature, by rules that keep
    the coldest one's graphs in proportion to exp(-score / 2). Other operators would break that, so
    the toolbox supplies only the first graphs. Without a limit it ends once the tribes agree.
    The result's ``posterior`` holds the run's own draws.

    Parameters
    ----------
    tribes
        The number of independent populations, whose spread measures the error.
    temperatures
        Those of a tribe's members, rising from 1. Hotter ones cross deeper valleys. By default
        there are four or five, up to 4 or 12.

    References
    ----------
    Liang and Wong (2000). Evolutionary Monte Carlo: applications to Cp model sampling and change
    point problem. Statistica Sinica 10.

    Examples
    --------
    >>> best = eg.learn_dag(eg.example())
    >>> eg.learn_dag(eg.example(), algorithm=eg.Tempering(), start=best).posterior.converged
    True
    """

    tribes: int = N_TRIBES
    temperatures: Sequence[float] | None = None

    improves = True

    def __post_init__(self) -> None:
        check_count("tribes", self.tribes, 2)
        if self.temperatures is None:
            return
        ladder = tuple(self.temperatures)
        for temperature in ladder:
            check_number("temperatures", temperature, 1)
        if ladder[:1] != (1,) or any(colder > hotter for colder, hotter in pairwise(ladder)):
            raise EvographError(f"temperatures must rise from 1, unlike {self.temperatures!r}.")
        object.__setattr__(self, "temperatures", ladder)

    def initialise(self, run: Run) -> list[Genome]:
        """Found the tribes on the improved starting graphs, or else on a few new ones."""
        if not is_built_in(run.toolbox.evaluate):
            raise EvographError("Tempering samples by the score, not by an evaluate of your own.")
        if run.problem.space.kind.has_hidden:
            raise EvographError(
                "A search for a PAG samples its own posterior. Leave out tempering."
            )
        count = len(run.start) or self.tribes
        founders = [run.evaluate(run.improve(founder)) for founder in run.newcomers(count)]
        starts = [run.best.masks(), *(founder.masks() for founder in founders)]
        score, space = run.problem.score, run.problem.space
        _SAMPLERS[run] = Sampler.starting(score, space, starts, self.tribes, self.temperatures)
        run.state["chains"] = vars(_SAMPLERS[run].population)
        return founders

    def advance(self, run: Run) -> list[Genome]:
        """Evolve the tribes, and give each one's coldest member."""
        score, space = run.problem.score, run.problem.space
        if run not in _SAMPLERS:  # it comes from a checkpoint, or from another process
            _SAMPLERS[run] = Sampler(score, space, Population(**run.state["chains"]))
        sampler = _SAMPLERS[run]
        sampler.advance(run.rng)
        run.state["chains"] = vars(sampler.population)
        if not run.stop.limits() and sampler.is_finished():
            run.end()
        coldest = [run.encode(tribe[0].copy()) for tribe in sampler.population.members]
        # Undirected chains do not keep to decomposable graphs.
        return [run.evaluate(member) for member in coldest if not member.fault()] or run.population
