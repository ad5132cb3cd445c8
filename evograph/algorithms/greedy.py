"""The second baseline that an evolutionary search has to beat: plain hill climbing."""

import math
from dataclasses import dataclass

import numpy as np

from evograph.algorithms.algorithm import Algorithm
from evograph.foundation.arrays import Bools
from evograph.genomes.binding import is_built_in
from evograph.genomes.genome import Genome
from evograph.runs.run import Run
from evograph.scores.dag.score import DagScore
from evograph.search.undirected.bounds import greatest_gains

__all__ = ["Greedy"]


@dataclass(frozen=True)
class Greedy(Algorithm):
    """Add, remove or reverse the one edge that helps most, until none helps.

    It starts from the best of the starting graphs, or else from the required edges alone. After
    a step it rescores only the moves at the nodes that changed, which is exact for a DAG score
    that adds up over the nodes. For any other, it also rescores a move before making it, and all
    moves before it ends. For Gaussian undirected graphs, bounds make each step exact.

    Examples
    --------
    >>> eg.learn_dag(eg.example(), algorithm="greedy").stop_reason
    'finished'
    """

    def initialise(self, run: Run) -> list[Genome]:
        """Evaluate where to start."""
        space = run.problem.space
        founders = run.newcomers(len(run.start)) or [run.genome.sparsest(space)]
        # Row v, column u: what the move that puts, or takes away, the edge from u to v would save.
        run.state["gains"] = np.full((len(space), len(space)), np.nan)
        return [max(map(run.evaluate, founders), key=lambda founder: founder.fitness.wvalues)]

    def advance(self, run: Run) -> list[Genome]:
        """Make the best move, or end at a local optimum."""
        step = _Step(run)
        move = step.best_move()
        if move is None:
            run.end(run.budget.exhausted() or "finished")
            return run.population
        masks = step.kind.moved(step.masks, *move)
        step.gains[step.kind.moves_affected(step.masks, masks)] = np.nan
        return [run.evaluate(run.encode(masks))]


class _Step:
    """The search for the best move from a greedy run's present graph."""

    def __init__(self, run: Run) -> None:
        (present,) = run.population
        self.run, self.space, self.gains = run, run.problem.space, run.state["gains"]
        self.masks, self.score = present.masks(), -present.fitness.wvalues[0]
        self.kind = self.space.kind
        self._by_score = is_built_in(run.toolbox.evaluate)
        self._additive = self._by_score and isinstance(run.problem.score, DagScore)

    def best_move(self) -> tuple[int, int] | None:
        """Find the move that saves most. There is none at an optimum or once the budget is used."""
        legal = self.kind.moves(self.masks, self.space)
        outdated = legal & (np.isnan(self.gains) | (self.score == math.inf))
        doubtful = legal & (not self._additive)
        score, budget = self.run.problem.score, self.run.budget
        bounds = greatest_gains(score, self.masks, budget) if self._by_score else None
        if bounds is not None:
            self.gains[:], outdated = bounds, np.zeros_like(legal)
        while legal.any() and self._rescore(outdated):
            doubtful &= ~outdated
            gains = np.where(legal, self.gains, -np.inf)
            # The first of the tied moves, so that rounding errors do not choose among them.
            best = np.argmax(gains >= gains.max() - self.run.tolerance)
            node, other = divmod(int(best), len(gains))
            if gains[node, other] <= self.run.tolerance:
                if bounds is not None or not doubtful.any():
                    return None
                outdated = doubtful.copy()
            elif doubtful[node, other]:
                outdated = np.zeros_like(legal)
                outdated[node, other] = True
            else:
                return node, other
        return None

    def _rescore(self, moves: Bools) -> bool:
        run = self.run
        for node, other in np.argwhere(moves).tolist():
            if run.budget.exhausted():
                return False
            masks = self.kind.moved(self.masks, node, other)
            if self._by_score:
                (score,) = run.problem.score.evaluate(masks)
                run.budget.spend(1)
            else:
                score = -run.evaluate(run.encode(masks)).fitness.wvalues[0]
            self.gains[node, other] = self.score - score if math.isfinite(score) else -math.inf
        return True
