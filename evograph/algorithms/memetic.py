"""The default algorithm: a champion that takes the best parts of lineages that evolve apart."""

from dataclasses import dataclass

from evograph.algorithms.algorithm import Algorithm
from evograph.foundation.errors import check_count, check_number
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.runs.run import Run
from evograph.scores.dag.score import DagScore
from evograph.search.budget import Stop

__all__ = ["Memetic"]

_CHAMPION, _YOUNGEST = 0, -1  # places in the population
_MOST_CHILDREN = 16
_BROOD_WORK = 15_000  # children in a generation, times the square of the number of variables


@dataclass(frozen=True)
class Memetic(Algorithm):
    """A genetic algorithm that improves every child by local search, and keeps lineages apart.

    The first individual is the champion, so the first answer comes after a single descent. It is
    mutated for as long as that pays, and takes from each child whatever ``mate`` finds better in
    it. Then new lineages evolve in the same way, one at a time. Two that have stalled merge if
    they descend from equally many founders. The champion takes the best parts of them all and
    gives nothing back, so they stay free of its mistakes.

    A generation is one child. While one lineage after another misses the champion's score, a
    generation of a small DAG grows to as many as 16, so a stall ends a rugged search later.

    Parameters
    ----------
    population
        The most individuals to keep: the champion, and one for each lineage.
    crossover
        The chance that a lineage's turn goes to a child of the champion and a lineage, by
        ``mate``. At zero there is no crossing at all.
    immigration
        How soon a new ``individual`` founds a lineage: after ``1 / immigration`` children in a
        row have brought no gain, and as many more for each doubling of the present lineage.

    Examples
    --------
    >>> eg.learn_dag(eg.example(), algorithm=eg.Memetic(population=4)).stop_reason
    'stall'
    """

    population: int = 8
    crossover: float = 0.2
    immigration: float = 0.5

    improves = True

    def __post_init__(self) -> None:
        check_count("population", self.population, 1)
        check_number("crossover", self.crossover, 0, 1)
        check_number("immigration", self.immigration, 0, 1)

    def default_stop(self, problem: Problem) -> Stop:
        """Stop on a stall, whose length the kind of graph sets."""
        limits = problem.space.kind.default_limits(max(len(problem.space), 1))
        # Few moves keep a graph decomposable, so gains there come far apart.
        patience = 3 if problem.space.decomposable else 1
        return Stop(**{name: patience * limit for name, limit in limits.items()})

    def initialise(self, run: Run) -> list[Genome]:
        """Improve the starting graphs, or else one new individual."""
        founders = [_improved(run, each) for each in run.newcomers(max(1, len(run.start)))]
        return sorted(founders, key=_merit, reverse=True)[: self.population]

    def advance(self, run: Run) -> list[Genome]:
        """Breed one child or, while no lineage confirms the champion, several."""
        members = list(run.population)
        if len(run.state.get("levels", ())) != len(members):
            # Each member's doublings, the children without gain of the champion and the youngest
            # lineage, and the lineages founded since one last reached the champion's score.
            run.state.update(levels=[0] * len(members), failures=[0, 0], doubt=0)
        for _ in range(max(1, min(run.state["doubt"] - 1, _largest_brood(run.problem)))):
            self._breed(run, members)
            if run.budget.exhausted():
                break
        return members

    def _breed(self, run: Run, members: list[Genome]) -> None:
        """Give the champion a child while that pays, else the youngest lineage, else move on."""
        levels, failures, clone = run.state["levels"], run.state["failures"], run.toolbox.clone
        if self.immigration * failures[_CHAMPION] < 1:
            self._offer(run, members, _CHAMPION, run.mutate(clone(members[_CHAMPION])))
        elif len(members) == 1:
            self._found_lineage(run, members)
        elif run.rng.random() < self.crossover:
            (partner,) = run.toolbox.select(members[1:], 1)
            child = run.mate(clone(members[_CHAMPION]), clone(partner))[0]
            self._offer(run, members, _CHAMPION, child)
        elif self.immigration * failures[_YOUNGEST] < 1 + levels[-1]:
            self._offer(run, members, _YOUNGEST, run.mutate(clone(members[_YOUNGEST])))
        elif len(members) > 2 and (levels[-1] >= levels[-2] or len(members) >= self.population):
            levels[-2:], failures[_YOUNGEST] = [levels[-2] + 1], 0
            self._offer(run, members, _YOUNGEST, members.pop())
        else:
            self._found_lineage(run, members)

    def _found_lineage(self, run: Run, members: list[Genome]) -> None:
        """Add a new individual or, where there is no room, let the last member take from it."""
        founder = _improved(run, *run.newcomers(1))
        run.state["doubt"] += 1
        self._harvest(run, members, founder)
        if len(members) < self.population:
            members.append(founder)
            run.state["levels"].append(0)
        elif len(members) > 1:
            members[_YOUNGEST] = self._best_of(run, members[_YOUNGEST], founder)
        else:
            run.state["failures"][_CHAMPION] = 0
        run.state["failures"][_YOUNGEST] = 0

    def _offer(self, run: Run, members: list[Genome], place: int, child: Genome) -> None:
        """Improve a child, and let a member take whatever is better in it."""
        before, failures = _merit(members[place]), run.state["failures"]
        members[place] = self._best_of(run, members[place], _improved(run, child))
        has_gained = _merit(members[place]) > before + run.tolerance
        failures[place] = 0 if has_gained else failures[place] + 1
        if has_gained and place != _CHAMPION:
            self._harvest(run, members, members[place])

    def _harvest(self, run: Run, members: list[Genome], lineage: Genome) -> None:
        """Let the champion take whatever is better in a lineage, which gets nothing back."""
        before = _merit(members[_CHAMPION])
        members[_CHAMPION] = self._best_of(run, members[_CHAMPION], run.toolbox.clone(lineage))
        if _merit(members[_CHAMPION]) > before + run.tolerance:
            run.state["failures"][_CHAMPION] = 0
        elif _merit(lineage) >= before - run.tolerance:
            run.state["doubt"] = 0

    def _best_of(self, run: Run, old: Genome, new: Genome) -> Genome:
        """Give the better of two, or their cross if it beats both. A tie goes to the new one."""
        better, worse = (old, new) if _merit(old) > _merit(new) + run.tolerance else (new, old)
        is_tied = not _merit(better) - _merit(worse) > run.tolerance
        if is_tied or not self.crossover or run.budget.exhausted():
            return better
        hybrid = run.evaluate(run.mate(run.toolbox.clone(better), run.toolbox.clone(worse))[0])
        return _improved(run, hybrid) if _merit(hybrid) > _merit(better) + run.tolerance else better


def _merit(individual: Genome) -> float:
    merit: float = individual.fitness.wvalues[0]
    return merit


def _improved(run: Run, individual: Genome) -> Genome:
    return run.evaluate(run.improve(individual))


def _largest_brood(problem: Problem) -> int:
    """Bound a generation's children, so that a stall stays short where each is slow."""
    if not isinstance(problem.score, DagScore):
        return 1
    return min(_BROOD_WORK // max(len(problem.space), 1) ** 2, _MOST_CHILDREN)
