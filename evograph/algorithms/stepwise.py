"""Forward and backward selection of an undirected graph's edges."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evograph.algorithms.algorithm import Algorithm
from evograph.foundation.errors import EvographError
from evograph.genomes.binding import is_built_in
from evograph.genomes.genome import Genome
from evograph.graphs.chordal import rows_of
from evograph.graphs.kinds.undirected import UNDIRECTED, can_flip, nearest_in_space
from evograph.graphs.space import Space
from evograph.numerics.masks import flipped, unpack
from evograph.runs.run import Run
from evograph.search.undirected.bounds import greatest_gains

__all__ = ["Backward", "Forward", "undirected_space"]


def undirected_space(run: Run) -> Space:
    """Give the run's space, or refuse one of another kind."""
    if run.problem.space.kind != UNDIRECTED:
        raise EvographError(f"{type(run.algorithm).__name__} searches undirected graphs only.")
    return run.problem.space


class _Stepwise(Algorithm):
    """Each generation makes the best flip in one direction, and fits all that could be it."""

    adds: ClassVar[bool]

    def initialise(self, run: Run) -> list[Genome]:
        """Start from the given graph, or else the smallest or largest in the space."""
        space = undirected_space(run)
        extreme = nearest_in_space(space.required if self.adds else space.allowed, space)
        start = run.evaluate(run.newcomers(1)[0] if run.start else run.encode(extreme))
        if run.best_score == math.inf:
            raise EvographError(
                f"{type(self).__name__} selection cannot begin: its first graph has no fit, as "
                "happens when there are too few rows for so many edges."
            )
        return [start]

    def advance(self, run: Run) -> list[Genome]:
        """Take the best step, or end if none improves the score."""
        space, score = run.problem.space, run.problem.score
        masks, before = run.population[0].masks(), run.best_score
        rows, pairs = rows_of(masks), space.open_pairs
        pairs = pairs[unpack(masks)[*pairs.T] != self.adds]
        by_score = is_built_in(run.toolbox.evaluate)
        gains = greatest_gains(score, masks, run.budget) if by_score else None
        bounds = np.full(len(pairs), math.inf) if gains is None else gains[*pairs.T].round(6)
        hopeful = np.flatnonzero(bounds > 0)
        for number in hopeful[np.argsort(-bounds[hopeful], kind="stable")].tolist():
            if bounds[number] < before - run.best_score:
                break
            if run.budget.exhausted():
                return [run.best]
            a, b = pairs[number].tolist()
            if can_flip(space, rows, a, b):
                run.evaluate(run.encode(flipped(masks, [(a, b)])))
        if run.best_score == before:
            run.end(run.budget.out_of_time() or "finished")
        return [run.best]


@dataclass(frozen=True)
class Forward(_Stepwise):
    """From no edges, add the one that lowers the score most, until none does.

    Examples
    --------
    >>> eg.learn_undirected(eg.example(), algorithm="forward").stop_reason
    'finished'
    """

    adds = True


@dataclass(frozen=True)
class Backward(_Stepwise):
    """From all edges, remove the one that lowers the score most, until none does.

    Examples
    --------
    >>> eg.learn_undirected(eg.example(), algorithm="backward").stop_reason
    'finished'
    """

    adds = False
