"""The best undirected graph, proven so."""

import math
from dataclasses import dataclass

from evograph.algorithms.algorithm import Algorithm
from evograph.algorithms.stepwise import undirected_space
from evograph.foundation.arrays import Masks
from evograph.foundation.errors import EvographError
from evograph.genomes.binding import is_built_in
from evograph.genomes.genome import Genome
from evograph.graphs.chordal import rows_of
from evograph.graphs.kinds.undirected import keeps_decomposability
from evograph.numerics.masks import flipped
from evograph.runs.run import Run
from evograph.scores.undirected.pseudo import PseudoLikelihood
from evograph.scores.undirected.score import UndirectedScore
from evograph.search.undirected.flips import flip_search

__all__ = ["Exhaustive"]

_MOST_PAIRS = 28
_MOST_PAIRS_UNPRUNED = 21
_SLACK = 0.01  # more than the error of any fit


@dataclass(frozen=True)
class Exhaustive(Algorithm):
    """Decide every edge both ways, for up to 8 variables, or 28 pairs that knowledge leaves open.

    Parameters
    ----------
    prune
        Whether to skip graphs that cannot win: none fits better than a graph that contains it, or
        has fewer parameters than one that it contains. Without pruning, and with a score of your
        own, the limit is 7 variables and the result's frontier is exact too.

    Examples
    --------
    >>> eg.learn_undirected(eg.example(), algorithm="exhaustive").stop_reason
    'optimal'
    """

    prune: bool = True

    def initialise(self, run: Run) -> list[Genome]:
        """Search the whole space, depth first."""
        space, score = undirected_space(run), run.problem.score
        has_bounds = isinstance(score, UndirectedScore | PseudoLikelihood)
        prune = self.prune and has_bounds and is_built_in(run.toolbox.evaluate)
        pairs, most = space.open_pairs.tolist(), _MOST_PAIRS if prune else _MOST_PAIRS_UNPRUNED
        if len(pairs) > most:
            raise EvographError(
                f"An exhaustive search takes at most {most} pairs of variables, and here there are "
                f'{len(pairs)}. Use algorithm="memetic", or forbid some edges.'
            )
        smallest = space.kind.sparsest(space)
        if prune:
            # A good graph early, and the edges that matter most first, make the bounds bite.
            good = run.problem.workspace(flip_search).improve(smallest, None, run.budget)
            run.evaluate(run.encode(good))
            rows = rows_of(good)
            pairs.sort(
                key=lambda pair: (
                    not rows[pair[0]] >> pair[1] & 1,
                    -round(score.evaluate(flipped(good, [pair]))[0], 4),
                )
            )
        else:
            run.evaluate(run.encode(smallest))
        self._visit(run, space.required)
        # Each entry is the graphs between two, which differ in the pairs from some place on.
        pending = [(space.required, space.allowed, 0)]
        while pending and not run.budget.exhausted():
            least, greatest, place = pending.pop()
            if place < len(pairs) and not (prune and self._is_hopeless(run, least, greatest)):
                larger = flipped(least, [pairs[place]])
                self._visit(run, larger)
                pending.append((larger, greatest, place + 1))
                pending.append((least, flipped(greatest, [pairs[place]]), place + 1))
        run.end(run.budget.exhausted() or "optimal")
        return [run.best]

    def advance(self, run: Run) -> list[Genome]:
        """Keep the answer, which the first generation has found."""
        return run.population

    @staticmethod
    def _visit(run: Run, masks: Masks) -> None:
        if keeps_decomposability(masks, run.problem.space):
            run.evaluate(run.encode(masks))

    @staticmethod
    def _is_hopeless(run: Run, least: Masks, greatest: Masks) -> bool:
        run.budget.spend(1)
        bound = run.problem.workspace(flip_search).least_score(least, greatest)
        return bound == math.inf or bound > run.best_score + _SLACK
